//! Building the command line, the environment and the private folders with which a job is started.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::error::Error;
use crate::interpreter::{Interpreter, Language, on_path};
use crate::job::{NetworkAccess, Program, SandboxJob};
use crate::programs;
use crate::settings::SandboxSettings;

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// These variables describe the time zone and the system. They are always passed on to the program.
const LOCALE: [&str; 3] = ["TZ", "SYSTEMROOT", "PATHEXT"];
/// These variables say how to reach the network. They are passed on if the program may use all of it.
const PROXIES: [&str; 8] =
    ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy"];
/// These variables name the certificates that the user trusts. They are passed on if the program has any network.
const CERTIFICATES: [&str; 5] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
/// The folders under `$HOME` in which scripts expect to find their own skill.
const SKILL_HOMES: [&str; 4] = [".claude/skills", ".agents/skills", ".codex/skills", ".openclaw/skills"];
/// The start of a `sitecustomize` module that lets scripts import from the top of their skill. On `PYTHONPATH`, a file of the
/// skill's such as `email.py` would hide the standard library's. It first runs the installation's own module of that name.
const PYTHON_STARTUP: &str = "import os, sys
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this = sys.modules.pop('sitecustomize')
try:
    import sitecustomize
except Exception:
    sys.modules['sitecustomize'] = this";
/// Runs a module as `python -m` does, but looks in the skill first. `-m` itself would look in the workspace.
const RUN_MODULE: &str = "import runpy, sys
sys.path[0] = sys.argv.pop(1)
sys.path.append(sys.argv.pop(1))
runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)";

/// The command line, environment and folders with which a job is started.
#[derive(Default)]
pub(crate) struct PreparedCommand {
    /// The program and its arguments.
    pub command_line: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// The paths that the program may read, apart from the system's and the workspace.
    pub readable: Vec<PathBuf>,
    /// The folders that the program may change, apart from the workspace.
    pub writable: Vec<PathBuf>,
    /// The parent of the scratch folders. The program cannot see this folder itself.
    pub private: PathBuf,
    /// The program's home folder, which is also its temporary folder.
    pub home: PathBuf,
    /// The program's working directory.
    pub start: PathBuf,
    /// A read-only folder of files that jineng makes for the program. It is on `PATH`.
    given: PathBuf,
}

impl PreparedCommand {
    pub fn prepare(job: &SandboxJob<'_>, private: &Path, settings: &SandboxSettings) -> Result<Self, Error> {
        let [home, given] = ["scratch", "given"].map(|name| private.join(name));
        [&home, &given].into_iter().try_for_each(fs::create_dir)?;
        let resources = &job.resources;
        let without_workspace = resources.output.as_ref().unwrap_or(&home);
        let mut prepared = Self {
            readable: [&resources.readable[..], &settings.read, &[job.skill.into(), given.clone()]].concat(),
            writable: [&home].into_iter().chain(&resources.output).chain(&resources.writable).cloned().collect(),
            private: private.into(),
            start: job.workspace.as_ref().map_or(&**without_workspace, |workspace| workspace.folder).into(),
            home,
            given,
            ..Self::default()
        };
        let language = job.program.language().ok_or_else(|| {
            let message = "the file is not a Python, shell or Node script, judging by its extension and its first line";
            Error::Interpreter(message.into())
        })?;
        let source = job.program.source();
        // A shell script or another program may start Python or Node, so both are made available to it.
        let may_start_any = language == Language::Shell && !source.is_empty() || !resources.programs.is_empty();
        let choose = |chosen: &Option<Interpreter>, own, name, find: fn() -> Option<Interpreter>| {
            chosen.clone().or_else(|| (language == own || may_start_any || source.contains(name)).then(find)?)
        };
        let python = choose(&resources.python, Language::Python, "python", Interpreter::python);
        let node = choose(&resources.node, Language::Node, "node", Interpreter::node);
        prepared.add_interpreters(job, python.as_ref(), node.as_ref())?;
        prepared.add_programs(job, [&python, &node], settings)?;

        let missing =
            |name| Error::Interpreter(format!("the script needs `{name}`, which is not on PATH or does not start"));
        let bash = || which::which_in_global("bash", Some("/usr/bin:/bin")).ok()?.next().or_else(|| on_path("bash"));
        prepared.command_line.push(match (&job.program, language) {
            (Program::Executable(path), _) => path.clone(),
            (_, Language::Python) => python.ok_or_else(|| missing("python3"))?.program.into(),
            (_, Language::Node) => node.ok_or_else(|| missing("node"))?.program.into(),
            (_, Language::Shell) => bash().ok_or_else(|| missing("bash"))?.into(),
        });
        prepared.add_source(job, language, &source)?;
        prepared.command_line.extend(job.arguments.iter().map(Into::into));
        prepared.add_variables(job);
        prepared.link_skill_into_home(job.skill)?;
        let user_home = env::home_dir().unwrap_or_default();
        // Only the user's own config, or the skill itself, can give a folder that holds the home folder.
        let is_chosen = |path: &PathBuf| settings.read.contains(path) || path == job.skill;
        prepared.readable.retain(|path| path.exists() && (is_chosen(path) || !user_home.starts_with(path)));
        Ok(prepared)
    }

