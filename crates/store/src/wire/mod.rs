//! The layouts in which sessions are stored and sent: in the database, in packs and in bundles.
//!
//! Each type here mirrors one of `segue_session` and is converted to and from it in this module alone,
//! so those can be renamed and reordered without changing a stored byte. The database holds these types
//! by position (postcard), and packs and bundles by name (JSON). So nothing here is ever renamed, moved or
//! removed. A new variant goes last and raises the format, since an older reader would take it for damage.

/// Declares a wire enum without fields, and converts it both ways. Each pair is `Wire = Domain`.
macro_rules! wire_enum {
    ($name:ident = $domain:ty { $($wire:ident = $variant:ident),+ $(,)? }) => {
        #[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
        pub(crate) enum $name {
            $($wire),+
        }

        impl From<$domain> for $name {
            fn from(value: $domain) -> Self {
                match value {
                    $(<$domain>::$variant => Self::$wire),+
                }
            }
        }

        impl From<$name> for $domain {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$wire => Self::$variant),+
                }
            }
        }
    };
}

mod event;
mod kind;
mod parsed;
mod row;

pub(crate) use event::EventRecord;
pub use event::{Event, digest_after, fingerprint};
pub use parsed::ParseResult;
pub(crate) use row::{SessionRow, StagedRow};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored lists have known lengths")
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(Error::damaged)
}
