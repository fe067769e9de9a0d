//! Codex's scripts, of whose commands a rollout may hold only what the script printed.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::codex::{call, event, item};
use crate::{calls, events};

const COMPLETED: &str = "Script completed\nWall time 0.3 seconds\nOutput:\n";

fn script(source: &str) -> Value {
    item(json!({"type": "custom_tool_call", "call_id": "s", "name": "exec", "input": source}))
}

fn output(id: &str, preamble: &str, printed: &[&str]) -> Value {
    let parts = [preamble].into_iter().chain(printed.iter().copied());
    let parts: Vec<_> = parts.map(|text| json!({"type": "input_text", "text": text})).collect();
    item(json!({"type": "custom_tool_call_output", "call_id": id, "output": parts}))
}

fn cell(source: &str, printed: &[&str]) -> [Value; 2] {
    [script(source), output("s", COMPLETED, printed)]
}

fn check(source: &str, printed: &[&str], expected: &[&str]) {
    assert_eq!(calls(&cell(source, printed)).lines().collect::<Vec<_>>(), expected, "{source}");
}

#[test]
fn output_alone_says_nothing_of_how_a_command_ended() {
    check(
        "const r = await tools.exec_command({cmd: 'grep session_id a.py'}); text(r.output)",
        &[r#"{"session_id": 4, "exit_code": 1}"#],
        &[r#"grep session_id a.py → (outcome unknown) {"session_id": 4, "exit_code": 1}"#],
    );
}

#[test]
fn each_command_gets_what_was_printed_of_it() {
    let both = "const [a, b] = await Promise.all([tools.exec_command({cmd: \"lint\"}), tools.exec_command({'cmd': `test`})]);";
    let expected = ["lint → (ok) clean⏎", "test → (exit 1) 2 failed"];
    let forms: [(&str, &[&str]); 5] = [
        (
            "text(b); text(JSON.stringify(a, null, 2))",
            &[
                r#"{"exit_code":1,"output":"2 failed"}"#,
                "{\n \"exit_code\": 0,\n \"output\": \"clean\\n\"\n}",
            ],
        ),
        (
            "[a, b].forEach((r, i) => { text(`--${i + 1}: ${r.exit_code}--\\n${r.output}`) })",
            &["--1: 0--\nclean\n", "--2: 1--\n2 failed"],
        ),
        (
            "text('A ' + a.exit_code + '\\n' + a.output + '\\nB ' + b.exit_code + '\\n' + b.output)",
            &["A 0\nclean\n\nB 1\n2 failed"],
        ),
        (
            "text({codes: [a.exit_code, b.exit_code], lint: a.output, test: b.output.trim()})",
            &[r#"{"codes":[0,1],"lint":"clean\n","test":"2 failed"}"#],
        ),
        (
            "for (const r of [a, b]) { text(r.output || ''); if (r.session_id) text(`id ${r.session_id}`); else text(`exit ${r.exit_code}`) }",
            &["clean\n", "exit 0", "2 failed", "exit 1"],
        ),
    ];
    for (printing, printed) in forms {
        check(&format!("{both}\n{printing}"), printed, &expected);
    }
}

#[test]
fn commands_are_followed_through_loops_and_functions() {
    let printed = [r#"{"exit_code":0,"output":"one"}"#, r#"{"exit_code":3,"output":"two"}"#];
    for source in [
        "for (const cmd of ['make a', 'make b']) text(await tools.exec_command({cmd}))",
        "const all = await Promise.allSettled(['a', 'b'].map(x => tools.exec_command({cmd: `make ${x}`})))\nfor (let i = 0; i < all.length; i++) text(all[i].value)",
        "async function run(target) { return await tools.exec_command({cmd: ['make', target].join(' ')}) }\ntext(await run('a')); /* tools.exec_command({cmd: 'no'}) */ text(await run('b'))",
        "const jobs = {x: 'make a', y: 'make b'}, done = []; const unused = /[/'(]/g;\nfor (const [, cmd] of Object.entries(jobs)) done.push(await tools.exec_command({cmd}));\ndone.forEach(r => text(r))",
    ] {
        check(source, &printed, &["make a → (ok) one", "make b → (exit 3) two"]);
    }
}

#[test]
fn what_cannot_be_told_apart_is_no_commands() {
    let both = "const a = await tools.exec_command({cmd: 'a'}); const b = await tools.exec_command({cmd: `b ${a.output}`});";
    let unknown = ["a → (outcome unknown)", "b … → (outcome unknown)"];
    check(&format!("{both} text(a.output + '\\n' + b.output)"), &["1\n2\n3"], &unknown);
    check(
        &format!("{both} if (a.exit_code) {{ text(a.output); exit() }} text(b.output)"),
        &["1"],
        &unknown,
    );
}

#[test]
fn a_truncated_output_keeps_its_status() {
    let warning = "Warning: truncated output (original token count: 9)\nTotal output lines: 2\n\n";
    let run = "const r = await tools.exec_command({cmd: 'make'});";
    check(
        &format!("{run} text(r)"),
        &[&format!(r#"{warning}{{"exit_code":2,"output":"a\…4 tokens truncated…z\n"}}"#)],
        &["make → (exit 2) a…4 tokens truncated…z⏎"],
    );
    check(
        &format!("{run} text(r.output); if (r.session_id) text('ID=' + r.session_id)"),
        &[&format!("{warning}a…z\nID=7")],
        &["make → (running) a…z"],
    );
}

#[test]
fn a_command_is_followed_through_waits_and_polls() {
    let poll =
        |chars: &str| format!("text(await tools.write_stdin({{session_id: 7, chars: '{chars}'}}))");
    let start = [
        script("text(await tools.exec_command({cmd: 'make'}))"),
        output("s", "Script running with cell ID 3\nWall time 10.0 seconds\nOutput:\n", &[]),
        call("w", "wait", json!({"cell_id": "3"})),
        output("w", COMPLETED, &[r#"{"session_id":7,"output":"begun"}"#]),
    ];
    let then = |cell: [Value; 2]| calls(&[&start[..], &cell].concat());
    assert_snapshot!(then(cell(&poll(""), &[r#"{"exit_code":2,"output":"boom"}"#])), @"make → (running) → (running) begun → (exit 2) boom");
    assert_snapshot!(then(cell(&poll("\\u0003"), &[r#"{"exit_code":1,"output":"^C"}"#])), @"make → (running) → (running) begun → (interrupted) ^C");

    let mut silent = cell("text((await tools.write_stdin({session_id: 7})).output)", &["more"]);
    assert!(then(silent.clone()).ends_with("(outcome unknown) more\n"), "it returned at once");
    silent[1]["timestamp"] = "2026-01-01T00:00:05Z".into();
    assert!(then(silent).ends_with("(running) more\n"), "it took all its time");
}

#[test]
fn a_script_may_poll_its_own_command() {
    check(
        "let r = await tools.exec_command({cmd: 'make'}); let all = r.output;
         while (r.session_id) { r = await tools.write_stdin({session_id: r.session_id}); all += r.output }
         text(all); text(`exit ${r.exit_code}`)",
        &["1 2 3", "exit 4"],
        &["make → (exit 4) 1 2 3"],
    );
}

#[test]
fn an_item_tells_the_end_once() {
    let [source, printed] = cell(
        "text(await tools.exec_command({cmd: 'make'}))",
        &[r#"{"exit_code":2,"output":"cut"}"#],
    );
    let ended = json!({"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-c", "make"], "exit_code": 2, "aggregated_output": "whole"});
    let ended = event(json!({"type": "item_completed", "item": ended}));
    assert_eq!(calls(&[source, ended, printed]), "make → (exit 2) whole\n");
}

#[test]
fn a_failed_script_may_still_have_run_its_command() {
    let failed = |error: &str| {
        let printed =
            output("s", "Script failed\nOutput:\n", &[&format!("Script error:\n{error}")]);
        calls(&[script("text((await tools.exec_command({cmd: 'git push'})).out.trim())"), printed])
    };
    assert_eq!(failed("TypeError: undefined"), "git push → (outcome unknown)\n");
    assert_eq!(failed("exec_command failed: Rejected"), "git push → (not run)\n");
}

#[test]
fn a_scripts_mcp_call_is_read_from_its_event() {
    let invocation = json!({"server": "apps", "tool": "github.merge", "arguments": {"pr": 4}});
    let result = json!({"Ok": {"content": [{"text": "403"}], "isError": true}});
    let ended = json!({"type": "mcp_tool_call_end", "call_id": "exec-1", "invocation": invocation, "result": result});
    assert_eq!(events(&[event(ended)]), "1 call mcp__apps__github_merge\n1 result (failed) 403\n");
}

#[test]
fn no_script_costs_the_command_before_it() {
    let start = "text(await tools.exec_command({cmd: 'make'}));";
    let sound = "for (const [é, {a = 1}] of x) { try { f(`${`\\u00e9${/\\//}`}`, ...y?.[0]) } catch (e) { do --i; while (i) } }";
    let cuts =
        sound.char_indices().flat_map(|(at, _)| [&sound[..at], &sound[at..]]).map(str::to_owned);
    let endless = [
        "while (1) {}".into(),
        "const f = () => f() + f(); f()".into(),
        "let s = 'ab'; while (1) s += s".into(),
        "let a = []; while (1) a = [a, a]".into(),
        "let a = []; while (1) a = [a]; text(a)".into(),
        "[(".repeat(50_000),
        "a.b + ".repeat(50_000),
    ];
    let printed = [r#"{"exit_code":0,"output":"made"}"#];
    let cells: Vec<_> =
        cuts.chain(endless).map(|rest| cell(&format!("{start}{rest}"), &printed)).collect();
    assert_eq!(calls(&cells.concat()), "make → (ok) made\n".repeat(cells.len()));
}
