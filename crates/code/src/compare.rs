//! Takes the fingerprint of a part of a file, and looks for it again.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::lines::Lines;
use crate::sequence::combine;
use crate::syntax::{Outline, outline};
use crate::{Anchor, Fingerprint, grammars, indented};

/// A file's content. It is parsed only if a question needs that.
pub struct Code {
    path: String,
    text: String,
    hash: u64,
    outline: OnceCell<Option<Outline>>,
}

/// Why an anchor could not be fingerprinted.
#[derive(Debug, PartialEq)]
pub enum Unfound {
    /// There is no such symbol. These are the file's symbols.
    Symbol(Vec<String>),
    /// The symbol could mean any of these.
    Ambiguous(Vec<String>),
    /// The lines are beyond the end of the file, which has this many.
    Lines(usize),
    /// This build leaves out the grammar of the file's language.
    NoGrammar,
}

/// How an anchor's code now compares with its fingerprint.
#[derive(Debug, PartialEq)]
pub enum Comparison {
    Same,
    Changed,
    /// The same definition is there under this name.
    Renamed(String),
    /// The lines stood in several places, and one of those has changed.
    FewerCopies,
    Gone,
    /// The symbol was not found, but the file does not parse.
    Unparsable,
    /// It is there, and there is no fingerprint to compare it with.
    Present,
    /// The file has changed, and this build leaves out the grammar that would find the symbol.
    NoGrammar,
}

impl Code {
    /// Wraps a file's bytes. The path says which language it is in.
    pub fn new(path: &str, bytes: &[u8]) -> Self {
        let text =
            String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { path: path.to_owned(), text, hash: xxh3_64(bytes), outline: OnceCell::new() }
    }

    /// The hash of the file's bytes.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// Whether not a byte has changed since the fingerprint was taken.
    pub fn is_untouched(&self, anchor: &Anchor) -> bool {
        anchor.fingerprint.is_some_and(|fingerprint| fingerprint.file == self.hash)
    }

    /// How many bytes [`compare`](Self::compare) has yet to parse.
    pub fn bytes_to_parse(&self, anchor: &Anchor) -> usize {
        if anchor.symbol.is_some() && self.outline.get().is_none() { self.text.len() } else { 0 }
    }

    /// The anchor with its fingerprint, and its symbol in full.
    pub fn fingerprint(&self, anchor: &Anchor) -> Result<Anchor, Unfound> {
        let lines: Vec<&str> = self.text.lines().collect();
        let printed = |symbol, part, (count, copies): (usize, usize)| Anchor {
            symbol,
            fingerprint: Some(Fingerprint::new(self.hash, part, count as u32, copies as u32)),
            ..anchor.clone()
        };
        match (&anchor.symbol, anchor.lines) {
            // A fingerprint taken by indentation would differ from a full build's, and read as a
            // change.
            (Some(_), _) if grammars::is_left_out(&self.path) => Err(Unfound::NoGrammar),
            (Some(symbol), _) => match self.symbols() {
                Some(symbols) => {
                    let name = full_name(symbol, &symbols)?;
                    let copies = symbols.values().filter(|hash| **hash == symbols[name]).count();
                    Ok(printed(Some(name.to_owned()), symbols[name], (0, copies)))
                }
                None => match &indented::blocks(
                    &lines,
                    symbol,
                    self.path.to_lowercase().ends_with(".md"),
                )[..]
                {
                    [] => Err(Unfound::Symbol(indented::likely_symbols(&lines))),
                    blocks => {
                        let each = blocks
                            .iter()
                            .map(|block| Lines::new(lines[block.clone()].iter().copied()).hash());
                        Ok(printed(Some(symbol.clone()), combine(each), (0, 1)))
                    }
                },
            },
            (None, Some([first, last])) => {
                let range: Range<usize> = (first as usize).wrapping_sub(1)..last as usize;
                let part = lines
                    .get(range)
                    .map(|part| Lines::new(part.iter().copied()))
                    .filter(|part| part.len() > 0);
                let part = part.ok_or(Unfound::Lines(lines.len()))?;
                Ok(printed(
                    None,
                    part.hash(),
                    (part.len(), Lines::new(lines).runs(part.hash(), part.len()).len()),
                ))
            }
            (None, None) => Ok(printed(None, Lines::new(lines).hash(), (0, 1))),
        }
    }

