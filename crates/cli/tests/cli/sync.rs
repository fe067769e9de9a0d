mod consent;
mod divergence;
mod forgetting;
mod identity;
mod redaction;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::endpoint::secret;
use crate::shop::CART;
use crate::story::{Story, filler, folder_holds};
use crate::world::{NOW, Output, World, each};

/// A laptop with a repository that has no remote, a desktop, and a folder that they share.
struct Pair {
    laptop: World,
    desk: World,
    remote: TempDir,
}

impl Pair {
    fn new() -> Self {
        Self { laptop: World::with_shop(), desk: World::new(), remote: TempDir::new().unwrap() }
    }

    fn run(&self, world: &World, flags: &[&str]) -> Output {
        let name = if world.home == self.laptop.home { "laptop" } else { "desk" };
        world.segue_with(
            &[("SEGUE_MACHINE", name)],
            &[&["sync", self.remote.path().to_str().unwrap(), "--yes"], flags].concat(),
        )
    }

    fn sync(&self, world: &World) -> Value {
        let output = self.run(world, &["--json"]);
        serde_json::from_str(&output.stdout).expect(&output.stderr)
    }

    /// So that each has all of the other's.
    fn settle(&self) {
        for world in [&self.laptop, &self.desk, &self.laptop] {
            self.sync(world);
        }
    }

    /// By way of a git bundle, so that nothing but its history ties it to the laptop's.
    fn clone_to(&self, folder: &str) {
        let bundle = self.desk.home.join("shop.bundle");
        self.laptop.git("shop", NOW, &["bundle", "create", bundle.to_str().unwrap(), "--all"]);
        self.desk.git("", NOW, &["clone", "shop.bundle", folder]);
    }

    /// Runs the syncs as if at the same moment: neither machine sees what the other writes.
    fn sync_unseen_by_each_other(&self) {
        let before = self.bundles();
        self.sync(&self.laptop);
        let mut new = self.bundles();
        new.retain(|path| !before.contains(path));
        let hidden = Vec::from_iter(new.iter().map(|path| (path, fs::read(path).unwrap())));
        new.iter().for_each(|path| fs::remove_file(path).unwrap());
        self.sync(&self.desk);
        hidden.into_iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    }

    fn bundles(&self) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(&self.remote).sort_by_file_name().into_iter().flatten();
        files.filter(|file| file.file_type().is_file()).map(|file| file.into_path()).collect()
    }

    fn holds(&self, text: &str) -> bool {
        folder_holds(self.remote.path(), text)
    }
}

impl World {
    /// Gives this machine a copy of a transcript, as copying the agent's folder does.
    pub(crate) fn take_copy(&self, story: &Story) -> Story {
        let mut copy = story.clone();
        copy.path = self.home.join(format!(".claude/projects/any/{}.jsonl", story.id));
        copy.save()
    }

    /// The line and the text of each event of a session, live or not, in order.
    pub(crate) fn texts(&self, session: &str) -> Vec<(u64, String)> {
        let events = self.json(&["show", session, "1.."])["events"].take();
        let text = |event: &Value| {
            (event["line"].as_u64().unwrap(), event["text"].as_str().unwrap().into())
        };
        let mut texts = Vec::from_iter(events.as_array().unwrap().iter().map(text));
        texts.sort();
        texts
    }
}

