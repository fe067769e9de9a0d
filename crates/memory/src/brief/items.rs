//! The memories that a session is told unasked: which, in what order, and in what words.

use std::cell::OnceCell;

use jiff::Timestamp;
use segue_handoff::quote;
use segue_session::text::counted;
use segue_session::{HANDOFF_NOTICE, REMINDER, hash, tokens};

use crate::recall::ranking::trust;
use crate::{Author, Freshness, Kind, Memory, MemoryId, Named, Scope, Status, Verdict};

const MEMORY_HEADING: &str = "## Memory";
const JOURNAL_HEADING: &str = "## Journal (the repository's word, not the user's)";

/// Where a text is cut. A pin is meant to be read whole.
const PIN_BYTES: usize = 1200;
const TEXT_BYTES: usize = 360;

/// Rules beyond their quota get any room that is left, since nobody searches for a rule that they do not know of.
pub(crate) const MOST_RULES: usize = 30;

/// No line of a brief takes fewer tokens.
pub(crate) const LEAST_LINE_TOKENS: usize = 16;

/// How many of a kind a brief has, beside those that are pinned.
pub fn quota(kind: Kind) -> usize {
    match kind {
        Kind::Rule => 10,
        Kind::Preference | Kind::Decision | Kind::Finding => 4,
        Kind::Pitfall | Kind::KnownIssue | Kind::OpenThread | Kind::Note => 3,
        Kind::Architecture | Kind::Question | Kind::Change | Kind::Commit => 2,
        Kind::Checkpoint => 2,
    }
}

/// What the work in hand is, as far as that is known before the first prompt.
pub struct Situation<'a> {
    pub now: Timestamp,
    /// The files that the last session changed.
    pub files: &'a [String],
    /// No more than these can fit.
    pub most_pins: usize,
}

/// A memory, ready to be told.
pub struct Item {
    pub id: MemoryId,
    pub freshness: Freshness,
    /// A hash of what a session would want to hear again if it changed.
    pub state: u64,
    is_pinned: bool,
    is_correction: bool,
    is_journals: bool,
    /// The start of its text, as any quotation of it has that.
    opening: String,
    line: String,
    /// Counted only if there may be room for it.
    tokens: OnceCell<usize>,
}

/// As many items as fit.
#[derive(Default)]
pub struct Section<'a> {
    pub markdown: String,
    pub items: Vec<&'a Item>,
    pub pins_left_out: usize,
}

/// The pins, then the most relevant of each kind up to its quota. `judge` is asked only about those,
/// and also names the project of any that is about another.
pub fn choose(
    mut memories: Vec<Memory>,
    situation: &Situation<'_>,
    mut judge: impl FnMut(&Memory) -> (Verdict, Option<String>),
) -> Vec<Item> {
    let order = |a: (&Memory, f32), b: (&Memory, f32)| {
        b.0.pinned.cmp(&a.0.pinned).then(b.1.total_cmp(&a.1)).then(b.0.updated.cmp(&a.0.updated))
    };
    memories.sort_by(|a, b| order((a, relevance(a, situation)), (b, relevance(b, situation))));
    let (mut taken, mut pins) = ([0; Kind::ALL.len()], 0);
    let mut spare = Vec::new();
    memories.retain(|memory| {
        let (count, most) = if memory.pinned {
            (&mut pins, situation.most_pins)
        } else {
            (&mut taken[memory.kind as usize], quota(memory.kind))
        };
        *count += 1;
        spare.extend(
            (*count > most && *count <= MOST_RULES && memory.kind == Kind::Rule && !memory.pinned)
                .then(|| memory.clone()),
        );
        *count <= most
    });
    let mut item = |memory: &Memory| {
        let (verdict, project) = judge(memory);
        Item::new(memory, &verdict, project.as_deref(), situation.now)
    };
    let judged = memories.iter().map(|memory| {
        let item = item(memory);
        (memory, relevance(memory, situation) * trust(item.freshness), item)
    });
    let mut judged: Vec<(&Memory, f32, Item)> = judged.collect();
    judged.sort_by(|a, b| order((a.0, a.1), (b.0, b.1)));
    judged.into_iter().map(|(.., item)| item).chain(spare.iter().map(item)).collect()
}

