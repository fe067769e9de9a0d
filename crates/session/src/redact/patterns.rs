//! The patterns of secrets, each beside the samples that it must catch.

use super::values::{
    always, is_assigned_secret, is_identifier, is_placeholder, is_reference, is_set_secret,
};

/// One kind of secret, and how it is found.
pub(super) struct SecretPattern {
    /// The prefilter literals, in lower case. Every match holds one, and without one the regex is
    /// not even compiled.
    pub(super) literals: &'static [&'static str],
    /// The regular expression. The last group that matched is the secret. `VALUE` stands for
    /// [`VALUE`].
    pub(super) regex: &'static str,
    /// A match may run over a line's end. Other patterns are tried only on the lines with a
    /// literal.
    pub(super) spans_lines: bool,
    /// Confirms a match, given its text before the secret, the secret and the text after it.
    pub(super) is_secret: fn(&str, &str, &str) -> bool,
    /// Texts, each with the secret that this pattern must take out of it.
    #[cfg_attr(not(test), expect(dead_code))]
    pub(super) samples: &'static [(&'static str, &'static str)],
}

/// A value in quotes, in quotes that are themselves escaped, or bare.
pub(super) const VALUE: &str =
    r#"(?:\\"([^"\\\n]+)\\"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|`([^`\n]+)`|["']?([^\s"'`,;\\]+))"#;

/// How many of the first patterns are of near-certain shape.
pub(super) const CERTAIN: usize = 5;

