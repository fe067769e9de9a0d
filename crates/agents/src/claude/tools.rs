//! What Claude Code's tools do, and how their results say that they ended.

use std::borrow::Cow;

use foldhash::HashMap;
use segue_session::{Action, Actor, CallId, Change, FileChange, Kind, Notice, Outcome, text};
use serde::{Deserialize, Serialize};

use super::background::{self, Background, TaskId, Work};
use super::moves::Moves;
use super::own_files::{OwnFile, own_file};
use super::tasks::TaskList;
use super::wire::{Block, Record};
use super::{SUBAGENT_PREFIX, answers};
use crate::json::{self, Fields};
use crate::markup::number_after;
use crate::output::{Output, step};
use crate::proposal::Proposal;
use crate::questions::Questions;
use crate::services;
use crate::tools::CallKind;

/// Precedes what the user typed when declining a call.
const FEEDBACK_LABEL: &str = "the user said:\n";

/// How the result of a call begins that the user declined.
pub(crate) const DECLINED: &str = "The user doesn't want to";

/// The reader's state for tool calls.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    /// Calls whose result says more than how they ended.
    awaited: HashMap<CallId, Awaited>,
    pub(super) background: Background,
    pub(super) moves: Moves,
    tasks: TaskList,
    proposal: Proposal,
}

/// A call whose result needs more handling than success or failure.
#[derive(Serialize, Deserialize)]
enum Awaited {
    Command,
    /// A shell command that an MCP server runs.
    ServiceCommand,
    /// A subagent, with the name that its messages come under if it was given one.
    Subagent {
        name: String,
    },
    Workflow,
    Answers,
    TaskNumber {
        subject: String,
    },
    PlanApproval,
    Poll(TaskId),
    Stop(TaskId),
    /// A read of the file that a background command writes to.
    OutputFile(TaskId),
    EnterWorktree,
    ExitWorktree,
}

impl Tools {
    pub(super) fn call(&mut self, block: Block<'_>, record: &Record<'_>, out: &mut Output<'_>) {
        let id = CallId::of(block.id.as_deref().unwrap_or_default());
        let tool = block.name.as_deref().unwrap_or_default();
        let input = block.input.unwrap_or_default();
        let awaited = match tool {
            "Bash" | "PowerShell" => {
                let folder =
                    record.cwd.as_deref().filter(|cwd| out.header().last_folder() != Some(cwd));
                out.command(id, tool, folder.map(str::to_owned), input.string("command"));
                Some(Awaited::Command)
            }
            "AskUserQuestion" => {
                out.call(id, tool, Action::Question, Questions::of(&input).to_text());
                Some(Awaited::Answers)
            }
            "ExitPlanMode" => {
                let plan = input.first(&["plan"]);
                out.call(id, tool, Action::Question, plan.as_deref().unwrap_or_default());
                self.proposal.propose(plan.as_deref(), out);
                Some(Awaited::PlanApproval)
            }
            "Task" | "Agent" => {
                const TASK: [&str; 2] = ["description", "prompt"];
                let task = TASK.into_iter().filter_map(|name| input.first(&[name]));
                let settings = input.to_text_without(&TASK).into();
                out.call(
                    id,
                    tool,
                    Action::Delegate,
                    json::join(task.chain([settings]).filter(|part| !part.is_empty())),
                );
                Some(Awaited::Subagent { name: text::clean(&input.string("name")) })
            }
            _ if tool.starts_with("mcp__") => match services::call(id, tool, &input, out) {
                CallKind::ServiceCommand => Some(Awaited::ServiceCommand),
                CallKind::Command | CallKind::Other => None,
            },
            _ => {
                let action = self.action(tool, &input, out);
                out.emit_lazily(Kind::Call { id, tool: tool.to_owned(), action }, || {
                    input.to_text()
                });
                self.follow(tool, &input, out)
            }
        };
        self.awaited.extend(awaited.map(|awaited| (id, awaited)));
    }

