//! The words by which names and values are judged. They are compared whatever their ASCII case.

/// A list of words.
pub(super) type Words = &'static [&'static str];

/// Every English name of a credential holds one of these.
pub(super) const PARTS_OF_NAMES: Words = &[
    "pass", "pwd", "psw", "_pw", "pw=", "pw:", "pw ", "pw\"", "secret", "token", "key", "cred", "auth", "psk", "salt", "pepper", "hmac",
    "_pat", "sessid", "sessionid", "session=", ".sid", "mnemonic", "phrase", "licen",
];

/// "Password" in other languages. A first letter that is not ASCII is left off, since it has two cases.
pub(super) const PASSWORD_TRANSLATIONS: Words = &[
    "passwort", "kennwort", "mot de passe", "mdp", "contrase", "clave", "senha", "palavra-passe",
    "parola", "wachtwoord", "hasło", "heslo", "lösenord", "passord", "adgangskode", "salasana", "jelsz",
    "ifre", "sandi", "mật khẩu", "арол", "密码", "密碼", "口令", "パスワード", "비밀번호", "비번", "암호",
    "पासवर्ड", "المرور", "كلمة السر", "סיסמ", "รหัสผ่าน", "ωδικ", "رمز", "lozink", "geslo", "slaptažod", "laluan",
    "পাসওয়ার্ড", "nenosiri", "lykilorð",
];

/// "Key" and "token" in other languages.
pub(super) const KEY_TRANSLATIONS: Words = &[
    "schlüssel", "clé", "jeton", "chave", "chiave", "sleutel", "klucz", "люч", "окен", "密钥", "秘钥",
    "金鑰", "令牌", "キー", "トークン", "토큰", "키",
];

/// What stands near a password that is not called one: an account, a service, or a usual flag.
pub(super) const LOGIN_WORDS: Words = &[
    "user ", "user:", "user=", "user\"", "username", "admin", "root", "login", "logon", "log in", "sign in", "signin", "account", "conn.", "connect", "bind", "proxy=", "unlock", "sudo", "identify",
    "crypt", "localhost", "smtp", "imap", "ftp", "ldap", "sql", "redis", "wifi", "ssid", " -p", " -u ", " -w ",
    " -a ", " -k ", " /p ", "basic ", "echo '",
];

/// Words in the name of a function that sets up a service's client.
pub(super) const CLIENT_WORDS: Words = &[
    "client", "api", "sdk", "service", "connect", "connection", "init", "initialize", "configure", "setup",
    "login", "auth", "authenticate", "authorize", "credential", "credentials", "bot", "sign", "encrypt", "decrypt",
];

/// Words that call the value after them an id, a digest or something else that anyone may see.
pub(super) const PUBLIC_THINGS: Words = &[
    "id", "uuid", "guid", "uid", "kid", "sid", "cid", "etag", "hash", "integrity", "signature", "thumbprint",
    "serial", "nonce", "commit", "revision", "rev", "tag", "branch", "build", "release", "image", "container",
    "pod", "job", "run", "request", "trace", "span", "transaction", "tx", "order", "tenant", "project", "bucket",
    "model", "class", "user", "username", "login", "challenge", "state", "cert", "certificate", "pubkey", "iv",
    "session", "account", "zone", "workspace", "folder", "sheet", "document", "channel", "wallet", "price", "oid", "jti", "topic", "h1", "md5", "sha1", "sha256", "sha512",
];

/// Words in the segment of a URL's path that comes before a key.
pub(super) const KEY_SEGMENTS: Words =
    &["key", "apikey", "token", "secret", "password", "hook", "hooks", "webhook", "webhooks", "push", "ping", "heartbeat"];

/// The last words of the names of types.
pub(super) const TYPE_ENDINGS: Words =
    &["string", "int", "boolean", "id", "data", "input", "payload", "field", "label", "view", "token", "type"];

