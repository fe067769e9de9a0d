//! Finding and checking a session in bare clones, jj workspaces, submodules and reftable repositories.

use std::fs;

use serde_json::{Value, json};

use crate::brief::{RULE, at_work};
use crate::projects::{TIME, repository};
use crate::story::Story;
use crate::world::World;

fn git(world: &World, folder: &str, line: &str) {
    world.git(folder, TIME, &line.split(' ').collect::<Vec<_>>());
}

/// What the start hook prints for a new session in this folder.
fn brief(world: &World, own: &Story, folder: &str) -> String {
    let call = json!({
        "hook_event_name": "SessionStart", "source": "startup", "session_id": own.id,
        "transcript_path": own.path, "cwd": world.home.join(folder),
    });
    world.fed(&[], &["hook", "claude"], call.to_string().as_bytes()).stdout
}

fn checked(world: &World, folder: &str, session: &Story) -> Value {
    world.json(&["-C", folder, "handoff", &session.id])["repository"].take()
}

#[test]
fn setup_in_one_worktree_of_a_bare_clone_enables_them_all() {
    for (git_directory, codex_hooks) in
        [("shop/shop.git", "shop/one/.codex/hooks.json"), ("shop/.bare", "shop/.codex/hooks.json")]
    {
        let world = World::new();
        repository(&world, "upstream");
        git(&world, "", &format!("clone -q --bare upstream {git_directory}"));
        if git_directory.ends_with(".bare") {
            world.write("shop/.git", "gitdir: ./.bare\n");
        }
        for worktree in ["one", "two"] {
            git(&world, "", &format!("--git-dir={git_directory} worktree add -q shop/{worktree}"));
        }
        world.write(".claude.json", "{}");
        world.json(&["-C", "shop/one", "setup", "claude", "codex", "--yes"]);
        // Each agent has its own idea of which folder stands for the worktrees.
        let claude = fs::read_to_string(world.home.join(".claude.json")).unwrap();
        assert!(claude.contains(&format!("/{git_directory}\"")), "{claude}");
        assert!(world.home.join(codex_hooks).exists());

        at_work(&world, 1, "shop/two", 60).on("two").limit().save();
        assert!(brief(&world, &world.story(2, "shop/two"), "shop/two").contains(RULE));

        world.write("shop/one/cart.py", "");
        let above =
            world.story(3, "shop").user("Fix the cart.").edit("one/cart.py", "", "x").save();
        world.story(4, "shop").user("Compare the two branches.").save();
        for folder in ["shop", "shop/one", "shop/two"] {
            assert_eq!(world.listed(folder), [1, 4, 3], "in {folder} of {git_directory}");
        }
        assert_eq!(checked(&world, "shop/two", &above)["branch"], "one");
    }
}

#[test]
fn a_worktree_that_was_enabled_by_itself_stays_enabled() {
    let world = World::new();
    repository(&world, "upstream");
    git(&world, "", "clone -q --bare upstream shop.git");
    git(&world, "", "--git-dir=shop.git worktree add -q main main");
    world.enable("main", "");
    at_work(&world, 1, "main", 60).limit().save();
    assert!(brief(&world, &world.story(2, "main"), "main").contains(RULE));
}

/// The files are those that jj 0.40 writes.
#[test]
fn jj_workspaces_share_their_sessions_and_are_said_to_be_unchecked() {
    let world = World::new();
    // The repository around them must not be asked about their files.
    repository(&world, "code");
    git(&world, "code/shop/.jj/repo/store/git", "init -q --bare");
    world.write("code/shop/.jj/repo/store/git_target", "git");
    world.write("code/side/.jj/repo", "../../shop/.jj/repo");
    world.write("code/side/src/cart.py", "");
    world.story(1, "code/shop/docs").user("Describe the cart.").save();
    let story = world.story(2, "code/side/src").user("Fix it.").edit("cart.py", "", "x").save();
    assert_eq!([world.listed("code/shop"), world.listed("code/side/src")], [[2, 1], [2, 1]]);
    assert!(world.listed("code").is_empty());
    let handoff = world.segue(&["-C", "code/shop", "handoff", &story.id]).stdout;
    assert!(handoff.contains("not checked: a jj workspace"), "{handoff}");
    world.json(&["-C", "code/side", "setup", "claude", "--yes"]);
    world.json(&["-C", "code/side", "pack", &story.id, "--out", "work.segue"]);
}

#[test]
fn edits_in_a_submodule_are_checked_there_and_found_from_the_superproject() {
    let world = World::new();
    repository(&world, "parser");
    repository(&world, "shop");
    git(&world, "shop", "-c protocol.file.allow=always submodule add -q ../parser lib");
    git(&world, "shop", "commit -q -m Add");
    for file in ["lex.py", "ast.py", "notes.txt"] {
        world.write(&format!("shop/lib/{file}"), "");
    }
    let story = world.story(1, "shop").user("Fix the lexer.");
    let story = story.edit("lib/lex.py", "", "x").edit("lib/ast.py", "", "x").save();
    let repository = checked(&world, "shop", &story);
    assert!(repository["files"]["lib/lex.py"].as_str().unwrap().starts_with("dirty"));
    assert_eq!(repository["other_dirty"], json!(["lib/notes.txt"]));

    git(&world, "shop/lib", "add ast.py");
    world.git("shop/lib", "2026-07-01T00:00:00Z", &["commit", "-q", "-m", "Parse"]);
    let repository = checked(&world, "shop", &story);
    assert_eq!(repository["files"]["lib/ast.py"], "changed_since");
    assert!(repository["commits_since"][0].as_str().unwrap().ends_with(" Parse (in lib)"));
    // The superproject has yet to record the submodule's new commit.
    assert_eq!(repository["other_dirty"], json!(["lib", "lib/notes.txt"]));

    world.story(2, "shop/lib").user("Explain the lexer.").save();
    world.story(3, "elsewhere").user("Tidy the lexer.").edit("../shop/lib/lex.py", "", "x").save();
    world.story(4, "parser").user("Release the lexer.").save();
    world.story(5, "shop").user("Fix the cart.").save();
    assert_eq!(world.listed("shop"), [5, 3, 2, 1]);
    assert_eq!(world.listed("shop/lib"), [4, 3, 2, 1]);
}

#[test]
fn a_reftable_repository_has_its_branch_whatever_the_agent_recorded() {
    let world = World::new();
    let init = ["init", "-q", "--ref-format=reftable", "--initial-branch=fix/tax", "shop"];
    if !world.command("git").args(init).output().unwrap().status.success() {
        // Git has the format since 2.45.
        return;
    }
    git(&world, "shop", "commit -q --allow-empty -m Start");
    world.enable("shop", "");
    let story = world.story(1, "shop").on(".invalid").user("Fix the tax.").limit().ago(60).save();
    assert_eq!(checked(&world, "shop", &story)["branch"], "fix/tax");
    let remember = ["-C", "shop", "remember", "--scope", "branch", "Taxes round down.", "--json"];
    let outputs = [
        world.segue(&["-C", "shop", "handoff"]).stdout,
        world.segue(&["-C", "shop", "list", "--json"]).stdout,
        brief(&world, &world.story(2, "shop"), "shop"),
        world.segue(&remember).stdout,
    ];
    for output in &outputs {
        assert!(output.contains("tax") && !output.contains(".invalid"), "{output}");
    }
    assert!(outputs[3].contains("fix/tax"), "{}", outputs[3]);
}
