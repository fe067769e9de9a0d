//! Removes secrets from text, by their known shapes and by what stands around them.
//!
//! Entropy is not used: it misses keys with plain bodies, and eats hashes and identifiers.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

/// Stands where a secret was.
pub const REDACTED: &str = "[REDACTED]";

/// The text with each secret replaced by [`REDACTED`].
pub fn redact(text: &str) -> Cow<'_, str> {
    let lowered = text.to_ascii_lowercase();
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for (shape, compiled) in SHAPES.iter().zip(&COMPILED) {
        if shape.hints.iter().any(|hint| lowered.contains(hint)) {
            let found = compiled.get_or_init(|| compile(shape)).captures_iter(text.as_bytes());
            secrets.extend(found.filter_map(|captures| secret_in(shape, text, &captures)));
        }
    }
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_unstable_by_key(|secret| secret.start);
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= done {
            kept.push_str(&text[done..secret.start]);
            kept.push_str(REDACTED);
        }
        done = done.max(secret.end);
    }
    Cow::Owned(kept + &text[done..])
}

struct Shape {
    /// One of these is in every match, in lower case. Without one the pattern is not even compiled.
    hints: &'static [&'static str],
    /// The last group that matched is the secret. `VALUE` stands for [`VALUE`].
    pattern: &'static str,
    /// Given the text of the match before the secret, the secret and the text after it.
    is_secret: fn(&str, &str, &str) -> bool,
    /// Texts, each with the secret that this shape must take out of it.
    #[cfg_attr(not(test), expect(dead_code))]
    samples: &'static [(&'static str, &'static str)],
}

/// A value in quotes, in quotes that are themselves escaped, or bare.
const VALUE: &str =
    r#"(?:\\"([^"\\\n]+)\\"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|["']?([^\s"'`,;\\]+))"#;

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