/// A word that ends in one of these names a password, as `PGPASSWORD` does.
pub(super) const PASSWORD_ENDINGS: Words = &[
    "password", "passwd", "passphrase", "passcode", "pwd", "psw", "pswd", "storepass", "keypass", "requirepass",
    "sshpass", "dbpass", "rootpw", "bindpw", "masterauth", "mnemonic", "psk",
];

/// Words that make the `key` after them a credential.
pub(super) const KINDS_OF_KEY: Words = &[
    "api", "access", "private", "priv", "secret", "account", "signing", "encryption", "encrypt", "master",
    "license", "licence", "auth", "client", "app", "application", "role", "admin", "subscription", "shared",
    "preshared", "service", "server", "write", "deploy", "hmac", "jwt", "aes", "unseal", "consumer",
    "functions", "ingest", "integration", "activation",
];

/// Words that may name a credential, and often name something else.
pub(super) const WEAK_NAMES: Words = &[
    "key", "keys", "keyfile", "tokens", "secrets", "passwords", "salt", "pepper", "hmac", "pat", "sid", "session",
    "sessionid", "jsessionid", "phpsessid", "license", "licence",
];

/// Words that make the `key`, `token` or `pass` after them something else than a credential.
pub(super) const HARMLESS_KINDS: Words = &[
    "public", "pub", "publishable", "site", "host", "gpg", "pgp", "cache", "idempotency", "primary", "foreign",
    "sort", "partition", "row", "object", "s3", "dedup", "lock", "websocket", "page", "next", "continuation",
    "pagination", "sync", "cursor", "proxy", "fastcgi", "uwsgi", "grpc", "render", "first", "second",
    "unexpected", "eos", "bos", "pad", "unk", "sep", "cls", "mask", "start", "stop", "end", "special",
    "color", "colour", "design", "spacing", "theme",
];

/// Words at the end of a name that only say which credential it is, or how it is encoded.
pub(super) const QUALIFIERS: Words = &[
    "", "prod", "production", "dev", "staging", "live", "test", "local", "default", "old", "new", "value",
    "string", "str", "text", "plain", "plaintext", "raw", "data", "base", "b64", "base64", "hex", "v",
    "confirm", "confirmation",
];

/// Words at the end of a name that make it a fact about a credential.
pub(super) const ATTRIBUTES: Words = &[
    "id", "ids", "name", "file", "path", "dir", "url", "uri", "arn", "ref", "hash", "digest", "sha", "checksum",
    "fingerprint", "address", "mint", "type", "version", "prefix", "regex", "pattern", "chars", "alphabet",
];

/// Words in a name that make it an action, a message or a reference, as in `errors.password`.
pub(super) const TALK_OF_CREDENTIALS: Words = &[
    "show", "hide", "forgot", "reset", "change", "update", "has", "is", "use", "require", "ask", "enter",
    "invalid", "wrong", "missing", "no", "error", "errors", "label", "labels", "messages", "existing", "pull",
    "tls", "toggle", "allow", "on",
];

/// Words that ask the reader to put a value in.
pub(super) const PLACEHOLDERS: Words = &[
    "your", "yours", "placeholder", "redacted", "insert", "replace", "paste", "changeme", "here", "xxx",
];

/// Words that show a value to be made up, unless there are digits or symbols with them.
pub(super) const STAND_INS: Words = &[
    "example", "sample", "dummy", "fake", "mock", "test", "testing", "todo", "change", "some", "foo", "bar",
    "value", "hidden", "masked", "sensitive", "omitted", "unset", "empty", "blank", "wrong", "not", "invalid",
];

/// Words that are no credential by themselves, and that make a sentence of the words around them.
pub(super) const PLAIN_WORDS: Words = &[
    // Constants, types and keywords.
    "true", "false", "null", "nil", "none", "undefined", "yes", "no", "on", "off", "enabled", "disabled",
    "str", "string", "text", "int", "integer", "bool", "boolean", "number", "any", "bytes", "object", "unknown",
    "varchar", "await", "async", "new", "function", "lambda", "return", "include", "inherit", "default",
    "latest",
    // Prose.
    "the", "a", "an", "to", "is", "are", "be", "or", "and", "not", "of", "for", "in", "at", "with", "from", "must",
    "please", "required", "optional", "invalid", "incorrect", "missing", "expired", "failed", "denied", "changed",
    "updated", "generated", "encrypted", "hashed", "provided", "configured", "set",
];

