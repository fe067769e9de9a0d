//! Three homes that work and sync in random order, and are killed at it. `.ci/s3` runs those that need a bucket.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::story::{Story, filler, folder_holds};
use crate::world::{World, each};

const STEPS: u32 = 90;

struct Remote {
    address: String,
    endpoint: String,
}

impl Remote {
    fn bucket() -> Self {
        let server = std::env::var("SEGUE_TEST_S3").expect(".ci/s3 starts a server, and names it");
        Self {
            address: format!("s3://history/{}", fastrand::u64(..)),
            endpoint: format!("http://{server}"),
        }
    }

    fn command(&self, world: &World, machine: usize) -> Command {
        let mut command = world.command(env!("CARGO_BIN_EXE_segue"));
        command
            .args(["sync", &self.address, "--json"])
            .env("SEGUE_MACHINE", format!("home{machine}"));
        command.envs([
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_ENDPOINT_URL", &self.endpoint),
        ]);
        command
    }

    fn sync(&self, world: &World, machine: usize) -> Value {
        let output = self.command(world, machine).output().unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }
}

#[test]
fn three_homes_converge_through_a_folder() {
    for seed in [1, 2] {
        let folder = TempDir::new().unwrap();
        let forgotten = converge(
            &Remote { address: folder.path().to_string_lossy().into(), endpoint: String::new() },
            seed,
        );
        assert!(forgotten.iter().all(|word| !folder_holds(folder.path(), word)));
    }
}

#[test]
#[ignore = "it needs an S3 server"]
fn three_homes_converge_through_a_bucket() {
    (3..6).for_each(|seed| drop(converge(&Remote::bucket(), seed)));
}

#[test]
#[ignore = "it needs an S3 server"]
fn with_nothing_new_a_bucket_gets_one_request() {
    let (world, bucket, listener) =
        (World::new(), Remote::bucket(), TcpListener::bind("127.0.0.1:0").unwrap());
    let remote = Remote {
        endpoint: format!("http://{}", listener.local_addr().unwrap()),
        address: bucket.address,
    };
    let requests = relay(listener, bucket.endpoint.replace("http://", ""));
    for sessions in [0..2, 2..1200] {
        sessions.for_each(|number| {
            _ = world.story(number, "").user("Feed the walrus.").agent("Fed.").save()
        });
        remote.sync(&world, 0);
        requests.store(0, SeqCst);
        assert_eq!((&remote.sync(&world, 0)["bytes_sent"], requests.load(SeqCst)), (&json!(0), 1));
    }
}

/// Counts the requests that it passes on.
fn relay(listener: TcpListener, server: String) -> Arc<AtomicUsize> {
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let (mut server, counter) = (TcpStream::connect(&server).unwrap(), counter.clone());
            let mut back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut back.0, &mut back.1));
            std::thread::spawn(move || {
                let mut buffer = [0; 1 << 16];
                while let Ok(count @ 1..) = client.read(&mut buffer) {
                    counter.fetch_add(
                        buffer[..count].windows(11).filter(|line| line == b" HTTP/1.1\r\n").count(),
                        SeqCst,
                    );
                    server.write_all(&buffer[..count]).unwrap();
                }
            });
        }
    });
    requests
}

