//! The fold, the distiller and the bench against llama.cpp, with a model so small that it invents freely.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::product::{Segue, stdout};
use crate::tools::Tools;

const MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
const FILES: [&str; 4] =
    ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];

struct Server(Child, String);

pub(crate) fn run(segue: &Segue, tools: &Tools) -> Result<()> {
    let server = Server::start(tools)?;
    segue.configure(&format!("[llm.llama]\nurl = {:?}\ntimeout_seconds = 1200\n", server.1))?;
    let mut kept = 0;
    let mut rejected = 0;
    for name in ["usage-limit.jsonl", "generic.jsonl"] {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples").join(name);
        let with_model = |command: &str| -> Result<Value> {
            segue.json(&[&command, &sample, &"--llm", &"llama", &"--max-completion", &"300"])
        };
        let handoff = with_model("handoff")?;
        let plain = segue.json::<Value>(&[&"handoff", &sample])?;
        let llm = &handoff["llm"];
        ensure!(
            llm["failure"].is_null() && llm["usage"]["estimated"] == false,
            "the fold gave {llm}"
        );
        ensure!(handoff["rules"] == plain["rules"], "the rules became {}", handoff["rules"]);
        println!("{name}: {}", llm["usage"]);
        for note in list(&llm["notes"])? {
            let shown: Value = segue.json(&[&"show", &sample, &note["line"].to_string()])?;
            let words = |text: &Value| {
                Vec::from_iter(text.as_str().unwrap_or_default().split_whitespace()).join(" ")
            };
            let is_there = list(&shown["events"])?
                .iter()
                .any(|event| words(&event["text"]).contains(&words(&note["quote"])));
            ensure!(is_there, "an invention was kept: {note}");
            println!("  kept {note}");
            kept += 1;
        }
        for rejection in list(&llm["rejected"])? {
            println!("  rejected {rejection}");
            rejected += 1;
        }

        let distilled = with_model("distill")?;
        ensure!(
            distilled["usage"]["calls"] == 0 && distilled["rejected"] == llm["rejected"],
            "distill gave {distilled}"
        );
        let is_unreviewed =
            |memory: &Value| memory["author"] == "model" && memory["status"] != "proposed";
        ensure!(
            !list(&distilled["memories"])?.iter().any(is_unreviewed),
            "a proposal did not wait: {distilled}"
        );
    }
    println!("{kept} items were kept and {rejected} rejected.");
    ensure!(rejected > 0, "the model invented nothing, so the checks were not tested");

    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples/generic.jsonl");
    let bench: Value =
        segue.json(&[&"bench", &sample, &"--llm", &"llama", &"--max-completion", &"200"])?;
    println!("bench: {}", bench["successor"]);
    ensure!(bench["successor"]["calls"].as_u64() >= Some(4), "an arm was not asked");
    Ok(())
}

fn list(value: &Value) -> Result<&Vec<Value>> {
    value.as_array().with_context(|| format!("{value} is no list"))
}

impl Server {
    fn start(tools: &Tools) -> Result<Self> {
        let folder = tools.fetch(MODEL, &FILES)?;
        let model = folder.join("model.gguf");
        if !model.exists() {
            stdout(tools.python("to_gguf.py")?.arg(&folder))?;
        }
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let mut command = Command::new(tools.program("llama-server", "llama.cpp=*=cpu*")?);
        command.args(["--host", "127.0.0.1", "--port", &port, "--ctx-size", "8192"]);
        // Its threads spin while they wait for each other, so on a busy machine one is far quicker.
        command.args(["--parallel", "1", "--threads", "1", "--model"]).arg(model);
        let child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut server = Self(child, format!("http://127.0.0.1:{port}/v1"));
        let mut log = BufReader::new(server.0.stderr.take().context("no pipe")?)
            .lines()
            .map_while(Result::ok);
        ensure!(log.any(|line| line.contains("listening on")), "llama-server did not start");
        // Its pipe must not fill.
        std::thread::spawn(|| log.count());
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
