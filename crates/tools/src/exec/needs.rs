//! What a script needs besides `exec`.
//!
//! A script that searches its working directory finds nothing in an empty one, and reports that as a success. So a script that
//! appears to need the workspace does not run without it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jineng_action::{CallContext, Fault, FurtherNeeds, Permission, Surroundings};
use jineng_sandbox::{Language, Program};
use jineng_text::{clip, one_line};
use regex::Regex;

use super::access::{ScriptAccess, is_restricted};
use super::arguments::ExecArguments;

/// Code that lists the entries of a folder.
const LISTING: [&str; 9] =
    ["walk(", "glob(", "listdir(", "iterdir(", "scandir(", "readdir", "globSync(", "find ", "grep -r"];
/// Code that refers to the working directory.
const CURRENT_FOLDER: [&str; 15] = [
    "cwd()",
    "Path()",
    "listdir()",
    "scandir()",
    "curdir",
    "(\".\"",
    "('.'",
    "default=\".\"",
    "default='.'",
    "else \".\"",
    "else '.'",
    "|| \".\"",
    "|| '.'",
    "glob.glob(\"*",
    "glob.glob('*",
];
/// Code that works on the project, whatever else it does.
const PROJECT: [&str; 7] = [
    "CLAUDE_PROJECT_DIR",
    "\"git\", \"diff",
    "\"git\", \"status",
    "\"git\", \"log",
    "'git', 'diff",
    "'git', 'status",
    "'git', 'log",
];
static SHELL_SEARCH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r#"(?m)^[^#\n]*(?:(?-u:\b)(?:find "?(?:\./?|\$PWD)"? |grep -[a-zA-Z]*[rR].* \./?(?:[ )|]|$)|git (?:status|diff|log|ls-files)"#,
        r"|for [a-zA-Z_]+ in (?:\./)?\*)|\$\{[0-9A-Z_]+:-(?:\.|\$PWD|\$\(pwd\))\})"
    )).expect("the pattern is valid")
});

/// Returns the permissions to ask for together with `exec`.
pub(super) fn of_script(
    arguments: &ExecArguments,
    program: &Program,
    surroundings: &Surroundings,
    workspace: &Path,
    context: &CallContext,
) -> Result<FurtherNeeds, Fault> {
    let actor = context.actor();
    let declared = actor.permissions.as_deref().unwrap_or_default();
    let wants_workspace = arguments.workspace != Some(false);
    let is_restricted = is_restricted(arguments, context)?;
    let is_useful = |permission: &&Permission| match permission {
        Permission::FsRead | Permission::FsWrite => wants_workspace,
        Permission::Network | Permission::Host(..) => !arguments.offline && !is_restricted,
        _ => false,
    };
    let secrets = surroundings.variables.iter().filter(|_| !is_restricted).cloned().map(Permission::Secret);
    let mut needs = FurtherNeeds {
        useful: declared.iter().filter(is_useful).cloned().chain(secrets).collect(),
        ..Default::default()
    };
    let permissions = [Permission::FsRead, Permission::FsWrite];
    let held = context.held()?;
    // A command line was written by the skill's author for a run that they could try, so it is left alone.
    if !wants_workspace || arguments.command.is_some() || permissions.iter().any(|permission| held.contains(permission))
    {
        return Ok(needs);
    }
    let allowed = permissions.into_iter().find(|permission| actor.may_hold(permission));
    let given = Vec::from_iter(surroundings.shared.iter().chain([&actor.folder, &surroundings.outputs]).cloned());
    let reason = if let Some(path) = named_in_workspace(arguments, program, workspace, &given, allowed.is_some()) {
        format!("`{}` is in the workspace", clip(&one_line(path), 100))
    } else if allowed.is_some() && searches_working_directory(program) && !names_given_folder(arguments, &given) {
        "the script looks at the files in its working directory".into()
    } else if declared.contains(&Permission::FsRead) && arguments.script.is_some() {
        "the skill declares that it reads the workspace".into()
    } else {
        return Ok(needs);
    };
    needs.required.push(allowed.unwrap_or(Permission::FsRead));
    let option = context.for_reader("`--no-workspace`", "`workspace: false`");
    needs.advice = format!("{reason}, but {option} runs it in an empty folder");
    Ok(needs)
}

