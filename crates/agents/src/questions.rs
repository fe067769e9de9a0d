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

/// One of a question's options.
#[derive(Serialize, Deserialize)]
struct Choice {
    /// What an answer may name it by in place of its label.
    id: String,
    label: String,
    description: String,
}

impl Questions {
    /// Parses a call's arguments, which are a question or hold a list of them.
    pub(crate) fn of(arguments: &Fields<'_>) -> Self {
        if arguments.has("questions") {
            Self(arguments.list("questions").iter().map(Question::of).collect())
        } else {
            Self(vec![Question::of(arguments)])
        }
    }

    /// Parses the `properties` of a JSON schema, each of which is a question. `message` is above
    /// them all.
    pub(crate) fn of_form(message: &str, properties: &Fields<'_>) -> Self {
        let question = |(name, schema): &(Text<'_>, Raw<'_>)| {
            let schema = Fields::parse(schema.get());
            let text = match schema.first(&["description", "title"]) {
                _ if properties.0.len() == 1 => message.into(),
                Some(label) => label,
                None => name.0.clone(),
            };
            Question {
                id: text::clean(name),
                text: clean(Some(text)),
                options: Choice::in_schema(&schema),
            }
        };
        Self(properties.0.iter().map(question).collect())
    }

    pub(crate) fn has_id(&self, id: &str) -> bool {
        self.0.iter().any(|question| question.id == id)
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
            id: clean(fields.first(&["value", "id", "optionId", "const"])),
            label: clean(label.or_else(|| fields.first(&["label", "title", "name"]))),
            description: clean(fields.first(&["description"])),
        }
    }

    /// The values that a form's field offers.
    fn in_schema(field: &Fields<'_>) -> Vec<Self> {
        let named = |id: &str, label: &str| Self {
            id: id.to_owned(),
            label: label.to_owned(),
            description: String::new(),
        };
        match &*field.string("type") {
            "boolean" => vec![named("true", "Yes"), named("false", "No")],
            "array" => Self::listed(&field.object("items")),
            _ => Self::listed(field),
        }
    }

    fn listed(schema: &Fields<'_>) -> Vec<Self> {
        let listed = ["enum", "oneOf", "anyOf"].map(|name| schema.items(name)).concat();
        let mut options: Vec<Self> = listed.into_iter().map(Self::of).collect();
        for (option, name) in options.iter_mut().zip(schema.items("enumNames")) {
            option.id = std::mem::replace(&mut option.label, Self::of(name).label);
        }
        options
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
