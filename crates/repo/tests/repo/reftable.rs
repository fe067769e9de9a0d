//! Reading HEAD from reftable files, compared with what git says. They pass unchecked on a git before 2.45.

use std::fs;

use fastrand::Rng;
use segue_repo::{Project, Relation};

use crate::Disk;

fn init(disk: &Disk, folder: &str, hash: &str) -> bool {
    let init = format!("init -q --template= --ref-format=reftable --object-format={hash}");
    disk.try_git(folder, &init).is_some()
}

fn check_against_git(disk: &Disk, folder: &str) {
    let project = Project::of(&disk.path(folder));
    assert_eq!(project.branch(), disk.try_git(folder, "symbolic-ref --short -q HEAD"));
    let moved = project.head_moved().map(|time| format!("HEAD@{{{}}}", time.as_second()));
    assert_eq!(moved, disk.try_git(folder, "log -g -1 --date=unix --format=%gd HEAD"));
}

fn first_entry(disk: &Disk, folder: &str) -> serde_json::Value {
    serde_json::to_value(disk.checkout(folder)).expect("it is JSON")["first_entry"].take()
}

#[test]
fn the_branch_and_the_log_are_as_git_has_them_after_any_commands() {
    for (seed, hash) in [(1, "sha1"), (2, "sha256")] {
        let (disk, mut random) = (Disk::new(), Rng::with_seed(seed));
        if !init(&disk, "shop", hash) {
            return;
        }
        // The log then spans many blocks.
        disk.git("shop", "config reftable.blockSize 600");
        check_against_git(&disk, "shop");
        disk.git("shop", "commit -q --allow-empty -m Start");
        disk.git("shop", "worktree add -q ../side");
        let first = first_entry(&disk, "shop");
        assert!(first.is_u64());
        for step in 0..50 {
            let folder = random.choice(["shop", "shop", "side"]).unwrap();
            let command = match random.u8(0..8) {
                0 | 1 => format!("switch -q -c fix/{step}"),
                2 => "switch -q --detach".to_owned(),
                3 => format!("tag -a v{step} -m Release"),
                4 => "update-ref BISECT_HEAD HEAD".to_owned(),
                5 => "pack-refs".to_owned(),
                _ => format!("commit -q --allow-empty -m Step{step}"),
            };
            disk.git(folder, &command);
            check_against_git(&disk, folder);
            assert_eq!(first_entry(&disk, folder), first, "after {command}");
        }
        disk.git("shop", "commit -q --allow-empty -m Undone");
        disk.git("shop", "reflog delete HEAD@{0}");
        check_against_git(&disk, "shop");
    }
}

#[test]
fn the_first_entry_is_the_same_in_both_formats_and_tells_a_namesake_apart() {
    let disk = Disk::new();
    if !init(&disk, "shop", "sha1") {
        return;
    }
    disk.git("shop", "commit -q --allow-empty -m Start");
    let then = disk.checkout("shop");
    let id = disk.git("shop", "rev-parse HEAD");
    let time = disk.git("shop", "log --date=raw --format=%cd");
    disk.repository("files");
    let line = format!("{:040} {id} Dev <dev@example.com> {time}\tcommit (initial): Start\n", 0);
    disk.write("files/.git/logs/HEAD", &line);
    assert_eq!(first_entry(&disk, "shop"), first_entry(&disk, "files"));

    fs::rename(disk.path("shop"), disk.path("store")).unwrap();
    init(&disk, "shop", "sha1");
    disk.git("shop", "commit -q --allow-empty -m Another");
    if disk.path("shop").metadata().unwrap().created().is_ok() {
        assert_eq!(disk.checkout("shop").relation(&then), Relation::Unrelated);
    }
}

#[test]
fn a_damaged_table_causes_no_panic_and_no_placeholder() {
    let (disk, mut random) = (Disk::new(), Rng::with_seed(3));
    if !init(&disk, "shop", "sha1") {
        return;
    }
    disk.git("shop", "commit -q --allow-empty -m Start");
    disk.git("shop", "pack-refs");
    let name = fs::read_to_string(disk.path("shop/.git/reftable/tables.list")).unwrap();
    let table = disk.path("shop/.git/reftable").join(name.trim());
    let whole = fs::read(&table).unwrap();
    let project = Project::of(&disk.path("shop"));
    for position in 0..whole.len() {
        let mut changed = whole.clone();
        changed[position] = random.u8(..);
        for damaged in [&changed[..], &whole[..position]] {
            fs::write(&table, damaged).unwrap();
            assert_ne!(project.branch().as_deref(), Some(".invalid"));
            project.head_moved();
        }
    }
}
