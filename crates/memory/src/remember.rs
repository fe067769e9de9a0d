//! Records what someone asks to be remembered.

use crate::{Anchor, Author, Kind, Memory, Named, Origin, Scope, Source, Status, wording};
use schemars::JsonSchema;
use segue_repo::{Checkout, Project};
use segue_session::Line;
use segue_store::{Memories, ScopeId, Store};
use serde::{Deserialize, Serialize};

use super::error::{checked, checked_if_any};
use crate::conflicts::warn_of_contradiction;
use crate::lookup::with_memories;
use crate::summary::record_summary;
use crate::{Judge, ShownMemory};
use segue_history::History;
use segue_history::View;
use segue_history::caller::own_sessions;
use segue_history::caller::own_source;
use segue_history::choices::unknown;
use segue_history::projects::project_meant;
use segue_history::select::select;
use segue_history::{Error, Result};
use segue_session::Schema;

const MAX_DRAFTS: usize = 10_000;

/// A memory as it is asked for. What is left out has its default.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Draft {
    pub text: String,
    pub kind: Option<String>,
    pub reason: Option<String>,
    /// Each as `PATH`, `PATH#SYMBOL` or `PATH:FIRST-LAST`.
    pub files: Vec<String>,
    /// A folder or a name.
    pub project: Option<String>,
    pub scope: Option<String>,
    pub pin: bool,
    pub confidence: Option<f64>,
}

impl Draft {
    /// With the other's values wherever it has none of its own.
    fn or(self, other: &Draft) -> Self {
        let other = other.clone();
        Self {
            text: self.text,
            kind: self.kind.or(other.kind),
            reason: self.reason.or(other.reason),
            files: if self.files.is_empty() { other.files } else { self.files },
            project: self.project.or(other.project),
            scope: self.scope.or(other.scope),
            pin: self.pin || other.pin,
            confidence: self.confidence.or(other.confidence),
        }
    }

