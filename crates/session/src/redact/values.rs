//! Tells a secret from what else can follow a secret's name: code, references, paths and prose.
//!
//! Each test is given the match up to the value, the value, and the text after it.

pub(super) fn always(_: &str, _: &str, _: &str) -> bool {
    true
}

/// Whether the value in `NAME=value` is a secret. With a name in capitals it is hardly ever code.
pub(super) fn is_set_secret(before: &str, value: &str, _: &str) -> bool {
    let name = name_in(before);
    let describes = [
        "_FILE",
        "_PATH",
        "_DIR",
        "_URL",
        "_URI",
        "_ID",
        "_NAME",
        "_TTL",
        "_LENGTH",
        "_LIMIT",
        "_COUNT",
        "_TYPE",
        "_HEADER",
        "_REGEX",
        "_SECONDS",
        "_ENDPOINT",
        "_ENABLED",
        "_EXPIRY",
        "_EXPIRES_IN",
        "_PREFIX",
        "_SIZE",
    ];
    !describes.iter().any(|ending| name.ends_with(ending))
        && !is_placeholder(value)
        && !is_code(value)
        && !is_path(value)
}

/// Tells `password: abc` from code such as `password: String` or `token = next_token`.
pub(super) fn is_assigned_secret(before: &str, value: &str, after: &str) -> bool {
    let name = name_in(before).to_ascii_lowercase();
    let is_word_for_success =
        name == "pass" && (before.contains(':') || value.starts_with(|c: char| c.is_ascii_digit()));
    let is_position = before.ends_with(':')
        && value.starts_with(|c: char| c.is_ascii_digit())
        && value.contains(':');
    let is_other_key = name.ends_with("_key")
        && is_identifier(value)
        && value.contains('_')
        && !name.contains("secret");
    let is_public =
        name.ends_with("public_key") || name.ends_with("pwd") && value.contains(['/', '\\']);
    if is_word_for_success || is_position || is_other_key || is_public || is_placeholder(value) {
        return false;
    }
    if before.ends_with(['"', '\'', '`']) {
        return true;
    }
    if is_code(value) || is_path(value) || value.starts_with(['=', ':', '>', '&', '[', '(', '|']) {
        return false;
    }
    let word = value.trim_end_matches([')', '}', '.']);
    let is_argument = is_identifier(word) && after.starts_with(',');
    let is_setting = !before.contains([' ', ':']) && !is_argument;
    // A lone word in a configuration file is the value itself, where in code it names another.
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r']) || after.starts_with(" #");
    let names_itself = word
        .to_ascii_lowercase()
        .replace('_', "")
        .ends_with(&name.rsplit(['.', '-']).next().unwrap_or("").replace('_', ""));
    let is_lone_word = ends_line && !names_itself && (!name.ends_with("token") || word.len() >= 16);
    !is_identifier(word) || (is_setting && !(names_itself && value.ends_with(')'))) || is_lone_word
}

fn name_in(before: &str) -> &str {
    before
        .split(['=', ':', ' ', '"', '\'', '\\', '*'])
        .find(|word| !matches!(*word, "" | "ENV"))
        .unwrap_or(before)
}

/// Whether the value is a call, an index, or a field of one of the objects that programs keep
/// settings in.
fn is_code(value: &str) -> bool {
    const OBJECTS: [&str; 18] = [
        "self", "this", "process", "os", "env", "config", "cfg", "settings", "args", "options",
        "opts", "secrets", "var", "req", "request", "params", "user", "import",
    ];
    let name = value
        .split(|c: char| !(c.is_ascii_alphanumeric() || "_.:".contains(c)))
        .next()
        .unwrap_or(value);
    let is_applied =
        name.starts_with(char::is_alphabetic) && value[name.len()..].starts_with(['(', '[', '<']);
    is_applied
        || name
            .split_once('.')
            .is_some_and(|(object, _)| OBJECTS.contains(&object) || object.len() == 1)
}

/// Whether the value is a path. Base64 has slashes too, but also capitals, and no dots.
fn is_path(value: &str) -> bool {
    let is_plain = || value.contains('.') || !value.contains(|c: char| c.is_ascii_uppercase());
    value.starts_with("./")
        || value.starts_with("~/")
        || (value.starts_with('/') && value[1..].contains(['/', '.']) && is_plain())
}

/// Letters joined as in `self.apiKey` or `next_token`.
pub(super) fn is_identifier(value: &str) -> bool {
    value.len() <= 40 && value.chars().all(|c| c.is_ascii_alphabetic() || "_.:?".contains(c))
}

/// Says where the secret is, as `$TOKEN` and `<password>` do.
pub(super) fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.chars().all(|c| c.is_ascii_alphabetic() || "_:".contains(c))
    });
    is_variable
        || value.starts_with(['{', '<', '…'])
        || (value.starts_with('%') && value.ends_with('%'))
        || !value.contains(char::is_alphanumeric)
}

/// A reference, a type or a word of prose.
pub(super) fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 26] = [
        "true",
        "false",
        "null",
        "nil",
        "none",
        "undefined",
        "str",
        "string",
        "int",
        "bool",
        "boolean",
        "number",
        "any",
        "bytes",
        "required",
        "optional",
        "await",
        "new",
        "token",
        "the",
        "a",
        "to",
        "is",
        "or",
        "and",
        "flag",
    ];
    let word = value.trim_end_matches([')', '}', '.', ':']);
    is_reference(value) || WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}