    /// Compares the file with the anchor's fingerprint.
    pub fn compare(&self, anchor: &Anchor) -> Comparison {
        if self.is_untouched(anchor) {
            return Comparison::Same;
        }
        let then = anchor.usable_fingerprint();
        if anchor.lines.is_some()
            && let Some(then) = then
        {
            return match Lines::new(self.text.lines()).runs(then.part, then.count as usize).len() {
                0 => Comparison::Changed,
                copies if copies < then.copies as usize => Comparison::FewerCopies,
                _ => Comparison::Same,
            };
        }
        match (then, self.fingerprint(anchor).map(|now| now.fingerprint)) {
            (_, Err(Unfound::NoGrammar)) => Comparison::NoGrammar,
            (Some(then), Ok(Some(now))) if then.part == now.part => Comparison::Same,
            (Some(_), Ok(_))
                if self.has_errors() && anchor.symbol.is_some() && !self.is_closed() =>
            {
                Comparison::Unparsable
            }
            (Some(_), Ok(_)) => Comparison::Changed,
            (None, Ok(_) | Err(Unfound::Ambiguous(_))) => Comparison::Present,
            (then, Err(_)) => {
                let mut twins = self.symbols().unwrap_or_default();
                twins.retain(|_, hash| then.is_some_and(|then| then.part == *hash));
                // If it had twins all along, there is no telling a new one from them.
                match twins.into_keys().collect::<Vec<_>>()[..] {
                    [name] if then.is_some_and(|then| then.copies == 1) => {
                        Comparison::Renamed(name.to_owned())
                    }
                    _ if self.has_errors()
                        && anchor.name().is_some_and(|name| self.text.contains(name)) =>
                    {
                        Comparison::Unparsable
                    }
                    _ => Comparison::Gone,
                }
            }
        }
    }

    /// Where an anchor's lines are now, if they are unchanged. Of several copies, the nearest.
    pub fn lines_now(&self, anchor: &Anchor) -> Option<[u32; 2]> {
        let ([first, _], fingerprint) = anchor.lines.zip(anchor.usable_fingerprint())?;
        Lines::new(self.text.lines())
            .runs(fingerprint.part, fingerprint.count as usize)
            .into_iter()
            .min_by_key(|run| run[0].abs_diff(first))
    }

    /// By name, the hash of all its definitions: a function may have overloads.
    fn symbols(&self) -> Option<BTreeMap<&str, u64>> {
        let parse = || outline(&grammars::of(&self.path)?, &self.text);
        let mut symbols = BTreeMap::new();
        for definition in &self.outline.get_or_init(parse).as_ref()?.definitions {
            symbols
                .entry(&*definition.name)
                .and_modify(|hash| *hash = combine([*hash, definition.hash]))
                .or_insert(definition.hash);
        }
        Some(symbols)
    }

    fn has_errors(&self) -> bool {
        self.outline.get().and_then(Option::as_ref).is_some_and(|outline| outline.has_errors)
    }

    /// Whether the file's brackets balance. One left open, as in the middle of an edit, can pull
    /// other code into a definition.
    fn is_closed(&self) -> bool {
        self.text.matches(['{', '(']).count() == self.text.matches(['}', ')']).count()
    }
}

fn full_name<'a>(symbol: &str, symbols: &BTreeMap<&'a str, u64>) -> Result<&'a str, Unfound> {
    if let Some((name, _)) = symbols.get_key_value(symbol) {
        return Ok(name);
    }
    let ending = format!(".{symbol}");
    let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let all: Vec<&str> = symbols.keys().copied().collect();
    match all.iter().copied().filter(|name| name.ends_with(&ending)).collect::<Vec<_>>()[..] {
        [] => Err(Unfound::Symbol(owned(&all))),
        [only] => Ok(only),
        ref several => Err(Unfound::Ambiguous(owned(several))),
    }
}
