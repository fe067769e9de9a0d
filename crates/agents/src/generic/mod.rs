//! The format in which any other tool can hand segue a session. `docs/generic-format.md` defines it.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use segue_session::{
    Action, CallId, Change, FileChange, Kind, Line, LineRange, Liveness, Notice, Outcome, Phase,
};
use serde::{Deserialize, Serialize};

use crate::format::{ANYWHERE, Reads, Signature};
use crate::json::{self, Fields, Raw, Text};
use crate::output::{Output, Reader, fill, step, update};
use crate::{Agent, Checked, Format};

pub(crate) static AGENT: Agent = Agent::plain("generic", &[&LINES]);

static LINES: Format = Format {
    locations: &[ANYWHERE],
    ..Format::new(
        "The generic format",
        Checked::Docs,
        Signature::Line(recognises),
        Reads::Lines(|| Box::new(GenericReader)),
    )
};

const FORMAT: &str = "segue.generic/1";

fn recognises(record: &Fields<'_>) -> bool {
    let is_human = record.text("type").is_some_and(|name| name.eq_ignore_ascii_case("human"))
        && record.has("text");
    is_human || record.text("format").is_some_and(|format| format.eq_ignore_ascii_case(FORMAT))
}

/// One line of the format.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    r#type: Text<'a>,
    time: Option<Raw<'a>>,
    text: Option<Text<'a>>,
    id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    title: Option<Text<'a>>,
    branch: Option<Text<'a>>,
    model: Option<Text<'a>>,
    command: Option<Text<'a>>,
    exit_code: Option<i32>,
    output: Option<Text<'a>>,
    path: Option<Text<'a>>,
    deleted: Option<bool>,
    name: Option<Text<'a>>,
    failed: Option<bool>,
    steps: Option<Vec<Fields<'a>>>,
    reason: Option<Text<'a>>,
    to_line: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct GenericReader;

impl Reader for GenericReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let record: Record<'_> = serde_json::from_str(json)?;
        out.set_time(record.time.and_then(time));
        let id = CallId::at(out.line(), 0);
        let is_message =
            ["human", "assistant"].iter().any(|name| name.eq_ignore_ascii_case(&record.r#type));
        if is_message {
            required(record.text.as_ref(), "text")?;
        }
        let text = record.text.unwrap_or_default().0;
        let output = record.output.unwrap_or_default().0;
        let outcome =
            if record.failed == Some(true) { Outcome::Failed(None) } else { Outcome::Succeeded };
        match record.r#type.to_ascii_lowercase().as_str() {
            "session" => {
                let header = out.header();
                fill(&mut header.id, record.id.as_deref());
                fill(&mut header.cwd, record.cwd.as_deref());
                update(&mut header.title, record.title.as_deref());
                update(&mut header.model, record.model.as_deref());
                out.set_git_branch(record.branch.as_deref());
            }
            "human" => out.human(Kind::PROMPT, &text),
            "assistant" => out.emit(Kind::Assistant(Phase::Unknown), text),
            "command" => {
                let folder = record.cwd.map(Text::into_string);
                out.call(
                    id,
                    "shell",
                    Action::Command { folder },
                    required(record.command, "command")?.0,
                );
                if record.exit_code.is_some() || !output.is_empty() {
                    out.result(
                        id,
                        record.exit_code.map_or(Outcome::Unknown, Outcome::of_exit_code),
                        output,
                    );
                }
            }
            "edit" => {
                let path = required(record.path, "path")?.into_string();
                let change =
                    if record.deleted == Some(true) { Change::Deleted } else { Change::Written };
                let text = json::join([path.clone().into(), text]);
                out.call(id, "edit", Action::Edit(vec![FileChange { path, change }]), text);
                out.result(id, outcome, output);
            }
            "tool" => {
                out.call(id, &required(record.name, "name")?, Action::Other, text);
                out.result(id, outcome, output);
            }
            "plan" => {
                let field =
                    |fields: &Fields<'_>, name| fields.text(name).unwrap_or_default().into_string();
                let steps = required(record.steps, "steps")?;
                out.plan(
                    steps
                        .iter()
                        .map(|fields| step(&field(fields, "text"), &field(fields, "status")))
                        .collect(),
                );
            }
            "compaction" => out.emit(Kind::Compaction, text),
            "stop" => match required(record.reason, "reason")?.to_ascii_lowercase().as_str() {
                "finished" => out.notice(Notice::TurnEnd, text),
                "interrupted" => out.notice(Notice::Interrupt, text),
                "limit" => out.notice(Notice::Limit, text),
                _ => out.notice(Notice::Error, text),
            },
            "rewind" => {
                let first = Line(required(record.to_line, "to_line")?);
                out.parsed.branch.mark(LineRange { first, last: out.line() }, Liveness::Rewound);
            }
            other => out.unfamiliar(other),
        }
        Ok(())
    }
}

fn required<T>(value: Option<T>, name: &'static str) -> serde_json::Result<T> {
    value.ok_or_else(|| serde::de::Error::missing_field(name))
}

/// Parses a time: RFC 3339, the same without an offset for UTC, or seconds or milliseconds since
/// 1970.
fn time(json: Raw<'_>) -> Option<Timestamp> {
    // As seconds this is the year 5138, and as milliseconds 1973.
    const FIRST_MILLISECOND: f64 = 1e11;
    if let Some(number) = json::parse::<f64>(json) {
        let milliseconds = if number < FIRST_MILLISECOND { number * 1000.0 } else { number };
        return Timestamp::from_millisecond(milliseconds as i64).ok();
    }
    let text: Text<'_> = json::parse(json)?;
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    text.parse().ok().or_else(in_utc)
}
