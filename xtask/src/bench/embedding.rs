//! The rate of embedding beside onnxruntime, and hybrid queries over 100,000 vectors.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;
use tiny_http::{Response, Server};

use super::mcp::Client;
use super::questions::QUESTIONS;
use super::store::Store;
use crate::measure::{
    Trial, compare, median_and_worst, print_row, print_target, print_title, take_turns,
};
use crate::product::{Segue, stdout};
use crate::tools::Tools;
use crate::transcripts;

const SESSIONS: usize = 1000;
const MESSAGES: usize = 100;
/// More would count towards the peak of every process that this one starts.
const MAX_NOTED: usize = 5000;
const DIMENSIONS: usize = 384;

/// Gives random vectors, and notes the texts that it is sent.
struct Endpoint {
    setting: String,
    texts: Arc<Mutex<Vec<String>>>,
}

pub(super) fn run(segue: &Segue, data: &Path, tools: &Tools, runs: usize) -> Result<()> {
    let endpoint = Endpoint::start()?;
    let home = TempDir::new()?;
    let store = Store::new(segue, home.path(), home.path())?;
    store.configure(&endpoint.setting)?;
    stdout(store.command(&["scan", "--embed"]).args(transcripts::public(data)?))?;
    let windows = std::mem::take(&mut *endpoint.texts.lock().map_err(|_| anyhow!("it panicked"))?);
    rate(segue, &windows, tools, runs.min(3))?;
    queries(segue, (&endpoint, &windows), tools, runs)
}

/// Both embed the same windows, made of an even sample of the public transcripts' messages.
fn rate(segue: &Segue, windows: &[String], tools: &Tools, runs: usize) -> Result<()> {
    let model = tools.fetch(
        "sentence-transformers/all-MiniLM-L6-v2",
        &["config.json", "tokenizer.json", "model.safetensors"],
    )?;
    let onnx = tools.fetch("Xenova/all-MiniLM-L6-v2", &["onnx/model.onnx", "tokenizer.json"])?;
    let endpoint = Endpoint::start()?;
    let home = TempDir::new()?;
    let [session, texts, vectors] =
        ["session.jsonl", "texts.json", "vectors.json"].map(|name| home.path().join(name));
    let sample = windows
        .iter()
        .step_by(windows.len().div_ceil(256))
        .map(|window| window[..window.floor_char_boundary(window.len() / 2)].to_owned());
    fs::write(&session, transcript(0, home.path(), sample))?;
    let store = Store::new(segue, home.path(), home.path())?;
    let scan = || {
        let mut scan = store.command(&["scan", "--embed", "--no-calibrate"]);
        scan.arg(&session);
        scan
    };
    store.configure(&endpoint.setting)?;
    stdout(&mut scan())?;
    let sent = endpoint.texts.lock().map_err(|_| anyhow!("it panicked"))?.clone();
    fs::write(&texts, json!(sent).to_string())?;

    store.configure(&format!("[embeddings]\nmodel = {}", json!(model)))?;
    let peer = || {
        let mut peer = tools.python("onnx_embed.py")?;
        peer.args([&onnx, &texts, &vectors]);
        anyhow::Ok(peer)
    };
    let title = format!(
        "Embedding {} windows ({} kB) with all-MiniLM-L6-v2",
        sent.len(),
        sent.concat().len() / 1000
    );
    let costs = compare(
        &title,
        [store.unread("segue scan --embed", scan()), Trial::new("onnxruntime", peer()?)],
        runs,
    )?;
    let alone = String::from_utf8(stdout(&mut peer()?)?)?.trim().parse::<f64>()?.min(costs[1].wall);
    let ratio = alone / costs[0].wall;
    print_target(
        &format!("half its rate, without its start ({alone:.1} s: {ratio:.2})"),
        ratio >= 0.5,
    );

    // The first text, which is in no window, stands for a query, to show that both compute the same.
    let (query, vectors): (_, Vec<Vec<f64>>) =
        (&sent[0], serde_json::from_slice(&fs::read(vectors)?)?);
    let cosine = |other: &Vec<f64>| other.iter().zip(&vectors[0]).map(|(a, b)| a * b).sum::<f64>();
    let theirs = vectors[1..].iter().map(cosine).fold(f64::MIN, f64::max);
    let found: Value = serde_json::from_slice(&stdout(&mut store.command(&[
        "search",
        "--json",
        "--mode=semantic",
        query,
    ]))?)?;
    let ours = found["hits"][0]["similarity"].as_f64().context("nothing was found")?;
    println!("  the nearest window's similarity: {ours:.4}, and by onnxruntime {theirs:.4}");
    ensure!((ours - theirs).abs() < 0.005, "they differ");
    Ok(())
}