    /// Points the program's HTTP clients at a proxy on this port of the loopback interface.
    #[cfg(unix)]
    pub fn use_proxy(&mut self, port: u16) {
        for name in PROXIES.into_iter().filter(|name| !name.eq_ignore_ascii_case("no_proxy")) {
            self.set(name, format!("http://127.0.0.1:{port}"));
        }
        self.set("NODE_USE_ENV_PROXY", "1");
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.push((name.into(), value.into()));
    }

    fn add_interpreters(
        &mut self,
        job: &SandboxJob<'_>,
        python: Option<&Interpreter>,
        node: Option<&Interpreter>,
    ) -> io::Result<()> {
        for interpreter in python.into_iter().chain(node) {
            self.readable.extend(interpreter.installation.iter().chain(&interpreter.package_folders).cloned());
        }
        if let Some(python) = python {
            // The program has a different `HOME`, so Python must be told where `pip install --user` puts packages.
            self.set("PYTHONUSERBASE", env::home_dir().unwrap_or_default().join(".local"));
            if !matches!(job.program, Program::Executable(_)) {
                let folder = self.given.join("python-startup");
                let skill = serde_json::Value::from(job.skill.to_string_lossy());
                fs::create_dir(&folder)?;
                fs::write(folder.join("sitecustomize.py"), format!("{PYTHON_STARTUP}\nsys.path.append({skill})\n"))?;
                self.set("PYTHONPATH", folder);
            }
            // Debian and macOS have no `python`, which many skills call.
            if !python.program.with_file_name("python").exists() {
                link(&python.program, &self.given.join("python"))?;
            }
        }
        if let Some(node) = node {
            self.set("NODE_PATH", env::join_paths(&node.package_folders).unwrap_or_default());
            // The hook costs a thread, so it is left out for a script that has no `import`. Node 20 is the first to have it.
            let may_import = job.program.language() != Some(Language::Node) || job.program.source().contains("import");
            let has_hooks = node.version.parse().is_ok_and(|major: u32| major >= 20);
            if may_import && has_hooks && !matches!(job.program, Program::Executable(_)) {
                let hook = self.given.join("resolve_packages.mjs");
                fs::write(&hook, include_str!("resolve_packages.mjs"))?;
                self.set("NODE_OPTIONS", format!("--import {:?}", format!("file://{}", hook.display())));
            }
        }
        Ok(())
    }

