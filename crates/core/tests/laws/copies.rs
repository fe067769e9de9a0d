//! The ways in which one session's handoff comes to stand in another's transcript.

use serde_json::json;

use crate::transcript::Transcript;

/// What has become of the handoff's text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Whole,
    NoFirstLine,
    /// Only its last line shows whose it is.
    NoHeader,
    NoLastLine,
    /// As `cat -n` prints it.
    Numbered,
    InJson,
    AfterAnother,
    /// The other one lacks its last line.
    AfterCutOne,
    /// The start of another, and its own end.
    Spliced,
}

/// How the text gets into the session.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delivery {
    Pasted,
    Command,
    /// It is in a file, which a command prints.
    File,
    /// The user names that file, and the agent reads it.
    NamedFile,
    FailedCommand,
    FailedCheck,
    /// The agent says it again.
    Repeated,
    Written,
    /// It is an argument of a command with a side effect.
    Published,
    /// It is a subagent's task, and then its report.
    Delegated,
}

impl Shape {
    pub(crate) const ALL: [Self; 9] = [
        Self::Whole,
        Self::NoFirstLine,
        Self::NoHeader,
        Self::NoLastLine,
        Self::Numbered,
        Self::InJson,
        Self::AfterAnother,
        Self::AfterCutOne,
        Self::Spliced,
    ];

    /// `other` is the handoff of a session that the reader may see.
    pub(crate) fn of(self, handoff: &str, other: &str) -> String {
        let without_end = |text: &str| text.trim_end().rsplit_once('\n').unwrap().0.to_owned();
        let sections = &handoff[handoff.find("## ").unwrap()..];
        match self {
            Self::Whole => handoff.to_owned(),
            Self::NoFirstLine => handoff.split_once('\n').unwrap().1.to_owned(),
            Self::NoHeader => sections.to_owned(),
            Self::NoLastLine => without_end(handoff),
            Self::Numbered => (1..)
                .zip(handoff.lines())
                .map(|(number, line)| format!("{number:6}\t{line}\n"))
                .collect(),
            Self::InJson => json!({"text": handoff}).to_string(),
            Self::AfterAnother => format!("{other}{handoff}"),
            Self::AfterCutOne => format!("{}\n{}", without_end(other), without_end(handoff)),
            Self::Spliced => format!("{}\n{sections}", without_end(other)),
        }
    }
}

impl Delivery {
    pub(crate) const ALL: [Self; 10] = [
        Self::Pasted,
        Self::Command,
        Self::File,
        Self::NamedFile,
        Self::FailedCommand,
        Self::FailedCheck,
        Self::Repeated,
        Self::Written,
        Self::Published,
        Self::Delegated,
    ];

    pub(crate) fn put<'a>(self, text: &str, transcript: &'a mut Transcript) -> &'a mut Transcript {
        transcript.user(match self {
            Self::Pasted => text,
            Self::NamedFile => "Read work.md and go on.",
            _ => "Go on.",
        });
        match self {
            Self::Pasted => {}
            Self::Command => _ = transcript.run("segue handoff", text),
            Self::File => _ = transcript.run("cat notes", text),
            Self::NamedFile => _ = transcript.run("cat work.md", text),
            Self::FailedCommand => _ = transcript.fail("./report", text),
            Self::FailedCheck => _ = transcript.fail("cat notes; pytest", text),
            Self::Repeated => _ = transcript.agent(text),
            Self::Written => {
                transcript.call("Write", json!({"file_path": "plan.md", "content": text}), "Done.");
            }
            Self::Published => {
                transcript.run(&format!("gh issue create --body '{}'", text.replace('\'', "")), "");
            }
            Self::Delegated => _ = transcript.call("Task", json!({"prompt": text}), text),
        }
        transcript
    }
}
