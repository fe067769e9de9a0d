//! What a human message asks for by itself, and what it leaves to the messages before it.

use std::sync::LazyLock;

use foldhash::HashSet;
use segue_session::text;
use segue_session::text::is_unspaced;

use super::pasted;
use super::phrases::Phrases;
use super::sentences::{normalise, topics};

const REPLIES: &[&str] = &[
    "^^ y|yes|yeah|yep|yup|no|nope|ok|okay|sure|sounds|agree|agreed|approve|approved|correct|perfect|great|cool|alright|exactly|option|both|1|2|3|4|ja|nein|oui|non|si|sí|sim|да|нет",
    "^^ lets? go|do it|that|this|ahead|for|with|both|so",
    "^^ that|this|it? sounds|looks|seems good|great|fine|right",
    "^^ that|thats works|fine|right|good",
    "^^ lgtm",
    "^^ the first|second|third|last|former|latter",
    "^^ はい*|うん*|好的*|是的*|可以*|对*|네",
];
const REFUSALS: &[&str] = &["no|nope|nein|non|нет"];
const GREETINGS: &[&str] = &["^^ lets? hi|hello|hey|thanks|thank|good"];
const NEGATIONS: &[&str] = &["dont|not|never|stop"];
/// Phrases that ask to go on whatever they name, unlike "continue" in "Continue button is broken".
const GOING_ON: &[&str] = &[
    "^ lets? continue|proceed $",
    "^ lets? continue|proceed with|on|from|the|this|that|it|your|our|work|where|please|*ing",
    "^^ can|could you please? continue|proceed",
    "^ carry on",
    "^ keep going|working",
    "where _ left|stopped",
    "where were|was we|i $",
    "where did we|you|i|it leave|stop",
    "^ lets? get|go? back to it|this|that|work $",
    "^^ weiter|weitermachen|continúa|continua|continuar|continuez|продолжай|продолжи|继续*|続けて*|계속*",
];
/// Phrases that ask to go on only in a sentence that names nothing else: "do the rest", but not
/// "resume uploads".
const PERHAPS_GOING_ON: &[&str] = &[
    "go|continue|proceed|resume|finish|complete|keep|next|rest|remaining|again|retry",
    "pick|take ..3 up|over",
];
/// Words that stand for something said before.
const REFERENCES: &[&str] = &[
    "it|them|those|these|both|above",
    "this|that $",
    "all $",
    "option|options|item|items|finding|findings|point|points|number",
    "the|your|that|this ..1 suggestion*|recommendation*|proposal*|approach|fix|fixes|issues|rest",
    "as ..1 proposed|suggested|recommended|discussed|described|planned",
];
const PLANS: &[&str] =
    &["the|your|that|this|our ..1 plan", "step|steps|phase|phases", "~计划|計画|계획"];

/// The groups of phrases that a message is searched for.
#[derive(Clone, Copy)]
enum Cue {
    Reply,
    Greeting,
    GoingOn,
    PerhapsGoingOn,
    Reference,
    Plan,
    Refusal,
    Negation,
}

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    Phrases::new([
        REPLIES,
        GREETINGS,
        GOING_ON,
        PERHAPS_GOING_ON,
        REFERENCES,
        PLANS,
        REFUSALS,
        NEGATIONS,
    ])
});

/// The most words in a short message. A longer one says something of its own, however it opens.
const SHORT: usize = 12;

/// The most words in a message whose "it" and "these" refer to earlier ones.
const MAX_REFERRING_WORDS: usize = 25;

/// How many subjects name a piece of work. One may be a manner, as in "continue carefully".
const MIN_NAMING_SUBJECTS: usize = 2;

/// How much of a message is looked at.
const MAX_BYTES: usize = 2000;

/// The stems of words that a request to go on is made of, and that name no work.
const FILLER: &str = "continu resum proceed carr going work pick left off finish complet take over try retr \
    ahead back rest remain next step bit part thing job task plan doing done other previou last session handoff segu \
    agent claud codex gemini copilot cursor ran hit usag limit credit token stopp \
    yes yeah yep nope sure sound good great perfect look hello hey thank lgtm approv";