    /// Makes the job's own programs available, and sets `PATH`.
    fn add_programs(
        &mut self,
        job: &SandboxJob<'_>,
        [python, node]: [&Option<Interpreter>; 2],
        settings: &SandboxSettings,
    ) -> io::Result<()> {
        for program in &job.resources.programs {
            let real = dunce::canonicalize(program)?;
            self.readable.extend(programs::files_of(&real));
            link(&real, &self.given.join(program.file_name().unwrap_or_default()))?;
        }
        let system = SYSTEM_PATH.map(PathBuf::from);
        let users = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let of_interpreters = python.iter().chain(node).filter_map(|found| found.program.parent().map(PathBuf::from));
        let of_packages = node.iter().flat_map(|node| &node.package_folders).map(|folder| folder.join(".bin"));
        let is_usable = |folder: &&PathBuf| job.unconfined || settings.read.iter().any(|read| folder.starts_with(read));
        let folders = (of_interpreters.chain(of_packages))
            .filter(|folder| !system.contains(folder) && folder.is_dir())
            .chain([self.given.clone()])
            .chain(users.iter().filter(is_usable).cloned())
            .chain(system.clone());
        let path = env::join_paths(folders).unwrap_or_default();
        self.set("PATH", path);
        Ok(())
    }

    /// Adds the arguments that tell the interpreter what to run.
    fn add_source(&mut self, job: &SandboxJob<'_>, language: Language, source: &str) -> io::Result<()> {
        match &job.program {
            Program::Executable(_) => {}
            Program::Command(line) => self.command_line.extend(["-c", line, "bash"].map(Into::into)),
            // bash treats a carriage return or a byte order mark as part of a word, so it runs a cleaned copy.
            Program::Script(path, _) if language == Language::Shell && source.contains(['\r', '\u{FEFF}']) => {
                fs::write(self.home.join(".script.sh"), source.trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))?;
                self.command_line.extend(["-c".into(), r#". "$TMPDIR/.script.sh""#.into(), path.into()]);
            }
            Program::Script(path, _) => self.command_line.push(path.into()),
            Program::Module(path, _) => {
                let relative = path.strip_prefix(job.skill).unwrap_or(path).with_extension("");
                let name = Vec::from_iter(relative.iter().map(|part| part.to_string_lossy())).join(".");
                let folder = path.parent().unwrap_or(job.skill);
                self.command_line.extend([
                    "-c".into(),
                    RUN_MODULE.into(),
                    job.skill.into(),
                    folder.into(),
                    name.into(),
                ]);
            }
            Program::Code(..) => {
                let is_es_module =
                    source.lines().any(|line| line.starts_with("import ") || line.starts_with("export "));
                let file = self.given.join(match language {
                    Language::Python => "written.py",
                    Language::Node if is_es_module => "written.mjs",
                    Language::Node => "written.cjs",
                    Language::Shell => "written.sh",
                });
                fs::write(&file, source)?;
                self.command_line.push(file.into());
            }
        }
        Ok(())
    }

    fn add_variables(&mut self, job: &SandboxJob<'_>) {
        for name in ["HOME", "TMPDIR", "TEMP"] {
            self.set(name, self.home.clone());
        }
        self.set("LANG", "C.UTF-8");
        for name in ["PYTHONUTF8", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"] {
            self.set(name, "1");
        }
        let certificates = CERTIFICATES.into_iter().filter(|_| !matches!(job.network, NetworkAccess::None));
        self.readable
            .extend(certificates.clone().filter_map(env::var_os).map(PathBuf::from).filter(|path| path.is_absolute()));
        let passed =
            LOCALE.into_iter().chain(certificates).chain(PROXIES.into_iter().filter(|_| job.has_full_network()));
        self.environment.extend(passed.filter_map(|name| Some((name.into(), env::var_os(name)?))));
        job.environment.iter().for_each(|(name, value)| self.set(name, value));
    }

    /// Makes a path such as `~/.claude/skills/NAME` lead to the skill, wherever it is really installed.
    fn link_skill_into_home(&self, skill: &Path) -> io::Result<()> {
        let Some(name) = skill.file_name() else { return Ok(()) };
        SKILL_HOMES.map(|folder| self.home.join(folder)).iter().try_for_each(|folder| {
            fs::create_dir_all(folder)?;
            link(skill, &folder.join(name))
        })
    }
}

/// Creates a symbolic link, unless something has that name already. On systems other than Unix it does nothing.
#[cfg_attr(not(unix), allow(unused_variables))]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if name.symlink_metadata().is_err() {
        std::os::unix::fs::symlink(target, name)?;
    }
    Ok(())
}