    fn action(&mut self, tool: &str, input: &Fields<'_>, out: &Output<'_>) -> Action {
        match tool {
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {}
            "Workflow" => return Action::Delegate,
            _ => return Action::Other,
        }
        let Some(path) = input.first(&["file_path", "notebook_path"]) else { return Action::Other };
        match own_file(&path) {
            Some(own) if !out.is_in_project(&path) => {
                if own == OwnFile::Plan {
                    self.proposal.draft(input);
                }
                Action::Other
            }
            _ => {
                Action::Edit(vec![FileChange { path: path.into_owned(), change: Change::Written }])
            }
        }
    }

    /// Acts on what a call says by itself, and returns what its result will add.
    fn follow(&mut self, tool: &str, input: &Fields<'_>, out: &mut Output<'_>) -> Option<Awaited> {
        let task =
            || TaskId::of(&input.first(&["task_id", "shell_id", "bash_id"]).unwrap_or_default());
        match tool {
            "TodoWrite" if out.actor == Actor::Main => {
                let todos: Vec<Fields<'_>> = input.get("todos")?;
                out.plan(
                    todos
                        .iter()
                        .map(|todo| step(&todo.string("content"), &todo.string("status")))
                        .collect(),
                );
                None
            }
            "TaskUpdate" => {
                self.tasks.update(input, out);
                None
            }
            "TaskCreate" => {
                Some(Awaited::TaskNumber { subject: text::clean(&input.string("subject")) })
            }
            "TaskOutput" | "BashOutput" => Some(Awaited::Poll(task())),
            "TaskStop" | "KillShell" | "KillBash" => Some(Awaited::Stop(task())),
            "Read" => {
                self.background.writer_of(&input.string("file_path")).map(Awaited::OutputFile)
            }
            "Workflow" => Some(Awaited::Workflow),
            "EnterWorktree" if out.actor == Actor::Main => Some(Awaited::EnterWorktree),
            "ExitWorktree" if out.actor == Actor::Main => Some(Awaited::ExitWorktree),
            _ => None,
        }
    }

    pub(super) fn result(&mut self, block: &Block<'_>, record: &Record<'_>, out: &mut Output<'_>) {
        let id = CallId::of(block.tool_use_id.as_deref().unwrap_or_default());
        let whole = || json::content(block.content);
        let details = || Fields::parse(record.tool_use_result.map_or("", |details| details.get()));
        match self.awaited.remove(&id) {
            awaited if block.is_error == Some(true) => {
                self.failed(id, awaited, &whole(), record, out)
            }
            None => out.emit_lazily(Kind::Result { id, outcome: Outcome::Succeeded }, whole),
            Some(Awaited::Command) => {
                let opening = json::opening(block.content, 200);
                if let Some(task) = background::task_in(&opening) {
                    self.background.started(task, id, Work::Command);
                    // The text names the file that the output goes to.
                    return out.result(id, Outcome::Running, whole());
                }
                out.emit_lazily(Kind::Result { id, outcome: Outcome::Succeeded }, || {
                    // Of a large output the block holds a preview, and the details a good deal more.
                    if opening.starts_with("<persisted-output>")
                        && let Some(stdout) = details().text("stdout")
                    {
                        let header = whole().lines().take(2).collect::<Vec<_>>().join("\n");
                        return json::join([header.into(), stdout.0]);
                    }
                    whole()
                });
            }
            Some(awaited) => self.succeeded(id, awaited, &whole(), &details(), out),
        }
    }

    fn succeeded(
        &mut self,
        id: CallId,
        awaited: Awaited,
        text: &str,
        details: &Fields<'_>,
        out: &mut Output<'_>,
    ) {
        let outcome = match &awaited {
            Awaited::Subagent { name } => {
                return self.subagent_answered(id, name, text, details, out);
            }
            Awaited::ServiceCommand => services::command_outcome(Outcome::Succeeded, text),
            Awaited::Workflow if details.has("taskId") => Outcome::Running,
            _ => Outcome::Succeeded,
        };
        out.result(id, outcome, if outcome == Outcome::Running { "" } else { text });
        match awaited {
            Awaited::Answers => answers::read(details, out),
            Awaited::PlanApproval if text.starts_with("User has approved") => {
                self.proposal.approve(details.first(&["plan"]).as_deref(), out);
            }
            Awaited::Workflow => {
                let run = Work::Workflow(text::clean(&details.string("runId")));
                self.background.started(&details.string("taskId"), id, run);
            }
            Awaited::TaskNumber { subject } => self.tasks.create(&subject, text, out),
            Awaited::Poll(task) => self.background.polled(task, text, out),
            Awaited::Stop(task) => self.background.gone(task, Outcome::Interrupted, out),
            Awaited::OutputFile(task) => self.background.output_read(task, text, out),
            Awaited::EnterWorktree if details.has("worktreePath") => {
                self.moves.worktree(details, out)
            }
            Awaited::ExitWorktree if text.starts_with("Exited") => {
                self.moves.worktree(&Fields::default(), out)
            }
            _ => {}
        }
    }

