//! Reads the reply of an MCP tool. Many servers report a failure in a reply that is not marked as one.

use segue_session::pattern;

/// Whether the reply itself says that the call failed.
pub(crate) fn reports_failure(reply: &str) -> bool {
    let reply = reply.trim_start();
    if reply.starts_with('{') {
        let field = pattern!(
            r#"(?i-u)"(?:ok|success|successful|succeeded)":\s*false|"is_?error":\s*true"#,
            r#"|"errors?":\s*(?:true|"(?u:[^"])|[\[{]\s*["{\d])"#,
            r#"|"status(?:_?code)?":\s*"?(?:[45]\d\d|error)["\s,}]"#,
        );
        return field.find_iter(reply).any(|found| depth(&reply[..found.start()]) == 1);
    }
    let opening = pattern!(
        r"(?i-u)\A(?u-i:[^0-9a-zA-Z]){0,4}(?:(?:\w+ ){0,2}\w*(?:error|exception)(?: -?\d+)?:|error (?:[a-z]+ing|while|from)\b",
        r"|(?:failed|unable) to |could not |(?:request|operation) failed|(?:permission|access) denied|unauthorized|forbidden",
        r"|(?:HTTP[/\d.]* )?[45]\d\d:? (?:bad|unauthorized|forbidden|not|conflict|unprocessable|too many|internal|service|gateway)\b)",
    );
    // A reply may echo what was written, as in "Created issue: ..." or "Resolved TypeError: ...".
    let is_report = |opening: &str| {
        let first = opening.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        !opening.ends_with(':') || !first.ends_with("ed") || first.starts_with("un")
    };
    opening.find(reply).is_some_and(|found| is_report(found.as_str()))
}

/// How many objects and lists are open at the end of this start of a JSON text.
fn depth(json: &str) -> i32 {
    let mut depth = 0;
    let mut in_string = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    depth
}