#[test]
fn work_attaches_to_a_clone_that_is_made_later_at_another_path() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop
        .story(1, "shop")
        .user(&format!("Make totals gross, with {}. Never touch the migrations.", secret()));
    story.edit("cart.rs", "1", "2").limit().save();
    let id = laptop.remember("shop", &["Totals are net.", "--file", "cart.rs#total"]);
    let first = pair.run(laptop, &[]);
    assert!(
        first.stderr.contains("This first push sends 1 session, 1 memory")
            && first.stderr.contains("- shop: "),
        "{}",
        first.stderr
    );
    assert!(pair.holds("Never touch") && !pair.holds(&secret()));
    assert_eq!(pair.run(desk, &[]).stdout, "Received 1 session, 1 memory.\n");

    pair.clone_to("work/store");
    desk.repository("other/shop", &[("other.rs", "")]);
    desk.story(2, "work/store").ago(60 * 24 * 365).user("Make taxes gross.").agent("Done.").save();
    assert_eq!((desk.listed("work/store"), desk.listed("other/shop")), (vec![1, 2], vec![]));
    let machines = |flags: &[&str]| {
        each(&desk.at("work/store", &[&["list"], flags].concat())["sessions"], "machine")
    };
    assert_eq!(
        (machines(&[]), machines(&["--machine", "LAPTOP"])),
        (json!(["laptop", "desk"]), json!(["laptop"]))
    );
    assert_eq!(desk.hits(&["--all", "gross", "--machine", "here"]), ["2:1"]);

    let handoff = desk.at("work/store", &["handoff"]);
    let markdown = handoff["markdown"].as_str().unwrap();
    assert!(markdown.contains("It ran on laptop") && markdown.contains("On main at"), "{markdown}");
    assert!(
        !markdown.contains("not checked")
            && handoff["rules"][0]["text"] == "Never touch the migrations.",
        "{markdown}"
    );
    assert_eq!(
        desk.at("work/store", &["blame", "cart.rs"])["sessions"][0]["session"],
        handoff["session"]
    );
    assert_eq!(desk.at("work/store", &["memory", "show", &id])["freshness"], "current");
    desk.write("work/store/cart.rs", CART.replace('1', "3"));
    assert_ne!(desk.at("work/store", &["memory", "show", &id])["freshness"], "current");
}

#[test]
fn only_what_is_new_travels() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop
        .story(1, "shop")
        .user("Read the log.")
        .run("cat log", &filler(1, 3_000_000))
        .agent("Read.")
        .save();
    let whole = pair.sync(laptop)["bytes_sent"].as_u64().unwrap();
    pair.sync(desk);
    let story = story
        .user("Drop the cache.")
        .agent("Dropped.")
        .rewind_to(4)
        .user("Keep the cache.")
        .agent("Kept.")
        .save();
    let (sent, received) = (pair.sync(laptop), pair.sync(desk));
    assert!(
        sent["bytes_sent"].as_u64() < Some(whole / 20)
            && received["bytes_received"] == sent["bytes_sent"],
        "{sent}"
    );
    let events = |world: &World| world.json(&["show", "00000001"])["events"].take();
    assert_eq!(events(desk), events(laptop));

    // Neither reading it afresh nor losing the store makes it new.
    let bundles = pair.bundles();
    fs::remove_dir_all(laptop.store()).unwrap();
    assert_eq!([laptop, desk].map(|world| pair.run(world, &[]).stdout), ["Nothing is new.\n"; 2]);
    story.delete();
    fs::remove_dir_all(laptop.store()).unwrap();
    pair.sync(laptop);
    assert_eq!((events(laptop), pair.bundles()), (events(desk), bundles));
}

#[test]
fn a_rewritten_transcript_supersedes_its_copies() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    pair.settle();
    laptop
        .story(1, "shop")
        .user("Feed the narwhal.")
        .agent("Fed.")
        .user("Again.")
        .agent("Fed.")
        .save();
    pair.settle();
    let live = |word| each(&desk.json(&["search", "--all", word])["hits"], "live");
    assert_eq!([live("walrus"), live("narwhal")], [json!([false]), json!([true])]);
}

#[test]
fn concurrent_edits_converge_and_lose_neither_text() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let id = &laptop.remember("shop", &["Totals are net."]);
    pair.settle();
    pair.clone_to("store");
    laptop.at("shop", &["memory", "edit", id, "Totals are gross."]);
    desk.at("store", &["memory", "edit", id, "Totals are in cents."]);
    desk.at("store", &["memory", "pin", id]);
    pair.sync(laptop);
    assert!(pair.run(desk, &[]).stderr.contains("was reworded on two machines"));
    assert!(pair.run(laptop, &[]).stderr.contains("was reworded on two machines"));
    pair.settle();
    let texts = ["Totals are gross.", "Totals are in cents."];
    assert_eq!([laptop.remembered("shop", &[]), desk.remembered("store", &[])], [texts; 2]);
    let shown = [laptop, desk].map(|world| world.json(&["memory", "show", id]));
    assert!(
        shown[0]["text"] == shown[1]["text"] && shown.iter().all(|memory| memory["pinned"] == true)
    );
    assert_eq!(laptop.remembered("shop", &["--status", "proposed"]).len(), 1);

    // An edit that follows another displaces nothing.
    laptop.at("shop", &["memory", "edit", id, "Totals are gross, in cents."]);
    pair.settle();
    assert_eq!(desk.remembered("store", &[]).len(), 2);

    laptop.at("shop", &["memory", "edit", id, "--reason", "The law says so."]);
    desk.at("store", &["memory", "edit", id, "--reason", "Floats drift."]);
    pair.settle();
    let reasons = each(&desk.at("store", &["memory", "list"])["memories"], "reason").to_string();
    assert!(reasons.contains("The law") && reasons.contains("Floats"), "{reasons}");
    desk.json(&["memory", "forget", id, "--yes"]);
    pair.settle();
    assert!(!pair.holds("Totals are"));
}

