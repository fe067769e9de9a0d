//! What a memory is about in the code, as it is typed and stored.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The version of the fingerprint. Raise it whenever the same code gets another, as it may with a
/// new grammar.
const SCHEME: u32 = 1;

/// A file, a symbol in it, or some of its lines.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    /// From the top of the project, with forward slashes.
    pub path: String,
    pub symbol: Option<String>,
    /// The first and the last, counted from 1.
    pub lines: Option<[u32; 2]>,
    /// How it stood when the memory was true, if that is known.
    #[serde(rename = "print")]
    pub fingerprint: Option<Fingerprint>,
}

/// Hashes of an anchor's code, by which a change to it is detected.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    scheme: u32,
    /// The hash of the file's bytes.
    pub(crate) file: u64,
    /// The hash of the part alone.
    pub(crate) part: u64,
    /// How many of the part's lines are not blank, if it is known by its lines.
    pub(crate) count: u32,
    /// How often the file had the same code.
    pub(crate) copies: u32,
}

impl Anchor {
    /// Reads `PATH`, `PATH#SYMBOL`, `PATH:10`, `PATH:10-20` and `PATH#L10-L20`.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        let whole = |path: &str| Self { path: path.to_owned(), ..Self::default() };
        let ranged =
            text.rsplit_once(['#', ':']).and_then(|(path, rest)| Some((path, range(rest)?)));
        // A folder may be named `C#`, and Ruby writes a method as `Cart#total`.
        let name = text.rfind('/').unwrap_or(0);
        match (
            ranged,
            text[name..].find('#').map(|at| (&text[..name + at], &text[name + at + 1..])),
        ) {
            (Some((path, lines)), _) => Self { lines: Some(lines), ..whole(path) },
            (None, Some((path, symbol))) => {
                let symbol =
                    symbol.trim().trim_end_matches("()").replace("::", ".").replace('#', ".");
                Self { symbol: Some(symbol).filter(|symbol| !symbol.is_empty()), ..whole(path) }
            }
            _ => whole(text),
        }
    }

    /// Its symbol without what encloses it.
    pub fn name(&self) -> Option<&str> {
        self.symbol.as_deref()?.rsplit('.').next()
    }

    /// Its fingerprint, unless that was taken in a way that this version cannot repeat.
    pub fn usable_fingerprint(&self) -> Option<Fingerprint> {
        self.fingerprint.filter(|fingerprint| fingerprint.scheme == SCHEME)
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.symbol, self.lines) {
            (Some(symbol), _) => write!(f, "{}#{symbol}", self.path),
            (None, Some([first, last])) if first == last => write!(f, "{}:{first}", self.path),
            (None, Some([first, last])) => write!(f, "{}:{first}-{last}", self.path),
            (None, None) => f.write_str(&self.path),
        }
    }
}

fn range(text: &str) -> Option<[u32; 2]> {
    let (first, last) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
    let line = |text: &str| text.trim_start_matches(['L', 'l']).parse().ok();
    Some([line(first)?, line(last)?])
}

impl Fingerprint {
    pub(crate) fn new(file: u64, part: u64, count: u32, copies: u32) -> Self {
        Self { scheme: SCHEME, file, part, count, copies }
    }

    /// Parses a fingerprint as it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.split('.').map(|number| u64::from_str_radix(number, 16).ok());
        let [scheme, file, part, count, copies] =
            numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Self {
            scheme: scheme.try_into().ok()?,
            file,
            part,
            count: count.try_into().ok()?,
            copies: copies.try_into().ok()?,
        })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:x}.{:x}.{:x}.{:x}.{:x}",
            self.scheme, self.file, self.part, self.count, self.copies
        )
    }
}
