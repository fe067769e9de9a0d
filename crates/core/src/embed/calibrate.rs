//! Times the model on each device once, and remembers the figures.

use std::fs;
use std::path::PathBuf;

use schemars::JsonSchema;
use segue_history::{Error, Result, View};
use segue_models::Error as ModelError;
use segue_models::embed::{Device, Model, Timing};
use segue_session::Schema;
use serde::{Deserialize, Serialize};

use super::model::embedding_model;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Calibration {
    pub model: String,
    /// The fastest, on which `scan --embed` runs.
    pub device: Device,
    /// Each that this build offers, the fastest first.
    pub devices: Vec<Timing>,
    /// False if the figures are from an earlier run.
    #[serde(skip_deserializing)]
    pub measured: bool,
}

impl Schema for Calibration {
    const NAME: &'static str = "segue.calibration/1";
}

impl Calibration {
    /// About how long embedding so much text takes. Windows overlap, so each byte of a conversation is embedded twice.
    pub(super) fn seconds_for(&self, bytes: u64) -> u64 {
        (2 * bytes)
            .div_ceil(self.devices.first().map_or(1, |timing| timing.bytes_per_second.max(1)))
    }
}

/// Times the local model on each device. With `force` it does so even if the figures are known.
pub fn calibrate(view: &View, force: bool) -> Result<Calibration> {
    let model = embedding_model(view);
    model.require_runtime()?;
    if let Some(known) = calibration(view, &model).filter(|_| !force) {
        return Ok(known);
    }
    let folder = model.folder().ok_or_else(|| {
        ModelError::new(
            format!("there is no device to time, since the model is {}", model.name()),
            "Only a local model is timed.",
        )
    })?;
    if let Some(bytes) = model.download_bytes() {
        let hint = format!(
            "`segue scan --embed` downloads it ({:.0} MB), and times it.",
            bytes as f64 / 1e6
        );
        return Err(
            ModelError::new(format!("the model {} is not downloaded", model.name()), hint).into()
        );
    }
    let devices = segue_models::embed::calibrate(folder)?;
    let device = devices.first().map_or(Device::Cpu, |timing| timing.device);
    let timed = Calibration { model: model.name(), device, devices, measured: true };
    let path = calibration_file(view);
    let write = || {
        view.folder().create()?;
        fs::write(&path, serde_json::to_vec(&timed)?)
    };
    write().map_err(Error::io("write", &path))?;
    Ok(timed)
}

/// The remembered figures. Those for another model, or from a build with other devices, do not count.
pub(super) fn calibration(view: &View, model: &Model) -> Option<Calibration> {
    let known: Calibration =
        serde_json::from_slice(&fs::read(calibration_file(view)).ok()?).ok()?;
    let offered = Device::offered();
    let is_same_build = known.devices.len() == offered.len()
        && known.devices.iter().all(|timing| offered.contains(&timing.device));
    if known.model == model.name() && is_same_build { Some(known) } else { None }
}

fn calibration_file(view: &View) -> PathBuf {
    view.folder().0.join("calibration.json")
}