#[test]
fn a_proposal_that_was_reworded_outlives_the_memory_that_it_came_from() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let id = &laptop.remember("shop", &["Totals are net."]);
    pair.settle();
    pair.clone_to("store");
    let disagree = |texts: [&str; 2]| {
        laptop.at("shop", &["memory", "edit", id, texts[0]]);
        desk.at("store", &["memory", "edit", id, texts[1]]);
        pair.settle();
    };
    let proposed = || laptop.at("shop", &["memory", "list", "--status", "proposed"]);
    disagree(["Totals are gross.", "Totals are in cents."]);
    let reworded = proposed()["memories"][0]["id"].clone();
    disagree(["Totals are rounded.", "Totals are exact."]);
    laptop.at("shop", &["memory", "edit", reworded.as_str().unwrap(), "Prices are in euros."]);

    let plan = laptop.at("shop", &["memory", "forget", id, "--dry-run"]);
    let done = laptop.at("shop", &["memory", "forget", id, "--yes"]);
    for said in [plan, done] {
        assert_eq!(each(&said["memories"], "status"), json!(["active", "proposed"]));
    }
    pair.settle();
    let left = [laptop.remembered("shop", &[]), desk.remembered("store", &[])];
    assert_eq!(left, [["Prices are in euros."]; 2]);
}

#[test]
fn workspaces_and_dismissals_merge_fact_by_fact() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("Tidy up. Never touch the migrations.").agent("Done.").save();
    for name in ["sdk", "old"] {
        laptop.repository(name, &[(name, "")]);
    }
    desk.repository("ui", &[("ui", "")]);
    laptop.at("shop", &["workspace", "create", "Studio", ".", "../old"]);
    pair.settle();
    pair.clone_to("store");
    laptop.at("shop", &["workspace", "add", "studio", "../sdk"]);
    laptop.at("shop", &["workspace", "remove", "studio", "old"]);
    desk.at("store", &["workspace", "add", "studio", "../ui"]);
    desk.at("store", &["workspace", "relate", "ui", "uses", "shop"]);
    desk.at("store", &["dismiss", "00000001", "1"]);
    pair.settle();
    for (world, folder) in [(laptop, "shop"), (desk, "store")] {
        let workspace = world.at(folder, &["workspace", "show"])["workspaces"][0].take();
        assert_eq!(
            (&workspace["name"], each(&workspace["projects"], "name")),
            (&json!("Studio"), json!(["sdk", "shop", "ui"]))
        );
        assert_eq!(workspace["relations"], json!([{"from": "ui", "type": "uses", "to": "shop"}]));
        assert_eq!(world.json(&["handoff", "00000001"])["rules"], json!([]));
        assert_eq!(pair.run(world, &[]).stdout, "Nothing is new.\n");
    }
}

#[test]
fn what_is_forgotten_leaves_the_others_and_the_remote() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("From now on, always feed the walrus first.").agent("Fed.").save();
    laptop.story(2, "shop").user("Feed the narwhal.").agent("Fed.").save();
    laptop.at("shop", &["distill", "00000001"]);
    let id = laptop.remember("shop", &["The dugong bites."]);
    pair.settle();
    let writer = pair.bundles()[0].parent().unwrap().to_owned();
    fs::write(writer.join("0123.bundle#1"), "What a killed sync left of the walrus.").unwrap();
    desk.json(&["forget", "00000001", "--yes"]);
    desk.json(&["memory", "forget", &id, "--yes"]);
    pair.sync(desk);
    assert!(pair.sync(laptop)["forgotten"].as_array().unwrap().contains(&json!(id)));
    for word in ["walrus", "dugong"] {
        assert!(
            !pair.holds(word) && !laptop.store_holds(word) && !desk.store_holds(word),
            "{word}"
        );
    }
    let new = World::new();
    pair.sync(&new);
    assert_eq!([laptop, &new].map(|world| world.hits(&["--all", "feed"])), [["2:1"]; 2]);
}

