//! One run of one case in one arm.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use jineng_action::{Actor, CallStatus, Outcome, Task};
use jineng_agent::{Conversation, TokenUsage, TurnEvent};
use jineng_api::Session;
use jineng_core::Error;
use jineng_execution::Cancellation;
use jineng_library::{Bundle, HiddenPaths};
use jineng_package::{MAX_BYTES, Tree};
use jineng_text::ErrorCode;
use serde::{Deserialize, Serialize};

use crate::arm::{Arm, Scratch, answer_folders, snapshot_of, stays_in_scratch};
use crate::plan::EvalPlan;
use crate::suite::EvalCase;

/// What the model did. This is stored as `transcript.json`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Transcript {
    pub answer: String,
    /// Why the model never reached an answer, although its server worked.
    pub gave_up: Option<String>,
    pub truncated: bool,
    /// Each of the model's calls, as one line.
    pub calls: Vec<String>,
    /// The tools and scripts of which a call succeeded.
    pub tools: BTreeSet<String>,
    /// The messages of the calls that the gate denied.
    pub denials: BTreeSet<String>,
    /// The paths of the files that it made or changed.
    pub files: Vec<String>,
    pub tokens: TokenUsage,
    pub duration_ms: u64,
}

impl Transcript {
    /// Returns how many tokens the run took, if that is known.
    pub fn total_tokens(&self) -> Option<u64> {
        Some(self.tokens.input + self.tokens.output).filter(|total| *total > 0)
    }

    fn note_run(&mut self, outcome: &Outcome) {
        for call in &outcome.calls {
            match call.status {
                CallStatus::Ok => self
                    .tools
                    .extend([call.tool.clone()].into_iter().chain(call.arguments["script"].as_str().map(Into::into))),
                CallStatus::Denied => {
                    self.denials.extend(call.error.iter().filter_map(|text| text.split("; ").next()).map(Into::into))
                }
                _ => {}
            }
        }
    }
}

/// Has the model answer a case. Returns what it did, and the files that it made. An error says nothing about the skill.
pub(crate) fn run_trial(
    plan: &EvalPlan,
    arm: &Arm,
    case: &EvalCase,
    cancel: &Cancellation,
) -> Result<(Transcript, Tree), Error> {
    let scratch = set_up(plan, arm, case, cancel)?;
    let of_runs = Arc::new(Mutex::new(Transcript::default()));
    let mut session = scratch.session.clone();
    session.control.allow.clone_from(&plan.options.allow);
    session.control.observer = Some(Arc::new({
        let of_runs = of_runs.clone();
        move |_: &Actor, _: &Task, outcome: &Outcome| {
            of_runs.lock().unwrap_or_else(PoisonError::into_inner).note_run(outcome)
        }
    }));
    let mut conversation = Conversation::new(Session::wrap(session), plan.options.model.clone())?;
    let mut calls = Vec::new();
    let show = &mut |event: TurnEvent<'_>| {
        if let TurnEvent::Call(tool, arguments) = event {
            let mut arguments = arguments.clone();
            jineng_action::redact_by_name(&mut arguments);
            calls.push(format!("{tool} {arguments}"));
        }
    };
    let request = request_of(case);
    let start = Instant::now();
    let turn = match &arm.skill {
        Some(entry) => conversation.say_with(&entry.key, &request, show),
        None => conversation.say_plainly(&request, show),
    };
    let duration_ms = start.elapsed().as_millis() as u64;
    let mut transcript =
        Transcript { calls, duration_ms, ..of_runs.lock().unwrap_or_else(PoisonError::into_inner).clone() };
    match turn {
        Ok(turn) => {
            transcript.tools.extend(turn.calls.into_iter().filter(|call| call.ok).map(|call| call.tool));
            transcript =
                Transcript { answer: turn.answer, truncated: turn.truncated, tokens: turn.tokens, ..transcript };
        }
        Err(error) if matches!(error.error_code(), ErrorCode::ModelStuck | ErrorCode::LimitExceeded) => {
            transcript.gave_up = Some(error.message().into());
        }
        Err(error) => return Err(error),
    }
    let outputs = collect_outputs(&scratch, case, &mut transcript.answer)?;
    transcript.files = outputs.0.keys().cloned().collect();
    Ok((transcript, outputs))
}

fn set_up(plan: &EvalPlan, arm: &Arm, case: &EvalCase, cancel: &Cancellation) -> Result<Scratch, Error> {
    let confined = Vec::from_iter(plan.arms[0].grants.iter().filter(|grant| stays_in_scratch(grant)).cloned());
    let neutral = (!confined.is_empty() || plan.allowed.iter().any(stays_in_scratch)).then_some(&plan.neutral.entry);
    let hidden = arm.skill.iter().flat_map(|entry| answer_folders(entry, &plan.output));
    let skills = snapshot_of(arm.skill.iter().chain(neutral).cloned()).withholding(hidden);
    let scratch = Scratch::open(&plan.library, skills.into(), &case.files, cancel)?;
    arm.skill.iter().try_for_each(|entry| scratch.grant(&entry.key, &arm.grants))?;
    neutral.iter().try_for_each(|entry| scratch.grant(&entry.key, &confined))?;
    Ok(scratch)
}

/// Returns the prompt, with the names of the case's files.
pub(crate) fn request_of(case: &EvalCase) -> String {
    match Vec::from_iter(case.files.0.keys().map(String::as_str)).join(", ") {
        names if names.is_empty() => case.prompt.clone(),
        names => format!("{}\n\nThe working folder has these files: {names}", case.prompt),
    }
}

/// Returns the files that are new in the workspace or in a skill's output folder. Those folders are deleted, and their
/// names would tell a judge the arm, so they are taken out of the answer's paths.
fn collect_outputs(scratch: &Scratch, case: &EvalCase, answer: &mut String) -> Result<Tree, Error> {
    let library = scratch.executor.library();
    let children = |folder: &Path| {
        let mut all = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        all.sort();
        all
    };
    let of_skills = children(&library.paths().outputs());
    let of_scripts = Vec::from_iter(of_skills.iter().flat_map(|folder| children(&folder.join("runs"))));
    let mut outputs = Tree::default();
    // Of two files with one name, the later is kept.
    for folder in of_scripts.iter().chain(&of_skills).map(AsRef::as_ref).chain([library.workspace()]) {
        *answer = answer.replace(&*folder.join("").to_string_lossy(), "");
        let nested = Vec::from_iter(of_skills.iter().any(|own| own == folder).then(|| "runs".into()));
        let Ok(bundle) = Bundle::open(folder, HiddenPaths::folders(nested)) else { continue };
        for file in if folder == library.workspace() { bundle.files_with_dot_names() } else { bundle.files() } {
            let unreadable =
                |error| Error::refused(ErrorCode::Unreadable, format!("the output `{}` {error}", file.path), "");
            let bytes = bundle.read(Path::new(&file.path), MAX_BYTES).map_err(unreadable)?;
            if case.files.0.get(&file.path).is_none_or(|given| given.bytes != bytes) {
                outputs.copy_in(&file.path, bytes, folder)?;
            }
        }
    }
    Ok(outputs)
}
