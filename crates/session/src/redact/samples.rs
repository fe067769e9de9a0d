//! Tests of the detectors together, on texts that have each secret between `‹` and `›`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::formats::{FORMATS, Mark};
use super::patterns::PATTERNS;
use super::{Patterns, REDACTED, redact, redact_by, secrets_in};
use crate::{hash, pattern};

/// The template with made-up characters in the place of each `<m36>`, or of another alphabet and length.
/// `<g>` is a UUID.
fn filled_in(template: &str) -> String {
    const DIGITS: &str = "0123456789";
    const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
    const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let template = template.replace("<g>", "<h8>-<h4>-<h4>-<h4>-<h12>");
    let mut drawn = 0;
    let filled =
        pattern!("<([abdhlmuHU])([0-9]+)>").replace_all(&template, |slot: &regex::Captures<'_>| {
            let alphabet = match &slot[1] {
                "d" => DIGITS.to_owned(),
                "h" => [DIGITS, "abcdef"].concat(),
                "H" => [DIGITS, "ABCDEF"].concat(),
                "l" => [DIGITS, LOWER].concat(),
                "U" => [DIGITS, UPPER].concat(),
                "a" => [LOWER, UPPER].concat(),
                "m" => [DIGITS, LOWER, UPPER].concat(),
                "b" => [DIGITS, LOWER, UPPER, "+/"].concat(),
                _ => [DIGITS, LOWER, UPPER, "-_"].concat(),
            };
            let draw = |_| {
                drawn += 1;
                char::from(alphabet.as_bytes()[hash(&(&template, drawn)) as usize % alphabet.len()])
            };
            (0..slot[2].parse().expect("it is a number")).map(draw).collect::<String>()
        });
    filled.into_owned()
}

