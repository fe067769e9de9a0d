//! Text from transcripts as markup. Nothing in it can become an element of its own, a script or a request.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use segue_handoff::{Piece, pieces};

use super::Visit;

/// Markdown as markup. HTML is shown as text, an image as its description, and a link only if it
/// leads to the web.
pub(super) fn markdown(text: &str) -> Markup {
    let mut links = Vec::new();
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::CodeBlock)),
            Event::Start(Tag::Image { .. }) => Some(Event::Text("[image: ".into())),
            Event::End(TagEnd::Image) => Some(Event::Text("]".into())),
            Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
                let is_web = link_type != LinkType::Email
                    && ["https://", "http://"].iter().any(|scheme| dest_url.starts_with(scheme));
                links.push(is_web);
                if is_web { Some(event) } else { None }
            }
            Event::End(TagEnd::Link) => {
                let is_web = links.pop()?;
                if is_web { Some(event) } else { None }
            }
            // An alignment would be an inline style.
            Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
            Event::SoftBreak => Some(Event::HardBreak),
            event => Some(event),
        });
    let mut markup = String::new();
    pulldown_cmark::html::push_html(&mut markup, events);
    PreEscaped(markup)
}

/// A handoff, line for line, with each pointer as a link.
pub(super) fn document(markdown: &str, own: &str, visit: &Visit<'_>) -> Markup {
    let inline = |text: &str| {
        html! {
            @for piece in pieces(text) {
                @match piece {
                    Piece::Plain(text) => (text),
                    Piece::Strong(text) => strong { (text) },
                    Piece::Quoted(text) => q { (text) },
                    Piece::Code(text) => code { (text) },
                    Piece::Pointer { text, session, line } => a.pointer href=(visit.pointer_link(session.unwrap_or(own), line)) { (text) },
                }
            }
        }
    };
    html! {
        div.document {
            @for line in markdown.lines().filter(|line| !line.is_empty()) {
                @match line.split_once(' ').unwrap_or_default() {
                    ("#", title) => p.quiet { (title) },
                    ("##", heading) => h2 { (inline(heading)) },
                    (">", quoted) => blockquote { (quoted) },
                    ("-", item) => p.item { (inline(item)) },
                    ("", part) => p.part { (inline(part)) },
                    _ => p { (inline(line)) },
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_markup_comes_of_any_text() {
        for (text, markup) in [
            ("**a** <b onclick=x>", "<p><strong>a</strong> &lt;b onclick=x&gt;</p>"),
            ("<script>x</script>", "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>"),
            ("![a](https://example.com/a.png)", "<p>[image: a]</p>"),
            (
                "[a](javascript:x) [b](/memory) [c](//example.com) <d@example.com>",
                "<p>a b c d@example.com</p>",
            ),
            ("[a](https://example.com/\"x)", "<p><a href=\"https://example.com/%22x\">a</a></p>"),
            ("```notice\na\n```", "<pre><code>a\n</code></pre>"),
        ] {
            assert_eq!(super::markdown(text).into_string().trim(), markup);
        }
    }
}
