use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use segue_demo::{ACTS, Act, Demo, World};

use crate::failure::Failure;
use crate::surroundings::{Surroundings, program};
use crate::terminal::{BOLD, COMMAND, DIM, Terminal};

/// See segue at work in a made-up world, in a minute
///
/// It needs no agent, key or network. In a temporary folder it makes three repositories and their
/// transcripts, and runs the real commands and the real MCP server on them.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Then open that world in the picker or the dashboard
    #[arg(long, value_name = "FACE", ignore_case = true)]
    open: Option<Face>,

    /// Make it in this new or empty folder, and leave it there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Face {
    Tui,
    Dashboard,
}

pub(super) fn run(
    arguments: Arguments,
    surroundings: &Surroundings,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if matches!(arguments.open, Some(Face::Tui)) && !crate::tui::can_open() {
        return Err(Failure::Usage(
            "the picker needs a terminal; --open dashboard does not".into(),
        ));
    }
    let failed = |cause: io::Error| {
        Failure::Failed(
            format!("the demo failed: {cause}"),
            "It needs git, and a folder to write to.",
        )
    };
    let (home, temporary) = match &arguments.keep {
        Some(folder) => (surroundings.directory.clone().unwrap_or_default().join(folder), None),
        None => tempfile::TempDir::with_prefix("segue-demo-")
            .map(|folder| (folder.path().into(), Some(folder)))
            .map_err(failed)?,
    };
    std::fs::create_dir_all(&home).map_err(failed)?;
    let home = dunce::canonicalize(&home).map_err(failed)?;
    if home.read_dir().map_err(failed)?.next().is_some() {
        return Err(Failure::Usage(format!("{} is not empty; name a new folder", home.display())));
    }
    let is_visiting = Arc::new(AtomicBool::new(false));
    let (visiting, folder) = (is_visiting.clone(), temporary.as_ref().map(|_| home.clone()));
    // Ctrl-C ends the dashboard, after which this process ends by itself.
    let _ = ctrlc::set_handler(move || {
        folder.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
        if !visiting.load(Ordering::Relaxed) {
            std::process::exit(130);
        }
    });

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
    let kept = temporary.is_none().then(|| world.home.to_string_lossy().into_owned());
    if terminal.wants_json {
        terminal.json(&Demo { home: kept.clone(), acts })?;
    }
    let answer = is_watched
        .then(|| terminal.ask("Look around? t opens the picker, d the dashboard, and Enter ends."));
    let chosen =
        match answer.transpose()?.flatten().and_then(|answer| answer.to_lowercase().chars().next())
        {
            Some('t' | 'p') => Some(Face::Tui),
            Some('d') => Some(Face::Dashboard),
            _ => arguments.open,
        };
    if let Some(face) = chosen {
        is_visiting.store(true, Ordering::Relaxed);
        visit(face, &world, terminal).map_err(failed)?;
    }
    world.wait_until_idle();
    kept.iter().for_each(|home| {
        terminal.note(&format!(
            "To come back: HOME={home} SEGUE_HOME={home}/.segue segue -C {home}/shop"
        ))
    });
    terminal.note(
        "In a project of your own, `segue` shows its sessions and `segue setup` wires your agents.",
    );
    Ok(())
}

/// For someone who is watching, it stops after each screen.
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
        writeln!(out, "{}", screen.join("\n")).and_then(|()| out.flush())?;
    }
    Ok(())
}

fn visit(face: Face, world: &World, terminal: &mut Terminal) -> io::Result<()> {
    let mut segue = world.visit();
    if matches!(face, Face::Tui) {
        return segue.status().map(drop);
    }
    // The browser is started from here, where it has the user's own home.
    let mut server = segue
        .args(["serve", "--port", "0", "--json"])
        .stdout(std::process::Stdio::piped())
        .spawn()?;
    let served = server.stdout.take().and_then(|output| {
        serde_json::Deserializer::from_reader(output).into_iter::<serde_json::Value>().next()?.ok()
    });
    if let Some(url) = served.as_ref().and_then(|served| served["url"].as_str()) {
        super::serve::announce(url, terminal.can_ask(), terminal)?;
    }
    // Once this process is told to end, its folder goes, and the server must not outlive that.
    while server.try_wait()?.is_none() && world.home.exists() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    server.kill().and_then(|()| server.wait()).map(drop)
}
