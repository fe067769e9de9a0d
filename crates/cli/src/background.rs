//! Leaves slow work to one detached process at a time.

use std::process::{Command, Stdio};
use std::time::Duration;

use segue_core::History;

use crate::surroundings::{Surroundings, program};

/// The work keeps to a shorter time by itself. This is for a disk that hangs.
const DEADLINE: Duration = Duration::from_secs(90);

/// Does nothing if such a process is at work already.
pub(crate) fn start(history: &History, surroundings: &Surroundings) {
    let Some(lock) = segue_core::claim_background(history.view()) else { return };
    let mut command = Command::new(program());
    command.arg("-C").arg(history.view().invocation.cwd.as_path()).args(["hook", "--background"]);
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
        // The MCP server outlives it.
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(error) => surroundings.log(&format!("cannot start the background process: {error}")),
    }
}

pub(crate) fn run(surroundings: &Surroundings) {
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
    give_up_after(DEADLINE, "the background process", surroundings);
    let done = surroundings.start_for_agent().and_then(|history| {
        let done = segue_core::catch_up_in_background(&history);
        history
            .view()
            .invocation
            .take_warnings()
            .iter()
            .for_each(|warning| surroundings.log(warning));
        Ok(done?)
    });
    done.unwrap_or_else(|failure| surroundings.log(&failure.words().0));
}

/// Ends this process then, with success. The store is made for being killed.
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
