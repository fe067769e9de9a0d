//! Keys in a build without the `encryption` feature. None can be made, so a sync that names one fails
//! before anything is sent.

use std::path::Path;

use super::{Result, SyncError};

pub(crate) enum Key {}

const NOT_BUILT: SyncError = SyncError::NotBuilt("encryption");

impl Key {
    pub(crate) fn read(_path: &Path) -> Result<Self> {
        Err(NOT_BUILT)
    }

    pub(crate) fn generate(_path: &Path) -> Result<Self> {
        Err(NOT_BUILT)
    }

    pub(crate) fn file(&self) -> &Path {
        match *self {}
    }

    pub(crate) fn save(&mut self) -> Result<bool> {
        match *self {}
    }

    pub(crate) fn public(&self) -> &[u8] {
        match *self {}
    }

    pub(crate) fn seal(&self, _plain: &[u8]) -> Vec<u8> {
        match *self {}
    }

    pub(crate) fn open(&self, _sealed: &[u8], _name: &str) -> Result<Option<Vec<u8>>> {
        match *self {}
    }
}
