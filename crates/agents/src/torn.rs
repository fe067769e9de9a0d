//! Finds the whole record on a line that begins with a torn one.
//!
//! A crash or a full disk stops a write partway, and the next record follows on the same line.

use serde::de::IgnoredAny;

/// The last record on a line that holds more, after the first if only its newline was lost.
pub(crate) fn whole_records(line: &str) -> Vec<&str> {
    let Some(start) = start_of_last_object(line.as_bytes()).filter(|start| *start > 0) else {
        return Vec::new();
    };
    let (first, last) = line.split_at(start);
    // After these, an object is a value within the torn record, unless it is that record again.
    if first.trim_end().ends_with([':', ',', '[']) && !last.starts_with(first) {
        return Vec::new();
    }
    [first, last]
        .into_iter()
        .filter(|record| serde_json::from_str::<IgnoredAny>(record).is_ok())
        .collect()
}

/// Where the object that ends the line begins. It reads backwards, since a tear inside a string
/// leaves no way to tell strings from the front.
fn start_of_last_object(line: &[u8]) -> Option<usize> {
    if line.last() != Some(&b'}') {
        return None;
    }
    let mut depth = 0_usize;
    let mut in_string = false;
    for (at, byte) in line.iter().enumerate().rev() {
        match byte {
            b'"' if line[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 => {
                in_string = !in_string;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return Some(at),
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}
