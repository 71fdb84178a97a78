//! Explains why a script failed. What the sandbox blocks looks to a script like a missing file, host or package, so its own
//! message is not enough. A permission is suggested only if the output shows that the script ran into its absence.

use std::sync::LazyLock;

use jineng_action::{CallContext, Fault, Permission};
use jineng_environment::package_of_module;
use jineng_sandbox::{Error, Finished, Language};
use regex::Regex;

use super::access::ScriptAccess;
use super::arguments::ExecArguments;
use super::packages::SkillPackages;

/// How many bytes are examined at the end of each output stream.
const EXAMINED: usize = 8 << 10;
const NO_NETWORK: [&str; 12] = [
    "name resolution",
    "Name or service not known",
    "nodename nor servname",
    "Network is unreachable",
    "ENOTFOUND",
    "EAI_AGAIN",
    "ENETUNREACH",
    "resolve host",
    "Connection refused",
    "ECONNREFUSED",
    "Failed to connect",
    "urlopen error",
];
const CANNOT_WRITE: [&str; 2] = ["Read-only file system", "EROFS"];
/// Landlock and Seatbelt report every denial in these words.
const DENIED: [&str; 4] = ["Permission denied", "Operation not permitted", "EACCES", "EPERM"];
const NO_FILE: [&str; 5] = ["No such file", "ENOENT", "not found", "does not exist", "not a git repository"];

static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"No module named '?(?<python>[.0-9A-Z_a-z]+)|Cannot find (?:module|package) '(?<node>(?:@[-.0-9_a-z]+/)?[0-9A-Za-z][-.0-9A-Z_a-z]*)",
        r"|(?<program>[-.0-9A-Z_a-z]+): command not found|spawn(?:Sync)? (?<spawned>[-.0-9A-Z_a-z]+) ENOENT",
        r"|_execute_child\n.*\nFileNotFoundError: .*: '(?<child>[-.0-9A-Z_a-z]+)'",
    ))
    .expect("the pattern is valid")
});

/// A script that exited with a code other than zero.
pub(super) struct FailedScript<'a> {
    pub ended: &'a Finished,
    pub language: Option<Language>,
    pub access: &'a ScriptAccess,
    pub packages: &'a SkillPackages<'a>,
    pub context: &'a CallContext,
}