const SHAPES: [Shape; 11] = [
    Shape {
        hints: &["private key"],
        // With no END line, as in cut output, the key runs as far as it looks like one.
        pattern: r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?s:.)*?-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|(?:(?:\s|\\[nr])+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: [^\n]*))*))",
        is_secret: always,
        samples: &[
            ("-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----", "MIIB"),
            ("-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA", "b3BlbnNz"),
        ],
    },
    Shape {
        hints: &["private key"],
        pattern: r"((?:[A-Za-z0-9+/=]{16,}\r?\n)+(?:[A-Za-z0-9+/=]+\r?\n)?-----END [A-Z0-9 ]*PRIVATE KEY-----)",
        is_secret: always,
        samples: &[("b3BlbnNzaC1rZXktdjEAAAAA\nAA==\n-----END PRIVATE KEY-----", "b3BlbnNz")],
    },
    Shape {
        hints: &["eyj"],
        pattern: r"(eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*){1,3})",
        is_secret: always,
        samples: &[("got eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2lnbmVk back", "c2lnbmVk")],
    },
    Shape {
        hints: &[
            "sk-",
            "k_live_",
            "k_test_",
            "whsec_",
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "_pat_",
            "glpat-",
            "glrt-",
            "gldt-",
            "xox",
            "xapp-",
            "akia",
            "asia",
            "aiza",
            "ya29.",
            "gocspx-",
            "npm_",
            "pypi-",
            "hf_",
            "sg.",
            "_v1_",
            "shp",
            "dapi",
            "gsk_",
            "xai-",
            "pplx-",
            "r8_",
            "lin_api_",
            "ntn_",
            "sbp_",
            "sb_secret_",
            "hvs.",
            "age-secret-key-",
            "sntry",
            "tskey-",
            "glsa_",
            "pmak-",
            "atatt",
            "figd_",
            "dp.pt.",
            "dp.st.",
            "pscale_",
        ],
        pattern: concat!(
            r"(?:\b|\\[nrt]|%[0-9A-F]{2})(sk-(?:ant|proj|svcacct|admin|or)-[\w-]{12,}|sk-[\w-]*[A-Za-z0-9]{16}[\w-]*",
            r"|[sr]k_(?:live|test)_\w{10,}|whsec_[\w+/=]{16,}|gh[pousr]_\w{16,}|(?:github|dckr)_pat_[\w-]{16,}",
            r"|gl(?:pat|rt|dt)-[\w.-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b",
            r"|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|pypi-AgE[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}",
            r"|(?:npm|hf|gsk|r8|lin_api|ntn|sbp|do[por]_v1|shp(?:at|ss|ca|pa))_[A-Za-z0-9]{24,}",
            r"|(?:xai|pplx)-[A-Za-z0-9]{32,}|dapi[0-9a-f]{32}|AGE-SECRET-KEY-1[A-Z0-9]{20,}",
            r"|(?:sb_secret_|hvs\.|sntry[su]_|tskey-|glsa_|PMAK-|ATATT|figd_|dp\.[ps]t\.|pscale_(?:tkn|pw)_)[\w=.-]{20,})",
        ),
        is_secret: always,
        samples: &[
            (concat!("ghp", "_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"), "aaaa"),
            (concat!("use sk", "-ant-api03-made-up-made-up now"), "made-up"),
            (concat!(r"a\nAKIA", "AAAABBBBCCCCDDDD"), "BBBB"),
            (concat!("xox", "b-1111-2222-madeup"), "madeup"),
            (concat!("sk", "_live_madeupmadeup"), "madeup"),
        ],
    },
    Shape {
        hints: &["hooks.slack.com", "/api/webhooks/"],
        pattern: r"(?:hooks\.slack\.com/[a-z]+/|discord(?:app)?\.com/api/webhooks/)([\w/-]{16,})",
        is_secret: always,
        samples: &[("https://hooks.slack.com/services/T0/B0/madeupmadeup", "madeup")],
    },
    Shape {
        hints: &["authorization", "bearer", "cookie"],
        pattern: r#"(?i)authorization\\?["']?\]?[ \t]*[:=][ \t]*\\?["'`]?(?:[a-z]+[ \t]+([\w.~+/=:-]+)|([\w.~+/=-]{12,}))|\bbearer[ \t]+([\w.~+/=-]{16,})|\bcookie:[ \t]*([\w.-]+=[^\n"']+)"#,
        is_secret: |before, value, _| {
            let before = before.trim_end().to_ascii_lowercase();
            let has_scheme = ["bearer", "basic", "token"].iter().any(|word| before.ends_with(word));
            !is_placeholder(value) && (has_scheme || !is_identifier(value))
        },
        samples: &[
            ("curl -H 'Authorization: Bearer abc123'", "abc123"),
            (r#"{"Authorization": "Basic dXNlcjpwdw=="}"#, "dXNlcjpwdw"),
            ("Cookie: sid=31d4d96e407a; theme=dark", "31d4d96e"),
        ],
    },
    Shape {
        hints: &["://"],
        pattern: r#"://[^\s/:@"']*:([^\s/"']+)@|://([A-Za-z0-9_-]{20,})@|[?&](?i:key|sig|signature|x-amz-signature)=([\w%+/=-]{16,})"#,
        is_secret: |_, value, _| !is_reference(value),
        samples: &[
            ("postgres://app:p@ss1@db.example.com/shop", "ss1"),
            ("redis://:hunter2@localhost", "hunter2"),
            ("https://0123456789abcdef01234567@example.com/r.git", "0123456789"),
        ],
    },
    Shape {
        hints: &["pass", "pwd", "secret", "token", "key", "credential", "_auth"],
        pattern: r#"(?i)[\w.-]*(?:pass(?:word|wd|phrase)|[_.-]pass|\bpass|pwd|secret(?:[_-]?key(?:_base)?)?|token|(?:api|access|private|account|signing|encryption|master|license|auth|client|app|role)[_-]?key|(?-i:_KEY)|credentials?|_auth)(?:_?\d|_(?:prod|dev|live|test))?\\?["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*VALUE"#,
        is_secret: is_assigned_secret,
        samples: &[
            ("export DB_PASSWORD=abc", "abc"),
            ("STRIPE_KEY='x1 y2'", "y2"),
            ("password: letmein\n", "letmein"),
            (r#"{"client_secret": "s3"}"#, "s3"),
            (r#"-d "{\"apiKey\":\"k9\"}""#, "k9"),
            ("https://example.com/?access_token=t0k3n", "t0k3n"),
            ("Server=db;Pwd=hunter;", "hunter"),
            ("X-Api-Key: 12ab34cd", "12ab34cd"),
            ("password = hunter2", "hunter2"),
            ("--token=abcdef", "abcdef"),
        ],
    },
    Shape {
        hints: &["pass", "secret", "token", "api key"],
        pattern: r#"(?i)\b(?:password|passphrase|secret|token|api key) (?:is|was|to):? VALUE"#,
        is_secret: |_, value, _| {
            value.len() >= 6 && value.contains(|c: char| c.is_ascii_digit()) && !is_reference(value)
        },
        samples: &[("the admin password is hunter22 for now", "hunter22")],
    },
    Shape {
        hints: &["-pass", "-token", "-secret", "-api-key", "_access_key"],
        pattern: r"(?:(?:^|\s)--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|token|secret|api-key)|\bset aws_secret_access_key)[ \t]+VALUE",
        is_secret: |_, value, _| !value.starts_with('-') && !is_placeholder(value),
        samples: &[("deploy --db-password hunter2 --yes", "hunter2")],
    },
    Shape {
        hints: &[
            "mysql",
            "mariadb",
            "sshpass",
            "login",
            "mongo",
            "redis-cli",
            "curl",
            "sqlcmd",
            "sudo -s",
        ],
        pattern: r#"(?:\b(?:mysql\w*|mariadb)\b[^\n|;&]*? -p|\bsshpass -p ?|\b(?:(?:docker|podman|az|oc|registry) login|mongo\w*)\b[^\n|;&]*? -p |\bredis-cli\b[^\n|;&]*? -a |\bsqlcmd\b[^\n|;&]*? -P |\bcurl\b(?:[^\n|;&]|\\\n)*? (?:-u ?|--user[ =])["']?[^\s:]*:)VALUE|\becho ["']?([^\s"']+)["']? *\| *sudo -S"#,
        is_secret: |_, value, _| !is_reference(value),
        samples: &[
            ("mysql -u root -phunter2 shop", "hunter2"),
            ("sshpass -p 'hunter 2' ssh box", "hunter"),
            ("docker login -u dev -p hunter2", "hunter2"),
            ("curl -s -u 'dev:hunter2' https://example.com", "hunter2"),
            ("echo hunter2 | sudo -S true", "hunter2"),
        ],
    },
];

fn compile(shape: &Shape) -> Regex {
    // As Unicode patterns these take a hundred times longer to compile.
    let pattern = shape.pattern.replace("VALUE", VALUE);
    RegexBuilder::new(&pattern).unicode(false).build().expect("each shape is tested on its samples")
}

fn secret_in(shape: &Shape, text: &str, captures: &Captures<'_>) -> Option<Range<usize>> {
    let (whole, secret) = (captures.get(0)?, captures.iter().flatten().last()?);
    let value = text.get(secret.range())?;
    let (before, after) = (text.get(whole.start()..secret.start())?, &text[secret.end()..]);
    (!value.starts_with(REDACTED) && (shape.is_secret)(before, value, after))
        .then(|| secret.range())
}

fn always(_: &str, _: &str, _: &str) -> bool {
    true
}

/// Tells `PASSWORD=abc` from code such as `password: String` or `token = next_token`.
fn is_assigned_secret(before: &str, value: &str, after: &str) -> bool {
    let name = before.split(['=', ':', ' ', '"', '\'', '\\']).next().unwrap_or(before);
    let lowered = name.to_ascii_lowercase();
    let is_harmless_name = ["PWD", "OLDPWD", "PASS", "Pass", "pass"].contains(&name)
        && (before.contains(':') || value.contains(['/', '\\']))
        || ["public_key", "primary_key", "cache_key", "sort_key"]
            .iter()
            .any(|end| lowered.ends_with(end));
    if is_harmless_name || is_placeholder(value) {
        return false;
    }
    if before.ends_with(['"', '\'']) {
        return true;
    }
    let is_path =
        value.starts_with(['/', '~']) && value.len() < 80 && value[1..].contains(['/', '.'])
            || value.starts_with("./");
    let is_expression = value.starts_with(['=', ':', '>', '&', '[', '(', '!', '|'])
        || value.find(['(', '<', '[']).is_some_and(|open| is_identifier(&value[..open]));
    if is_path || is_expression {
        return false;
    }
    let is_setting =
        !before.contains([' ', ':']) || !name.contains(|c: char| c.is_ascii_lowercase());
    let value = value.trim_end_matches([')', '}', '.']);
    let is_name = is_identifier(value) && value.contains('.');
    // A lone word in a configuration file is the value itself, where in code it names another.
    let ends_line = after.is_empty() || after.starts_with(['\n', '\r']);
    let is_word =
        ends_line && !value.contains('_') && !lowered.contains(&value.to_ascii_lowercase());
    let is_password = ["pass", "pwd", "secret"].iter().any(|word| lowered.contains(word));
    !is_name && (is_setting || !is_identifier(value) || (is_password && is_word))
}

/// Letters joined as in `self.apiKey` or `next_token`.
fn is_identifier(value: &str) -> bool {
    value.len() <= 40 && value.chars().all(|c| c.is_ascii_alphabetic() || "_.:?".contains(c))
}

/// Says where the secret is, as `$TOKEN` and `<password>` do.
fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.chars().all(|c| c.is_ascii_alphabetic() || "_:".contains(c))
    });
    is_variable
        || value.starts_with(['{', '<', '…'])
        || (value.starts_with('%') && value.ends_with('%'))
        || value.chars().all(|c| "*.".contains(c))
}

