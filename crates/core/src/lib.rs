//! The use cases that combine features, each a plain function that every front end shares.
//!
//! A front end opens a [`History`], calls a function such as [`list`], [`handoff`] or [`search`] with a request, and
//! presents the reply with the run's warnings. Most functions refresh the sessions that they need, and then read
//! them through the history's [`View`]. Nothing here prints, or reads the environment or the time of day.
//!
//! No module here depends on one that depends on it, which `tests/layout.rs` checks.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod bench;
mod blame;
mod brief;
mod changed;
mod embed;
mod error;
mod forget;
mod forks;
mod handoff;
mod hook;
mod launch;
mod list;
mod manifest;
mod overview;
mod pack;
mod paginator;
mod passage;
mod saved;
mod scan;
mod search;
mod secrets;
mod served;
mod show;
mod status;
mod timeline;
mod verify;
mod working_tree;

pub use bench::{Bench, BenchRequest, bench, estimate_bench};
pub use blame::{Basis, Blame, BlamedChange, BlamedCommit, BlamedSession, blame};
pub use brief::{Brief, brief};
pub use embed::{
    Calibration, Embedding, EmbeddingStatus, ModelCache, calibrate, embed_small_backlog,
    enable_embeddings, model_to_download,
};
pub use error::UseCaseError;
pub use forget::{ForgetRequest, Forgetting, forget, plan_to_forget};
pub use handoff::{HandoffReply, HandoffRequest, estimate_handoff, handoff, handoff_with};
pub use hook::{HookReply, catch_up_in_background, claim_background, hook};
pub use launch::{LaunchRequest, command_for, launch, resumption};
pub use list::{List, ListRequest, ListedSession, list};
pub use manifest::Manifest;
pub use overview::{MemberOverview, Overview, Workspaces, workspaces};
pub use pack::{pack, unpack};
pub use paginator::{Continuation, Paginator};
pub use passage::{Passage, PassageRequest, passage};
pub use saved::save;
pub use scan::{Scan, ScanRequest, scan};
pub use search::{
    CompletionRequest, Filter, Hit, Mode, Only, Search, SearchRequest, completed, search,
};
pub use secrets::{FoundSecret, Secrets, Sighting, secrets};
pub use segue_agents::{
    AGENTS, Agent, Caller, Checked, Environment, HookCall, Moment, SettingScope, Site, agent,
    calling, is_in_shell, manifest, path_of_uri, plugin_hooks,
};
pub use segue_config::{Folders, Invocation, read_text};
pub use segue_handoff::{DEFAULT_BUDGET, Handoff, MIN_BUDGET, Usage};
pub use segue_history::caller::callers_folder;
pub use segue_history::{
    Error, ErrorKind, History, Progress, Result, Unread, Urgency, View, Visibility,
};
pub use segue_search::EventKind;
pub use segue_session::{Schema, Tagged};
pub use served::Served;
pub use show::{Excerpt, Show, ShowRequest, ShownEvent, show};
pub use status::{AgentStatus, Status, status};
pub use timeline::{KnownProject, other_project_of, predecessors, projects, title};
pub use verify::{Verification, verify};
