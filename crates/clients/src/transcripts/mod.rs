//! `learn --from CLIENT`: counts the loads in a client's past conversations, and learns from their requests.
//!
//! A conversation is replayed through the same [`RequestTracker`] that the hook uses, so both draw the same conclusions,
//! and a load that the hook has counted is not counted again.

mod formats;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jineng_core::client::locate;
use jineng_core::learning::{LOCAL_USER, RequestTracker, Speaker};
use jineng_core::{Error, Library};
use jineng_library::Snapshot;
use jineng_store::StoredRequest;
use jineng_text::ErrorCode;
use serde::Serialize;
use serde_json::Value;

use self::formats::{FORMATS, TranscriptEvent, TranscriptFormat, TranscriptSource};
use crate::calls::LoadMethod;
use crate::hook;

/// How deep to look. Codex's transcripts are four folders down, and so are those of Claude Code's subagents.
const MAX_DEPTH: usize = 5;

/// What was found in a client's transcripts.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ImportReport {
    /// How many conversations were read.
    pub conversations: usize,
    /// How many loads were counted that had not been before.
    pub uses: usize,
    /// How many requests that led to a load were learned from.
    pub learned: usize,
    /// The files that could not be read, each with the cause.
    pub skipped: Vec<String>,
}

/// Collects the loads and lessons from all of one client's conversations.
struct TranscriptReader<'a> {
    format: &'a TranscriptFormat,
    snapshot: &'a Snapshot,
    /// The time of each load, by conversation and skill.
    loads: BTreeMap<(String, String), Vec<Timestamp>>,
    lessons: Vec<StoredRequest>,
    /// The call id, skill and time of each load so far. A resumed or forked conversation may begin with a copy of another.
    seen: HashSet<(Option<String>, String, Timestamp)>,
}

/// Reads a client's transcripts. It can be repeated, and counts nothing twice.
pub fn learn_from(library: &Library, client: &str, progress: &dyn Fn(&str)) -> Result<ImportReport, Error> {
    library.lessons().require_enabled()?;
    let format = FORMATS.iter().find(|format| format.client == jineng_skill::name::key(client)).ok_or_else(|| {
        let known = Vec::from_iter(FORMATS.iter().map(|format| format.client)).join(", ");
        Error::invalid(format!("jineng cannot read the transcripts of `{client}`"), format!("use one of {known}"))
    })?;
    let (TranscriptSource::Files(path, _) | TranscriptSource::Database(path, _)) = format.source;
    let path = locate(library.paths(), path).unwrap_or_else(|| path.into());
    if !path.exists() {
        let message = format!("`{client}` has no transcripts at {}", path.display());
        let hint = "use it for a while first, or set the variable that moves its folder";
        return Err(Error::not_found(ErrorCode::NoTranscripts, message, hint));
    }
    let snapshot = &library.snapshot();
    let mut reader =
        TranscriptReader { format, snapshot, loads: BTreeMap::new(), lessons: Vec::new(), seen: HashSet::new() };
    let mut report = match format.source {
        TranscriptSource::Files(_, part) => reader.read_files(&path, part, progress),
        TranscriptSource::Database(_, query) => reader.read_database(&path, query)?,
    };
    for ((conversation, skill), times) in &mut reader.loads {
        times.sort();
        report.uses +=
            library.database().write(async |store| store.count_missing_uses(skill, conversation, times).await)?;
    }
    reader.lessons.sort_by_key(|lesson| lesson.asked_at);
    report.learned = library.lessons().store(LOCAL_USER, reader.lessons)?;
    Ok(report)
}

