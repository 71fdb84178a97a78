//! Finding the interpreter for a script, and the folders that this interpreter needs to read.
//!
//! Interpreters are often installed under the home folder and started through shims, so each one is run once to report
//! its real location.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::{Deserialize, Serialize};

/// A program that prints Python's paths. It runs under `python -S` and disables `sitecustomize`, because a project that
/// is installed in editable mode could supply that module.
const PRINT_PYTHON_PATHS: &str = "import json, os, site, sys
site.execsitecustomize = site.execusercustomize = lambda: None
site.main()
roots = [os.path.join(p, d) for p in (sys.prefix, sys.base_prefix) for d in ('bin', 'lib', 'lib64', 'pyvenv.cfg')]
print(json.dumps([sys.executable, '%d.%d' % sys.version_info[:2], roots, [p for p in sys.path if os.path.isabs(p)]]))";
const PRINT_NODE_PATHS: &str = "JSON.stringify([process.execPath, process.versions.node.split('.')[0]])";
/// The files that OpenSSL reads in a conda environment, relative to that environment.
const OPENSSL: [&str; 4] = ["ssl/openssl.cnf", "ssl/cert.pem", "ssl/cacert.pem", "ssl/certs"];
/// The parts of a Homebrew installation that its programs need. The rest holds services' data and passwords.
const HOMEBREW: [&str; 8] =
    ["Cellar", "opt", "bin", "lib", "share", "etc/ca-certificates", "etc/openssl@3", "etc/fonts"];
const MAX_LINKS: usize = 16;

/// A language in which a skill's scripts can be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Python 3.
    Python,
    /// JavaScript or TypeScript, run by Node.
    Node,
    /// A shell script, run by bash.
    Shell,
}

/// One installation of Python or Node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interpreter {
    /// The file to execute.
    pub program: PathBuf,
    /// As much of the version as decides which compiled packages it can load: `3.12` for Python, and `22` for Node.
    pub version: String,
    /// The files and folders that it needs, apart from its packages.
    pub installation: Vec<PathBuf>,
    /// The folders from which it loads packages.
    pub package_folders: Vec<PathBuf>,
}

impl Language {
    /// Returns the language of a script, judging by its extension and then by its first line.
    pub fn of(path: &Path, source: &[u8]) -> Option<Self> {
        let first = String::from_utf8_lossy(source.split(|byte| *byte == b'\n').next().unwrap_or_default());
        let shebang = first.trim_start_matches('\u{FEFF}').strip_prefix("#!").unwrap_or_default();
        let names = |programs: &[&str]| shebang.split(['/', ' ', '\r']).any(|word| programs.contains(&word));
        match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "mts" => Some(Self::Node),
            "sh" | "bash" => Some(Self::Shell),
            _ if shebang.contains("python") || names(&["uv"]) => Some(Self::Python),
            _ if shebang.contains("node") => Some(Self::Node),
            _ => names(&["sh", "bash", "dash"]).then_some(Self::Shell),
        }
    }
}

impl Interpreter {
    /// Returns the Python on `PATH`.
    pub fn python() -> Option<Self> {
        let answer = ["python3", "python"].into_iter().find_map(|name| query(name, "-Sc", PRINT_PYTHON_PATHS))?;
        let (program, version, mut installation, package_folders): (PathBuf, _, Vec<PathBuf>, _) =
            serde_json::from_str(&answer).ok()?;
        installation.extend(with_links(&program));
        Some(Self { program, version, installation, package_folders })
    }

    /// Returns the Node on `PATH`.
    pub fn node() -> Option<Self> {
        let (program, version): (PathBuf, _) = serde_json::from_str(&query("node", "-p", PRINT_NODE_PATHS)?).ok()?;
        let libraries = program.parent()?.parent()?.join("lib");
        let package_folders = vec![libraries.join("node_modules")];
        let installation = [program.parent()?.into(), libraries].into_iter().chain(with_links(&program)).collect();
        Some(Self { program, version, installation, package_folders })
    }

    /// Returns this Python as it runs in a virtual environment that was made from it.
    pub fn in_virtual_environment(&self, folder: &Path) -> Self {
        let program = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
        let installation = self.installation.iter().cloned().chain([folder.into()]).collect();
        let packages = match cfg!(windows) {
            true => folder.join("Lib/site-packages"),
            false => folder.join(format!("lib/python{}/site-packages", self.version)),
        };
        Self { program, version: self.version.clone(), installation, package_folders: vec![packages] }
    }

