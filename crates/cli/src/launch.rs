//! Gives this process over to an agent.

use std::process::Command;

use crate::failure::Failure;

/// Runs an agent in place of segue. It gets the terminal and its signals, and its exit code is
/// ours.
pub(crate) fn become_agent(mut process: Command) -> Result<(), Failure> {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut process);
    #[cfg(not(unix))]
    let error = match process.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    let message = format!("cannot start {}: {error}", process.get_program().display());
    Err(Failure::Failed(message, "Leave out --run to see the command, or use --copy and paste."))
}
