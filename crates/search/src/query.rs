//! Reads what was typed. Quotation marks are the only syntax, and no text is an error.

use jiff::civil::Date;

use crate::english::{is_chore, is_filler, month};
use crate::phrase::Phrase;
use crate::words::{each_term, each_word, is_unspaced};
use crate::{Terms, synonyms};

/// Only this much of a query is read.
const MAX_QUERY_BYTES: usize = 8 << 10;

/// What is searched for: typed words, and the terms that stand for them.
#[derive(Debug, Default)]
pub struct Query {
    /// At most [`Terms::BITS`]; later words are passed over.
    terms: Vec<String>,
    /// The words that were typed, each with the sets of terms of which any one stands for it.
    words: Vec<(String, Vec<Terms>)>,
    /// The terms that stand for a word by themselves, as most do.
    sufficient: Terms,
    /// The identifiers in it, each as one term.
    pub(crate) names: Terms,
    /// What was in quotation marks, and the terms that an event with all of it must hold.
    pub(crate) quoted: Vec<Phrase>,
    pub(crate) required: Terms,
    /// The whole query, which counts for more where it stands as typed.
    pub(crate) whole: Option<Phrase>,
    has_unquoted_words: bool,
    /// Whether its end was passed over.
    pub is_cut: bool,
    dates: Dates,
    /// The terms that were not typed, each with the typed one that it may stand for.
    synonyms: Vec<(Terms, Terms)>,
}

/// The terms that may name the day of an event rather than be in its text.
#[derive(Debug, Default)]
struct Dates {
    years: Vec<(i16, Terms)>,
    months: Vec<(i8, Terms)>,
    days: Vec<(i8, Terms)>,
}

/// Whether it is one name, path or code, or has quoted words. What is only like that is no answer.
pub fn is_exact(text: &str) -> bool {
    let text = text.trim().trim_end_matches('?');
    let is_word = text.chars().skip(1).all(|c| c.is_ascii_lowercase());
    (text.is_ascii() && !text.contains(' ') && !is_word) || !Query::parse(text).quoted.is_empty()
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let is_cut = text.len() > MAX_QUERY_BYTES;
        let text = &text[..text.floor_char_boundary(MAX_QUERY_BYTES)];
        let pieces: Vec<&str> = text.split(['"', '“', '”']).collect();
        let is_quoted = |index: usize| index % 2 == 1 && index + 1 < pieces.len();
        let mut query = Self {
            whole: Phrase::of(text).filter(|whole| whole.len() > 1),
            is_cut,
            ..Self::default()
        };
        let has_substance = compounds(text).any(|word| !is_filler(word));
        for (index, piece) in pieces.iter().enumerate() {
            for word in compounds(piece).filter(|word| !has_substance || !is_filler(word)) {
                let parts = query.add(word);
                if is_quoted(index) {
                    query.required |= parts;
                } else {
                    query.has_unquoted_words = true;
                }
            }
            if is_quoted(index) {
                query.quoted.extend(Phrase::of(piece));
            }
        }
        query
    }

    /// The words that say what a prompt is about.
    pub fn of_prompt(text: &str) -> Self {
        let is_topical = |word: &&str| {
            word.len() > 2
                && word.contains(char::is_alphabetic)
                && !is_filler(word)
                && !is_chore(word)
        };
        let mut query = Self::default();
        let words =
            compounds(&text[..text.floor_char_boundary(MAX_QUERY_BYTES)]).filter(is_topical);
        for word in words {
            query.add(word);
        }
        query
    }

    /// Lets a synonym stand for a plain word, and the last part of `module.SomeName` for all of it.
    #[must_use]
    pub fn widened(mut self) -> Self {
        for index in 0..self.words.len() {
            let (word, sets) = self.words[index].clone();
            let mut last = Vec::new();
            each_term(word.rsplit(['.', ':']).next().unwrap_or_default(), |term| {
                last.push(term.to_owned())
            });
            let others = match (&sets[..], &last[..]) {
                ([only], [term]) if only.is_power_of_two() => synonyms::of(term),
                (_, [_, .., whole]) if !word.contains(['/', '-']) => vec![whole.clone()],
                _ => continue,
            };
            for other in others {
                let is_new = !self.terms.contains(&other);
                let bit = self.bit(&other);
                if bit != 0 && (is_new || last.len() > 1) {
                    if is_new {
                        self.synonyms.push((bit, sets[0]));
                    }
                    self.words[index].1.push(bit);
                    self.sufficient |= bit;
                }
            }
        }
        self
    }

    /// The typed term that this one is a synonym of.
    pub fn typed_for(&self, term: Terms) -> Option<Terms> {
        self.synonyms.iter().find(|(own, _)| *own == term).map(|(_, typed)| *typed)
    }

    /// Stops requiring what was quoted, if there are other words beside it. Returns whether it did.
    pub fn loosen(&mut self) -> bool {
        if !self.has_unquoted_words || self.quoted.is_empty() {
            return false;
        }
        self.quoted.clear();
        self.required = 0;
        true
    }

    /// Term `n` is bit `n` of [`Terms`]. There are none if the query has no letter or digit.
    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// Whether an event with these terms is a match: a part of a name or a path is not enough.
    pub fn accepts(&self, held: Terms) -> bool {
        held & self.required == self.required
            && (held & self.sufficient != 0 || self.words_in(held).next().is_some())
    }

    /// Whether the text has all that was in quotation marks.
    pub fn is_quoted_in(&self, text: &str) -> bool {
        self.quoted.iter().all(|phrase| phrase.find(text).is_some())
    }

    /// How much of the query the text has word for word, if that is too much to be chance.
    pub fn share_as_typed(&self, text: &str) -> f32 {
        self.whole.as_ref().and_then(|whole| whole.echo(text)).map_or(0.0, |(_, share)| share)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// The typed words that these terms stand for.
    pub fn words_in(&self, held: Terms) -> impl Iterator<Item = &str> {
        let is_held = move |set: &Terms| held & set == *set;
        self.words.iter().filter(move |(_, sets)| sets.iter().any(is_held)).map(|(word, _)| &**word)
    }

    /// Whether an event's terms alone say how well it may rank.
    pub fn is_told_by_terms(&self) -> bool {
        self.quoted.is_empty() && !self.names_dates()
    }

    pub(crate) fn names_dates(&self) -> bool {
        !self.dates.years.is_empty() || !self.dates.months.is_empty()
    }

    /// The terms that name this date.
    pub(crate) fn naming(&self, date: Date) -> Terms {
        fn find<T: PartialEq>(list: &[(T, Terms)], wanted: T) -> Terms {
            list.iter().find(|(value, _)| *value == wanted).map_or(0, |(_, terms)| *terms)
        }
        let month = find(&self.dates.months, date.month());
        let day = if month == 0 { 0 } else { find(&self.dates.days, date.day()) };
        find(&self.dates.years, date.year()) | month | day
    }

    /// Adds a typed word, and returns the terms of its parts.
    fn add(&mut self, compound: &str) -> Terms {
        let last_slash =
            compound.rfind(['/', '\\']).filter(|slash| compound[*slash..].contains('.'));
        let mut parts = 0;
        let mut file_name = 0;
        // For each word of the compound, the one term for all of it, if it has several parts.
        let mut wholes = Vec::new();
        each_word(compound, |word| {
            let mut terms = Vec::new();
            each_term(&compound[word.clone()], |term| terms.push(self.bit(term)));
            wholes.push(if terms.len() > 1 { terms.pop().unwrap_or(0) } else { 0 });
            let own = terms.into_iter().fold(0, |all, term| all | term);
            parts |= own;
            if last_slash.is_some_and(|slash| word.start > slash) {
                file_name |= own;
            }
        });
        let identifier = if let [whole] = wholes[..] { whole } else { 0 };
        // A capital and two parts may as well be a product, such as YouTube.
        if Terms::count_ones(parts) > 2 || !compound.starts_with(char::is_uppercase) {
            self.names |= identifier;
        }
        // A path is also found by its file's name, and an identifier where it is all in one case.
        let sets = [parts, file_name, identifier];
        let sets: Vec<Terms> = sets.into_iter().filter(|set| *set != 0).collect();
        self.sufficient |=
            sets.iter().filter(|set| set.is_power_of_two()).fold(0, |all, set| all | set);
        if !sets.is_empty() && self.words.iter().all(|(_, known)| *known != sets) {
            self.words.push((compound.to_owned(), sets));
        }
        let digits = compound.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
        match digits.parse::<i16>() {
            Ok(year @ 1970..) => self.dates.years.push((year, parts)),
            Ok(day @ 1..=31) => self.dates.days.push((day as i8, parts)),
            _ => self.dates.months.extend(month(compound).map(|month| (month, parts))),
        }
        parts
    }

    /// The bit of a term, which is added if it is new. It is 0 if there is no room.
    fn bit(&mut self, term: &str) -> Terms {
        let index = self.terms.iter().position(|known| known == term).unwrap_or(self.terms.len());
        if index == self.terms.len() && index < Terms::BITS as usize {
            self.terms.push(term.to_owned());
        }
        self.is_cut |= index == Terms::BITS as usize;
        Terms::checked_shl(1, index as u32).unwrap_or(0)
    }
}

