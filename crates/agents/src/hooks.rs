//! What an agent tells its hooks, and how it takes their answers.

use std::borrow::Cow;
use std::path::PathBuf;

use segue_repo::resolve;
use segue_session::{BRIEF, HANDOFF, REMINDER};
use serde_json::json;

use crate::editor::without_slash_before_drive;
use crate::json::{Fields, Text};
use crate::launch::split_pointing_prompt;
use crate::markup::{opening_tag, split_document};
use crate::{AGENTS, Agent, Environment};

/// The event that `segue doctor` sends to test a hook. No agent sends it, and it leaves no trace.
pub const PROBE_EVENT: &str = "SegueProbe";

/// An agent's hook protocol: its events, how their input is parsed, and how an answer is printed.
pub struct Hooks {
    /// The environment variable that names the project where a hook's input does not.
    pub(crate) project_variable: Option<&'static str>,
    pub events: &'static [HookEvent],
    /// The most bytes of an injection that reach the model whole.
    pub cap: usize,
    /// What is printed when there is nothing to say.
    pub silence: &'static str,
    /// Whether it is this agent that calls. Some run the hooks that were written for others.
    pub(crate) is_calling: fn(&Environment, &Fields<'_>) -> bool,
    /// The event of an input that does not name one.
    pub(crate) unnamed_event: fn(&Fields<'_>) -> Option<&'static str>,
    /// The session of an input that does not name one.
    pub(crate) unnamed_session: fn(&Environment) -> Option<String>,
    /// What is known of a shell command that has ended.
    pub(crate) command: fn(&Fields<'_>) -> Option<Moment>,
    pub(crate) answer: fn(&HookCall, &Injection) -> String,
}

/// An event for which segue registers a hook.
#[derive(Clone, Copy)]
pub struct HookEvent {
    pub name: &'static str,
    pub(crate) kind: HookKind,
    /// The filter that it is registered with, such as a tool's name.
    pub(crate) matcher: Option<&'static str>,
}

/// What an event means, whatever the agent calls it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HookKind {
    Start,
    Prompt,
    Turn,
    Command,
    Pause,
    Compacting,
    End,
}

/// The parsed input of one run of a hook.
#[derive(Debug)]
pub struct HookCall {
    /// The agent's name for the event.
    pub event: String,
    pub session: String,
    /// The session's transcript, which need not exist yet.
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub moment: Moment,
}

/// The point in a session at which a hook runs.
#[derive(Debug, PartialEq)]
pub enum Moment {
    Start(Start),
    /// What a person typed.
    Prompt(String),
    /// The model is about to be called, after this prompt if a person typed one. The agent may not
    /// have said that the session started, and does not say that it was compacted.
    Turn(Option<String>),
    /// A shell line that failed or, unless `has_failed`, may have.
    Command {
        line: String,
        output: String,
        has_failed: bool,
    },
    /// A turn is over.
    Pause,
    /// A compaction is about to begin.
    Compacting,
    End,
    Probe,
}

/// How a session came to start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    New,
    /// It has a history already, its own or a parent's.
    Resumed,
    /// New or resumed.
    Unknown,
    Cleared,
    Compacted,
}

/// What a hook adds to a session.
#[derive(Debug)]
pub struct Injection {
    /// The context for the model.
    pub text: String,
    /// One line for the user.
    pub notice: String,
}

pub(crate) const fn on(name: &'static str, kind: HookKind) -> HookEvent {
    HookEvent { name, kind, matcher: None }
}

impl HookEvent {
    pub(crate) const fn only(self, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..self }
    }
}

/// The agent that is calling a hook that was written for `named`, or for any.
pub fn calling(
    environment: &Environment,
    named: Option<&'static Agent>,
    input: &str,
) -> Option<&'static Agent> {
    let input = Fields::parse(input);
    let mut hooked = AGENTS.into_iter().filter_map(|agent| Some((agent, agent.hooks.as_ref()?)));
    let plain = hooked.clone().find(|(_, hooks)| (hooks.is_calling)(environment, &input));
    plain.map(|(agent, _)| agent).or(named).or_else(|| {
        let path = resolve(&transcript(&input)?);
        // An agent's first session starts before its store is made.
        let holds = |agent: &Agent| {
            agent.possible_stores(environment).iter().any(|store| path.starts_with(resolve(store)))
        };
        hooked.find(|(agent, _)| holds(agent)).map(|(agent, _)| agent)
    })
}

