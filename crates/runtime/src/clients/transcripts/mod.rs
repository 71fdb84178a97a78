//! `learn --from CLIENT`: counting the loads in a client's past conversations, and learning from their requests.
//!
//! A conversation is replayed through the same [`Trail`] that the hook uses, so both draw the same conclusions, and a
//! load that the hook has counted is not counted again.

mod formats;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jineng_library::Snapshot;
use jineng_store::StoredRequest;
use jineng_text::ErrorCode;
use serde::Serialize;
use serde_json::Value;

use self::formats::{FORMATS, Format, Source, Step};
use super::calls::Way;
use super::{hook, locate};
use crate::usage::{LOCAL_USER, Trail, Voice};
use crate::{Error, ErrorKind, Runtime};

/// Codex's transcripts are four folders down, and those of Claude Code's subagents as well.
const MAX_DEPTH: usize = 5;

/// What was found in a client's transcripts.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Imported {
    /// How many conversations were read.
    pub conversations: usize,
    /// How many loads were counted that had not been before.
    pub uses: usize,
    /// How many requests that led to a load were learned from.
    pub learned: usize,
    /// The files that could not be read, each with the cause.
    pub skipped: Vec<String>,
}

/// The reading of all of one client's conversations.
struct Reader<'a> {
    format: &'a Format,
    library: &'a Snapshot,
    /// The time of each load, by conversation and skill.
    loads: BTreeMap<(String, String), Vec<Timestamp>>,
    lessons: Vec<StoredRequest>,
    /// A conversation that is resumed or forked may begin with a copy of another. Each load's id, skill and time.
    seen: HashSet<(Option<String>, String, Timestamp)>,
}

impl Runtime {
    /// Reads a client's transcripts. It can be repeated, and counts nothing twice.
    pub fn learn_from(&self, client: &str, progress: &dyn Fn(&str)) -> Result<Imported, Error> {
        self.require_learning()?;
        let format =
            FORMATS.iter().find(|format| format.client == jineng_skill::name::key(client)).ok_or_else(|| {
                let known = Vec::from_iter(FORMATS.iter().map(|format| format.client)).join(", ");
                Error::invalid(
                    format!("jineng cannot read the transcripts of `{client}`"),
                    format!("use one of {known}"),
                )
            })?;
        let (Source::Files(place, _) | Source::Database(place, _)) = format.source;
        let place = locate(self.places(), place).unwrap_or_else(|| place.into());
        if !place.exists() {
            let message = format!("`{client}` has no transcripts at {}", place.display());
            return Err(Error::missing(
                ErrorCode::NoTranscripts,
                message,
                "use it for a while first, or set the variable that moves its folder",
            ));
        }
        let library = &self.snapshot();
        let mut reader = Reader { format, library, loads: BTreeMap::new(), lessons: Vec::new(), seen: HashSet::new() };
        let mut imported = match format.source {
            Source::Files(_, part) => reader.read_files(&place, part, progress),
            Source::Database(_, query) => reader.read_database(&place, query)?,
        };
        for ((conversation, skill), times) in &mut reader.loads {
            times.sort();
            imported.uses += self
                .equipment()
                .database
                .write(async |store| store.count_missing_uses(skill, conversation, times).await)?;
        }
        reader.lessons.sort_by_key(|lesson| lesson.asked_at);
        imported.learned = self.keep_requests(LOCAL_USER, reader.lessons)?;
        Ok(imported)
    }
}

impl Reader<'_> {
    fn read_files(&mut self, folder: &Path, part: &str, progress: &dyn Fn(&str)) -> Imported {
        let mut imported = Imported::default();
        let mut paths = files_below(folder, MAX_DEPTH);
        paths.retain(|path| path.strip_prefix(folder).is_ok_and(|below| below.to_string_lossy().contains(part)));
        for path in &paths {
            progress(&format!("reading conversation {} of {}", imported.conversations + 1, paths.len()));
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
                    imported.conversations += 1;
                }
                Err(error) => imported.skipped.push(format!("{}: {error}", path.display())),
            }
        }
        imported
    }

    fn read_database(&mut self, file: &Path, query: &'static str) -> Result<Imported, Error> {
        let rows = jineng_net::wait(jineng_store::read_foreign(file, query)).map_err(|error| {
            let message = format!("{} cannot be read: {error}", file.display());
            Error::new(
                ErrorKind::Refused,
                ErrorCode::Unreadable,
                message,
                "this version of the client may store its conversations in another way",
            )
        })?;
        let mut imported = Imported::default();
        for conversation in rows.chunk_by(|a, b| a.0 == b.0) {
            let lines = conversation.iter().filter_map(|(_, line)| serde_json::from_str(line).ok());
            self.replay(&conversation[0].0, Timestamp::now(), lines);
            imported.conversations += 1;
        }
        Ok(imported)
    }

    /// `id` and `time` stand in for those that the lines do not give.
    fn replay(&mut self, id: &str, mut time: Timestamp, lines: impl Iterator<Item = Value>) {
        let (mut trail, mut calls, mut own_id) = (Trail::default(), HashSet::new(), None);
        trail.begin_turn();
        let mut lines = lines.enumerate().peekable();
        while let Some((number, line)) = lines.next() {
            let failed = Vec::from_iter(lines.peek().into_iter().flat_map(|(_, next)| formats::failed_calls(next)));
            let stated = line["timestamp"].as_str().and_then(|text| text.parse().ok());
            let stated = stated.or_else(|| Timestamp::from_millisecond(line["timestamp"].as_i64()?).ok());
            time = stated.unwrap_or(time);
            let of_codex = line["payload"]["id"].as_str().filter(|_| line["type"] == "session_meta");
            own_id = own_id.or_else(|| line["sessionId"].as_str().or(of_codex).map(hook::conversation_id));
            each_text(&line, &mut |text| trail.offer(hook::names_in(text)));
            for step in (self.format.read)(&line) {
                let (load, call) = match step {
                    Step::Prompt(text) => {
                        trail.hear(Voice::User, &text, [].into_iter(), time);
                        continue;
                    }
                    Step::Search => {
                        trail.note_search();
                        continue;
                    }
                    Step::Load(_, Some(call)) if failed.contains(&call.as_str()) => continue,
                    Step::Load(load, call) => (load, call),
                };
                let Some(key) = load.key(self.library) else {
                    if load.way == Way::Typed {
                        trail.begin_turn();
                    }
                    continue;
                };
                let is_repeated = !calls.insert((call.clone().unwrap_or_else(|| number.to_string()), key.clone()));
                if is_repeated || stated.is_some() && !self.seen.insert((call.clone(), key.clone(), time)) {
                    continue;
                }
                self.lessons.extend(trail.answer(&key, time));
                if load.way != Way::Jineng
                    && load.mark(&key, call.as_deref()).is_none_or(|mark| trail.is_new_load(&mark))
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

/// The JSON Lines files, in order.
fn files_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    let files = paths.into_iter().flat_map(|path| match path.is_dir() {
        true if depth > 0 => files_below(&path, depth - 1),
        _ => Vec::from_iter(Some(path).filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))),
    });
    files.collect()
}
