//! Reference pages and sample output come from the program. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::{env, fs};

use segue_core::{
    AGENTS, Blame, Brief, Forgetting, Handoff, List, Manifest, Scan, Schema, Search, Show, Status,
    Tagged, Verification,
};
use segue_memory::Dismissed;
use segue_setup::{Diagnosis, Rewiring};
use serde_json::json;

use crate::world::{World, project_file};

/// Fails unless the project's file at this path has this text.
pub(crate) fn check(path: &str, expected: &str) {
    let file = project_file(path);
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::create_dir_all(file.parent().expect("it has a folder")).expect("it can be made");
        fs::write(&file, expected).expect("the docs can be written");
    }
    assert!(
        fs::read_to_string(file).is_ok_and(|found| found == expected),
        "{path} is out of date; set UPDATE_DOCS=1"
    );
}

#[test]
fn the_command_reference_is_the_help() {
    let mut page = "# Commands\n\nThis page is generated from `segue --help`.\n".to_owned();
    add_help(&World::new(), "segue", &mut page);
    check("docs/commands.md", &page);
}

/// Adds the help of this command, and then of each command that it lists.
fn add_help(world: &World, command: &str, page: &mut String) {
    let arguments = Vec::from_iter(command.split(' ').skip(1).chain(["--help"]));
    let help = world.segue(&arguments).stdout.replace("segue.exe", "segue");
    let help: String = help.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    *page += &format!("\n## {command}\n\n```text\n{help}```\n");
    let (_, usage) = help.split_once("Usage:").unwrap();
    let (lists, _) = usage.split_once("\nOptions:").unwrap();
    if !lists.contains("COMMAND]\n") && !lists.contains("<COMMAND>\n") {
        return;
    }
    for line in lists.lines() {
        let name = line.strip_prefix("  ").and_then(|rest| rest.split(' ').next());
        if let Some(name) = name
            && !["", "help"].contains(&name)
        {
            add_help(world, &format!("{command} {name}"), page);
        }
    }
}

/// The file that holds the schema with this name, such as `segue.list/1`.
pub(crate) fn schema_path(name: &str) -> String {
    format!("docs/schemas/{}.json", name.trim_start_matches("segue.").replace('/', "-"))
}

#[test]
fn the_schemas_are_the_types() {
    fn check_schema<T: Schema>() {
        let mut schema = schemars::generate::SchemaSettings::default()
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<Tagged<T>>();
        schema.insert("title".into(), T::NAME.into());
        schema.remove("description");
        check(&schema_path(T::NAME), &format!("{:#}\n", schema.as_value()));
    }
    check_schema::<List>();
    check_schema::<Handoff>();
    check_schema::<Show>();
    check_schema::<Verification>();
    check_schema::<Search>();
    check_schema::<Blame>();
    check_schema::<segue_core::Secrets>();
    check_schema::<Scan>();
    check_schema::<Forgetting>();
    check_schema::<Status>();
    check_schema::<Brief>();
    check_schema::<Dismissed>();
    check_schema::<Rewiring>();
    check_schema::<Diagnosis>();
    check_schema::<Manifest>();
    check_schema::<segue_transfer::Packed>();
    check_schema::<segue_transfer::Unpacked>();
    check_schema::<segue_transfer::Synced>();
    check_schema::<segue_transfer::Linked>();
    check_schema::<segue_setup::Update>();
    check_schema::<segue_core::Served>();
    check_schema::<segue_demo::Demo>();
    check_schema::<segue_core::Bench>();
    check_schema::<segue_core::Calibration>();
    check_schema::<segue_refine::Estimate>();
    check_schema::<segue_memory::Remembered>();
    check_schema::<segue_memory::MemoryList>();
    check_schema::<segue_memory::MemoryDetails>();
    check_schema::<segue_memory::MemoryStats>();
    check_schema::<segue_memory::Curated>();
    check_schema::<segue_memory::Conflicts>();
    check_schema::<segue_memory::Distilled>();
    check_schema::<segue_memory::Journaled>();
    check_schema::<segue_core::Workspaces>();
    check_schema::<segue_memory::Suggestions>();
}

#[test]
fn the_plugin_has_what_setup_writes() {
    let manifest = segue_core::manifest();
    let listed = |package: &str| {
        let plugin = json!({"name": "segue", "source": format!("./plugins/{package}"), "description": manifest["description"]});
        format!("{:#}\n", json!({"name": "segue", "owner": {"name": "segue"}, "plugins": [plugin]}))
    };
    check(".claude-plugin/marketplace.json", &listed("common"));
    check(".cursor-plugin/marketplace.json", &listed("cursor"));
    let common = vec![
        (".claude-plugin/plugin.json", manifest.clone()),
        (".mcp.json", json!({"mcpServers": {"segue": {"command": "segue", "args": ["mcp"]}}})),
        ("hooks/hooks.json", segue_core::plugin_hooks()),
    ];
    let own =
        AGENTS.iter().filter_map(|agent| Some((agent.name, (agent.wiring.as_ref()?.package)())));
    for (package, files) in own.chain([("common", common)]).filter(|(_, files)| !files.is_empty()) {
        for (path, value) in &files {
            check(&format!("plugins/{package}/{path}"), &format!("{value:#}\n"));
        }
        check(&format!("plugins/{package}/skills/segue/SKILL.md"), segue_setup::SKILL);
    }
}

#[test]
fn the_readme_shows_the_samples_real_handoff() {
    let sample = project_file("samples/usage-limit.jsonl");
    let printed = World::new().segue(&["handoff", sample.to_str().unwrap()]).stdout;
    let (body, _) = printed.split_once("`segue show ").unwrap();
    let readme = fs::read_to_string(project_file("README.md")).unwrap();
    let (before, rest) = readme.split_once("```markdown\n").unwrap();
    let (_, after) = rest.split_once("```\n").unwrap();
    check("README.md", &format!("{before}```markdown\n{body}`segue show …`\n```\n{after}"));
}

#[test]
fn the_generic_format_page_shows_a_sample_that_works() {
    let sample = project_file("samples/generic.jsonl");
    assert!(
        fs::read_to_string(project_file("docs/generic-format.md"))
            .unwrap()
            .contains(&fs::read_to_string(&sample).unwrap())
    );
    let output = World::new().segue(&["handoff", sample.to_str().unwrap()]);
    assert!(
        output.stdout.contains("`pytest -q` failed") && !output.stderr.contains("Warning"),
        "{}",
        output.stderr
    );
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = project_file("docs").read_dir().unwrap().map(|file| file.unwrap().path());
    let pages = pages.chain(["README.md", "ARCHITECTURE.md"].map(project_file));
    for page in pages.filter(|page| page.extension().is_some_and(|ending| ending == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let is_it = |line: &str| {
                line.starts_with('#')
                    && line
                        .trim_start_matches(['#', ' '])
                        .to_lowercase()
                        .replace(' ', "-")
                        .replace([',', '`', '\'', ':'], "")
                        == anchor
            };
            let is_there = if anchor.is_empty() {
                target.exists()
            } else {
                fs::read_to_string(target).is_ok_and(|text| text.lines().any(is_it))
            };
            assert!(is_there, "{} links to {link}", page.display());
        }
    }
}
