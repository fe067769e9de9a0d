//! One request: its fields, its run of the core, and the addresses that lead on from it.

use std::cell::OnceCell;
use std::fmt::Display;
use std::str::FromStr;

use maud::{Markup, html};
use segue_core::{Agent, History};
use segue_session::{Line, SessionName, paths};

use super::{Fields, Site};
use crate::failure::Failure;

pub(super) struct Visit<'a> {
    pub(super) site: &'a Site,
    pub(super) history: History,
    fields: Fields,
    /// That of the session on this page, if it is another than the one asked for.
    adopted: OnceCell<String>,
}

impl<'a> Visit<'a> {
    pub(super) fn new(site: &'a Site, fields: Fields) -> Result<Self, Failure> {
        let project = fields.get("project").map_or(site.project.clone(), Into::into);
        Ok(Self {
            site,
            history: site.surroundings.start_in(project)?,
            fields,
            adopted: OnceCell::new(),
        })
    }

    /// Even if it is empty.
    pub(super) fn sent(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| value.trim())
    }

    pub(super) fn field(&self, name: &str) -> Option<&str> {
        self.sent(name).filter(|value| !value.is_empty())
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, Failure> {
        self.field(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| Failure::Usage(format!("{name} is not valid: {error}")))
    }

    /// Counting from 0.
    pub(super) fn page(&self) -> Result<usize, Failure> {
        Ok(self.parsed::<u16>("page")?.map_or(0, |page| page.saturating_sub(1).into()))
    }

    pub(super) fn agent(&self) -> Result<Option<&'static Agent>, Failure> {
        self.field("agent").map(crate::input::parse_agent).transpose().map_err(Failure::Usage)
    }

    /// A name, and never a path.
    pub(super) fn session(&self) -> Result<&str, Failure> {
        let is_name = |name: &&str| name.contains(':') && !name.contains(['/', '\\']);
        self.field("session")
            .filter(is_name)
            .ok_or_else(|| Failure::Usage("the address names no session".into()))
    }

    /// The page's links lead into this session's project from now on.
    pub(super) fn adopt(&self, session: &SessionName) {
        let _ = segue_core::other_project_of(self.history.view(), session)
            .map(|project| self.adopted.set(project));
    }

    pub(super) fn project_name(&self) -> String {
        let own = || self.history.view().invocation.project_root().to_string_lossy().into_owned();
        crate::terminal::line(paths::name(&self.adopted.get().cloned().unwrap_or_else(own)))
    }

    /// It stays in this project unless the fields name another. Empty ones are left out.
    pub(super) fn link(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let mut all = Vec::from_iter(
            self.carried().filter(|(name, _)| fields.iter().all(|(own, _)| own != name)),
        );
        all.extend(fields.iter().filter(|(_, value)| !value.is_empty()));
        format!("{path}?{}", serde_urlencoded::to_string(all).expect("they are pairs of strings"))
    }

    pub(super) fn session_link(&self, session: &str) -> String {
        self.link("/session", &[("session", session)])
    }

    pub(super) fn pointer_link(&self, session: &str, line: Line) -> String {
        format!(
            "{}#{line}",
            self.link("/transcript", &[("session", session), ("line", &line.0.to_string())])
        )
    }

    /// A form that is sent with GET drops its address's query, so it needs that as fields.
    pub(super) fn hidden(&self, fields: &[(&str, &str)]) -> Markup {
        html! { @for (name, value) in self.carried().chain(fields.iter().copied()) { input type="hidden" name=(name) value=(value); } }
    }

    pub(super) fn notify(&self, notices: impl IntoIterator<Item = String>) {
        if let Ok(mut all) = self.site.notices.lock() {
            all.extend(notices);
        }
    }

    fn carried(&self) -> impl Iterator<Item = (&str, &str)> {
        [("token", &*self.site.token)].into_iter().chain(
            self.adopted
                .get()
                .map(String::as_str)
                .or(self.field("project"))
                .map(|project| ("project", project)),
        )
    }
}
