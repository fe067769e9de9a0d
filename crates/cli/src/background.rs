//! Leaves slow work to one detached process at a time.

use std::process::{Command, Stdio};
use std::time::Duration;

use segue_core::View;

use crate::failure::Failure;
use crate::surroundings::{Surroundings, program};

/// The time after which the process ends whatever it is doing. The work keeps to a shorter time by
/// itself, so this is for a disk that hangs.
const DEADLINE: Duration = Duration::from_secs(90);

/// Starts the background process, unless one is at work already.
pub(crate) fn start(view: &View, surroundings: &Surroundings) {
    let Some(lock) = segue_core::claim_background(view) else { return };
    let mut command = Command::new(program());
    command.arg("-C").arg(&view.invocation.cwd).args(["hook", "--background"]);
    // It inherits the lock with the file, so there is no moment at which a second could start. With
    // the agent's pipes it would keep the agent waiting.
    command.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x4000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            DETACHED_PROCESS | BELOW_NORMAL_PRIORITY_CLASS,
        );
    }
    match command.spawn() {
        // The MCP server outlives it, and has to reap it.
        Ok(mut child) => {
            std::thread::spawn(move || child.wait());
        }
        Err(error) => surroundings.log(&format!("cannot start the background process: {error}")),
    }
}

/// The background process itself.
pub(crate) fn run(surroundings: &Surroundings) {
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
    give_up_after(DEADLINE, "the background process", surroundings);
    if let Err(failure) = catch_up(surroundings) {
        surroundings.log(&failure.message());
    }
}

fn catch_up(surroundings: &Surroundings) -> Result<(), Failure> {
    let history = surroundings.start_for_agent()?;
    let result = segue_core::catch_up_in_background(&history);
    for warning in history.invocation().take_warnings() {
        surroundings.log(&warning);
    }
    Ok(result?)
}

/// Ends this process at the deadline, with success. The store is made for being killed.
pub(crate) fn give_up_after(deadline: Duration, what: &'static str, surroundings: &Surroundings) {
    let surroundings = surroundings.clone();
    std::thread::spawn(move || {
        std::thread::sleep(deadline);
        surroundings.log(&format!("{what} gave up after {} s", deadline.as_secs()));
        std::process::exit(0);
    });
}

/// Lowers this thread's priority, where that does not lower the whole process's.
pub(crate) fn yield_thread() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(19);
}
