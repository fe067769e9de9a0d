//! Paths as a transcript records them.
//!
//! They may come from another machine and another system, so they are handled as text and never
//! through `std::path`, which knows only the rules of the system that it runs on.

/// Whether the path starts with a drive letter or names a network share.
fn is_windows(path: &str) -> bool {
    matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..])
}

/// Whether the path is absolute, on Unix or on Windows.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || is_windows(path)
}

fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\']).filter(|component| !matches!(*component, "" | "."))
}

/// The last component.
pub fn name(path: &str) -> &str {
    components(path).next_back().unwrap_or(path)
}

/// Whether the file's name says that it holds keys or settings that redaction may not recognise.
pub fn may_hold_secrets(path: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: &[&str] = &[
        // Private keys.
        ".key", ".pem", ".ppk", ".p8", ".pk8", ".pkcs8", ".pvk", ".snk", ".keytab",
        "_rsa", "_dsa", "_ecdsa", "_ed25519", "_ecdsa_sk", "_ed25519_sk",
        // Stores of keys and passwords.
        ".p12", ".pfx", ".pkcs12", ".jks", ".jceks", ".bks", ".keystore", ".kdb", ".kdbx", ".psafe3", ".1pif",
        ".1pux", ".keychain", ".keychain-db", ".keyring", ".kwl",
        // Settings.
        ".env", ".tfvars", ".tfstate", ".tfstate.backup", ".ovpn",
    ];
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        ".netrc", "_netrc", ".pgpass", ".my.cnf", ".npmrc", ".pypirc", ".envrc", ".dev.vars", ".htpasswd",
        ".git-credentials", ".s3cfg", ".vault-token", ".vault_pass", "credentials", "kubeconfig", "keystore",
        "secring.gpg", "key3.db", "key4.db", "logins.json", "wallet.dat",
    ];
    let name = name(path).to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((_, "example" | "sample" | "template")) => false,
        // A certificate has this ending too.
        Some((stem, "der")) => stem.contains("key") || stem.contains("priv"),
        Some(("secrets" | "credentials" | "auth", "json" | "yaml" | "yml" | "toml")) => true,
        _ => {
            name.starts_with(".env.")
                || (name.starts_with("ssh_host_") && name.ends_with("_key"))
                || NAMES.contains(&name.as_str())
                || ENDINGS.iter().any(|ending| name.ends_with(ending))
        }
    }
}

/// `path` as seen from `base`, with forward slashes and with `.` and `..` worked out.
pub fn join(base: &str, path: &str) -> String {
    let base = if is_absolute(path) { "" } else { base };
    let mut kept: Vec<&str> = Vec::new();
    for component in components(base).chain(components(path)) {
        match kept.last() {
            Some(last) if component == ".." && *last != ".." => {
                kept.pop();
            }
            _ => kept.push(component),
        }
    }
    let start = if base.is_empty() { path } else { base };
    let root = match start.as_bytes() {
        [b'\\', b'\\', ..] => r"\\",
        [b'/', ..] => "/",
        _ => "",
    };
    let mut joined = kept.join("/");
    joined.insert_str(0, root);
    joined
}

/// What follows `folder` in `path`, if `path` is that folder or lies in it.
///
/// Whole components are compared, and on Windows their case does not matter.
pub fn inside(folder: &str, path: &str) -> Option<String> {
    let any_case = is_windows(folder);
    let same = |a: &str, b: &str| a == b || (any_case && a.to_lowercase() == b.to_lowercase());
    let mut rest = components(path);
    let matches = is_absolute(folder) == is_absolute(path)
        && components(folder)
            .all(|expected| rest.next().is_some_and(|found| same(expected, found)));
    if !matches {
        return None;
    }
    Some(rest.collect::<Vec<_>>().join("/"))
}

/// The path for display: relative to `cwd` if it lies in it, and otherwise absolute.
pub fn shown(cwd: &str, path: &str) -> String {
    // Git Bash spells `C:\shop` as `/c/shop`.
    let path = match path.as_bytes() {
        [b'/', drive, b'/', ..] if is_windows(cwd) && drive.is_ascii_alphabetic() => {
            join(cwd, &format!("{}:{}", *drive as char, &path[2..]))
        }
        _ => join(cwd, path),
    };
    inside(cwd, &path).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_shown_from_the_sessions_folder() {
        assert_eq!(shown("/w/shop", "/w/shop/src/a.rs"), "src/a.rs");
        assert_eq!(shown("/w/shop", "./src/../b.rs"), "b.rs");
        assert_eq!(shown("/w/shop", "../api/c.rs"), "/w/api/c.rs");
        assert_eq!(shown("/w/shop", "/w/shopping/d.rs"), "/w/shopping/d.rs");
        assert_eq!(shown("/w/shop", "/W/Shop/d.rs"), "/W/Shop/d.rs");
        assert_eq!(shown("", "src/a.rs"), "src/a.rs");
    }

    #[test]
    fn key_and_vault_files_are_known_by_name() {
        let secret = ".ssh/id_ecdsa id_dsa id_ed25519_sk deploy_rsa etc/ssh_host_rsa_key box.PPK AuthKey_1.p8 \
            a.p12 a.pfx server-key.der team.kdbx .gnupg/secring.gpg release.keystore a.jceks .env.local";
        for path in secret.split(' ') {
            assert!(may_hold_secrets(path), "{path}");
        }
        let harmless =
            "id_ecdsa.pub ssh_host_rsa_key.pub ca.der pubring.gpg src/keystore.rs .env.example";
        for path in harmless.split(' ') {
            assert!(!may_hold_secrets(path), "{path}");
        }
    }

    #[test]
    fn windows_paths_are_read_on_any_system() {
        assert_eq!(shown(r"c:\Users\dev\Shop", r"C:\Users\Dev\shop\src\A.cs"), "src/A.cs");
        assert_eq!(shown(r"C:\shop", r"src\a.cs"), "src/a.cs");
        assert_eq!(shown(r"C:\shop", r"D:\shop\a.cs"), "D:/shop/a.cs");
        assert_eq!(shown(r"\\nas\shop", r"\\NAS\shop\a.cs"), "a.cs");
        assert_eq!(shown(r"C:\shop", "/c/shop/a.cs"), "a.cs");
        assert_eq!(name(r"C:\Users\dev\shop\"), "shop");
    }
}
