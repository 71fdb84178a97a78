//! The top page of `--help`, which groups the commands by what a person wants to do.

use std::fmt::Write;

use clap::Command;

use super::output::{GOOD, NAME};

/// Every command, under its heading. A command that this build lacks is skipped.
const GROUPS: &[(&str, &[&str])] = &[
    ("Use skills with an agent", &["connect", "disconnect", "ask", "chat", "mcp", "hook"]),
    ("Find and read skills", &["list", "search", "load", "read", "sh", "catalog"]),
    ("Run skills", &["run", "exec", "setup", "grant", "revoke", "schedule", "runs", "tools", "login", "logout"]),
    (
        "Install skills",
        &["add", "remove", "update", "outdated", "audit", "rollback", "sync", "verify", "import", "enable", "disable"],
    ),
    ("Write and share skills", &["new", "check", "test", "eval", "save", "convert", "pack", "hub"]),
    ("Serve a team", &["serve", "token", "agent"]),
    ("Check and improve the setup", &["model", "notify", "doctor", "usage", "learn", "completions"]),
];

const EXAMPLES: &str = "\
Examples:
  jineng connect claude-code         give a coding agent the skills that fit each prompt
  jineng list                        show what is installed, and what is wrong with it
  jineng search \"merge two PDFs\"     find the skill that fits a request
  jineng serve                       start the dashboard, the API and schedules
  jineng help COMMAND                show the options of a command

Exit codes: 0 for success, 1 if the answer is no, 2 for wrong usage or a failure to start.";

/// Replaces clap's flat list of commands with the groups.
pub fn with_grouped_commands(cli: Command) -> Command {
    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        let _ = write!(page, "\n{GOOD}{heading}:{GOOD:#}\n");
        for command in names.iter().filter_map(|name| cli.find_subcommand(name)) {
            let summary = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(page, "  {NAME}{:13}{NAME:#}{summary}", command.get_name());
        }
    }
    let _ = write!(page, "\n{GOOD}Options:{GOOD:#}\n{{options}}{{after-help}}");
    cli.help_template(page).after_help(EXAMPLES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group_and_its_line_fits_80_columns() {
        for command in crate::cli::grammar().get_subcommands() {
            let name = command.get_name();
            assert_eq!(GROUPS.iter().filter(|(_, names)| names.contains(&name)).count(), 1, "{name}");
            assert!(15 + command.get_about().unwrap().to_string().len() <= 80, "{name}");
        }
    }
}
