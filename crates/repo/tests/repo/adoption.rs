//! Telling whose a lost folder was by a commit that was made there.

use std::fs;

use segue_repo::{Adopter, PrintedCommit, Relation};

use crate::Disk;

/// Commits a file in the folder, and returns the line that git confirms it with.
fn commit(disk: &Disk, folder: &str, file: &str) -> String {
    disk.write(&format!("{folder}/{file}"), folder);
    disk.git(folder, "add .");
    disk.git(folder, "commit -m Fix").lines().next().expect("git confirms it").to_owned()
}

/// How the lost folder stands to the project once that has adopted it, if it does.
fn adopt(disk: &Disk, here: &str, lost: &str, line: &str) -> Option<Relation> {
    let here = disk.checkout(here);
    let adopted =
        Adopter::new(&here)?.adopt(&disk.path(lost), &[PrintedCommit::parse(line)?], &[])?;
    Some(here.relation(&adopted))
}

#[test]
fn the_lines_of_commit_and_log_are_read() {
    let expected = Some(PrintedCommit { id: "1a2b3c4", subject: "Fix [cart] total" });
    for line in [
        "[main 1a2b3c4] Fix [cart] total",
        "[fix/a (root-commit) 1a2b3c4] Fix [cart] total…",
        "[detached HEAD 1a2b3c4] Fix [cart] total",
        "1a2b3c4 (HEAD -> main, origin/main) Fix [cart] total",
    ] {
        assert_eq!(PrintedCommit::parse(line), expected, "{line}");
    }
    for line in ["ok 1a2b3c4", "[main 1a2b] Fix", "[main --output] Fix", "[main 1a2b3c4] "] {
        assert_eq!(PrintedCommit::parse(line), None, "{line}");
    }
}

#[test]
fn a_removed_worktree_is_adopted_even_after_its_branch_was_merged_deleted_and_packed() {
    for hash in ["sha1", "sha256"] {
        let disk = Disk::new();
        disk.git("shop", &format!("init -q --object-format={hash}"));
        commit(&disk, "shop", "start");
        disk.repository("blog");
        disk.git("shop", "worktree add -q ../side");
        let line = commit(&disk, "side", "cart.py");
        for command in ["worktree remove ../side", "merge -q side", "branch -d side", "repack -adq"]
        {
            disk.git("shop", command);
            assert_eq!(adopt(&disk, "shop", "side", &line), Some(Relation::OtherWorktree));
        }
        assert!(disk.checkout("side").is_lost());
        assert_eq!(adopt(&disk, "blog", "side", &line), None);
        // An id that matches by chance.
        assert_eq!(adopt(&disk, "shop", "side", &line.replace("Fix", "Add")), None);
    }
}

#[test]
fn a_renamed_project_is_the_same_worktree_and_a_newcomer_at_its_path_is_not() {
    let disk = Disk::new();
    disk.repository("shop");
    let line = commit(&disk, "shop", "src/cart.py");
    fs::rename(disk.path("shop"), disk.path("store")).unwrap();
    let here = disk.checkout("store");
    let edited = disk.path("shop/src/cart.py").display().to_string();
    let commits = [PrintedCommit::parse(&line).unwrap()];
    let adopted =
        Adopter::new(&here).unwrap().adopt(&disk.path("shop/src"), &commits, &[&edited]).unwrap();
    assert_eq!(adopted.root(), disk.path("shop"));
    let without_edits =
        Adopter::new(&here).unwrap().adopt(&disk.path("shop"), &commits, &[]).unwrap();
    if here.root().metadata().unwrap().created().is_ok() {
        assert_eq!(here.relation(&adopted), Relation::SameWorktree);
        disk.repository("shop");
        for then in [adopted, without_edits] {
            assert_eq!(disk.checkout("shop").relation(&then), Relation::Unrelated);
        }
    }
}

#[test]
fn a_commit_that_came_from_a_template_shows_nothing() {
    let disk = Disk::new();
    disk.repository("template");
    let early = commit(&disk, "template", "early");
    for clone in ["shop", "again/template"] {
        disk.git("", &format!("clone -q template {clone}"));
        disk.git(clone, "remote rename origin upstream");
    }
    let late = commit(&disk, "template", "late");
    disk.git("shop", "pull -q upstream main");
    fs::remove_dir_all(disk.path("template")).unwrap();
    assert_eq!(adopt(&disk, "shop", "template", &early), None);
    assert_eq!(adopt(&disk, "shop", "template", &late), None);
    // With the same name, it is the project cloned anew.
    assert_eq!(adopt(&disk, "again/template", "template", &early), Some(Relation::OtherWorktree));
}

#[test]
fn every_object_is_found_by_any_abbreviation_loose_or_packed() {
    let disk = Disk::new();
    disk.repository("shop");
    for number in 0..600 {
        disk.write(&format!("shop/{number}"), &number.to_string());
    }
    disk.git("shop", "add .");
    let ids = disk.git("shop", "cat-file --batch-all-objects --batch-check=%(objectname)");
    let here = disk.checkout("shop");
    for command in ["commit -q -m Add", "repack -adq"] {
        disk.git("shop", command);
        let adopter = Adopter::new(&here).unwrap();
        for (id, digits) in ids.lines().zip((7..=40).cycle()) {
            assert!(adopter.has_object(&id[..digits]), "{id} after {command}");
            let other_digit = if &id[6..7] == "0" { '1' } else { '0' };
            assert!(!adopter.has_object(&format!("{}{other_digit}", &id[..6])));
        }
    }
}