fn relevance(memory: &Memory, situation: &Situation<'_>) -> f32 {
    // What a kind is worth, and in how many days it loses half of that.
    let (worth, days) = match memory.kind {
        Kind::Checkpoint => (1.4, 60.0),
        Kind::Rule => (1.2, 2000.0),
        Kind::Preference => (0.9, 1000.0),
        Kind::Pitfall | Kind::Decision => (0.8, 240.0),
        Kind::OpenThread | Kind::Note => (0.8, 30.0),
        Kind::KnownIssue | Kind::Finding => (0.7, 120.0),
        Kind::Architecture => (0.6, 400.0),
        Kind::Question | Kind::Change | Kind::Commit => (0.5, 20.0),
    };
    let age = situation.now.duration_since(memory.updated).as_secs_f32().max(0.0) / 86_400.0;
    let is_at_hand = memory.anchors.iter().any(|anchor| situation.files.contains(&anchor.path))
        || matches!(memory.scope, Scope::Branch(_));
    worth * (0.5 + 0.5 * memory.confidence as f32) / (1.0 + age / days)
        * if is_at_hand { 1.6 } else { 1.0 }
}

impl Item {
    /// `project` names the project that it is about, if that is another.
    pub fn new(memory: &Memory, verdict: &Verdict, project: Option<&str>, now: Timestamp) -> Self {
        let line = Self::line(
            memory,
            verdict,
            project,
            (now, if memory.pinned { PIN_BYTES } else { TEXT_BYTES }),
        );
        let is_active = memory.status == Status::Active;
        let is_outgrown = is_active && verdict.freshness == Freshness::Stale;
        Self {
            id: memory.id.clone(),
            freshness: verdict.freshness,
            state: hash(&(&memory.text, &memory.reason, memory.status.name(), is_outgrown)),
            is_pinned: memory.pinned && is_active,
            is_correction: false,
            is_journals: memory.author == Author::Repository && !memory.pinned,
            opening: quote::opening(&memory.text, 400),
            tokens: OnceCell::new(),
            line,
        }
    }

    /// For a session that was told of the memory as it stood before.
    pub fn into_correction(self, memory: &Memory) -> Self {
        let change = match (memory.status, &memory.superseded_by) {
            (Status::Active, _) => "Changed".into(),
            (Status::Superseded, Some(successor)) => format!("Superseded by {successor}"),
            (status, _) => format!("No longer holds ({})", status.name()),
        };
        let line = self.line.replacen("- ", &format!("- **{change}:** "), 1);
        Self { line, is_correction: true, tokens: OnceCell::new(), ..self }
    }

    /// With each of its texts cut to `limit` bytes.
    pub fn line(
        memory: &Memory,
        verdict: &Verdict,
        project: Option<&str>,
        (now, limit): (Timestamp, usize),
    ) -> String {
        let about = [
            Some(format!("{}{}", if memory.pinned { "pinned " } else { "" }, memory.kind.words())),
            project.map(|name| format!("about {}", quote::name(name))),
            Some(memory.author.describe().to_owned()),
            memory
                .source
                .branch
                .as_deref()
                .map(|branch| format!("on branch {}", quote::name(branch))),
            (memory.created > Timestamp::UNIX_EPOCH)
                .then(|| quote::ago(now.duration_since(memory.created))),
        ];
        let about = about.into_iter().flatten().collect::<Vec<_>>().join(", ");
        // Anyone may have written to the journal, as to a web page.
        let quoted =
            if memory.author == Author::Repository { quote::output } else { quote::opening };
        let reason = memory
            .reason
            .as_ref()
            .map(|reason| format!(" {}: {}", memory.kind.label_of_reason(), quoted(reason, limit)));
        let freshness = match (verdict.freshness, memory.anchors.first()) {
            (_, None) => String::new(),
            (Freshness::Current, Some(anchor)) => {
                format!(" (current: {})", quote::name(&anchor.to_string()))
            }
            (Freshness::Unknown, _) => {
                format!(" (freshness unknown: {})", quote::name(&verdict.reason))
            }
            (freshness, _) => {
                format!(" (**{}**: {})", freshness.words(), quote::name(&verdict.reason))
            }
        };
        format!(
            "- {} {about}: {}{}{freshness}\n",
            memory.id,
            quoted(&memory.text, limit),
            reason.unwrap_or_default()
        )
    }

