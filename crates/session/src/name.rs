//! How sessions and their lines are named.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A session's full name, printed `agent:id`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct SessionName(Arc<str>);

impl SessionName {
    const MAX_ID_CHARS: usize = 80;

    /// The name of an agent's session. Ids come from files and end up in file names and suggested commands, so anything but
    /// letters, digits, `.`, `_` and `-` becomes `_`.
    pub fn new(agent: &str, id: &str) -> Self {
        let is_plain = |byte: u8| {
            byte.is_ascii_alphanumeric() | (byte == b'.') | (byte == b'-') | (byte == b'_')
        };
        if id.len() <= Self::MAX_ID_CHARS && id.bytes().fold(true, |all, byte| all & is_plain(byte))
        {
            return Self([agent, ":", id].concat().into());
        }
        let plain = |c: char| if u8::try_from(c).is_ok_and(is_plain) { c } else { '_' };
        Self::new(agent, &id.chars().take(Self::MAX_ID_CHARS).map(plain).collect::<String>())
    }

    /// The inverse of [`as_str`](Self::as_str).
    pub fn from_full(name: impl Into<Arc<str>>) -> Self {
        Self(name.into())
    }

    /// Whether [`new`](Self::new) could have made it, which one from another machine has to show.
    pub fn is_plain(&self) -> bool {
        let is_word =
            !self.agent().is_empty() && self.agent().bytes().all(|byte| byte.is_ascii_lowercase());
        is_word && !self.id().is_empty() && *self == Self::new(self.agent(), self.id())
    }

    pub fn agent(&self) -> &str {
        self.0.split_once(':').map_or("", |(agent, _)| agent)
    }

    pub fn id(&self) -> &str {
        self.0.split_once(':').map_or(&self.0, |(_, id)| id)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A key that orders as the name does, and mostly without a look at it, which halves the time of a sort.
    pub fn sort_key(&self) -> impl Ord + use<> {
        let mut start = [0; 16];
        let length = self.0.len().min(16);
        start[..length].copy_from_slice(&self.0.as_bytes()[..length]);
        (u128::from_be_bytes(start), self.clone())
    }

    /// Whether its id begins so, in any letter case.
    pub fn id_starts_with(&self, start: &str) -> bool {
        self.id().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
    }

    /// A prefix that tells this session from all of `others`, and is likely to go on doing so.
    pub fn shortened<'a>(&self, others: impl IntoIterator<Item = &'a SessionName>) -> &str {
        let id = self.id().as_bytes();
        let is_uuid = id.len() == 36 && id[8] == b'-';
        let least = if is_uuid && id[14] == b'7' {
            // A version 7 UUID starts with the clock, and its first eight digits last for a minute.
            13
        } else if is_uuid {
            8
        } else if id.len() >= 28 && id[..5].contains(&b'_') {
            // Such as `ses_` and a clock's twelve digits, and then random ones.
            17
        } else {
            id.len()
        };
        let shared = |other: &SessionName| {
            id.iter().zip(other.id().bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        let needed = others.into_iter().filter(|other| *other != self).map(shared).max();
        let length = least.max(needed.unwrap_or(0) + 1).min(id.len());
        self.0.get(..self.0.len() - id.len() + length).unwrap_or(&self.0)
    }
}

impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An event's position in its session, counted from 1 and printed `L995`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(transparent)]
pub struct Line(pub u32);

impl Line {
    pub const MAX: Line = Line(u32::MAX);

    pub fn next(self) -> Line {
        Line(self.0.saturating_add(1))
    }

    pub fn previous(self) -> Line {
        Line(self.0.saturating_sub(1))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{}", self.0)
    }
}

/// The lines from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineRange {
    pub first: Line,
    pub last: Line,
}

impl LineRange {
    pub const ALL: LineRange = LineRange { first: Line(1), last: Line::MAX };

    pub fn one(line: Line) -> Self {
        Self { first: line, last: line }
    }

    pub fn contains(self, line: Line) -> bool {
        self.first <= line && line <= self.last
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LineRangeError {
    #[error("expected a line such as 995 or L995, or a range such as 990..999; lines count from 1")]
    Malformed,
    #[error("the range ends before it starts")]
    Backwards,
}

impl FromStr for LineRange {
    type Err = LineRangeError;

    /// Accepts `995`, `L995`, `990..999`, `990-999`, `990..` and `..999`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let line = |text: &str| match text.trim().trim_start_matches(['L', 'l']).parse() {
            Ok(number) if number > 0 => Ok(Line(number)),
            _ => Err(LineRangeError::Malformed),
        };
        let range = match text.split_once("..").or_else(|| text.split_once('-')) {
            None => Self::one(line(text)?),
            Some(("", last)) => Self { first: Line(1), last: line(last)? },
            Some((first, "")) => Self { first: line(first)?, last: Line::MAX },
            Some((first, last)) => Self { first: line(first)?, last: line(last)? },
        };
        if range.first > range.last { Err(LineRangeError::Backwards) } else { Ok(range) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_grows_until_it_is_unique() {
        let name = SessionName::new("claude", "7c1e8f82-aaaa-4aaa-8aaa-aaaaaaaaaaaa");
        let twin = SessionName::new("codex", "7c1e8f82-aabb-4aaa-8aaa-aaaaaaaaaaaa");
        assert_eq!(name.shortened([&name]), "claude:7c1e8f82");
        assert_eq!(name.shortened([&name, &twin]), "claude:7c1e8f82-aaa");
    }

    #[test]
    fn a_clock_based_id_keeps_its_milliseconds() {
        let name = SessionName::new("codex", "01a2abd1-7367-7623-b324-84c95264641e");
        assert_eq!(name.shortened([]), "codex:01a2abd1-7367");
    }

    #[test]
    fn an_id_cannot_carry_a_path_or_a_command() {
        assert_eq!(SessionName::new("generic", "../a b;$(c)").as_str(), "generic:.._a_b___c_");
    }

    #[test]
    fn ranges_are_read_as_people_type_them() {
        let read = |text: &str| text.parse::<LineRange>().map(|r| (r.first.0, r.last.0));
        assert_eq!(read("L7"), Ok((7, 7)));
        assert_eq!(read("l7..L9"), Ok((7, 9)));
        assert_eq!(read("7-9"), Ok((7, 9)));
        assert_eq!(read("7.."), Ok((7, u32::MAX)));
        assert_eq!(read("9..7"), Err(LineRangeError::Backwards));
        assert_eq!(read("0"), Err(LineRangeError::Malformed));
    }
}
