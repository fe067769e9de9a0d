//! A memory as one line of a document.

use jiff::Timestamp;
use segue_handoff::quote;

use crate::verdict::Verdict;
use crate::{Author, Freshness, Memory, Named};

/// What a line says of a memory.
pub(crate) struct MemoryLine<'a> {
    pub(crate) memory: &'a Memory,
    pub(crate) verdict: &'a Verdict,
    /// The name of the project that it is about, if that is another than the reader's.
    pub(crate) project: Option<&'a str>,
    pub(crate) now: Timestamp,
}

impl MemoryLine<'_> {
    /// An item of a Markdown list, with the text and the reason each cut to `max_bytes`.
    pub(crate) fn write(&self, max_bytes: usize) -> String {
        let memory = self.memory;
        // Anyone may have written to the journal, as to a web page.
        let quoted =
            if memory.author == Author::Repository { quote::output } else { quote::opening };
        let mut line =
            format!("- {} {}: {}", memory.id, self.description(), quoted(&memory.text, max_bytes));
        if let Some(reason) = &memory.reason {
            line += &format!(" {}: {}", memory.kind.label_of_reason(), quoted(reason, max_bytes));
        }
        if let Some(anchor) = memory.anchors.first() {
            let reason = &self.verdict.reason;
            line += &match self.verdict.freshness {
                Freshness::Current => format!(" (current: {})", quote::name(&anchor.to_string())),
                Freshness::Unknown => format!(" (freshness unknown: {})", quote::name(reason)),
                freshness => format!(" (**{}**: {})", freshness.words(), quote::name(reason)),
            };
        }
        line + "\n"
    }

    /// Such as "pinned rule, about sdk, by the user, 2 days ago".
    fn description(&self) -> String {
        let memory = self.memory;
        let pinned = if memory.pinned { "pinned " } else { "" };
        let mut parts = vec![format!("{pinned}{}", memory.kind.words())];
        if let Some(name) = self.project {
            parts.push(format!("about {}", quote::name(name)));
        }
        parts.push(memory.author.describe().to_owned());
        if let Some(branch) = &memory.source.branch {
            parts.push(format!("on branch {}", quote::name(branch)));
        }
        if memory.created > Timestamp::UNIX_EPOCH {
            parts.push(quote::ago(self.now.duration_since(memory.created)));
        }
        parts.join(", ")
    }
}