/// Words with digits that are the names of algorithms, encodings, types and products.
pub(super) const TECHNICAL_TERMS: Words = &[
    "base32", "base58", "base64", "base64url", "b64", "b64encode", "b64decode", "utf8", "md5", "sha1", "sha256",
    "sha384", "sha512", "argon2", "argon2i", "argon2id", "pbkdf2", "aes128", "aes256", "chacha20", "ed25519",
    "x25519", "curve25519", "secp256k1", "p256", "hs256", "hs512", "rs256", "es256", "x509", "pkcs8", "pkcs12", "oauth2", "auth0",
    "fido2", "2fa", "wpa2", "u8", "u32", "u64", "i32", "i64", "uint8", "int32", "int64", "uint256", "bytes32",
    "erc20", "s3", "ec2", "k8s", "i18n", "e2e", "ipv4", "ipv6", "uuid4", "v1", "v2", "v3", "v4", "128", "256", "512",
];

/// How a value begins that says where a secret is kept, or that is a digest or a public key.
pub(super) const HARMLESS_STARTS: Words = &[
    "arn:", "vault:", "env:", "file:", "classpath:", "npm:", "workspace:", "projects/", "os.environ/", "enc[", "enc(",
    "sha1-", "sha256", "sha384-", "sha512", "h1:", "ssh-", "pk_", "age1", "--",
];

pub(super) const FILE_EXTENSIONS: Words = &[
    "pem", "key", "crt", "pub", "p12", "jks", "json", "yaml", "yml", "toml", "env", "txt", "md", "html", "js", "ts",
    "tsx", "py", "rs", "go", "sh", "png", "jpg", "svg", "pdf", "csv", "log",
];

/// Words that come straight before a value in a sentence, as "is" does.
pub(super) const COPULAS: Words = &[
    "is", "was", "are", "be", "now", "to", "as", "it's", "ist", "lautet", "war", "auf", "est", "c'est", "es",
    "era", "é", "è", "e", "är", "er", "on", "je", "jest", "este", "adalah", "là", "это", "будет", "на", "-", "–", "—",
    "->", "→",
];

/// The characters that end such a word in scripts without spaces, and the marks that stand for one.
pub(super) const COPULA_ENDINGS: &[char] =
    &[':', '：', '=', '是', '为', '為', '成', '用', 'は', 'を', 'が', '、', '는', '은', 'อ'];

/// Words that go on from a credential's name to its value, as in "the password for staging is".
pub(super) const CONNECTIVES: Words = &[
    "for", "of", "has", "will", "should", "i", "we", "set", "changed", "für", "vom", "von", "des", "der", "pour",
    "de", "du", "del", "para", "do", "da", "di", "per", "voor", "van", "dla", "untuk", "для", "от", "к", "api",
    "admin", "root",
];

/// The fields that hold the value, where another field holds its name.
pub(super) const VALUE_FIELDS: Words = &["value", "default", "defaultvalue", "parametervalue"];

/// The prefixes of long random ids and digests, which look like a vendor's tokens.
pub(super) const ID_PREFIXES: Words = &[
    "id", "call", "toolu", "srvtoolu", "msg", "req", "resp", "chatcmpl", "cmpl", "gen", "run", "file", "thread",
    "session", "ses", "user", "org", "evt", "cs", "pk", "phc", "dpl", "prj", "team", "sha1", "sha256", "sha384",
    "sha512", "hash", "commit", "nonce", "publishable", "pub", "public",
];

/// Parts of a token's prefix that say that it is a credential.
pub(super) const SECRET_PREFIXES: Words =
    &["sk", "pat", "api", "key", "apikey", "secret", "token", "tok", "live", "prod", "private"];
