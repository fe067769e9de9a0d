//! The dashboard's guard, the demo, and the help in its several forms. `cargo xtask faces` has a browser and a terminal.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::world::{World, each};

struct Dashboard {
    server: Child,
    host: String,
    token: String,
}

impl Dashboard {
    fn start(world: &World) -> Self {
        Self::start_as(&mut world.command(env!("CARGO_BIN_EXE_segue")), &[])
    }

    fn start_as(segue: &mut Command, flags: &[&str]) -> Self {
        let mut server = segue
            .args(["serve", "--port", "0", "--json", "-C", "shop"])
            .args(flags)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let served: Value = serde_json::from_str(
            &BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
        )
        .unwrap();
        let (host, token) = served["url"]
            .as_str()
            .unwrap()
            .strip_prefix("http://")
            .unwrap()
            .split_once("/?")
            .unwrap();
        Self { server, host: host.into(), token: token.into() }
    }

    /// `TOKEN` and `HOST` stand for its own. Returns the status and the whole response.
    fn ask(&self, target: &str, headers: &str, body: &str) -> (u16, String) {
        let request = format!(
            "{target} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let mut response = String::new();
        stream
            .write_all(request.replace("TOKEN", &self.token).replace("HOST", &self.host).as_bytes())
            .unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
fn the_dashboard_answers_only_its_own_address() {
    let world = World::new();
    let story = world.story(1, "shop").user("Mend the cart.").save();
    let id = world.json(&["-C", "shop", "remember", "Totals are gross."])["id"].take();
    let dashboard = Dashboard::start(&world);
    let forget = format!("do=Forget&memory={}", id.as_str().unwrap());
    assert!(dashboard.host.starts_with("127.0.0.1:"));
    for (target, headers, expected) in [
        ("GET /?TOKEN", "Host: HOST", 200),
        ("GET /?TOKEN", "Host: localhost:9\r\nOrigin: http://localhost:9", 200),
        ("GET /", "Host: HOST", 403),
        ("GET /style.css?TOKEN0", "Host: HOST", 403),
        ("GET /?TOKEN", "Host: localhost.example.com", 403),
        ("POST /memory?TOKEN", "Host: HOST\r\nOrigin: http://127.0.0.1:9", 403),
        ("POST /memory?TOKEN", "Host: HOST\r\nOrigin: null", 403),
        (&format!("GET /memory?TOKEN&{forget}"), "Host: HOST", 200),
        (&format!("GET /session?TOKEN&session={}", story.path.display()), "Host: HOST", 400),
        ("GET /session?TOKEN&session=claude:ffff", "Host: HOST", 404),
        ("GET /search?TOKEN&q=cart&page=x", "Host: HOST", 400),
    ] {
        let (status, response) =
            dashboard.ask(target, headers, if target.starts_with("POST") { &forget } else { "" });
        assert!(
            status == expected && response.contains("content-security-policy: default-src 'none'"),
            "{target}: {response}"
        );
        assert_eq!(response.contains("Mend the cart."), status == 200 && target == "GET /?TOKEN");
    }
    assert_eq!(world.json(&["-C", "shop", "memory", "list"])["total"], 1);
    assert_eq!(
        dashboard.ask("POST /memory?TOKEN", "Host: HOST\r\nOrigin: http://HOST", &forget).0,
        303
    );
    assert_eq!(world.json(&["-C", "shop", "memory", "list"])["total"], 0);

    let busy = world.segue(&["serve", "--port", dashboard.host.rsplit(':').next().unwrap()]);
    assert!(
        busy.code == 1 && busy.stderr.contains("is in use") && busy.stderr.contains("--port 0"),
        "{}",
        busy.stderr
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_is_given_an_address_that_is_good_for_one_use() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    world.story(1, "shop").user("Mend the cart.").save();
    let browser = world.write("bin/xdg-open", "#!/bin/sh\nprintf %s \"$*\" > \"$HOME/opened\"\n");
    std::fs::set_permissions(browser, PermissionsExt::from_mode(0o755)).unwrap();
    assert!(world.command("mkfifo").arg("opened").status().unwrap().success());
    let path = format!("{}:/usr/bin:/bin", world.home.join("bin").display());
    let mut segue = world.command(env!("CARGO_BIN_EXE_segue"));
    let dashboard = Dashboard::start_as(segue.env("PATH", path), &["--open"]);

    let opened = std::fs::read_to_string(world.home.join("opened")).unwrap();
    let (_, ticket) = opened.split_once("/?ticket=").unwrap();
    assert!(!dashboard.token.contains(ticket) && !opened.contains("token"), "{opened}");
    let ask = |query: &str, host| dashboard.ask(&format!("GET /?{query}"), host, "");
    let right = format!("ticket={ticket}");
    assert_eq!(ask(&format!("token={ticket}"), "Host: HOST").0, 403);
    assert_eq!(ask(&format!("{right}0"), "Host: HOST").0, 403);
    assert_eq!(ask(&right, "Host: example.com").0, 403);

    let (status, first) = ask(&right, "Host: HOST");
    assert!(
        status == 303 && first.contains(&format!("location: /?{}\r", dashboard.token)),
        "{first}"
    );
    let (status, second) = ask(&right, "Host: HOST");
    assert!(status == 403 && !second.contains(&dashboard.token), "{second}");
    assert_eq!(ask("TOKEN", "Host: HOST").0, 200);
}

#[test]
fn the_demo_tells_its_story_and_touches_nothing() {
    let world = World::new();
    let home = world.home.to_str().unwrap();
    let output = world.segue_with(
        &[("TMPDIR", home), ("CLAUDE_CONFIG_DIR", home), ("CODEX_HOME", home)],
        &["demo", "--json"],
    );
    let outputs = each(
        &serde_json::from_str::<Value>(&output.stdout).expect(&output.stderr)["acts"],
        "output",
    );
    for (index, said) in [
        "limit",
        "“Never touch migrations/",
        "current: src/money.ts#toCents",
        "stale: src/money.ts#toCents",
    ]
    .iter()
    .enumerate()
    {
        assert!(outputs[index].as_str().unwrap().contains(said), "{}", outputs[index]);
    }
    assert_eq!(world.home.read_dir().unwrap().count(), 0);

    world.json(&["demo", "--keep", "kept"]);
    let kept = [("HOME", &*format!("{home}/kept")), ("SEGUE_HOME", &format!("{home}/kept/.segue"))];
    assert!(
        world
            .segue_with(&kept, &["-C", "kept/shop", "handoff"])
            .stdout
            .contains("is **confirmed**")
    );
    let brief = world.segue_with(&kept, &["-C", "kept/shop", "brief"]).stdout;
    assert!(
        brief.contains("codex:01a2fd90") && !brief.contains("stopped at"),
        "work that was taken up is no loose end: {brief}"
    );

    world.write("mine/notes.txt", "");
    assert!(world.segue(&["demo", "--keep", "mine"]).stderr.contains("is not empty"));
}

#[test]
fn with_no_terminal_there_is_help_and_it_comes_as_scripts_and_pages_too() {
    let world = World::new();
    let bare = world.segue(&[]);
    assert!(
        bare.code == 0
            && bare.stdout.contains("Continue:\n  list")
            && bare.stdout == world.segue(&["-h"]).stdout
    );
    assert!(world.segue(&["help", "handoff"]).stdout.contains("Examples:\n  segue handoff --to"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(world.segue(&["completions", shell]).stdout.contains("max-completion"), "{shell}");
    }
    world.segue(&["man", "pages"]);
    assert!(
        std::fs::read_to_string(world.home.join("pages/segue-memory-edit.1"))
            .unwrap()
            .contains("confirm")
    );
}
