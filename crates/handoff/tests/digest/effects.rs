//! Side effects, processes and the branch.

use insta::assert_snapshot;
use serde_json::json;

use crate::checks::field;
use crate::*;

const REJECTED: &str = "To example.com:shop\n * [new tag] v2 -> v2\n ! [rejected] main -> main";

#[track_caller]
fn check(steps: &[Step], outcomes: &[&str]) {
    assert_eq!(field(steps, "effects", "outcome"), json!(outcomes));
}

#[track_caller]
fn check_branch(steps: &[Step], expected: Option<&str>) {
    let start = [user("Work."), run("git status", 0, "On branch main")];
    assert_eq!(handoff(&[&start, steps].concat()).branch.as_deref(), expected);
}

#[test]
fn side_effects_come_with_their_proof() {
    assert_snapshot!(section(&[
        run("git add . && git commit -m 'Fix' && git push", 1, "[main 1a2b3c4] Fix\n ! [rejected] main -> main"),
        run("git commit -m 'Hook says no'", 1, "lint failed"),
        run("gh pr create --fill", 0, "https://example.com/pull/7"),
        run("gh issue close 3; echo done", 0, "done"),
        run("git push --dry-run", 0, ""),
        shell("cd web && npm run dev", Some((Outcome::Running, ""))),
        run("nohup ./worker > worker.out &", 0, ""),
        run("npm publish", 0, ""),
        Step::RewindTo(8),
    ], "Side effects"), @"
    - L1 `git commit` → L1 “[main 1a2b3c4] Fix”
    - L1 `git push` **failed** → L1 “! [rejected] main -> main”
    - L2 `git commit -m 'Hook says no'` **failed** → L2 “lint failed”
    - L3 `gh pr create --fill` → L3 “https://example.com/pull/7”
    - L4 `gh issue close 3` (outcome not shown; check first)
    - L6 `npm run dev` started in the background, no end recorded
    - L7 `nohup ./worker` started in the background, no end recorded
    - L8 `npm publish` went through
    ");
}

#[test]
fn what_was_turned_down_is_not_done() {
    check(&[run("git push --tags origin main | tail", 0, REJECTED)], &["failed"]);
    check(&[run("git commit -m x; git log -1", 0, "nothing to commit")], &["failed"]);
    check(&[run("git commit -qm x; git status", 0, "nothing to commit")], &["unknown"]);
    let exists = "a pull request for branch \"a\" into branch \"b\" already exists:\nhttps://example.com/pull/7";
    check(&[run("gh pr create --fill | cat", 0, exists)], &["failed"]);
    check(&[run("gh pr merge 7 -d", 1, "failed to delete local branch fix")], &["unknown"]);
    check(
        &[run("cargo test && git commit -qm x && gh pr create", 101, "test result: FAILED")],
        &[],
    );
}

#[test]
fn what_git_did_quietly_is_known_from_what_it_says_next() {
    let line = "git commit -qm 'Round the tax'; git push -q; git log --oneline -1; git status -sb";
    check(&[run(line, 0, "1a2b3c4 Round the tax\n## main...origin/main")], &["done", "done"]);
    let output = "1a2b3c4 Round\n## main...origin/main [ahead 1]";
    check(&[run(line, 0, output)], &["unknown", "unknown"]);
    let output = "https://example.com/issues/4#issuecomment-1\n✓ Closed issue a/b#4";
    check(&[run("gh issue comment 4 -b Done; gh issue close 4; ls", 0, output)], &["done", "done"]);
}

#[test]
fn a_tool_that_answers_with_an_error_has_failed() {
    let call = |tool: &str, outcome, reply: &str| {
        let id = CallId::of(tool);
        let call = Kind::Call { id, tool: tool.into(), action: Action::Service };
        [Step::Event(call, "{}".into()), Step::Event(Kind::Result { id, outcome }, reply.into())]
    };
    check(&call("mcp__db__create_table", Outcome::Succeeded, "{}"), &["done"]);
    check(&call("mcp__git__merge", Outcome::Succeeded, r#"{"error": "403"}"#), &["failed"]);
    check(&call("mcp__git__merge", Outcome::Failed(None), "no"), &["failed"]);
    for reply in [
        r#"{"ok":false,"error":"not_in_channel"}"#,
        "{\n  \"data\": {\"text\": \"}\"},\n  \"success\": false\n}",
        r#"{"message": "Not Found", "status": "404"}"#,
        "403 Forbidden",
        "Error: the token has expired",
        "MCP error -32602: no such project",
        "Failed to create the page",
    ] {
        let steps = call("mcp__chat__post_message", Outcome::Succeeded, reply);
        check(&steps, &["failed"]);
        let quoted = reply.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(section(&steps, "Side effects").contains(&quoted), "{reply}");
    }
    for reply in [
        r#"{"errors": [], "error": null, "ok": true}"#,
        r#"{"id": 4, "last_run": {"success": false}, "title": "Error: no total"}"#,
        "Created TypeError: no total",
        "404 rows inserted",
    ] {
        check(&call("mcp__chat__post_message", Outcome::Succeeded, reply), &["done"]);
    }
    check(&call("mcp__host__list_deployments", Outcome::Succeeded, "[]"), &[]);
}

#[test]
fn each_push_on_a_line_has_its_own_outcome() {
    let output = format!("{REJECTED}\nTo example.com:shop\n   1a2b3c4..5d6e7f8  main -> main");
    check(&[run("git push || (git pull -q && git push)", 0, &output)], &["failed", "done"]);
}

#[test]
fn a_failure_that_was_retried_is_no_news() {
    let steps = [run("git push", 1, REJECTED), run("git push --force-with-lease", 0, "")];
    assert_eq!(section(&steps, "Side effects"), "- L2 `git push --force-with-lease` went through");
}

#[test]
fn the_pull_request_is_the_one_last_worked_on() {
    let steps = [
        run("gh pr view --json url", 0, r#"{"url":"https://example.com/a/pull/7"}"#),
        run("gh pr checkout 8", 0, ""),
        run("gh pr view 9", 0, "https://example.com/a/pull/9"),
        run("gh pr checkout 7", 0, ""),
    ];
    assert_eq!(
        section(&steps[..3], "Side effects"),
        "- The pull request in hand: L2 `gh pr checkout 8`"
    );
    assert_eq!(
        section(&steps, "Side effects"),
        "- The pull request in hand: L1 “https://example.com/a/pull/7”"
    );
}

#[test]
fn a_question_to_an_api_is_no_side_effect() {
    for line in [
        "gh api graphql -f query='{ search(query: \"mutation\") { issueCount } }'",
        "gh api -X GET search/issues -f q=crash",
        "gh pr view 7",
        "npm run migrate:status",
    ] {
        check(&[run(line, 0, "")], &[]);
    }
    check(&[run("gh api repos/a/b/issues/7/comments -f body=Thanks", 0, "")], &["done"]);
}

#[test]
fn a_push_to_a_throwaway_repository_is_no_side_effect() {
    let push = |remote| run("git push", 0, &format!("To {remote}\n * [new branch] main -> main"));
    check(&[push("/tmp/tmp.a1B2/origin.git")], &[]);
    check(&[push("/srv/shop.git")], &["done"]);
}

#[test]
fn a_killed_process_is_not_running() {
    let server = || run("uvicorn shop:app --port 8000 &", 0, "");
    check(&[server()], &["running"]);
    check(&[server(), run("kill -0 4242", 0, "")], &["running"]);
    check(&[server(), run("pkill -f uvicorn", 0, "")], &["ended"]);
    check(&[server(), run("lsof -ti :8000 | xargs kill", 0, "")], &["unknown"]);
    check(&[server(), server()], &["unknown", "running"]);
    check(&[run("./serve & sleep 1; kill $!", 0, "")], &["ended"]);
    check(&[run("./index a & wait", 0, "")], &["ended"]);
    let database = || run("docker compose up -d db", 0, "");
    check(&[database(), run("docker compose down", 0, "")], &["ended"]);
}

#[test]
fn an_ordinary_command_is_not_left_running_for_ever() {
    let install = shell("npm install", Some((Outcome::Running, "")));
    check(std::slice::from_ref(&install), &["running"]);
    check(&[vec![install], vec![edit("a.js"); 20]].concat(), &[]);
}

#[test]
fn the_branch_is_the_last_one() {
    check_branch(&[run("git switch -qc fix", 0, "")], Some("fix"));
    check_branch(&[run("git checkout fix", 0, "Switched to branch 'fix'")], Some("fix"));
    check_branch(&[run("gh pr checkout 7", 0, "Switched to a new branch 'fix'")], Some("fix"));
    check_branch(&[run("git branch -m fix", 0, "")], Some("fix"));
    check_branch(&[run("cd /shop && git commit -m x", 0, "[fix 1a2b3c4] x")], Some("fix"));
    check_branch(&[run("git branch --show-current", 0, "fix\n")], Some("fix"));
    check_branch(&[run("git push", 0, "To a\n   1a2b3c4..5d6e7f8  fix -> fix")], Some("fix"));
    check_branch(&[run("git worktree add -b fix ../fix", 0, ""), edit("/fix/a.rs")], Some("fix"));
}

#[test]
fn what_leaves_the_branch_alone_does_not_change_it() {
    for step in [
        run("git checkout -b fix", 128, "fatal: cannot lock ref"),
        run("git checkout a.rs", 0, "Updated 1 path from the index"),
        run("git -C /other switch fix", 0, ""),
        run("git worktree add -b fix ../fix", 0, ""),
        run("git push origin fix", 0, "To a\n * [new branch] fix -> fix"),
    ] {
        check_branch(&[step], Some("main"));
    }
}

#[test]
fn no_branch_is_named_after_a_command_that_may_have_left_it() {
    for step in [
        run("gh pr merge --delete-branch", 0, ""),
        run("git status && git checkout -q -", 0, "On branch main"),
        run("git checkout 1a2b3c4", 0, "HEAD is now at 1a2b3c4 Fix"),
    ] {
        check_branch(&[step], None);
    }
}

#[test]
fn a_merge_is_done_once_its_pull_request_is_shown_as_merged() {
    let merge = || run("gh pr merge 7 --squash | tail -1", 0, "failed to run git: busy");
    let view = |number: u32, state: &str| {
        run(&format!("gh pr view {number} --json state"), 0, &json!({"state": state}).to_string())
    };
    check(&[merge(), view(7, "MERGED")], &["done"]);
    check(&[merge(), view(7, "OPEN")], &["unknown"]);
    check(&[merge(), view(8, "MERGED")], &["unknown"]);
}

#[test]
fn a_request_that_writes_elsewhere_is_done_only_if_its_reply_shows_that() {
    let post = "curl -s https://api.example.com/orders -d '{\"id\": 4}'";
    check(&[run(post, 0, "{}")], &["unknown"]);
    check(&[run(post, 0, r#"{"error": "no such item"}"#)], &["failed"]);
    for (status, outcome) in [(201, "done"), (200, "unknown"), (403, "failed"), (504, "unknown")] {
        check(&[run(&format!("{post} -i"), 0, &format!("HTTP/2 {status}\n\n{{}}"))], &[outcome]);
        let line = format!("{post} -w '%{{http_code}}'");
        check(&[run(&line, 0, &format!("{{}}{status}\n"))], &[outcome]);
    }
    let order = "https://api.example.com/orders/4";
    for (client, outcome) in [
        ("curl -fsS -X DELETE", "done"),
        ("curl -sX DELETE", "unknown"),
        ("curl -XPATCH", "unknown"),
        ("wget -q --method=PUT", "done"),
        ("http --check-status PUT", "done"),
        ("Invoke-RestMethod -Method Post -Uri", "unknown"),
    ] {
        check(&[run(&format!("{client} {order}"), 0, "")], &[outcome]);
    }
}

#[test]
fn a_request_that_only_asks_or_stays_near_is_no_side_effect() {
    for line in [
        "curl -fsSL https://example.com/install",
        "curl -G https://example.com/orders -d state=open",
        "curl -X POST http://localhost:3000/orders",
        "curl -e https://shop.example.com -d id=1 http://localhost:3000/orders",
        "curl -X DELETE http://192.168.1.4/orders/4",
        "curl -X POST \"$SHOP/orders\"",
        "curl https://example.com/orders/_search -d '{}'",
        "curl https://example.com/graphql -d '{\"query\": \"{ orders { id } }\"}'",
        "curl https://example.com -d '{\"jsonrpc\": \"2.0\", \"method\": \"getBalance\"}'",
        "http https://example.com/orders state==open",
        "gh api markdown -f text=Hello",
    ] {
        check(&[run(line, 0, "")], &[]);
    }
}

#[test]
fn an_address_confirms_the_request_that_asked_for_one() {
    let line =
        "gh api a/comments -f body=Hi --jq .html_url; gh api a/labels -f name=x --jq .id; ls";
    check(&[run(line, 0, "https://example.com/a#comment-1\n7")], &["done", "unknown"]);
}

#[test]
fn a_window_lasts_only_as_long_as_its_command() {
    let later = |line| [vec![run(line, 0, "")], vec![edit("a.js"); 20]].concat();
    check(&later("tmux new -d -s web 'npm run dev'"), &["running"]);
    check(&later("tmux new -d -s shell"), &["running"]);
    check(&later("tmux new-window 'make import; exit'"), &["unknown"]);
}

#[test]
fn a_script_may_switch_the_branch() {
    let switched = "Switched to a new branch 'tax'";
    check_branch(&[run("scripts/new-feature.sh tax", 0, switched)], Some("tax"));
    check_branch(&[run("bash scripts/release.sh", 0, switched)], None);
    check_branch(&[run("scripts/new-feature.sh --help", 0, "Usage")], Some("main"));
    check_branch(&[run("scripts/test.sh", 0, switched)], Some("main"));
}

#[test]
fn a_branch_that_the_user_switched_to_is_seen_in_gits_lists() {
    check_branch(&[run("git branch -a", 0, "  main\n* tax\n  remotes/origin/main")], Some("tax"));
    check_branch(&[run("git branch", 0, "* (HEAD detached at 1a2b3c4)\n  main")], None);
    check_branch(&[run("git status -sb", 0, "## tax\n M tax.py")], Some("tax"));
    check_branch(&[run("cat notes.md; git status -s", 0, "## Notes")], Some("main"));
}
