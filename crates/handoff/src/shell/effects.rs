//! Which commands and tools change something outside the working tree.

use serde::{Deserialize, Serialize};

use super::classify::{name_parts, runs_tasks};
use super::program::{has, operands, program};
use super::requests;

/// The kind of a side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum EffectKind {
    Commit,
    Push,
    /// A pull request, issue, release, package, deployment or migration.
    Published,
    /// Something left running.
    Process,
}

/// What looks after a process, and so what can stop it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Supervisor {
    None,
    Containers,
    Multiplexer,
    Services,
}

pub(super) fn kind(words: &[String]) -> Option<EffectKind> {
    let [first, second, _] = operands(words);
    let kind = match (&*program(words), first, second) {
        ("git" | "jj", "commit", _) => EffectKind::Commit,
        ("git", "cherry-pick" | "revert", _) if !has(words, &["-n", "--no-commit", "--skip"]) => {
            EffectKind::Commit
        }
        ("git", "push", _) if has(words, &["-n"]) => return None,
        ("git", "push", _) | ("jj", "git", "push") => EffectKind::Push,
        (
            "gh" | "glab",
            "pr" | "mr" | "issue" | "release" | "repo" | "gist" | "workflow" | "run" | "secret"
            | "variable" | "label",
            "create" | "merge" | "close" | "reopen" | "comment" | "note" | "review" | "edit"
            | "delete" | "run" | "rerun" | "cancel" | "ready" | "upload" | "set" | "fork",
        )
        | ("cargo" | "poetry" | "uv", "publish", _)
        | ("twine", "upload", _)
        | ("docker" | "podman" | "gem", "push", _)
        | ("kubectl" | "terraform" | "tofu" | "pulumi", "apply" | "delete" | "destroy", _)
        | ("pulumi" | "railway", "up", _)
        | ("helm", "install" | "upgrade" | "uninstall", _)
        | (
            "fly" | "flyctl" | "vercel" | "netlify" | "wrangler" | "firebase" | "cdk" | "sam"
            | "serverless" | "kamal",
            "deploy",
            _,
        )
        | ("gcloud" | "supabase" | "wrangler", _, "deploy")
        | ("prisma", "migrate", "deploy" | "dev" | "reset")
        | ("prisma" | "supabase", "db", "push")
        | ("drizzle-kit", "push" | "migrate", _)
        | ("alembic", "upgrade" | "downgrade", _)
        | ("rails", "db:migrate", _)
        | ("python" | "php", "manage.py" | "artisan", "migrate") => EffectKind::Published,
        ("vercel", "", _) if has(words, &["--prod"]) => EffectKind::Published,
        ("gh", "api", _) if requests::api_writes(words) => EffectKind::Published,
        (
            "curl" | "wget" | "http" | "https" | "xh" | "invoke-restmethod" | "invoke-webrequest",
            ..,
        ) if requests::sent_by(words).is_some() => EffectKind::Published,
        (runner, "run", task) | (runner, task, _) if runs_tasks(runner) && task_publishes(task) => {
            EffectKind::Published
        }
        ("tmux", "new-window" | "new-session" | "new" | "split-window", _)
        | ("pm2" | "systemctl", "start", _)
        | ("brew", "services", "start")
        | ("start-process", ..) => EffectKind::Process,
        ("docker" | "podman" | "docker-compose", ..)
            if has(words, &["-d", "--detach"]) && has(words, &["run", "up"]) =>
        {
            EffectKind::Process
        }
        _ => return None,
    };
    let is_trial = |word: &String| {
        word.starts_with("--dry-run") || matches!(word.as_str(), "--help" | "-h" | "--abort")
    };
    if words.iter().any(is_trial) { None } else { Some(kind) }
}

fn task_publishes(task: &str) -> bool {
    let parts = name_parts(task);
    let named = |names: &[&str]| parts.iter().any(|part| names.contains(&part.as_str()));
    let acts = task == "release" || named(&["publish", "deploy", "migrate"]);
    acts && !named(&["check", "test", "status", "dry", "list", "logs", "build", "create", "new"])
}

