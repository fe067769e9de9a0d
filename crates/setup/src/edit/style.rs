//! Keeps a file's byte order mark and line endings through an editor that knows neither.

use similar::{Algorithm, DiffOp, capture_diff_slices};

const BOM: &str = "\u{feff}";

/// The text without a byte order mark, and with Unix line endings.
pub(crate) fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

/// The edited text in the original's style. A line that stays keeps its own ending, and a new one gets the commonest.
pub(crate) fn like(original: &str, edited: &str) -> String {
    let body = original.trim_start_matches(BOM);
    let mut styled = original[..original.len() - body.len()].to_owned();
    let carriage_returns = body.matches("\r\n").count();
    if carriage_returns == 0 {
        return styled + edited;
    }
    let ending = if carriage_returns * 2 >= body.matches('\n').count() { "\r\n" } else { "\n" };
    let plain = plain(body);
    let [raw, old, new] =
        [body, &plain, edited].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        match operation {
            DiffOp::Equal { .. } => styled.extend(raw[operation.old_range()].iter().copied()),
            _ => styled
                .extend(new[operation.new_range()].iter().map(|line| line.replace('\n', ending))),
        }
    }
    styled
}
