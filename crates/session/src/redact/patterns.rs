//! The places where a protocol, a file or a program expects a secret, each beside its samples.

use std::sync::OnceLock;

use regex_automata::meta::Regex;

use super::shape::{Shape, has_both_cases, is_among, is_masked, is_random, runs};
use super::values::continuation;
use super::{Secret, compile, line_at};

pub(super) const PRIVATE_KEY: &str = "private key";

/// One place for a secret, and how it is found.
pub(super) struct SecretPattern {
    kind: &'static str,
    /// The prefilter literals, in lower case. Every match holds one, and without one the regex is
    /// not even compiled.
    pub(super) literals: &'static [&'static str],
    /// Every match also holds this. It spares the regex most lines, where the literals are common.
    mark: Option<char>,
    /// The regular expression, in which the [`FRAGMENTS`] are filled in. The last group that matched
    /// is the secret.
    regex: &'static str,
    /// A match may run over a line's end. Other patterns are tried only on the lines with a literal.
    spans_lines: bool,
    pub(super) is_certain: bool,
    /// Confirms a match, given the secret and the text after it.
    is_secret: fn(&str, &str) -> bool,
    /// Texts, each with its secret between `‹` and `›`.
    #[cfg_attr(not(test), expect(dead_code))]
    pub(super) samples: &'static [&'static str],
}

