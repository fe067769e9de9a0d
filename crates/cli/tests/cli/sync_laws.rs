//! Three homes that work, forget and sync in random order, and are killed at it. `.ci/s3` runs those that need a bucket.

mod model;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use model::Model;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::story::folder_holds;
use crate::world::{World, each};

const STEPS: u32 = 70;

/// Two of the homes have one name, and so has the one that the history is restored to.
const NAMES: [&str; 4] = ["laptop", "laptop", "desk", "laptop"];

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
            .args(["sync", &self.address, "--json", "--yes"])
            .env("SEGUE_MACHINE", NAMES[machine]);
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
    for seed in 1..=4 {
        let folder = TempDir::new().unwrap();
        let forgotten = converge(
            &Remote { address: folder.path().to_string_lossy().into(), endpoint: String::new() },
            seed,
        );
        for word in forgotten {
            assert!(
                !folder_holds(folder.path(), &word),
                "{word} is on the remote, with seed {seed}"
            );
        }
    }
}

#[test]
#[ignore = "it needs an S3 server"]
fn three_homes_converge_through_a_bucket() {
    (5..8).for_each(|seed| drop(converge(&Remote::bucket(), seed)));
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

/// Checks that all machines come to the same, that nothing is lost but what a machine had seen when it forgot, and
/// that this is gone. Returns the words that must be.
fn converge(remote: &Remote, seed: u64) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let homes = [(); 3].map(|()| World::with_shop());
    let mut model = Model::new(&homes, seed);
    let settle = || (0..3).cycle().take(5).for_each(|at| _ = remote.sync(&homes[at], at));
    for machine in 0..3 {
        model.begin_session(machine);
        model.remember(machine);
    }
    settle();
    let mut usual = Duration::ZERO;
    for _ in 0..STEPS {
        let machine = random.usize(..3);
        let other = (machine + random.usize(1..3)) % 3;
        match random.u8(..20) {
            0 => model.begin_session(machine),
            1..3 => model.go_on(machine),
            3..5 => model.diverge(machine, other),
            5..7 => model.forget_session(machine, other),
            7 => model.remember(machine),
            8..10 => model.change_memory(machine),
            10..12 => model.forget_memory(machine, other),
            12 => model.check_forget_before(machine, NAMES[machine]),
            13..15 => {
                let delay = usual.mul_f64(random.f64());
                sync_all_and_kill(remote, &homes, machine, delay);
            }
            _ => {
                let began = Instant::now();
                remote.sync(&homes[machine], machine);
                usual = began.elapsed();
            }
        }
    }
    settle();
    settle();
    let restored = World::new();
    remote.sync(&restored, 3);
    let all = contents(&restored);
    for (machine, home) in homes.iter().enumerate() {
        assert_eq!(contents(home), all, "seed {seed}");
        assert_eq!(remote.sync(home, machine)["bytes_sent"], 0, "seed {seed}");
        model.check_forget_before(machine, NAMES[machine]);
    }
    model.check(&all.to_string())
}

/// Runs a sync on every machine at once, and kills the first after a while.
fn sync_all_and_kill(remote: &Remote, homes: &[World; 3], first: usize, delay: Duration) {
    let start = |offset: usize| {
        let at = (first + offset) % 3;
        remote.command(&homes[at], at).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let [mut killed, others @ ..] = [0, 1, 2].map(start);
    std::thread::sleep(delay);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    for output in others.map(|other| other.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

/// Which continuation of a session is the live one differs between machines, and is left out.
fn contents(world: &World) -> Value {
    let sorted = |names: Value| serde_json::from_value::<BTreeSet<String>>(names).unwrap();
    let names = sorted(each(&world.json(&["list", "--all"])["sessions"], "session"));
    let sessions = names.iter().map(|name| json!([name, world.texts(name)]));
    let memories = world.json(&["memory", "list", "--all", "--status", "all"]);
    let memories = sorted(each(&memories["memories"], "id")).into_iter().map(|id| {
        let memory = world.json(&["memory", "show", &id]);
        json!(["id", "text", "status", "pinned", "earlier_texts"].map(|field| &memory[field]))
    });
    json!({"sessions": Vec::from_iter(sessions), "memories": Vec::from_iter(memories)})
}
