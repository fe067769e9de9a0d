//! The three repositories, and the days before the story.

use std::io::Result;

use serde_json::json;

use crate::World;
use crate::transcript::Step::{Commit, Edit, Note, Reply, Run, Tool, User};
use crate::transcript::{claude, codex, pi, record};

const DAY: i64 = 24 * 60;

const FILES: [(&str, &str); 5] = [
    (
        "sdk/src/money.ts",
        "export function toCents(amount: number): number {\n  return Math.abs(Math.round(amount * 100));\n}\n",
    ),
    (
        "shop/src/invoices.ts",
        "export function listBills(db: Db) {\n  return db.bills().map((bill) => ({ ...bill, lines: db.lines(bill.id) }));\n}\n",
    ),
    ("shop/src/export.ts", "import { toCents } from \"sdk\";\n\nexport const formats = [];\n"),
    ("shop/migrations/001.sql", "CREATE TABLE bills (id INTEGER PRIMARY KEY, total INTEGER);\n"),
    ("admin/src/report.ts", "export const columns = [\"month\", \"sales\"];\n"),
];

pub(crate) fn write(world: &World) -> Result<()> {
    world.go_to(6 * DAY);
    for (path, text) in FILES {
        world.write(path, text)?;
    }
    for project in ["sdk", "shop", "admin"] {
        for arguments in [&["init", "-b", "main"][..], &["add", "."], &["commit", "-m", "Start"]] {
            world.git(project, arguments)?;
        }
        world.segue(project, &["setup", "claude", "codex", "pi", "--yes"])?;
    }
    world.segue("shop", &["workspace", "create", "store", ".", "../sdk", "../admin"])?;
    world.segue("shop", &["workspace", "relate", "shop", "uses", "sdk"])?;
    world.segue("shop", &["workspace", "relate", "admin", "uses", "sdk"])?;
    world.segue(
        "shop",
        &[
            "remember",
            "Invoice numbers have no gaps, as the auditors require.",
            "--kind",
            "rule",
            "--pin",
        ],
    )?;
    world.segue("shop", &["remember", "Exports are sent by email."])?;

    world.go_to(4 * DAY + 130);
    record(
        world,
        claude,
        "3b7e41d0",
        "shop",
        &[
            User(
                "Rename bills to invoices in the code. I prefer small commits, one for each change.",
            ),
            Edit("src/invoices.ts", "listBills", "listInvoices"),
            Run("npm test", 0, "Tests: 11 passed, 11 total"),
            Commit("Rename bills to invoices"),
            Reply(
                "Renamed, and all tests pass. The table keeps its name, since that would take a migration.",
            ),
        ],
    )?;

    world.go_to(2 * DAY + 200);
    record(
        world,
        pi,
        "c41f09e2",
        "shop",
        &[
            User("Why does the invoice list take four seconds to load?"),
            Run("npm run profile", 0, "db.lines  1,204 calls  3.8 s"),
            Note(
                "The root cause is that `listInvoices` asks for each invoice's lines in a query of its own.",
            ),
        ],
    )?;
    world.go_to(2 * DAY + 150);
    let arguments = json!({});
    let handoff = world.call("shop", "handoff", &arguments)?;
    record(
        world,
        claude,
        "9d20a6f3",
        "shop",
        &[
            User("Go on with the slow invoice list, and fix it."),
            Tool("handoff", &arguments, &handoff),
            Edit(
                "src/invoices.ts",
                "db.bills().map((bill) => ({ ...bill, lines: db.lines(bill.id) }))",
                "db.billsWithLines()",
            ),
            Run("npm test", 0, "Tests: 11 passed, 11 total"),
            Commit("Load invoices in one query"),
            Reply(
                "The list now loads in **40 ms**. I decided to use a join instead of a cache, because prices change too often.",
            ),
        ],
    )?;

    world.go_to(DAY + 90);
    let finding = json!({"text": "toCents drops the sign, so refunds and credit notes come out positive.", "kind": "pitfall", "files": ["src/money.ts#toCents"]});
    let remembered = world.call("sdk", "remember", &finding)?;
    record(
        world,
        pi,
        "e8a35c17",
        "sdk",
        &[
            User("Refunds look wrong in the monthly report. Find out why, and change nothing yet."),
            Run("grep -n abs src/money.ts", 0, "2:  return Math.abs(Math.round(amount * 100));"),
            Tool("remember", &finding, &remembered),
            Reply("`toCents` takes the absolute value of every amount."),
        ],
    )?;

    world.go_to(DAY + 20);
    record(
        world,
        codex,
        "01a2f7c4",
        "admin",
        &[
            User("Add a refunds column to the monthly report."),
            Edit("src/report.ts", "\"sales\"", "\"sales\", \"refunds\""),
            Commit("Report refunds"),
            Reply("The report has the column."),
        ],
    )?;
    world.segue("shop", &["remember", "Exports are never sent by email."])?;
    Ok(())
}
