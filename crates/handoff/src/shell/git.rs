//! What git and `gh` do to branches, and what they print.

use segue_session::{NO_BRANCH, paths, pattern, prefiltered};

use super::Command;
use super::classify::name_parts;
use super::program::{has, operand_positions, value_of};
use super::signs::line_at;

/// The flags with which `git branch` lists the branches and changes none.
const LISTING_FLAGS: [&str; 5] = ["-a", "--all", "-v", "-vv", "--list"];

/// What a command has to do with the branch of the folder that it runs in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BranchUse<'a> {
    /// It prints the branch, as `git status` does.
    Tells,
    /// It prints the name and nothing else.
    Prints,
    /// It moves to this branch.
    Switches(&'a str),
    /// It may move to another, which only its output can name.
    MaySwitch,
    /// It prints all the branches, and marks this one.
    Lists,
    /// It is a script, which has moved to another only if its output has git's words for that.
    Script { is_for_branches: bool },
    /// It makes a worktree in `folder`, on this branch.
    AddsWorktree { folder: &'a str, branch: &'a str },
}

pub(crate) fn branch_use(command: &Command) -> Option<BranchUse<'_>> {
    let words = &command.words[..];
    if !matches!(words[0].as_str(), "git" | "gh" | "gt" | "glab") {
        return script_use(command);
    }
    let [verb, first, second] = command.operands();
    let verb_at = operand_positions(words).next()?;
    let arguments = &words[verb_at + 1..];
    let switches = |name| match name {
        "" | "-" => BranchUse::MaySwitch,
        name if name.contains(['$', '`', '@']) => BranchUse::MaySwitch,
        name => BranchUse::Switches(name),
    };
    let created =
        value_of(arguments, &["-b", "-B", "-c", "-C", "-qb", "-qc", "--create", "--orphan"]);
    Some(match (words[0].as_str(), verb) {
        ("git", "checkout" | "switch") => match created {
            Some(name) => switches(name),
            None if command.has(&["-d", "--detach", "-t", "--track"]) => BranchUse::MaySwitch,
            None if verb == "switch" => switches(first),
            None if command.has(&["--", ".", "--ours", "--theirs", "-p"]) => return None,
            None if !second.is_empty() => return None,
            None => BranchUse::MaySwitch,
        },
        ("git", "branch") if command.has(&["-m", "-M", "--move"]) => match second {
            "" => switches(first),
            _ => BranchUse::MaySwitch,
        },
        ("git", "worktree") if first == "add" => {
            let branch = created?;
            let folder =
                arguments[1..].iter().find(|word| !word.starts_with('-') && *word != branch)?;
            BranchUse::AddsWorktree { folder, branch }
        }
        ("git", "rebase") if !second.is_empty() && !command.has(&["--onto"]) => {
            BranchUse::MaySwitch
        }
        ("git", "stash") if first == "branch" => switches(second),
        ("git", "bisect" | "flow" | "town")
        | ("gt", "create" | "checkout" | "co" | "up" | "down") => BranchUse::MaySwitch,
        ("gh" | "glab", "pr" | "mr") if first == "checkout" => BranchUse::MaySwitch,
        ("gh", "issue") if first == "develop" && command.has(&["-c", "--checkout"]) => {
            BranchUse::MaySwitch
        }
        ("gh", "pr") if first == "merge" && command.has(&["-d", "--delete-branch"]) => {
            BranchUse::MaySwitch
        }
        ("git", "branch") if command.has(&["--show-current"]) => BranchUse::Prints,
        ("git", "branch") if arguments.iter().all(|word| LISTING_FLAGS.contains(&&**word)) => {
            BranchUse::Lists
        }
        ("git", "rev-parse") if arguments == ["--abbrev-ref", "HEAD"] => BranchUse::Prints,
        ("git", "status" | "commit") => BranchUse::Tells,
        // A push may name any branch, and without a name it pushes this one.
        ("git", "push") if second == "HEAD" || arguments.is_empty() => BranchUse::Tells,
        _ => return None,
    })
}

/// What a script may do to the branch. A shell script may run git. Those of checks do so in
/// repositories of their own.
fn script_use(command: &Command) -> Option<BranchUse<'_>> {
    if command.looks || command.is_plumbing || command.check.is_some() {
        return None;
    }
    let path = match command.words[0].as_str() {
        "sh" | "bash" | "zsh" | "pwsh" => command.operands()[0],
        program => program,
    };
    let name = paths::name(path.strip_suffix(".sh").or_else(|| path.strip_suffix(".ps1"))?);
    let is_for_branches = has(&name_parts(name), &["branch", "feature"]);
    Some(BranchUse::Script { is_for_branches })
}

