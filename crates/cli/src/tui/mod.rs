//! The picker. A key becomes an [`Action`](keys::Action), which changes the [`App`] and may ask for work.
//! The work is done on other threads, so nothing here waits for the store.

mod app;
mod draw;
mod event_rows;
mod keys;
mod reader;
#[cfg(test)]
mod tests;
mod text;
mod work;
mod workers;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;

use self::app::{App, Effect};
use self::work::Reply;
use self::workers::Workers;
use crate::clipboard::{self, Copied};
use crate::failure::Failure;
use crate::scanner::Scanner;
use crate::surroundings::Surroundings;

/// The time between two drawings of the progress of a scan.
const TICK: Duration = Duration::from_millis(250);

/// What wakes the picker.
enum Event {
    Terminal(event::Event),
    Reply(Box<Reply>),
    /// A signal came, or the terminal has gone.
    End,
}

pub(crate) fn run(surroundings: Surroundings) -> Result<(), Failure> {
    let history = surroundings.start()?;
    let invocation = history.invocation();
    let app = App::new(&invocation.project_root(), invocation.now);
    let (sender, events) = channel();
    end_on_signals(&sender);
    // This also has a panic restore the terminal.
    let shown = ratatui::try_init().and_then(|mut terminal| {
        execute!(io::stdout(), EnableBracketedPaste)?;
        let threads = Threads::start(&surroundings, &invocation.cwd, sender);
        show(app, &mut terminal, &threads, &events)
    });
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    let _ = ratatui::try_restore();
    match shown? {
        Some(agent) => crate::launch::become_agent(agent),
        None => Ok(()),
    }
}

fn end_on_signals(sender: &Sender<Event>) {
    let on_interrupt = sender.clone();
    let _ = ctrlc::set_handler(move || {
        let _ = on_interrupt.send(Event::End);
    });
    #[cfg(unix)]
    if let Ok(mut quits) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGQUIT]) {
        let on_quit = sender.clone();
        std::thread::spawn(move || {
            if quits.forever().next().is_some() {
                let _ = on_quit.send(Event::End);
            }
        });
    }
}

/// The threads that work for the picker.
struct Threads {
    workers: Workers,
    scanner: Scanner,
    project: PathBuf,
}

impl Threads {
    /// Starts them, and one that reads the keys. All report to `sender`.
    fn start(surroundings: &Surroundings, project: &Path, sender: Sender<Event>) -> Self {
        let replies = sender.clone();
        let reply = move |reply| {
            let _ = replies.send(Event::Reply(Box::new(reply)));
        };
        let workers = Workers::start(surroundings, project, reply.clone());
        let scanner = Scanner::start(surroundings.clone(), move |scan| match scan {
            Ok(has_news) => reply(Reply::Scanned { has_news }),
            Err(failure) => reply(failure.into()),
        });
        std::thread::spawn(move || {
            while let Ok(event) = event::read() {
                let _ = sender.send(Event::Terminal(event));
            }
            let _ = sender.send(Event::End);
        });
        Self { workers, scanner, project: project.to_owned() }
    }
}

/// Draws the app and passes events to it until it ends. Returns the agent that is to take the
/// terminal over, if one was chosen.
fn show(
    mut app: App,
    terminal: &mut DefaultTerminal,
    threads: &Threads,
    events: &Receiver<Event>,
) -> io::Result<Option<Command>> {
    loop {
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Ask(request) => threads.workers.ask(request),
                Effect::Scan { all } => threads.scanner.scan(threads.project.clone(), all),
                Effect::Reload => threads.workers.reload(),
                Effect::Copy(text) => app.tell(match clipboard::copy(&text) {
                    Ok(Copied::ToClipboard) => "Copied the handoff.",
                    Ok(Copied::ThroughTerminal) => {
                        "Asked the terminal to copy the handoff (OSC 52)."
                    }
                    Err(_) => "There is no clipboard to copy to.",
                }),
                Effect::End(agent) => return Ok(agent.map(|agent| *agent)),
            }
        }
        app.scanned = threads.scanner.percent();
        terminal.draw(|frame| draw::draw(&mut app, frame))?;
        for event in events.recv_timeout(TICK).into_iter().chain(events.try_iter()) {
            match event {
                Event::Terminal(event) => {
                    if let Some(action) = keys::action(app.mode(), event) {
                        app.perform(action);
                    }
                }
                Event::Reply(reply) => app.receive(*reply),
                Event::End => return Ok(None),
            }
        }
    }
}
