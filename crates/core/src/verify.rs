//! Checks a saved handoff against its transcript and its repository.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use schemars::JsonSchema;
use segue_handoff::{
    FileState, Finding, Handoff, MIN_BUDGET, Quotation, ReadBack, Repository, read_back,
};
use segue_history::select::select;
use segue_history::subagents::subagent;
use segue_history::{Error, History, Result, Source};
use segue_session::text::{self, clean, one_line};
use segue_session::{Event, Line, LineRange, Schema, SessionName};
use serde::Serialize;

use crate::error::UseCaseError;
use crate::handoff::{HandoffRequest, handoff_of};
use crate::saved::{self, Saved};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Verification {
    pub session: SessionName,
    /// Everything was checked, and is still true.
    pub holds: bool,
    /// How many quotations were looked for.
    pub quotations: usize,
    /// How many statements about the repository were compared with git.
    pub statements: usize,
    /// What is not true, or could not be checked.
    pub findings: Vec<Finding>,
}

impl Schema for Verification {
    const NAME: &'static str = "segue.verify/1";
}

/// Checks the handoff that is saved in this file or folder.
pub fn verify(history: &History, path: &Path) -> Result<Verification> {
    history.with_store(|| verification(history, path))
}

fn verification(history: &History, path: &Path) -> Result<Verification> {
    let path = history.invocation().cwd.join(path);
    let forms = saved::load(&path)?;
    let Some(said) = combine(&forms) else {
        return Err(
            UseCaseError::NotAHandoff { path, cause: "its document has no title".into() }.into()
        );
    };
    if segue_memory::names_journal(&said.session) {
        let message =
            "this handoff is from the journal, and has no transcript to be checked against";
        return Err(Error::usage(message, "`segue handoff journal` writes a new one."));
    }
    let json = forms.iter().find_map(|form| match form {
        Saved::Json(json) => Some(&**json),
        Saved::Markdown(_) => None,
    });
    let source = source_of(history, &said, json)?;
    let request =
        HandoffRequest { session: Some(source.name.as_str()), budget: MIN_BUDGET, focus: None };
    let now = handoff_of(history, &source, &request, None)?.handoff;

    let mut findings = missing_quotations(history, &source, &said)?;
    for (line, verdict) in &said.claims {
        if !now.claims.iter().any(|claim| claim.line == *line && claim.verdict == *verdict) {
            let verdict = verdict.describe();
            let message =
                format!("the transcript does not show the claim at {line} to be {verdict}");
            findings.push(Finding { about: "claim", line: Some(*line), message });
        }
    }
    let statements = said.files.len()
        + said.other_dirty.len()
        + said.checkout.as_ref().map_or(0, |(_, head)| 1 + usize::from(head.is_some()));
    let mut outdated = Vec::new();
    if statements > 0 {
        outdated = outdated_statements(&said, now.repository.as_ref());
    }
    // Only the JSON has the whole list, and so says that no other file was uncommitted.
    if let Some(then) = json.and_then(|json| json.repository.as_ref())
        && let Some(now) = &now.repository
    {
        for file in &now.other_dirty {
            if !then.other_dirty.contains(file) && !saved::is_own_file(&path, file) {
                outdated.push(format!("{file} has uncommitted changes that it did not have"));
            }
        }
    }
    for message in outdated {
        findings.push(Finding { about: "repository", line: None, message });
    }
    if json.is_some_and(|json| json.updated < now.updated) {
        let message = "the session went on after this handoff was written".into();
        findings.push(Finding { about: "session", line: None, message });
    }
    for finding in &mut findings {
        finding.message = one_line(&clean(&finding.message));
    }
    Ok(Verification {
        session: source.name,
        holds: findings.is_empty(),
        quotations: said.quotations.len(),
        statements,
        findings,
    })
}

/// The session that a handoff is of. Its handle comes first, since that may be the path of a transcript.
fn source_of(history: &History, said: &ReadBack, json: Option<&Handoff>) -> Result<Source> {
    if let Some(words) = said.handle.as_deref().and_then(shlex::split)
        && let Some(handle) = words.first()
        && let Ok(source) = select(history, handle)
        && source.name.as_str().starts_with(&said.session)
    {
        return Ok(source);
    }
    match select(history, json.map_or(&said.session, |json| json.session.as_str())) {
        Err(Error::NoSuchSession(name)) => Err(UseCaseError::SourceGone(name).into()),
        selected => selected,
    }
}

