//! The devices that this build can run a model on, and which of them is fastest.

use std::path::Path;
use std::time::Instant;

use schemars::JsonSchema;
use segue_session::Redacted;
use serde::{Deserialize, Serialize};

use super::load_local;
use crate::Result;

const SAMPLE: &str = "The importer dropped rows whose currency was missing, so the totals came out short. \
    I made it keep them with a warning, and added a test that covers an empty cell. ";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    Cpu,
    Cuda,
    Metal,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    pub device: Device,
    /// Of text. It is 0 for a device that failed.
    pub bytes_per_second: u64,
    pub failure: Option<String>,
}

impl Device {
    /// The devices that this build supports.
    pub fn offered() -> Vec<Self> {
        let all = [
            (Self::Cpu, true),
            (Self::Cuda, cfg!(feature = "cuda")),
            (Self::Metal, cfg!(feature = "metal")),
        ];
        all.into_iter().filter(|(_, is_built)| *is_built).map(|(device, _)| device).collect()
    }

    /// The device's name in settings and on screen.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Metal => "metal",
        }
    }

    #[cfg(feature = "embeddings")]
    pub(super) fn open(self) -> candle_core::Result<candle_core::Device> {
        match self {
            Self::Cpu => Ok(candle_core::Device::Cpu),
            Self::Cuda => candle_core::Device::new_cuda(0),
            Self::Metal => candle_core::Device::new_metal(0),
        }
    }
}

/// Times the model in this folder on each device, the fastest first. It fails if the processor does.
pub fn calibrate(folder: &Path) -> Result<Vec<Timing>> {
    let texts = Vec::from_iter((0..24).map(|number| Redacted::new(SAMPLE.repeat(1 + number % 4))));
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    let rate = |device| {
        let model = load_local(folder, device)?;
        // A graphics card compiles its kernels at their first use.
        model.embed(&texts[..1])?;
        let start = Instant::now();
        model.embed(&texts)?;
        Ok((bytes as f64 / start.elapsed().as_secs_f64()) as u64)
    };
    let time = |device| match rate(device) {
        Ok(bytes_per_second) => Ok(Timing { device, bytes_per_second, failure: None }),
        Err(error) if device == Device::Cpu => Err(error),
        Err::<_, crate::Error>(error) => {
            Ok(Timing { device, bytes_per_second: 0, failure: Some(error.to_string()) })
        }
    };
    let mut timings = Device::offered().into_iter().map(time).collect::<Result<Vec<_>>>()?;
    timings.sort_by_key(|timing| std::cmp::Reverse(timing.bytes_per_second));
    Ok(timings)
}
