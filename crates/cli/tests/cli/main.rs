//! The real binary in a private world. These show that the parts are connected; edge cases are
//! tested in the crate that handles them.

#![expect(clippy::unwrap_used, reason = "a helper that fails has failed its test")]

#[cfg(target_os = "linux")]
mod agents_page;
mod archive;
mod bench;
mod blame;
mod brief;
mod captured;
mod chain;
mod config;
mod contract;
mod crowd;
mod damage;
mod docs;
mod endpoint;
mod errors;
mod examples;
mod faults;
mod forget;
mod formats;
mod freshness;
mod front_ends;
mod generations;
mod handoff;
mod hooks;
mod journal;
mod last_word;
mod launch;
mod layouts;
mod limits;
mod links;
mod list;
mod llm;
mod mcp;
mod meaning;
mod memory;
mod migration;
mod other_stores;
mod other_wiring;
mod packs;
mod partial;
mod pieces;
mod projects;
mod proxy;
mod relay;
mod reminding;
mod search;
mod secrets;
mod setup;
mod shop;
mod show;
mod status;
mod story;
mod sync;
mod sync_laws;
mod update;
mod verify;
mod workspace;
mod world;