/// A finding for each quotation that is not at its pointer, and never was. `own` is the handoff's session.
pub(crate) fn missing_quotations(
    history: &History,
    own: &Source,
    said: &ReadBack,
) -> Result<Vec<Finding>> {
    let mut by_session: BTreeMap<&str, Vec<&Quotation>> = BTreeMap::new();
    for quotation in &said.quotations {
        by_session.entry(&quotation.session).or_default().push(quotation);
    }
    let mut findings = Vec::new();
    for (session, mut missing) in by_session {
        let source = if session == said.session {
            Some(own.clone())
        } else {
            let as_subagent = session
                .split_once(':')
                .and_then(|(_, id)| subagent(history.view(), own, id).ok()?);
            as_subagent.or_else(|| select(history, session).ok())
        };
        if let Some(source) = &source {
            drop_found(&mut missing, source)?;
        }
        for quotation in missing {
            let words = text::shortened(&clean(&quotation.text), 100);
            let message = match source {
                Some(_) => format!("{session} {} does not say “{words}”", quotation.line),
                None => format!("{session} was not found, so “{words}” could not be checked"),
            };
            findings.push(Finding { about: "quotation", line: Some(quotation.line), message });
        }
    }
    Ok(findings)
}

/// Drops each quotation that its line holds, or held in an earlier version of the transcript.
fn drop_found(quotations: &mut Vec<&Quotation>, source: &Source) -> Result<()> {
    // A quotation may span the events of its line, as a question and its answer do.
    let mut texts: BTreeMap<Line, String> =
        quotations.iter().map(|quotation| (quotation.line, String::new())).collect();
    source.read(&mut |event: Event<'_>| {
        if let Some(text) = texts.get_mut(&event.line) {
            text.extend([&event.text, "\n"]);
        }
        ControlFlow::Continue(())
    })?;
    quotations.retain(|quotation| !quotation.is_in(&texts[&quotation.line]));
    if quotations.is_empty() {
        return Ok(());
    }
    let is_quoted = |event: &Event<'_>| texts.contains_key(&event.line);
    for event in source.superseded(LineRange::ALL, &is_quoted)? {
        texts.entry(event.line).or_default().extend([&event.text, "\n"]);
    }
    quotations.retain(|quotation| !quotation.is_in(&texts[&quotation.line]));
    Ok(())
}

/// All that the saved forms say, each thing once.
fn combine(forms: &[Saved]) -> Option<ReadBack> {
    let mut each = forms.iter().map(|form| match form {
        Saved::Markdown(markdown) => read_back(markdown),
        Saved::Json(json) => read_back(&json.markdown).map(|said| with_lists(said, json)),
    });
    let mut all = each.next()??;
    for said in each {
        let said = said?;
        all.quotations.extend(said.quotations);
        all.files.extend(said.files);
        all.claims.extend(said.claims);
    }
    all.quotations.sort();
    all.quotations.dedup();
    all.claims.sort();
    all.claims.dedup();
    all.files.sort();
    all.files.dedup();
    Some(all)
}

/// Adds the JSON's lists, which hold more than the document had room for.
fn with_lists(mut said: ReadBack, json: &Handoff) -> ReadBack {
    let own = said.session.clone();
    let mut quote = |session: &str, line, text: &String| {
        let session =
            if session == json.session.as_str() { own.clone() } else { session.to_owned() };
        said.quotations.push(Quotation { session, line, text: text.clone() });
    };
    for request in json.requests.iter().chain(&json.carried_requests).chain(&json.beginning) {
        quote(request.session.as_deref().unwrap_or(&own), request.line, &request.text);
    }
    for claim in &json.claims {
        quote(&own, claim.line, &claim.text);
    }
    for rule in &json.rules {
        quote(&rule.session, rule.line, &rule.text);
    }
    said.claims.extend(json.claims.iter().map(|claim| (claim.line, claim.verdict)));
    said.files.extend(json.repository.iter().flat_map(|repository| repository.files.clone()));
    said
}

/// What a handoff says of the repository that is no longer so.
fn outdated_statements(said: &ReadBack, now: Option<&Repository>) -> Vec<String> {
    let Some(now) = now else { return vec!["the repository can no longer be checked".into()] };
    let mut messages = Vec::new();
    if let Some((branch, head)) = &said.checkout {
        let name = |branch: &Option<String>| branch.clone().unwrap_or_else(|| "detached".into());
        if *branch != now.branch {
            messages.push(format!(
                "the branch was {}, and is now {}",
                name(branch),
                name(&now.branch)
            ));
        }
        let head_now = now.head.as_deref().unwrap_or("unborn");
        if !head_now.starts_with(head.as_deref().unwrap_or("unborn")) {
            messages.push(format!(
                "HEAD was {}, and is now {head_now:.8}",
                head.as_deref().unwrap_or("unborn")
            ));
        }
    }
    let settled = said.other_dirty.iter().filter(|path| !now.other_dirty.contains(path));
    messages.extend(settled.map(|path| format!("{path} was uncommitted, and no longer is")));
    for (path, was) in &said.files {
        let state = now.files.get(path).copied();
        if state != Some(*was) {
            let state = state.map_or("not among the session's files", FileState::describe);
            messages.push(format!("{path} was {}, and is now {state}", was.describe()));
        }
    }
    messages
}
