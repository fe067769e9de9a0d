//! The help's groups and examples. They are added only when help is wanted, since a hook has no time for them.

use std::fmt::Write;

use clap::{Command, CommandFactory};

/// A heading of the help, and each command under it with its examples, which follow `segue NAME`.
type Group = (&'static str, &'static [(&'static str, &'static [&'static str])]);

const GROUPS: [Group; 6] = [
    (
        "Continue",
        &[
            ("list", &["--agent codex --since 3d"]),
            (
                "handoff",
                &["--to codex --run", "claude:7c1e --budget 1500 --copy", "--llm claude --dry-run"],
            ),
            ("show", &["last 995 --context 3"]),
            ("verify", &["saved/handoff.md"]),
            ("brief", &["--budget 500"]),
            ("dismiss", &["last 12"]),
        ],
    ),
    (
        "Find",
        &[
            ("search", &["why did we drop the cache", "--all --mode literal 'E0502'"]),
            ("blame", &["src/cart.rs:42"]),
            ("secrets", &["--all", "--all --json"]),
            ("scan", &["--all", "--embed"]),
            ("calibrate", &["--force"]),
            ("forget", &["claude:7c1e8f82", "--before 2026-01-01"]),
        ],
    ),
    (
        "Remember",
        &[
            (
                "remember",
                &[
                    "'Totals are gross.' --file src/cart.rs#total",
                    "'Never edit migrations.' --kind rule --pin",
                ],
            ),
            ("memory", &["review", "list --kind decision", "conflicts"]),
            ("distill", &["last"]),
            ("note", &["'Moved the cache to Redis.'"]),
            ("checkpoint", &["'The export works.' --next 'Add credit notes.'"]),
            ("workspace", &["create store . ../sdk", "relate shop uses sdk"]),
        ],
    ),
    (
        "Wire",
        &[
            ("setup", &["--dry-run", "claude codex --yes"]),
            ("disconnect", &["--all"]),
            ("status", &[]),
            ("doctor", &[]),
            ("mcp", &[]),
            ("hook", &[]),
            ("completions", &["fish > ~/.config/fish/completions/segue.fish"]),
            ("man", &["~/.local/share/man/man1"]),
        ],
    ),
    ("Look", &[("demo", &["--open dashboard"]), ("serve", &["--open"]), ("bench", &["--limit 3"])]),
    (
        "Move",
        &[
            ("pack", &["--out ~/export.pack"]),
            ("unpack", &["~/export.pack --apply"]),
            (
                "sync",
                &[
                    "~/Dropbox --dry-run",
                    "s3://my-bucket/history --new-key ~/.config/segue/sync.key",
                ],
            ),
            ("update", &["--yes"]),
        ],
    ),
];

const FIRST_STEPS: [(&str, &str); 4] = [
    ("segue demo", "see what it does, in a made-up world"),
    ("segue", "pick one of this project's sessions"),
    ("segue setup", "have each agent start where the last one stopped"),
    ("segue help COMMAND", "a command's flags and examples"),
];

const EXIT_CODES: &str = "Exit codes: 0 done; 1 failed, or a strict check did not hold; 2 usage; \
    3 no such session or memory, or an ambiguous one.";

/// The command line, with its whole help.
pub(crate) fn command() -> Command {
    let mut command = crate::Arguments::command();
    // A command's summary comes with its arguments, which are deferred.
    let mut built = command.clone();
    built.build();
    let heading = *command.get_styles().get_header();
    let literal = *command.get_styles().get_literal();
    let mut groups = String::new();
    for (group, commands) in GROUPS {
        let _ = writeln!(groups, "{heading}{group}:{heading:#}");
        for (name, examples) in commands {
            let about =
                built.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
            let _ =
                writeln!(groups, "  {literal}{name:<12}{literal:#} {}", about.unwrap_or_default());
            let examples: String =
                examples.iter().map(|example| format!("\n  segue {name} {example}")).collect();
            if !examples.is_empty() {
                command = command.mut_subcommand(name, |own| {
                    own.after_help(format!("{heading}Examples:{heading:#}{examples}"))
                });
            }
        }
        groups.push('\n');
    }
    let steps: String =
        FIRST_STEPS.iter().map(|(line, what)| format!("\n  {line:<19} {what}")).collect();
    let steps = format!("{heading}Examples:{heading:#}{steps}");
    command
        .help_template(format!("{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"))
        .after_long_help(format!("{steps}\n\n{EXIT_CODES}"))
        .after_help(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_group_and_every_example_parses() {
        let grouped = Vec::from_iter(GROUPS.iter().flat_map(|(_, commands)| *commands));
        for own in command().get_subcommands() {
            assert!(grouped.iter().any(|(name, _)| *name == own.get_name()), "{}", own.get_name());
        }
        for (name, examples) in grouped {
            for example in examples.iter().filter_map(|example| example.split(" > ").next()) {
                let words = shlex::split(&format!("segue {name} {example}")).unwrap();
                command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{error}"));
            }
        }
    }
}
