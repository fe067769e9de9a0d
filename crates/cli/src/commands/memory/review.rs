//! Asks about each proposal in turn.

use std::io::{self, Write};

use segue_core::History;
use segue_memory::{Curation, Edit, MemoryList, Status};

use super::Projects;
use crate::failure::Failure;
use crate::render;
use crate::terminal::{DIM, Terminal};

/// What the user wants done with a proposal.
enum Decision {
    Accept,
    AcceptAndPin,
    /// Accept it with this text.
    Edit(String),
    Reject,
    Skip,
    Quit,
}

pub(super) fn run(
    projects: &Projects,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let filter = projects.filter(&[], &[Status::Proposed]);
    let proposed = segue_memory::list_memories(history, &filter, 0..projects.limit(terminal))?;
    let has_proposals = !terminal.wants_json && !proposed.memories.is_empty();
    if has_proposals && terminal.can_ask() {
        return go_through(&proposed, history, terminal);
    }
    let if_empty = "Nothing waits for review. `segue distill` proposes memories.";
    super::print_list(&proposed, if_empty, history.view(), terminal)?;
    if has_proposals {
        terminal.note("Answer with `segue memory accept ID` or `segue memory reject ID`.");
    }
    Ok(())
}

fn go_through(
    proposed: &MemoryList,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let mut accepted = 0;
    let mut rejected = 0;
    for (number, memory) in (1..).zip(&proposed.memories) {
        let id = memory.id.as_str();
        let out = &mut terminal.styled();
        writeln!(out, "\n{DIM}{number} of {}{DIM:#}", proposed.total)?;
        render::memories::write_details(
            &segue_memory::show_memory(history, id)?,
            history.view(),
            out,
        )?;
        let curations: &[Curation] = match ask(terminal)? {
            Decision::Accept => &[Curation::Accept],
            Decision::AcceptAndPin => &[Curation::Accept, Curation::Pin],
            Decision::Edit(text) => {
                segue_memory::edit_memory(history, id, &Edit::of_text(text))?;
                &[Curation::Accept]
            }
            Decision::Reject => &[Curation::Reject],
            Decision::Skip => continue,
            Decision::Quit => break,
        };
        // Accepting a proposed change gives the memory that it changed, which is then the one to pin.
        let mut ids = vec![id.to_owned()];
        for curation in curations {
            let curated = segue_memory::curate(history, &ids, *curation)?;
            ids = curated.memories.iter().map(|memory| memory.id.to_string()).collect();
        }
        if curations.contains(&Curation::Accept) {
            accepted += 1;
        } else {
            rejected += 1;
        }
    }
    let left = proposed.total - accepted - rejected;
    terminal.note(&format!("Accepted {accepted} and rejected {rejected}; {left} left."));
    Ok(())
}

fn ask(terminal: &Terminal) -> io::Result<Decision> {
    while let Some(answer) =
        terminal.ask("Accept, pin, edit, reject, skip or quit? [a/p/e/r/s/q]")?
    {
        match &*answer.to_lowercase() {
            "a" | "accept" | "y" => return Ok(Decision::Accept),
            "p" | "pin" => return Ok(Decision::AcceptAndPin),
            "r" | "reject" | "n" => return Ok(Decision::Reject),
            "s" | "skip" | "" => return Ok(Decision::Skip),
            "q" | "quit" => break,
            "e" | "edit" => {
                let text =
                    terminal.ask("Its new text, or nothing to go back:")?.unwrap_or_default();
                if !text.is_empty() {
                    return Ok(Decision::Edit(text));
                }
            }
            _ => terminal.note("Type one of those letters, and Enter."),
        }
    }
    Ok(Decision::Quit)
}
