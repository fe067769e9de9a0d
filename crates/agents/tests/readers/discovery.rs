use std::path::Path;

use segue_agents::{
    AgentStore, Environment, FileStatus, Filing, Found, Listed, ReadError, Transcript, best_copies,
    slug,
};

use crate::{Home, write};

/// All that is in the agents' stores.
#[derive(Default)]
pub(crate) struct Discovered {
    /// The best copy of each session in order of name, and each one's status.
    pub(crate) transcripts: Vec<Transcript>,
    pub(crate) statuses: Vec<FileStatus>,
    pub(crate) listed: Vec<Listed>,
    pub(crate) problems: Vec<ReadError>,
}

/// `before` is what was listed the last time.
pub(crate) fn discover(environment: &Environment, before: &[Listed]) -> Discovered {
    let mut all = Discovered::default();
    let mut copies = Vec::new();
    for store in AgentStore::all(environment) {
        let mut folders = vec![store.root.clone()];
        while let Some(folder) = folders.pop() {
            let listed = if store.is_database(&folder) {
                store.list_database(&folder, before.iter().filter(|known| known.path == folder))
            } else {
                let contents = store.list(&folder, |_| true).expect("it can be listed");
                folders.extend(contents.folders);
                let files = contents.files.into_iter();
                files.filter_map(|file| store.examine(file, None).transpose()).collect()
            };
            match listed {
                Ok(listed) => {
                    copies.extend(listed.iter().filter_map(|listed| store.restore(listed)));
                    all.listed.extend(listed);
                }
                Err(problem) => all.problems.push(problem),
            }
        }
    }
    for Found { transcript, status, .. } in best_copies(copies) {
        all.transcripts.push(transcript);
        all.statuses.push(status);
    }
    all
}

const ID: &str = "11111111-1111-4111-8111-111111111111";

fn names(environment: &Environment) -> Vec<String> {
    let discovery = discover(environment, &[]);
    assert!(discovery.problems.is_empty(), "{:?}", discovery.problems);
    discovery
        .transcripts
        .iter()
        .map(|transcript| transcript.name.as_str().replace(ID, "ID"))
        .collect()
}

#[test]
fn agents_variables_move_their_stores() {
    let home = tempfile::tempdir().unwrap();
    write(&home.path().join(format!(".claude/projects/p/{}.jsonl", ID.replace('1', "2"))), "");
    write(&home.path().join(format!("c/projects/p/{ID}.jsonl")), "");
    write(
        &home
            .path()
            .join(format!("x/archived_sessions/rollout-2026-01-01T00-00-00-{ID}.jsonl.zst")),
        "",
    );
    write(&home.path().join("p/2026-01-01T00-00-00-000Z_mine.jsonl"), "");
    write(&home.path().join("p/renamed.jsonl"), r#"{"type":"session","id":"inner","cwd":"/shop"}"#);
    let variables = [
        ("CLAUDE_CONFIG_DIR", "~/c"),
        ("CODEX_HOME", "~/x"),
        ("PI_CODING_AGENT_SESSION_DIR", "~/p"),
    ];
    let environment = Environment {
        home: home.path().into(),
        variables: variables.map(|(name, value)| (name.into(), value.into())).into(),
        ..Environment::default()
    };
    assert_eq!(names(&environment), ["claude:ID", "codex:ID", "pi:inner", "pi:mine"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() {
    use std::os::unix::fs::symlink;
    let home = tempfile::tempdir().unwrap();
    let projects = home.path().join(".claude/projects");
    write(&home.path().join(format!("elsewhere/{ID}.jsonl")), "");
    std::fs::create_dir_all(&projects).unwrap();
    symlink(home.path().join("elsewhere"), projects.join("linked")).unwrap();
    symlink(&projects, projects.join("circle")).unwrap();
    symlink("/nowhere", projects.join("broken")).unwrap();
    assert_eq!(
        names(&Environment { home: home.path().into(), ..Environment::default() }),
        ["claude:ID"]
    );
}

#[test]
fn a_folder_tells_whose_sessions_it_is_for() {
    let home = Home::new();
    let editor = ".config/Code/User";
    home.write(
        &format!("{editor}/workspaceStorage/9f/workspace.json"),
        r#"{"folder":"file:///w/My%20Shop"}"#,
    );
    home.write(".gemini/tmp/shop/.project_root", "/w/My Shop\n");
    for store in
        [".claude/projects", ".codex/sessions", ".pi/agent/sessions", ".cursor", ".copilot"]
    {
        std::fs::create_dir_all(home.path(store)).unwrap();
    }
    let stores = AgentStore::all(&home.environment());
    let shop = Filing::Project(slug(Path::new("/w/My Shop")));
    for (folder, expected) in [
        (".claude/projects", &Filing::Shared),
        (".claude/projects/-w-My-Shop/1111/subagents", &shop),
        (".pi/agent/sessions/--w-My Shop--", &shop),
        (".cursor/projects", &Filing::Shared),
        (".cursor/projects/w-My-Shop/agent-transcripts", &shop),
        (".cursor/chats/5d41402a", &Filing::Unknown),
        (".gemini/tmp/shop/chats", &shop),
        (&format!("{editor}/workspaceStorage/9f/chatSessions"), &shop),
        (&format!("{editor}/globalStorage/emptyWindowChatSessions"), &Filing::Shared),
        (".codex/sessions/2026/03", &Filing::Shared),
        (".codex/sessions/2026/03/09", &Filing::Day("2026-03-09".into())),
        (".copilot/session-state", &Filing::Shared),
        (".copilot/session-state/1111", &Filing::Unknown),
    ] {
        let path = home.path(folder);
        let store = stores.iter().find(|store| path.starts_with(&store.root)).unwrap();
        assert_eq!(store.filing(&path), *expected, "{folder}");
    }
}

#[test]
fn a_title_is_the_last_one_given_however_many_are_asked_for() {
    let home = Home::new();
    let line = |id: u32, name: &str| format!("{{\"id\":\"t{id}\",\"thread_name\":\"{name}\"}}");
    let mut lines = Vec::from_iter((0..2000).map(|id| line(id, &format!("About t{}", id + 1))));
    lines.push(line(1, "Renamed"));
    home.write(".codex/session_index.jsonl", lines.join("\n"));
    let titles = (segue_agents::agent("codex").unwrap().titles)(&home.environment());
    for _ in 0..20 {
        assert_eq!(titles.get("t1").as_deref(), Some("Renamed"));
        assert_eq!(titles.get("t50").as_deref(), Some("About t51"));
        assert_eq!(titles.get("t2000"), None);
    }
}
