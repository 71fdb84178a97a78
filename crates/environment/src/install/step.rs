//! Runs one command of an installation.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jineng_sandbox::{Interpreter, NetworkAccess, Program, SandboxJob, SandboxSettings};

use super::index::IndexSettings;
use crate::credentials::without_credentials;
use crate::error::Error;
use crate::host::HostInterpreters;
use crate::requirement::{Ecosystem, Requirement};

/// How long one command may take.
const TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// The limits of an installer, unless the config has higher ones. Packages such as torch are far larger than a script.
const MEMORY_MIB: u32 = 8_192;
const DISK_MIB: u32 = 16_384;
const PROCESSES: u32 = 512;
/// How many lines from the end of a failed installer's output are shown.
const LINES_SHOWN: usize = 15;

/// How the caller follows and stops an installation.
#[derive(Clone, Copy)]
pub struct InstallControl<'a> {
    /// This is told what is happening, in a few words.
    pub progress: &'a dyn Fn(&str),
    /// The installation is abandoned as soon as this returns `true`.
    pub must_stop: &'a dyn Fn() -> bool,
}

/// The result of a command that ran to its end. The error is the end of its output.
pub(super) type StepResult = Result<(), String>;

/// Runs the commands that install one ecosystem's packages.
pub(super) struct StepRunner<'a> {
    /// The only folder that the commands can write.
    pub folder: &'a Path,
    pub interpreter: &'a Interpreter,
    pub host: &'a HostInterpreters,
    pub control: InstallControl<'a>,
    /// Whether this machine has a sandbox. Without one, no step that runs a package's code may be started.
    pub is_confined: bool,
    ecosystem: Ecosystem,
    settings: SandboxSettings,
}

impl InstallControl<'_> {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if (self.must_stop)() { Err(Error::new("the installation was cancelled", "")) } else { Ok(()) }
    }
}

impl<'a> StepRunner<'a> {
    pub fn new(
        folder: &'a Path,
        ecosystem: Ecosystem,
        interpreter: &'a Interpreter,
        host: &'a HostInterpreters,
        sandbox: &SandboxSettings,
        control: InstallControl<'a>,
    ) -> Result<Self, Error> {
        let settings = SandboxSettings {
            memory: sandbox.memory.max(MEMORY_MIB),
            disk: sandbox.disk.max(DISK_MIB),
            processes: sandbox.processes.max(PROCESSES),
            ..sandbox.clone()
        };
        fs::create_dir_all(folder.join("tmp"))?;
        let trial = jineng_sandbox::run(&SandboxJob::new(Program::Executable("true".into()), folder), &settings);
        let is_confined = !matches!(trial, Err(jineng_sandbox::Error::Unavailable(_)));
        Ok(Self { folder, interpreter, host, control, is_confined, ecosystem, settings })
    }

