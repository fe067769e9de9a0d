//! The real binary in a private world. These show that the parts are connected; edge cases are
//! tested in the crate that handles them.

mod captured;
mod damage;
mod docs;
mod errors;
mod handoff;
mod list;
mod show;
mod verify;
mod world;
