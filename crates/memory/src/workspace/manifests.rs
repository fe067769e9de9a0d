//! What a project's manifests say that it offers, and that it needs from others.

use serde::Deserialize;
use serde_json::Value;

use crate::RelationType;

/// Something by which one project can name another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    /// An ecosystem, and a name in it.
    Package(&'static str, String),
    /// A folder, from the manifest's own.
    Folder(String),
    /// A repository's address.
    Remote(String),
}

/// What one manifest declares.
#[derive(Debug, Default, PartialEq)]
pub struct Declared {
    pub offers: Vec<Handle>,
    pub needs: Vec<(RelationType, Handle)>,
}

/// A parser of one kind of manifest. Its error is a message.
type Reader = fn(&str) -> Result<Declared, String>;

/// The parser for a file of this name. `None` if that is no manifest.
pub fn reader(name: &str) -> Option<Reader> {
    Some(match name {
        "Cargo.toml" => |text| Ok(cargo(&toml(text)?)),
        "package.json" => {
            |text| Ok(npm(&serde_json::from_str(text).map_err(|error| error.to_string())?))
        }
        "go.mod" => |text| Ok(go(text)),
        "pyproject.toml" => |text| Ok(python(&toml(text)?)),
        "setup.py" | "setup.cfg" => |text| Ok(setuptools(text)),
        ".gitmodules" => |text| Ok(submodules(text)),
        "catalog-info.yaml" | "catalog-info.yml" => backstage,
        _ if name.starts_with("requirements") && name.ends_with(".txt") => |text| {
            let mut declared = Declared::default();
            for line in text.lines() {
                declared.requirement(line);
            }
            Ok(declared)
        },
        _ => return None,
    })
}

impl Declared {
    fn depends(&mut self, handle: Handle) {
        self.needs.push((RelationType::DependsOn, handle));
    }

    /// Adds a dependency that is given as a table, as Cargo, Poetry and uv do.
    fn table(&mut self, ecosystem: &'static str, name: &str, table: &Value) {
        self.depends(package(ecosystem, table["package"].as_str().unwrap_or(name)));
        if let Some(path) = table["path"].as_str() {
            self.depends(Handle::Folder(path.into()));
        }
        if let Some(url) = table["git"].as_str() {
            self.depends(Handle::Remote(url.into()));
        }
    }

    /// Adds the dependency on a line such as `shop-sdk>=2`, `-e ../sdk` or `sdk @ git+https://…`.
    fn requirement(&mut self, line: &str) {
        let line = line.trim().trim_start_matches("-e ").trim_start();
        let name = line
            .split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c))
            .next()
            .unwrap_or_default();
        if let Some((_, url)) = line.split_once("git+") {
            let url = url.split(['#', ' ']).next().unwrap_or(url);
            let revision = url.rsplit_once('@').filter(|(_, revision)| !revision.contains('/'));
            self.depends(Handle::Remote(revision.map_or(url, |(url, _)| url).into()));
        }
        match name {
            "." | ".." => {
                self.depends(Handle::Folder(line.split(['[', ' ']).next().unwrap_or(line).into()))
            }
            _ if name.starts_with(char::is_alphanumeric) && name != "git" => {
                self.depends(package("Python", name))
            }
            _ => {}
        }
    }
}

/// A package by its normal name. Every ecosystem here takes some of these spellings for the same name.
fn package(ecosystem: &'static str, name: &str) -> Handle {
    let name = name.to_lowercase().replace('_', "-");
    Handle::Package(ecosystem, if ecosystem == "Python" { name.replace('.', "-") } else { name })
}

fn toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error| error.message().to_owned())
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn cargo(manifest: &Value) -> Declared {
    let mut declared = Declared::default();
    declared.offers.extend(manifest["package"]["name"].as_str().map(|name| package("Cargo", name)));
    let targets = members(&manifest["target"]).map(|(_, target)| target);
    for section in [manifest, &manifest["workspace"]].into_iter().chain(targets) {
        for list in ["dependencies", "dev-dependencies", "build-dependencies"] {
            for (name, table) in members(&section[list]) {
                declared.table("Cargo", name, table);
            }
        }
    }
    declared
}