    /// Returns the folder for downloads and builds, which may outgrow a script's scratch folder.
    pub fn temporary_folder(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// Runs `program` with these arguments. It has the network only if it is given the settings of an index.
    pub fn run(
        &self,
        program: &Path,
        arguments: Vec<String>,
        index: Option<&IndexSettings>,
    ) -> Result<StepResult, Error> {
        // An earlier step's caches and logs may hold the user's credentials.
        fs::remove_dir_all(self.temporary_folder()).and_then(|()| fs::create_dir(self.temporary_folder()))?;
        let deadline = Instant::now() + TIMEOUT;
        let must_stop = || (self.control.must_stop)() || Instant::now() > deadline;
        let on_progress = |line: &str| {
            if !line.is_empty() {
                (self.control.progress)(&without_credentials(line));
            }
        };
        // A program that is not in the environment is started by its name, from the links that the sandbox puts on `PATH`.
        let is_tool = program != self.interpreter.program && !program.starts_with(self.folder);
        let name = if is_tool && cfg!(unix) { program.file_name().unwrap_or_default() } else { program.as_os_str() };
        let mut job = SandboxJob::new(Program::Executable(name.into()), self.folder);
        job.arguments = arguments;
        job.unconfined = !self.is_confined;
        job.must_stop = &must_stop;
        job.on_progress = &on_progress;
        job.resources.writable = Some(self.folder.into());
        job.resources.programs.extend(is_tool.then(|| program.into()));
        // Building a package needs the interpreter's C headers.
        let prefixes =
            self.interpreter.installation.iter().filter(|path| path.ends_with("bin")).filter_map(|bin| bin.parent());
        job.resources.readable.extend(prefixes.map(|prefix| prefix.join("include")));
        match self.ecosystem {
            Ecosystem::Python => job.resources.python = Some(self.interpreter.clone()),
            Ecosystem::Node => job.resources.node = Some(self.interpreter.clone()),
        }
        if let Some(index) = index {
            job.network = NetworkAccess::Full;
            job.environment.extend(index.variables.clone());
            job.resources.readable.extend(index.readable());
        }
        let temporary = self.temporary_folder().to_string_lossy().into_owned();
        job.environment
            .extend(["TMPDIR", "XDG_CACHE_HOME", "npm_config_cache"].map(|name| (name.into(), temporary.clone())));

        let ended = jineng_sandbox::run(&job, &self.settings)
            .map_err(|error| Error::new(error.to_string(), "run `jineng doctor`"))?;
        self.control.check()?;
        if let Some(cause) = ended.stopped {
            return Err(Error::new(
                format!("the installer was stopped: {cause}"),
                "try again, or `--skip` the largest packages",
            ));
        }
        let output = String::from_utf8_lossy(if ended.stderr.is_empty() { &ended.stdout } else { &ended.stderr });
        let lines = Vec::from_iter(output.lines().filter(|line| !line.trim().is_empty()));
        let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
        Ok(if ended.code == 0 {
            Ok(())
        } else {
            Err(jineng_text::clip(&without_credentials(&end), 3_000).into_owned())
        })
    }

    /// Removes from `packages` the guesses for which `exists` fails, and adds their names to `not_found`.
    pub fn drop_wrong_guesses(
        &self,
        packages: &mut Vec<&Requirement>,
        not_found: &mut Vec<String>,
        exists: &dyn Fn(&Requirement) -> Result<StepResult, Error>,
    ) -> Result<(), Error> {
        for guess in packages.clone().into_iter().filter(|package| package.guessed) {
            (self.control.progress)(&format!("looking for {}", guess.name));
            match exists(guess)? {
                Ok(()) => {}
                Err(output) if !is_missing_package(&output) => return Err(installer_failed(&output)),
                // pip says the same when the index refuses its password, so one package must be found for this to be believed.
                Err(output) if packages.len() == 1 => return Err(installer_failed(&output)),
                Err(_) => {
                    packages.retain(|package| *package != guess);
                    not_found.push(guess.name.clone());
                }
            }
        }
        Ok(())
    }
}

/// Returns whether an installer failed because the index has no usable version of a package.
pub(super) fn is_missing_package(output: &str) -> bool {
    const SIGNS: [&str; 6] =
        ["No matching distribution", "ResolutionImpossible", "No solution found", "E404", "ETARGET", "ENOVERSIONS"];
    SIGNS.iter().any(|sign| output.contains(sign)) && !is_connection_failure(output)
}

/// Returns whether an installer failed because it could not use the index at all. pip then also says that it found no
/// package, which must not be taken for an answer.
pub(super) fn is_connection_failure(output: &str) -> bool {
    const SIGNS: [&str; 18] = [
        "Retrying (",
        "Failed to fetch",
        "error sending request",
        "CERTIFICATE_VERIFY_FAILED",
        "Could not fetch URL",
        "401 ",
        "403 ",
        "E401",
        "E403",
        "User for ",
        "too many 5",
        "ECONN",
        "ENOTFOUND",
        "EAI_AGAIN",
        "ETIMEDOUT",
        "_CERT",
        "code E5",
        "Read timed out",
    ];
    SIGNS.iter().any(|sign| output.contains(sign))
}

/// Returns the error for an installer that has failed with this output.
pub(super) fn installer_failed(output: &str) -> Error {
    let hint = match is_connection_failure(output) {
        true => "check the network, and the index that pip, uv or npm is set to use",
        false => {
            "leave a package out with `--skip NAME`, or choose another version with `--with NAME==VERSION`; if the \
            package exists, check your index's address and password"
        }
    };
    Error::new(format!("the packages cannot be installed:\n{output}"), hint)
}

/// Makes the programs in a `bin` folder executable, since an installer under Landlock cannot. A link is followed only if it
/// stays inside `root`.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn make_executable(bin: &Path, root: &Path) {
    #[cfg(unix)]
    for program in bin.read_dir().into_iter().flatten().flatten().flat_map(|entry| fs::canonicalize(entry.path())) {
        if program.starts_with(root) && program.is_file() {
            let _ = fs::set_permissions(program, std::os::unix::fs::PermissionsExt::from_mode(0o755));
        }
    }
}