#[test]
fn projects_are_left_out_and_excluded_ones_are_not_taken_in() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.repository("vault", &[("key", "")]);
    laptop.story(1, "vault").user("Feed the walrus.").agent("Fed.").save();
    laptop
        .story(2, "shop")
        .user("Move the walrus.")
        .edit("../vault/key", "", "1")
        .agent("Moved.")
        .save();
    laptop.story(3, "shop").user("Feed the narwhal.").agent("Fed.").save();
    laptop.remember("vault", &["The walrus bites."]);
    laptop.remember("shop", &["The narwhal is tame."]);
    laptop.at("shop", &["workspace", "create", "all", ".", "../vault"]);
    laptop.at("shop", &["workspace", "relate", "shop", "uses", "vault"]);
    laptop.write(".segue/config.toml", "[sync]\nleave-out = 'Vault'");
    let plan: Value =
        serde_json::from_str(&pair.run(laptop, &["--dry-run", "--json"]).stdout).unwrap();
    assert_eq!(plan["projects"], json!([{"name": "shop", "sessions": 1, "memories": 1}]));
    assert!(plan["left_out"] == 2 && pair.bundles().is_empty());
    pair.sync(laptop);
    assert!(!pair.holds("walrus") && !pair.holds("vault") && pair.holds("narwhal"));

    desk.write(".segue/config.toml", "exclude = ['shop']");
    pair.sync(desk);
    assert!(!desk.store_holds("narwhal") && pair.sync(desk)["bytes_received"] == 0);
    desk.write(".segue/config.toml", "");
    assert_eq!(pair.run(desk, &[]).stdout, "Received 1 session, 1 memory.\n");
    desk.write(".segue/config.toml", "[sync]\nleave_outt = 'shop'");
    assert!(pair.run(desk, &[]).stderr.contains("sync has no setting \"leave_outt\""));
}

#[test]
fn a_pattern_covers_its_project_at_every_path_with_its_subagents() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    let id = laptop.remember("shop", &["The walrus bites."]);
    pair.sync(laptop);
    pair.clone_to("clients/acme");
    desk.write(".segue/config.toml", "exclude = ['~/clients']");
    assert_eq!(pair.run(desk, &[]).code, 0);
    assert!(!desk.store_holds("walrus"));

    desk.write(".segue/config.toml", "[sync]\nleave_out = ['~/clients']");
    let parent =
        desk.story(2, "open").user("Fix theirs.").edit("../clients/acme/cart.rs", "1", "2").save();
    let subagent = desk.story(2, "open").user("Look at the narwhal.").agent("Looked.").text();
    let subagent = subagent.replace("\"cwd\"", "\"isSidechain\":true,\"agentId\":\"a1\",\"cwd\"");
    desk.write(&format!(".claude/projects/any/{}/subagents/agent-a1.jsonl", parent.id), subagent);
    assert_eq!(pair.sync(desk)["left_out"], 2);
    desk.json(&["memory", "edit", &id, "The narwhal bites."]);
    pair.sync(desk);
    assert!(!pair.holds("narwhal"));
    desk.write("second/notes.txt", "");
    assert_eq!(desk.json(&["sync", "second"])["bytes_sent"], 0);
}

#[test]
fn a_pattern_that_keeps_nothing_back_is_named_before_the_first_push() {
    let pair @ Pair { laptop, .. } = &Pair::new();
    laptop.story(1, "open").user("Feed the walrus.").agent("Fed.").save();
    laptop.story(2, "clients/acme").user("Feed the narwhal.").agent("Fed.").save();
    laptop.remember("shop", &["Totals are net."]);
    laptop.write(".segue/config.toml", "[sync]\nleave_out = ['~/clints', '~/clients', 'shop']");
    let plan = pair.run(laptop, &["--dry-run", "--json"]).stdout;
    assert_eq!(serde_json::from_str::<Value>(&plan).unwrap()["idle_patterns"], json!(["~/clints"]));
    assert!(pair.run(laptop, &[]).stderr.contains("Nothing here matches ~/clints"));
    assert_eq!(pair.sync(laptop)["idle_patterns"], json!([]));
}

