//! An event as tantivy sees it: only its terms. No text and no positions are stored.

use segue_search::{EventKind, Lexicon};
use tantivy::TantivyDocument;
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer, TokenizerManager};

/// One of the two fields that an event's terms can be in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TermField {
    /// What the user and the agent said. Repeats of a term are counted.
    Messages,
    /// Every other event.
    Others,
}

impl TermField {
    pub(super) const ALL: [Self; 2] = [Self::Messages, Self::Others];

    pub(super) fn of(kind: EventKind) -> Self {
        if kind.is_message() { Self::Messages } else { Self::Others }
    }

    pub(super) fn field(self) -> Field {
        Field::from_field_id(self as u32)
    }

    pub(super) fn detail(self) -> IndexRecordOption {
        match self {
            Self::Messages => IndexRecordOption::WithFreqs,
            Self::Others => IndexRecordOption::Basic,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Messages => "messages",
            Self::Others => "others",
        }
    }

    fn most_repeats(self) -> u8 {
        match self {
            Self::Messages => EventKind::Human.most_repeats(),
            Self::Others => EventKind::Result.most_repeats(),
        }
    }
}

pub(super) fn schema() -> Schema {
    let mut builder = Schema::builder();
    for field in TermField::ALL {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(field.name())
            .set_index_option(field.detail())
            .set_fieldnorms(false);
        builder.add_text_field(field.name(), TextOptions::default().set_indexing_options(indexing));
    }
    builder.build()
}

pub(super) fn tokenizers() -> TokenizerManager {
    let manager = TokenizerManager::new();
    for field in TermField::ALL {
        let tokenizer = TermTokenizer { most_repeats: field.most_repeats(), ..Default::default() };
        manager.register(field.name(), tokenizer);
    }
    manager
}

pub(super) fn document(kind: EventKind, text: &str) -> TantivyDocument {
    let mut document = TantivyDocument::with_capacity(text.len() + 16);
    document.add_text(TermField::of(kind).field(), text);
    document
}

/// Gives tantivy the terms that a [`Lexicon`] finds.
#[derive(Clone, Default)]
struct TermTokenizer {
    lexicon: Lexicon,
    most_repeats: u8,
    token: Token,
}

struct Stream<'a> {
    terms: Box<dyn Iterator<Item = &'a str> + 'a>,
    token: &'a mut Token,
}

impl Tokenizer for TermTokenizer {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.token.position = 0;
        Stream {
            terms: Box::new(self.lexicon.terms(text, self.most_repeats)),
            token: &mut self.token,
        }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some(term) = self.terms.next() else { return false };
        term.clone_into(&mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