pub(super) const PATTERNS: &[SecretPattern] = &[
    SecretPattern {
        literals: &["private key"],
        // With no END line, as in cut output, the key runs as far as it looks like one.
        regex: r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-[^-])*-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|(?:(?:\s|\\[nr])+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: [^\n]*))*))",
        spans_lines: true,
        is_secret: always,
        samples: &[
            ("-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----", "MIIB"),
            ("-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA", "b3BlbnNz"),
        ],
    },
    SecretPattern {
        literals: &["private key"],
        regex: r"((?:[A-Za-z0-9+/=]{16,}\r?\n)+(?:[A-Za-z0-9+/=]+\r?\n)?-----END [A-Z0-9 ]*PRIVATE KEY-----)",
        spans_lines: true,
        is_secret: always,
        samples: &[("b3BlbnNzaC1rZXktdjEAAAAA\nAA==\n-----END PRIVATE KEY-----", "b3BlbnNz")],
    },
    SecretPattern {
        literals: &["eyj"],
        regex: r"(eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*){1,3})",
        spans_lines: false,
        is_secret: always,
        samples: &[("got eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2lnbmVk back", "c2lnbmVk")],
    },
    SecretPattern {
        literals: &[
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
            "glptt-",
            "nvapi-",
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
        regex: concat!(
            r"(?:\b|\\[nrt]|%[0-9A-F]{2})(sk-(?:ant|proj|svcacct|admin|or)-[\w-]{12,}|sk-[\w-]*[A-Za-z0-9]{16}[\w-]*",
            r"|[sr]k_(?:live|test)_\w{10,}|whsec_[\w+/=]{16,}|gh[pousr]_\w{16,}|(?:github|dckr)_pat_[\w-]{16,}",
            r"|(?:gl(?:pat|rt|dt|ptt)|nvapi)-[\w.-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b",
            r"|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|pypi-AgE[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}",
            r"|(?:npm|hf|gsk|r8|lin_api|ntn|sbp|do[por]_v1|shp(?:at|ss|ca|pa))_[A-Za-z0-9]{24,}",
            r"|(?:xai|pplx)-[A-Za-z0-9]{32,}|dapi[0-9a-f]{32}|AGE-SECRET-KEY-1[A-Z0-9]{20,}",
            r"|(?:sb_secret_|hvs\.|sntry[su]_|tskey-|glsa_|PMAK-|ATATT|figd_|dp\.[ps]t\.|pscale_(?:tkn|pw)_)[\w=.-]{20,})",
        ),
        spans_lines: false,
        is_secret: always,
        samples: &[
            (concat!("ghp", "_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"), "aaaa"),
            (concat!("use sk", "-ant-api03-made-up-made-up now"), "made-up"),
            (concat!(r"a\nAKIA", "AAAABBBBCCCCDDDD"), "BBBB"),
            (concat!("xox", "b-1111-2222-madeup"), "madeup"),
            (concat!("sk", "_live_madeupmadeup"), "madeup"),
        ],
    },
    SecretPattern {
        literals: &["hooks.slack.com", "/api/webhooks/"],
        regex: r"(?:hooks\.slack\.com/[a-z]+/|discord(?:app)?\.com/api/webhooks/)([\w/-]{16,})",
        spans_lines: false,
        is_secret: always,
        samples: &[("https://hooks.slack.com/services/T0/B0/madeupmadeup", "madeup")],
    },
    SecretPattern {
        literals: &["authorization", "bearer", "cookie"],
        regex: r#"(?i)authorization\\?["']?\]?[ \t]*[:=][ \t]*\\?["'`]?(?:[a-z]+[ \t]+([\w.~+/=:-]+)|([\w.~+/=-]{12,}))|\bbearer[ \t]+([\w.~+/=-]{16,})|\bcookie:[ \t]*([\w.-]+=[^\n"']+)"#,
        spans_lines: false,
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
    SecretPattern {
        literals: &["://"],
        regex: r#"://[^\s/:@"']*:([^\s/"']+|[0-9]*[^\s/"'0-9][^\s"'@]*)@|://([A-Za-z0-9_-]{20,})@|[?&](?i:key|sig|signature|x-amz-signature)=([\w%+/=-]{16,})"#,
        spans_lines: false,
        is_secret: |_, value, _| !is_reference(value),
        samples: &[
            ("postgres://app:p@ss1@db.example.com/shop", "ss1"),
            ("redis://:hunter2@localhost", "hunter2"),
            ("postgres://app:pa/ss9@db", "ss9"),
            ("https://0123456789abcdef01234567@example.com/r.git", "0123456789"),
        ],
    },
    SecretPattern {
        literals: &["pass", "pwd", "secret", "token", "key", "credential", "_auth"],
        regex: r#"(?i)[\w.-]*(?:pass(?:word|wd|phrase)|[_.-]pass|\bpass|pwd|secret(?:[_-]?key(?:_base)?)?|token|(?:api|access|private|account|signing|encryption|master|license|auth|client|app|role)[_-]?key|(?-i:_KEY)|credentials?|_auth)(?:_?\d|_(?:prod|dev|live|test))?\\?["']?\]?\**(?:: *&?'?[a-z]+(?: str)? *=|[ \t]*(?:=>|:=|:\*\* |[:=]))[ \t]*VALUE"#,
        spans_lines: false,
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
            ("--token=abc.def", "abc.def"),
            ("api_key: abcdefghijklmnop", "abcdef"),
            ("password: my_secret_pw # prod", "my_secret"),
            ("const password: string = \"hunter22\"", "hunter22"),
            ("Password: `hunter`", "hunter"),
            ("**Password:** hunter22", "hunter22"),
        ],
    },
    SecretPattern {
        literals: &[
            "password",
            "passwd",
            "secret",
            "token",
            "api_key",
            "access_key",
            "private_key",
        ],
        regex: r#"(?:\bENV +[A-Z0-9_]*(?:PASSWORD|SECRET|TOKEN|API_KEY) +|\b[A-Z0-9_]*(?:PASSWORD|PASSWD|SECRET|TOKEN|(?:API|ACCESS|PRIVATE)_KEY)(?:_[A-Z0-9_]+)?=)(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`\\]*[^\s"'`\\;,]))"#,
        spans_lines: false,
        is_secret: is_set_secret,
        samples: &[
            ("DB_PASSWORD=!Sup3r.S3cret", "S3cret"),
            ("AWS_SECRET_ACCESS_KEY=/Jalr9UtnF/K7MDENG", "K7MDENG"),
            ("API_KEY_STAGING=abcdef", "abcdef"),
            ("ENV DB_PASSWORD hunter", "hunter"),
        ],
    },
    SecretPattern {
        literals: &["password '", "identified by", "\"auth\"", "value:"],
        regex: r#"(?i)\b(?:with|encrypted|login|user \w+) password '([^'\n]+)'|identified by '([^'\n]+)'|"auth": ?"([\w+/=]{12,})"|name: \w*(?:password|secret|token|key)\s+value: VALUE"#,
        spans_lines: true,
        is_secret: |_, value, _| !is_placeholder(value),
        samples: &[
            ("CREATE USER app WITH PASSWORD 'hunter'", "hunter"),
            (r#"{"auth": "ZGV2Omh1bnRlcg=="}"#, "ZGV2Omh1"),
            ("- name: DB_PASSWORD\n  value: hunter", "hunter"),
        ],
    },
    SecretPattern {
        literals: &["pass", "secret", "token", "api key"],
        regex: r#"(?i)\b(?:password|passphrase|secret|token|api key) (?:is|was|to):? VALUE"#,
        spans_lines: false,
        is_secret: |_, value, _| {
            value.len() >= 6 && value.contains(|c: char| c.is_ascii_digit()) && !is_reference(value)
        },
        samples: &[("the admin password is hunter22 for now", "hunter22")],
    },
    SecretPattern {
        literals: &["-pass", "-token", "-secret", "-api-key", "_access_key"],
        regex: r"(?:(?:^|\s)--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|token|secret|api-key)|\bset aws_secret_access_key)[ \t]+VALUE",
        spans_lines: false,
        is_secret: |_, value, _| !value.starts_with('-') && !is_placeholder(value),
        samples: &[("deploy --db-password hunter2 --yes", "hunter2")],
    },
    SecretPattern {
        literals: &[
            "mysql",
            "mariadb",
            "sshpass",
            "login",
            "mongo",
            "redis-cli",
            "curl",
            "sqlcmd",
            "sudo -s",
            "pass:",
            "gh secret",
        ],
        regex: r#"(?:\b(?:mysql\w*|mariadb)\b(?:[^\n|;&]|\\\n)*?\s-p|\s-pass(?:in|out)? pass:|\bgh secret set \S+ (?:--body|-b) |\bsshpass -p ?|\b(?:(?:docker|podman|az|oc|registry) login|mongo\w*)\b[^\n|;&]*? -p ?|\bredis-cli\b[^\n|;&]*? -a |\bsqlcmd\b[^\n|;&]*? -P |\bcurl\b(?:[^\n|;&]|\\\n)*? (?:-u ?|--user[ =])["']?[^\s:]*:)VALUE|\becho ["']?([^\s"']+)["']? *\| *(?:sudo -S|[^\n|;&]*--(?:password-stdin|with-token))"#,
        spans_lines: true,
        is_secret: |_, value, _| !is_reference(value),
        samples: &[
            ("mysql -u root -phunter2 shop", "hunter2"),
            ("sshpass -p 'hunter 2' ssh box", "hunter"),
            ("docker login -u dev -p hunter2", "hunter2"),
            ("curl -s -u 'dev:hunter2' https://example.com", "hunter2"),
            ("echo hunter2 | sudo -S true", "hunter2"),
            ("echo hunter2 | docker login --password-stdin", "hunter2"),
            ("mysql -u root \\\n  -phunter2", "hunter2"),
            ("openssl rsa -passin pass:hunter2", "hunter2"),
            ("gh secret set KEY --body hunter2", "hunter2"),
        ],
    },
];
