//! A handoff as data: the document, and the lists behind it. The lists are whole, whatever the budget.

mod work;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_session::text::{clean, clean_output};
use segue_session::{Ending, Line, SessionName};
use serde::{Deserialize, Serialize};
use work::{Check, Claim, Effect};

use crate::facts::{Message, Statement};
use crate::{Context, Digest, Repository, WorkingTree, document};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Handoff {
    pub session: SessionName,
    /// The folder that the session started in.
    pub cwd: Option<String>,
    /// The time of its last record.
    #[schemars(with = "Option<String>")]
    pub updated: Option<Timestamp>,
    /// The document.
    pub markdown: String,
    /// The document's length in o200k tokens.
    pub tokens: usize,
    pub budget: usize,
    /// What the document had no room for, as counts such as "3 user turns".
    pub left_out: Vec<String>,
    pub ending: Ending,
    /// The agent seems to be at work in the session right now.
    pub running: bool,
    /// The transcript no longer exists, and this is from the archive.
    #[serde(default)]
    pub transcript_gone: bool,
    /// The session whose work it went on with.
    #[serde(default)]
    pub continues: Option<String>,
    /// The request that began that work.
    #[serde(default)]
    pub beginning: Option<Quote>,
    /// What was open in that session, if no turn has finished here since.
    #[serde(default)]
    pub carried_requests: Vec<Quote>,
    /// What the user typed since the last finished turn, and a goal that is not yet met.
    pub requests: Vec<Quote>,
    /// Oldest first. The list may be incomplete.
    pub rules: Vec<Rule>,
    /// Changed by live events, the most recent first.
    pub files: Vec<File>,
    /// The agent's closing claims that a check passes.
    pub claims: Vec<Claim>,
    /// The latest run of each build, test or lint command, newest first. One that did not pass is
    /// also listed with its last pass, and with the earlier runs that failed in the same way.
    pub checks: Vec<Check>,
    /// Commits, pushes, pull requests, deployments and background processes, oldest first.
    #[serde(default)]
    pub effects: Vec<Effect>,
    /// The git branch that the session ended on. Null if the transcript does not show it.
    #[serde(default)]
    pub branch: Option<String>,
    /// Null if git could not be asked.
    pub repository: Option<Repository>,
    /// The installed agents that could continue.
    #[serde(default)]
    pub agents: Vec<String>,
    /// What `--llm` added, and what that cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llm: Option<crate::Refinement>,
    /// How to start the agent that `--to` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<Launch>,
}

