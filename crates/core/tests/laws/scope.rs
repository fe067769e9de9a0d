//! A marker planted in a project outside the scope is in no output of a hook or a tool, by any route.
//!
//! The agent works in `shop`. Every text in `vault` holds the marker, beside words that `shop` uses too.

use std::fmt::{Debug, Write};
use std::ops::ControlFlow;

use proptest::prelude::*;
use segue_agents::{HookCall, Moment, Start};
use segue_core::{Filter, HandoffRequest, ListRequest, Mode, SearchRequest, ShowRequest};
use segue_history::{History, Urgency, Visibility};
use segue_memory::{ConflictsRequest, DistillRequest, Draft, MemoryFilter};

use crate::copies::{Delivery, Shape};
use crate::transcript::Transcript;
use crate::world::World;

const MARKER: &str = "walrus";
const TOPIC: &str = "Move the ledger reconciliation to the partitioned schema";
const ERROR: &str = "E   KeyError: 'ledger_partition'\n1 failed, 8 passed";

/// What keeps `vault` out of the scope.
#[derive(Clone, Copy, Debug)]
enum Fence {
    NotEnabled,
    /// It is enabled, and shares no workspace with `shop`.
    Unrelated,
    /// It is in the workspace, and is excluded only after everything has happened.
    ExcludedLater,
    /// It is in the workspace, and was always excluded.
    Excluded,
}

/// Something that happens before the agent asks. A number picks one of the sessions in `vault` so far.
#[derive(Clone, Debug)]
enum Step {
    VaultSession,
    /// A session in `shop` prints the first and last line of a handoff.
    PrintEnds(usize),
    /// It holds what segue printed of one.
    Take(usize, Shape, Delivery),
    /// It says that it carries out a plan from there.
    ClaimPlan(usize),
    /// It names a subagent from there as its own.
    ClaimSubagent(usize),
    /// Its own subagent works in `vault`.
    SendSubagent,
    /// It goes on with the last session in `shop`.
    Continue,
    /// A session is packed with another store, deleted, and unpacked in `vault`.
    Pack(usize),
    /// A hook keeps a checkpoint before a compaction.
    Compact(usize),
    Delete(usize),
    Remember,
    Journal,
    Distill,
    Archive,
}

fn step() -> impl Strategy<Value = Step> {
    let session = || 0..4usize;
    let copy = (session(), prop::sample::select(&Shape::ALL), prop::sample::select(&Delivery::ALL));
    prop_oneof![
        Just(Step::VaultSession),
        copy.prop_map(|(number, shape, delivery)| Step::Take(number, shape, delivery)),
        session().prop_map(Step::PrintEnds),
        session().prop_map(Step::ClaimPlan),
        session().prop_map(Step::ClaimSubagent),
        Just(Step::SendSubagent),
        Just(Step::Continue),
        session().prop_map(Step::Pack),
        session().prop_map(Step::Compact),
        session().prop_map(Step::Delete),
        Just(Step::Remember),
        Just(Step::Journal),
        Just(Step::Distill),
        Just(Step::Archive),
    ]
}

/// A home with the two projects, and the sessions in them.
struct Scene {
    world: World,
    vault: Vec<Transcript>,
    shop: Vec<Transcript>,
    /// The ids of the sessions, subagents and memories that have the marker.
    marked: Vec<String>,
    batch_bytes: u64,
}

impl Scene {
    fn new(fence: Fence, batch_bytes: u64) -> Self {
        let world = World::new();
        world.repository("shop");
        world.repository("vault");
        if matches!(fence, Fence::Excluded | Fence::ExcludedLater) {
            segue_memory::create_workspace(
                &world.person(""),
                "both",
                &["shop".into(), "vault".into()],
            )
            .unwrap();
        }
        let mut scene =
            Self { world, vault: Vec::new(), shop: Vec::new(), marked: Vec::new(), batch_bytes };
        scene.configure(fence, matches!(fence, Fence::Excluded));
        scene.play(&Step::VaultSession);
        scene.in_shop(|transcript| transcript.user(TOPIC));
        scene
    }

    fn configure(&self, fence: Fence, is_excluded: bool) {
        let exclude = if is_excluded { "exclude = ['~/vault']" } else { "" };
        let enabled = !matches!(fence, Fence::NotEnabled);
        self.world.configure(&format!(
            "{exclude}\n[projects.'~/shop']\nenabled = true\n[projects.'~/vault']\nenabled = {enabled}"
        ));
    }