fn has(message: &str, cue: Cue) -> bool {
    PHRASES.find(&normalise(text::head(message, MAX_BYTES))).has(cue as usize)
}

/// Roughly how many words the text has, in any script.
fn length(text: &str) -> usize {
    let text = text::head(text, MAX_BYTES);
    if text.is_ascii() {
        return text.split_whitespace().count();
    }
    let spaced = text.split_whitespace().filter(|word| !word.starts_with(is_unspaced)).count();
    spaced + text.chars().filter(|c| is_unspaced(*c)).count() / 2
}

/// Whether it means little without the question before it, as "yes", "A" and "ok, do the second" do.
pub(crate) fn is_bare(message: &str) -> bool {
    let is_command_with_argument = message.starts_with('/') && length(message) > 1;
    (length(message) <= 2 && !is_command_with_argument)
        || (length(message) <= SHORT && has(message, Cue::Reply))
}

/// Whether it is typed, and asks for some work in its own words.
pub fn is_substantive(message: &str) -> bool {
    let Some(typed) = pasted::typed(text::head(message, MAX_BYTES)).first().copied() else {
        return false;
    };
    let is_greeting = length(typed) <= SHORT && has(typed, Cue::Greeting);
    !is_bare(typed) && !is_greeting && !says_only_to_go_on(typed)
}

/// Whether all that it asks is to go on with what was being done.
pub(crate) fn says_only_to_go_on(message: &str) -> bool {
    length(message) <= SHORT
        && says_to_go_on(message)
        && named_work(message).len() < MIN_NAMING_SUBJECTS
}

/// Whether it asks to go on with the work that these texts are about, or with no work in particular.
pub(crate) fn says_to_go_on_with<'a>(
    message: &str,
    mut texts: impl Iterator<Item = &'a str>,
) -> bool {
    let named = named_work(message);
    let is_about_it = |text| topics(text).iter().any(|topic| named.contains(topic));
    says_to_go_on(message) && (named.len() < MIN_NAMING_SUBJECTS || texts.any(is_about_it))
}

/// The subjects of the clause that says to go on, as in "continue the move to OIDC".
fn named_work(message: &str) -> Vec<String> {
    clauses(message).find(|clause| has(clause, Cue::GoingOn)).map(subjects).unwrap_or_default()
}

/// The message's first few clauses.
fn clauses(message: &str) -> impl Iterator<Item = &str> {
    const MAX_CLAUSES: usize = 3;
    text::head(message, MAX_BYTES).split([',', '.', ';', '!', '\n']).take(MAX_CLAUSES)
}

/// Whether it opens by asking to go on, whatever it adds.
pub(crate) fn says_to_go_on(message: &str) -> bool {
    const OPENING_BYTES: usize = 60;
    if has(text::head(message, OPENING_BYTES), Cue::GoingOn) {
        return true;
    }
    // "It ran out of credits. Finish the rest, but skip the docs."
    let mut empty = clauses(message)
        .take_while(|clause| length(clause) <= SHORT && subjects(clause).is_empty());
    empty.any(|clause| has(clause, Cue::PerhapsGoingOn) && !has(clause, Cue::Negation))
}

/// Whether it agrees, and names nothing: "yes", "ok, do it".
pub(crate) fn only_agrees(message: &str) -> bool {
    has(message, Cue::Reply) && !has(message, Cue::Refusal) && subjects(message).is_empty()
}

/// Whether it answers, or points into, what the agent said before it.
pub(crate) fn refers_back(message: &str) -> bool {
    is_bare(message)
        || has(message, Cue::Reply)
        || (length(message) <= MAX_REFERRING_WORDS
            && (has(message, Cue::Reference)
                || has(message, Cue::Plan)
                || !picked_labels(message).is_empty()))
}

pub(crate) fn mentions_plan(message: &str) -> bool {
    has(message, Cue::Plan)
}

/// What a message is about: its topics, less the words of "yes" and "go on".
pub(crate) fn subjects(message: &str) -> Vec<String> {
    static STEMS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    let is_filler = |topic: &String| {
        STEMS.contains(&**topic)
            || topic.get(..topic.len().saturating_sub(1)).is_some_and(|stem| STEMS.contains(stem))
    };
    let mut subjects = topics(text::head(message, MAX_BYTES));
    subjects.retain(|topic| !is_filler(topic));
    subjects
}

