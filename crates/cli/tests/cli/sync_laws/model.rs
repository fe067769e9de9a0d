//! What the user does on three machines, and what must therefore be left in the end.
//!
//! Each thing that is written has a word of its own, so the history can be searched for it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::story::{Story, filler, number};
use crate::world::{World, each};

/// Long enough ago for `forget --before 1d` to take any session.
const FIRST_WORD_MINUTES_AGO: i64 = 7 * 24 * 60;

pub(super) struct Model<'a> {
    homes: &'a [World; 3],
    seed: u64,
    random: fastrand::Rng,
    /// Each machine's transcripts, by their numbers.
    stories: [BTreeMap<u32, Story>; 3],
    /// Every word, with the session's number or the memory's id that it was written to.
    words: BTreeMap<String, String>,
    /// For each forgetting, the session or the memory, and the words that its machine had of that.
    forgettings: Vec<(String, BTreeSet<String>)>,
    /// The memories with a pin that no machine had seen when it forgot them.
    pinned: BTreeSet<String>,
    /// The words that a memory had when it was pinned. They stay for as long as the pin does.
    pinned_words: BTreeSet<String>,
}

impl<'a> Model<'a> {
    pub(super) fn new(homes: &'a [World; 3], seed: u64) -> Self {
        Self {
            homes,
            seed,
            random: fastrand::Rng::with_seed(!seed),
            stories: Default::default(),
            words: BTreeMap::new(),
            forgettings: Vec::new(),
            pinned: BTreeSet::new(),
            pinned_words: BTreeSet::new(),
        }
    }

    pub(super) fn begin_session(&mut self, machine: usize) {
        let number = self.words.len() as u32 + 1;
        self.stories[machine].insert(number, self.homes[machine].story(number, "shop"));
        self.add_turn(machine, number);
    }

    pub(super) fn go_on(&mut self, machine: usize) {
        if let Some(number) = self.own_session(machine) {
            self.add_work(machine, number);
        }
    }

    /// One of a machine's sessions goes on both there, perhaps with no prompt, and on another.
    pub(super) fn diverge(&mut self, machine: usize, other: usize) {
        let Some(number) = self.own_session(machine) else { return };
        if self.has_forgotten(other, number) {
            return;
        }
        if !self.stories[other].contains_key(&number) {
            let copy = self.homes[other].take_copy(&self.stories[machine][&number]);
            self.stories[other].insert(number, copy);
        }
        self.add_work(machine, number);
        self.add_turn(other, number);
    }

    /// A machine forgets one of another's sessions, which may go on there meanwhile.
    pub(super) fn forget_session(&mut self, machine: usize, other: usize) {
        let Some(number) = self.own_session(other) else { return };
        let (home, name) = (&self.homes[machine], format!("{number:08}"));
        let shown = home.segue(&["show", &name, "1..", "--json"]);
        if shown.code != 0 {
            return;
        }
        home.json(&["forget", &name, "--yes"]);
        self.forgettings.push((number.to_string(), self.words_in(&shown.stdout)));
        if self.random.bool() {
            self.add_work(other, number);
        }
    }

    pub(super) fn remember(&mut self, machine: usize) {
        let word = self.next_word();
        let id = self.homes[machine].remember("shop", &[&word]);
        self.words.insert(word, id);
    }

    pub(super) fn change_memory(&mut self, machine: usize) {
        if let Some(memory) = self.any_memory(machine) {
            self.change(machine, &memory);
        }
    }

    /// A machine forgets a memory, which another may change meanwhile.
    pub(super) fn forget_memory(&mut self, machine: usize, other: usize) {
        let Some(memory) = self.any_memory(machine) else { return };
        let id = memory["id"].as_str().unwrap();
        let shown = self.homes[machine].json(&["memory", "show", id]);
        self.homes[machine].json(&["memory", "forget", id, "--yes"]);
        self.forgettings.push((id.into(), self.words_in(&shown.to_string())));
        if shown["pinned"] == true {
            self.pinned.remove(id);
        }
        let theirs = self.homes[other].segue(&["memory", "show", id, "--json"]);
        if self.random.bool() && theirs.code == 0 {
            self.change(other, &serde_json::from_str(&theirs.stdout).unwrap());
        }
    }

    /// `forget --before` would take no session that was not worked on at this machine.
    pub(super) fn check_forget_before(&self, machine: usize, name: &str) {
        let arguments = ["forget", "--before", "1d", "--dry-run", "--json"];
        let plan = self.homes[machine].segue_with(&[("SEGUE_MACHINE", name)], &arguments);
        let plan: Value = serde_json::from_str(&plan.stdout).expect(&plan.stderr);
        for session in plan["sessions"].as_array().unwrap() {
            let is_own = self.stories[machine].contains_key(&number(session));
            assert!(is_own, "{session} is another machine's, with seed {}", self.seed);
        }
    }

