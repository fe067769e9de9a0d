//! However a file was saved: twice is once, nothing else changes, and undoing restores every byte.

#![expect(clippy::unwrap_used, reason = "a helper that fails has failed its test")]

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_setup::{Claim, Contents, EditPlan, Fragment, Ledger, Presence};
use serde_json::{Value, json};
use tempfile::TempDir;

const FILES: [(&str, &[&str]); 4] = [
    (
        "a.json",
        &[
            "",
            "{}",
            "{\"hooks\":{},\"x\":1}",
            "// mine\n{\n\t\"z\": [1, 2,],\n\n\t\"allow\": [\"mcp__segue\"], /* why */\n}\n",
            "{\n    \"hooks\": {\n        \"Stop\": [{\"command\": \"other\"}]\n    },\n    \"servers\": {\"b\": {}}\n}\n",
        ],
    ),
    (
        "a.toml",
        &[
            "",
            "# only a comment\n",
            "a = 1 # one\n\n[servers.b]\nx = 'y'\n\n# end\n",
            "servers = { b = { x = 1 } }\n",
            "[servers]\nb.x = 1\n",
        ],
    ),
    ("a.md", &["", "# Rules\n\nBe kind.\n", "Trailing\n\n\n"]),
    ("exclude", &["", "# git's own\n*.o\n"]),
];

fn fragments(name: &str) -> Vec<Fragment> {
    let path = |path: &str| path.split('.').map(str::to_owned).collect();
    let server = Fragment::Member {
        path: path("servers.segue"),
        value: json!({"command": "/a \"b\\/segue", "args": ["mcp"], "env": {"A": "1"}}),
    };
    let element = |at, value: Value| Fragment::Element { path: path(at), value };
    match name {
        "a.json" => vec![
            element("hooks.Stop", json!({"command": "segue hook x"})),
            element("allow", "mcp__segue".into()),
            server,
        ],
        "a.toml" => vec![server],
        "a.md" => vec![Fragment::Block("Search first.".into())],
        _ => vec![Fragment::Line("/a".into()), Fragment::Line("/b".into())],
    }
}

/// One file in a temporary home.
struct Site {
    home: TempDir,
    file: PathBuf,
}

impl Site {
    fn new(name: &str, text: Option<&str>) -> Self {
        let home = TempDir::new().unwrap();
        let file = segue_setup::write_target(&home.path().join("project/deep").join(name));
        if let Some(text) = text {
            fs::create_dir_all(file.parent().unwrap())
                .and_then(|()| fs::write(&file, text))
                .unwrap();
        }
        Self { home, file }
    }

    /// Makes these the owner's only claims, and returns the refusals.
    fn claim(&self, owner: u8, fragments: &[Fragment]) -> Vec<String> {
        let claim = |fragment: &Fragment| Claim {
            owner,
            file: self.file.clone(),
            fragment: fragment.clone(),
            is_adopted: false,
        };
        let ledger = Ledger::open(&self.home.path().join("ledger")).unwrap();
        let mut plan = EditPlan::new(
            &ledger,
            |other| *other == owner,
            &fragments.iter().map(claim).collect::<Vec<_>>(),
            &[],
        );
        plan.apply().unwrap();
        plan.refusals.iter().map(|refusal| refusal.cause.to_string()).collect()
    }

    fn text(&self) -> Option<String> {
        fs::read_to_string(&self.file).ok()
    }
}

fn holds(file: &Path, fragments: &[Fragment]) -> bool {
    fragments.iter().all(|fragment| {
        Contents::open(file).unwrap().presence(fragment).unwrap() == Presence::Current
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 160, failure_persistence: None, ..Default::default() })]

    #[test]
    fn twice_is_once_and_undoing_restores_every_byte(file in 0..4usize, sample: prop::sample::Index, endings in 0..3usize, bom: bool, cut: bool) {
        let (name, samples) = FILES[file];
        let text = sample.get(samples).replacen('\n', "\r\n", [0, 1, 99][endings]);
        let text = format!("{}{}", if bom { "\u{feff}" } else { "" }, if cut { text.trim_end() } else { &text });
        let (site, fragments) = (Site::new(name, Some(&text)), fragments(name));

        prop_assert!(site.claim(1, &fragments).is_empty() && holds(&site.file, &fragments));
        let once = site.text().unwrap();
        let mut rest = once.chars();
        prop_assert!(text.chars().all(|c| c == ' ' || rest.any(|other| other == c)), "{once:?} lost some of {text:?}");
        if text.contains('\n') && endings == 2 {
            prop_assert_eq!(once.matches('\n').count(), once.matches("\r\n").count());
        }
        site.claim(1, &fragments);
        site.claim(2, &fragments);
        site.claim(1, &[]);
        prop_assert_eq!(site.text(), Some(once));
        site.claim(2, &[]);
        prop_assert_eq!(site.text(), Some(text));
    }
}