fn npm(manifest: &Value) -> Declared {
    let mut declared = Declared::default();
    declared.offers.extend(manifest["name"].as_str().map(|name| package("npm", name)));
    for list in ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"] {
        for (name, version) in members(&manifest[list]) {
            declared.depends(package("npm", name));
            let version =
                version.as_str().unwrap_or_default().split('#').next().unwrap_or_default();
            match version.split_once(':') {
                Some(("file" | "link" | "portal", path)) => {
                    declared.depends(Handle::Folder(path.into()))
                }
                Some(("github", path)) => {
                    declared.depends(Handle::Remote(format!("github.com:{path}")))
                }
                Some((scheme, _)) if scheme.starts_with("git") => {
                    declared.depends(Handle::Remote(version.into()))
                }
                _ => {}
            }
        }
    }
    declared
}

fn go(text: &str) -> Declared {
    let mut declared = Declared::default();
    // The verb of the parenthesised block that a line is in.
    let mut block = None;
    for line in text.lines().filter(|line| !line.contains("// indirect")) {
        let code = line.split("//").next().unwrap_or_default();
        let words: Vec<&str> = block
            .into_iter()
            .chain(code.split_whitespace())
            .map(|word| word.trim_matches('"'))
            .collect();
        match words[..] {
            [verb, "("] => block = Some(verb),
            [_, ")"] => block = None,
            ["module", name] => declared.offers.push(package("Go", name)),
            ["require", name, _] => {
                declared.needs.push((RelationType::Imports, package("Go", name)))
            }
            ["replace", .., "=>", path] => {
                declared.needs.push((RelationType::Imports, Handle::Folder(path.into())))
            }
            _ => {}
        }
    }
    declared
}

fn python(manifest: &Value) -> Declared {
    let project = &manifest["project"];
    let poetry = &manifest["tool"]["poetry"];
    let mut declared = Declared::default();
    let name = project["name"].as_str().or(poetry["name"].as_str());
    declared.offers.extend(name.map(|name| package("Python", name)));
    let groups =
        members(&project["optional-dependencies"]).chain(members(&manifest["dependency-groups"]));
    let lists = groups.map(|(_, list)| list).chain([&project["dependencies"]]);
    for line in lists.flat_map(texts) {
        declared.requirement(line);
    }
    let groups = members(&poetry["group"]).map(|(_, group)| &group["dependencies"]);
    let tables = groups.chain([&poetry["dependencies"], &manifest["tool"]["uv"]["sources"]]);
    for (name, table) in tables.flat_map(members) {
        declared.table("Python", name, table);
    }
    declared
}

/// Only the package's name is read, since the rest may be worked out by running it.
fn setuptools(text: &str) -> Declared {
    let mut assignments = text.split(['\n', '(', ',']).filter_map(|piece| piece.split_once('='));
    let name = assignments
        .find(|(key, _)| key.trim() == "name")
        .map(|(_, name)| name.trim_matches([' ', '"', '\'', ')', '\r']));
    Declared { offers: Vec::from_iter(name.map(|name| package("Python", name))), needs: Vec::new() }
}

fn submodules(text: &str) -> Declared {
    let need = |line: &str| {
        let (key, value) = line.split_once('=')?;
        let value = value.trim().trim_matches('"').to_owned();
        let handle = match &*key.trim().to_lowercase() {
            "url" if !value.starts_with(['.', '/']) => Handle::Remote(value),
            "url" | "path" => Handle::Folder(value),
            _ => return None,
        };
        Some((RelationType::DependsOn, handle))
    };
    Declared { offers: Vec::new(), needs: text.lines().filter_map(need).collect() }
}

fn backstage(text: &str) -> Result<Declared, String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Entity {
        kind: String,
        metadata: Value,
        spec: Value,
    }
    // A reference is `[kind:][namespace/]name`.
    let reference =
        |kind, text: &str| package(kind, text.rsplit([':', '/']).next().unwrap_or(text));
    let entities: Vec<Entity> =
        serde_saphyr::from_multiple(text).map_err(|error| error.to_string())?;
    let mut declared = Declared::default();
    for Entity { kind, metadata, spec } in entities {
        let own = if kind.eq_ignore_ascii_case("api") { "API" } else { "Backstage" };
        declared.offers.extend(metadata["name"].as_str().map(|name| reference(own, name)));
        declared.offers.extend(texts(&spec["providesApis"]).map(|name| reference("API", name)));
        let consumed = texts(&spec["consumesApis"])
            .map(|name| (RelationType::ConsumesApi, reference("API", name)));
        declared.needs.extend(consumed);
        for name in texts(&spec["dependsOn"]) {
            declared.depends(reference("Backstage", name));
        }
    }
    Ok(declared)
}
