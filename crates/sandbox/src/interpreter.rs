//! Finding the interpreter for a script, and the folders that this interpreter needs to read.
//!
//! Interpreters are often installed under the home folder and started through shims, so each one is run once to report
//! its real location.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::error::Error;
use crate::job::{Program, SandboxJob};

/// A program that prints Python's paths. It runs under `python -S` and disables `sitecustomize`, because a project that
/// is installed in editable mode could supply that module.
const PRINT_PYTHON_PATHS: &str = "import json, os, site, sys
site.execsitecustomize = site.execusercustomize = lambda: None
site.main()
roots = [os.path.join(p, d) for p in (sys.prefix, sys.base_prefix) for d in ('bin', 'lib', 'lib64', 'pyvenv.cfg')]
print(json.dumps([sys.executable, roots, [p for p in sys.path if os.path.isabs(p)], os.path.expanduser('~/.local')]))";
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// The files that OpenSSL reads in a conda environment, relative to that environment.
const OPENSSL: [&str; 4] = ["ssl/openssl.cnf", "ssl/cert.pem", "ssl/cacert.pem", "ssl/certs"];
/// These variables describe the time zone and the system. They are always passed on to the program.
const LOCALE: [&str; 3] = ["TZ", "SYSTEMROOT", "PATHEXT"];
/// These variables say how to reach the network. They are passed on if the program may use it.
const NETWORK: [&str; 8] =
    ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy"];

/// The command line, environment and folders with which a job is started.
pub(crate) struct PreparedCommand {
    /// The program and its arguments.
    pub command_line: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// The paths that the interpreters need to read.
    pub readable: Vec<PathBuf>,
    /// The parent of the scratch folders. The program cannot see this folder itself.
    pub private: PathBuf,
    /// The program's home folder, which is also its temporary folder.
    pub home: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Python,
    Node,
    Shell,
}