    /// Returns the Python of a virtual environment that someone else made.
    ///
    /// Starting that Python would run its packages' code, so only its files are examined. They could point anywhere, so
    /// nothing outside the environment is accepted unless it is an installation of Python.
    pub fn of_virtual_environment(folder: &Path) -> Option<Self> {
        let config = folder.join("pyvenv.cfg");
        let config = config.is_file().then(|| fs::read_to_string(config).ok())??;
        let value = |key: &str| {
            config
                .lines()
                .filter_map(|line| line.split_once('='))
                .find(|(name, _)| name.trim() == key)
                .map(|pair| pair.1)
        };
        let version = value("version").or_else(|| value("version_info"))?.trim();
        let numbers: Vec<u32> = version.split('.').take(2).map(str::parse).collect::<Result<_, _>>().ok()?;
        let version = format!("{}.{}", numbers.first()?, numbers.get(1)?);
        let program = folder.join("bin/python");
        let mut real = dunce::canonicalize(&program).ok()?;
        let is_copy = real.starts_with(dunce::canonicalize(folder).ok()?);
        if is_copy {
            real = dunce::canonicalize(Path::new(value("home")?.trim()).join("python3")).ok()?;
        }
        let prefix = real.parent()?.parent()?;
        let is_python = real.file_name()?.to_string_lossy().starts_with("python")
            && ["lib", "lib64"].iter().any(|lib| prefix.join(format!("{lib}/python{version}/os.py")).is_file());
        let mut installation = Vec::from(["bin", "lib", "lib64"].map(|name| prefix.join(name)));
        // The first hop is in the environment, where an `ssl` folder could be a link to anything.
        let real_folder = dunce::canonicalize(folder).ok()?;
        let is_outside = |path: &PathBuf| !path.starts_with(folder) && !path.starts_with(&real_folder);
        let leads_to_python = |path: &PathBuf| dunce::canonicalize(path).is_ok_and(|target| target == real);
        installation.extend(with_links(&program).into_iter().filter(is_outside).filter(leads_to_python));
        installation.extend(with_links(&real));
        let base = Self { program: real.clone(), version, installation, package_folders: Vec::new() };
        is_python.then(|| base.in_virtual_environment(folder))
    }
}

/// Returns a program with every link that leads to it. In a virtual environment the program is a link, sometimes to another
/// link, and each location may have its own OpenSSL files.
fn with_links(program: &Path) -> Vec<PathBuf> {
    let hops =
        std::iter::successors(Some(program.to_owned()), |link| Some(link.parent()?.join(link.read_link().ok()?)));
    let mut paths = dunce::canonicalize(program).map(|real| homebrew_folders(&real)).unwrap_or_default();
    for hop in hops.take(MAX_LINKS) {
        paths.extend(hop.ancestors().nth(2).into_iter().flat_map(|prefix| OPENSSL.map(|file| prefix.join(file))));
        paths.push(hop);
    }
    paths
}

/// Returns the folders that a program needs if Homebrew installed it, and nothing otherwise.
pub(crate) fn homebrew_folders(real_program: &Path) -> Vec<PathBuf> {
    let prefix = real_program.ancestors().find(|folder| folder.ends_with("Cellar")).and_then(Path::parent);
    prefix.into_iter().flat_map(|prefix| HOMEBREW.map(|name| prefix.join(name))).collect()
}

/// Finds a program on `PATH`. Relative entries are skipped, because they could find a file that a script wrote to the
/// workspace.
pub(crate) fn on_path(program: &str) -> Option<PathBuf> {
    let folders = env::join_paths(env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute()));
    which::which_in_global(program, folders.ok()).ok()?.next()
}

/// Runs a fixed snippet of code in the user's interpreter and returns the output. This is not sandboxed, so it runs
/// away from any project's files.
fn query(program: &str, flag: &str, code: &str) -> Option<String> {
    let mut command = Command::new(on_path(program)?);
    command.args([flag, code]).env_remove("PYTHONPATH").current_dir("/").stdin(Stdio::null());
    let output = command.output().ok().filter(|output| output.status.success())?;
    String::from_utf8(output.stdout).ok()
}