/// Words with what joins them, as in `src/cart.rs` and `--dry-run`. Unspaced scripts give their pairs.
fn compounds(text: &str) -> impl Iterator<Item = &str> {
    let mut found: Vec<std::ops::Range<usize>> = Vec::new();
    each_word(text, |word| {
        let is_pair = |range: &std::ops::Range<usize>| text[range.clone()].starts_with(is_unspaced);
        match found.last_mut() {
            // A pair takes the place of its two characters.
            Some(last) if word.start == last.start => *last = word,
            Some(last) if word.end == last.end => {}
            Some(last)
                if !is_pair(last)
                    && !is_pair(&word)
                    && matches!(
                        &text[last.end..word.start],
                        "-" | "." | "/" | "\\" | "::" | "/."
                    ) =>
            {
                last.end = word.end
            }
            _ => found.push(word),
        }
    });
    found.into_iter().map(|range| &text[range])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        Query::parse(text).words_in(Terms::MAX).map(str::to_owned).collect()
    }

    #[test]
    fn filler_goes_unless_it_is_all_there_is() {
        assert_eq!(
            words("Why didn't the --dry-run in src/cart.rs:12 fail?"),
            ["dry-run", "src/cart.rs", "12", "fail"]
        );
        assert_eq!(words("to be or not"), ["to", "be", "or", "not"]);
        assert_eq!(words("大都市 の"), ["大都", "都市", "の"]);
    }

    #[test]
    fn identifiers_are_told_from_words() {
        assert_eq!(Query::parse("is isRulesFile or max_size on YouTube").names.count_ones(), 2);
    }

    #[test]
    fn only_a_closed_quotation_is_required() {
        assert_eq!(Query::parse(r#"a "red car" “blue” 5" disk"#).quoted.len(), 2);
        assert_eq!(Query::parse(r#"AND "( NEAR* -"#).required, 0);
    }
}
