//! What each arm gives a successor.

use std::collections::VecDeque;
use std::path::PathBuf;

use segue_history::{Error, History, Result, Source, View};
use segue_session::text::{clean, tail};
use segue_session::{Event, Kind, Notice, tokens};

use super::request::BenchRequest;
use crate::handoff::{HandoffRequest, handoff_of};

pub(super) const OWN: [&str; 4] = ["nothing", "tail", "handoff", "handoff+search"];

const MAX_OTHERS_BYTES: u64 = 4 << 20;

/// One way of briefing a successor.
pub(super) struct Arm {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) has_tools: bool,
}

/// The end of a transcript, as `show` would give it.
pub(super) struct Tail {
    budget: usize,
    rows: VecDeque<String>,
    bytes: usize,
}

impl Tail {
    /// No text takes more bytes than this for a token, for long.
    const TOKEN_BYTES: usize = 16;

    pub(super) fn new(budget: usize) -> Self {
        Self { budget, rows: VecDeque::new(), bytes: 0 }
    }

    pub(super) fn see(&mut self, event: &Event<'_>) {
        let most = self.budget.saturating_mul(Self::TOKEN_BYTES);
        if !event.text.is_empty() && event.kind != Kind::Notice(Notice::Context) {
            let row =
                format!("{} {}: {}\n", event.line, event.kind.name(), tail(&event.text, most));
            self.bytes += row.len();
            self.rows.push_back(row);
        }
        while let Some(first) =
            self.rows.front().map(String::len).filter(|first| self.bytes - first > most)
        {
            self.bytes -= first;
            self.rows.pop_front();
        }
    }

    fn text(self) -> String {
        let all: String = self.rows.into_iter().collect();
        let sizes = Vec::from_iter((0..all.len() + 16).step_by(16));
        let fitting = sizes.partition_point(|size| tokens::count(tail(&all, *size)) <= self.budget);
        tail(&all, sizes[fitting.saturating_sub(1)]).to_owned()
    }
}

pub(super) fn check_others(others: &[(String, PathBuf)], view: &View) -> Result<()> {
    for (index, (name, folder)) in others.iter().enumerate() {
        let hint = "Use --arm NAME=DIR, with a file ID.md in DIR for each session.".to_owned();
        if OWN.contains(&&**name) || others[..index].iter().any(|(other, _)| other == name) {
            return Err(Error::Usage(format!("two arms are named {name}"), hint));
        }
        if !view.invocation.path(folder).is_dir() {
            return Err(Error::Usage(format!("{} is no folder", folder.display()), hint));
        }
    }
    Ok(())
}

pub(super) fn arms(
    history: &History,
    source: &Source,
    tail: Tail,
    request: &BenchRequest<'_>,
) -> Result<Vec<Arm>> {
    let view = history.view();
    let handoff = handoff_of(
        history,
        source,
        &HandoffRequest {
            session: Some(source.name.as_str()),
            budget: request.budget,
            focus: None,
        },
        None,
    )?;
    let handoff = handoff.handoff.markdown;
    let texts = [String::new(), tail.text(), handoff.clone(), handoff];
    let mut arms = Vec::from_iter(OWN.into_iter().zip(texts).map(|(name, text)| Arm {
        name: name.into(),
        text,
        has_tools: name == OWN[3],
    }));
    for (name, folder) in request.others {
        let stem = source.path().file_stem().unwrap_or_default().to_string_lossy();
        let names = [source.name.id(), source.name.as_str(), &stem]
            .into_iter()
            .flat_map(|name| [format!("{name}.md"), format!("{name}/handoff.md")]);
        match names.map(|file| view.invocation.path(folder).join(file)).find(|file| file.is_file())
        {
            Some(file) => {
                let text = segue_memory::text_of(&file, MAX_OTHERS_BYTES)
                    .map_err(Error::io("read", &file))?;
                arms.push(Arm { name: name.clone(), text: clean(&text), has_tools: false });
            }
            None => view.invocation.warn(format!(
                "{name} has no {}.md, and is not asked about that session",
                source.name.id()
            )),
        }
    }
    Ok(arms)
}
