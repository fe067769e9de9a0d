//! The models that segue can download, each pinned to a revision and checked against its hashes.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use sha2::{Digest, Sha256};

use crate::{Address, Error, Result};

/// The address that models are downloaded from, unless a mirror is set.
pub const HUB: &str = "https://huggingface.co";

/// The timeout of one connection, after which a download that has stalled is resumed.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(120);

/// A model that segue can download.
#[derive(Debug)]
pub struct Published {
    /// What the configuration calls it, beside its repository.
    pub name: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
    /// Its files, the first of which is its `config.json`.
    pub files: &'static [File],
    pub floor: f32,
}

/// A name, a size and a SHA-256.
pub type File = (&'static str, u64, &'static str);

/// The default embedding model.
pub static DEFAULT: Published = Published {
    name: "e5-small-v2",
    repository: "intfloat/e5-small-v2",
    revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    files: &[
        ("config.json", 615, "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f"),
        (
            "tokenizer.json",
            711_396,
            "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        ),
        (
            "model.safetensors",
            133_466_304,
            "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
        ),
    ],
    floor: 0.7,
};

static MULTILINGUAL: Published = Published {
    name: "multilingual",
    repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files: &[
        ("config.json", 645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
        (
            "tokenizer.json",
            9_081_518,
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        ),
        (
            "model.safetensors",
            470_641_600,
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
    ],
    floor: 0.15,
};

/// Every model that segue can download.
pub static MODELS: [&Published; 2] = [&DEFAULT, &MULTILINGUAL];

impl Published {
    /// The model that a folder holds a copy of.
    pub(super) fn in_folder(folder: &Path) -> Option<&'static Self> {
        let hash = hash_of(&folder.join("config.json")).ok()?;
        MODELS.into_iter().find(|model| model.files[0].2 == hash)
    }

    /// How much has still to be downloaded. `None` once every file is in place, which it is only
    /// after it has been checked.
    pub fn missing_bytes(&self, folder: &Path) -> Option<u64> {
        let missing =
            self.files.iter().filter(|(name, size, _)| length(&folder.join(name)) != *size);
        missing
            .map(|(name, size, _)| size.saturating_sub(length(&partial(folder, name))))
            .reduce(|a, b| a + b)
    }

    /// Downloads the model, resuming an earlier attempt. `progress` is told of each piece's size.
    pub fn download(&self, hub: &Address, folder: &Path, progress: &dyn Fn(u64)) -> Result<()> {
        let failed = |cause: io::Error| {
            let hint = "Run it again, and it goes on from there. HF_ENDPOINT can name a mirror.";
            Error::new(format!("cannot download {} from {hub}: {cause}", self.repository), hint)
        };
        fs::create_dir_all(folder).map_err(failed)?;
        let lock = fs::File::create(folder.join("download.lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        for &(name, size, hash) in
            self.files.iter().filter(|(name, size, _)| length(&folder.join(name)) != *size)
        {
            let url = format!("{hub}/{}/resolve/{}/{name}", self.repository, self.revision);
            let part = partial(folder, name);
            while length(&part) < size {
                let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200));
                (|| fetch_more(hub, &url, &part, size, progress))
                    .retry(pauses)
                    .call()
                    .map_err(failed)?;
            }
            if hash_of(&part).map_err(failed)? != hash {
                fs::remove_file(&part).map_err(failed)?;
                return Err(failed(io::Error::other(format!(
                    "{name} fails its checksum, and was deleted"
                ))));
            }
            fs::rename(&part, folder.join(name)).map_err(failed)?;
        }
        Ok(())
    }

    /// Deletes the files that no longer have their hashes, so that they are downloaded again.
    pub fn discard_damaged(&self, folder: &Path) -> io::Result<()> {
        let paths = self.files.iter().map(|(name, _, hash)| (folder.join(name), hash));
        let mut damaged = paths.filter(|(path, hash)| hash_of(path).is_ok_and(|own| own != **hash));
        damaged.try_for_each(|(path, _)| fs::remove_file(path))
    }
}

/// Downloads more of a file over one connection. It succeeds if the file has grown.
fn fetch_more(
    hub: &Address,
    url: &str,
    part: &Path,
    size: u64,
    progress: &dyn Fn(u64),
) -> io::Result<()> {
    let client = hub
        .client()
        .map_err(io::Error::other)?
        .timeout_recv_response(Some(CONNECTION_TIMEOUT))
        .timeout_recv_body(Some(CONNECTION_TIMEOUT));
    let before = length(part);
    let request = client.build().new_agent().get(url).header("range", format!("bytes={before}-"));
    let response = request.call().map_err(io::Error::other)?;
    // A server that knows no ranges sends it all.
    let skipped = if response.status() == 206 { 0 } else { before };
    let mut body = response.into_body().into_reader();
    io::copy(&mut body.by_ref().take(skipped), &mut io::sink())?;
    let mut file = Reporting(fs::File::options().create(true).append(true).open(part)?, progress);
    let copied = io::copy(&mut body.take(size - before), &mut file);
    file.0.sync_all()?;
    if length(part) > before {
        Ok(())
    } else {
        copied.and(Err(io::ErrorKind::UnexpectedEof.into()))
    }
}

/// A file that reports the size of each write.
struct Reporting<'a>(fs::File, &'a dyn Fn(u64));

impl Write for Reporting<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|count| self.1(*count as u64))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn partial(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.part"))
}

fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

fn hash_of(path: &Path) -> io::Result<String> {
    let mut file = fs::File::open(path)?;
    let mut hash = Sha256::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hash.finalize())),
            count => hash.update(&buffer[..count]),
        }
    }
}
