//! Which HTTP requests change something on another machine, and what their replies say of that.

use segue_session::{pattern, prefiltered};

use super::classify::name_parts;
use super::program::{has, operands, program, value_of};
use super::signs::line_at;

/// The last words of paths to which a question is posted: searches, sign-ins and language models.
const QUESTIONS: &str = "search msearch query queries count lookup resolve validate verify check preview \
    render markdown list get info describe token login auth oauth completions embeddings responses \
    tokenize rerank predict generate translate";

/// The endings of hosts that are this machine, its network, or only examples.
const LOCAL_ENDINGS: [&str; 5] = [".localhost", ".local", ".internal", ".test", ".invalid"];

/// A request that asks for a change.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// It is a POST, which many services also take for questions.
    pub(crate) may_only_ask: bool,
    /// The client's exit code is 0 only if the server accepted it.
    pub(crate) exits_with_status: bool,
}

/// What `curl`, `wget`, HTTPie or PowerShell sends, if that writes to a host that is named and not local.
pub(crate) fn sent_by(words: &[String]) -> Option<Request> {
    let has_flag =
        |flags: &[&str]| words.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag)));
    let (method, has_body, exits_with_status) = match &*program(words) {
        "curl" if has(words, &["--get"]) || has_short_flag(words, 'G') => return None,
        "curl" => (
            if has(words, &["-T", "--upload-file"]) { Some("PUT") } else { curl_method(words) },
            has_flag(&["-d", "--data", "--json", "-F", "--form"]),
            has_flag(&["--fail"]) || has_short_flag(words, 'f'),
        ),
        "wget" => (flag_value(words, "--method"), has_flag(&["--post-data", "--post-file"]), true),
        "http" | "https" | "xh" => {
            let method = operands(words)[0];
            let is_field = |word: &String| {
                word.split_once('=').is_some_and(|(name, value)| {
                    !name.contains(['/', '-']) && !value.starts_with('=')
                })
            };
            let is_method = method.bytes().all(|byte| byte.is_ascii_uppercase());
            let method = if is_method { Some(method) } else { None };
            (method, words.iter().any(is_field), has_flag(&["--check-status"]))
        }
        "invoke-restmethod" | "invoke-webrequest" => (value_of(words, &["-Method"]), false, false),
        _ => return None,
    };
    let method = method.unwrap_or(if has_body { "POST" } else { "GET" }).to_ascii_uppercase();
    let mut operands = words.windows(2).filter(|pair| !takes_address(&pair[0]));
    let (host, path) = operands.find_map(|pair| address(&pair[1]))?;
    let may_only_ask = method == "POST";
    let writes = if may_only_ask {
        !only_asks(path, words)
    } else {
        matches!(&*method, "PUT" | "PATCH" | "DELETE")
    };
    if !writes || !is_remote(host) {
        return None;
    }
    Some(Request { may_only_ask, exits_with_status })
}

/// Whether a `gh api` call changes something. It posts as soon as it is given a field, and GraphQL
/// posts its questions too.
pub(super) fn api_writes(words: &[String]) -> bool {
    if has(words, &["graphql"]) {
        let mut queries = words.iter().filter_map(|word| word.strip_prefix("query="));
        return queries.any(|query| query.trim_start().starts_with("mutation"));
    }
    let is_question = |word: &String| {
        let path = word.trim_start_matches('/');
        path == "markdown" || path.starts_with("search/") || path.ends_with("/generate-notes")
    };
    let writes = match flag_value(words, "--method").or_else(|| flag_value(words, "-X")) {
        Some(method) => !["GET", "HEAD"].iter().any(|read| method.eq_ignore_ascii_case(read)),
        None => has(words, &["-f", "-F", "--field", "--raw-field", "--input"]),
    };
    writes && !words.iter().any(is_question)
}

/// The last HTTP status in what a client printed, with its line. A bare number counts only where
/// the command asks for the code.
pub(crate) fn status<'a>(words: &[String], output: &'a str) -> Option<(u16, &'a str)> {
    let found = if words.iter().any(|word| word.contains("%{http_code}")) {
        pattern!(r"(?-u)(?:\A|(?u:[^0-9A-Za-z.]))[2-5]\d\d\s*\z").find(output)?
    } else {
        prefiltered!(
            "http|returned error",
            r"(?m-u)^(?:< )?HTTP/[\d.]+ [2-5]\d\d|^HTTP request sent, [ -~]*\.\.\. [2-5]\d\d|returned error: [45]\d\d"
        )
        .find_iter(output)
        .last()?
    };
    let matched = found.as_str().trim_end();
    let code = matched.get(matched.len() - 3..)?.parse().ok()?;
    Some((code, line_at(output, found.start() + matched.len())))
}

/// The value of a flag, whether it follows as a word, after `=`, or at once.
fn flag_value<'a>(words: &'a [String], flag: &str) -> Option<&'a str> {
    value_of(words, &[flag]).or_else(|| {
        words.iter().find_map(|word| Some(word.strip_prefix(flag)?.trim_start_matches('=')))
    })
}

/// Whether the letter is among single-letter flags that are written together, as in `-fsS`.
fn has_short_flag(words: &[String], letter: char) -> bool {
    let mut groups = words.iter().filter_map(|word| word.strip_prefix('-'));
    groups.any(|group| group.contains(letter) && group.chars().all(|c| "fsSLkivGX".contains(c)))
}

fn curl_method(words: &[String]) -> Option<&str> {
    let group = words.iter().find(|word| word.starts_with('-') && word.ends_with('X'));
    flag_value(words, "--request").or_else(|| flag_value(words, group.map_or("-X", String::as_str)))
}

/// Whether a flag's value may be another URL than the one that is asked.
fn takes_address(flag: &str) -> bool {
    matches!(flag, "-e" | "--referer" | "-x" | "--proxy" | "-d") || flag.starts_with("--data")
}

/// The host and the path of a URL.
fn address(word: &str) -> Option<(&str, &str)> {
    let rest = word.strip_prefix("https://").or_else(|| word.strip_prefix("http://"))?;
    let rest = rest.split(['?', '#']).next()?;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    Some((authority.rsplit('@').next()?.split(':').next()?, path))
}

fn is_remote(host: &str) -> bool {
    match host.parse::<std::net::Ipv4Addr>() {
        Ok(ip) => {
            !(ip.is_loopback() || ip.is_private() || ip.is_link_local() || ip.is_unspecified())
        }
        Err(_) => {
            host.contains('.')
                && !host.contains('$')
                && !LOCAL_ENDINGS.iter().any(|ending| host.ends_with(ending))
        }
    }
}

/// Whether a POST plainly changes nothing.
fn only_asks(path: &str, words: &[String]) -> bool {
    let mentions = |sign: &str| words.iter().any(|word| word.contains(sign));
    if mentions("jsonrpc") {
        return !mentions("\"send") && !mentions("_send");
    }
    if path.contains("graphql") {
        return !mentions("mutation");
    }
    let last = path.rsplit('/').find(|part| !part.is_empty()).unwrap_or_default();
    let is_question = |part: &String| QUESTIONS.split_whitespace().any(|word| word == part);
    name_parts(last).iter().any(is_question)
}
