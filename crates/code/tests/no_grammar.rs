//! A build without the rarer grammars says that it cannot tell, and calls nothing changed.

#![cfg(not(feature = "all-grammars"))]

use segue_code::{Anchor, Code, Comparison, Fingerprint, Unfound};

#[test]
fn a_symbol_without_its_grammar_is_neither_printed_nor_judged() {
    let code = Code::new("cart.rb", b"def total\n  1\nend\n");
    let symbol = Anchor::parse("cart.rb#total");
    assert_eq!(code.fingerprint(&symbol), Err(Unfound::NoGrammar));

    let from_a_full_build = Anchor { fingerprint: Fingerprint::parse("1.a.b.0.1"), ..symbol };
    assert_eq!(code.compare(&from_a_full_build), Comparison::NoGrammar);
    assert!(code.fingerprint(&Anchor::parse("cart.rb:1-3")).is_ok());
}
