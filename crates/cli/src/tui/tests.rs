//! Keys go in and screens come out, with the real core on the captured transcripts.

use std::fs;
use std::path::Path;

use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event, KeyCode};
use segue_core::{History, ScanRequest};
use segue_memory::{DistillRequest, Draft};
use tempfile::TempDir;

use super::app::{App, Effect};
use super::{draw, keys, work};
use crate::surroundings::Surroundings;

struct Picker {
    app: App,
    history: History,
    copied: String,
    home: TempDir,
}

impl Picker {
    fn new(project: &str) -> Self {
        let home = TempDir::new().unwrap();
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/home");
        for file in walkdir::WalkDir::new(&fixtures)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let copy = home
                .path()
                .join(format!(".{}", file.path().strip_prefix(&fixtures).unwrap().display()));
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(
                copy,
                fs::read_to_string(file.path()).unwrap().replace("/home/dev", "/nowhere"),
            )
            .unwrap();
        }
        let history = Surroundings::at_home(home.path(), "2026-12-25T09:00:00Z")
            .start_in(project.into())
            .ok()
            .unwrap();
        segue_core::scan(
            &history,
            &ScanRequest {
                paths: &[],
                all: true,
                check: false,
                embed: false,
                no_calibrate: false,
                progress: &(),
            },
        )
        .unwrap();
        Self {
            app: App::new(project.as_ref(), history.invocation().now),
            history,
            copied: String::new(),
            home,
        }
    }

    fn totals(&self) -> [usize; 2] {
        [self.app.memories.proposed, self.app.memories.active]
    }

    /// Presses keys. A line break is Enter, and `^` is Esc. Returns the screen after the last key.
    fn press(&mut self, keys: &str) -> String {
        let mut screen = self.screen((80, 24));
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '^' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            if let Some(action) = keys::action(self.app.mode(), Event::Key(code.into())) {
                self.app.perform(action);
            }
            screen = self.screen((80, 24));
        }
        screen
    }

    /// Does all that the app has asked for, and then draws it.
    fn screen(&mut self, (width, height): (u16, u16)) -> String {
        while let Some(effect) = self.app.effects.pop() {
            match effect {
                Effect::Ask(request) => self.app.receive(work::answer(request, &self.history)),
                Effect::Copy(text) => self.copied = text,
                _ => {}
            }
        }
        let mut terminal = ratatui::Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| draw::draw(&mut self.app, frame)).unwrap();
        terminal.backend().to_string()
    }
}

#[test]
fn sessions_are_listed_filtered_and_copied() {
    let mut picker = Picker::new("/nowhere/shop");
    insta::assert_snapshot!(picker.press("j"));
    insta::assert_snapshot!(picker.press("aac"));
    assert!(picker.copied.starts_with("# Handoff: codex:"));
    assert!(picker.press("h").contains("No agent is on the PATH"));
    assert!(picker.press("^r").contains("codex is not on the PATH"));
}

#[test]
fn an_unfinished_word_finds_a_hit_and_the_transcript_opens_there() {
    let mut picker = Picker::new("/nowhere/shop");
    insta::assert_snapshot!(picker.press("/coup"));
    insta::assert_snapshot!(picker.press("\n\n"));
    let folded = picker.press("g");
    assert!(picker.press("o") != folded && picker.press("o") == folded);
    insta::assert_snapshot!(picker.press("^^/割引"));
}

#[test]
fn a_hit_deep_in_tool_output_is_shown_and_a_distant_turn_is_reached() {
    let mut picker = Picker::new("/nowhere/long");
    let event = |kind: &str, text: &str| {
        format!(r#"{{"type": "{kind}", "text": "{text}", "command": "ls", "output": "{text}"}}"#)
            + "\n"
    };
    let text = [
        r#"{"type": "session", "format": "segue.generic/1", "id": "long", "cwd": "/nowhere/long"}"#
            .to_owned()
            + "\n",
        event("human", "Begin."),
        event("command", &format!("{}a zebrafish", "hay\\n".repeat(600))),
        event("command", "straw").repeat(350),
        event("human", "The second turn."),
    ];
    let paths = &[picker.home.path().join("long.jsonl")];
    fs::write(&paths[0], text.concat()).unwrap();
    segue_core::scan(
        &picker.history,
        &ScanRequest {
            paths,
            all: false,
            check: false,
            embed: false,
            no_calibrate: false,
            progress: &(),
        },
    )
    .unwrap();
    assert!(picker.press("/zebraf\n\n").contains("▌        a zebrafish"));
    assert!(picker.press("n").contains("▌L354    you"));
}

#[test]
fn an_empty_project_says_what_to_do() {
    let mut picker = Picker::new("/nowhere/else");
    insta::assert_snapshot!(picker.press(""));
    assert!(picker.press("p").contains("13 sessions"));
}

#[test]
fn proposals_are_reviewed_and_memories_edited() {
    let mut picker = Picker::new("/nowhere/shop");
    segue_memory::distill(&picker.history, &DistillRequest { sessions: &[], all: true }).unwrap();
    segue_memory::remember(
        &picker.history,
        &[Draft {
            text: "Totals\nare gross.".into(),
            scope: Some("user".into()),
            ..Draft::default()
        }],
        None,
    )
    .unwrap();
    insta::with_settings!({filters => [(r"m[0-9a-z]{10}\b", "mxxxxxxxxxx")]}, { insta::assert_snapshot!(picker.press("m")) });
    let [proposed, active] = picker.totals();
    picker.press("a");
    assert_eq!(picker.totals(), [proposed - 1, active + 1]);
    assert!(picker.press("Gke Really.\ni").contains("Pinned m"));
    assert!(
        picker
            .app
            .memories
            .selected()
            .is_some_and(|memory| memory.pinned && memory.text == "Totals\nare gross. Really.")
    );
    assert!(picker.press("r").contains("not waiting for review"));
    picker.press("xnxy");
    assert_eq!(picker.totals(), [proposed - 1, active]);
}

#[test]
fn every_view_can_be_drawn_at_any_size() {
    let mut picker = Picker::new("/nowhere/shop");
    for keys in ["", "h", "^/割引", "\n\no", "^m"] {
        picker.press(keys);
        for size in [(1, 0), (1, 1), (7, 5), (20, 3), (300, 90)] {
            assert_eq!(picker.screen(size).lines().count(), usize::from(size.1));
        }
    }
}
