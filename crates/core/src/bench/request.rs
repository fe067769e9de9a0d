//! What a benchmark of handoffs is asked to measure.

use std::path::PathBuf;

use segue_history::Progress;

/// Which sessions to set questions on, and which handoffs to compare.
pub struct BenchRequest<'a> {
    /// As on the command line. With none, the newest.
    pub sessions: &'a [String],
    pub all: bool,
    pub limit: usize,
    pub budget: usize,
    /// Other tools' handoffs: each tool's name, and its folder of them.
    pub others: &'a [(String, PathBuf)],
    pub progress: &'a dyn Progress,
}
