//! Looks for many phrases in a sentence at once, at the cost of one table look-up per word.
//!
//! Regular expressions could say the same, but compiling and running this many took a quarter of
//! a handoff's time. A phrase is a series of terms with spaces between them:
//!
//! | Term | Matches |
//! |---|---|
//! | `never\|always` | one of these words; `*ing` and `dependenc*` match an ending and a beginning |
//! | `really?` | that, or nothing |
//! | `!to\|it` | any word but these |
//! | `_`, `..3` | any word; up to three words. Neither crosses a comma |
//! | `^`, `^^`, `$` | the start of a clause, the start of the sentence, the end of a clause |
//! | `~不要\|禁止` | one of these anywhere, for scripts without spaces. It stands alone |

use foldhash::HashMap;

/// Words after which a clause can begin.
const JOINERS: [&str; 15] = [
    ",", "and", "but", "so", "then", "also", "please", "pls", "just", "ok", "okay", "now", "btw",
    "oh", "bitte",
];

/// A matcher for up to 64 groups of phrases.
pub struct Phrases {
    phrases: Vec<Phrase>,
    by_first_word: HashMap<&'static str, Vec<usize>>,
    /// Those that begin with a wildcard, and are tried at every start of a clause.
    at_clause_starts: Vec<usize>,
    fragments: Vec<(usize, &'static str)>,
}

/// A parsed phrase, and the group that it belongs to.
struct Phrase {
    group: usize,
    terms: Vec<Term>,
}

/// One term of a phrase, as in the module's table.
enum Term {
    OneOf { words: Vec<&'static str>, optional: bool },
    NoneOf(Vec<&'static str>),
    Gap(usize),
    ClauseStart,
    SentenceStart,
    ClauseEnd,
}

/// The groups that a sentence has a phrase of.
#[derive(Clone, Copy)]
pub struct Found(u64);

impl Found {
    /// Whether a phrase of the group with this index was found.
    pub fn has(self, group: usize) -> bool {
        self.0 >> group & 1 == 1
    }
}

impl Phrases {
    /// Parses the groups of phrases, each of which is then known by its index.
    pub fn new(groups: impl IntoIterator<Item = &'static [&'static str]>) -> Self {
        let mut all = Self {
            phrases: Vec::new(),
            by_first_word: HashMap::default(),
            at_clause_starts: Vec::new(),
            fragments: Vec::new(),
        };
        for (group, phrases) in groups.into_iter().enumerate() {
            assert!(group < 64, "a group is a bit in a u64");
            for phrase in phrases {
                all.add(group, phrase);
            }
        }
        all
    }

    fn add(&mut self, group: usize, phrase: &'static str) {
        if let Some(fragments) = phrase.strip_prefix('~') {
            return self.fragments.extend(fragments.split('|').map(|fragment| (group, fragment)));
        }
        let terms: Vec<Term> = phrase.split(' ').map(Term::parse).collect();
        match terms.iter().find(|term| !matches!(term, Term::ClauseStart | Term::SentenceStart)) {
            Some(Term::OneOf { words, optional: false })
                if !words.iter().any(|word| word.contains('*')) =>
            {
                for word in words {
                    self.by_first_word.entry(word).or_default().push(self.phrases.len());
                }
            }
            _ => {
                assert!(
                    phrase.starts_with('^'),
                    "{phrase} begins with neither a plain word nor an anchor"
                );
                self.at_clause_starts.push(self.phrases.len());
            }
        }
        self.phrases.push(Phrase { group, terms });
    }

    /// The groups that match a sentence, which is as [`normalise`](super::sentences::normalise)
    /// gives it.
    pub fn find(&self, normal: &str) -> Found {
        self.find_in(&normal.split_ascii_whitespace().collect::<Vec<_>>())
    }

    /// Like [`find`](Self::find), for a sentence that is already cut into words.
    pub(crate) fn find_in(&self, words: &[&str]) -> Found {
        let mut found = 0;
        for (at, word) in words.iter().enumerate() {
            let anchored = if starts_clause(words, at) { &self.at_clause_starts[..] } else { &[] };
            for phrase in self
                .by_first_word
                .get(word)
                .into_iter()
                .flatten()
                .chain(anchored)
                .map(|&index| &self.phrases[index])
            {
                found |= u64::from(matches(&phrase.terms, words, at)) << phrase.group;
            }
        }
        if !self.fragments.is_empty() && !words.iter().all(|word| word.is_ascii()) {
            let text = words.join(" ");
            for (group, fragment) in &self.fragments {
                found |= u64::from(text.contains(fragment)) << group;
            }
        }
        Found(found)
    }
}

impl Term {
    fn parse(term: &'static str) -> Self {
        let words = |list: &'static str| list.split('|').collect();
        match term {
            "^" => Self::ClauseStart,
            "^^" => Self::SentenceStart,
            "$" => Self::ClauseEnd,
            "_" => Self::NoneOf(Vec::new()),
            _ if term.starts_with("..") => {
                Self::Gap(term[2..].parse().expect("phrases are constants"))
            }
            _ if term.starts_with('!') => Self::NoneOf(words(&term[1..])),
            _ => Self::OneOf {
                words: words(term.trim_end_matches('?')),
                optional: term.ends_with('?'),
            },
        }
    }
}

fn starts_clause(words: &[&str], at: usize) -> bool {
    at == 0 || JOINERS.contains(&words[at - 1])
}

fn matches(terms: &[Term], words: &[&str], at: usize) -> bool {
    let Some((term, rest)) = terms.split_first() else { return true };
    let is_word = |at: usize| words.get(at).is_some_and(|word| *word != ",");
    let is_one_of = |options: &[&str]| {
        words.get(at).is_some_and(|word| options.iter().any(|option| fits(option, word)))
    };
    match term {
        Term::OneOf { words: options, optional } => {
            (is_one_of(options) && matches(rest, words, at + 1))
                || (*optional && matches(rest, words, at))
        }
        Term::NoneOf(options) => is_word(at) && !is_one_of(options) && matches(rest, words, at + 1),
        Term::Gap(most) => (at..=at + most)
            .take_while(|&end| end == at || is_word(end - 1))
            .any(|end| matches(rest, words, end)),
        Term::ClauseStart => starts_clause(words, at) && matches(rest, words, at),
        Term::SentenceStart => {
            words[..at].iter().all(|word| JOINERS.contains(word)) && matches(rest, words, at)
        }
        Term::ClauseEnd => !is_word(at) && matches(rest, words, at),
    }
}

fn fits(option: &str, word: &str) -> bool {
    match option.as_bytes() {
        [b'*', ending @ ..] => word.len() > ending.len() + 1 && word.as_bytes().ends_with(ending),
        [beginning @ .., b'*'] => word.as_bytes().starts_with(beginning),
        _ => option == word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::sentences::normalise;

    fn has(phrase: &'static [&'static str], sentence: &str) -> bool {
        Phrases::new([phrase]).find(&normalise(sentence)).has(0)
    }

    #[test]
    fn terms_mean_what_the_table_says() {
        assert!(
            has(&["^ never _"], "Fix it, and never guess")
                && !has(&["^ never _"], "It never works")
        );
        assert!(
            has(&["i *ly? want !to"], "I really want tests")
                && !has(&["i *ly? want !to"], "I want to go")
        );
        assert!(
            has(&["keep ..2 around $"], "keep the code around")
                && !has(&["keep ..2 around"], "keep it, around")
        );
        assert!(
            has(&["^^ *s must"], "Also, tests must run")
                && !has(&["^^ *s must"], "I think, tests must run")
        );
        assert!(has(&["~不要"], "请不要改") && !has(&["~不要"], "请改"));
    }
}