/// Returns a word of each thing that was forgotten.
fn converge(remote: &Remote, seed: u64) -> Vec<String> {
    let (mut random, homes) =
        (fastrand::Rng::with_seed(seed), [(); 3].map(|()| World::with_shop()));
    let mut stories: [Option<Story>; 3] = Default::default();
    let (mut sessions, mut forgotten, mut killed) = (0, Vec::new(), 0);
    let mut written: Vec<(Vec<String>, String)> = Vec::new();
    let began = Instant::now();
    remote.sync(&homes[0], 0);
    let mut usual = began.elapsed();
    for step in 0..STEPS {
        let (machine, word) = (random.usize(..3), format!("walrus{step}x"));
        let home = &homes[machine];
        let mut any = |command: &[&str], list: &str| {
            random.choice(home.json(command)[list].as_array().unwrap().clone())
        };
        let (memory, session) =
            (any(&["memory", "list", "--all"], "memories"), any(&["list", "--all"], "sessions"));
        match (random.u8(..16), memory.as_ref().and_then(|memory| memory["id"].as_str()), session) {
            (0..2, ..) => {
                stories[machine] = Some(
                    home.story(step, "shop").user(&format!("Feed {word}.")).agent("Fed.").save(),
                );
                sessions += 1;
            }
            (2..4, ..) => {
                let go_on = |story: Story| {
                    story.user("Go on.").run("cat log", &filler(step, 20_000)).agent("Done.").save()
                };
                stories[machine] = stories[machine].take().map(go_on);
            }
            (4, ..) => written.push((vec![home.remember("shop", &[&word])], word)),
            (5..8, Some(id), _) => {
                home.json(&["memory", "edit", id, &word]);
                // A machine that has not seen this edit forgets a proposal with the memory that it came from.
                let text = &memory.as_ref().unwrap()["text"];
                let (sources, _) = written.iter().find(|(_, word)| text == word).unwrap();
                written.push(([sources, &[id.into()][..]].concat(), word));
            }
            (8, Some(id), _) if step % 3 > 0 => _ = home.json(&["memory", "pin", id]),
            (8, Some(id), _) => {
                home.json(&["memory", "forget", id]);
                forgotten.push(id.to_owned());
            }
            (9, _, Some(session)) if step % 2 == 0 => {
                home.json(&["forget", session["session"].as_str().unwrap()]);
                forgotten.push(session["title"].as_str().unwrap().into());
            }
            (10..13, ..) => {
                // All at once, and the first is killed.
                let start = |at: usize| {
                    remote
                        .command(&homes[at], at)
                        .stdout(Stdio::null())
                        .stderr(Stdio::piped())
                        .spawn()
                        .unwrap()
                };
                let [mut first, others @ ..] =
                    [0, 1, 2].map(|offset| start((machine + offset) % 3));
                std::thread::sleep(usual.mul_f64(random.f64()));
                first.kill().unwrap();
                killed += u32::from(!first.wait().unwrap().success());
                for output in others.map(|other| other.wait_with_output().unwrap()) {
                    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
                }
            }
            _ => {
                let began = Instant::now();
                remote.sync(home, machine);
                usual = began.elapsed();
            }
        }
    }
    for machine in (0..3).cycle().take(9) {
        remote.sync(&homes[machine], machine);
    }
    let restored = World::new();
    remote.sync(&restored, 3);
    let all = contents(&restored, 3);
    for (machine, home) in homes.iter().enumerate() {
        assert_eq!(contents(home, machine), all, "seed {seed}");
        assert_eq!(remote.sync(home, machine)["bytes_sent"], 0, "seed {seed}");
    }

    forgotten.sort();
    forgotten.dedup();
    let (titles, ids): (Vec<_>, Vec<_>) =
        forgotten.into_iter().partition(|name| name.starts_with("Feed"));
    assert_eq!(all["sessions"].as_array().unwrap().len(), sessions - titles.len());
    let text = all.to_string();
    let kept = written.iter().filter(|(sources, _)| !sources.iter().any(|id| ids.contains(id)));
    kept.for_each(|(_, word)| assert!(text.contains(word), "{word} was lost, with seed {seed}"));
    assert!(
        killed > 1 && titles.iter().chain(&ids).all(|name| !text.contains(name)),
        "seed {seed}"
    );
    titles
}

fn contents(world: &World, machine: usize) -> Value {
    let list = world
        .segue_with(&[("SEGUE_MACHINE", &format!("home{machine}"))], &["list", "--all", "--json"]);
    let list: Value = serde_json::from_str(&list.stdout).unwrap();
    let sessions = list["sessions"].as_array().unwrap().iter().map(|listed| {
        json!([
            listed["machine"],
            listed["title"],
            world.json(&["show", listed["session"].as_str().unwrap()])["events"]
        ])
    });
    let ids = each(&world.json(&["memory", "list", "--all", "--status", "all"])["memories"], "id");
    let mut ids: Vec<String> = serde_json::from_value(ids).unwrap();
    ids.sort();
    let memories = ids.iter().map(|id| {
        let memory = world.json(&["memory", "show", id]);
        json!(["id", "text", "status", "pinned", "earlier_texts"].map(|field| &memory[field]))
    });
    json!({"sessions": Vec::from_iter(sessions), "memories": Vec::from_iter(memories)})
}