/// A reference, a type or a word of prose.
fn is_placeholder(value: &str) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_catches_its_samples() {
        for shape in &SHAPES {
            for (text, secret) in shape.samples {
                let own = compile(shape)
                    .captures(text.as_bytes())
                    .and_then(|c| secret_in(shape, text, &c));
                assert!(own.is_some_and(|range| text[range].contains(secret)), "{text}");
                let redacted = redact(text);
                assert!(!redacted.contains(secret), "{redacted}");
                assert_eq!(redact(&redacted), redacted);
            }
        }
    }

    #[test]
    fn only_the_secret_goes() {
        assert_eq!(
            redact("psql postgres://app:pw@db/shop -c x"),
            "psql postgres://app:[REDACTED]@db/shop -c x"
        );
        assert_eq!(redact("API_KEY=\"größe\" make"), "API_KEY=\"[REDACTED]\" make");
    }

    #[test]
    fn identifiers_hashes_paths_and_code_survive() {
        for text in [
            "commit 98f9e8324b17cb4b06b79272775f8ed02ec071e5 in 019eecb9-cc3a-73c2-814a-dd4f8ced7545",
            "src/auth/token_store/refresh_token.rs:12:5 and task-management-dashboard-component",
            "fn login(password: String, token: &str) -> Option<Token>",
            "let token = next_token; const apiKey = process.env.API_KEY;",
            "password = get_password(user)\nif token == other {",
            "self.password = password\n",
            "export GITHUB_TOKEN=$(gh auth token) API_KEY=${API_KEY} PWD=/home/dev/shop",
            "--- PASS: TestRefresh (0.00s)\nmax_tokens: 4096",
            "Token::Word and SyntaxError: Unexpected token: identifier",
            "git@github.com:acme/shop.git ssh://git@example.com:22/shop http://localhost:3000/@acme",
            "docker login --password-stdin; mkdir -p a/b; mysql -u root -p shop",
            "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key.json",
            "the password is stored in the keychain; Authorization: Bearer $TOKEN",
            "pip install sk-learn npm_config_registry hf_hub_download",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
