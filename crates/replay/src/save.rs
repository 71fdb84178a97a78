//! Has a model write a script for a turn until one passes, and offers that to the user.

use jineng_action::{Fault, Permission};
use jineng_agent::{ModelServer, ask_once, json_in};
use jineng_authoring::TestCase;
use jineng_core::Error;
use jineng_execution::{Executor, RunControl, RunSession};
use jineng_library::{Caller, Scanner};
use jineng_package::Tree;
use jineng_skill::{TargetDialect, name};
use jineng_text::ErrorCode;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::draft::{INSTRUCTIONS, ScriptDraft, prompt};
use crate::recording::RecordedTurn;
use crate::verify::Replay;

const ATTEMPTS: usize = 3;

/// A skill that was made from a turn.
#[derive(Debug, Serialize)]
pub struct SavedSkill {
    /// Its name.
    pub name: String,
    /// Its folder.
    pub path: String,
    /// The commands that grant it what it needs, run it and schedule it.
    pub commands: Vec<String>,
}

/// Makes a skill that repeats `turn`, if the user approves it. `show` is told of each attempt.
pub fn save(
    executor: &Executor,
    control: &RunControl,
    model: &ModelServer,
    name: &str,
    turn: &RecordedTurn,
    show: &dyn Fn(&str),
) -> Result<SavedSkill, Error> {
    let mut session = RunSession::new(executor, Caller::Model);
    session.control = control.clone();
    check_name(&session, name)?;
    turn.check()?;
    if control.approver.is_none() {
        let message = "a skill that a model has written needs your approval, and you cannot be asked here";
        return Err(Error::refused(
            ErrorCode::PermissionDenied,
            message,
            "run this at a terminal, without `--no-prompt`",
        ));
    }
    let files = write_until_it_passes(executor, &session, model, name, turn, show)?;
    let texts = files.0.into_iter().map(|(path, file)| (path, String::from_utf8_lossy(&file.bytes).into()));
    let arguments = json!({"name": name, "files": Map::<String, Value>::from_iter(texts)});
    let not_saved = |fault: Fault| match fault.is_denial() {
        true => Error::refused(fault.error_code(), "the skill was not saved", "save it again for a new draft"),
        false => Error::refused(fault.error_code(), fault.message, "save it again for a new draft"),
    };
    let written =
        executor.call_as_jineng(session.clone(), Permission::Manage, "write_skill", arguments).map_err(not_saved)?;
    let uses = [format!("jineng run {name}"), format!("jineng schedule add {name} --every 1d")];
    let commands = executor.permission_status(&session, name)?.command.into_iter().chain(uses).collect();
    Ok(SavedSkill { name: name.into(), path: written["path"].as_str().unwrap_or_default().into(), commands })
}

fn check_name(session: &RunSession, name: &str) -> Result<(), Error> {
    if !name::is_standard(name) || name::folder(name) != name {
        let message =
            if name.is_empty() { "the skill needs a name".into() } else { format!("`{name}` cannot name a skill") };
        return Err(Error::invalid(
            message,
            "use lowercase letters, digits and single hyphens, such as `morning-quote`",
        ));
    }
    match session.snapshot().get(name) {
        Some(_) => Err(Error::refused(
            ErrorCode::AlreadyExists,
            format!("a skill is named `{name}` already"),
            "choose another name",
        )),
        None => Ok(()),
    }
}

fn write_until_it_passes(
    executor: &Executor,
    session: &RunSession,
    model: &ModelServer,
    name: &str,
    turn: &RecordedTurn,
    show: &dyn Fn(&str),
) -> Result<Tree, Error> {
    let mut rejected = None;
    for attempt in 1..=ATTEMPTS {
        show(&format!("the model is writing the script (attempt {attempt} of {ATTEMPTS})"));
        let (reply, _) =
            ask_once(model.clone(), INSTRUCTIONS, prompt(turn, rejected.as_ref()), &session.control.cancellation)?;
        match json_in(&reply).and_then(|draft| tested_files(executor, session, name, turn, &draft)) {
            Ok(files) => return Ok(files),
            Err(flaw) => {
                show(&format!("rejected: {flaw}"));
                rejected = Some((reply, flaw));
            }
        }
    }
    let message = format!("none of {ATTEMPTS} scripts passed the replay, so nothing was saved");
    Err(Error::refused(
        ErrorCode::DraftRejected,
        message,
        "a step may need a model each time; else try a stronger model",
    ))
}

/// Returns the skill's files with a test of the recorded calls, or else what is wrong with the draft.
fn tested_files(
    executor: &Executor,
    session: &RunSession,
    name: &str,
    turn: &RecordedTurn,
    draft: &ScriptDraft,
) -> Result<Tree, String> {
    let mut files = draft.files(name, turn)?;
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let folder = scratch.path().join(name);
    files.write(&folder).map_err(|error| error.message)?;
    let entry =
        Scanner::default().scan(std::slice::from_ref(&folder)).entries.pop().ok_or("its SKILL.md cannot be read")?;
    let actor = executor.actor(&entry).map_err(|error| error.message().to_owned())?.into();
    let outcome = Replay { session, actor, turn, draft }.verify()?;

    let test = TestCase::recorded(draft.arguments.clone(), turn.started, &outcome);
    let test =
        Tree([("tests/recorded.json".into(), jineng_package::TreeFile::plain(format!("{:#}\n", json!(test))))].into());
    test.write(&folder).map_err(|error| error.message)?;
    files.0.extend(test.0);
    let report = jineng_authoring::check(&[&folder], TargetDialect::Jineng, &executor.tools().offline_toolkit());
    let diagnostics = report.map_err(|error| error.to_string())?.diagnostics;
    match diagnostics.iter().find(|found| found.is_error() || found.code == "secret") {
        Some(found) => {
            Err(format!("{}:{}: {}", found.path.file_name().unwrap_or_default().display(), found.line, found.message))
        }
        None => Ok(files),
    }
}
