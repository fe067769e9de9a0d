//! Search by meaning: the windows that are embedded, the nearest of them, and their sum with keywords.

mod fuse;
mod nearest;
mod vector;
mod windows;

pub use fuse::{Fused, Scale, fuse};
pub use nearest::{Near, Nearest, VectorBlock};
pub use vector::{QueryVector, Vector};
pub use windows::{Window, Windows, piece_at};

/// Rises whenever a session gives other windows, so that it is embedded again.
pub const WINDOWS_VERSION: u32 = 1;