#[test]
fn no_machine_loses_work_that_another_has_not_seen() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    let going_on = story.clone().user("Feed the narwhal.").agent("Fed.").user("Again.").text();
    desk.write(&format!(".claude/projects/any/{}.jsonl", story.id), going_on);
    let story = story.user("Feed the dugong.").save();
    laptop.story(2, "shop").user("An old one.").save();
    pair.settle();
    story.delete();
    pair.settle();
    assert_eq!(laptop.hits(&["--all", "dugong"]), ["1:3"]);

    let going = |flags: &[&str]| {
        desk.json(&[&["forget", "--before", "1d", "--dry-run"], flags].concat())["sessions"][0]
            .take()
    };
    assert_eq!(
        [going(&[]), going(&["--machine", "laptop"])].map(|name| crate::story::number(&name)),
        [1, 2]
    );
}

#[test]
fn a_half_copied_bundle_is_named_and_read_once_it_is_whole() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    pair.sync(laptop);
    let (path, whole) =
        pair.bundles().pop().map(|path| (path.clone(), fs::read(path).unwrap())).unwrap();
    story.user("Again.").agent("Fed.").save();
    laptop.remember("shop", &["The walrus bites."]);
    pair.sync(laptop);
    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    fs::write(path.with_extension("bundle (conflicted copy)"), "").unwrap();
    let output = pair.run(desk, &[]);
    assert_eq!(
        (output.code, &*output.stdout),
        (0, "Received 1 memory.\nIncomplete: 1 bundle could not be read.\n")
    );
    assert!(
        output.stderr.contains(path.file_name().unwrap().to_str().unwrap())
            && output.stderr.lines().count() == 1
    );
    fs::write(&path, &whole).unwrap();
    assert_eq!(pair.run(desk, &[]).stdout, "Received 1 session.\n");

    // Any machine that has what was lost sends it again.
    fs::remove_file(path).unwrap();
    assert_eq!(pair.sync(desk)["sent"]["sessions"], 1);
    let new = World::new();
    pair.sync(&new);
    assert_eq!(each(&new.json(&["list", "--all"])["sessions"], "machine"), json!(["laptop"]));
}

#[test]
fn an_encrypted_remote_takes_nothing_without_its_key() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    desk.story(2, "").user("Feed the narwhal.").agent("Fed.").save();
    assert_eq!(pair.run(laptop, &["--new-key", "sync.key"]).code, 0);
    let bundles = pair.bundles();
    assert!(!pair.holds("walrus") && !pair.holds("00000001"));
    assert!(fs::read(&bundles[0]).unwrap().starts_with(b"age-encryption.org/v1\n"));
    assert!(pair.run(laptop, &["--new-key", "sync.key"]).stderr.contains("was left alone"));
    assert!(pair.run(desk, &[]).stderr.contains("the remote is encrypted"));
    assert!(pair.run(desk, &["--new-key", "own.key"]).stderr.contains("this key does not open"));
    assert!(!desk.home.join("own.key").exists());
    assert!(pair.run(desk, &["--key", "none.key"]).stderr.contains("cannot use the key"));
    assert_eq!(pair.bundles(), bundles);

    let key = fs::read_to_string(laptop.home.join("sync.key")).unwrap();
    desk.write(".segue/sync.key", format!("\u{feff}{}", key.replace('\n', " \r\n")));
    desk.write(
        ".segue/config.toml",
        format!("[sync]\nkey = 'sync.key'\nremote = '{}'", pair.remote.path().display()),
    );
    assert_eq!(desk.json(&["sync", "--yes"])["received"]["sessions"], 1);
}