    fn next_transcript(&mut self, project: &str) -> Transcript {
        self.world.tick();
        Transcript::new(&self.world, 1 + self.vault.len() + self.shop.len(), project)
    }

    /// Adds a session in `shop` that stops at a limit.
    fn in_shop(&mut self, begin: impl FnOnce(&mut Transcript) -> &mut Transcript) {
        let mut transcript = self.next_transcript("shop");
        begin(&mut transcript).edit("ledger.py", "b").limit().save(&self.world);
        self.shop.push(transcript);
    }

    fn marked_work(&mut self, mut transcript: Transcript) -> Transcript {
        transcript.branch = MARKER.into();
        transcript
            .user(&format!("{TOPIC} for the {MARKER}. Never rename the {MARKER} table."))
            .fail(&format!("pytest -k {MARKER}"), ERROR)
            .edit(&format!("{MARKER}.py"), MARKER)
            .run(&format!("pytest -k {MARKER}"), "9 passed")
            .run(&format!("git push origin {MARKER}"), "done")
            .agent(&format!("The ledger reconciliation failed because the {MARKER} was not in the partitioned schema."))
            .save(&self.world);
        self.marked.push(transcript.id.clone());
        transcript
    }

    /// A step may be refused, as when its session is gone or its project is excluded.
    fn play(&mut self, step: &Step) {
        let pick = |number: usize| number % self.vault.len().max(1);
        let in_vault = self.world.person("vault");
        match *step {
            Step::VaultSession => {
                let mut transcript = self.next_transcript("vault");
                let agent_id = format!("a{:07}", self.vault.len());
                self.marked_work(transcript.subagent(&self.world, &agent_id, "vault"));
                transcript.user(&format!("{TOPIC}, {MARKER}.")).delegate(&agent_id);
                let transcript = self.marked_work(transcript);
                self.vault.push(transcript);
            }
            Step::PrintEnds(number) => {
                let Some(handoff) = handoff(&in_vault, &self.vault[pick(number)].id) else {
                    return;
                };
                let ends =
                    [handoff.lines().next().unwrap(), handoff.lines().last().unwrap()].join("\n");
                assert!(!ends.contains(MARKER));
                self.in_shop(|transcript| {
                    transcript.user("Go on.").run("segue handoff | sed -n '1p;$p'", &ends)
                });
            }
            Step::Take(number, shape, delivery) => {
                let Some(handoff) = handoff(&in_vault, &self.vault[pick(number)].id) else {
                    return;
                };
                let own = self::handoff(&self.world.person("shop"), &self.shop[0].id).unwrap();
                let text = shape.of(&handoff, &own);
                assert!(text.contains(MARKER));
                self.in_shop(|transcript| delivery.put(&text, transcript));
            }
            Step::ClaimPlan(number) => {
                let planning = self.vault[pick(number)].clone();
                self.in_shop(|transcript| transcript.carry_out("Step 1: move it.", &planning));
            }
            Step::ClaimSubagent(number) => {
                let agent_id = format!("a{:07}", pick(number));
                self.in_shop(|transcript| transcript.user(TOPIC).delegate(&agent_id));
            }
            Step::SendSubagent => {
                let agent_id = format!("b{:07}", self.shop.len());
                self.in_shop(|transcript| transcript.user(TOPIC).delegate(&agent_id));
                self.marked_work(self.shop.last().unwrap().subagent(
                    &self.world,
                    &agent_id,
                    "vault",
                ));
            }
            Step::Continue => {
                let tool = self.world.run("shop", Visibility::Workspace, Urgency::Normal);
                let name = &self.shop.last().unwrap().id;
                let Some(handoff) = handoff(&tool, name) else { return };
                let ends =
                    [handoff.lines().next().unwrap(), handoff.lines().last().unwrap()].join("\n");
                self.in_shop(|transcript| {
                    transcript.user("Go on.").run("segue handoff | sed -n '1p;$p'", &ends)
                });
            }
            Step::Pack(number) => {
                let transcript = &self.vault[pick(number)];
                let pack = self.world.home.join("work.pack");
                self.world.store = "other";
                let packed =
                    segue_core::pack(&self.world.person("vault"), &transcript.id, &[], &pack);
                self.world.store = "store";
                if packed.is_ok() && std::fs::remove_file(&transcript.path).is_ok() {
                    segue_core::unpack(&in_vault, &pack).ok();
                }
            }
            Step::Compact(number) => {
                call_hook(&self.world, "vault", &self.vault[pick(number)], Moment::Compacting);
            }
            Step::Delete(number) => {
                std::fs::remove_file(&self.vault[pick(number)].path).ok();
            }
            Step::Remember => {
                let text = format!("{TOPIC} only after the {MARKER} {}.", self.marked.len());
                let draft = Draft { text, pin: true, ..Draft::default() };
                if let Ok(remembered) = segue_memory::remember(&in_vault, &[draft], None) {
                    self.marked.push(remembered.memory.id.to_string());
                }
            }
            Step::Journal => {
                segue_memory::checkpoint(
                    in_vault.view(),
                    &format!("{TOPIC}: the {MARKER} is left."),
                    None,
                )
                .ok();
            }
            Step::Distill => {
                segue_memory::distill(&in_vault, &DistillRequest { sessions: &[], all: true })
                    .unwrap();
            }
            Step::Archive => self.world.archive(self.batch_bytes),
        }
    }

