//! The bar of a long task.

use indicatif::{ProgressBar, ProgressStyle};
use segue_core::Progress;

use crate::terminal::Terminal;

/// A progress bar in bytes. It is drawn on stderr, and only if that is a terminal.
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new() -> Self {
        let style = ProgressStyle::with_template(
            "{msg:9} {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        );
        Self(ProgressBar::no_length().with_style(style.expect("the template is a constant")))
    }

    pub(crate) fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &'static str, bytes: u64) {
        self.0.set_length(bytes);
        self.0.set_message(stage);
        self.0.reset();
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }

    fn announce(&self, sentence: &str) {
        self.0.suspend(|| Terminal::new(false).note(sentence));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}
