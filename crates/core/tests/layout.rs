//! No module of this crate depends on one that depends on it.

#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// For each module's path, such as `hook::start`, the modules that it names.
type Graph = BTreeMap<String, BTreeSet<String>>;

#[test]
fn the_modules_form_no_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for file in
        walkdir::WalkDir::new(&root).into_iter().flatten().filter(|file| file.file_type().is_file())
    {
        let path = file.path().strip_prefix(&root).unwrap().with_extension("");
        let parts = path
            .iter()
            .map(|part| part.to_str().unwrap())
            .filter(|part| !["lib", "mod"].contains(part));
        let source = fs::read_to_string(file.path()).unwrap();
        let code = source.split("#[cfg(test)]").next().unwrap().to_owned();
        sources.insert(Vec::from_iter(parts).join("::"), code);
    }
    let mut graph: Graph = sources
        .iter()
        .map(|(module, code)| (module.clone(), named_by(module, code, &sources)))
        .collect();
    // A module that declares another depends on it.
    for module in sources.keys().filter(|module| !module.is_empty()) {
        graph.get_mut(parent(module)).unwrap().insert(module.clone());
    }
    assert!(graph["hook::start"].contains("brief"), "{graph:#?}");

    // Modules that depend on nothing that is left are taken away, until only circles remain.
    while let Some(leaf) =
        graph.iter().find(|(_, named)| named.is_empty()).map(|(module, _)| module.clone())
    {
        graph.remove(&leaf);
        for named in graph.values_mut() {
            named.remove(&leaf);
        }
    }
    assert!(graph.is_empty(), "these are in a circle, or depend on one: {graph:#?}");
}

fn parent(module: &str) -> &str {
    module.rsplit_once("::").map_or("", |(parent, _)| parent)
}

/// The other modules that a module's paths from `crate` or `super` lead into.
fn named_by(module: &str, code: &str, modules: &BTreeMap<String, String>) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    for (prefix, base) in [("crate::", ""), ("super::", parent(module))] {
        for rest in code.split(prefix).skip(1) {
            let paths = match rest.strip_prefix('{') {
                Some(list) => {
                    Vec::from_iter(list.split('}').next().unwrap().split(',').map(str::trim))
                }
                None => vec![rest],
            };
            for path in paths.into_iter().filter(|path| !path.is_empty()) {
                let first = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                let inner = [base, first].join("::").trim_start_matches("::").to_owned();
                named.insert(if modules.contains_key(&inner) { inner } else { base.to_owned() });
            }
        }
    }
    named.remove(module);
    named
}