#[test]
fn a_file_that_was_made_goes_with_its_folders() {
    for (name, _) in FILES {
        let site = Site::new(name, None);
        site.claim(1, &fragments(name));
        assert!(holds(&site.file, &fragments(name)));
        site.claim(1, &[]);
        assert!(!site.home.path().join("project").exists());
    }
}

#[test]
fn what_the_user_added_since_stays() {
    let site = Site::new("a.json", Some("{\"allow\": [\"mcp__segue\"], \"servers\": {}}"));
    site.claim(1, &fragments("a.json"));
    fs::write(&site.file, site.text().unwrap().replacen('{', "{\"mine\": 1,", 1)).unwrap();
    site.claim(1, &[]);
    let left: Value = serde_json::from_str(&site.text().unwrap()).unwrap();
    assert_eq!(left, json!({"mine": 1, "allow": ["mcp__segue"], "servers": {}}));
}

#[test]
fn a_hook_whose_binary_moved_keeps_its_position() {
    let site = Site::new(
        "a.json",
        Some(
            r#"{"hooks": {"Stop": [{"command": "'/old place/segue' hook x"}, {"command": "other"}]}}"#,
        ),
    );
    site.claim(1, &fragments("a.json"));
    let now: Value = serde_json::from_str(&site.text().unwrap()).unwrap();
    assert_eq!(now["hooks"]["Stop"], json!([{"command": "segue hook x"}, {"command": "other"}]));
}

#[test]
fn a_hook_that_shares_its_group_is_changed_and_removed_alone() {
    let group = |hooks: Value| json!({"matcher": "mine", "hooks": hooks});
    let own = json!({"prompt": "Check."});
    let fragment = |line: &str| Fragment::Element {
        path: vec!["Stop".into()],
        value: json!({"hooks": [{"command": line}]}),
    };
    let site = Site::new("a.json", None);
    let now = || serde_json::from_str::<Value>(&site.text().unwrap()).unwrap()["Stop"].take();
    site.claim(1, &[fragment("/old/segue hook x")]);
    fs::write(
        &site.file,
        json!({"Stop": [group(json!([own, {"command": "/old/segue hook x", "timeout": 99}]))]})
            .to_string(),
    )
    .unwrap();
    site.claim(1, &[fragment("/new/segue hook x")]);
    assert_eq!(
        now(),
        json!([group(json!([own, {"command": "/new/segue hook x", "timeout": 99}]))])
    );
    site.claim(1, &[]);
    assert_eq!(now(), json!([group(json!([own]))]));
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone_with_the_reason() {
    let deep = "[".repeat(100_000);
    for (name, text, reason) in [
        ("a.json", "{\n  \"a\": 1\n  \"b\": 2\n}", "line 2, column 9"),
        ("a.json", "[]", "its top level is not an object"),
        ("a.json", "{\"hooks\": {\"Stop\": 1}}", "hooks.Stop is not a list"),
        ("a.json", "{\"hooks\": {}, \"hooks\": {}}", "it has hooks twice"),
        ("a.json", "{\"servers\": {\"segue\": {\"command\": \"other\"}}}", "is not segue's"),
        ("a.toml", "[servers.segue]\nurl = 'http://localhost/segue'", "is not segue's"),
        ("a.json", &deep, "line 1"),
        ("a.toml", "a = 1\nb = \n", "line 2, column 5"),
        ("a.md", "Mine.\n<!-- segue:begin -->\nMine too.\n", "line 2, column 1"),
    ] {
        let site = Site::new(name, Some(text));
        let refusals = site.claim(1, &fragments(name));
        assert!(refusals.iter().any(|refusal| refusal.contains(reason)), "{refusals:?}");
        assert_eq!(site.text().as_deref(), Some(text));
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mut site = Site::new("a.json", Some("{}"));
    let link = site.home.path().join("link.json");
    symlink("project/deep/a.json", &link).unwrap();
    fs::set_permissions(&site.file, fs::Permissions::from_mode(0o640)).unwrap();
    site.file = segue_setup::write_target(&link);
    site.claim(1, &fragments("a.json"));
    assert!(link.is_symlink() && holds(&link, &fragments("a.json")));
    assert_eq!(site.file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_plan_is_refused_whole_once_another_has_been_applied_and_undone() {
    let (site, fragments) = (Site::new("a.md", Some("Mine.\n")), fragments("a.md"));
    site.claim(1, &[]);
    let claim = Claim {
        owner: 1u8,
        file: site.file.clone(),
        fragment: fragments[0].clone(),
        is_adopted: false,
    };
    let mut plan = EditPlan::new(
        &Ledger::open(&site.home.path().join("ledger")).unwrap(),
        |_| true,
        &[claim],
        &[],
    );
    site.claim(1, &fragments);
    site.claim(1, &[]);
    assert!(plan.apply().unwrap_err().hint().contains("Nothing was lost"));
    assert_eq!(site.text().unwrap(), "Mine.\n");
}
