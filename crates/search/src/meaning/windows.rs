//! Cuts a conversation into windows. A short message is one piece and a long one several, and each
//! piece's window is the piece before it and itself, so a window never changes as the session grows.

use segue_session::Line;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::DocumentMetadata;

/// The longest piece. Two of them fit a model's 512 tokens.
const PIECE_BYTES: usize = 700;

/// The most pieces of one message. What comes after them is mostly pasted, and is left to keywords.
const MAX_PIECES: usize = 8;

/// Two consecutive pieces of a conversation, which get one vector. It is stored field by field.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The message of its own piece, and where in that the piece begins.
    pub document: DocumentMetadata,
    pub offset: u32,
    /// The line of the piece before.
    pub from: Line,
    /// A hash of its text.
    pub hash: u64,
}

/// Cuts one message after another into windows. It holds the piece that came last, with its line.
#[derive(Default)]
pub struct Windows(Option<(Line, String)>);

impl Windows {
    /// Goes on after a window, whose message has this text.
    pub fn after(window: &Window, text: &str) -> Self {
        Self(Some((window.document.line, piece_at(text, window.offset).trim().to_owned())))
    }

    /// The next message's windows, each with its text.
    pub fn of(&mut self, document: DocumentMetadata, text: &str) -> Vec<(Window, String)> {
        let mut windows = Vec::new();
        let mut offset = 0;
        while (offset as usize) < text.len() && windows.len() < MAX_PIECES {
            let piece = piece_at(text, offset);
            if piece.contains(char::is_alphanumeric) {
                let own = piece.trim();
                let (from, text) = match self.0.replace((document.line, own.to_owned())) {
                    Some((line, before)) => (line, format!("{before}\n{own}")),
                    None => (document.line, own.to_owned()),
                };
                windows.push((
                    Window { document, offset, from, hash: xxh3_64(text.as_bytes()) },
                    text,
                ));
            }
            offset += piece.len() as u32;
        }
        windows
    }
}

/// The piece that begins there. It ends with a paragraph, a sentence or a word if it can.
pub fn piece_at(text: &str, offset: u32) -> &str {
    let rest = text.get(offset as usize..).unwrap_or_default();
    if rest.len() <= PIECE_BYTES {
        return rest;
    }
    let most = &rest[..rest.floor_char_boundary(PIECE_BYTES)];
    let end = |gap: &&str| Some(most.rfind(gap)? + gap.len()).filter(|end| *end > PIECE_BYTES / 2);
    &most[..["\n\n", "\n", ". ", "。", " "].iter().find_map(end).unwrap_or(most.len())]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::EventKind;

    fn document(line: u32) -> DocumentMetadata {
        DocumentMetadata {
            session: 0,
            event: line,
            message: line,
            line: Line(line),
            event_kind: EventKind::Human,
            length: 0,
            time: 0,
            hash: 0,
        }
    }

    #[test]
    fn a_window_is_two_turns() {
        let mut windows = Windows::default();
        let all = (1..)
            .zip(["Why?", "Because.", "…", "Fine."])
            .flat_map(|(line, text)| windows.of(document(line), text));
        let all = Vec::from_iter(
            all.map(|(window, text)| format!("{}..{} {text}", window.from, window.document.line)),
        );
        assert_eq!(all, ["L1..L1 Why?", "L1..L2 Why?\nBecause.", "L2..L4 Because.\nFine."]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn going_on_later_gives_the_same_windows(first in "a[a-c都。 .\n]{0,3000}", second in "[a-c都。 .\n]{0,3000}") {
            let mut windows = Windows::default();
            let (last, _) = windows.of(document(1), &first).pop().unwrap();
            let rest = windows.of(document(2), &second);
            prop_assert!(rest.iter().all(|(_, text)| text.len() <= 2 * PIECE_BYTES + 1));
            prop_assert_eq!(Windows::after(&last, &first).of(document(2), &second), rest);
        }
    }
}