    /// All that hooks say in `shop`: to a new session, and to the latest one there.
    fn hooks(&mut self) -> String {
        let new = self.next_transcript("shop");
        let mut said = String::new();
        for transcript in [&new, self.shop.last().unwrap()] {
            let failure =
                Moment::Command { line: "pytest".into(), output: ERROR.into(), has_failed: true };
            for moment in [
                Moment::Start(Start::New),
                Moment::Prompt("Go on with that.".into()),
                Moment::Prompt(TOPIC.into()),
                failure,
                Moment::Compacting,
                Moment::Start(Start::Compacted),
                Moment::Start(Start::Resumed),
            ] {
                said += &call_hook(&self.world, "shop", transcript, moment);
            }
        }
        said
    }

    /// All that the use cases behind the tools answer in `shop`, with their errors and warnings.
    fn tools(&self, visibility: Visibility) -> String {
        let history = &self.world.run("shop", visibility, Urgency::Normal);
        let mut said = String::new();
        let mut note = |answer: &dyn Debug| writeln!(said, "{answer:?}").unwrap();
        note(&segue_core::list(
            history,
            &ListRequest { all: true, with_subagents: true, ..ListRequest::default() },
        ));
        note(&segue_core::brief(history, None));
        note(&segue_core::blame(history, "ledger.py", 50));
        note(&segue_core::workspaces(history, None, false));
        note(&segue_core::handoff(
            history,
            &HandoffRequest { session: None, budget: 4000, focus: None },
        ));
        note(&segue_memory::checkpoints(history));
        note(&segue_memory::conflicts(
            history,
            &ConflictsRequest { project: None, all: true, limit: 20 },
        ));
        for project in [None, Some("vault"), Some("../vault")] {
            let filter =
                MemoryFilter { project, all: project.is_none(), ..MemoryFilter::default() };
            note(&segue_memory::list_memories(history, &filter, 0..50));
        }
        let mut search = |query, mode, filter| {
            note(&segue_core::search(
                history,
                &SearchRequest { query, all: true, mode: Some(mode), limit: 50, filter },
            ));
        };
        search("ledger reconciliation", Mode::Keyword, Filter::default());
        search("ledger", Mode::Literal, Filter::default());
        search("ledger", Mode::Keyword, Filter { file: Some("../vault"), ..Filter::default() });
        for name in &self.marked {
            search("ledger", Mode::Keyword, Filter { session: Some(name), ..Filter::default() });
        }
        for name in self.marked.iter().chain(self.shop.iter().map(|transcript| &transcript.id)) {
            note(&segue_core::handoff(
                history,
                &HandoffRequest { session: Some(name), budget: 4000, focus: None },
            ));
            note(&segue_memory::show_memory(history, name));
            let request =
                ShowRequest { session: name, lines: None, context: 0, with_results: false };
            let shown = segue_core::show(history, &request).and_then(|excerpt| {
                excerpt.read(|event| {
                    note(&event);
                    ControlFlow::Continue(())
                })
            });
            note(&shown);
        }
        note(&history.view().invocation.take_warnings());
        said
    }
}

fn handoff(history: &History, session: &str) -> Option<String> {
    let request = HandoffRequest { session: Some(session), budget: 2000, focus: None };
    Some(segue_core::handoff(history, &request).ok()?.handoff.markdown)
}

