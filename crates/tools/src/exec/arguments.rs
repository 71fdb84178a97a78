//! The arguments of `exec`, and the program that they name.

use std::path::{Path, PathBuf};

use jineng_action::{CallContext, Fault, Surroundings};
use jineng_library::{Bundle, BundleError, HiddenPaths, without_dots};
use jineng_sandbox::{Language, Program};
use jineng_text::{clip, nearest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The largest script that can be run, in bytes.
const MAX_SCRIPT_SIZE: u64 = 32 << 20;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ExecArguments {
    /// A Python, shell or Node script in the skill, such as scripts/fill.py.
    pub script: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    /// A bash command line, instead of a script. $SKILL_DIR is the skill's folder.
    pub command: Option<String>,
    /// Source code, instead of a script.
    pub code: Option<String>,
    /// The language of `code`. The default is python.
    pub language: Option<CodeLanguage>,
    /// Text for standard input.
    #[serde(default)]
    pub stdin: String,
    /// Run with no network, even if granted.
    #[serde(default)]
    pub offline: bool,
    /// If false, run without the workspace, even if granted.
    pub workspace: Option<bool>,
}

// The language of code that is passed as text. This is not a doc comment, because those become part of the schema.
#[allow(missing_docs)]
#[derive(Debug, Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CodeLanguage {
    Python,
    Node,
    Shell,
}

impl ExecArguments {
    /// Returns the program to run, and what it may use besides the skill's folder.
    pub fn locate(&self, context: &CallContext) -> Result<(Program, Surroundings), Fault> {
        let program = match (&self.script, &self.command, &self.code) {
            (Some(script), None, None) => {
                bundled_script(script, &context.actor().folder, &context.surroundings(script)?)?
            }
            (None, Some(command), None) => Program::Command(command.clone()),
            (None, None, Some(code)) => {
                let language = match self.language.unwrap_or(CodeLanguage::Python) {
                    CodeLanguage::Python => Language::Python,
                    CodeLanguage::Node => Language::Node,
                    CodeLanguage::Shell => Language::Shell,
                };
                Program::Code(language, code.clone())
            }
            _ => return Err(Fault::invalid("give either `script` or `command` or `code`", "")),
        };
        let mentions =
            format!("{} {} {}", self.script.as_deref().unwrap_or_default(), self.args.join(" "), program.source());
        Ok((program, context.surroundings(&mentions)?))
    }
}

/// Reads a script of the skill, its plugin or a sibling skill. `script` is its path, or the name of a Python module.
fn bundled_script(script: &str, skill: &Path, surroundings: &Surroundings) -> Result<Program, Fault> {
    let read = |path: &Path| {
        let folders = [skill].into_iter().chain(surroundings.shared.iter().map(PathBuf::as_path));
        let folder = folders.into_iter().find(|folder| path.starts_with(folder)).ok_or(BundleError::Outside)?;
        open(folder, surroundings)?.read(path.strip_prefix(folder).unwrap_or(path), MAX_SCRIPT_SIZE)
    };
    let path = without_dots(&skill.join(script));
    let error = match read(&path) {
        Ok(source) if path.starts_with(skill) && has_relative_import(&path, &source) => {
            return Ok(Program::Module(path, source));
        }
        Ok(source) => return Ok(Program::Script(path, source)),
        Err(error) => error,
    };
    let module = script.rsplit_once("-m ").map_or(script, |(_, module)| module.trim()).replace('.', "/");
    for path in [format!("{module}.py"), format!("{module}/__main__.py")].map(|file| without_dots(&skill.join(file))) {
        if let Some(source) = read(&path).ok().filter(|_| path.starts_with(skill)) {
            return Ok(Program::Module(path, source));
        }
    }
    let files = open(skill, surroundings).map(|bundle| bundle.files()).unwrap_or_default();
    let near = nearest(script, files.iter().map(|file| file.path.as_str()));
    let hint = near.first().map(|near| format!("did you mean `{near}`?")).unwrap_or_default();
    Err(Fault::invalid(format!("`{}` {error}", clip(script, 200)), hint))
}

fn open(folder: &Path, surroundings: &Surroundings) -> Result<Bundle, BundleError> {
    let hidden = surroundings.hidden.iter().filter_map(|path| Some(path.strip_prefix(folder).ok()?.into()));
    Bundle::open(folder, HiddenPaths::folders(hidden.collect()))
}

/// Returns whether this is a Python script that works only as a module of its package.
fn has_relative_import(path: &Path, source: &[u8]) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
        && source.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"from ."))
}
