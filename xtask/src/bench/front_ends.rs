//! How soon the picker and the dashboard answer, from the key or the request to the last byte.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use serde_json::Value;
use wait4::Wait4;

use super::corpus::Corpus;
use super::questions::QUESTIONS;
use super::store::Store;
use crate::measure::{Cost, Trial, print_medians, print_row, print_target, print_title};
use crate::product::stdout;

/// A scan starts with either front end, and is over after this.
const SETTLING: Duration = Duration::from_millis(500);

struct Picker {
    child: Child,
    terminal: File,
    screen: vt100::Parser,
}

pub(super) fn picker(store: &Store, plain_read: Option<Trial>) -> Result<()> {
    stdout(&mut store.scan())?;
    print_title("The picker: a whole run's CPU time, and the 95th percentile's wall time");
    print_medians(&mut Vec::from_iter(plain_read), 3)?;
    let mut walls = [const { Vec::new() }; 3];
    let mut cost = None;
    for _ in 0..20 {
        let start = Instant::now();
        let mut picker = Picker::start(store)?;
        for (walls, sign) in walls.iter_mut().zip(["quit", " sessions ", "Handoff: "]) {
            picker.press("", sign)?;
            walls.push(start.elapsed().as_secs_f64());
        }
        cost = Some(picker.end()?);
    }
    for (name, walls) in
        ["the first frame", "with its sessions", "with the handoff"].into_iter().zip(walls)
    {
        report(name, cost.context("it never ran")?, walls, 50.0);
    }
    for (scope, keys, sign) in
        [("one project", "", " sessions "), ("all projects", "p", "all projects ")]
    {
        let mut picker = Picker::start(store)?;
        let mut walls = Vec::new();
        picker.press(keys, sign)?;
        std::thread::sleep(SETTLING);
        picker.press("/", "clear")?;
        for question in QUESTIONS {
            for end in (1..=question.len()).filter(|end| !question[..*end].ends_with(' ')) {
                let start = Instant::now();
                let typed =
                    &question[end - 1 - usize::from(question[..end - 1].ends_with(' '))..end];
                picker.press(typed, &format!(": {} ", &question[..end]))?;
                walls.push(start.elapsed().as_secs_f64());
                std::thread::sleep(Duration::from_millis(30));
                // The list's title has room for no more.
                if end > 36 {
                    break;
                }
            }
            picker.press("\x15", " sessions ")?;
        }
        report(
            &format!("each of {} keys of a search, {scope}", walls.len()),
            picker.end()?,
            walls,
            50.0,
        );
    }
    Ok(())
}

/// The session's pages are those of the corpus's largest.
pub(super) fn dashboard(store: &Store, corpus: &Corpus, title: &str) -> Result<()> {
    const RUNS: usize = 20;
    stdout(&mut store.scan())?;
    let largest =
        corpus.sessions.iter().max_by_key(|session| session.lines).context("no session")?;
    let session = format!("session={}", largest.name());
    let question = format!("q={}", QUESTIONS[0].replace(' ', "+"));
    let pages = [
        ("/", String::new()),
        ("/projects", String::new()),
        ("/session", session.clone()),
        ("/transcript", format!("{session}&line={}", largest.lines / 2)),
        ("/search", format!("{question}&all=1")),
        ("/memory", "tab=brief".into()),
        ("/health", String::new()),
    ];
    print_title(&format!("The dashboard, {title}: CPU time for each, 95th percentile"));
    for (path, fields) in pages {
        let mut server =
            store.command(&["serve", "--port", "0", "--json"]).stdout(Stdio::piped()).spawn()?;
        let served =
            serde_json::Deserializer::from_reader(server.stdout.take().context("no pipe")?)
                .into_iter::<Value>()
                .next();
        let url = served.context("it did not start")??["url"]
            .as_str()
            .context("it has no address")?
            .replace("/?", &format!("{path}?{fields}&"));
        std::thread::sleep(SETTLING);
        let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let get = |_| {
            let start = Instant::now();
            client.get(&url).call()?.body_mut().read_to_string()?;
            Ok(start.elapsed().as_secs_f64())
        };
        let walls: Result<Vec<f64>> = (0..RUNS).map(get).collect();
        server.kill()?;
        let cost = Cost::of(&server.wait4()?.rusage, 0.0);
        report(path, Cost { cpu: cost.cpu / RUNS as f64, ..cost }, walls?, 200.0);
    }
    Ok(())
}

fn report(name: &str, cost: Cost, mut walls: Vec<f64>, target_ms: f64) {
    walls.sort_by(f64::total_cmp);
    let wall = walls[(walls.len() * 95).div_ceil(100) - 1];
    print_row(
        &format!("{name} (median {:.1} ms)", walls[walls.len() / 2] * 1e3),
        Cost { wall, ..cost },
    );
    print_target(&format!("under {target_ms} ms"), wall * 1e3 < target_ms);
}

impl Picker {
    fn start(store: &Store) -> Result<Self> {
        let rows = 40;
        let columns = 160;
        let terminal = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        pty::grantpt(&terminal).and_then(|()| pty::unlockpt(&terminal))?;
        tcsetwinsize(
            &terminal,
            Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 },
        )?;
        let other_end = File::options()
            .read(true)
            .write(true)
            .open(pty::ptsname(&terminal, Vec::new())?.to_str()?)?;
        let child = store.command(&[]).stdin(other_end.try_clone()?).stdout(other_end).spawn()?;
        Ok(Self {
            child,
            terminal: terminal.into(),
            screen: vt100::Parser::new(rows.try_into()?, columns.try_into()?, 0),
        })
    }

    /// Returns once the sign is on the screen.
    fn press(&mut self, keys: &str, sign: &str) -> Result<()> {
        self.terminal.write_all(keys.as_bytes())?;
        let mut buffer = [0; 1 << 14];
        let start = Instant::now();
        while !self.screen.screen().contents().contains(sign) {
            anyhow::ensure!(
                start.elapsed().as_secs() < 20,
                "{sign:?} is not in {}",
                self.screen.screen().contents()
            );
            let count = self.terminal.read(&mut buffer)?;
            self.screen.process(&buffer[..count]);
        }
        Ok(())
    }

    fn end(mut self) -> Result<Cost> {
        self.terminal.write_all(b"\x03")?;
        // The terminal gives an error once nothing has it open.
        let _ = std::io::copy(&mut self.terminal, &mut std::io::sink());
        Ok(Cost::of(&self.child.wait4()?.rusage, 0.0))
    }
}