/// The vectors are random, and the queries are embedded by the default model.
fn queries(
    segue: &Segue,
    (endpoint, windows): (&Endpoint, &[String]),
    tools: &Tools,
    runs: usize,
) -> Result<()> {
    let home = TempDir::new()?;
    let project = home.path().join("project");
    fs::create_dir(&project)?;
    let mut texts = (0..).zip(windows.iter().cycle()).map(|(number, text): (u32, _)| {
        format!("{} {number}", &text[..text.floor_char_boundary(300)])
    });
    for number in 0..SESSIONS {
        fs::write(
            project.join(format!("{number}.jsonl")),
            transcript(number, &project, texts.by_ref().take(MESSAGES)),
        )?;
    }
    let store = Store::new(segue, home.path(), &project)?;
    let real = Store::new(segue, home.path(), home.path())?;
    store.configure(&endpoint.setting)?;
    let scan: Value =
        serde_json::from_slice(&stdout(&mut store.command(&["scan", "--embed", "--json", "."]))?)?;
    let setting = format!(
        "everywhere = true\n[embeddings]\nmodel = {}",
        json!(tools.embedding_model(segue)?)
    );
    [&store, &real].into_iter().try_for_each(|store| store.configure(&setting))?;
    stdout(&mut real.command(&["scan", "--embed", "--no-calibrate"]))?;
    let database = |store: &Store| Connection::open(store.folder().join("segue.db"));
    let space: Vec<u8> =
        database(&real)?
            .query_row("SELECT value FROM notes WHERE key = 'space'", [], |row| row.get(0))?;
    database(&store)?.execute("UPDATE notes SET value = ? WHERE key = 'space'", [space])?;
    let found: Value =
        serde_json::from_slice(&stdout(&mut store.command(&["search", "--json", QUESTIONS[0]]))?)?;
    ensure!(
        found["mode"] == "hybrid" && found["note"].is_null(),
        "it did not use them: {}",
        found["note"]
    );

    print_title(&format!("A ten-word question over {} vectors", scan["embedded"]["windows"]));
    let from_new_process = |mode: &str| -> Result<_> {
        let mut trials = QUESTIONS
            .map(|question| Trial::new("", store.command(&["search", "--mode", mode, question])));
        let cost = median_and_worst(&take_turns(&mut trials, runs)?).0;
        print_row(&format!("{mode}, from a new process"), cost);
        Ok(cost)
    };
    from_new_process("keyword")?;
    print_target("under 250 ms", from_new_process("hybrid")?.wall < 0.25);

    let serve = |count: usize| -> Result<_> {
        let mut client = Client::start(&mut store.command(&["mcp"]))?;
        let mut walls = Vec::new();
        for question in QUESTIONS.iter().cycle().take(count) {
            let start = Instant::now();
            let reply = client
                .ask("tools/call", json!({"name": "search", "arguments": {"query": question}}))?;
            walls.push(start.elapsed().as_secs_f64());
            ensure!(
                reply.contains("Quoted history") && !reply.contains("only keywords"),
                "it answered {reply}"
            );
        }
        walls.sort_by(f64::total_cmp);
        client.end(walls[count / 2])
    };
    let first = serve(1)?;
    let mut cost = serve(71)?;
    cost.cpu = (cost.cpu - first.cpu) / 70.0;
    print_row("hybrid, in a running server", cost);
    print_target("under 30 ms", cost.wall < 0.03);
    Ok(())
}

fn transcript(number: usize, cwd: &Path, messages: impl Iterator<Item = String>) -> String {
    let header = json!({"type": "session", "format": "segue.generic/1", "id": format!("s{number}"), "cwd": cwd});
    let events = ["human", "assistant"]
        .iter()
        .cycle()
        .zip(messages)
        .map(|(kind, text)| json!({"type": kind, "text": text}));
    [header].into_iter().chain(events).map(|record| format!("{record}\n")).collect()
}

impl Endpoint {
    fn start() -> Result<Self> {
        let server = Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
        let endpoint = Self {
            setting: format!("[embeddings]\nurl = 'http://{}'", server.server_addr()),
            texts: Arc::default(),
        };
        let texts = endpoint.texts.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut body: Value =
                    serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let input: Vec<String> =
                    serde_json::from_value(body["input"].take()).unwrap_or_default();
                let rows = Vec::from_iter(
                    input.iter().map(|text| format!(r#"{{"embedding": {:?}}}"#, random(text))),
                );
                texts.lock().into_iter().for_each(|mut texts| {
                    let room = MAX_NOTED.saturating_sub(texts.len());
                    texts.extend(input.iter().take(room).cloned());
                });
                let response =
                    Response::from_string(format!(r#"{{"data": [{}]}}"#, rows.join(",")));
                let _ = request.respond(response.with_chunked_threshold(usize::MAX));
            }
        });
        Ok(endpoint)
    }
}

fn random(seed: &str) -> Vec<i8> {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    let eight = |_| {
        hasher.write_u8(0);
        hasher.finish().to_le_bytes().map(u8::cast_signed)
    };
    (0..DIMENSIONS / 8).flat_map(eight).collect()
}