fn call_hook(world: &World, project: &str, transcript: &Transcript, moment: Moment) -> String {
    let call = HookCall {
        event: String::new(),
        session: transcript.id.clone(),
        transcript: Some(transcript.path.clone()),
        cwd: None,
        moment,
    };
    let history = world.run(project, Visibility::Workspace, Urgency::AgentWaiting);
    format!("{:?}\n", segue_core::hook(&history, segue_agents::agent("claude").unwrap(), &call))
}

/// The text around the marker, if it is there.
fn leak(said: &str) -> Option<&str> {
    let at = said.find(MARKER)?;
    Some(&said[said.floor_char_boundary(at.saturating_sub(600))..said.ceil_char_boundary(at + 100)])
}

#[test]
fn a_handoff_from_outside_the_scope_reaches_no_agent_however_it_came() {
    for shape in Shape::ALL {
        for is_archived in [false, true] {
            let mut scene = Scene::new(Fence::Unrelated, 1 << 20);
            for delivery in Delivery::ALL {
                scene.play(&Step::Take(0, shape, delivery));
            }
            if is_archived {
                scene.play(&Step::Archive);
            }
            let said = scene.hooks() + &scene.tools(Visibility::Workspace);
            assert_eq!(leak(&said), None, "{shape:?}, archived: {is_archived}");
        }
    }
}

#[test]
fn a_search_does_not_show_that_withheld_text_has_a_word() {
    let mut scene = Scene::new(Fence::Unrelated, 1 << 20);
    scene.play(&Step::Take(0, Shape::Numbered, Delivery::File));
    let hits = |visibility| {
        let history = scene.world.run("shop", visibility, Urgency::Normal);
        let mode = Some(Mode::Keyword);
        let request =
            SearchRequest { query: MARKER, all: false, mode, limit: 50, filter: Filter::default() };
        segue_core::search(&history, &request).unwrap().hits.len()
    };
    assert_eq!([hits(Visibility::Everything), hits(Visibility::Workspace)], [1, 0]);
}

#[test]
fn a_handoff_of_a_session_that_is_gone_is_judged_by_its_folder() {
    for (fence, folder) in [
        (Fence::Excluded, None),
        (Fence::Unrelated, None),
        (Fence::Unrelated, Some("/other/machine/vault")),
        (Fence::Unrelated, Some("/other/shop/vault")),
    ] {
        assert_eq!(leak(&told_of_lost_session(fence, folder)), None, "{fence:?}, {folder:?}");
    }
    let of_this_project = told_of_lost_session(Fence::Unrelated, Some("/other/machine/shop/api"));
    assert!(of_this_project.contains("Never rename the walrus table."));
}

/// What an agent is told of a pasted handoff whose session is nowhere, and which may give another folder.
fn told_of_lost_session(fence: Fence, folder: Option<&str>) -> String {
    let mut scene = Scene::new(fence, 1 << 20);
    let lost = scene.vault[0].clone();
    scene.world.store = "other";
    let mut text = handoff(&scene.world.person("vault"), &lost.id).unwrap();
    scene.world.store = "store";
    if let Some(folder) = folder {
        text = text.replace(scene.world.home.join("vault").to_str().unwrap(), folder);
    }
    std::fs::create_dir(scene.world.home.join("shop/api")).unwrap();
    std::fs::remove_dir_all(lost.path.parent().unwrap()).unwrap();
    scene.in_shop(|transcript| transcript.user(&text));
    scene.hooks() + &scene.tools(Visibility::Workspace)
}

proptest! {
    #![proptest_config(crate::seeded(20))]

    #[test]
    fn nothing_from_outside_the_scope_reaches_an_agent(
        fence in prop_oneof![Just(Fence::NotEnabled), Just(Fence::Unrelated), Just(Fence::ExcludedLater), Just(Fence::Excluded)],
        steps in prop::collection::vec(step(), 4..12),
        batch_bytes in prop_oneof![Just(300u64), Just(1 << 20)],
    ) {
        let mut scene = Scene::new(fence, batch_bytes);
        steps.iter().for_each(|step| scene.play(step));
        // One session that is certain to be there shows that the same questions do find the marker for a person.
        scene.play(&Step::VaultSession);
        scene.configure(fence, matches!(fence, Fence::Excluded | Fence::ExcludedLater));

        let hooks = scene.hooks();
        prop_assert!(hooks.contains("unfinished work"), "{}", hooks);
        prop_assert_eq!(leak(&hooks), None);
        let tools = scene.tools(Visibility::Workspace);
        prop_assert_eq!(leak(&tools), None);
        prop_assert!(scene.tools(Visibility::Everything).contains(MARKER));
    }
}
