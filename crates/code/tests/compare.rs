//! A change inside a part is noticed, and one beside it is not.

use segue_code::{Anchor, Code, Comparison, Fingerprint, Unfound};

fn compare(anchor: &str, before: &str, after: &str) -> Comparison {
    let anchor = Anchor::parse(anchor);
    let code = |text: &str| Code::new(&anchor.path, text.as_bytes());
    let printed =
        code(before).fingerprint(&anchor).unwrap_or_else(|error| panic!("{anchor}: {error:?}"));
    code(after).compare(&printed)
}

/// In each, `11` is inside the symbol and `22` is outside.
const SAMPLES: &[(&str, &str)] = &[
    ("a.rs#total", "fn other() -> u8 { 22 }\nfn total() -> u8 { 11 }\n"),
    (
        "a.rs#Cart::total",
        "impl<T> Cart<T> { fn total() -> u8 { 11 } }\nimpl Tax { fn total() -> u8 { 22 } }",
    ),
    ("a.rs#Cart", "#[repr(align(11))]\n/// A cart.\nstruct Cart;\nimpl Tax { const A: u8 = 22; }"),
    ("a.rs#LIMIT", "const LIMIT: u8 = 11;\nconst OTHER: u8 = 22;"),
    (
        "a.py#total",
        "class Cart:\n    @cache(11)\n    def total(self):\n        pass\n    def other(self):\n        return 22\n",
    ),
    ("a.py#LIMIT", "LIMIT = 'a\\n11'\nOTHER = 22\n"),
    ("a.js#total", "export const total = async () => `${a} 11`;\nfunction other() { return 22; }"),
    ("a.js#total", "exports.total = function () { return 11; };\nexports.other = () => 22;"),
    ("a.ts#Cart.total", "class Cart { total(): number { return 11; } other = 22; }"),
    (
        "a.ts#total",
        "export function total(a: 11): void;\nexport function total(a: any) {}\ntype B = 22;",
    ),
    ("a.tsx#View", "export default function View() { return <p>11</p>; }\nconst b = 22;"),
    (
        "a.go#Cart.Total",
        "package a\nfunc (c *Cart) Total() int { return 11 }\nfunc (t Tax) Total() int { return 22 }\n",
    ),
    ("A.java#total", "class A { int total() { return 11; } int other = 22; }"),
    ("a.c#total", "static int *total(int a) { return 11; }\n#define B 22\n"),
    ("a.cpp#Cart::total", "int &Cart::total() { return 11; }\nint other() { return 22; }"),
    ("A.cs#Total", "namespace Shop { class A { int Total() => 11; int Other => 22; } }"),
    (
        "a.rb#Cart#total",
        "class Cart\n  def total\n    11\n  end\n  def other\n    22\n  end\nend\n",
    ),
    ("a.php#total", "<?php\nfunction total() { return 11; }\nfunction other() { return 22; }"),
    ("a.kt#total", "// total is gross\nval b = total(22)\nfun total(): Int {\n    return 11\n}\n"),
    ("a.kt#total", "fun total(\n    a: Int,\n): Int {\n    return 11\n}\nfun b() = 22\n"),
    ("Makefile#build", "all: build 22\nbuild:\n\tcc 11\n"),
    ("a.ex#total", "def total([]), do: 0\ndef total(a), do: 11\ndef b, do: total(22)\n"),
    (
        "a.sql#orders",
        "DROP TABLE orders;\nCREATE TABLE orders (\nid int(11)\n);\nSELECT 22 FROM orders;\n",
    ),
    ("a.yml#steps", "steps:\n- run: 11\nother: 22\n"),
    ("a.md#Install", "See Install 22.\n## Install\n### Linux\n11\n## Use\n22\n"),
    ("a.rs#Cart", "struct Cart;\nimpl Cart { fn a() { 11; } }\nfn b() { 22; }"),
    ("a.ts#A", "const b = 22;\n@Component({a: 11})\nexport class A {}\n"),
    ("a.cpp#total", "int b = 22;\ntemplate <int N = 11> int total() { return N; }"),
    ("a.c#b", "int c = 22;\nint a = 1, b = 11;"),
    ("a.js#timeout", "module.exports = { timeout: 11, other: 22 };"),
    ("a.go#B", "package a\nconst (\nA = iota + 11\nB\n)\nconst C = 22\n"),
    ("a.rb#QUERY", "QUERY = <<~SQL\n  select 11\nSQL\nOTHER = 22\n"),
    ("a.toml#server", "[server]\nport = 11\n[client]\nport = 22\n"),
    ("a.sql:2-3", "select 22;\nselect a\nfrom t11;\n"),
];

