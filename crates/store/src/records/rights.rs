//! What an agent may do to a memory. Its words may have come from a web page, and nobody may be watching.

use super::{Author, Memory, Scope, Status};

impl Memory {
    /// An agent works in one project, so what it would have all of them told waits for review.
    pub fn status_when_recorded(&self) -> Status {
        if self.scope == Scope::User && self.author != Author::User {
            Status::Proposed
        } else {
            Status::Active
        }
    }

    /// Whether a tool may pin, settle, replace or remove it.
    pub fn is_open_to_tools(&self) -> bool {
        self.scope != Scope::User && self.status != Status::Rejected
    }

    /// Whether a tool's removal is to leave the user a way back.
    pub fn is_users_to_forget(&self) -> bool {
        self.author == Author::User || self.pinned
    }

    /// Whether saying it again may change more than the code that it names.
    pub fn yields_to(&self, author: Author) -> bool {
        author == Author::User
            || (self.author != Author::User
                && self.is_open_to_tools()
                && self.status != Status::Superseded)
    }
}
