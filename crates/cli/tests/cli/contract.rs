//! What the released docs show goes on working. `fixtures/released.json` records it.
//!
//! Today's interface is in the generated docs and in the snapshot of the tools, where any change
//! shows as a difference.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::Client;
use crate::world::{World, project_file};

/// The interface of the latest release.
#[derive(Deserialize)]
struct Released {
    /// For each command, words that may follow it.
    commands: BTreeMap<String, Vec<String>>,
    /// For each agent, the events of its hooks.
    hooks: BTreeMap<String, Vec<String>>,
    /// For each MCP tool, the description of each argument.
    tools: BTreeMap<String, BTreeMap<String, String>>,
    /// For each kind of JSON reply, the description of each field.
    replies: BTreeMap<String, BTreeMap<String, String>>,
}

/// For each path through a schema, the words that describe it: its types, `=VALUE` for each fixed
/// value, and [`OPTIONAL`] if it may be left out.
type Fields = BTreeMap<String, BTreeSet<String>>;

const OPTIONAL: &str = "optional";

#[test]
fn what_the_released_docs_show_still_works() {
    let record = fs::read(project_file("crates/cli/tests/fixtures/released.json")).unwrap();
    let released: Released = serde_json::from_slice(&record).unwrap();
    let world = World::new();
    let broken = [
        broken_commands(&released, &world),
        broken_hooks(&released),
        broken_tools(&released, &world),
        broken_replies(&released),
    ]
    .concat();
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_tools_and_their_arguments() {
    insta::assert_snapshot!("tools", format!("{:#}", Value::from(tools(&World::new()))));
}

fn broken_commands(released: &Released, world: &World) -> Vec<String> {
    let mut broken = Vec::new();
    for (command, endings) in &released.commands {
        for ending in endings.iter().map(String::as_str).chain([""]) {
            // The words before `--help` are parsed, values and all, and nothing is run.
            let line = format!("{command} {ending} --help");
            let output = world.segue(&Vec::from_iter(line.split_whitespace().skip(1)));
            if output.code != 0 {
                broken.push(format!("`{command} {ending}` is refused: {}", output.stderr));
            }
        }
    }
    broken
}

fn broken_hooks(released: &Released) -> Vec<String> {
    let mut broken = Vec::new();
    for (name, events) in &released.hooks {
        let Some(agent) = segue_core::AGENTS.iter().find(|agent| agent.name == name) else {
            broken.push(format!("the agent {name} is gone"));
            continue;
        };
        for event in events {
            if !agent.hooks.iter().flat_map(|hooks| hooks.events).any(|known| known.name == event) {
                broken.push(format!("the hook {event} of {name} is gone"));
            }
        }
    }
    broken
}

/// A tool must take every call that it took.
fn broken_tools(released: &Released, world: &World) -> Vec<String> {
    let tools = tools(world);
    let mut broken = Vec::new();
    for (name, arguments) in &released.tools {
        let Some(tool) = tools.iter().find(|tool| tool["name"] == **name) else {
            broken.push(format!("the tool {name} is gone"));
            continue;
        };
        let fields = fields_of(&tool["inputSchema"]);
        for (path, then) in arguments {
            let Some(now) = fields.get(path) else {
                broken.push(format!("the argument {name}{path} is gone"));
                continue;
            };
            if !then.split_whitespace().all(|word| now.contains(word)) {
                broken.push(format!("the argument {name}{path} was {then}, and is {now:?}"));
            }
        }
        for required in tool["inputSchema"]["required"].as_array().into_iter().flatten() {
            if !arguments.contains_key(&format!(".{}", required.as_str().unwrap())) {
                broken.push(format!("the tool {name} now requires {required}"));
            }
        }
    }
    broken
}

/// A field keeps its types and its fixed values, and one that was always there still is.
/// `docs.rs` checks that these schemas are the program's.
fn broken_replies(released: &Released) -> Vec<String> {
    let mut broken = Vec::new();
    for (name, released_fields) in &released.replies {
        let Ok(schema) = fs::read(project_file(&crate::docs::schema_path(name))) else {
            broken.push(format!("the reply {name} is gone"));
            continue;
        };
        let fields = fields_of(&serde_json::from_slice(&schema).unwrap());
        for (path, then) in released_fields {
            let Some(now) = fields.get(path) else {
                broken.push(format!("the field {path} of {name} is gone"));
                continue;
            };
            let words = Vec::from_iter(then.split_whitespace());
            let is_narrower = words.iter().any(|word| *word != OPTIONAL && !now.contains(*word));
            let is_wider =
                now.iter().any(|word| !word.starts_with('=') && !words.contains(&word.as_str()));
            if is_narrower || is_wider {
                broken.push(format!("the field {path} of {name} was {then}, and is {now:?}"));
            }
        }
    }
    broken
}

fn tools(world: &World) -> Vec<Value> {
    world.enable("shop", "");
    let listed = Client::new(world, &[]).ask("tools/list", json!({}));
    listed["tools"].as_array().unwrap().clone()
}

fn fields_of(schema: &Value) -> Fields {
    let mut fields = Fields::new();
    add_fields("", schema, schema, &mut fields);
    fields
}

fn add_fields(path: &str, schema: &Value, root: &Value, fields: &mut Fields) {
    let each = |key: &str| match &schema[key] {
        Value::Null => Vec::new(),
        Value::Array(values) => values.iter().collect(),
        value => vec![value],
    };
    let words = fields.entry(path.to_owned()).or_default();
    for kind in each("type") {
        words.insert(kind.as_str().unwrap().to_owned());
    }
    for value in ["enum", "const"].into_iter().flat_map(each) {
        words.insert(format!("={}", value.as_str().unwrap()));
    }
    for reference in each("$ref") {
        let pointer = reference.as_str().unwrap().trim_start_matches('#');
        add_fields(path, root.pointer(pointer).unwrap(), root, fields);
    }
    for variant in ["anyOf", "oneOf", "allOf"].into_iter().flat_map(each) {
        add_fields(path, variant, root, fields);
    }
    for item in ["items", "additionalProperties"].into_iter().flat_map(each) {
        add_fields(&format!("{path}[]"), item, root, fields);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        add_fields(&path, property, root, fields);
        if !each("required").contains(&&json!(name)) {
            fields.entry(path).or_default().insert(OPTIONAL.to_owned());
        }
    }
}
