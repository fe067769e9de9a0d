//! Copilot's plans. The model keeps its to-do list in a database, with SQL that segue does not run.

use std::path::Path;

use segue_session::CallId;

use crate::database::{Database, text};
use crate::json::Fields;
use crate::lines::{self, LARGE_BUFFER, Record};
use crate::output::{Output, step};
use crate::todos::Todos;

/// Whether the `sql` tool, given these arguments, writes to the list.
pub(super) fn is_changed_by(arguments: &str) -> bool {
    let query = Fields::parse(arguments).string("query").to_lowercase();
    query.contains("todos")
        && ["insert", "update", "delete", "replace"].iter().any(|verb| query.contains(verb))
}

/// The last call in the log that changed the list. The table shows only how that call left it.
pub(super) fn last_change(log: &Path) -> Option<CallId> {
    let mut lines = lines::open(log, LARGE_BUFFER).ok()?;
    let mut last = None;
    while let Ok(Some(record)) = lines.next() {
        if let Record::Text { text, .. } = record
            && text.contains(r#""tool.execution_start""#)
        {
            let data = Fields::parse(&text).object("data");
            if data.string("toolName") == "sql" && is_changed_by(&data.embedded("arguments")) {
                last = Some(CallId::of(&data.string("toolCallId")));
            }
        }
    }
    last
}

/// Emits the list in the session's database. A fork has no such table.
pub(super) fn in_table(out: &mut Output<'_>) {
    let path = out.part.path.with_file_name("session.db");
    let steps = Database::open(&path).and_then(|database| {
        database.rows("SELECT title, status FROM todos ORDER BY rowid", [], |row| {
            Ok(step(&text(row, 0)?, &text(row, 1)?))
        })
    });
    match steps {
        Ok(steps) => out.plan(steps),
        Err(error) if error.kind() == std::io::ErrorKind::ResourceBusy => {
            out.was_locked_out = Some(crate::ReadError::io(&path)(error));
        }
        Err(_) => {}
    }
}

/// The plan that a call of one of the other tools holds.
pub(super) fn in_arguments(tool: &str, arguments: &str, out: &mut Output<'_>) {
    let arguments = || Fields::parse(arguments);
    match tool {
        "manage_todo_list" if arguments().has("todoList") => {
            Todos::of(&arguments().list("todoList")).emit(out)
        }
        "update_todo" => {
            let mut todos = Todos::default();
            todos.merge_boxes(&arguments().string("todos"));
            todos.emit(out);
        }
        _ => {}
    }
}
