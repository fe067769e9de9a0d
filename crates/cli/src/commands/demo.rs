use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use segue_core::Served;
use segue_demo::{ACTS, Act, Demo, World};
use tempfile::TempDir;

use crate::failure::Failure;
use crate::surroundings::{Surroundings, program};
use crate::terminal::{BOLD, COMMAND, DIM, Terminal, is_interactive};

/// See segue at work in a made-up world, in a minute
///
/// It needs no agent, key or network. In a temporary folder it makes three repositories and their
/// transcripts, and runs the real commands and the real MCP server on them.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Then open that world in the picker or the dashboard
    #[arg(long, value_name = "FRONT_END", ignore_case = true)]
    open: Option<FrontEnd>,

    /// Make it in this new or empty folder, and leave it there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FrontEnd {
    Tui,
    Dashboard,
}

pub(super) fn run(
    arguments: Arguments,
    surroundings: &Surroundings,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if arguments.open == Some(FrontEnd::Tui) && !is_interactive() {
        return Err(Failure::Usage(
            "the picker needs a terminal; --open dashboard does not".into(),
        ));
    }
    let (home, temporary) = make_home(arguments.keep.as_deref(), surroundings)?;
    let is_visiting = Arc::new(AtomicBool::new(false));
    let folder = temporary.as_ref().map(|folder| folder.path().to_owned());
    clean_up_on_interrupt(folder, is_visiting.clone());

    let is_coloured =
        !terminal.wants_json && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let world = World::new(home, program(), surroundings.now()?, is_coloured).map_err(failed)?;
    let is_watched = terminal.can_ask()
        && io::stdout().is_terminal()
        && !terminal.wants_json
        && arguments.open.is_none();
    let mut acts = Vec::new();
    for (number, play) in (1..).zip(ACTS) {
        let act = play(&world).map_err(failed)?;
        if !terminal.wants_json {
            write(number, &act, is_watched, terminal)?;
        }
        acts.push(act);
    }
    let kept = match temporary {
        Some(_) => None,
        None => Some(world.home.to_string_lossy().into_owned()),
    };
    if terminal.wants_json {
        terminal.json(&Demo { home: kept.clone(), acts })?;
    }
    let chosen = if is_watched { ask_for_front_end(terminal)? } else { arguments.open };
    if let Some(front_end) = chosen {
        is_visiting.store(true, Ordering::Relaxed);
        visit(front_end, &world, terminal).map_err(failed)?;
    }
    world.wait_until_idle();
    if let Some(home) = kept {
        terminal.note(&format!(
            "To come back: HOME={home} SEGUE_HOME={home}/.segue segue -C {home}/shop"
        ));
    }
    terminal.note(
        "In a project of your own, `segue` shows its sessions and `segue setup` wires your agents.",
    );
    Ok(())
}

fn failed(cause: io::Error) -> Failure {
    Failure::Failed(format!("the demo failed: {cause}"), "It needs git, and a folder to write to.")
}

/// The empty home of the made-up world and, unless it is to be kept, the guard that removes it.
fn make_home(
    keep: Option<&Path>,
    surroundings: &Surroundings,
) -> Result<(PathBuf, Option<TempDir>), Failure> {
    let (home, temporary) = match keep {
        Some(folder) => (surroundings.directory.clone().unwrap_or_default().join(folder), None),
        None => {
            let folder = TempDir::with_prefix("segue-demo-").map_err(failed)?;
            (folder.path().to_owned(), Some(folder))
        }
    };
    std::fs::create_dir_all(&home).map_err(failed)?;
    let home = dunce::canonicalize(&home).map_err(failed)?;
    if home.read_dir().map_err(failed)?.next().is_some() {
        return Err(Failure::Usage(format!("{} is not empty; name a new folder", home.display())));
    }
    Ok((home, temporary))
}

/// Has Ctrl-C remove the temporary folder and end this process. During a visit it ends the
/// dashboard instead, after which this process ends by itself.
fn clean_up_on_interrupt(folder: Option<PathBuf>, is_visiting: Arc<AtomicBool>) {
    let _ = ctrlc::set_handler(move || {
        if let Some(folder) = &folder {
            let _ = std::fs::remove_dir_all(folder);
        }
        if !is_visiting.load(Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

fn ask_for_front_end(terminal: &Terminal) -> io::Result<Option<FrontEnd>> {
    let answer =
        terminal.ask("Look around? t opens the picker, d the dashboard, and Enter ends.")?;
    Ok(match answer.unwrap_or_default().to_lowercase().chars().next() {
        Some('t' | 'p') => Some(FrontEnd::Tui),
        Some('d') => Some(FrontEnd::Dashboard),
        _ => None,
    })
}

/// Prints an act. For someone who is watching, it stops after each screen.
fn write(number: usize, act: &Act, is_watched: bool, terminal: &mut Terminal) -> io::Result<()> {
    let size = terminal_size::terminal_size_of(io::stdout());
    let (width, height) =
        size.map_or((usize::MAX, usize::MAX), |(width, height)| (width.0.into(), height.0.into()));
    let prompt = if act.command.starts_with("segue") { "$" } else { "MCP ›" };
    let heading = format!(
        "\n{BOLD}{number}/{}  {}{BOLD:#}\n{}\n\n{COMMAND}{prompt} {}{COMMAND:#}",
        ACTS.len(),
        act.title,
        act.narration,
        act.command
    );
    let gutter = format!("{DIM}│{DIM:#} ");
    let output = textwrap::wrap(
        act.output.trim_end(),
        textwrap::Options::new(width).initial_indent(&gutter).subsequent_indent(&gutter),
    );
    let rows = [textwrap::wrap(&heading, width), output].concat();
    for (index, screen) in rows.chunks(height.saturating_sub(2).max(1)).enumerate() {
        if is_watched && (number, index) != (1, 0) {
            terminal.ask("Enter goes on.")?;
        }
        let out = &mut terminal.styled();
        writeln!(out, "{}", screen.join("\n"))?;
        out.flush()?;
    }
    Ok(())
}

fn visit(front_end: FrontEnd, world: &World, terminal: &mut Terminal) -> io::Result<()> {
    let mut segue = world.visit();
    if front_end == FrontEnd::Tui {
        segue.status()?;
        return Ok(());
    }
    // The browser is started from here, where it has the user's own home.
    let mut server = segue
        .args(["serve", "--port", "0", "--json"])
        .stdout(std::process::Stdio::piped())
        .spawn()?;
    let served = server.stdout.take().and_then(|output| {
        serde_json::Deserializer::from_reader(output).into_iter::<Served>().next()?.ok()
    });
    if let Some(served) = &served {
        super::serve::announce(served, terminal.can_ask(), terminal)?;
    }
    // Once this process is told to end, its folder goes, and the server must not outlive that.
    while server.try_wait()?.is_none() && world.home.exists() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    server.kill()?;
    server.wait()?;
    Ok(())
}