    /// Checks the history that all machines have come to, and returns the words that must be gone.
    pub(super) fn check(&self, history: &str) -> Vec<String> {
        let seed = self.seed;
        for id in &self.pinned {
            assert!(history.contains(id), "{id} was pinned and is lost, with seed {seed}");
        }
        let mut gone = Vec::new();
        for (word, owner) in &self.words {
            if self.forgettings.iter().all(|(_, seen)| !seen.contains(word)) {
                assert!(history.contains(word), "{word} was lost, with seed {seed}");
            } else if self.must_be_gone(word, owner) {
                assert!(
                    !history.contains(word),
                    "{word} was forgotten and stays, with seed {seed}"
                );
                gone.push(word.clone());
            }
        }
        assert!(!gone.is_empty(), "nothing was forgotten for good, with seed {seed}");
        gone
    }

    /// A memory loses each wording that was seen. A session goes only whole.
    fn must_be_gone(&self, word: &str, owner: &str) -> bool {
        let mut seen = self.forgettings.iter().filter(|(name, _)| name == owner).map(|it| &it.1);
        if owner.starts_with('m') {
            return !self.pinned_words.contains(word) && seen.any(|seen| seen.contains(word));
        }
        let all = self.words.iter().filter(|(_, other)| *other == owner);
        seen.any(|seen| all.clone().all(|(word, _)| seen.contains(word)))
    }

    /// A whole turn, or more that the agent says by itself.
    fn add_work(&mut self, machine: usize, number: u32) {
        if self.random.bool() {
            self.add_turn(machine, number);
        } else {
            self.add_word(machine, number, |story, word| story.agent(&format!("Fed {word}.")));
        }
    }

    fn add_turn(&mut self, machine: usize, number: u32) {
        let output = filler(self.words.len() as u32, 2_000);
        self.add_word(machine, number, |story, word| {
            story.user(&format!("Feed {word}.")).run("cat log", &output).agent("Fed.")
        });
    }

    /// Has the next word written to a session, later than any word before it on any machine.
    fn add_word(&mut self, machine: usize, number: u32, write: impl Fn(Story, &str) -> Story) {
        let word = self.next_word();
        let minutes_ago = FIRST_WORD_MINUTES_AGO - self.words.len() as i64;
        let story = self.stories[machine][&number].clone().ago(minutes_ago);
        self.stories[machine].insert(number, write(story, &word).save());
        self.words.insert(word, number.to_string());
    }

    /// Pins or rewords a memory.
    fn change(&mut self, machine: usize, memory: &Value) {
        let id = memory["id"].as_str().unwrap();
        if memory["pinned"] == false && self.random.bool() {
            // The same change at the same instant is one revision, whichever machines make it.
            let now = format!("2026-12-25T09:00:0{machine}Z");
            let pin =
                self.homes[machine].segue_with(&[("SEGUE_NOW", &now)], &["memory", "pin", id]);
            assert_eq!(pin.code, 0, "{}", pin.stderr);
            self.pinned.insert(id.into());
            self.pinned_words.insert(memory["text"].as_str().unwrap().into());
        } else {
            let word = self.next_word();
            self.homes[machine].json(&["memory", "edit", id, &word]);
            self.words.insert(word, id.into());
        }
    }

    /// A session whose transcript a machine has, unless it is forgotten there.
    fn own_session(&mut self, machine: usize) -> Option<u32> {
        let number = *self.random.choice(self.stories[machine].keys())?;
        if self.has_forgotten(machine, number) { None } else { Some(number) }
    }

    fn has_forgotten(&self, machine: usize, number: u32) -> bool {
        let shown = self.homes[machine].segue(&["show", &format!("{number:08}")]);
        shown.stderr.contains("was forgotten")
    }

    /// Ids are hashes of paths, so the choice goes by the text.
    fn any_memory(&mut self, machine: usize) -> Option<Value> {
        let memories = self.homes[machine].json(&["memory", "list", "--all"])["memories"].take();
        let texts: BTreeSet<String> = serde_json::from_value(each(&memories, "text")).unwrap();
        let text = self.random.choice(texts)?;
        memories.as_array()?.iter().find(|memory| memory["text"] == text).cloned()
    }

    fn next_word(&self) -> String {
        format!("walrus{}x", self.words.len())
    }

    fn words_in(&self, text: &str) -> BTreeSet<String> {
        self.words.keys().filter(|word| text.contains(*word)).cloned().collect()
    }
}
