//! The picker. A key becomes an [`Action`](keys::Action), which changes the [`App`] and may ask for work.
//! The work is done on other threads, so nothing here waits for the store.

mod app;
mod draw;
mod keys;
mod reader;
#[cfg(test)]
mod tests;
mod text;
mod work;

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;

use self::app::{App, Effect};
use self::work::{Reply, Workers};
use crate::clipboard::{self, Copied};
use crate::failure::Failure;
use crate::scanner::Scanner;
use crate::surroundings::Surroundings;

/// How often the progress of a scan is drawn.
const TICK: Duration = Duration::from_millis(250);

enum Event {
    Terminal(event::Event),
    Reply(Box<Reply>),
    /// A signal came, or the terminal has gone.
    End,
}

pub(crate) fn can_open() -> bool {
    io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub(crate) fn run(surroundings: Surroundings) -> Result<(), Failure> {
    let history = surroundings.start()?;
    let app = App::new(&history.view().invocation.project_root(), history.view().invocation.now);
    let (sender, events) = channel();
    let signals = sender.clone();
    let _ = ctrlc::set_handler(move || drop(signals.send(Event::End)));
    #[cfg(unix)]
    if let Ok(mut quits) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGQUIT]) {
        let signals = sender.clone();
        std::thread::spawn(move || {
            quits.forever().next().map(|_| signals.send(Event::End).is_ok())
        });
    }
    // This also has a panic restore the terminal.
    let shown = ratatui::try_init().and_then(|mut terminal| {
        execute!(io::stdout(), EnableBracketedPaste)?;
        show(
            app,
            &mut terminal,
            (&surroundings, history.view().invocation.cwd.as_path()),
            (sender, events),
        )
    });
    let _ = execute!(io::stdout(), DisableBracketedPaste);
    let _ = ratatui::try_restore();
    shown?.map_or(Ok(()), crate::launch::become_agent)
}

/// Returns the agent that is to take the terminal over, if one was chosen.
fn show(
    mut app: App,
    terminal: &mut DefaultTerminal,
    (surroundings, project): (&Surroundings, &std::path::Path),
    (sender, events): (Sender<Event>, Receiver<Event>),
) -> io::Result<Option<Command>> {
    let replies = sender.clone();
    let reply = move |reply| drop(replies.send(Event::Reply(Box::new(reply))));
    let workers = Workers::start(surroundings, project, reply.clone());
    let scanner = Scanner::start(surroundings.clone(), move |scan| {
        reply(scan.map_or_else(Reply::from, Reply::Scanned))
    });
    std::thread::spawn(move || {
        std::iter::from_fn(|| event::read().ok())
            .for_each(|event| drop(sender.send(Event::Terminal(event))));
        sender.send(Event::End)
    });
    loop {
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Ask(request) => workers.ask(request),
                Effect::Scan { all } => scanner.scan(project.into(), all),
                Effect::Renew => workers.renew(),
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
        app.scanned = scanner.percent();
        terminal.draw(|frame| draw::draw(&mut app, frame))?;
        for event in events.recv_timeout(TICK).into_iter().chain(events.try_iter()) {
            match event {
                Event::Terminal(event) => keys::action(app.mode(), event)
                    .into_iter()
                    .for_each(|action| app.perform(action)),
                Event::Reply(reply) => app.receive(*reply),
                Event::End => return Ok(None),
            }
        }
    }
}