impl PreparedCommand {
    pub fn prepare(job: &SandboxJob<'_>, private: &Path) -> Result<Self, Error> {
        let home = private.join("scratch");
        fs::create_dir(&home)?;
        let mut prepared = Self {
            command_line: Vec::new(),
            environment: Vec::new(),
            readable: Vec::new(),
            private: private.into(),
            home,
        };
        let (language, source) = match &job.program {
            Program::Script(path, source) => (language(path, source)?, String::from_utf8_lossy(source)),
            Program::Command(line) => (Language::Shell, line.into()),
        };
        // A shell script may start Python or Node, perhaps through a second script, so both are made available to it.
        let python = (language != Language::Node || source.contains("python")).then(|| prepared.add_python()).flatten();
        let node = (language != Language::Python || source.contains("node")).then(|| prepared.add_node()).flatten();
        let folders = [&python, &node].into_iter().flatten().filter_map(|program| program.parent());
        let folders =
            folders.filter(|folder| !SYSTEM_PATH.map(Path::new).contains(folder)).chain(SYSTEM_PATH.map(Path::new));
        let inherited = env::var_os("PATH").filter(|_| job.unconfined);
        prepared.set("PATH", inherited.unwrap_or_else(|| env::join_paths(folders).unwrap_or_default()));
        let missing = |name: &str| {
            Error::Interpreter(format!("the script needs `{name}`, which is not on PATH or does not start"))
        };
        let bash = || which::which_in_global("bash", Some("/usr/bin:/bin")).ok()?.next().or_else(|| on_path("bash"));
        prepared.command_line.push(match language {
            Language::Python => python.ok_or_else(|| missing("python3"))?.into(),
            Language::Node => node.ok_or_else(|| missing("node"))?.into(),
            Language::Shell => bash().ok_or_else(|| missing("bash"))?.into(),
        });
        match &job.program {
            Program::Command(line) => prepared.command_line.extend(["-c", line, "bash"].map(Into::into)),
            // bash treats a carriage return or a byte order mark as part of a word, so it runs a cleaned copy.
            Program::Script(path, _) if language == Language::Shell && source.contains(['\r', '\u{FEFF}']) => {
                let clean = prepared.home.join(".script.sh");
                fs::write(&clean, source.trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))?;
                prepared.command_line.extend(["-c".into(), r#". "$TMPDIR/.script.sh""#.into(), path.into()]);
            }
            Program::Script(path, _) => prepared.command_line.push(path.into()),
        }
        prepared.command_line.extend(job.arguments.iter().map(Into::into));
        for name in ["HOME", "TMPDIR", "TEMP"] {
            prepared.set(name, prepared.home.clone());
        }
        for (name, value) in
            [("LANG", "C.UTF-8"), ("PYTHONUTF8", "1"), ("PYTHONDONTWRITEBYTECODE", "1"), ("PYTHONUNBUFFERED", "1")]
        {
            prepared.set(name, value);
        }
        let passed = LOCALE.into_iter().chain(NETWORK.into_iter().filter(|_| job.network));
        prepared.environment.extend(passed.filter_map(|name| Some((name.into(), env::var_os(name)?))));
        job.environment.iter().for_each(|(name, value)| prepared.set(name, value));
        let user_home = env::home_dir().unwrap_or_default();
        prepared.readable.retain(|path| path.exists() && !user_home.starts_with(path));
        Ok(prepared)
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.push((name.into(), value.into()));
    }

    fn add_python(&mut self) -> Option<PathBuf> {
        let answer =
            ["python3", "python"].into_iter().find_map(|name| query_interpreter(name, "-Sc", PRINT_PYTHON_PATHS))?;
        let (program, roots, packages, user_base): (PathBuf, Vec<PathBuf>, Vec<PathBuf>, PathBuf) =
            serde_json::from_str(&answer).ok()?;
        // The program has a different `HOME`, so Python must be told where `pip install --user` puts packages.
        self.set("PYTHONUSERBASE", user_base);
        self.readable.extend(roots.into_iter().chain(packages));
        Some(self.with_links(program))
    }

    fn add_node(&mut self) -> Option<PathBuf> {
        let program = PathBuf::from(query_interpreter("node", "-p", "process.execPath")?.trim_end());
        let libraries = program.parent()?.parent()?.join("lib");
        self.set("NODE_PATH", libraries.join("node_modules"));
        self.readable.extend([program.parent()?.into(), libraries]);
        Some(self.with_links(program))
    }

    /// Makes the program readable, with every link that leads to it. In a virtual environment the program is a link,
    /// sometimes to another link, and each location may have its own OpenSSL files.
    fn with_links(&mut self, program: PathBuf) -> PathBuf {
        let hops =
            std::iter::successors(Some(program.clone()), |link| Some(link.parent()?.join(fs::read_link(link).ok()?)));
        for hop in hops.take(16) {
            self.readable
                .extend(hop.ancestors().nth(2).into_iter().flat_map(|prefix| OPENSSL.map(|file| prefix.join(file))));
            self.readable.push(hop);
        }
        program
    }
}

/// Finds a program on `PATH`. Relative entries are skipped, because they could find a file that a script wrote to the
/// workspace.
pub(crate) fn on_path(program: &str) -> Option<PathBuf> {
    let folders = env::join_paths(env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute()));
    which::which_in_global(program, folders.ok()).ok()?.next()
}

/// Runs a fixed snippet of code in the user's interpreter and returns the output. This is not sandboxed, so it runs
/// away from any project's files.
fn query_interpreter(program: &str, flag: &str, code: &str) -> Option<String> {
    let mut command = Command::new(on_path(program)?);
    command.args([flag, code]).env_remove("PYTHONPATH").current_dir("/").stdin(Stdio::null());
    command
        .output()
        .ok()
        .filter(|output| output.status.success())
        .and_then(|output| String::from_utf8(output.stdout).ok())
}

fn language(path: &Path, source: &[u8]) -> Result<Language, Error> {
    let first = String::from_utf8_lossy(source.split(|byte| *byte == b'\n').next().unwrap_or_default());
    let shebang = first.trim_start_matches('\u{FEFF}').strip_prefix("#!").unwrap_or_default();
    match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
        "py" => Ok(Language::Python),
        "js" | "mjs" | "cjs" | "ts" | "mts" => Ok(Language::Node),
        "sh" | "bash" => Ok(Language::Shell),
        _ if shebang.contains("python") => Ok(Language::Python),
        _ if shebang.contains("node") => Ok(Language::Node),
        _ if shebang.split(['/', ' ', '\r']).any(|word| ["sh", "bash", "dash"].contains(&word)) => Ok(Language::Shell),
        _ => Err(Error::Interpreter(format!(
            "`{}` is not a Python, shell or Node script, judging by its extension and its first line",
            path.display()
        ))),
    }
}
