//! Commands such as `pip install pypdf` in a skill's instructions.

use std::sync::LazyLock;

use regex::Regex;

use super::declared;
use super::needs::PackageNeeds;
use crate::requirement::{Ecosystem, Requirement};

/// The arguments end where the command, the code span, the table cell or the ASCII text does.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let python = r"pip[3x]?(?:\.[0-9]+)? install|uv add";
    let node = r"(?:npm|pnpm|bun) (?:install|i|add)|yarn (?:global )?add";
    Regex::new(&format!(r"(?-u:\b)(?:(?<python>{python})|{node}) (?<arguments>[ -~&&[^`#&|;()]]*)"))
        .expect("the pattern is valid")
});
/// The options that are followed by a value, which is not a package.
const OPTIONS_WITH_VALUE: &str = "-c -e -f -i -p -t -w --cache --constraint --editable --extra-index-url --find-links \
    --index --index-url --only-binary --prefix --proxy --python --registry --target --timeout --trusted-host --workspace";
/// Outside a code span, these words show that the sentence has gone on.
const PROSE: &str = "a after all also and any are as at before but by can command commands dependencies do does error \
    failed fails first for from if in inside instead into is it needed not of on only or package packages required so \
    step that the them then this to via was when which will with without";
/// These stand for a package in an example, or come with the interpreter or the installer.
const NOT_PACKAGES: &str = "bar baz foo my-package name package package-name package1 package2 packagename pkg xxx \
    your-package npm pip pipx pnpm sqlite3 uv yarn";

/// Adds the packages that the commands in `text` install. An npm command without `-g` usually sets up the user's own
/// project, so it counts only if the skill has Node scripts.
pub(super) fn find(
    text: &str,
    path: &str,
    has_node_scripts: bool,
    read: &dyn Fn(&str) -> Option<String>,
    needs: &mut PackageNeeds,
) {
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word));
    for command in COMMAND.captures_iter(&text.replace("\\\n", " ")) {
        let ecosystem = if command.name("python").is_some() { Ecosystem::Python } else { Ecosystem::Node };
        let arguments = &command["arguments"];
        let words = shlex::split(arguments).unwrap_or_else(|| arguments.split_whitespace().map(Into::into).collect());
        let is_global = command[0].contains("global ") || words.iter().any(|word| word == "-g" || word == "--global");
        if ecosystem == Ecosystem::Node && !is_global && !has_node_scripts {
            continue;
        }
        let source = format!("an install command in {path}");
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next().filter(|word| !is_in(PROSE, word)) {
            if word == "-r" || word == "--requirement" {
                // The file may be one in the user's project, which is not the skill's concern.
                let file = words.next().map(|file| file.trim_start_matches("./")).filter(|file| read(file).is_some());
                file.into_iter().for_each(|file| declared::requirements_file(file, read, needs));
            } else if is_in(OPTIONS_WITH_VALUE, word) && word != "-E" && word != "-P" {
                words.next();
            } else if word.contains("://") {
                needs.leave_out(word, path);
            } else if !word.starts_with('-') {
                let spec = word.trim_end_matches(['.', ',', ':', '*']);
                let spec = if word.ends_with(".*") { word } else { spec };
                let Some(found) = Requirement::parse(ecosystem, spec, &source) else { break };
                if !is_in(NOT_PACKAGES, &found.name) && found.name.contains(char::is_alphabetic) {
                    needs.add_if_new(found);
                }
                if spec != word {
                    break;
                }
            }
        }
    }
}