#[test]
fn only_the_named_part_counts() {
    for (anchor, text) in SAMPLES {
        assert_eq!(
            compare(anchor, text, &text.replace("11", "12")),
            Comparison::Changed,
            "{anchor}"
        );
        assert_eq!(compare(anchor, text, &text.replace("22", "23")), Comparison::Same, "{anchor}");
        let resaved = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        assert_eq!(compare(anchor, text, &resaved), Comparison::Same, "{anchor}");
    }
}

#[test]
fn comments_and_formatting_change_nothing() {
    let after =
        "// Sums.\nfunction total(\n  a,\n  b,\n) {\n  /* both */ return a + b + \"x\";\n}\n";
    assert_eq!(
        compare("a.js#total", "function total(a,b){return a+b+'x'}", after),
        Comparison::Same
    );
}

#[test]
fn a_change_that_looks_like_formatting_is_still_a_change() {
    let loop_with = "def f():\n  if a:\n    b()\n    c()\n";
    let loop_without = "def f():\n  if a:\n    b()\n  c()\n";
    for (anchor, before, after) in [
        ("a.py#f", loop_with, loop_without),
        ("a.py:1-4", loop_with, loop_without),
        ("a.py", loop_with, loop_without),
        ("a.py#f", "f = r.split(',')", "f = r.split(';')"),
        ("a.py#f", "f = (1,)", "f = (1)"),
        ("a.js#f", "const f = a.join(' ')", "const f = a.join('')"),
        ("a.js#f", "export const f = 1", "let f = 1"),
        ("a.go#F", "package a\nconst F = \",\"\n", "package a\nconst F = \";\"\n"),
        ("a.rs#f", "fn f() { vec![0; 5] }", "fn f() { vec![0, 5] }"),
        ("a.c#f", "void f() { if (x) g(); }", "void f() { if (x); g(); }"),
        ("A.java#F", "class A { private final int F = 1; }", "class A { public long F = 1; }"),
        ("A.cs#F", "class A { private const int F = 1; }", "class A { public long F = 1; }"),
    ] {
        assert_eq!(compare(anchor, before, after), Comparison::Changed, "{anchor}: {after}");
    }
}

#[test]
fn a_twin_does_not_stand_in() {
    assert_eq!(
        compare("a.py:2", "a:\n  ok\nb:\n  ok\n", "a:\n  no\nb:\n  ok\n"),
        Comparison::FewerCopies
    );
    assert_eq!(compare("a.py#A", "A = 3\nB = 3\n", "B = 3\n"), Comparison::Gone);
}

#[test]
fn a_symbol_may_be_renamed_removed_or_half_written() {
    let before = "fn total() -> u8 { 1 }\n";
    assert_eq!(
        compare("a.rs#total", before, "fn sum() -> u8 { 1 }"),
        Comparison::Renamed("sum".into())
    );
    assert_eq!(compare("a.rs#total", before, "fn sum() -> u8 { total() }"), Comparison::Gone);
    assert_eq!(compare("a.rs#total", before, "fn total( -> u8 { 1 }"), Comparison::Unparsable);
}

#[test]
fn what_is_not_there_gets_the_choices() {
    let code = Code::new("a.py", b"class A:\n  def f(): pass\nclass B:\n  def f(): pass\n");
    let error = |anchor| code.fingerprint(&Anchor::parse(anchor)).unwrap_err();
    assert_eq!(error("a.py#f"), Unfound::Ambiguous(vec!["A.f".into(), "B.f".into()]));
    assert_eq!(error("a.py#g"), Unfound::Symbol(["A", "A.f", "B", "B.f"].map(String::from).into()));
    for lines in ["a.py:0", "a.py:5", "a.py:3-2"] {
        assert_eq!(error(lines), Unfound::Lines(4));
    }
}

#[test]
fn deep_nesting_is_walked_without_recursion() {
    let text = format!("const a = {}1{};", "[".repeat(50_000), "]".repeat(50_000));
    assert_eq!(compare("a.js#a", &text, &text.replace('1', "2")), Comparison::Changed);
}

/// Users have prints stored. If this fails after a grammar's upgrade, raise the scheme.
#[test]
fn prints_stay_what_they_were() {
    let fingerprints = SAMPLES.iter().map(|(anchor, text)| {
        let anchor = Anchor::parse(anchor);
        let fingerprint = Code::new(&anchor.path, text.as_bytes())
            .fingerprint(&anchor)
            .unwrap()
            .fingerprint
            .unwrap();
        assert_eq!(Fingerprint::parse(&fingerprint.to_string()), Some(fingerprint));
        fingerprint.to_string()
    });
    assert_eq!(
        Code::new("", fingerprints.collect::<String>().as_bytes()).hash(),
        13_396_156_335_335_753_989
    );
}