impl TranscriptReader<'_> {
    fn read_files(&mut self, folder: &Path, part: &str, progress: &dyn Fn(&str)) -> ImportReport {
        let mut report = ImportReport::default();
        let mut paths = files_below(folder, MAX_DEPTH);
        paths.retain(|path| path.strip_prefix(folder).is_ok_and(|below| below.to_string_lossy().contains(part)));
        for path in &paths {
            progress(&format!("reading conversation {} of {}", report.conversations + 1, paths.len()));
            match File::open(path).and_then(|file| Ok((file.metadata()?.modified()?, file))) {
                Ok((modified, file)) => {
                    // A client that is running, or was killed, leaves half a line at the end.
                    let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
                    let lines = lines.filter_map(|line| jineng_text::parse_json(&line).ok());
                    self.replay(
                        &path.file_stem().unwrap_or_default().to_string_lossy(),
                        modified.try_into().unwrap_or_default(),
                        lines,
                    );
                    report.conversations += 1;
                }
                Err(error) => report.skipped.push(format!("{}: {error}", path.display())),
            }
        }
        report
    }

    fn read_database(&mut self, file: &Path, query: &'static str) -> Result<ImportReport, Error> {
        let rows = jineng_net::wait(jineng_store::read_foreign(file, query)).map_err(|error| {
            let message = format!("{} cannot be read: {error}", file.display());
            let hint = "this version of the client may store its conversations in another way";
            Error::refused(ErrorCode::Unreadable, message, hint)
        })?;
        let mut report = ImportReport::default();
        for conversation in rows.chunk_by(|a, b| a.0 == b.0) {
            let lines = conversation.iter().filter_map(|(_, line)| serde_json::from_str(line).ok());
            self.replay(&conversation[0].0, Timestamp::now(), lines);
            report.conversations += 1;
        }
        Ok(report)
    }

    /// Replays one conversation. `id` and `time` are used if its lines do not give their own.
    fn replay(&mut self, id: &str, mut time: Timestamp, lines: impl Iterator<Item = Value>) {
        let mut tracker = RequestTracker::default();
        let mut calls = HashSet::new();
        let mut own_id = None;
        tracker.begin_turn();
        let mut lines = lines.enumerate().peekable();
        while let Some((number, line)) = lines.next() {
            let failed = Vec::from_iter(lines.peek().into_iter().flat_map(|(_, next)| formats::failed_calls(next)));
            let stated = line["timestamp"].as_str().and_then(|text| text.parse().ok());
            let stated = stated.or_else(|| Timestamp::from_millisecond(line["timestamp"].as_i64()?).ok());
            time = stated.unwrap_or(time);
            let of_codex = line["payload"]["id"].as_str().filter(|_| line["type"] == "session_meta");
            own_id = own_id.or_else(|| line["sessionId"].as_str().or(of_codex).map(hook::conversation_id));
            each_text(&line, &mut |text| tracker.record_offers(hook::names_in(text)));
            for event in (self.format.read)(&line) {
                let (load, call) = match event {
                    TranscriptEvent::Prompt(text) => {
                        tracker.record_request(Speaker::User, &text, time);
                        continue;
                    }
                    TranscriptEvent::Search => {
                        tracker.record_search();
                        continue;
                    }
                    TranscriptEvent::Load(_, Some(call)) if failed.contains(&call.as_str()) => continue,
                    TranscriptEvent::Load(load, call) => (load, call),
                };
                let Some(key) = load.key(self.snapshot) else {
                    if load.method == LoadMethod::Typed {
                        tracker.begin_turn();
                    }
                    continue;
                };
                let is_repeated = !calls.insert((call.clone().unwrap_or_else(|| number.to_string()), key.clone()));
                if is_repeated || stated.is_some() && !self.seen.insert((call.clone(), key.clone(), time)) {
                    continue;
                }
                self.lessons.extend(tracker.take_lessons(&key, time));
                if load.method != LoadMethod::Jineng
                    && load.id_in_turn(&key, call.as_deref()).is_none_or(|id| tracker.record_load(&id))
                {
                    let conversation = own_id.clone().unwrap_or_else(|| hook::conversation_id(id));
                    self.loads.entry((conversation, key)).or_default().push(time);
                }
            }
        }
    }
}

fn each_text(value: &Value, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| each_text(field, visit)),
        _ => {}
    }
}

/// Returns the JSON Lines files below a folder, sorted by path.
fn files_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    let files = paths.into_iter().flat_map(|path| match path.is_dir() {
        true if depth > 0 => files_below(&path, depth - 1),
        _ => Vec::from_iter(Some(path).filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))),
    });
    files.collect()
}
