//! A memory as a caller asks for it.

use segue_history::caller::{own_sessions, own_source};
use segue_history::choices::unknown;
use segue_history::projects::project_meant;
use segue_history::select::select;
use segue_history::{Error, History, Result};
use segue_repo::{Checkout, Project};
use segue_session::Line;
use serde::Deserialize;

use crate::access::Access;
use crate::anchors::{Subject, subject};
use crate::{Kind, Memory, MemoryError, MemoryScope, Named, Provenance, input};

/// The unchecked fields of a new or edited memory. What is left out has its default.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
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
    /// The drafts of one call: this one if it has a text, and the findings that it sums up.
    /// Where there are findings, its details are their defaults.
    pub fn with(self, has_text: bool, findings: Vec<Draft>) -> Result<Vec<Draft>> {
        if findings.is_empty() {
            let has_details =
                self.kind.is_some() || self.reason.is_some() || !self.files.is_empty() || self.pin;
            if !has_text && has_details {
                return Err(MemoryError::Empty.into());
            }
            return Ok(if has_text { vec![self] } else { Vec::new() });
        }
        let mut drafts = Vec::from_iter(findings.into_iter().map(|finding| finding.or(&self)));
        if has_text {
            let Self { text, project, scope, .. } = self;
            let kind = Some(Kind::Change.name().into());
            drafts.insert(0, Self { text, project, scope, kind, ..Self::default() });
        }
        Ok(drafts)
    }

    /// This draft, with the defaults' values wherever it has none of its own.
    fn or(self, defaults: &Draft) -> Self {
        let defaults = defaults.clone();
        Self {
            text: self.text,
            kind: self.kind.or(defaults.kind),
            reason: self.reason.or(defaults.reason),
            files: if self.files.is_empty() { defaults.files } else { self.files },
            project: self.project.or(defaults.project),
            scope: self.scope.or(defaults.scope),
            pin: self.pin || defaults.pin,
            confidence: self.confidence.or(defaults.confidence),
        }
    }

    /// The new memory that it asks for, if all of it is valid and the caller may record it.
    pub(crate) fn to_memory(&self, access: Access<'_>, source: &Provenance) -> Result<Memory> {
        let text = input::text(&access.view.invocation, &self.text)?;
        let reason = input::optional_text(&access.view.invocation, self.reason.as_deref())?;
        let kind = self.kind_or(Kind::Finding)?;
        let Subject { project, anchors } =
            subject(access, &self.files, self.named_project(access)?)?;
        let scope = self.scope_or(access, &project, MemoryScope::Project)?;
        let usual = Memory::new(kind, &text, access.author(), project, access.view.invocation.now);
        Ok(Memory {
            reason,
            status: access.status_of_new(&scope),
            pinned: self.pin,
            curator: if self.pin { Some(access.author()) } else { None },
            confidence: self.confidence_or(usual.confidence)?,
            scope,
            source: source.clone(),
            anchors,
            ..usual
        })
    }

    pub(crate) fn kind_or(&self, default: Kind) -> Result<Kind> {
        self.kind.as_deref().map_or(Ok(default), input::kind)
    }

    pub(crate) fn confidence_or(&self, default: f64) -> Result<f64> {
        self.confidence.map_or(Ok(default), input::confidence)
    }

    pub(crate) fn named_project(&self, access: Access<'_>) -> Result<Option<Checkout>> {
        let Some(name) = &self.project else { return Ok(None) };
        Ok(Some(project_meant(access.view, name)?))
    }

    /// The scope of a memory about this project. `branch` and `workspace` may be followed by a colon and a name.
    pub(crate) fn scope_or(
        &self,
        access: Access<'_>,
        project: &Checkout,
        default: MemoryScope,
    ) -> Result<MemoryScope> {
        let Some(typed) = self.scope.as_deref() else { return Ok(default) };
        let (word, name) = match typed.split_once(':') {
            Some((word, name)) => (word, Some(name.trim())),
            None => (typed, None),
        };
        match &*word.trim().to_lowercase() {
            "user" => Ok(MemoryScope::User),
            "project" => Ok(MemoryScope::Project),
            "branch" => Ok(MemoryScope::Branch(branch_of(project, name)?)),
            "workspace" => Ok(MemoryScope::Workspace(workspace_of(access, project, name)?)),
            _ => Err(unknown("scope", typed, MemoryScope::NAMES)),
        }
    }
}

/// The branch that is named, or else the one that the project is on.
fn branch_of(project: &Checkout, name: Option<&str>) -> Result<String> {
    name.map(str::to_owned).or_else(|| Project::of(project.root()).branch()).ok_or_else(|| {
        Error::usage(
            format!("{} is on no branch", project.name()),
            "Check one out, or use --scope branch:NAME.",
        )
    })
}

/// The project's workspace that is named, or else its only one.
fn workspace_of(access: Access<'_>, project: &Checkout, name: Option<&str>) -> Result<String> {
    let mut workspaces = access.view.scope_around(project.clone())?.workspaces;
    workspaces.retain(|workspace| access.may_read_workspace(workspace));
    let names = Vec::from_iter(workspaces.iter().map(|workspace| &*workspace.name));
    match (name, &names[..]) {
        (_, []) => Err(Error::usage(
            format!("{} is in no workspace", project.name()),
            "`segue workspace create NAME PATH…` makes one.",
        )),
        (None, [only]) => Ok((*only).to_owned()),
        (None, _) => Err(Error::usage(
            format!("{} is in several workspaces", project.name()),
            format!("Use the scope workspace:{}.", names.join(" or workspace:")),
        )),
        (Some(name), _) => match workspaces.iter().find(|workspace| workspace.is_named(name)) {
            Some(workspace) => Ok(workspace.name.clone()),
            None => Err(unknown("workspace", name, names)),
        },
    }
}

/// Where a call comes from: the session that is named or else the caller's own, at the line that it has got to.
pub(crate) fn provenance_of_call(history: &History, session: Option<&str>) -> Result<Provenance> {
    let view = history.view();
    let source = match session {
        Some(query) => Some(select(history, query)?),
        None => own_source(view)?,
    };
    let Some(source) = source else {
        let session = own_sessions(view).into_iter().next();
        return Ok(Provenance { session, ..Provenance::default() });
    };
    let line = source.last_line().ok().filter(|line| *line > Line(0));
    Ok(Provenance { session: Some(source.name), line, ..Provenance::default() })
}
