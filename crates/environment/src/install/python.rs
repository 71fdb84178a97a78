//! Installs Python packages into a virtual environment, with uv if it is there and otherwise with pip.

use std::path::PathBuf;

use jineng_library::find_program;
use jineng_sandbox::Interpreter;

use super::index::{Credentials, IndexSettings};
use super::step::{
    StepResult, StepRunner, installer_failed, is_connection_failure, is_missing_package, make_executable,
};
use crate::error::Error;
use crate::requirement::Requirement;

/// This is the first major version of pip that can install into an environment other than its own.
const PIP_WITH_PYTHON_OPTION: u32 = 23;

/// The command that installs packages into one virtual environment.
struct PythonInstaller<'a> {
    runner: &'a StepRunner<'a>,
    program: PathBuf,
    /// The arguments up to the options of one call.
    arguments: Vec<String>,
}

pub(super) fn install(
    runner: &StepRunner<'_>,
    wanted: &[&Requirement],
    not_found: &mut Vec<String>,
) -> Result<Interpreter, Error> {
    let folder = runner.folder.join("venv");
    let python = runner.interpreter.in_virtual_environment(&folder);
    let uv = find_program("uv");
    let pip_version =
        runner.host.python_package("pip").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    let needs_own_pip = uv.is_none() && pip_version.is_none_or(|major| major < PIP_WITH_PYTHON_OPTION);

    (runner.control.progress)("creating a virtual environment");
    let mut create = words(&["-m", "venv", &folder.to_string_lossy()]);
    create.extend((!needs_own_pip).then(|| "--without-pip".into()));
    runner.run(&runner.interpreter.program, create, None)?.map_err(|output| {
        Error::new(
            format!("a virtual environment cannot be created:\n{output}"),
            "install uv, or your system's python3-venv",
        )
    })?;

    let target = python.program.to_string_lossy();
    let pip_options = ["install", "--no-cache-dir", "--disable-pip-version-check", "--no-input"];
    let (program, arguments) = match &uv {
        Some(uv) => {
            (uv.clone(), words(&["pip", "install", "--python", &target, "--no-python-downloads", "--link-mode=copy"]))
        }
        None if needs_own_pip => (python.program.clone(), words(&[&["-m", "pip"], &pip_options[..]].concat())),
        None => (
            runner.interpreter.program.clone(),
            words(&[&["-m", "pip", "--python", &target], &pip_options[..]].concat()),
        ),
    };
    PythonInstaller { runner, program, arguments }.install(wanted.to_vec(), not_found)?;

    // The environment is read-only for scripts, so Python cannot cache bytecode there later. pip has done this already.
    if uv.is_some() && runner.is_confined {
        (runner.control.progress)("compiling the packages");
        let mut compile = words(&["-m", "compileall", "-qq"]);
        compile.extend(python.package_folders.iter().map(|folder| folder.to_string_lossy().into()));
        // Some packages ship files that are not valid Python, so a failure means nothing.
        let _ = runner.run(&runner.interpreter.program, compile, None)?;
    }
    make_executable(&folder.join("bin"), runner.folder);
    Ok(python)
}

impl PythonInstaller<'_> {
    /// An installer resolves everything before it installs anything. So only the last attempt changes the environment, and no
    /// package's code can be started by a later step that has credentials.
    fn install(&self, mut packages: Vec<&Requirement>, not_found: &mut Vec<String>) -> Result<(), Error> {
        const ONLY_WHEELS: &str = "--only-binary=:all:";
        let index = IndexSettings::python(Credentials::Included)?;
        (self.runner.control.progress)("installing Python packages");
        let Err(mut output) = self.run(&[ONLY_WHEELS], &packages, &index)? else { return Ok(()) };
        if !is_missing_package(&output) {
            return Err(installer_failed(&output));
        }
        let count = packages.len();
        self.runner.drop_wrong_guesses(&mut packages, not_found, &|guess| {
            self.run(&[ONLY_WHEELS, "--dry-run"], &[guess], &index)
        })?;
        if packages.len() < count {
            let Err(again) = self.run(&[ONLY_WHEELS], &packages, &index)? else { return Ok(()) };
            output = again;
        }
        if !self.runner.is_confined {
            let hint =
                "without a sandbox, only packages that have wheels are installed; `jineng doctor` says how to get one";
            return Err(Error { hint: hint.into(), ..installer_failed(&output) });
        }
        (self.runner.control.progress)("building Python packages that have no wheel");
        let guesses = packages.iter().filter(|package| package.guessed);
        let options = Vec::from_iter(guesses.map(|guess| format!("--only-binary={}", guess.name)));
        let options = Vec::from_iter(options.iter().map(String::as_str));
        self.run(&options, &packages, &IndexSettings::python(Credentials::Removed)?)?.map_err(|built| {
            // If the index wants credentials, the first attempt has the better explanation.
            match is_connection_failure(&built) {
                true => Error {
                    hint: "a package without a wheel is built without your index's credentials".into(),
                    ..installer_failed(&output)
                },
                false => installer_failed(&built),
            }
        })
    }

    fn run(&self, options: &[&str], packages: &[&Requirement], index: &IndexSettings) -> Result<StepResult, Error> {
        let mut arguments = [self.arguments.clone(), words(options)].concat();
        arguments.extend(index.has_no_index().then(|| "--no-index".into()));
        arguments.extend(packages.iter().map(|package| package.spec.clone()));
        self.runner.run(&self.program, arguments, Some(index))
    }
}

fn words(all: &[&str]) -> Vec<String> {
    all.iter().map(ToString::to_string).collect()
}
