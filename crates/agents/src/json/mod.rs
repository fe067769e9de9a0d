//! JSON types that every agent's reader uses. They borrow from the line, and decode no more than is
//! asked for.

mod cutter;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

pub(crate) use cutter::Cutter;
use jiff::Timestamp;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// How deep [`Fields::to_text`] spells out nested arguments. Below that they stay JSON.
const MAX_SPELLED_DEPTH: usize = 4;

/// Text that begins with a JSON value, not yet decoded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    pub(crate) fn get(self) -> &'a str {
        self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct RawVisitor;

        impl<'de> Visitor<'de> for RawVisitor {
            type Value = Raw<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("any JSON value")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                map.next_key::<de::IgnoredAny>()?;
                map.next_value().map(Raw)
            }
        }

        // This is how `RawValue` asks for a value's text. It then parses that text a second time,
        // which is a tenth of a handoff's work. Every reader's tests fail if the name changes.
        deserializer.deserialize_newtype_struct("$serde_json::private::RawValue", RawVisitor)
    }
}

/// A JSON string. JavaScript cuts strings between the halves of a surrogate pair, and serde_json
/// accepts those only as bytes, so that is how all are read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text<'a>(pub(crate) Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Text<'_> {
    pub(crate) fn into_string(self) -> String {
        self.0.into_owned()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Content::<de::IgnoredAny>::deserialize(deserializer)? {
            Content::Text(text) => Ok(text),
            Content::Parts(_) => Err(de::Error::custom("expected a string")),
        }
    }
}

/// A string that a program chose, such as an id, a type or a time. It is never cut within a
/// character, so it is spared the second check for UTF-8 that a [`Text`] needs.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct Token<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

impl Deref for Token<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A message's content: a string, or a list of parts.
#[derive(Debug)]
pub(crate) enum Content<'a, P = TextPart<'a>> {
    Text(Text<'a>),
    Parts(Vec<P>),
}

/// A part of which only the text matters. Images have none.
#[derive(Debug, serde::Deserialize)]
pub(crate) struct TextPart<'a> {
    #[serde(borrow)]
    pub(crate) text: Option<Text<'a>>,
}

impl<'a> Content<'a> {
    pub(crate) fn into_text(self) -> Cow<'a, str> {
        match self {
            Content::Text(text) => text.0,
            Content::Parts(parts) => join(parts.into_iter().filter_map(|part| Some(part.text?.0))),
        }
    }
}

impl<P> Default for Content<'_, P> {
    fn default() -> Self {
        Content::Parts(Vec::new())
    }
}

/// The texts, each on a new line.
pub(crate) fn join<'a>(texts: impl IntoIterator<Item = Cow<'a, str>>) -> Cow<'a, str> {
    let joined = texts.into_iter().reduce(|all, text| {
        let gap = if all.ends_with('\n') { "" } else { "\n" };
        Cow::Owned(all.into_owned() + gap + &text)
    });
    joined.unwrap_or_default()
}

impl<'de: 'a, 'a, P: Deserialize<'de>> Deserialize<'de> for Content<'a, P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ContentVisitor<'a, P>(PhantomData<Content<'a, P>>);

        impl<'de: 'a, 'a, P: Deserialize<'de>> Visitor<'de> for ContentVisitor<'a, P> {
            type Value = Content<'a, P>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(Text(decode(bytes))))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Content::Text(Text(decode(bytes).into_owned().into())))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(parts)).map(Content::Parts)
            }
        }

        deserializer.deserialize_bytes(ContentVisitor(PhantomData))
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// An object whose values are decoded when asked for, such as a tool's arguments. Models get
/// those wrong, so a value of an unexpected type reads as absent.
#[derive(Debug, Default)]
pub(crate) struct Fields<'a>(pub(crate) Vec<(Text<'a>, Raw<'a>)>);

impl<'a> Fields<'a> {
    /// Parses an object. Any other value has no fields.
    pub(crate) fn parse(json: &'a str) -> Self {
        parse(Raw(json)).unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    pub(crate) fn raw(&self, name: &str) -> Option<Raw<'a>> {
        self.0.iter().find(|(key, _)| **key == *name).map(|(_, value)| *value)
    }