impl Hooks {
    /// The protocol that Claude Code began and others took up.
    pub(crate) const fn standard(events: &'static [HookEvent]) -> Self {
        Self {
            events,
            cap: 10_000,
            project_variable: None,
            silence: "",
            is_calling: |_, _| false,
            unnamed_event: |_| None,
            unnamed_session: |_| None,
            command: |input| match input.first(&["error"]) {
                Some(error) => failed_command(input, error),
                None => command(input, input.first(&["tool_response"])?, false),
            },
            // Codex drops the text if there is any other key.
            answer: |call, injection| {
                let output =
                    json!({"hookEventName": call.event, "additionalContext": injection.text});
                json!({"hookSpecificOutput": output, "systemMessage": injection.notice}).to_string()
            },
        }
    }

    /// Reads a hook's standard input, for the event that its command line names if it names one.
    /// `None` is an event of no concern; an error says what is wrong.
    pub fn read(
        &self,
        environment: &Environment,
        event: Option<&str>,
        input: &str,
    ) -> Result<Option<HookCall>, &'static str> {
        let input = Fields::parse(input);
        let given = input.first(&["hook_event_name", "hookEventName"]);
        let event = given.as_deref().or(event).or_else(|| (self.unnamed_event)(&input));
        let event = event.ok_or("its input is not a JSON object with a hook_event_name")?;
        let prompt =
            || input.first(&["prompt"]).filter(|prompt| is_typed(prompt)).map(Cow::into_owned);
        // Agents that run each other's hooks spell the same event in their own way.
        let known = self
            .events
            .iter()
            .find(|known| known.name.eq_ignore_ascii_case(&event.replace('-', "")));
        let moment = match known.map(|known| known.kind) {
            Some(HookKind::Start) => Some(Moment::Start(match &*input.string("source") {
                "" | "startup" | "new" => Start::New,
                "unknown" => Start::Unknown,
                "clear" => Start::Cleared,
                "compact" => Start::Compacted,
                _ => Start::Resumed,
            })),
            Some(HookKind::Prompt) => prompt().map(Moment::Prompt),
            Some(HookKind::Turn) => Some(Moment::Turn(prompt())),
            Some(HookKind::Command) => (self.command)(&input),
            Some(HookKind::Pause) => Some(Moment::Pause),
            Some(HookKind::Compacting)
                if input.string("trigger") == "auto"
                    && known.is_some_and(|known| known.matcher.is_some()) =>
            {
                None
            }
            Some(HookKind::Compacting) => Some(Moment::Compacting),
            Some(HookKind::End) => Some(Moment::End),
            None if event == PROBE_EVENT => Some(Moment::Probe),
            None => None,
        };
        let Some(moment) = moment else { return Ok(None) };
        let session = input
            .first(&["conversation_id", "conversationId", "session_id", "sessionId"])
            .map(Cow::into_owned);
        let session = session
            .or_else(|| (self.unnamed_session)(environment))
            .ok_or("its input has no session_id")?;
        let root = ["workspace_roots", "workspacePaths"]
            .iter()
            .find_map(|name| input.get::<Vec<Text<'_>>>(name)?.into_iter().next());
        let named = || {
            Some(
                environment.variable(self.project_variable?)?.to_string_lossy().into_owned().into(),
            )
        };
        let cwd = root.map(|root| root.0).or_else(|| input.first(&["cwd"])).or_else(named);
        let cwd = cwd.map(|cwd| without_slash_before_drive(&cwd).into());
        Ok(Some(HookCall {
            event: event.to_owned(),
            session,
            transcript: transcript(&input),
            cwd,
            moment,
        }))
    }

    /// Formats an injection as the hook's standard output.
    pub fn answer(&self, call: &HookCall, injection: &Injection) -> String {
        let form =
            if call.moment == Moment::Probe { Self::standard(&[]).answer } else { self.answer };
        form(call, injection)
    }
}

/// The shell line in a hook's input, with what it printed.
pub(crate) fn command(
    input: &Fields<'_>,
    output: Cow<'_, str>,
    has_failed: bool,
) -> Option<Moment> {
    let arguments = input.embedded(if input.has("toolArgs") { "toolArgs" } else { "tool_input" });
    let line = Fields::parse(&arguments).text("command")?.into_string();
    Some(Moment::Command { line, output: output.into_owned(), has_failed })
}

/// The shell line in a hook's input that reports this error. A line that the user interrupted did not fail.
pub(crate) fn failed_command(input: &Fields<'_>, error: Cow<'_, str>) -> Option<Moment> {
    if input.is("is_interrupt") {
        return None;
    }
    command(input, error, true)
}

fn transcript(input: &Fields<'_>) -> Option<PathBuf> {
    input.first(&["transcript_path", "transcriptPath"]).map(|path| path.into_owned().into())
}

/// Whether a person typed the prompt. The hook also gets task notifications, and what segue itself
/// wrote.
fn is_typed(prompt: &str) -> bool {
    opening_tag(prompt).is_none()
        && split_pointing_prompt(prompt).is_none()
        && [HANDOFF, BRIEF, REMINDER]
            .into_iter()
            .all(|marks| split_document(prompt, marks).is_none())
}