/// Returns a note for each thing that the script appears to need and runs without, since it may succeed all the same.
pub(super) fn unmet(
    arguments: &ExecArguments,
    program: &Program,
    surroundings: &Surroundings,
    access: &ScriptAccess,
    context: &CallContext,
) -> Vec<String> {
    let absent = surroundings.variables.iter().filter(|name| !access.is_restricted && !access.has_variable(name));
    let mut notes = Vec::from_iter(absent.map(|name| {
        let command = context.actor().grant_command(&Permission::Secret(name.clone()));
        format!("The skill requires the variable {name}, which the script was not given. `{command}` passes it on.")
    }));
    if !access.sees_workspace && arguments.command.is_none() && searches_working_directory(program) {
        notes.push("The script ran in an empty folder, so it saw none of the user's files.".into());
    }
    notes
}

/// Returns an argument, or a quoted string in a piece of code, that is the path of something in the workspace.
fn named_in_workspace<'a>(
    arguments: &'a ExecArguments,
    program: &Program,
    workspace: &Path,
    given: &[PathBuf],
    may_be_granted: bool,
) -> Option<&'a str> {
    let values = arguments
        .args
        .iter()
        .map(|word| word.split_once('=').filter(|_| word.starts_with('-')).map_or(&**word, |pair| pair.1));
    let literals = arguments.code.iter().flat_map(|code| code.split(['"', '\'', '\n']));
    let source = program.source();
    // A bare word such as `build` may be a subcommand and not the folder of that name. The script then has the word in it.
    let is_folder_name = |word: &str| {
        let is_subcommand = ['"', '\''].iter().any(|quote| source.contains(&format!("{quote}{word}{quote}")));
        may_be_granted && !is_subcommand && LISTING.iter().any(|call| source.contains(call))
    };
    values.chain(literals.filter(|text| text.contains(char::is_alphanumeric))).find(|text| {
        let path = jineng_library::without_dots(&workspace.join(text));
        !text.is_empty()
            && path.starts_with(workspace)
            && !given.iter().any(|folder| Path::new(text).starts_with(folder))
            && (path.is_file() || path.is_dir() && (text.contains(['/', '.']) || is_folder_name(text)))
    })
}

/// Returns whether an argument is a folder that the script can see, and so is what it will search.
fn names_given_folder(arguments: &ExecArguments, given: &[PathBuf]) -> bool {
    arguments
        .args
        .iter()
        .map(Path::new)
        .any(|path| given.iter().any(|folder| path.starts_with(folder)) && path.is_dir())
}

fn searches_working_directory(program: &Program) -> bool {
    let source = program.source();
    let has = |signs: &[&str]| signs.iter().any(|sign| source.contains(sign));
    has(&PROJECT)
        || match program.language() {
            Some(Language::Shell) => SHELL_SEARCH.is_match(&source),
            _ => has(&LISTING) && has(&CURRENT_FOLDER),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_that_searches_its_working_directory_is_told_from_one_that_only_writes_there() {
        let searches = |language, code: &str| searches_working_directory(&Program::Code(language, code.into()));
        for code in ["for root, _, files in os.walk('.'):", "Path.cwd().rglob('*.py')", "run([\"git\", \"diff\"])"] {
            assert!(searches(Language::Python, code), "{code}");
        }
        for code in ["grep -rn TODO . | wc -l", "n=$(find . -name '*.js')", "root=${1:-.}", "for f in *.md; do :; done"]
        {
            assert!(searches(Language::Shell, code), "{code}");
        }
        assert!(searches(Language::Node, "fs.readdirSync(process.cwd())"));
        assert!(!searches(Language::Python, "open(Path.cwd() / 'out.pdf', 'w')"));
        assert!(!searches(Language::Python, "Path(__file__).parent.glob('*.json')"));
        assert!(!searches(Language::Shell, "# like find . does\nfind \"$SKILL_DIR\" -name a > out.txt"));
    }
}
