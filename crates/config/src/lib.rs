//! The user's configuration, and what one run of segue was started with.
//!
//! The binary reads the environment and the clock once, and makes an [`Invocation`] of them. That loads the
//! [`Config`], and collects the run's warnings. Nothing below the binary looks at either for itself.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod config;
mod exclusions;
mod invocation;
mod models;
mod placement;
mod sync;
mod text_file;
mod values;

pub use config::{Config, ConfigError, Preferences, ProjectConfig};
pub use exclusions::Exclusions;
pub use invocation::{Folders, Invocation, machine_name, quoted};
pub use models::ModelConfig;
pub use sync::SyncConfig;
pub use text_file::read_text;