#[test]
fn small_bundles_are_joined() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let mut story = laptop.story(1, "shop");
    for turn in 0..34 {
        story = story.user(&format!("Feed walrus{turn}.")).agent("Fed.").save();
        pair.sync(laptop);
    }
    pair.sync(desk);
    let events = |world: &World| world.json(&["show", "00000001"])["events"].take();
    assert_eq!((pair.bundles().len(), events(desk)), (3, events(laptop)));
}

#[test]
fn a_remote_that_cannot_be_is_refused_with_a_next_step() {
    let world = World::with_shop();
    world.remember("shop", &["Totals are net."]);
    world.write("drive/notes.txt", "");
    let bare = world.segue(&["sync"]);
    assert!(bare.code == 2 && bare.stderr.contains("there is no remote"), "{}", bare.stderr);
    world.json(&["sync", "drive", "--yes"]);
    fs::remove_dir_all(world.home.join("drive/segue-sync")).unwrap();
    assert!(world.segue(&["sync", "drive", "--new-key", "key"]).stderr.contains("--afresh"));
    let keys = [
        ("AWS_ACCESS_KEY_ID", "a"),
        ("AWS_SECRET_ACCESS_KEY", "b"),
        ("AWS_ENDPOINT_URL", "http://nas.invalid"),
    ];
    for (variables, arguments, code, cause) in [
        (&[][..], &["sync", ""][..], 2, "neither a folder"),
        (&[], &["sync", "box:history"], 2, "neither a folder"),
        (&[], &["sync", "gs://history"], 2, "neither a folder"),
        (&[], &["sync", "drive"], 1, "is not there"),
        (&[], &["sync", "no/such/folder"], 1, "there is no folder"),
        (&[], &["sync", "s3://history"], 1, "AWS_ACCESS_KEY_ID"),
        (&keys, &["sync", "s3://history"], 1, "is not encrypted"),
    ] {
        let output = world.segue_with(variables, arguments);
        assert!(
            output.code == code
                && output.stderr.contains(cause)
                && output.stderr.contains("Hint: "),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_bundle_of_every_format_opens_whole() {
    for remote in crate::formats::every("remotes") {
        let world = World::new();
        world.copy(&remote, "remote");
        let has_key = fs::rename(world.home.join("remote/key"), world.home.join("key")).is_ok();
        let key: &[&str] = if has_key { &["--key", "key"] } else { &[] };
        let synced = world.json(&[&["sync", "remote"], key].concat());
        assert_eq!(
            (&synced["skipped"], &synced["received"]["forgettings"]),
            (&json!([]), &json!(1))
        );
        crate::formats::assert_holds_the_fixture(&world);
    }
}

#[test]
fn segues_own_folder_is_the_remote_that_holds_it() {
    let world = World::with_shop();
    world.remember("shop", &["The walrus bites."]);
    world.write("remote/notes.txt", "");
    world.json(&["sync", "remote", "--new-key", "key", "--yes"]);
    assert_eq!(world.segue(&["sync", "remote/segue-sync"]).code, 1);
    assert_eq!(world.json(&["sync", "remote/segue-sync", "--key", "key"])["bytes_sent"], 0);
    assert!(!folder_holds(&world.home.join("remote"), "walrus"));
}

#[test]
fn another_machines_project_at_the_same_path_is_not_this_one() {
    let remote = TempDir::new().unwrap();
    let sync = ["sync", remote.path().to_str().unwrap(), "--yes"];
    let world = World::new();
    world.repository("shop", &[("ledger.py", "")]);
    let story =
        world.story(2, "shop").ago(90).user("Move the walrus ledger. Never rename the walrus.");
    story.edit("ledger.py", "a", "b").limit().save();
    world.remember("shop", &["The walrus ledger is kept in cents."]);
    assert_eq!(world.segue_with(&[("SEGUE_MACHINE", "laptop")], &sync).code, 0);

    // The same home now plays a machine that has another project there.
    for gone in [".claude", ".segue", "shop"] {
        fs::remove_dir_all(world.home.join(gone)).unwrap();
    }
    world.repository("shop", &[("cart.rs", CART)]);
    world.story(1, "shop").ago(120).user("Make totals gross.").limit().save();
    assert_eq!(world.json(&sync)["received"]["sessions"], 1);
    let told = crate::packs::told_to_agents(&world);
    assert!(told.contains("Make totals gross.") && !told.contains("walrus"), "{told}");
}