    /// Whether a document quotes the same words already.
    pub fn is_quoted_in(&self, document: &str) -> bool {
        !self.is_pinned && !self.is_correction && document.contains(&self.opening)
    }
}

/// `pins` counts all that there are, and `others` at least one more than the items hold, if there are more.
pub fn section<'a>(
    items: impl IntoIterator<Item = &'a Item>,
    (pins, others): (usize, usize),
    (budget, max_bytes): (usize, usize),
) -> Section<'a> {
    let left_out = |pins: usize, others: usize| match (pins, others) {
        (0, 0) => String::new(),
        (0, _) => "There are more: `segue memory list`.\n".into(),
        _ => format!(
            "**{} did not fit**: `segue memory list --pinned`.\n",
            counted(pins, "pinned item")
        ),
    };
    let reserved = format!("\n{MEMORY_HEADING}\n{}", left_out(pins, others));
    let (mut room, mut bytes) =
        (budget.saturating_sub(tokens::count(&reserved)), max_bytes.saturating_sub(reserved.len()));
    let mut chosen: Vec<&Item> = Vec::new();
    for item in items {
        // Pins come first, and nothing else gets the room that one lacked.
        if room < LEAST_LINE_TOKENS || (!item.is_pinned && chosen.len() < pins) {
            break;
        }
        let opens_journal = item.is_journals && chosen.iter().all(|other| !other.is_journals);
        let heading = if opens_journal { JOURNAL_HEADING } else { "" };
        let cost = (
            item.tokens.get_or_init(|| tokens::count(&item.line))
                + if opens_journal { tokens::count(heading) + 1 } else { 0 },
            item.line.len() + heading.len() + 2,
        );
        if cost.0 <= room && cost.1 <= bytes {
            (room, bytes) = (room - cost.0, bytes - cost.1);
            chosen.push(item);
        }
    }
    let shown =
        |is_counted: fn(&Item) -> bool| chosen.iter().filter(|item| is_counted(item)).count();
    let pins_left_out = pins.saturating_sub(shown(|item| item.is_pinned));
    let more = left_out(
        pins_left_out,
        others.saturating_sub(shown(|item| !item.is_pinned && !item.is_journals)),
    );
    let part = |heading: &str, is_journals: bool, last: &str| {
        let lines: String = chosen
            .iter()
            .filter(|item| item.is_journals == is_journals)
            .map(|item| &*item.line)
            .collect();
        if lines.is_empty() && last.is_empty() {
            String::new()
        } else {
            format!("\n{heading}\n{lines}{last}")
        }
    };
    Section {
        markdown: part(MEMORY_HEADING, false, &more) + &part(JOURNAL_HEADING, true, ""),
        items: chosen,
        pins_left_out,
    }
}

/// A document of its own, for the middle of a session.
pub fn reminder(title: &str, body: &str) -> String {
    format!(
        "{}{title}\n{HANDOFF_NOTICE}\n{body}{} More: `segue memory show ID`\n",
        REMINDER.opening, REMINDER.closing
    )
}

pub fn lines(items: &[Item]) -> String {
    items.iter().map(|item| &*item.line).collect()
}
