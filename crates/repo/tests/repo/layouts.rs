//! Bare clones, jj workspaces and submodules.

use std::fs;

use segue_repo::{Checkout, Layout, Project, Relation};

use crate::Disk;

/// Checks that each folder is in the one project, of this name and main root, and has this layout.
fn check_one_project(disk: &Disk, name: &str, main_root: &str, folders: &[(&str, Layout)]) {
    for (folder, layout) in folders {
        let project = Project::of(&disk.path(folder));
        assert_eq!((project.main_root(), project.layout()), (&*disk.path(main_root), *layout));
        let here = disk.checkout(folder);
        assert_eq!(here.name(), name, "in {folder}");
        for (other, _) in folders {
            assert_ne!(here.relation(&disk.checkout(other)), Relation::Unrelated);
        }
    }
}

fn membership(disk: &Disk, here: &str, then: &Checkout) -> Relation {
    let (here, now) = (disk.checkout(here), Checkout::of(then.root()));
    let membership = here.membership(then, &now);
    let is_found = then.index_keys(&now).iter().any(|key| here.search_keys().contains(key));
    assert!(is_found || membership == Relation::Unrelated);
    membership
}

#[test]
fn a_bare_clone_and_its_worktrees_are_one_project_wherever_the_git_directory_lies() {
    let disk = Disk::new();
    disk.repository("upstream");
    for (git_directory, main_root, worktrees) in [
        ("a/shop.git", "a/shop.git", "a"),
        ("b/shop.git", "b/shop.git", "b/shop.git"),
        ("c/shop/.bare", "c/shop", "c/shop"),
        ("d/shop/.git", "d/shop", "d/shop"),
    ] {
        disk.git("", &format!("clone -q --bare upstream {git_directory}"));
        if git_directory.ends_with(".bare") {
            disk.write("c/shop/.git", "gitdir: ./.bare\n");
        }
        let [one, two] = ["one", "two"].map(|name| format!("{worktrees}/{name}"));
        for worktree in [&one, &two] {
            disk.git("", &format!("--git-dir={git_directory} worktree add -q {worktree}"));
        }
        let folders = [
            (main_root, Layout::Bare),
            (git_directory, Layout::Bare),
            (&one, Layout::Worktree),
            (&two, Layout::Worktree),
        ];
        check_one_project(&disk, "shop", main_root, &folders);
        assert_eq!(Project::of(&disk.path(&two)).branch().as_deref(), Some("two"));
        assert_eq!(Project::of(&disk.path(main_root)).branch(), None);
    }
}

#[test]
fn the_folder_around_a_bare_clone_is_its_own_only_while_it_holds_nothing_else() {
    let disk = Disk::new();
    disk.repository("upstream");
    disk.git("", "clone -q --bare upstream shop/shop.git");
    disk.git("shop", "--git-dir=shop.git worktree add -q fix/tax");
    let (above, worktree) = (disk.checkout("shop"), disk.checkout("shop/fix/tax"));
    assert_eq!(membership(&disk, "shop/fix/tax", &above), Relation::OtherWorktree);
    assert_eq!(membership(&disk, "shop", &worktree), Relation::OtherWorktree);
    disk.make_folder("shop/blog");
    assert_eq!(membership(&disk, "shop/fix/tax", &above), Relation::Unrelated);
    assert_eq!(membership(&disk, "shop", &worktree), Relation::Unrelated);
}

/// The files are those that jj 0.40 writes.
#[test]
fn jj_workspaces_are_one_project_and_git_never_answers_for_another_repository() {
    let disk = Disk::new();
    disk.repository("shop");
    disk.write("shop/.jj/repo/store/git_target", "../../../.git");
    disk.write("shop/side/.jj/repo", "../../.jj/repo");
    let folders = [("shop/src", Layout::Worktree), ("shop/side/src", Layout::Jujutsu)];
    check_one_project(&disk, "shop", "shop", &folders);
    let side = disk.path("shop/side");
    assert!(segue_repo::status(&side).is_err());
    assert_eq!((segue_repo::head(&side), Project::of(&side).branch()), (None, None));

    disk.git("blog/.jj/repo/store/git", "init -q --bare");
    disk.write("blog/.jj/repo/store/git_target", "git");
    disk.write("draft/.jj/repo", &disk.path("blog/.jj/repo").to_string_lossy());
    let folders = ["blog", "blog/posts", "draft/posts"].map(|folder| (folder, Layout::Jujutsu));
    check_one_project(&disk, "blog", "blog", &folders);
    assert_eq!(disk.checkout("blog").relation(&disk.checkout("shop")), Relation::Unrelated);
}

#[test]
fn work_in_a_submodule_is_the_superprojects_too_and_not_the_other_way_round() {
    let disk = Disk::new();
    for folder in ["parser", "lexer", "shop", "shop/nested"] {
        disk.repository(folder);
    }
    disk.git("shop", "submodule add -q ../parser libs/parser");
    disk.git("shop/libs/parser", "submodule add -q ../lexer lexer");
    disk.git("shop", "worktree add -q ../side");
    let submodule = disk.checkout("shop/libs/parser");
    let inner = disk.checkout("shop/libs/parser/lexer");
    assert_eq!(membership(&disk, "shop", &submodule), Relation::SameWorktree);
    assert_eq!(membership(&disk, "side", &inner), Relation::OtherWorktree);
    assert_eq!(membership(&disk, "parser", &submodule), Relation::OtherWorktree);
    assert_eq!(disk.checkout("shop").relation(&submodule), Relation::Unrelated);
    for (here, other) in [("shop", "parser"), ("shop", "shop/nested"), ("shop/libs/parser", "shop")]
    {
        assert_eq!(membership(&disk, here, &disk.checkout(other)), Relation::Unrelated);
    }
    fs::rename(disk.path("shop"), disk.path("store")).unwrap();
    assert_eq!(membership(&disk, "store", &inner), Relation::SameWorktree);
}

#[test]
fn a_record_with_only_the_fields_of_format_1_is_still_related() {
    let disk = Disk::new();
    for folder in ["parser", "shop"] {
        disk.repository(folder);
    }
    disk.git("shop", "submodule add -q ../parser parser");
    let stored = |folder: &str| {
        let mut json = serde_json::to_value(disk.checkout(folder)).unwrap();
        json.as_object_mut().unwrap().remove("superproject");
        serde_json::from_value::<Checkout>(json).unwrap()
    };
    assert_eq!(membership(&disk, "shop", &stored("shop/parser")), Relation::SameWorktree);
    // The store tells checkouts apart by this text, so that of an ordinary one must not change.
    let json = serde_json::to_value(disk.checkout("shop")).unwrap();
    let mut fields: Vec<&String> = json.as_object().unwrap().keys().collect();
    fields.sort();
    assert_eq!(fields, ["common", "first_entry", "folder_birth", "git_birth", "root", "source"]);
}