/// Whether an MCP tool's name says that it changes something elsewhere.
pub(crate) fn tool_publishes(tool: &str) -> bool {
    const READS: [&str; 14] = [
        "get", "list", "search", "read", "fetch", "find", "query", "view", "show", "describe",
        "check", "preview", "validate", "download",
    ];
    const WRITES: [&str; 16] = [
        "create", "add", "send", "delete", "remove", "publish", "submit", "save", "edit", "write",
        "reply", "apply", "upload", "close", "assign", "drop",
    ];
    // Each is also the name of a thing, as in `deploy_status` and `merge_request_diffs`.
    const WRITES_OR_NOUNS: [&str; 5] = ["post", "deploy", "merge", "push", "update"];
    const VIEWS: [&str; 8] =
        ["status", "logs", "info", "details", "history", "diff", "diffs", "count"];
    // These act on a page or a scratchpad of the agent's own.
    const LOCAL: [&str; 7] =
        ["browser", "tab", "tabs", "playwright", "chrome", "filesystem", "thinking"];

    let words = name_parts(tool.rsplit("__").next().unwrap_or(tool));
    if has(&name_parts(tool), &LOCAL) || has(&words, &["dry"]) {
        return false;
    }
    let is_verb =
        |word: &&String| READS.contains(&word.as_str()) || WRITES.contains(&word.as_str());
    match words.iter().find(is_verb) {
        Some(verb) => WRITES.contains(&verb.as_str()),
        None if words.first().is_some_and(|first| first == "update") => true,
        None => has(&words, &WRITES_OR_NOUNS) && !has(&words, &VIEWS),
    }
}

/// Whether it is of a kind that goes on until it is stopped.
pub(super) fn serves(words: &[String]) -> bool {
    const SIGNS: [&str; 10] = [
        "dev",
        "serve",
        "server",
        "start",
        "preview",
        "runserver",
        "uvicorn",
        "gunicorn",
        "port",
        "daemon",
    ];
    // A script called `watch-ci` ends with what it watches, and `build:watch` never does.
    let is_sign = |word: &String| word.ends_with("watch") || has(&name_parts(word), &SIGNS);
    match supervisor(words) {
        Supervisor::None => words.iter().take(8).filter(|word| !word.contains(' ')).any(is_sign),
        // A window closes when the line that it was given ends. With none, it holds a shell.
        Supervisor::Multiplexer => {
            words.last().is_none_or(|line| !line.contains(' ') || is_sign(line))
        }
        Supervisor::Containers | Supervisor::Services => true,
    }
}

pub(super) fn supervisor(words: &[String]) -> Supervisor {
    match &*program(words) {
        "docker" | "podman" | "docker-compose" => Supervisor::Containers,
        "tmux" => Supervisor::Multiplexer,
        "pm2" | "systemctl" | "brew" => Supervisor::Services,
        _ => Supervisor::None,
    }
}

/// Whether it stops processes.
pub(super) fn kills(words: &[String]) -> bool {
    match &*program(words) {
        "kill" | "pkill" | "killall" | "taskkill" | "stop-process" | "kill-port" => {
            !has(words, &["-0", "-l", "-HUP", "-USR1", "-USR2"])
        }
        "fuser" => has(words, &["-k"]),
        "tmux" => operands(words)[0].starts_with("kill-") || has(words, &["C-c"]),
        "docker" | "podman" | "docker-compose" | "pm2" | "systemctl" | "brew" => {
            let verbs = ["stop", "down", "kill", "rm", "delete"];
            operands(words)[..2].iter().any(|word| verbs.contains(word))
        }
        runner if runs_tasks(runner) => operands(words)[..2]
            .iter()
            .any(|task| has(&name_parts(task), &["stop", "down", "kill"])),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_are_judged_by_whole_words() {
        for tool in [
            "db__create_table",
            "createIssue",
            "slack_post_message",
            "add_to_list",
            "deploy",
            "drop_index",
            "update_status",
        ] {
            assert!(tool_publishes(tool), "{tool}");
        }
        for tool in [
            "list_deployments",
            "get_post",
            "create_pull_request_dry_run",
            "getPost",
            "address_lookup",
            "deploy_status",
            "deploy__list_projects",
            "list_merge_requests",
            "mcp__chrome__tabs_create",
        ] {
            assert!(!tool_publishes(tool), "{tool}");
        }
    }
}
