//! Keys in a build without the `encryption` feature. None can be made, so a sync that names one fails
//! before anything is sent.

use std::path::Path;

use crate::{Error, Result};

pub enum Key {}

pub enum UnsavedKey {}

const NOT_BUILT: Error = Error::NotBuilt("encryption");

impl Key {
    pub fn read(_path: &Path) -> Result<Self> {
        Err(NOT_BUILT)
    }

    pub fn generate() -> Result<(Self, UnsavedKey)> {
        Err(NOT_BUILT)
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

impl UnsavedKey {
    pub fn save(self, _path: &Path) -> Result<()> {
        match self {}
    }
}
