//! Reads `evals/evals.json`, in the forms that the standard, skill-creator and published skills use.

use std::collections::HashSet;
use std::path::Path;

use globset::{Glob, GlobMatcher};
use jineng_authoring::EVALS_FILE;
use jineng_core::Error;
use jineng_library::{Bundle, BundleError, HiddenPaths};
use jineng_package::{MAX_BYTES, Tree};
use jineng_skill::{Diagnostic, name};
use jineng_text::{clip, parse_json};
use regex::Regex;
use serde_json::Value;

const MAX_CASES: usize = 1_000;
const MAX_FILE_BYTES: u64 = 32 << 20;
const CHECKS: [&str; 6] = ["file", "contains", "not_contains", "regex", "tool", "script"];
/// The other keys that an assertion with a check may have.
const LABELS: [&str; 8] = ["text", "description", "name", "id", "comment", "type", "value", "args"];

/// A request, and what must be true of the answer.
pub(crate) struct EvalCase {
    pub id: Value,
    /// It is unique, and fit for a folder's name.
    pub name: String,
    pub prompt: String,
    pub expected_output: String,
    /// What the workspace starts with.
    pub files: Tree,
    pub assertions: Vec<Assertion>,
}

pub(crate) struct Assertion {
    pub text: String,
    pub check: AssertionCheck,
}

pub(crate) enum AssertionCheck {
    /// A judge decides whether the text is true.
    Sentence,
    /// The answer, or else a file that the run made, passes all these tests. A file must at least exist.
    Text { file: Option<GlobMatcher>, patterns: Vec<TextPattern> },
    /// A call of this tool, or of the script with this path, succeeded.
    Tool(String),
    /// This script of the skill, with these arguments, exits with 0.
    Script(String, Vec<String>),
}

pub(crate) struct TextPattern {
    pub regex: Regex,
    pub is_wanted: bool,
}

/// Reads the cases of the skill in `folder`. If `only` is not empty, it has the ids or names of those that are wanted.
pub(crate) fn read_cases(folder: &Path, only: &[String]) -> Result<Vec<EvalCase>, Error> {
    let refusal =
        |cause: String, hint: &str| Error::invalid(format!("{}: {cause}", folder.join(EVALS_FILE).display()), hint);
    let too_large = |cause: String| refusal(cause, "move some of the cases out of the file");
    let invalid = |cause: String| {
        let hint = "a case is {\"id\", \"prompt\", \"files\", \"assertions\"}; mend the file, or choose other cases with `--case`";
        refusal(cause, hint)
    };
    let bundle = Bundle::open(folder, HiddenPaths::default()).map_err(|error| invalid(format!("it {error}")))?;
    let file = match bundle.read(Path::new(EVALS_FILE), MAX_FILE_BYTES) {
        Err(BundleError::Missing) => return Ok(Vec::new()),
        Err(error @ BundleError::TooLarge(_)) => return Err(too_large(format!("it {error}"))),
        read => read.map_err(|error| format!("it {error}")).and_then(|bytes| parse_json(&bytes)).map_err(invalid)?,
    };
    let listed = file.as_array().or(file["evals"].as_array());
    let listed = listed.ok_or_else(|| invalid("it is not a list of cases, and has no list named `evals`".into()))?;
    if listed.len() > MAX_CASES {
        return Err(too_large(format!("it has more than {MAX_CASES} cases")));
    }
    let mut names = HashSet::new();
    let mut unmatched = only.to_vec();
    let mut cases = Vec::new();
    for (written, number) in listed.iter().zip(1..).filter(|(written, _)| !is_only_a_trigger(written)) {
        let id = written.get("id").filter(|id| !id.is_null()).cloned().unwrap_or(number.into());
        let title = written["name"].as_str().map_or_else(|| plain(&id), Into::into);
        let mut name = name::slug(&clip(&title, 50));
        while !names.insert(name.clone()) {
            name = format!("{name}-{number}");
        }
        let labels = [plain(&id), title, name.clone()];
        unmatched.retain(|wanted| !labels.contains(wanted));
        if only.is_empty() || only.iter().any(|wanted| labels.contains(wanted)) {
            cases.push(
                read_case(written, id, name, &bundle, folder)
                    .map_err(|cause| invalid(format!("case {}: {cause}", labels[0])))?,
            );
        }
    }
    match unmatched.first() {
        Some(wanted) => Err(Error::invalid(
            format!("no case is named `{wanted}`"),
            format!("give an `id` or a `name` from {EVALS_FILE}"),
        )),
        None => Ok(cases),
    }
}

/// Returns a warning if the skill in `folder` has cases that cannot be run.
pub fn check_cases(folder: &Path) -> Option<Diagnostic> {
    let path = folder.join(EVALS_FILE);
    let error = path.is_file().then(|| read_cases(folder, &[]).err())??;
    let cause = error.message().trim_start_matches(&format!("{}: ", path.display()));
    Some(Diagnostic::warning(&path, 1, "evals-invalid", cause))
}

fn is_only_a_trigger(case: &Value) -> bool {
    let has_any = |keys: [&str; 3]| keys.iter().any(|key| case.get(key).is_some());
    has_any(["should_trigger", "shouldTrigger", "should-trigger"])
        && !has_any(["assertions", "expectations", "expected_output"])
}

