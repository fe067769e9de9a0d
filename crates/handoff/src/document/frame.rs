//! The top and the bottom of a handoff: whose it is, how it stopped, and the way back in.

use segue_session::text::{self, counted};
use segue_session::{
    Ending, HANDOFF, HANDOFF_NOTICE, Line, Marks, Notice, SessionName, paths, tokens,
};

use super::page::Section::{Identity, Stop};
use super::readback::label;
use super::{Remark, Writer, quote};
use crate::Link;
use crate::facts::{CallText, Speaker};

/// The highest item number of a call without a result.
const LAST_OPEN_CALL: u64 = 50;

const CALLS_A_RESULT_IS_AWAITED: usize = 8;

impl Writer<'_> {
    pub(super) fn identity(&mut self, marks: Marks) {
        let header = self.digest.header;
        let project =
            header.cwd.as_deref().map(|cwd| text::shortened(&quote::name(paths::name(cwd)), 60));
        let time = header.updated.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string());
        let title: Vec<String> = [Some(self.context.short_name.to_owned()), project, time]
            .into_iter()
            .flatten()
            .collect();
        self.page.offer((Identity, 0, 0), format!("{}{}", marks.opening, title.join(" · ")));
        self.page.offer((Identity, 2, 0), format!("{HANDOFF_NOTICE} Ln = transcript line."));
        self.page.offer((Stop, 0, 0), self.headline().into());
        if let Some(title) = self.digest.given_title() {
            self.page.offer(
                (Identity, 0, 1),
                format!("{}{}", label::TITLE, quote::opening(&title, 160)),
            );
        }
        if let Some(folder) = &header.moved_to {
            self.page.offer((Stop, 0, 1), format!("It had moved to {}.", quote::name(folder)));
        }
        if let Some(parent) = &header.parent {
            let parent = SessionName::new(self.context.session.agent(), parent);
            let whose =
                if parent.id().is_empty() { String::new() } else { format!(" of {parent}") };
            self.page.offer(
                (Identity, 3, 0),
                format!("This is a subagent{whose}, not a session to resume."),
            );
        }
        for (item, remark) in (7..).zip(self.context.remarks) {
            let text = match remark {
                Remark::RanOn(machine) => {
                    format!(
                        "It ran on {}, so its paths may differ here, and its edits are here only if they were pulled or unpacked.",
                        quote::name(machine)
                    )
                }
                Remark::CodeChanged => {
                    "The code has changed since, so some of this may be done.".into()
                }
                Remark::LaterCheckpoint => label::LATER_CHECKPOINT.into(),
                Remark::LostEnd(lines) => format!(
                    "Its transcript was cut or rewound, and the archive holds more of it: `segue show {} {}..{}`.",
                    self.context.handle, lines.first.0, lines.last.0
                ),
                Remark::Checkpoint { .. } | Remark::Partial => continue,
            };
            self.page.offer((Identity, item, 0), text);
        }
        if let Some(id) = self.digest.facts.links.iter().find_map(Link::planning_session) {
            let name = quote::name(SessionName::new(self.context.session.agent(), id).as_str());
            self.page.offer(
                (Identity, 5, 0),
                format!("Its plan was made in {name}, which was not read. Rules given there are missing."),
            );
        }
        if !self.context.gaps.is_empty() {
            self.page.offer(
                (Identity, 4, 0),
                format!(
                    "Incomplete: could not read {}.",
                    quote::name(&self.context.gaps.join("; "))
                ),
            );
        }
    }

    pub(super) fn details(&mut self) {
        let header = self.digest.header;
        let messages = &self.digest.facts.messages;
        let compactions =
            messages.iter().filter(|message| message.speaker == Speaker::Compaction).count();
        let user_turns = messages.iter().filter(|message| message.is_human()).count();
        let mut details = Vec::new();
        if let Some(cwd) = &header.cwd {
            details.push(format!("{}{}", label::FOLDER, quote::name(cwd)));
        }
        if let Some(model) = &header.model {
            details.push(quote::name(model));
        }
        details.push(counted(user_turns, "user turn"));
        if compactions > 0 {
            details.push(counted(compactions, "compaction"));
        }
        if header.scripted {
            details.push("a scripted run".to_owned());
        }
        self.page.offer((Identity, 1, 0), details.join(" · "));
    }

    fn headline(&self) -> &'static str {
        match self.digest.ending {
            _ if self.context.remarks.contains(&Remark::Partial) => {
                "**How it stopped is not known.** All that follows is from its start."
            }
            _ if self.context.running => {
                "**Mid-turn, and may still be at work.** Check before taking over."
            }
            Ending::Finished if self.digest.is_unfinished() => {
                "**Finished its last turn, with a request still open.**"
            }
            Ending::Finished => "**Finished its last turn.**",
            Ending::Question => "**Stopped on a question to the user.**",
            Ending::Interrupted => "**Interrupted by the user.**",
            Ending::Limit => "**Stopped by a usage limit.**",
            Ending::Error => "**Stopped by an error.**",
            Ending::MidTurn => "**Stopped mid-turn.**",
        }
    }

    /// What stopped the session, and the calls that it left without a result.
    pub(super) fn stop(&mut self, count: usize, limit: usize) {
        if self.context.remarks.contains(&Remark::Partial) {
            return;
        }
        let digest = self.digest;
        let notice = match digest.ending {
            Ending::Limit => Some(Notice::Limit),
            Ending::Error => Some(Notice::Error),
            Ending::Interrupted => Some(Notice::Interrupt),
            _ => None,
        };
        let notice = notice.map(Speaker::Notice).and_then(|speaker| {
            digest.facts.messages.iter().rfind(|message| message.speaker == speaker)
        });
        if let Some(notice) = notice {
            let said = Some(&notice.text)
                .filter(|text| !text.is_empty() && digest.ending != Ending::Interrupted);
            let said =
                said.map(|text| format!(" {}", quote::output(text, limit))).unwrap_or_default();
            self.page.offer((Stop, 0, 0), format!("{} {}{said}", self.headline(), notice.line));
        }
        // The agent went on without the result of an older one.
        let recent = digest
            .facts
            .calls
            .iter()
            .rev()
            .nth(CALLS_A_RESULT_IS_AWAITED)
            .copied()
            .unwrap_or_default();
        let open = Vec::from_iter(
            digest
                .facts
                .open_calls
                .iter()
                .filter(|open| open.line > digest.finished_at && open.line >= recent),
        );
        let is_command = |call: &CallText| matches!(call, CallText::Command(_));
        // A script is on the same line as the commands in it, which say more.
        let named = open.iter().filter(|call| {
            is_command(&call.call)
                || !open
                    .iter()
                    .rev()
                    .take(16)
                    .any(|other| other.line == call.line && is_command(&other.call))
        });
        for (index, open) in (0..).zip(named.rev().take(count)) {
            let text = match &open.call {
                CallText::Question(_) => {
                    format!("Unanswered: {} {}", open.line, quote::call(&open.call, 2 * limit))
                }
                call => format!(
                    "No result recorded, so check whether it ran: {} {}",
                    open.line,
                    quote::call(call, limit)
                ),
            };
            self.page.offer((Stop, LAST_OPEN_CALL - index, 0), text);
        }
    }

    /// Counts of what the digest holds and the page does not.
    pub(super) fn left_out(&self) -> Vec<String> {
        let counts = self.conversation_left_out().into_iter().chain([self.todos_left_out()]);
        let counts = counts.chain(self.work_left_out());
        let counts = counts.chain([(
            self.notes.len() - self.page.items(super::page::Section::Notes),
            "model-written item",
        )]);
        counts.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect()
    }

    pub(super) fn closing(&self, left_out: &[String]) -> String {
        let left_out = left_out_sentence(left_out);
        let own = self.digest.turns.iter().rfind(|turn| !turn.is_carried());
        let line = own.map_or(Line(1), |turn| turn.request.line);
        // A very long path would leave a small budget no room for anything else.
        let Self { context, .. } = self;
        let handle = if tokens::count(context.handle) * 3 < context.budget.tokens {
            context.handle
        } else {
            context.short_name
        };
        format!(
            "{}{left_out} Text behind any pointer: `segue show {handle} {}`",
            HANDOFF.closing, line.0
        )
    }
}

pub(super) fn left_out_sentence(left_out: &[String]) -> String {
    if left_out.is_empty() { String::new() } else { format!(" Left out: {}.", left_out.join(", ")) }
}
