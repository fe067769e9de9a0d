//! What the demo shows.

use std::io::Result;

use serde_json::json;

use crate::transcript::Step::{Commit, Edit, Limit, Note, Reply, Run, Tool, User};
use crate::transcript::{claude, codex, record};
use crate::{Act, World};

/// The acts of the demo, in order.
pub const ACTS: [fn(&World) -> Result<Act>; 4] = [limit, handoff, finding, stale];

const QUERY: &str = "credit notes positive";

fn limit(world: &World) -> Result<Act> {
    world.go_to(40);
    world.git("shop", &["checkout", "-b", "csv-export"])?;
    let invoices = "export const formats = [\"csv\"];\n\nexport function row(invoice: Invoice) {\n  return [invoice.number, toCents(invoice.total)];\n}";
    record(
        world,
        claude,
        "5e9e72b8",
        "shop",
        &[
            User(
                "Add a CSV export for invoices. Never touch migrations/, they have run in production.",
            ),
            Edit("src/export.ts", "export const formats = [];", invoices),
            Run("npm test", 0, "Tests: 13 passed, 13 total"),
            Commit("Export invoices as CSV"),
            Reply("Invoices export as CSV, and all tests pass. Shall I do credit notes too?"),
            User("yes"),
            Edit("src/export.ts", "invoice: Invoice)", "invoice: Invoice | CreditNote)"),
            Run(
                "npm test",
                1,
                "FAIL export.test.ts: credit notes are negative\n  expected -1250, received 1250\nTests: 1 failed, 13 passed, 14 total",
            ),
            Note("Credit notes come out positive. I am looking for where the sign is lost."),
            Limit,
        ],
    )?;
    world.go_to(30);
    Ok(Act {
        title: "Claude Code stops at a usage limit",
        narration: "It was halfway through a CSV export. segue reads the transcript that it left.",
        command: "segue list --limit 3".into(),
        output: world.segue("shop", &["list", "--limit", "3"])?,
    })
}

fn handoff(world: &World) -> Result<Act> {
    Ok(Act {
        title: "Codex picks the work up",
        narration: "It asks segue's MCP server. Every item is quoted, points at its line, and is checked against git.",
        command: "handoff {}".into(),
        output: world.call("shop", "handoff", &json!({}))?,
    })
}

fn finding(world: &World) -> Result<Act> {
    let none = json!({});
    let query = json!({"query": QUERY});
    let handoff = world.call("shop", "handoff", &none)?;
    let found = world.call("shop", "search", &query)?;
    record(
        world,
        codex,
        "01a2fd90",
        "shop",
        &[
            User("Finish the credit notes in the CSV export."),
            Tool("handoff", &none, &handoff),
            Tool("search", &query, &found),
            Note("The SDK's `toCents` is known to drop the sign, so I will put it back here."),
            Edit(
                "src/export.ts",
                "  return [invoice.number, toCents(invoice.total)];",
                "  const sign = Math.sign(invoice.total);\n  return [invoice.number, sign * toCents(invoice.total)];",
            ),
            Run("npm test", 0, "Tests: 14 passed, 14 total"),
            Reply(
                "Credit notes now export as negative amounts, and all tests pass. `migrations/` is untouched.",
            ),
        ],
    )?;
    Ok(Act {
        title: "The answer is in the repository next door",
        narration: "Pi found the cause yesterday, in the SDK that this project uses.",
        command: format!("search {query}"),
        output: found,
    })
}

fn stale(world: &World) -> Result<Act> {
    world.go_to(10);
    world.write("sdk/src/money.ts", "export function toCents(amount: number): number {\n  return Math.round(amount * 100);\n}\n")?;
    world.git("sdk", &["commit", "-am", "Keep the sign"])?;
    world.go_to(0);
    world.segue("shop", &["scan", "--all"])?;
    world.segue("shop", &["distill", "--all"])?;
    Ok(Act {
        title: "The code changes, and the finding goes stale",
        narration: "Someone fixes toCents in the SDK. No agent will take the old finding on trust.",
        command: format!("segue search {QUERY} --only memories"),
        output: world.segue("shop", &["search", QUERY, "--only", "memories"])?,
    })
}