/// Checks that the marked parts of each sample go and nothing else does, alone and among other lines.
#[track_caller]
fn check(samples: &[&str]) {
    let mut faults = Vec::new();
    for sample in samples.iter().map(|sample| filled_in(sample)) {
        for marked in [format!("Some text.\n{sample}\n\nMore text.\n{sample}\n"), sample] {
            let expected = pattern!("‹[^›]*›").replace_all(&marked, REDACTED);
            let text = marked.replace(['‹', '›'], "");
            if redact(&text) != expected || redact(&expected) != expected {
                faults.push(format!("{marked:?}\n  gave {:?}", redact(&text)));
                break;
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_format_is_known_by_its_shape_alone() {
    let mut faults = Vec::new();
    for format in FORMATS {
        let sample = filled_in(format.sample);
        let mut tokens = vec![sample.clone()];
        if let Mark::Prefixes(prefixes) = format.mark {
            let body =
                prefixes.iter().find_map(|prefix| sample.strip_prefix(prefix)).expect(&sample);
            tokens.extend(prefixes.iter().map(|prefix| format!("{prefix}{body}")));
        }
        for token in tokens {
            for (before, after) in [("try ", " now"), (r"a\n", r"\nb"), ("x=\"", "\"")] {
                let text = format!("{before}{token}{after}");
                let is_gone =
                    redact_by(Patterns::Certain, &text) == [before, REDACTED, after].concat();
                if !is_gone || secrets_in(&text)[0].kind != format.kind {
                    faults.push(text);
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_pattern_catches_its_samples() {
    assert!(PATTERNS.iter().all(|pattern| !pattern.samples.is_empty()));
    check(&Vec::from_iter(PATTERNS.iter().flat_map(|pattern| pattern.samples).copied()));
}

#[test]
fn a_token_of_an_unlisted_vendor_goes_and_an_id_stays() {
    check(&[
        "try ‹acme_<m40>› or ‹acme_sk_<h32>›",
        "toolu_<m32> call_<m32> pk_live_<m40> node_id: acme_<m40> dist/chunk-<m32>.js",
        "hf_hub_download sk-learn npm_config_registry ghp_xxxxxxxxxxxxxxxxxxxx sk-ant-your-key-goes-here-1",
    ]);
}

#[test]
fn an_assigned_value_goes_whole() {
    check(&[
        "export DB_PASSWORD=‹abc›",
        "PASSWORD=‹abc,def;ghi› make",
        "DB_PASSWORD=‹!Sup3r.S3cret›",
        "AWS_SECRET_ACCESS_KEY=‹/Jalr9UtnF/K7MDENG<m20>›",
        "API_KEY_STAGING=‹<m16>› STRIPE_KEY='‹<h32>›'",
        "$env:API_KEY = \"‹k3y9z8›\"; python app.py",
        "password: ‹letmein› # prod",
        "POSTGRES_PASSWORD: ‹postgres›",
        "Server=db;Pwd=‹hunter›;Encrypt=true",
        "https://example.com/?access_token=‹t0k3n9›&page=2",
        "API_KEY = '‹open-sesame›' PASSWORD=\"‹Open the door›\" DB_PASS=‹1234›",
        "X-Api-Key: ‹12ab34cd›",
        "const password: &str = \"‹hunter22›\";",
        "secret: '‹keyboard cat›',",
        "Password: `‹hunter›`",
        "**Password:** ‹hunter22›",
        "token = ‹<m600>›",
        "let key = Some(\"‹<m32>›\");",
    ]);
}

#[test]
fn a_value_is_found_in_another_field_or_line() {
    check(&[
        "- name: DB_PASSWORD\n  value: ‹hunter›",
        "  12→- name: API_TOKEN\n  13→  value: \"‹<m20>›\"",
        "+- name: DB_PASSWORD\n+  value: ‹hunter2›",
        r#"{"Name": "/shop/db/password", "Type": "SecureString", "Value": "‹hunter22›"}"#,
        "variable \"db_password\" {\n  type = string\n  default = \"‹hunter22›\"\n}",
        "password: >-\n  ‹Hunter22›",
        "<property name=\"password\" value=\"‹hunter›\"/> <apiKey>‹<m20>›</apiKey>",
        "<key>Password</key>\n<string>‹hunter22›</string>",
        "user,password,role\nann,‹hunter22›,admin\nbob,‹Walrus99›,guest",
        " id | api_key\n----+--------\n  1 | ‹<m24>›",
        "INSERT INTO users (name, password) VALUES ('ann', '‹hunter22›'), ('bob', '‹walrus99›');",
        "apiVersion: v1\ndata:\n  url: ‹cG9zdGdyZXM=›\nkind: Secret\n---\napiVersion: v1\nkind: ConfigMap\ndata:\n  mode: production",
        "NAME   API KEY       AGE\nci     ‹<m24>›   2d",
        "Use this password to go on:\n\n‹<h32>›",
        "client-key-data: ‹<m80>›",
        "API_KEY=‹<m40>›\n‹<m30>›\nPORT=3000",
    ]);
}

#[test]
fn a_default_in_code_goes() {
    check(&[
        "process.env.DB_PASSWORD ?? '‹hunter›'",
        "os.getenv('SESSION_SECRET', '‹walrus›')",
        "url: ${DB_PASSWORD:-‹hunter›}",
        "parser.add_argument('--password', default='‹hunter›')",
        "ENV.fetch('DB_PASSWORD') { '‹hunter22›' }",
        "var password string = \"‹hunter22›\"",
        "source.setPassword(\"‹hunter22›\");",
        "page.getByLabel('Password').fill('‹hunter22›')",
    ]);
}

#[test]
fn escapes_do_not_hide_a_value() {
    check(&[
        r#"-d "{\"apiKey\":\"‹k9z8y7›\"}""#,
        r#""{\\\"password\\\": \\\"‹hunter›\\\"}""#,
        r"HOST=db\nPASSWORD=‹hunter›\nPORT=1",
    ]);
}

#[test]
fn a_password_of_several_words_goes_whole() {
    check(&[
        "MAIL_PASSWORD=‹qzvk wmtr hbxd plgn›",
        "my app password is ‹qzvk wmtr hbxd plgn› thanks",
        "mnemonic: ‹abandon ability able about above absent absorb abstract absurd abuse access accident›",
        "passphrase = \"‹correct horse battery staple›\"",
    ]);
}

#[test]
fn a_password_in_a_sentence_goes() {
    check(&[
        "the admin password is ‹hunter22› for now",
        "The password for the staging database is ‹hunter22›.",
        "I changed the password to ‹Hunter22›",
        "here's the key for prod: ‹<m32>›",
        "deploy --db-password ‹hunter› --yes",
        "Das Kennwort für den Server lautet ‹hunter22›",
        "le mot de passe est ‹hunter22›",
        "la contraseña de la base es ‹hunter22›",
        "a senha é ‹hunter22›",
        "Пароль от базы: ‹hunter22›",
        "密码是‹hunter22›，谢谢",
        "パスワードは‹hunter22›です",
        "비밀번호는 ‹hunter22›입니다",
    ]);
}

#[test]
fn a_typed_password_goes_if_it_is_near_a_mention() {
    check(&[
        "new mysqli('localhost', 'root', '‹Walrus_69x4py›', 'shop')",
        "stats auth admin:‹Walrus-7Kq2z›",
        "# client server secret\nann * \"‹Walrus!566›\" *",
        "DBPassword:\n  Type: String\n  NoEcho: true\n  Default: ‹Walrus_11Q2CQ›",
        "הסיסמה לשרת היא ‹Walrus.961aI0t›",
        "‹Tr0ub4dor› should be the root password",
        "ftp = FTP(host, 'deploy', '‹walrus551›')",
        "the wifi password is \"‹purple otter canyon drum›\", I think",
        "Walrus-7Kq2z is far from any such word",
        "Log in with OAuth2 on Windows11; the password goes through PBKDF2-HMAC-SHA256",
        "mkdir -p Build2024; password_id: x7Kq2mZp9; Login_password__x7Kq2",
    ]);
}

#[test]
fn a_generated_value_goes_by_where_it_stands() {
    check(&[
        "Client(sid, \"‹<h32>›\")",
        "EXPORTER_HEADERS=\"x-acme-team=‹7<m23>›\"",
        "acme deploy -t ‹7<m23>›",
        "<string name=\"maps_secret\" translatable=\"false\">‹7<m27>›</string>",
        "$ cat config/master.key\n‹<h32>›",
        "api_keys:\n  mobile: ‹7<m31>›",
        "https://api.example.com/v6/‹<h24>›/latest",
        "acme service install ‹0<m60>›",
        "git revert -n <h40>; docker logs -t <h64>; ObjectId(\"<h24>\"); api.getUser(\"<m28>\")",
        "AUTH_CLIENT_ID=<m32>\nx-request-id: <m32>\nOriginal token count: 11\nOutput:\n<h40>",
    ]);
}

#[test]
fn types_and_identifiers_survive_a_credentials_name() {
    check(&[
        "login(password: String!, secret: SecretInput!)",
        "--color-token: blue500; the gap token is space200",
        "Running pass: LoopUnroll2Pass",
        "Pass: \"all 5 checks ran\"",
    ]);
}

#[test]
fn code_messages_and_placeholders_survive() {
    check(&[
        "commit <h40> in <g>",
        "src/auth/token_store/refresh_token.rs:12:5 and task-management-dashboard-component",
        "fn login(password: String, token: &str) -> Option<Token>",
        "let token = next_token; const apiKey = process.env.API_KEY;",
        "password = get_password(user)\nif token == other {",
        "self.password = password\nsecret = base64.b64encode(raw)",
        "export GITHUB_TOKEN=$(gh auth token) API_KEY=${API_KEY} PWD=/home/dev/shop",
        "--- PASS: TestRefresh2 (0.00s)\nmax_tokens: 4096",
        "Token::Word and SyntaxError: Unexpected token: identifier",
        "git@github.com:acme/shop.git ssh://git@example.com:22/shop http://localhost:3000/@acme",
        "docker login --password-stdin; mkdir -p a/b; mysql -u root -p shop",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key.json",
        "the password is stored in the keychain; Authorization: Bearer $TOKEN",
        "src/token:12:5 pass=12 fail=0 FOREIGN_KEY=user_id TOKEN_URL=https://example.com MAX_TOKENS=9",
        "password = sha256(pw)\nunexpected token: \"}\"\nconnect(user=name, password=password)",
        "fetch(url, { credentials: 'omit' }); pad_token=\"</s>\"; cannot get token: 403",
        "API_KEY=your-api-key PASSWORD=<password> SECRET=changeme postgres://user:password@host/db",
        "\"password\": \"Enter a password\", \"Passwort\": \"Pflichtfeld\", \"csrf-token\": \"^1.2.0\"",
        "- secret: 1 session\nPASSWORD_MIN=8",
        "print(\"password: \" + password + \"!\")",
        "the password is hashed with argon2id, and the token is 256-bit",
        "if line.starts_with(\"-----BEGIN PRIVATE KEY-----\") {",
        "Idempotency-Key: <g>\npublic_key = <m44>\nnextPageToken: <m32>",
    ]);
}

#[test]
fn only_certain_shapes_go_from_text_that_has_no_other_copy() {
    let text = filled_in("PASSWORD=hunter2 squ_<h40> acme_<m40>");
    let words = Vec::from_iter(text.split(' '));
    assert_eq!(redact_by(Patterns::Certain, &text), [words[0], REDACTED, words[2]].join(" "));
}

/// The pieces that detectors look for, and those that could confuse them.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "API_KEY", "token", "secret", "value", "name", "пароль", "密码", "키", "kind: Secret\ndata:\n  a",
    "=", ":", ": ", " ", " is ", "\n", "\\", "\\n", "\"", "'", "`", "“", "「", ",", "|", "(", ")", "<", ">", "</", "**",
    "$", "{", "%", "@", "://", "-", "_", ".", "é", "→", "1", "hunter2", "abcd ", "q7Xk29mzP4vw8rTb3nhc", "ghp_", "sk-",
    " values ", "admin", " -p", "Walrus!22", "-----BEGIN PRIVATE KEY-----",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_what_is_reported_goes_and_a_known_token_never_stays(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24),
        place: prop::sample::Index,
    ) {
        let (before, after) = pieces.split_at(place.index(pieces.len() + 1));
        let token = filled_in("npm_<m36>");
        let text = format!("{} {token} {}", before.concat(), after.concat());
        let secrets = secrets_in(&text);
        prop_assert!(secrets.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
        let redacted = redact(&text);
        prop_assert!(redacted.starts_with(&text[..secrets[0].range.start]));
        prop_assert!(!redacted.contains(&token[4..]));
        prop_assert_eq!(redact_by(Patterns::Certain, &redacted), &*redacted);
    }
}