/// The branch that `git branch` marks. `Some(None)` is a detached HEAD.
pub(crate) fn listed_branch(output: &str) -> Option<Option<&str>> {
    let mut marked = output.lines().filter_map(|line| line.strip_prefix("* "));
    let name = marked.next()?.split(' ').next()?;
    if marked.next().is_some() {
        return None;
    }
    Some(if name.starts_with('(') { None } else { Some(name) })
}

/// The folder that git works in, from where the line started.
pub(crate) fn folder(command: &Command) -> String {
    match &command.words[..] {
        [_, flag, folder, ..] if flag == "-C" => paths::join(&command.folder, folder),
        _ => command.folder.clone(),
    }
}

/// Each branch that git says it has moved to. `None` is a detached HEAD.
pub(crate) fn switches(output: &str) -> impl Iterator<Item = Option<&str>> {
    let said = pattern!(
        r"(?m)^(?:(?:Switched to (?:a new |and reset )?branch|Already on|Reset branch) '([^ \n]+)'|HEAD is now at )"
    );
    said.captures_iter(output).map(|found| Some(found.get(1)?.as_str()))
}

/// The branch that a status, a commit or a push last names. `Some(None)` is a detached HEAD.
pub(crate) fn told_branch(output: &str, has_push: bool) -> Option<Option<&str>> {
    let said = pattern!(
        r"(?m)^(?:On branch ([^ \n]+)$|## (?:No commits yet on )?([^ \n]+?)\.\.\.[^ \n]|\[([^ \n]+) (?:\(root-commit\) )?[0-9a-f]{7,40}\] ",
        r"|HEAD detached |## HEAD \(no branch\)|\[detached HEAD )",
    );
    if let Some(found) = said.captures_iter(output).last() {
        return Some(found.iter().skip(1).flatten().next().map(|name| name.as_str()));
    }
    if !has_push {
        return None;
    }
    let (pushed, _) = push(output)?.split_once(" -> ")?;
    pushed.rsplit(' ').next().filter(|name| *name != NO_BRANCH).map(Some)
}

/// The lines in which git confirms commits, as in `[main 1a2b3c4] Fix the total`.
pub(crate) fn commits(output: &str) -> impl Iterator<Item = &str> {
    pattern!(r"(?m)^(?:\[[^ \n]+ (?:\(root-commit\) |HEAD )?[0-9a-f]{7,40}\] |ok [0-9a-f]{7}$)")
        .find_iter(output)
        .map(|found| line_at(output, found.end()))
}

/// The line of a `git log` that shows a commit whose subject stands in `script`.
pub(crate) fn logged_commit<'a>(output: &'a str, script: &str) -> Option<&'a str> {
    let entry = pattern!(r"(?m)^[0-9a-f]{7,40} (?:\(HEAD[^)\n]*\) )?(.+)$").captures(output)?;
    // A later entry is an older commit, which may have had the same subject.
    let subject = entry.get(1)?;
    let is_whole = |(at, found): (usize, &str)| {
        script[..at].ends_with(['"', '\'', '\n'])
            && script[at + found.len()..].starts_with(['"', '\'', '\r', '\n'])
    };
    if !script.match_indices(subject.as_str()).any(is_whole) {
        return None;
    }
    Some(line_at(output, subject.end()))
}

/// The line in which git shows that the branch has nothing left to push.
pub(crate) fn up_to_date(output: &str) -> Option<&str> {
    let said = pattern!(r"(?m)^(?:## [^ \n]+\.\.\.[^ \n]+$|Your branch is up to date with )");
    Some(line_at(output, said.find(output)?.end()))
}

/// The line in which git, or one of its hooks, turns a commit down.
pub(crate) fn commit_refusal(output: &str) -> Option<&str> {
    let refusal = prefiltered!(
        "commit|husky|hook|pathspec|index.lock",
        r"(?m-u)^(?:nothing (?:added )?to commit|no changes added to commit|fatal: failed to write commit|Aborting commit",
        r"|husky - [\w-]+ (?:script failed|hook exited)|- hook id: |fatal: pathspec |fatal: Unable to create [ -~]*index\.lock)",
    );
    let found = refusal.find(output)?;
    Some(line_at(output, found.end()))
}

