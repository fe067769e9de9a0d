//! An event as a document: its terms, and its card in columns. No text is stored.

use segue_search::{DocumentMetadata, EventKind, Lexicon};
use segue_session::Line;
use tantivy::TantivyDocument;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer, TokenizerManager};

/// Messages, whose terms are counted.
pub(super) const SAID: Field = Field::from_field_id(0);
/// Every other event.
pub(super) const DONE: Field = Field::from_field_id(1);
pub(super) const SESSION: Field = Field::from_field_id(2);

/// The fields from [`SESSION`] on.
pub(super) const COLUMNS: [&str; 7] =
    ["session", "event", "message", "line", "shape", "time", "hash"];

const EVENT_KIND_BITS: u32 = 3;

pub(super) fn schema() -> Schema {
    let mut builder = Schema::builder();
    for (name, detail) in
        [("said", IndexRecordOption::WithFreqs), ("done", IndexRecordOption::Basic)]
    {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(name)
            .set_index_option(detail)
            .set_fieldnorms(false);
        builder.add_text_field(name, TextOptions::default().set_indexing_options(indexing));
    }
    builder.add_u64_field(COLUMNS[0], FAST | INDEXED);
    COLUMNS[1..].iter().for_each(|name| _ = builder.add_u64_field(name, FAST));
    builder.build()
}

pub(super) fn tokenizers() -> TokenizerManager {
    let manager = TokenizerManager::default();
    for (name, event_kind) in [("said", EventKind::Human), ("done", EventKind::Result)] {
        manager.register(name, Terms { most: event_kind.most_repeats(), ..Terms::default() });
    }
    manager
}

pub(super) fn document(metadata: &DocumentMetadata, text: &str) -> TantivyDocument {
    let mut document = TantivyDocument::with_capacity(text.len() + 100);
    document.add_text(if metadata.event_kind.is_message() { SAID } else { DONE }, text);
    let shape = u64::from(metadata.length) << EVENT_KIND_BITS | metadata.event_kind as u64;
    let wide = u64::from;
    let values = [
        wide(metadata.session),
        wide(metadata.event),
        wide(metadata.message),
        wide(metadata.line.0),
        shape,
        wide(metadata.time),
        wide(metadata.hash),
    ];
    for (id, value) in (SESSION.field_id()..).zip(values) {
        document.add_u64(Field::from_field_id(id), value);
    }
    document
}

pub(super) fn metadata(
    [session, event, message, line, shape, time, hash]: [u64; COLUMNS.len()],
) -> DocumentMetadata {
    DocumentMetadata {
        session: session as u32,
        event: event as u32,
        message: message as u32,
        line: Line(line as u32),
        event_kind: *EventKind::ALL
            .get(shape as usize % (1 << EVENT_KIND_BITS))
            .unwrap_or(&EventKind::Notice),
        length: (shape >> EVENT_KIND_BITS) as u32,
        time: time as u32,
        hash: hash as u32,
    }
}

#[derive(Clone, Default)]
struct Terms {
    lexicon: Lexicon,
    most: u8,
    token: Token,
}

struct Stream<'a> {
    terms: Box<dyn Iterator<Item = &'a str> + 'a>,
    token: &'a mut Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.token.position = 0;
        Stream { terms: Box::new(self.lexicon.terms(text, self.most)), token: &mut self.token }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        self.token.text.clear();
        self.terms.next().map(|term| self.token.text.push_str(term)).is_some()
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
