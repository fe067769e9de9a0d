//! Answers an agent's hooks: quickly, at most once, and mostly with nothing.
//!
//! [`hook`] picks the module for the moment. Each reads through the view, and speaks only if it is the first to
//! record that it did (see `context`).

mod background;
mod capture;
mod compaction;
mod context;
mod earlier_fix;
mod earlier_work;
mod first_prompt;
mod keys;
mod prompt;
mod reminders;
mod start;
mod turn;

pub use background::{catch_up_in_background, claim_background};
use context::Hook;
pub use context::HookReply;
use segue_agents::{Agent, HookCall, Moment, Start};
use segue_history::{History, Result};

/// Answers one call of a hook.
pub fn hook(history: &History, agent: &'static Agent, call: &HookCall) -> Result<HookReply> {
    let invocation = &history.view().invocation;
    if !invocation.is_enabled() || invocation.config.is_off(agent, &invocation.cwd) {
        return Ok(HookReply::default());
    }
    let hook = &Hook::new(history, agent, call);
    history.with_store(|| match &call.moment {
        Moment::Start(Start::Compacted) => compaction::restore(hook),
        Moment::Start(start) => start::start(hook, *start),
        Moment::Probe => start::probe(hook),
        Moment::Turn(text) => turn::turn(hook, text.as_deref()),
        Moment::Prompt(text) => prompt::prompt(hook, text),
        Moment::Command { line, output, has_failed } => {
            earlier_fix::after_command(hook, line, output, *has_failed)
        }
        Moment::Pause => capture::pause(hook),
        Moment::Compacting => capture::before_compaction(hook),
        Moment::End => capture::end(hook),
    })
}
