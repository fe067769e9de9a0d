//! What to offer when a name is not known.

use crate::Error;

/// How many are named.
const MAX_CHOICES: usize = 15;

/// A sentence such as "The kinds are a, b, c." Of very many, it names those most like what was typed.
pub fn offer(
    plural: &str,
    typed: &str,
    choices: impl IntoIterator<Item = impl Into<String>>,
) -> String {
    let mut seen = foldhash::HashSet::default();
    let mut choices: Vec<String> =
        choices.into_iter().map(Into::into).filter(|choice| seen.insert(choice.clone())).collect();
    let count = choices.len();
    if count <= MAX_CHOICES {
        return if count == 0 {
            format!("There are no {plural}.")
        } else {
            format!("The {plural} are {}.", choices.join(", "))
        };
    }
    let typed = segue_session::text::head(typed, 200).to_lowercase();
    let last = |text: &str| text.rsplit('/').next().unwrap_or(text).to_owned();
    choices.sort_by_cached_key(|choice| {
        let choice = choice.to_lowercase();
        let likeness =
            strsim::sorensen_dice(&choice, &typed) + strsim::jaro(&last(&choice), &last(&typed));
        std::cmp::Reverse((likeness * 1e6) as u32)
    });
    format!("The nearest of the {count} {plural} are {}.", choices[..MAX_CHOICES / 2].join(", "))
}

/// The error for a name that is none of `all`.
pub fn unknown(
    what: &'static str,
    typed: &str,
    all: impl IntoIterator<Item = impl Into<String>>,
) -> Error {
    let plural = if what == "status" { "statuses".into() } else { format!("{what}s") };
    Error::Unknown { what, typed: typed.to_owned(), choices: offer(&plural, typed, all) }
}
