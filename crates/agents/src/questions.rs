//! Questions that an agent asks through a tool, and the user's answers to them.

use std::borrow::Cow;

use segue_session::{Kind, Notice, text};
use serde::{Deserialize, Serialize};

use crate::json::{self, Fields, Raw, Text};
use crate::output::Output;

/// The questions of one call. Their text is clean, since a reader's state is stored.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Questions(Vec<Question>);

#[derive(Serialize, Deserialize)]
struct Question {
    id: String,
    text: String,
    options: Vec<Choice>,
}

#[derive(Serialize, Deserialize)]
struct Choice {
    /// What an answer may name it by in place of its label.
    id: String,
    label: String,
    description: String,
}

impl Questions {
    /// From a call's arguments, which are a question or hold a list of them.
    pub(crate) fn of(arguments: &Fields<'_>) -> Self {
        if arguments.has("questions") {
            Self(arguments.list("questions").iter().map(Question::of).collect())
        } else {
            Self(vec![Question::of(arguments)])
        }
    }

    /// Each question, with its options below it.
    pub(crate) fn to_text(&self) -> String {
        let lines = self.0.iter().flat_map(|question| {
            let options = question.options.iter().map(|option| format!("- {}", option.label));
            [question.text.clone()].into_iter().chain(options)
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Emits an answer: as a choice if it picks options, and otherwise as the user's own words.
    /// `key` is the question's id, its text, or its number from 0.
    pub(crate) fn answer(&self, key: &str, answer: &str, out: &mut Output<'_>) {
        let answer = text::clean(answer.trim());
        match self.find(key).and_then(|question| Some((question, question.picked(&answer)?))) {
            Some((question, picked)) => question.emit(&picked, out),
            None => out.human(Kind::MID_TURN, &answer),
        }
    }

    /// Emits the options with these ids. Any other id, such as that of "Other", is no one's words.
    pub(crate) fn pick(&self, key: &str, ids: &[Text<'_>], out: &mut Output<'_>) {
        let Some(question) = self.find(key) else { return };
        let is_picked = |option: &&Choice| ids.iter().any(|id| option.id == **id);
        let picked: Vec<&Choice> = question.options.iter().filter(is_picked).collect();
        if !picked.is_empty() {
            question.emit(&picked, out);
        }
    }

    fn find(&self, key: &str) -> Option<&Question> {
        let key = text::clean(key);
        let named = self.0.iter().find(|question| question.id == key || question.text == key);
        named.or_else(|| self.0.get(key.parse::<usize>().ok()?))
    }
}

impl Question {
    fn of(fields: &Fields<'_>) -> Self {
        let options = [fields.items("options"), fields.items("choices")].concat();
        Self {
            id: clean(fields.first(&["id"])),
            text: clean(fields.first(&["question", "prompt", "message", "title"])),
            options: options.into_iter().map(Choice::of).collect(),
        }
    }

    fn emit(&self, picked: &[&Choice], out: &mut Output<'_>) {
        let lines: String = picked.iter().map(|option| format!("\n{}", option.to_text())).collect();
        out.notice(Notice::Choice, format!("{}{lines}", self.text));
    }

    /// The options that an answer consists of. Several are joined by commas, which a label may hold too.
    fn picked(&self, mut answer: &str) -> Option<Vec<&Choice>> {
        let mut picked = Vec::new();
        while picked.len() < self.options.len() {
            let names = self
                .options
                .iter()
                .flat_map(|option| [(option, &option.label), (option, &option.id)]);
            let rests = names.filter(|(_, name)| !name.is_empty()).filter_map(|(option, name)| {
                let rest = answer.strip_prefix(name)?;
                Some((option, if rest.is_empty() { rest } else { rest.strip_prefix(", ")? }))
            });
            let (option, rest) = rests.min_by_key(|(_, rest)| rest.len())?;
            picked.push(option);
            if rest.is_empty() {
                return Some(picked);
            }
            answer = rest;
        }
        None
    }
}

impl Choice {
    fn of(option: Raw<'_>) -> Self {
        let fields = Fields::parse(option.get());
        let label = json::parse::<Text<'_>>(option).map(|label| label.0);
        Self {
            id: clean(fields.first(&["value", "id", "optionId"])),
            label: clean(label.or_else(|| fields.first(&["label", "title", "name"]))),
            description: clean(fields.first(&["description"])),
        }
    }

    fn to_text(&self) -> String {
        match &*self.description {
            "" => self.label.clone(),
            description => format!("{}: {description}", self.label),
        }
    }
}

fn clean(text: Option<Cow<'_, str>>) -> String {
    text::clean(text.unwrap_or_default().trim())
}
