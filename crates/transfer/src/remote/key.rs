//! An age identity that all machines share. Bundles are ordinary age files.

use std::fs::{self, File, OpenOptions};
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

use age::secrecy::ExposeSecret;
use age::{DecryptError, Decryptor, Encryptor, Identity, IdentityFile, Recipient};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Result, SyncError};

const MAX_FILE_BYTES: u64 = 64 << 10;

/// The identities in a key file, and the recipients that they stand for.
pub(crate) struct Key {
    identities: Vec<Box<dyn Identity + Send + Sync>>,
    recipients: Vec<Box<dyn Recipient + Send>>,
    public: Vec<u8>,
    file: PathBuf,
    /// What is to go into that file, if the key is only in memory so far.
    unsaved: Option<String>,
}

type Cause = Box<dyn std::error::Error>;

impl Key {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut text = String::new();
            let decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?);
            decoder.take(MAX_FILE_BYTES).read_to_string(&mut text)?;
            Self::parse(&text, path)
        };
        read().map_err(|cause| SyncError::Key { path: path.to_owned(), cause: cause.to_string() })
    }

    /// A new key, which is written to this file only when it is [saved](Self::save).
    pub(crate) fn generate(path: &Path) -> Result<Self> {
        let identity = age::pq::Identity::generate();
        let text = format!(
            "# public key: {}\n{}\n",
            identity.to_public(),
            identity.to_string().expose_secret()
        );
        let key = Self::parse(&text, path).expect("age reads what it wrote");
        Ok(Self { unsaved: Some(text), ..key })
    }

    fn parse(text: &str, path: &Path) -> std::result::Result<Self, Cause> {
        let lines = Vec::from_iter(text.lines().map(str::trim)).join("\n");
        let file = IdentityFile::from_buffer(BufReader::new(lines.as_bytes()))?;
        let mut public = Vec::new();
        file.write_recipients_file(&mut public)?;
        let key = Self {
            recipients: file.to_recipients()?,
            identities: file.into_identities()?,
            public,
            file: path.to_owned(),
            unsaved: None,
        };
        key.encryptor()?;
        Ok(key)
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    /// Writes a new key to its file, which only its owner may read. Returns whether it was new.
    pub(crate) fn save(&mut self) -> Result<bool> {
        let Some(text) = self.unsaved.take() else { return Ok(false) };
        let failed = SyncError::io(&self.file);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&self.file).map_err(&failed)?;
        if let Err(cause) = file.write_all(text.as_bytes()).and_then(|()| file.sync_all()) {
            let _ = fs::remove_file(&self.file);
            return Err(failed(cause));
        }
        Ok(true)
    }

    /// The recipients as text, by which it is told from another key.
    pub(crate) fn public(&self) -> &[u8] {
        &self.public
    }

    /// Encrypts a bundle.
    pub(crate) fn seal(&self, plain: &[u8]) -> Vec<u8> {
        let encryptor = self.encryptor().expect("that was tried when it was read");
        let sealed = encryptor.wrap_output(Vec::new()).and_then(|mut writer| {
            writer.write_all(plain)?;
            writer.finish()
        });
        sealed.expect("writing to memory does not fail")
    }

    /// An encryptor for all recipients. It fails for identities of kinds that do not go together.
    fn encryptor(&self) -> std::result::Result<Encryptor, age::EncryptError> {
        Encryptor::with_recipients(
            self.recipients.iter().map(|recipient| &**recipient as &dyn Recipient),
        )
    }

    /// Decrypts the bundle of this name. `None` if it is damaged.
    pub(crate) fn open(&self, sealed: &[u8], name: &str) -> Result<Option<Vec<u8>>> {
        match self.decrypt(sealed) {
            Err(DecryptError::NoMatchingKeys) => Err(SyncError::WrongKey(name.to_owned())),
            plain => Ok(plain.ok()),
        }
    }

    fn decrypt(&self, sealed: &[u8]) -> std::result::Result<Vec<u8>, DecryptError> {
        let identities = self.identities.iter().map(|identity| &**identity as &dyn Identity);
        let mut plain = Vec::with_capacity(sealed.len());
        Decryptor::new_buffered(sealed)?.decrypt(identities)?.read_to_end(&mut plain)?;
        Ok(plain)
    }
}
