//! Decides whether each assertion holds for one trial.

use std::path::Path;

use globset::GlobMatcher;
use jineng_action::{Task, canonical_name};
use jineng_core::Error;
use jineng_documents::{ConvertOptions, FileFormat};
use jineng_execution::{ActOptions, Cancellation};
use jineng_package::Tree;
use jineng_text::{ErrorCode, clip, decode, one_line};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::arm::{Scratch, altered, snapshot_of};
use crate::judge::{self, Exhibit, Ruling};
use crate::plan::EvalPlan;
use crate::suite::{AssertionCheck, EvalCase, TextPattern};
use crate::trial::{Transcript, request_of};

const MAX_EVIDENCE: usize = 600;

/// The verdict on one assertion, as `grading.json` has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Grade {
    pub text: String,
    pub passed: bool,
    pub evidence: String,
}

/// Grades a trial. An error means that a judge or a checking script could not tell.
pub(crate) fn grade(
    plan: &EvalPlan,
    case: &EvalCase,
    transcript: &Transcript,
    outputs: &Tree,
    cancel: &Cancellation,
) -> Result<Vec<Grade>, Error> {
    let mut rulings = Vec::new();
    for assertion in &case.assertions {
        rulings.push(match (&transcript.gave_up, &assertion.check) {
            (Some(cause), _) => Some((false, format!("There is no answer: {cause}."))),
            (_, AssertionCheck::Sentence) => None,
            (_, AssertionCheck::Text { file: None, patterns }) => {
                Some(match_text("The answer", &transcript.answer, patterns))
            }
            (_, AssertionCheck::Text { file: Some(file), patterns }) => Some(match_file(file, outputs, patterns)),
            (_, AssertionCheck::Tool(tool)) => Some(find_tool(tool, transcript)),
            (_, AssertionCheck::Script(path, args)) => {
                let workspace = Tree(case.files.0.clone().into_iter().chain(outputs.0.clone()).collect());
                Some(run_script(plan, path, args, &transcript.answer, &workspace, cancel)?)
            }
        });
    }
    let open = case.assertions.iter().zip(&rulings).filter(|(_, ruling)| ruling.is_none());
    let sentences = Vec::from_iter(open.map(|(assertion, _)| assertion.text.as_str()));
    let mut judged = Vec::new().into_iter();
    if !sentences.is_empty() {
        let read = |path: &String| (path.clone(), text_of(path, outputs).unwrap_or_else(|cause| format!("[{cause}]")));
        let files = outputs.0.keys().map(read).collect();
        let exhibit =
            Exhibit { request: &request_of(case), expected: &case.expected_output, answer: &transcript.answer, files };
        judged = judge::ask(&plan.options.judge, &exhibit, &sentences, cancel)?.into_iter();
    }
    let grades = case.assertions.iter().zip(rulings).filter_map(|(assertion, ruling)| {
        let (passed, evidence) = ruling.or_else(|| judged.next())?;
        Some(Grade { text: assertion.text.clone(), passed, evidence: clip(&evidence, MAX_EVIDENCE).into_owned() })
    });
    Ok(grades.collect())
}

fn match_text(subject: &str, text: &str, patterns: &[TextPattern]) -> Ruling {
    let describe = |pattern: &TextPattern| match pattern.regex.find(text) {
        Some(found) => (pattern.is_wanted, format!("{subject} has “{}”.", one_line(found.as_str()))),
        None => (!pattern.is_wanted, format!("{subject} has no such text.")),
    };
    let all = Vec::from_iter(patterns.iter().map(describe));
    all.iter().find(|(passed, _)| !passed).or(all.first()).cloned().unwrap_or((true, format!("{subject} was made.")))
}

fn match_file(wanted: &GlobMatcher, outputs: &Tree, patterns: &[TextPattern]) -> Ruling {
    let check = |path: &String| match text_of(path, outputs) {
        Err(cause) if !patterns.is_empty() => (false, format!("{path}: {cause}.")),
        text => match_text(path, &text.unwrap_or_default(), patterns),
    };
    let best = outputs.0.keys().filter(|path| wanted.is_match(path)).map(check).max_by_key(|(passed, _)| *passed);
    best.unwrap_or_else(|| (false, format!("The run made {}.", listed(outputs.0.keys(), "no file"))))
}

/// Returns the text of an output. An office document or a PDF is converted.
fn text_of(path: &str, outputs: &Tree) -> Result<String, String> {
    let bytes = outputs.0.get(path).map_or(&[][..], |file| &file.bytes);
    match (decode(bytes), FileFormat::of(path)) {
        (Ok(decoded), _) if !bytes.starts_with(b"%PDF") => Ok(decoded.text),
        (_, Some(format)) => format.convert(bytes, ConvertOptions::default()).map(|converted| converted.markdown),
        _ => Err(format!("it has {} bytes, and is not text", bytes.len())),
    }
}

fn find_tool(wanted: &str, transcript: &Transcript) -> Ruling {
    let was_called = transcript.tools.iter().any(|tool| Path::new(tool).ends_with(&*canonical_name(wanted)));
    (was_called, format!("The run called {} with success.", listed(&transcript.tools, "no tool")))
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>, if_none: &str) -> String {
    let names = Vec::from_iter(names.into_iter().map(String::as_str));
    if names.is_empty() { if_none.into() } else { names.join(", ") }
}

/// Runs a checking script in the sandbox, with the answer as its input and the trial's files in its folder.
fn run_script(
    plan: &EvalPlan,
    path: &str,
    args: &[String],
    answer: &str,
    workspace: &Tree,
    cancel: &Cancellation,
) -> Result<Ruling, Error> {
    // What a skill declares limits its own runs, and this is its author's check of them.
    let checker = altered(&plan.skill, |skill| {
        skill.permissions = None;
        skill.tools = None;
        skill.read_only = false;
        skill.user_invocable = true;
    });
    let scratch = Scratch::open(&plan.library, snapshot_of([checker.clone()]).into(), workspace, cancel)?;
    let task = Task::Exec(json!({"script": path, "args": args, "stdin": answer, "offline": true}));
    let options = ActOptions { allow: vec!["exec".into(), "fs.read".into()], ..ActOptions::default() };
    let outcome = scratch.session.act(&checker.key, task, options)?;
    let said = ["stdout", "stderr"].map(|stream| outcome.output[stream].as_str().unwrap_or_default().trim()).join("\n");
    // A program that cannot import a package exits with 1 too.
    let lacks_package = ["ModuleNotFoundError", "MODULE_NOT_FOUND"].iter().any(|sign| said.contains(sign));
    // So does Python if the script does not compile. It then prints no traceback.
    let is_broken = path.ends_with(".py")
        && !said.contains("Traceback")
        && ["SyntaxError:", "IndentationError:"].iter().any(|sign| said.contains(sign));
    match (outcome.output["exit_code"].as_i64(), outcome.error) {
        (Some(code @ (0 | 1)), _) if !lacks_package && !is_broken => {
            Ok((code == 0, format!("It exited with {code}. {}", said.trim()).trim().into()))
        }
        (_, fault) => {
            let cause = fault.map(|fault| fault.to_string()).unwrap_or_default();
            let message =
                format!("the checking script {path} did not work: {cause} {}", clip(&one_line(&said), MAX_EVIDENCE));
            Err(Error::refused(
                ErrorCode::ExitCode,
                message.trim(),
                "it must exit with 0 for a pass, and with 1 for a failure",
            ))
        }
    }
}
