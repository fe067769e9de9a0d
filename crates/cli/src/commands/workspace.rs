use std::io::Write;

use segue_config::quoted;
use segue_core::History;
use segue_memory::{Named, RelateRequest, Relation, SuggestRequest, Suggestions, Workspace, named};

use crate::failure::Failure;
use crate::render;
use crate::render::workspaces::Detail;
use crate::terminal::{DIM, Terminal, line};

/// Group related projects, so that each can search the others
///
/// A project is named by its folder or its name, and can be in several workspaces.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,

    /// The workspace to act on, if this project is in several
    #[arg(long, short, global = true, value_name = "NAME")]
    workspace: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a workspace
    Create {
        name: String,
        /// Its projects [default: this one]
        #[arg(value_name = "PATH")]
        projects: Vec<String>,
    },
    /// Add projects to a workspace
    Add {
        /// The workspace's name if there are several, and then the projects [default: this one]
        #[arg(value_name = "[NAME] PATH")]
        words: Vec<String>,
    },
    /// Take projects out of a workspace, with their relations
    Remove {
        /// The workspace's name if there are several, and then the projects [default: this one]
        #[arg(value_name = "[NAME] PATH")]
        words: Vec<String>,
    },
    /// Say how one project stands to another
    Relate {
        from: String,
        /// uses, depends_on, calls, imports, consumes_api, provides_api, shares_schema_with or related
        #[arg(value_name = "TYPE")]
        kind: String,
        to: String,
        /// Take the relation away
        #[arg(long)]
        remove: bool,
    },
    /// Show the topology, recent sessions and key findings
    Show {
        /// [default: this project's workspaces, or else all]
        name: Option<String>,
    },
    /// Infer relations from manifests, submodules, Backstage files and sessions that touched two projects
    Suggest {
        /// Record them, in a new workspace if this project has none
        #[arg(long)]
        apply: bool,
    },
    /// Delete a workspace; its projects' memories stay
    Delete { name: String },
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let workspace = arguments.workspace.as_deref();
    let action = arguments.action.unwrap_or(Action::Show { name: None });
    let detail =
        if matches!(action, Action::Show { .. }) { Detail::Full } else { Detail::Topology };
    let overview = |name: String| segue_core::workspaces(history, Some(&name), false);
    let workspaces = match action {
        Action::Create { name, projects } => {
            overview(segue_memory::create_workspace(history, &name, &projects)?)?
        }
        Action::Add { words } => {
            overview(segue_memory::add_to_workspace(history, workspace, &words)?)?
        }
        Action::Remove { words } => {
            overview(segue_memory::remove_from_workspace(history, workspace, &words)?)?
        }
        Action::Relate { from, kind, to, remove } => {
            let kind = named("type", &kind)?;
            let request = RelateRequest { workspace, from: &from, kind, to: &to, remove };
            overview(segue_memory::relate(history, &request)?)?
        }
        Action::Delete { name } => {
            let deleted = segue_memory::delete_workspace(history, &name)?;
            terminal.note(&format!("To bring it back: {}", commands_to_restore(&deleted)));
            segue_core::workspaces(history, None, true)?
        }
        Action::Show { name } => {
            match segue_core::workspaces(history, name.as_deref().or(workspace), false)? {
                none if none.workspaces.is_empty() => segue_core::workspaces(history, None, true)?,
                some => some,
            }
        }
        Action::Suggest { apply } => {
            return print_suggestions(
                &segue_memory::suggest_relations(history, &SuggestRequest { workspace, apply })?,
                terminal,
            );
        }
    };
    if terminal.wants_json {
        return Ok(terminal.json(&workspaces)?);
    }
    if workspaces.workspaces.is_empty() {
        terminal
            .note("There is no workspace. `segue workspace suggest` looks for related projects.");
    }
    Ok(render::workspaces::write(&workspaces, detail, history.view(), &mut terminal.styled())?)
}

/// A command line that makes a workspace again, with its relations.
fn commands_to_restore(workspace: &Workspace) -> String {
    let name = &*workspace.name;
    let roots = workspace.members.iter().map(|member| &*member.checkout.root);
    let mut commands =
        vec![quoted(["segue", "workspace", "create", name].into_iter().chain(roots))];
    for Relation { from, kind, to } in &workspace.relations {
        commands.push(quoted(["segue", "workspace", "-w", name, "relate", from, kind.name(), to]));
    }
    commands.join(" && ")
}

fn print_suggestions(found: &Suggestions, terminal: &mut Terminal) -> Result<(), Failure> {
    if terminal.wants_json {
        return Ok(terminal.json(found)?);
    }
    let out = &mut terminal.styled();
    for suggestion in &found.suggestions {
        let relation = &suggestion.relation;
        let from = line(&relation.from);
        let to = line(&relation.to);
        let evidence = line(&suggestion.evidence);
        writeln!(out, "{from} {} {to}  {DIM}({evidence}){DIM:#}", relation.kind.name())?;
    }
    out.flush()?;
    terminal.note(&match &found.applied_to {
        Some(name) => format!("Recorded in workspace {name}."),
        None if found.suggestions.is_empty() => {
            "No new relation was found. `segue workspace relate` records one.".into()
        }
        None => "--apply records them.".into(),
    });
    Ok(())
}