    /// What one call records: this draft if it has a text, and the findings that it sums up.
    /// Where there are findings, its details are theirs.
    pub fn with(mut self, has_text: bool, findings: Vec<Draft>) -> Result<Vec<Draft>> {
        let has_details =
            self.kind.is_some() || self.reason.is_some() || !self.files.is_empty() || self.pin;
        if !has_text && findings.is_empty() && has_details {
            return Err(super::MemoryError::Empty.into());
        }
        let findings = Vec::from_iter(findings.into_iter().map(|finding| finding.or(&self)));
        if !findings.is_empty() {
            let Self { text, project, scope, .. } = self;
            self = Self {
                text,
                project,
                scope,
                kind: Some(Kind::Change.name().into()),
                ..Self::default()
            };
        }
        Ok(has_text.then_some(self).into_iter().chain(findings).collect())
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Remembered {
    #[serde(flatten)]
    pub memory: ShownMemory,
    /// The others that were recorded in the same call.
    pub findings: Vec<ShownMemory>,
    /// How many of them all were not known before.
    pub added: usize,
}

impl Schema for Remembered {
    const NAME: &'static str = "segue.remember/1";
}

/// Records all of them or none. With no drafts, it records a summary of the session.
pub fn remember(history: &History, drafts: &[Draft], session: Option<&str>) -> Result<Remembered> {
    let view = history.view();
    if drafts.len() > MAX_DRAFTS {
        return Err(Error::usage(
            format!("one call records at most {MAX_DRAFTS} memories"),
            "Make several.",
        ));
    }
    with_memories(history, |store| {
        let source = source_of_call(history, session)?;
        let memories: Vec<Memory> = (1..)
            .zip(drafts)
            .map(|(number, draft)| {
                drafted(view, draft, &source).inspect_err(|_| {
                    if drafts.len() > 1 {
                        view.invocation.warn(format!(
                            "nothing was recorded, because of number {number} of the {}",
                            drafts.len()
                        ))
                    }
                })
            })
            .collect::<Result<_>>()?;
        let recorded = if drafts.is_empty() {
            vec![record_summary(history, store, session)?]
        } else {
            record(view, store, drafts, memories)?
        };
        if let [(memory, true)] = &recorded[..] {
            warn_of_contradiction(view, store, memory)?;
        }
        let (added, mut judge) =
            (recorded.iter().filter(|(_, is_new)| *is_new).count(), Judge::new(history));
        let mut shown = recorded.iter().map(|(memory, _)| judge.shown(memory));
        let memory = shown.next().expect("there was a draft, or else a summary");
        Ok(Remembered { memory, findings: shown.collect(), added })
    })
}

/// Each as it now is, with whether it is new.
pub(super) fn record(
    view: &View,
    store: &Store,
    drafts: &[Draft],
    mut memories: Vec<Memory>,
) -> Result<Vec<(Memory, bool)>> {
    let mut heads = foldhash::HashMap::default();
    for memory in &mut memories {
        let project = &memory.project;
        memory.commit = heads
            .entry(project.clone())
            .or_insert_with(|| segue_repo::head(project.root()))
            .clone();
    }
    store.revise(|all| {
        let each = |(memory, draft): (Memory, &Draft)| match twin(view, all, &memory)? {
            Some(known) => {
                let repeated = repeated(view, known, memory, draft);
                all.put(&repeated)?;
                Ok((repeated, false))
            }
            None => Ok((all.add(memory)?, true)),
        };
        memories.into_iter().zip(drafts).map(each).collect()
    })
}

/// The memory that says the same in the same scope.
pub(super) fn twin(view: &View, all: &Memories<'_>, memory: &Memory) -> Result<Option<Memory>> {
    let is_twin = |known: &Memory| {
        let is_local = matches!(memory.scope, Scope::Project | Scope::Branch(_));
        known.scope == memory.scope
            && wording(&known.text) == wording(&memory.text)
            && (!is_local || view.is_same_project(&memory.project, &known.project))
    };
    Ok(all.worded(&memory.text)?.into_iter().filter_map(|worded| worded.memory).find(is_twin))
}

/// Saying it again adds what is new, and says that it holds for the code as it is now.
fn repeated(view: &View, known: Memory, again: Memory, draft: &Draft) -> Memory {
    let mut merged = known.clone();
    if known.yields_to(again.author) {
        merged.kind = if draft.kind.is_some() { again.kind } else { known.kind };
        merged.reason = again.reason.or(merged.reason);
        (merged.status, merged.superseded_by) = (Status::Active, None);
        merged.pinned |= again.pinned;
        merged.author = known.author.min(again.author);
        merged.confidence = draft.confidence.unwrap_or(known.confidence.max(again.confidence));
        if known.source.origin != Origin::Stated {
            merged.source = again.source;
        }
    } else if known.status != Status::Active {
        let (id, status) = (&known.id, known.status.name());
        view.invocation
            .warn(format!("{id} says the same and is {status}, which only the user can change"));
        return known;
    }
    if !again.anchors.is_empty() && view.is_same_project(&again.project, &known.project) {
        // The same symbol in another file, with the first file gone, has moved.
        let replaces = |new: &Anchor, old: &Anchor| {
            (&new.symbol, new.lines) == (&old.symbol, old.lines)
                && (new.path == old.path || !again.project.root().join(&old.path).is_file())
        };
        merged.anchors.retain(|old| !again.anchors.iter().any(|new| replaces(new, old)));
        merged.anchors.extend(again.anchors);
        merged.commit = again.commit;
    }
    if merged == known { known } else { Memory { updated: view.invocation.now, ..merged } }
}

pub(super) fn drafted(view: &View, draft: &Draft, source: &Source) -> Result<Memory> {
    let (text, reason) = (checked(&draft.text)?, checked_if_any(draft.reason.as_deref())?);
    let kind = draft.kind.as_deref().map_or(Ok(Kind::Finding), rememberable)?;
    let given = draft.project.as_deref().map(|name| project_meant(view, name)).transpose()?;
    let (project, anchors) = crate::anchors::anchors(view, &draft.files, given)?;
    require_open_to_memory(view, &project)?;
    let scope = draft
        .scope
        .as_deref()
        .map_or(Ok(Scope::Project), |name| scope_named(view, name, &project))?;
    let usual = Memory::new(kind, &text, author(view), project, view.invocation.now);
    let memory = Memory {
        reason,
        pinned: draft.pin,
        confidence: draft.confidence.map_or(Ok(usual.confidence), confidence)?,
        scope,
        source: source.clone(),
        anchors,
        ..usual
    };
    Ok(Memory { status: memory.status_when_recorded(), ..memory })
}

pub(super) fn author(view: &View) -> Author {
    let is_in_session = || {
        segue_agents::AGENTS.iter().any(|agent| agent.is_running_this(&view.invocation.environment))
    };
    if !view.is_confined() && !is_in_session() { Author::User } else { Author::Agent }
}

pub fn require_open_to_memory(view: &View, project: &Checkout) -> Result<()> {
    if view.invocation.config.exclude.cover_checkout(project) {
        let path = view.invocation.config.path.display();
        return Err(Error::usage(
            format!("{} is excluded, so nothing about it is stored", project.name()),
            format!("See exclude in {path}."),
        ));
    }
    if view.is_confined() {
        let reach = view.scope()?.clone();
        if !reach.is_here(project) && reach.neighbour(project).is_none() {
            return Err(Error::usage(
                format!("{} shares no workspace with this project", project.name()),
                "The user can run `segue workspace create`.",
            ));
        }
    }
    Ok(())
}

/// `workspace` may be followed by a colon and a name.
pub(super) fn scope_named(view: &View, typed: &str, project: &Checkout) -> Result<Scope> {
    let (word, name) =
        typed.split_once(':').map_or((typed, None), |(word, name)| (word, Some(name.trim())));
    match &*word.trim().to_lowercase() {
        "user" => Ok(Scope::User),
        "project" => Ok(Scope::Project),
        "branch" => name
            .map(str::to_owned)
            .or_else(|| Project::of(project.root()).branch())
            .map(Scope::Branch)
            .ok_or_else(|| {
                Error::usage(
                    format!("{} is on no branch", project.name()),
                    "Check one out, or use --scope branch:NAME.",
                )
            }),
        "workspace" => {
            let all: Vec<String> = view
                .scope_around(project.clone())?
                .workspaces
                .into_iter()
                .map(|workspace| workspace.name)
                .collect();
            match (name, &all[..]) {
                (_, []) => Err(Error::usage(
                    format!("{} is in no workspace", project.name()),
                    "`segue workspace create NAME PATH…` makes one.",
                )),
                (None, [only]) => Ok(Scope::Workspace(only.clone())),
                (None, _) => Err(Error::usage(
                    format!("{} is in several workspaces", project.name()),
                    format!("Use the scope workspace:{}.", all.join(" or workspace:")),
                )),
                (Some(name), _) => all
                    .iter()
                    .find(|known| known.eq_ignore_ascii_case(name))
                    .cloned()
                    .map(Scope::Workspace)
                    .ok_or_else(|| unknown("workspace", name, all.clone())),
            }
        }
        _ => Err(unknown("scope", typed, Scope::NAMES)),
    }
}

/// The session that is named or else the caller's own, at the line that it has got to.
pub(super) fn source_of_call(history: &History, session: Option<&str>) -> Result<Source> {
    let view = history.view();
    let own = own_sessions(view);
    let found = match session {
        Some(query) => Some(select(history, query)?),
        None => own_source(view)?,
    };
    let end =
        found.as_ref().and_then(|found| found.last_line().ok()).filter(|line| *line > Line(0));
    Ok(Source {
        session: found.map(|found| found.name).or(own.into_iter().next()),
        line: end,
        ..Source::default()
    })
}

/// Every shelf whose memories hold in a project, also those that are empty now.
pub(crate) fn scope_ids_around(
    view: &View,
    project: &Checkout,
    store: &Store,
) -> Result<Vec<ScopeId>> {
    let mut scope_ids = crate::scope_ids_of(view, project, store)?;
    scope_ids.extend(
        view.scope_around(project.clone())?
            .workspaces
            .iter()
            .map(|workspace| ScopeId::of_workspace(&workspace.name)),
    );
    scope_ids.push(ScopeId::USER);
    Ok(scope_ids)
}

pub(super) fn rememberable(typed: &str) -> Result<Kind> {
    Kind::named(typed)
        .filter(|kind| !kind.is_journals())
        .ok_or_else(|| unknown("kind", typed, Kind::rememberable().map(Kind::name)))
}

pub(super) fn confidence(value: f64) -> Result<f64> {
    Some(value).filter(|value| (0.0..=1.0).contains(value)).ok_or_else(|| {
        Error::usage(format!("{value} is no confidence"), "Give a number from 0 to 1.")
    })
}