impl segue_session::Schema for Handoff {
    const NAME: &'static str = "segue.handoff/1";
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Launch {
    pub agent: String,
    /// The folder to start it in.
    pub cwd: String,
    /// The program and its arguments, the last of which holds the handoff. Other users of the machine can read
    /// a program's arguments, so `--run` and `command` do not use these.
    pub arguments: Vec<String>,
    /// The line for a POSIX shell that has segue start it.
    pub command: String,
    /// If the session is that agent's own, the command that resumes it whole.
    pub resume: Option<String>,
    /// For an editor that has no such program here: what a person is to do with the last argument instead.
    #[serde(default)]
    pub instruction: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Quote {
    /// Only if it was said in another session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    pub line: Line,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// Where it was first said, which is another session if it was carried over.
    pub session: String,
    pub line: Line,
    pub text: String,
    /// The later words that withdrew or changed it.
    pub withdrawn: Option<Quote>,
    /// The later words that lifted some items of its list. The others stand.
    #[serde(default)]
    pub exceptions: Vec<Quote>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct File {
    /// Relative to `cwd` if it lies in it, with forward slashes.
    pub path: String,
    /// Its last edit or, for a subagent's, where the session last heard from that subagent.
    pub line: Line,
    pub deleted: bool,
}

impl Handoff {
    /// A handoff with no text, and nothing in its lists.
    pub fn blank(session: SessionName, ending: Ending, budget: usize) -> Self {
        Self {
            session,
            cwd: None,
            updated: None,
            markdown: String::new(),
            tokens: 0,
            budget,
            left_out: Vec::new(),
            ending,
            running: false,
            transcript_gone: false,
            continues: None,
            beginning: None,
            carried_requests: Vec::new(),
            requests: Vec::new(),
            rules: Vec::new(),
            files: Vec::new(),
            claims: Vec::new(),
            checks: Vec::new(),
            effects: Vec::new(),
            branch: None,
            repository: None,
            agents: Vec::new(),
            llm: None,
            launch: None,
        }
    }
}

/// Writes the digest as a handoff that fits the context's budget.
pub fn write(digest: &Digest<'_>, context: &Context<'_>) -> Handoff {
    write_with_notes(digest, context, &[])
}

/// Like [`write()`], with a model's notes, which are in order of kind and line.
pub fn write_with_notes(
    digest: &Digest<'_>,
    context: &Context<'_>,
    notes: &[crate::Note],
) -> Handoff {
    let document = document::render(digest, context, notes);
    let quote = |message: &Message| Quote {
        session: message.session().map(str::to_owned),
        line: message.line,
        text: clean(&message.text),
    };
    let open = digest.open_turns().map(|turn| turn.request).filter(|request| request.is_human());
    let (carried_requests, requests) = open.map(quote).partition(|said| said.session.is_some());
    let beginning = digest.beginning().map(|index| &digest.turns[index]);
    let files = digest.files.iter().map(|file| File {
        path: clean(&file.path),
        line: file.last.position.line,
        deleted: file.is_deleted(),
    });
    Handoff {
        session: context.session.clone(),
        cwd: digest.header.cwd.as_deref().map(clean),
        updated: digest.header.updated,
        tokens: segue_session::tokens::count(&document.markdown),
        markdown: document.markdown,
        budget: context.budget.tokens,
        left_out: document.left_out,
        ending: digest.ending,
        running: context.running,
        transcript_gone: false,
        continues: digest.link().map(|link| link.session.clone()),
        beginning: beginning.filter(|turn| turn.is_carried()).map(|turn| quote(turn.request)),
        carried_requests,
        requests,
        rules: rules_of(digest, context.session),
        files: files.collect(),
        claims: work::claims(digest),
        checks: work::checks(digest),
        effects: work::effects(digest),
        branch: digest.git_branch().map(|(name, _)| clean(name)),
        repository: match context.working_tree {
            WorkingTree::Checked(repository) => Some(cleaned(repository)),
            WorkingTree::Unchecked(_) => None,
        },
        agents: Vec::new(),
        llm: None,
        launch: None,
    }
}

/// The digest's rules as data, oldest first.
pub fn rules_of(digest: &Digest<'_>, own: &SessionName) -> Vec<Rule> {
    let quote = |statement: &Statement| {
        let (session, line) = statement.origin.clone().unzip();
        Quote { session, line: line.unwrap_or(statement.line), text: clean(&statement.text) }
    };
    let rules = digest.rules.iter().map(|rule| {
        let Quote { session, line, text } = quote(rule.statement);
        Rule {
            session: session.unwrap_or_else(|| own.to_string()),
            line,
            text,
            withdrawn: rule.withdrawal.map(quote),
            exceptions: rule.exceptions.iter().copied().map(quote).collect(),
        }
    });
    rules.collect()
}

/// The repository's state with its text cleaned, since anyone may have written a commit's subject.
fn cleaned(repository: &Repository) -> Repository {
    Repository {
        branch: repository.branch.as_deref().map(clean),
        commits_since: repository.commits_since.iter().map(|commit| clean_output(commit)).collect(),
        files: repository.files.iter().map(|(path, state)| (clean(path), *state)).collect(),
        other_dirty: repository.other_dirty.iter().map(|path| clean(path)).collect(),
        ..repository.clone()
    }
}
