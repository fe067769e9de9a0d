//! The work of a command in one project does not grow with the others, and yet it misses nothing of its own.

mod cost;
mod looks;
mod world;
