//! Guesses at packages from what scripts import. Most skills that need a package declare it nowhere.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use jineng_sandbox::Language;
use regex::Regex;

use super::needs::PackageNeeds;
use crate::requirement::{Ecosystem, Requirement, normalise};

const PYTHON_STANDARD_LIBRARY: &str = include_str!("python_standard_library.txt");
const NODE_STANDARD_LIBRARY: &str = "assert async_hooks buffer bun child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode \
    querystring readline repl stream string_decoder timers tls tty url util v8 vm worker_threads zlib";
/// These modules say nothing about a package. Many packages share them, the user's project has them, or an application such as
/// LibreOffice or Blender supplies them.
const NOT_GUESSED: [&str; 12] =
    ["app", "azure", "bpy", "com", "config", "google", "lib", "mathutils", "scripts", "src", "uno", "utils"];

/// The package of each well-known module.
static WELL_KNOWN: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let words = include_str!("python_packages.txt").lines().skip(1).flat_map(str::split_whitespace);
    words.map(|word| word.split_once('=').unwrap_or((word, word))).collect()
});
static PYTHON_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    // A string in triple quotes is matched so that it is skipped, with any example in it.
    let strings = r#"(?s:""".*?"""|'''.*?''')"#;
    let from = r"^[ \t]*from +(?<from>[A-Za-z][.0-9A-Z_a-z]*) +import[ (]+(?<first>[0-9A-Z_a-z]*)";
    let plain = r"^[ \t]*import +(?<list>[A-Za-z][., 0-9A-Z_a-z]*)(?:$|[#;])";
    Regex::new(&format!("(?m){strings}|{from}|{plain}")).expect("the pattern is valid")
});
static NODE_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    let statement = r"^[ \t]*(?:import|(?:import|export|\})[^'\x22\n]* from) *";
    let form = format!(
        r#"(?m)^[ \t]*(?://|\*|import type ).*|(?:{statement}|(?-u:\b)(?:require|import)\( *)['"](?<name>[^'"\n]+)['"]"#
    );
    Regex::new(&form).expect("the pattern is valid")
});

/// Decides which imports name a package that the skill lacks.
pub(super) struct ImportGuesser<'a> {
    /// The names of the skill's own files and folders, without extensions.
    own_modules: HashSet<&'a str>,
    /// The ecosystems for which a file declares packages.
    declaring: Vec<Ecosystem>,
}

impl<'a> ImportGuesser<'a> {
    pub fn new(files: &'a [String], declaring: Vec<Ecosystem>) -> Self {
        let modules = files.iter().filter_map(|path| path.strip_suffix(".py"));
        Self { own_modules: modules.flat_map(|path| path.split('/')).collect(), declaring }
    }

    pub fn guess_in_script(&self, language: Language, source: &str, path: &str, needs: &mut PackageNeeds) {
        match language {
            // If a file declares packages, an unknown module is probably in one of them under another name.
            Language::Python => self.guess_python(source, path, self.declaring.contains(&Ecosystem::Python), needs),
            Language::Node if !self.declaring.contains(&Ecosystem::Node) => guess_node(source, path, needs),
            _ => {}
        }
    }

    /// Guesses from the Python examples in the instructions, since a model will write code like them. Examples also import
    /// modules that do not exist, so only well-known ones count.
    pub fn guess_in_instructions(&self, text: &str, path: &str, needs: &mut PackageNeeds) {
        for block in text.split("```").filter(|block| block.starts_with("py")) {
            self.guess_python(block, path, true, needs);
        }
    }

    fn guess_python(&self, source: &str, path: &str, only_well_known: bool, needs: &mut PackageNeeds) {
        for import in PYTHON_IMPORT.captures_iter(source) {
            let from = import.name("from").map(|module| format!("{}.{}", module.as_str(), &import["first"]));
            let list = import.name("list").map_or("", |list| list.as_str()).split(',');
            let is_import = |item: &&str| item.split_whitespace().nth(1).is_none_or(|word| word == "as");
            for dotted in from
                .as_deref()
                .into_iter()
                .chain(list.filter(is_import).filter_map(|item| item.split_whitespace().next()))
            {
                self.guess_module(dotted, path, only_well_known, needs);
            }
        }
    }

    fn guess_module(&self, dotted: &str, path: &str, only_well_known: bool, needs: &mut PackageNeeds) {
        let top = dotted.split('.').next().unwrap_or(dotted);
        if PYTHON_STANDARD_LIBRARY.split_whitespace().any(|standard| standard == top) || self.own_modules.contains(top)
        {
            return;
        }
        let two_levels = Vec::from_iter(dotted.split('.').take(2)).join(".");
        let package = match WELL_KNOWN.get(two_levels.as_str()).or_else(|| WELL_KNOWN.get(top)) {
            Some(package) => package,
            None if only_well_known || NOT_GUESSED.contains(&top) => return,
            None => top,
        };
        // A listed `python-foo` or `opencv-python` provides what would be guessed as `foo` or `opencv-python-headless`.
        let [module_word, package_name] = [top, package].map(|name| normalise(Ecosystem::Python, name));
        let provides = |listed: &Requirement| {
            let is_variant =
                ["-headless", "-binary"].iter().any(|end| package_name.strip_suffix(end) == Some(&listed.name));
            let names_module =
                !WELL_KNOWN.contains_key(top) && !NOT_GUESSED.contains(&top) && listed.name.contains(&module_word);
            listed.ecosystem == Ecosystem::Python && !listed.guessed && (is_variant || names_module)
        };
        if !needs.requirements.iter().any(provides) {
            add_guess(Ecosystem::Python, package, top, path, needs);
        }
    }
}

/// Returns the Python package that probably provides a module.
pub fn package_of_module(module: &str) -> &str {
    let top = module.split('.').next().unwrap_or(module);
    WELL_KNOWN.get(module).or_else(|| WELL_KNOWN.get(top)).copied().unwrap_or(top)
}

fn guess_node(source: &str, path: &str, needs: &mut PackageNeeds) {
    for import in NODE_IMPORT.captures_iter(source) {
        let Some(name) = import.name("name").map(|name| name.as_str()) else { continue };
        let package = Vec::from_iter(name.split('/').take(if name.starts_with('@') { 2 } else { 1 })).join("/");
        if !NODE_STANDARD_LIBRARY.split(' ').any(|standard| standard == package) {
            add_guess(Ecosystem::Node, &package, &package, path, needs);
        }
    }
}

fn add_guess(ecosystem: Ecosystem, package: &str, module: &str, path: &str, needs: &mut PackageNeeds) {
    if let Some(found) = Requirement::parse(ecosystem, package, &format!("{path} imports {module}")) {
        needs.add_if_new(Requirement { guessed: true, module: Some(module.into()), ..found });
    }
}
