//! A session travels as chunks of events and one item of details. Only the events that the other side lacks are sent.
//!
//! A session that was read on this machine is never replaced. Once its transcript is gone, it can be added to.
//! What another machine has beyond it is kept [beside it](divergence).

mod compare;
mod divergence;
mod payload;
mod send;
mod state;
mod superseded;
mod take;

pub(super) use compare::{SessionDiff, compare};
pub(super) use divergence::{Merged, merge};
pub(super) use payload::{read_events, redact_details, redact_events};
pub(super) use send::send;
pub(super) use superseded::exchange_superseded;
pub(super) use take::take;