fn read_case(written: &Value, id: Value, name: String, bundle: &Bundle, folder: &Path) -> Result<EvalCase, String> {
    let prompt = written["prompt"].as_str().or(written["query"].as_str()).filter(|text| !text.trim().is_empty());
    let prompt = prompt.ok_or("it has no `prompt`")?.to_owned();
    let expected_output = plain(&written["expected_output"]);
    let listed = items(&written["assertions"]).iter().chain(items(&written["expectations"]));
    let mut assertions = listed.map(read_assertion).collect::<Result<Vec<_>, _>>()?;
    if assertions.is_empty() && !expected_output.trim().is_empty() {
        let text = format!("The output agrees with this description: {expected_output}");
        assertions.push(Assertion { text, check: AssertionCheck::Sentence });
    }
    let mut files = Tree::default();
    for path in items(&written["files"]).iter().map(plain) {
        add_input(&mut files, &path, &prompt, bundle, folder).map_err(|cause| format!("its file `{path}` {cause}"))?;
    }
    Ok(EvalCase { id, name, prompt, expected_output, files, assertions })
}

/// Adds a file or a folder of the skill. It loses a leading `evals/files/`, unless the prompt uses the whole path.
fn add_input(files: &mut Tree, written: &str, prompt: &str, bundle: &Bundle, folder: &Path) -> Result<(), String> {
    let written = written.replace('\\', "/");
    let written = written.trim_start_matches("./").trim_end_matches('/');
    let base = if folder.join(written).exists() { "" } else { "evals/" };
    let source = format!("{base}{written}");
    let listed = bundle.files_with_dot_names().into_iter().map(|file| file.path);
    let mut paths = Vec::from_iter(listed.filter(|path| Path::new(path).starts_with(&source)));
    let is_listed = !paths.is_empty();
    if !is_listed {
        paths.push(if Path::new(written).is_absolute() { written.into() } else { source });
    }
    for path in paths {
        if path == EVALS_FILE {
            return Err("would show the answers to the model".into());
        }
        let bytes = bundle.read(Path::new(&path), MAX_BYTES).map_err(|error| error.to_string())?;
        let short = ["evals/files/", "evals/"].iter().find_map(|start| path.strip_prefix(start));
        let place = short.filter(|_| !prompt.contains(written)).unwrap_or(&path[base.len()..]);
        // A path that no listing gave may have `..` in it, which `put` refuses.
        let added = if is_listed { files.copy_in(place, bytes, folder) } else { files.put(place, bytes) };
        added.map_err(|error| format!("cannot be used: {}", error.message))?;
    }
    Ok(())
}

fn read_assertion(written: &Value) -> Result<Assertion, String> {
    let unknown = || {
        let shown = clip(&written.to_string(), 200).into_owned();
        format!("{shown} is neither a sentence nor an object with one of {}", CHECKS.join(", "))
    };
    // Other runners write `{"contains": X}` as `{"type": "contains", "value": X}`.
    let kind = written["type"].as_str().map(|kind| kind.replace('-', "_"));
    let argument =
        |key: &str| written.get(key).or(written.get("value").filter(|_| kind.as_deref() == Some(key))).map(plain);
    if let Some(key) = CHECKS.iter().find(|key| written[key].is_array() || written[key].is_object()) {
        return Err(format!("`{key}` takes one text, so write an assertion for each"));
    }
    let given = Vec::from_iter(CHECKS.into_iter().filter_map(|key| Some((key, argument(key)?))));
    let label = [written, &written["text"], &written["description"]].into_iter().find_map(Value::as_str);
    let label = label.filter(|text| !text.trim().is_empty());
    if let Some((key, _)) = given.iter().find(|(_, value)| value.is_empty()) {
        return Err(format!("an assertion has an empty `{key}`"));
    }
    // A misspelt check would otherwise pass whatever the answer is.
    let mut keys = written.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str));
    if let Some(key) = keys.find(|key| !given.is_empty() && !CHECKS.contains(key) && !LABELS.contains(key)) {
        return Err(format!("an assertion has the unknown key `{key}`; the checks are {}", CHECKS.join(", ")));
    }
    let check = match &given[..] {
        [] => label.map(|_| AssertionCheck::Sentence).ok_or_else(unknown)?,
        [("tool", tool)] => AssertionCheck::Tool(tool.clone()),
        [("script", path)] => AssertionCheck::Script(path.clone(), items(&written["args"]).iter().map(plain).collect()),
        _ => {
            let patterns = given.iter().filter(|(key, _)| *key != "file").map(|(key, value)| read_pattern(key, value));
            AssertionCheck::Text {
                file: argument("file").as_deref().map(read_file_pattern).transpose()?,
                patterns: patterns.collect::<Result<_, _>>()?,
            }
        }
    };
    let described = || Vec::from_iter(given.iter().map(|(key, value)| format!("{key}: {value}"))).join(", ");
    Ok(Assertion { text: label.map_or_else(described, Into::into), check })
}

/// Reads a file's path or the end of it, in which `*` stands for any text.
fn read_file_pattern(written: &str) -> Result<GlobMatcher, String> {
    let pieces =
        Vec::from_iter(written.trim_start_matches("./").trim_start_matches("**/").split('*').map(globset::escape));
    let glob = Glob::new(&format!("**/{}", pieces.join("*"))).map_err(|error| error.to_string())?;
    Ok(glob.compile_matcher())
}

fn read_pattern(key: &str, value: &str) -> Result<TextPattern, String> {
    let pattern = match key {
        "regex" => value.into(),
        "contains" | "not_contains" => format!("(?i){}", regex::escape(value)),
        _ => return Err(format!("`{key}` needs an assertion of its own")),
    };
    let regex = Regex::new(&pattern).map_err(|error| format!("`{value}` is not a valid pattern: {error}"))?;
    Ok(TextPattern { regex, is_wanted: key != "not_contains" })
}

/// Returns the items of a list. Anything else but null is a list of one.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