/// What each push printed, where there were several: every report begins with its remote.
pub(crate) fn push_reports(output: &str) -> Vec<&str> {
    let remotes = pattern!(r"(?m)^To [^ \n]+$").find_iter(output).skip(1);
    let mut starts = vec![0];
    starts.extend(remotes.map(|found| found.start()));
    starts.push(output.len());
    starts.windows(2).map(|pair| &output[pair[0]..pair[1]]).collect()
}

/// The line in which git confirms a push, as in `1a2b3c4..5d6e7f8  main -> main`.
pub(crate) fn push(output: &str) -> Option<&str> {
    let confirmations = pattern!(
        r"(?m)^ *(?:[+*-] +)?(?:[0-9a-f]{7,40}\.\.\.?[0-9a-f]{7,40}|\[(?:new [a-z]+|deleted)\]) |^Everything up-to-date"
    );
    // A fetch reports in the same form, after a line that names where it is from.
    let is_fetched = |at: usize| output[..at].rfind("From ") > output[..at].rfind("To ");
    let found = confirmations
        .find_iter(output)
        .filter(|found| found.as_str().starts_with('E') || !is_fetched(found.start()))
        .last()?;
    Some(line_at(output, found.end())).filter(|line| !line.contains("-> origin/"))
}

/// The line in which a push is rejected, in whole or in part.
pub(crate) fn push_refusal(output: &str) -> Option<&str> {
    let refusal = prefiltered!(
        "rejected]|failed to push|fatal: ",
        r"(?m-u)^ *! +\[(?:remote )?rejected\]|^error: failed to push",
        r"|^fatal: (?:unable to access|Could not read from remote|Authentication failed|could not read Username|The current branch [!-~]+ has no upstream)",
    );
    let found = refusal.find(output)?;
    Some(line_at(output, found.end()))
}

/// Whether every remote that git names is in a temporary folder, as in a script that tries something out.
pub(crate) fn pushes_to_scratch(output: &str) -> bool {
    let mut remotes = output.lines().filter_map(|line| line.strip_prefix("To ")).peekable();
    let is_scratch = |remote: &str| {
        ["/tmp/tmp.", "/var/folders/", "/private/var/folders/"]
            .iter()
            .any(|start| remote.starts_with(start))
    };
    remotes.peek().is_some() && remotes.all(is_scratch)
}

/// Whether it opens, changes or checks out a pull request, or shows the one of the current branch.
pub(crate) fn works_on_pull_request(command: &Command) -> bool {
    if !matches!(command.words[0].as_str(), "gh" | "glab") {
        return false;
    }
    match command.operands() {
        ["pr" | "mr", "view", target] => target.is_empty() || command.words[3] == "--json",
        ["pr" | "mr", verb, _] => verb == "checkout" || command.effect.is_some(),
        _ => false,
    }
}

/// The address of each pull request in the text, with its number.
pub(crate) fn pull_requests(text: &str) -> impl Iterator<Item = (&str, u32)> {
    let address = prefiltered!(
        "/pull/|/merge_requests/",
        r"(?-u)https://[\w.:/-]+/(?:pull|merge_requests)/\d{1,9}\b"
    );
    address.find_iter(text).filter_map(|found| {
        Some((found.as_str(), found.as_str().rsplit('/').next()?.parse().ok()?))
    })
}

/// Whether it is `gh pr` with this verb.
pub(crate) fn is_pull_request_verb(command: &Command, verb: &str) -> bool {
    command.words[0] == "gh" && command.operands()[..2] == ["pr", verb]
}

/// The number of the pull request that `gh pr` is given, by itself or in an address.
pub(crate) fn pull_request_number(command: &Command) -> Option<u32> {
    command.operands()[2].rsplit(['/', '#']).next()?.parse().ok()
}

/// The line in which `gh pr view` shows a pull request as merged.
pub(crate) fn merged_state(output: &str) -> Option<&str> {
    let state = prefiltered!("merged", r#"(?m-u)"state": ?"MERGED"|^(?:state[:=]\s*)?MERGED\b"#);
    Some(line_at(output, state.find(output)?.end()))
}

/// Whether git says that it gave up before touching a file, or had nothing to do.
pub(crate) fn left_tree_alone(output: &str) -> bool {
    let said = prefiltered!(
        "abort|strategy|date|rebase|overwritten|no local changes",
        r"(?m-u)^(?:Aborting$|Merge with strategy [\w-]+ failed|fatal: Not possible to fast-forward|Already up[ -]to[ -]date",
        r"|Current branch [!-~]+ is up to date|error: cannot (?:pull with )?rebase|error: [ -~]* would be overwritten by|No local changes to save)",
    );
    said.is_match(output)
}
