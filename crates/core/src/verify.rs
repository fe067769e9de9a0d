//! Checks a saved handoff against its transcript and its repository.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use schemars::JsonSchema;
use segue_handoff::{
    FileState, Finding, Handoff, MIN_BUDGET, Quotation, ReadBack, Repository, read_back,
};
use segue_session::text::{self, clean, one_line};
use segue_session::{Event, Line, LineRange, SessionName};
use serde::Serialize;

use crate::handoff::handoff_of;
use crate::saved::{self, Saved};
use crate::{Error, HandoffRequest, Result, Schema};
use segue_history::History;
use segue_history::Source;
use segue_history::select::select;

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

pub fn verify(history: &History, path: &Path) -> Result<Verification> {
    history.with_store(|| verification(history, path))
}

fn verification(history: &History, path: &Path) -> Result<Verification> {
    let view = history.view();
    let path = view.invocation.cwd.join(path);
    let (forms, saved_at) = (saved::load(&path)?, path.clone());
    let said = combine(&forms)
        .ok_or_else(|| Error::NotAHandoff { path, cause: "its document has no title".into() })?;
    if segue_memory::names_journal(&said.session) {
        let message =
            "this handoff is from the journal, and has no transcript to be checked against";
        return Err(Error::usage(message, "`segue handoff journal` writes a new one."));
    }
    let json = forms
        .iter()
        .find_map(|form| if let Saved::Json(json) = form { Some(&**json) } else { None });

    let by_handle = said
        .handle
        .as_deref()
        .and_then(shlex::split)
        .and_then(|words| select(history, words.first()?).ok());
    let by_handle = by_handle.filter(|source| source.name.as_str().starts_with(&said.session));
    let source = by_handle
        .map_or_else(
            || select(history, json.map_or(&said.session, |json| json.session.as_str())),
            Ok,
        )
        .map_err(|error| match error {
            Error::NoSuchSession(name) => Error::SourceGone(name),
            other => other,
        })?;
    let now = handoff_of(
        history,
        &source,
        &HandoffRequest { session: Some(source.name.as_str()), budget: MIN_BUDGET, focus: None },
        None,
    )?
    .handoff;

    let mut findings = missing_quotations(history, &source, &said)?;
    for (line, verdict) in &said.claims {
        if !now.claims.iter().any(|claim| claim.line == *line && claim.verdict == *verdict) {
            let message = format!(
                "the transcript does not show the claim at {line} to be {}",
                verdict.describe()
            );
            findings.push(Finding { about: "claim", line: Some(*line), message });
        }
    }
    let statements = said.files.len()
        + said.other_dirty.len()
        + said.checkout.as_ref().map_or(0, |(_, head)| 1 + usize::from(head.is_some()));
    let messages = if statements == 0 {
        Vec::new()
    } else {
        outdated_statements(&said, now.repository.as_ref())
    };
    findings.extend(messages.into_iter().map(|message| Finding {
        about: "repository",
        line: None,
        message,
    }));
    // Only the JSON has the whole list, and so says that no other file was uncommitted.
    if let Some((then, now)) =
        json.and_then(|json| json.repository.as_ref()).zip(now.repository.as_ref())
    {
        let is_new = |path: &&String| {
            !then.other_dirty.contains(path) && !saved::is_own_file(&saved_at, path)
        };
        let messages = now
            .other_dirty
            .iter()
            .filter(is_new)
            .map(|path| format!("{path} has uncommitted changes that it did not have"));
        findings.extend(messages.map(|message| Finding {
            about: "repository",
            line: None,
            message,
        }));
    }
    if json.is_some_and(|json| json.updated < now.updated) {
        findings.push(Finding {
            about: "session",
            line: None,
            message: "the session went on after this handoff was written".into(),
        });
    }
    findings.iter_mut().for_each(|finding| finding.message = one_line(&clean(&finding.message)));
    Ok(Verification {
        session: source.name,
        holds: findings.is_empty(),
        quotations: said.quotations.len(),
        statements,
        findings,
    })
}

pub(crate) fn missing_quotations(
    history: &History,
    own: &Source,
    said: &ReadBack,
) -> Result<Vec<Finding>> {
    let view = history.view();
    let mut by_session: BTreeMap<&str, Vec<&Quotation>> = BTreeMap::new();
    said.quotations
        .iter()
        .for_each(|quotation| by_session.entry(&quotation.session).or_default().push(quotation));
    let mut findings = Vec::new();
    for (session, quotations) in by_session {
        let subagent =
            || segue_history::subagents::subagent(view, own, session.split_once(':')?.1).ok()?;
        let source = if session == said.session {
            Some(own.clone())
        } else {
            subagent().or_else(|| select(history, session).ok())
        };
        // A quotation may span the events of its line, as a question and its answer do.
        let mut texts: BTreeMap<Line, String> =
            quotations.iter().map(|quotation| (quotation.line, String::new())).collect();
        if let Some(source) = &source {
            source.read(&mut |event: Event<'_>| {
                texts
                    .get_mut(&event.line)
                    .into_iter()
                    .for_each(|text| text.extend([&event.text, "\n"]));
                ControlFlow::Continue(())
            })?;
            if quotations.iter().any(|quotation| !quotation.is_in(&texts[&quotation.line])) {
                let is_quoted = |event: &Event<'_>| texts.contains_key(&event.line);
                for event in source.superseded(LineRange::ALL, &is_quoted)? {
                    texts.entry(event.line).or_default().extend([&event.text, "\n"]);
                }
            }
        }
        for quotation in
            quotations.into_iter().filter(|quotation| !quotation.is_in(&texts[&quotation.line]))
        {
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
    json.claims.iter().for_each(|claim| quote(&own, claim.line, &claim.text));
    json.rules.iter().for_each(|rule| quote(&rule.session, rule.line, &rule.text));
    said.claims.extend(json.claims.iter().map(|claim| (claim.line, claim.verdict)));
    said.files.extend(json.repository.iter().flat_map(|repository| repository.files.clone()));
    said
}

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
