//! Asks about each proposal in turn.

use std::io::Write;

use segue_core::History;
use segue_memory::{Curation, Draft, MemoryList};

use crate::failure::Failure;
use crate::terminal::{DIM, Terminal};
use crate::view;

pub(super) fn run(
    proposed: &MemoryList,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if terminal.wants_json || !terminal.can_ask() || proposed.memories.is_empty() {
        super::print_list(
            proposed,
            "Nothing waits for review. `segue distill` proposes memories.",
            history,
            terminal,
        )?;
        if !proposed.memories.is_empty() && !terminal.wants_json {
            terminal.note("Answer with `segue memory accept ID` or `segue memory reject ID`.");
        }
        return Ok(());
    }
    let (mut accepted, mut rejected) = (0, 0);
    'all: for (number, memory) in (1..).zip(&proposed.memories) {
        let (ids, out) = (&[memory.id.to_string()], &mut terminal.styled());
        writeln!(out, "\n{DIM}{number} of {}{DIM:#}", proposed.total)?;
        view::memories::write_details(&segue_memory::show_memory(history, &ids[0])?, history, out)?;
        let curations: &[Curation] = loop {
            let answer = terminal.ask("Accept, pin, edit, reject, skip or quit? [a/p/e/r/s/q]")?;
            match answer.map(|answer| answer.to_lowercase()).as_deref() {
                Some("a" | "accept" | "y") => break &[Curation::Accept],
                Some("p" | "pin") => break &[Curation::Accept, Curation::Pin],
                Some("r" | "reject" | "n") => break &[Curation::Reject],
                Some("s" | "skip" | "") => break &[],
                Some("q" | "quit") | None => break 'all,
                Some("e" | "edit") => {
                    if let Some(text) = terminal
                        .ask("Its new text, or nothing to go back:")?
                        .filter(|text| !text.is_empty())
                    {
                        segue_memory::edit_memory(
                            history,
                            &ids[0],
                            &Draft { text, ..Draft::default() },
                            false,
                        )?;
                        break &[Curation::Accept];
                    }
                }
                Some(_) => terminal.note("Type one of those letters, and Enter."),
            }
        };
        curations
            .iter()
            .try_for_each(|curation| segue_memory::curate(history, ids, *curation).map(drop))?;
        accepted += usize::from(curations.contains(&Curation::Accept));
        rejected += usize::from(curations.contains(&Curation::Reject));
    }
    terminal.note(&format!(
        "Accepted {accepted} and rejected {rejected}; {} left.",
        proposed.total - accepted - rejected
    ));
    Ok(())
}
