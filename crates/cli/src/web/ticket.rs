//! An address that is good for one use, for where the token itself would be seen.
//!
//! A browser is given its address as an argument, which every user of the machine can read for as long as it runs.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::secret::Secret;

/// Long enough for a browser to start. If none does, the address does not stay open to whoever has seen it.
const LIFETIME: Duration = Duration::from_mins(2);

/// A secret that can be exchanged for the token, once and soon.
pub(super) struct Ticket {
    pub(super) secret: Secret,
    expires: Instant,
    is_used: AtomicBool,
}

impl Ticket {
    pub(super) fn new(now: Instant) -> io::Result<Self> {
        Ok(Self { secret: Secret::new()?, expires: now + LIFETIME, is_used: false.into() })
    }

    /// Whether this is the ticket and still good, which it then is no more.
    pub(super) fn redeem(&self, given: &str, now: Instant) -> bool {
        self.secret.is(given) && now < self.expires && !self.is_used.swap(true, Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_that_nobody_uses_expires() {
        let start = Instant::now();
        let ticket = Ticket::new(start).unwrap();
        assert!(!ticket.redeem(ticket.secret.as_str(), start + LIFETIME));
        assert!(ticket.redeem(ticket.secret.as_str(), start + LIFETIME / 2));
    }
}