impl FailedScript<'_> {
    /// Returns what to do about the failure, or nothing if the script's own output says all that is known.
    pub fn hint(&self) -> String {
        let end = |bytes: &[u8]| String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(EXAMINED)..]).into_owned();
        let output = format!("{}\n{}", end(&self.ended.stdout), end(&self.ended.stderr));
        let hint = self.missing_software(&output).or_else(|| self.missing_variable(&output));
        hint.or_else(|| self.missing_permission(&output)).or_else(|| self.missing_packages()).unwrap_or_default()
    }

    fn missing_software(&self, output: &str) -> Option<String> {
        let Some(found) = MISSING.captures_iter(output).last() else {
            // Many scripts catch the error and print their own advice.
            return (output.contains("install") || output.contains("安装")).then(|| self.missing_packages())?;
        };
        if let Some(program) = ["program", "spawned", "child"].into_iter().find_map(|group| found.name(group)) {
            let program = program.as_str();
            return Some(match jineng_library::find_program(program) {
                _ if ["pip", "pip3", "uv"].contains(&program) => self.missing_packages().unwrap_or_else(|| {
                    format!(
                        "a script cannot use `{program}`; run Python directly, and add a package with `{} --with NAME`",
                        self.packages.command()
                    )
                }),
                Some(path) => format!(
                    "the sandbox has only the system's programs and those that the skill requires; to add `{program}`, put {} in `read` under [sandbox]",
                    path.parent().unwrap_or(&path).display()
                ),
                None => format!("the program `{program}` is not installed on this machine"),
            });
        }
        let package = match found.name("python") {
            Some(module) => package_of_module(module.as_str()).into(),
            None => format!("npm:{}", &found["node"]),
        };
        let add_one = || {
            format!(
                "if a package provides that module, {} `{} --with {package}`",
                self.to_install("it"),
                self.packages.command()
            )
        };
        Some(self.missing_packages().unwrap_or_else(add_one))
    }

    fn missing_packages(&self) -> Option<String> {
        let plan = self.packages.lacking(self.language)?;
        Some(format!(
            "the skill lacks the packages {}; {} `{}`",
            plan.missing_names(),
            self.to_install("them"),
            self.packages.command()
        ))
    }

    fn to_install(&self, what: &str) -> String {
        format!("{} {what} with", self.context.for_reader("install", "ask the user to install"))
    }

    /// Looks for the name of a credential that the script complains about.
    fn missing_variable(&self, output: &str) -> Option<String> {
        let words = output.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut names = words.filter(|word| {
            word.contains('_') && !word.contains(char::is_lowercase) && jineng_text::names_credential(word)
        });
        let name = names.find(|name| !self.access.has_variable(name))?;
        Some(match self.access.is_restricted {
            true => self.restriction(),
            false => format!(
                "a script gets {name} only if it is set for jineng and granted, with {}",
                self.grant(Permission::Secret(name.into()))?
            ),
        })
    }

    fn missing_permission(&self, output: &str) -> Option<String> {
        let has = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
        let access = self.access;
        if access.is_unconfined {
            None
        } else if !access.is_online && (has(&NO_NETWORK) || has(&DENIED) && output.contains("socket")) {
            if access.is_restricted {
                return Some(self.restriction());
            }
            let cause = match access.hosts.is_empty() {
                true => "it ran without the network",
                false => {
                    "it can reach its hosts only through the proxy in $HTTPS_PROXY, which Node's fetch uses from version 22.21"
                }
            };
            Some(format!("{cause}; the user can allow every host with {}", self.grant(Permission::Network)?))
        } else if has(&CANNOT_WRITE) || has(&DENIED) {
            let places = "a script can write only in $JINENG_OUTPUT_DIR and $TMPDIR";
            Some(match self.grant(Permission::FsWrite).filter(|_| !access.may_write) {
                Some(command) => {
                    format!("it ran without fs.write, and {places}; the user can allow the workspace with {command}")
                }
                None if access.may_write => format!("{places}, and in the workspace outside its protected paths"),
                None => places.into(),
            })
        } else if has(&NO_FILE) && !access.sees_workspace {
            Some(format!(
                "it ran without fs.read, so it saw none of the user's files; they can allow that with {}",
                self.grant(Permission::FsRead)?
            ))
        } else {
            None
        }
    }

    fn restriction(&self) -> String {
        let command = self.context.actor().grant_command(&Permission::Tool("exec".into()));
        format!(
            "code that is not the skill's own gets neither the network nor secrets, unless the user runs `{command}`"
        )
    }

    /// Returns the quoted command that grants a permission, if the skill's declaration allows it.
    fn grant(&self, permission: Permission) -> Option<String> {
        let actor = self.context.actor();
        actor.may_hold(&permission).then(|| format!("`{}`", actor.grant_command(&permission)))
    }
}

/// Returns the fault for a script that was not started.
pub(super) fn could_not_start(error: &Error, arguments: &ExecArguments, context: &CallContext) -> Fault {
    let actor = context.actor();
    let (Error::Unavailable(obstacle) | Error::CannotLimitHosts(obstacle)) = error else {
        return Fault::failed(error.to_string(), "");
    };
    let alternative = match error {
        Error::CannotLimitHosts(_) => format!(
            "run it with no network (`--offline`, or `offline: true`), or allow every host with `{}`",
            actor.grant_command(&Permission::Network)
        ),
        _ if arguments.offline => "allow it the network, since only a sandbox can keep a script offline".into(),
        _ if arguments.code.is_some() => "use the skill's own scripts, since other code needs a sandbox".into(),
        _ => {
            format!("let it run with all of the user's rights: `{}`", actor.grant_command(&Permission::ExecUnconfined))
        }
    };
    let remedy = obstacle.remedy.map(|remedy| format!("{remedy}, or ")).unwrap_or_default();
    Fault::denied(error.to_string(), format!("{remedy}{alternative}"))
}