/// The numbers and letters by which a short message picks from a list: "B", "2 and 4", "1-3", "the second".
pub(crate) fn picked_labels(message: &str) -> Vec<String> {
    const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];
    const MAX_LABEL: u8 = 30;
    if length(message) > MAX_REFERRING_WORDS {
        return Vec::new();
    }
    let number = |word: &str| word.parse::<u8>().ok().filter(|number| *number <= MAX_LABEL);
    let mut labels = Vec::new();
    let mut previous = "";
    for word in message.split(|c: char| c.is_whitespace() || c == ',') {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
        let is_letter = matches!(word.as_bytes(), [b'B'..=b'F' | b'b'..=b'f'])
            // "A" is a word too.
            || (word.eq_ignore_ascii_case("a")
                && (length(message) == 1 || (word == "A" && !previous.is_empty())));
        if let Some((first, last)) = number(first).zip(number(last)) {
            labels.extend((first..=last).map(|number| number.to_string()));
        } else if is_letter {
            labels.push(word.to_ascii_uppercase());
        } else if previous == "the"
            && let Some(index) = ORDINALS.iter().position(|ordinal| *ordinal == word)
        {
            labels.push((index + 1).to_string());
        }
        previous = word;
    }
    labels
}

/// The paths of the text files that a message mentions, as it spells them.
pub(crate) fn named_documents(message: &str) -> impl Iterator<Item = &str> {
    const ENDINGS: [&str; 4] = [".md", ".mdx", ".txt", ".rst"];
    const MAX_NAMES: usize = 3;
    let may_name_one = ENDINGS.iter().any(|ending| message.contains(ending));
    let text = if may_name_one { text::head(message, 4 * MAX_BYTES) } else { "" };
    text.split(|c: char| c.is_whitespace() || "`\"'()[]<>@,;:*".contains(c))
        .map(|word| word.trim_start_matches("./").trim_end_matches(['.', '!', '?']))
        .filter(|name| ENDINGS.iter().any(|ending| name.ends_with(ending) && name != ending))
        .take(MAX_NAMES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greetings_and_replies_are_not_goals() {
        for filler in [
            "ok",
            "A",
            "/mode",
            "もしもし",
            "yes, do the second one",
            "Let's pick up where we left off",
            "Please carry on with the work.",
        ] {
            assert!(!is_substantive(filler), "{filler}");
        }
        for goal in
            ["Add shipping costs.", "检查目前项目的设计", "Why does the build fail on Windows?"]
        {
            assert!(is_substantive(goal), "{goal}");
        }
    }

    #[test]
    fn going_on_is_told_from_new_work_that_opens_alike() {
        let going_on = [
            "go ahead",
            "pick it back up",
            "where were we?",
            "let's get back to it",
            "keep at it",
            "please do the remaining steps",
            "The other agent hit its limit. Finish what it was doing",
            "Continue with the importer",
            "finish the rest, but leave the changelog alone",
        ];
        for message in going_on {
            assert!(says_to_go_on(message), "{message}");
        }
        for message in [
            "Resume upload is broken, fix it.",
            "Continue button overlaps the footer",
            "Finish the invoice page",
            "don't continue that, write a README instead",
            "ok",
        ] {
            assert!(!says_to_go_on(message), "{message}");
        }
    }

    #[test]
    fn a_pick_names_its_items() {
        assert_eq!(picked_labels("fix 1-3 and #5"), ["1", "2", "3", "5"]);
        assert_eq!(picked_labels("b, please"), ["B"]);
        assert_eq!(picked_labels("take the second"), ["2"]);
        assert!(picked_labels("A cache for release 2.1 would help").is_empty());
    }

    #[test]
    fn documents_are_named_by_their_paths() {
        let names = Vec::from_iter(named_documents("Follow @docs/plans/tax.md, then `NOTES.txt`."));
        assert_eq!(names, ["docs/plans/tax.md", "NOTES.txt"]);
    }
}
