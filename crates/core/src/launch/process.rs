//! Makes the process for a launch, with the handoff anywhere but in its arguments.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::Command;

use segue_agents::{Launch, StdinRoute, TextLimits, pointing_prompt};
use segue_history::{Error, Result, View};

use super::files;
use super::plan::{
    HANDED_VARIABLE, LaunchRequest, arguments_with_prompt, command, folder_to_start_in, program_of,
    whole_prompt,
};
use crate::error::UseCaseError;

/// What begins the later parts of a wrapped line, so that none can pass for a heading or an item.
const CONTINUATION: &str = "\n  ";

/// The process that starts an agent with a handoff. No shell comes between.
pub fn command_for(view: &View, request: &LaunchRequest<'_>) -> Result<Command> {
    let LaunchRequest { agent, extra, reply, .. } = *request;
    let launch = agent.launch.as_ref().ok_or(UseCaseError::CannotLaunch(agent.name))?;
    let program = program_of(&view.invocation, agent).unwrap_or(launch.programs[0]);
    let mut command = command(&view.invocation, program)?;
    command.current_dir(folder_to_start_in(view, reply));
    command.env(HANDED_VARIABLE, reply.handoff.session.as_str());

    // Windows has no `/dev/tty` to take the keys from instead.
    match launch.stdin {
        StdinRoute::Prompt if cfg!(unix) => {
            command.args(extra).stdin(input(launch, &whole_prompt(reply))?);
        }
        StdinRoute::Subcommand(name) if extra.iter().any(|word| word == name) => {
            command.args(arguments_with_prompt(launch, extra.to_vec(), "-".into()));
            command.stdin(input(launch, &whole_prompt(reply))?);
        }
        StdinRoute::SomeVersions if cfg!(unix) => {
            point_to_file(view, request, launch, &mut command)?;
            command.stdin(input(launch, &reply.handoff.markdown)?);
        }
        _ => point_to_file(view, request, launch, &mut command)?,
    }
    Ok(command)
}

/// A text as standard input. Its file has no name, and goes when the program ends.
fn input(launch: &Launch, text: &str) -> Result<File> {
    let write = || -> io::Result<File> {
        let mut file = tempfile::tempfile()?;
        file.write_all((launch.escape)(text).as_bytes())?;
        file.rewind()?;
        Ok(file)
    };
    write().map_err(Error::io("write to", &std::env::temp_dir()))
}

/// Writes the handoff to a private file, and gives the program a prompt that points to it.
fn point_to_file(
    view: &View,
    request: &LaunchRequest<'_>,
    launch: &Launch,
    command: &mut Command,
) -> Result<()> {
    let (route, handoff) = (&launch.file, &request.reply.handoff);
    let text = match route.limits {
        Some(limits) => wrapped(&handoff.markdown, limits).ok_or(UseCaseError::TooLongToLaunch)?,
        None => handoff.markdown.clone(),
    };
    let file = files::write(view, route, folder_to_start_in(view, request.reply), &text)?;

    let options = [request.extra, &(route.arguments)(&file)].concat();
    let mention = (route.mention)(&file.path.to_string_lossy());
    let prompt = pointing_prompt(handoff.session.as_str(), &mention);
    command.args(arguments_with_prompt(launch, options, prompt));
    if let Some(name) = route.folders_variable {
        let mut folders = view.invocation.environment.variable(name).cloned().unwrap_or_default();
        if !folders.is_empty() {
            folders.push(",");
        }
        folders.push(&file.own_folder);
        command.env(name, folders);
    }
    Ok(())
}

/// The text with its long lines wrapped, at a space where there is one. `None` if it has too many lines.
fn wrapped(text: &str, limits: TextLimits) -> Option<String> {
    let width = limits.line_bytes - CONTINUATION.len();
    let mut wrapped = String::new();
    for mut line in text.lines() {
        while line.len() > width {
            let most = line.floor_char_boundary(width);
            let end = line[..most].rfind(' ').filter(|at| *at > 0).unwrap_or(most);
            wrapped.extend([&line[..end], CONTINUATION]);
            line = line[end..].trim_start_matches(' ');
        }
        wrapped.extend([line, "\n"]);
    }
    if wrapped.lines().count() < limits.lines { Some(wrapped) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_are_wrapped_and_lose_nothing() {
        let limits = TextLimits { lines: 6, line_bytes: 15 };
        assert_eq!(
            wrapped("short\n- say that ## Rules\n日本語日本語", limits).as_deref(),
            Some("short\n- say that\n  ## Rules\n日本語日\n  本語\n")
        );
        assert_eq!(wrapped(&"line\n".repeat(6), limits), None);
    }
}
