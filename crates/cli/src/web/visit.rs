//! One request: its fields, its run, and the addresses that lead on from it.

use std::cell::OnceCell;
use std::fmt::Display;
use std::str::FromStr;

use jiff::Timestamp;
use maud::{Markup, html};
use segue_core::{Agent, History, View};
use segue_session::{Line, SessionName, paths};

use super::{Fields, Site};
use crate::failure::Failure;

/// One request to the dashboard.
pub(super) struct Visit<'a> {
    pub(super) site: &'a Site,
    pub(super) history: History,
    fields: Fields,
    /// The project of the session on this page, if it is another than the one asked for.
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

    pub(super) fn view(&self) -> &View {
        self.history.view()
    }

    pub(super) fn now(&self) -> Timestamp {
        self.view().invocation.now
    }

    /// A field of the query or the form, even if it is empty.
    pub(super) fn sent(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| value.trim())
    }

    /// A field that is not empty.
    pub(super) fn field(&self, name: &str) -> Option<&str> {
        self.sent(name).filter(|value| !value.is_empty())
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, Failure> {
        let Some(text) = self.field(name) else { return Ok(None) };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(Failure::Usage(format!("{name} is not valid: {error}"))),
        }
    }

    /// The page of a list that is asked for, counting from 0.
    pub(super) fn page(&self) -> Result<usize, Failure> {
        Ok(self.parsed::<u16>("page")?.map_or(0, |page| page.saturating_sub(1).into()))
    }

    pub(super) fn agent(&self) -> Result<Option<&'static Agent>, Failure> {
        crate::input::optional_agent(self.field("agent"))
    }

    /// The session that is asked for: a name, and never a path.
    pub(super) fn session(&self) -> Result<&str, Failure> {
        let is_name = |name: &&str| name.contains(':') && !name.contains(['/', '\\']);
        self.field("session")
            .filter(is_name)
            .ok_or_else(|| Failure::Usage("the address names no session".into()))
    }

    /// Makes the page's links lead into this session's project from now on.
    pub(super) fn adopt(&self, session: &SessionName) {
        if let Some(project) = segue_core::other_project_of(self.view(), session) {
            let _ = self.adopted.set(project);
        }
    }

    pub(super) fn project_name(&self) -> String {
        let own = || self.view().invocation.project_root().to_string_lossy().into_owned();
        crate::terminal::line(paths::name(&self.adopted.get().cloned().unwrap_or_else(own)))
    }

    /// An address on this site. It stays in this project unless the fields name another, and empty
    /// ones are left out.
    pub(super) fn link(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let mut all = self.carried();
        all.retain(|(name, _)| fields.iter().all(|(own, _)| own != name));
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

    /// The hidden fields of a form that is sent with GET, which drops its address's query.
    pub(super) fn hidden(&self, fields: &[(&str, &str)]) -> Markup {
        html! { @for (name, value) in self.carried().iter().chain(fields) { input type="hidden" name=(name) value=(value); } }
    }

    /// The fields that every address carries on.
    fn carried(&self) -> Vec<(&str, &str)> {
        let mut fields = vec![("token", self.site.token.as_str())];
        if let Some(project) = self.adopted.get().map(String::as_str).or(self.field("project")) {
            fields.push(("project", project));
        }
        fields
    }
}