/// The names that patterns use for their common parts.
const FRAGMENTS: [(&str, &str); 3] = [
    // A value in quotes, in quotes that are themselves escaped, or bare.
    ("VALUE", r#"(?:\\+"([^"\\\n]+)\\+"|"([^"\n]+)"|'([^'\n]+)'|["']?([^\s"'`;\\]+))"#),
    // More arguments of the same command, up to a space.
    ("ARGUMENTS", r"(?:[ \t](?:[^\n|;&]|\\\n)*?)??[ \t]"),
    // The number or the sign that a tool puts before a line.
    ("GUTTER", r"(?:[ \t]*[0-9]+(?:\xE2\x86\x92|[\t:|-])|[+>-])?[ \t]*"),
];

static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

/// Searches for a pattern around one of its literals. Returns how far the text has been searched.
pub(super) fn search(index: usize, text: &str, literal: usize, found: &mut Vec<Secret>) -> usize {
    let pattern = &PATTERNS[index];
    let part = if pattern.spans_lines { 0..text.len() } else { line_at(text, literal) };
    if pattern.mark.is_some_and(|mark| !text[part.clone()].contains(mark)) {
        return part.end;
    }
    let regex = COMPILED[index].get_or_init(|| {
        let fill_in = |regex: String, (name, part): &(&str, &str)| regex.replace(name, part);
        compile(&FRAGMENTS.iter().fold(pattern.regex.to_owned(), fill_in), pattern.spans_lines)
    });
    for captures in regex.captures_iter(text[part.clone()].as_bytes()) {
        let Some(group) = captures.iter().flatten().last() else { continue };
        let range = part.start + group.start..part.start + group.end;
        if let Some(value) = text.get(range.clone())
            && (pattern.is_secret)(value, &text[range.end..])
        {
            found.push(Secret { kind: pattern.kind, range, is_certain: pattern.is_certain });
        }
    }
    part.end
}

/// Nothing but a password can stand in its place, so any word is one, unless it is the word "password".
fn is_any_password(value: &str, _: &str) -> bool {
    let stand_ins = &["password", "passwd", "pass", "pwd", "pw", "p", "token", "secret", "key"];
    match Shape::of(value) {
        Shape::Harmless => false,
        Shape::Words => {
            let is_constant = !value.contains(char::is_lowercase);
            !is_constant
                && !value.starts_with('-')
                && !runs(value).all(|run| is_among(stand_ins, run))
        }
        Shape::Number | Shape::Mixed | Shape::Random => true,
    }
}

/// Other things can stand in its place, so it has to look like a password.
fn is_likely_password(value: &str, _: &str) -> bool {
    value.len() >= 6 && !value.contains(' ') && Shape::of(value) >= Shape::Mixed
}

fn is_generated(value: &str, _: &str) -> bool {
    Shape::of(value) == Shape::Random
}

/// What the other fields are for most patterns.
const USUAL: SecretPattern = SecretPattern {
    kind: "password",
    literals: &[],
    mark: None,
    regex: "",
    spans_lines: false,
    is_certain: false,
    is_secret: is_any_password,
    samples: &[],
};

pub(super) const PATTERNS: &[SecretPattern] = &[
    SecretPattern {
        kind: PRIVATE_KEY,
        literals: &["private key-", "private key b"],
        // With no END line, as in cut output, the key runs as far as it looks like one.
        regex: r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-[^-])*-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|(?:(?:\s|\\+[nr])+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: [^\n]*))*))",
        mark: None,
        spans_lines: true,
        is_certain: true,
        is_secret: |key, after| {
            runs(key).any(|run| run.len() >= 16 && !is_masked(run)) || continuation(after).is_some()
        },
        samples: &[
            "‹-----BEGIN RSA PRIVATE KEY-----\n<b64>\n-----END RSA PRIVATE KEY-----›",
            "‹-----BEGIN OPENSSH PRIVATE KEY-----\n<b70>\n<b70>›",
            r#""private_key": "‹-----BEGIN PRIVATE KEY-----\\n<b64>\\n-----END PRIVATE KEY-----›\\n""#,
            "  1→‹-----BEGIN EC PRIVATE KEY-----›\n  2→‹<m64>›\n  3→‹<m64>›",
        ],
    },
    SecretPattern {
        kind: PRIVATE_KEY,
        literals: &["private key-"],
        regex: r"((?:[A-Za-z0-9+/=]{16,}\r?\nGUTTER)+(?:[A-Za-z0-9+/=]+\r?\nGUTTER)?-----END [A-Z0-9 ]*PRIVATE KEY-----)",
        mark: None,
        spans_lines: true,
        is_certain: true,
        is_secret: |_, _| true,
        samples: &[
            "‹<b64>\nAA==\n-----END PRIVATE KEY-----›",
            "  26\t‹<b64>\n  27\t-----END PRIVATE KEY-----›",
        ],
    },
    SecretPattern {
        kind: PRIVATE_KEY,
        literals: &["private-lines"],
        regex: r"Private-Lines: [0-9]+\r?\nGUTTER([A-Za-z0-9+/=]{16,})",
        mark: None,
        spans_lines: true,
        is_certain: true,
        is_secret: |_, _| true,
        samples: &["Private-Lines: 2\n‹<m64>›\n‹<m40>›\nPrivate-MAC: 0"],
    },
    SecretPattern {
        kind: "key",
        literals: &["static key v"],
        regex: r"-----BEGIN OpenVPN Static key V1-----\s+GUTTER((?:[0-9a-f]{32}\s+GUTTER)*[0-9a-f]{32})",
        mark: None,
        spans_lines: true,
        is_certain: true,
        is_secret: |_, _| true,
        samples: &["-----BEGIN OpenVPN Static key V1-----\n‹<h32>\n<h32>›\n-----END"],
    },
    SecretPattern {
        kind: PRIVATE_KEY,
        literals: &["\"kty"],
        // The private members of a JSON Web Key.
        regex: r#""(?:k|d|p|q|dp|dq|qi)\\*": ?\\*"([\w-]{22,})"#,
        spans_lines: true,
        is_secret: is_generated,
        samples: &[r#"{"kty": "EC", "x": "<m43>", "d": "‹<m43>›"}"#],
        ..USUAL
    },
    SecretPattern {
        kind: "webhook",
        literals: &["hooks.", "/webhook", "/hook/"],
        regex: r"(?:hooks\.slack\.com/[a-z]+/|hooks\.zapier\.com/hooks/catch/|discord(?:app)?\.com/api/webhooks/|\.office\.com/webhook(?:b2)?/|/bot/v2/hook/)([\w/@-]{14,})",
        is_certain: true,
        is_secret: |path, _| Shape::of(path) >= Shape::Mixed,
        samples: &[
            "https://hooks.slack.com/services/‹T<U8>/B<U8>/<m24>›",
            "https://discord.com/api/webhooks/‹<d18>/<u68>›",
            "https://acme.webhook.office.com/webhookb2/‹<g>@<g>/IncomingWebhook/<h32>/<g>›",
        ],
        ..USUAL
    },
    SecretPattern {
        kind: "key in a URL",
        literals: &["infura.", "alchemy", "quiknode", "code=", "sig=", "signature=", "appid="],
        regex: r"(?:(?:infura\.io(?:/ws)?/v3|alchemy(?:api)?\.[a-z]+/v2|quiknode\.pro)/|[?&;](?i:code|sig|(?:x-[a-z]+-)?signature|appid)=)([\w%+/=-]{16,})",
        is_secret: is_generated,
        samples: &[
            "https://mainnet.infura.io/v3/‹<h32>›",
            "https://acme.blob.core.windows.net/a?sv=2024-11-04&sig=‹<m43>%3D›&sp=r",
        ],
        ..USUAL
    },
    SecretPattern {
        kind: "password in a URL",
        literals: &["://"],
        mark: Some('@'),
        regex: r#"://[^\s/:"']*:([^\s/"']+|[0-9]*[^\s/"'0-9][^\s"'@]*)@|://([\w-]{20,})(?::x-oauth-basic|:)?@"#,
        is_certain: true,
        samples: &[
            "postgres://app:‹p@ss1›@db.example.com/shop",
            "redis://:‹hunter›@localhost",
            "postgres://app:‹pa/ss9›@db",
            "smtp://dev@example.com:‹hunter2›@mail.example.com",
            "https://‹<h24>›@example.com/r.git",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &["@tcp(", "@unix(", "sqlplus", "oracle:", "expdp", "impdp"],
        regex: r#"\w:([^\s:"']+)@(?:tcp|unix)\(|(?:\b(?:sqlplus|expdp|impdp)ARGUMENTS["']?|oracle:[a-z]+:)\w+/"?([^\s"@]+)"#,
        samples: &[
            "app:‹hunter›@tcp(db:3306)/shop",
            "sqlplus -s app/‹hunter2›@db:1521/ORCL",
            "jdbc:oracle:thin:app/‹hunter2›@db",
        ],
        ..USUAL
    },
    SecretPattern {
        kind: "authorization header",
        literals: &["authorization"],
        regex: r#"(?i)authorization[\\"'\]]*[ \t]*(?:=>|[:=,])[ \t]*[\\"'`]*(?:[a-z-]+[ \t]+(?:token="?)?)?([\w.~+/=:|-]{6,})"#,
        is_secret: |value, _| {
            let is_base64 = value.ends_with('=') && has_both_cases(value);
            let is_chosen =
                value.len() >= 16 && value.contains('-') && Shape::of(value) == Shape::Words;
            is_likely_password(value, "") || is_base64 || (is_chosen && !has_both_cases(value))
        },
        samples: &[
            "curl -H 'Authorization: Bearer ‹abc123›'",
            r#"{"Authorization": "Basic ‹dXNlcjpwdw==›"}"#,
            r#"req.Header.Set("Authorization", "SSWS ‹00<u40>›")"#,
        ],
        ..USUAL
    },
    SecretPattern {
        kind: "token",
        literals: &["bearer "],
        regex: r"(?i)\bbearer ([\w.~+/|-]{12,}[\w=]=*)",
        is_secret: is_likely_password,
        samples: &["send Bearer ‹<m24>›."],
        ..USUAL
    },
    SecretPattern {
        kind: "cookie",
        literals: &["cookie", " -b "],
        regex: r#"(?i)set-cookie[\\"']*: *[\\"'\[]*[\w.-]+=([^\s;"'\\]+)|(?:\bcookie[\\"']*:| --cookie| -b) *[\\"']*([\w.-]+=[^\s;"'\\]*(?:; ?[\w.-]+=[^\s;"'\\]*)*)"#,
        is_secret: |cookies, _| {
            let values =
                cookies.split(';').filter_map(|pair| pair.trim_end_matches('=').rsplit('=').next());
            values.into_iter().any(|value| value.len() >= 10 && is_likely_password(value, ""))
        },
        samples: &[
            "Cookie: ‹sid=31d4d96e407a; theme=dark›",
            "Set-Cookie: _shop=‹<m32>›; Path=/; HttpOnly",
            "curl -b '‹remember=<l32>›' example.com",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &[":543", ":6432:", ":6543:", ":*:"],
        regex: r"[\w*]:(?:543[0-9]|6432|6543|\*):[\w*-]+:[\w.@*-]+:([^\s'\x22]+)",
        samples: &["db.example.com:5432:shop:app:‹hunter›", "  3→*:*:*:postgres:‹hunter2›"],
        ..USUAL
    },
    SecretPattern {
        literals: &["machine "],
        regex: r"\bmachine \S+\s+GUTTERlogin \S+\s+GUTTERpassword VALUE",
        spans_lines: true,
        samples: &["machine example.com login dev password ‹hunter›"],
        ..USUAL
    },
    SecretPattern {
        literals: &["]:587 ", "]:465 ", "community ", "wd={", "word={"],
        regex: r"\]:(?:587|465) +[^\s:]+:(\S+)|\b(?:snmp-server |r[ow])community (\S+)|(?i:;(?:pwd|password))=\{([^}\n]+)\}",
        is_secret: is_likely_password,
        samples: &[
            "[smtp.example.com]:587 dev:‹hunter22›",
            "rocommunity ‹hunter22› 10.0.0.0/8",
            "Uid=app;Pwd={‹hunter;22›};",
        ],
        ..USUAL
    },
    SecretPattern {
        kind: "key",
        literals: &["jwt.", "hmac", "fernet(", "client(", "cipheriv(", "algoliasearch("],
        // Calls that take a key by position.
        regex: r#"(?i)(?:jwt\.(?:sign|verify|encode|decode)|hmac(?:\.new)?|fernet|client|cipheriv|algoliasearch)\((?:[^()\n]*?, ?)??b?["']([\w+/=.-]{20,})["']"#,
        is_secret: is_generated,
        samples: &["jwt.sign({ id }, '‹<m32>›')", r#"acme.NewClient("‹<h32>›")"#],
        ..USUAL
    },
    SecretPattern {
        kind: "token",
        literals: &[" login "],
        regex: r"\b[a-z][\w-]* login ([\w.-]{20,})",
        is_secret: is_generated,
        samples: &["wandb login ‹<h40>›"],
        ..USUAL
    },
    SecretPattern {
        literals: &["ssh-keygen", "alias set", "http -", "https -", " /p:", " /pass"],
        regex: r"(?:\bssh-keygenARGUMENTS-[NP] |\bmc alias set \S+ \S+ \S+ |\bhttps?ARGUMENTS-a [^\s:]+:| /u(?:ser)?:\S+ARGUMENTS/p(?:ass)?:)VALUE",
        is_secret: is_likely_password,
        samples: &[
            "ssh-keygen -t ed25519 -N '‹hunter22›'",
            "mc alias set local http://minio admin ‹hunter22›",
            "http -a dev:‹hunter22› example.com",
            "cmdkey /add:box /user:dev /pass:‹hunter22›",
        ],
        ..USUAL
    },
    SecretPattern {
        kind: "password hash",
        literals: &["$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$1$", "$5$", "$6$", "$y$"],
        regex: r"(\$(?:2[aby]|apr1|argon2id?|[156y])\$[\w./$=,+]{28,})",
        is_secret: |hash, _| is_random(hash) && !is_masked(hash),
        samples: &["dev:‹$apr1$<m8>$<m22>›", "root:‹$6$<m16>$<m86>›:19000:0"],
        ..USUAL
    },
    SecretPattern {
        literals: &["password '", "identified ", "requirepass"],
        regex: r#"(?i)(?:\b(?:with|encrypted|login|(?:user|role) \S+) password |\bidentified (?:with \w+ )?by |^GUTTERrequirepass )VALUE"#,
        is_secret: |value, after| {
            let is_set_off = after.is_empty() || after.starts_with(['\'', '"', '\\', ';', '\n']);
            is_set_off && is_any_password(value, after) && !value.ends_with('.')
        },
        samples: &[
            "CREATE USER app WITH PASSWORD '‹hunter›'",
            "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '‹hunter›';",
            "requirepass ‹hunter›",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &[
            "login(",
            "auth(",
            "auth=(",
            "credential(",
            "credentials(",
            "connect(",
            "connection(",
            "pdo(",
            "authenticate(",
            "user(",
            "wifi.begin(",
            "signin(",
        ],
        regex: r#"(?i)(?:login|auth=?|credentials?|connect(?:ion)?|pdo|authenticate|signin|create_(?:super)?user|wifi\.begin)\((?:[^(),\n]+, ?){0,1}?["'][^"'\n]*["'], ?(?:["'](?:[a-z_]+|\S+@\w+\.[a-z.]+)["'], ?)?["']([^"'\n]+)["']"#,
        is_secret: is_likely_password,
        samples: &[
            r#"requests.get(url, auth=("dev", "‹hunter22›"))"#,
            r#"DriverManager.getConnection(url, "app", "‹hunter22›")"#,
            "mysqli_connect('db', 'root', '‹hunter22›', 'shop')",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &[
            "login:",
            "login is",
            "login with",
            "log in ",
            "sign in ",
            "creds",
            "credentials:",
            "credentials are",
        ],
        regex: r"(?i)\b(?:log ?in|sign in|creds|credentials)(?::| is| are| with| as)[* ]+`?[\w.@+-]+`?(?: / |[/:])`?([^\s`]*[^\s`.,)])",
        is_secret: |value, after| is_likely_password(value, after) && !value.contains('/'),
        samples: &["log in with admin / ‹Hunter22›.", "login: dev:‹hunter22›"],
        ..USUAL
    },
    SecretPattern {
        literals: &["s the pass", "s my pass", "as pass", "s the api", "s the token"],
        regex: r#"(?i)([^\s"'`]+)["'`]? (?:as|is) (?:the |my )?(?:password|passphrase|api key|token)\b"#,
        is_secret: |value, after| {
            is_likely_password(value, after) && !value.contains(['(', '=', '/'])
        },
        samples: &["use ‹hunter22› as the password"],
        ..USUAL
    },
    SecretPattern {
        kind: "PIN",
        literals: &["pin=", "pin:", "pin\"", "pin =", "pin is", "pin code"],
        // The number of a chip's pin is shorter.
        regex: r#"(?i)(?:\b|_)pin(?: code)?"?(?: ?[=:] ?| is )["']?([0-9]{4,12})(?:[\s"',;]|\.?$)"#,
        samples: &["SIM_PIN=‹482913›", "the PIN is ‹4829›"],
        ..USUAL
    },
    SecretPattern {
        literals: &["mysql", "mariadb"],
        regex: r"\b(?:mysql\w*|mariadb[\w-]*)ARGUMENTS-pVALUE",
        spans_lines: true,
        samples: &["mysql -u root -p‹hunter› shop", "mysqldump -u root \\\n  -p‹hunter2›"],
        ..USUAL
    },
    SecretPattern {
        literals: &["curl"],
        regex: r#"\bcurlARGUMENTS(?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =])[\\"']*(?:[^\s:"']*:([^\s"'\\]+)|([\w-]{16,}):)"#,
        spans_lines: true,
        samples: &["curl -s -u 'dev:‹hunter›' https://example.com", "curl -u ‹<m24>›: example.com"],
        ..USUAL
    },
    SecretPattern {
        literals: &["sshpass", " login -", " login h", "mongo", "mosquitto_", "cqlsh", "redis-cli"],
        regex: r"(?:\bsshpass -p ?|\b(?:(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore|export|import)?|cqlsh)ARGUMENTS-p ?|\bmosquitto_[ps]ubARGUMENTS-P |\bredis-cliARGUMENTS(?:-a|AUTH|auth) )VALUE",
        is_secret: |value, after| {
            is_any_password(value, after) && !value.starts_with(char::is_numeric)
                || is_likely_password(value, after)
        },
        samples: &[
            "sshpass -p '‹hunter 2›' ssh box",
            "docker login -u dev -p ‹hunter›",
            "redis-cli -h db -a ‹hunter› ping",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &[" -u ", "sqlcmd", "ldap", "zip -", "7z ", "unrar ", "-password -"],
        // Many programs take a password so, but more take a port, a package or a path.
        regex: r"(?:\s-[uU] \S+|\b(?:sqlcmd|ldap[a-z]+|zip|unzip|7z|unrar|security [a-z-]+))ARGUMENTS-[pPw] ?VALUE",
        is_secret: |value, after| {
            is_likely_password(value, after)
                && !value.contains([':', '/'])
                && (has_both_cases(value) || runs(value).count() == 1)
        },
        samples: &[
            "sqlcmd -S db -U sa -P ‹Hunter22›",
            "ldapsearch -D cn=admin,dc=shop -w ‹hunter22› uid=dev",
            "zip -P ‹hunter22› a.zip a",
            "security add-generic-password -s shop -w ‹hunter22›",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &[
            "pass:",
            "securestring",
            "htpasswd",
            "smbclient",
            "net use",
            "rabbitmqctl",
            "vault op",
            "secret set",
        ],
        regex: r#"(?:\s-pass(?:in|out|word)? pass:|(?i:ConvertTo-SecureString)(?: -String)? |\bhtpasswd -[a-zA-Z]*b[a-zA-Z]* (?:\S+ )?\w+ |\bsmbclientARGUMENTS-U ?["']?[\w\\/]+%|\bnet user \w+ |\bnet useARGUMENTS/user:\S+ |\brabbitmqctl (?:add_user|change_password) \S+ |\bvault operator unseal |\bgh secret set \S+ARGUMENTS(?:--body|-b) ?)VALUE"#,
        is_secret: is_likely_password,
        samples: &[
            "openssl rsa -passin pass:‹hunter2›",
            r#"ConvertTo-SecureString "‹hunter2›" -AsPlainText"#,
            "htpasswd -cb .htpasswd dev ‹hunter2›",
            "smbclient //box/share -U dev%‹hunter2›",
            "rabbitmqctl add_user dev ‹hunter2›",
            "gh secret set DEPLOY --body ‹hunter2›",
        ],
        ..USUAL
    },
    SecretPattern {
        literals: &[
            "sudo -s",
            "-stdin",
            "with-token",
            "chpasswd",
            "secret put",
            "secret set",
            "secret create",
            "secrets create",
            "env add",
        ],
        regex: r#"\b(?:echo|printf)(?: -n| ["']?%s["']?)? (?:["']?\w+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd|["']?([^\s"']+)["']? *\| *(?:sudo -S|[^\n|;&]*(?:--password-stdin|--with-token|secrets? (?:put|set|create)|env add \w*(?:KEY|SECRET|TOKEN|PASSWORD))))"#,
        samples: &[
            "echo ‹hunter› | sudo -S true",
            "echo ‹hunter2› | docker login --password-stdin",
            "echo 'dev:‹hunter›' | chpasswd",
            "printf '‹hunter2›' | wrangler secret put DB",
        ],
        ..USUAL
    },
];