    fn subagent_answered(
        &mut self,
        id: CallId,
        name: &str,
        text: &str,
        details: &Fields<'_>,
        out: &mut Output<'_>,
    ) {
        let agent = details.text("agentId");
        if details.is("isAsync") || details.string("status") == "teammate_spawned" {
            out.result(id, Outcome::Running, "");
            for task in
                [agent.as_deref(), Some(name)].into_iter().flatten().filter(|task| !task.is_empty())
            {
                self.background.started(task, id, Work::Subagent);
            }
        } else {
            // The block frames the report with warnings and figures for the model.
            let report = details.content("content");
            out.result(
                id,
                Outcome::Succeeded,
                if report.is_empty() { Cow::Borrowed(text) } else { report },
            );
        }
        if let Some(agent) = agent {
            out.notice(Notice::Subagent(format!("{SUBAGENT_PREFIX}{}", &*agent)), "");
        }
    }

    fn failed(
        &mut self,
        id: CallId,
        awaited: Option<Awaited>,
        text: &str,
        record: &Record<'_>,
        out: &mut Output<'_>,
    ) {
        let is_declined = text.starts_with(DECLINED);
        let outcome = failure(text, is_declined || record.tool_denial_kind.is_some());
        let outcome = match awaited {
            Some(Awaited::ServiceCommand) => services::command_outcome(outcome, text),
            Some(Awaited::PlanApproval) => Outcome::Refused,
            _ => outcome,
        };
        out.result(id, outcome, text);
        if let Some(Awaited::Poll(task) | Awaited::Stop(task)) = awaited
            && ["No task found", "No shell found", "is not running"]
                .iter()
                .any(|sign| text.contains(sign))
        {
            self.background.gone(task, Outcome::Unknown, out);
        }
        if out.is_subagents() || !(is_declined || outcome == Outcome::Refused) {
            return;
        }
        match feedback(text) {
            Some(typed) => out.human(Kind::MID_TURN, typed),
            None if is_declined => out.notice(Notice::Interrupt, ""),
            None => {}
        }
    }

    /// Reads the message that tells the model of a background task's end.
    pub(super) fn notification(&mut self, text: &str, out: &mut Output<'_>) {
        out.notice(Notice::Context, text);
        self.background.notified(text, out);
    }
}

fn failure(text: &str, is_denied: bool) -> Outcome {
    let opening = text::head(text, 200);
    let refusals = [
        "<tool_use_error>",
        "Permission ",
        "Claude requested permissions",
        "This command requires approval",
        "PreToolUse:",
    ];
    if opening.starts_with("[Request interrupted") || opening.contains("\n[Request interrupted") {
        Outcome::Interrupted
    } else if opening.starts_with("Exit code ") {
        Outcome::Failed(number_after(opening, "Exit code "))
    } else if is_denied && text.contains("Correction to the text above") {
        // Pressing Escape during a call is recorded as declining it, with a note that it had begun.
        Outcome::Interrupted
    } else if is_denied || refusals.iter().any(|refusal| opening.starts_with(refusal)) {
        Outcome::Refused
    } else {
        Outcome::Failed(None)
    }
}

/// What the user typed when declining a call. The same place may hold stock text.
pub(crate) fn feedback(text: &str) -> Option<&str> {
    let (_, typed) = text.split_once(FEEDBACK_LABEL)?;
    let typed = typed.split("\n\nNote: The user's next message").next()?;
    let is_stock = typed.starts_with("The user wants to clarify")
        || typed.starts_with("The user has indicated");
    if is_stock { None } else { Some(typed) }
}