    pub(crate) fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        parse(self.raw(name)?)
    }

    /// The text of a field that holds a string or a list of parts, or else nothing.
    pub(crate) fn content(&self, name: &str) -> Cow<'a, str> {
        let value = self.raw(name);
        value.and_then(plain).map_or_else(|| content(value), Cow::Borrowed)
    }

    /// A field that holds an object, or else no fields.
    pub(crate) fn object(&self, name: &str) -> Fields<'a> {
        self.get(name).unwrap_or_default()
    }

    pub(crate) fn text(&self, name: &str) -> Option<Text<'a>> {
        let value = self.raw(name)?;
        plain(value).map(|text| Text(text.into())).or_else(|| parse(value))
    }

    /// The text of a field, or else nothing.
    pub(crate) fn string(&self, name: &str) -> Cow<'a, str> {
        self.text(name).unwrap_or_default().0
    }

    /// The first of these fields that holds some text.
    pub(crate) fn first(&self, names: &[&str]) -> Option<Cow<'a, str>> {
        names.iter().map(|name| self.string(name)).find(|text| !text.is_empty())
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.get(name) == Some(true)
    }

    /// The objects in a field that holds a list. Anything else in it has no fields.
    pub(crate) fn list(&self, name: &str) -> Vec<Fields<'a>> {
        self.items(name).into_iter().map(|item| Fields::parse(item.get())).collect()
    }

    pub(crate) fn items(&self, name: &str) -> Vec<Raw<'a>> {
        self.get(name).unwrap_or_default()
    }

    /// The object at the end of a path of fields.
    pub(crate) fn at(&self, first: &str, rest: &[&str]) -> Fields<'a> {
        rest.iter().fold(self.object(first), |fields, name| fields.object(name))
    }

    /// The JSON of a field, which may be written inside a string.
    pub(crate) fn embedded(&self, name: &str) -> Cow<'a, str> {
        let raw = || {
            self.raw(name).map(Raw::get).filter(|json| *json != "null").unwrap_or_default().into()
        };
        self.text(name).map_or_else(raw, |text| text.0)
    }

    /// A field that holds a time: RFC 3339, or seconds or milliseconds since 1970.
    pub(crate) fn time(&self, name: &str) -> Option<Timestamp> {
        let text = self.embedded(name);
        text.parse().ok().or_else(|| since_1970(text.parse().ok()?))
    }

    /// A line `name: value` per field, with strings unescaped so that they can be read, searched and redacted.
    pub(crate) fn to_text(&self) -> String {
        self.to_text_without(&[])
    }

    /// [`to_text`](Self::to_text) without these fields, which the caller formats itself.
    pub(crate) fn to_text_without(&self, names: &[&str]) -> String {
        let mut text = String::new();
        for (name, value) in self.0.iter().filter(|(name, _)| !names.contains(&&**name)) {
            spell(name, *value, 0, &mut text);
        }
        text.pop();
        text
    }
}

/// A time from seconds or milliseconds since 1970, whichever falls after 2001. An elapsed time
/// gives `None`.
pub(crate) fn since_1970(number: f64) -> Option<Timestamp> {
    let milliseconds = if number < 1e11 { number * 1000.0 } else { number };
    if milliseconds >= 1e12 { Timestamp::from_millisecond(milliseconds as i64).ok() } else { None }
}

/// A tool's result as text: as it is if it is no object, and otherwise spelled out.
pub(crate) fn spelled(json: &str) -> Cow<'_, str> {
    let fields = Fields::parse(json);
    if fields.0.is_empty() { json.into() } else { fields.to_text().into() }
}

/// A short string with nothing to unescape, as names and ids are.
fn plain(value: Raw<'_>) -> Option<&str> {
    let text = value.get().strip_prefix('"')?.strip_suffix('"')?;
    if text.len() < 128 && !text.contains('\\') { Some(text) } else { None }
}

fn spell(name: &str, value: Raw<'_>, depth: usize, text: &mut String) {
    let json = value.get();
    match json.as_bytes().first() {
        Some(b'{') if depth < MAX_SPELLED_DEPTH => {
            for (name, value) in Fields::parse(json).0.iter() {
                spell(name, *value, depth + 1, text);
            }
        }
        Some(b'[') if depth < MAX_SPELLED_DEPTH => {
            let items: Vec<Raw<'_>> = parse(value).unwrap_or_default();
            for item in &items {
                spell(name, *item, depth + 1, text);
            }
        }
        first => {
            // A short phrase keeps its quotes, which tell redaction where a password ends.
            let is_phrase = json.len() < 100 && json.contains(' ') && !json.contains('\\');
            let string =
                if first == Some(&b'"') && !is_phrase { parse::<Text<'_>>(value) } else { None };
            text.extend([name, ": ", string.as_deref().unwrap_or(json), "\n"]);
        }
    }
}

/// The text of a string or a list of parts, or else nothing.
pub(crate) fn content(value: Option<Raw<'_>>) -> Cow<'_, str> {
    value.and_then(parse::<Content<'_>>).unwrap_or_default().into_text()
}

/// Like [`content`], but of a long string only about the first `bytes`, without decoding the rest.
pub(crate) fn opening(value: Option<Raw<'_>>, bytes: usize) -> Cow<'_, str> {
    let Some(json) =
        value.map(Raw::get).filter(|json| json.len() > 2 * bytes && json.starts_with('"'))
    else {
        return content(value);
    };
    // The cut must not fall within an escape, of which the longest has six characters.
    let mut start = &json[..json.floor_char_boundary(bytes)];
    if let Some(escape) = start.rfind('\\').filter(|escape| start.len() - escape < 6) {
        start = start[..escape].trim_end_matches('\\');
    }
    serde_json::from_str::<Text<'_>>(&[start, "\""].concat())
        .unwrap_or_default()
        .into_string()
        .into()
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(value: Raw<'a>) -> Option<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(value.get())).ok()
}

impl<'de: 'a, 'a> Deserialize<'de> for Fields<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct FieldsVisitor;

        impl<'de> Visitor<'de> for FieldsVisitor {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            // A model's arguments that did not parse are stored as a string.
            fn visit_str<E>(self, _: &str) -> Result<Self::Value, E> {
                Ok(Fields::default())
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Vec::with_capacity(12);
                while let Some(field) = map.next_entry()? {
                    fields.push(field);
                }
                Ok(Fields(fields))
            }
        }

        deserializer.deserialize_any(FieldsVisitor)
    }
}
