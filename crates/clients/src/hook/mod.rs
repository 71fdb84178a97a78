//! `hook`: answers a client's event.
//!
//! On a prompt, it names the skills that fit. After a tool call that loads a skill, it counts the use and learns from it.
//! Each event starts a new process, so what a conversation has been told is kept in the database between events.

mod event;
mod notice;
mod prompt;

use std::collections::BTreeSet;

pub use event::HookEvent;
use jiff::Timestamp;
use jineng_core::client::Client;
use jineng_core::learning::{LOCAL_USER, RequestTracker, Speaker};
use jineng_core::paths::short_digest;
use jineng_core::{Error, Library, ReadSession};
use jineng_library::{Caller, Decision, SkillEntry, Snapshot, is_informative};
pub(crate) use notice::names_in;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::event::HookEventKind;
use self::notice::Suggestion;
use self::prompt::{name_in_client, slash_command, typed_names};
use crate::calls::{Load, LoadMethod};

/// The most skills that are suggested for one prompt.
const MAX_SUGGESTIONS: usize = 12;
/// The confidence needed to suggest a built-in skill. The user did not choose those, so a prompt that only shares a word
/// with one is seldom meant for it.
const MIN_BUILT_IN_CONFIDENCE: f32 = 0.5;
/// The most that are suggested when the first is a sure match.
const MAX_SUGGESTIONS_IF_SURE: usize = 3;

/// What is stored about a conversation between its events.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct HookMemory {
    #[serde(rename = "trail")]
    tracker: RequestTracker,
    /// The keys of the skills that the model has been told about, or has loaded.
    #[serde(rename = "told")]
    suggested: BTreeSet<String>,
    /// The keys of the skills that came first in a notice, or that the model has loaded.
    #[serde(rename = "stressed")]
    suggested_first: BTreeSet<String>,
}

/// The work on one event.
struct EventHandler<'a> {
    library: &'a Library,
    snapshot: &'a Snapshot,
    event: &'a HookEvent,
    /// The id under which the conversation is stored. Without one, nothing is remembered about it.
    conversation: Option<String>,
    memory: HookMemory,
    is_dry_run: bool,
}

/// Returns the id under which a client's conversation is stored.
pub(crate) fn conversation_id(id: &str) -> String {
    short_digest([id.as_bytes()])
}

/// Calls `reply` with the answer to a client's event, if there is anything to say. It does that before it stores the
/// conversation, so that a busy database does not delay the answer. A dry run stores nothing.
pub fn answer_hook(
    library: &Library,
    event: &HookEvent,
    is_dry_run: bool,
    reply: impl FnOnce(Value),
) -> Result<(), Error> {
    let database = library.database();
    let conversation = event.conversation.as_deref().map(conversation_id);
    let stored = match &conversation {
        Some(id) => database.read(async |store| store.conversation(id).await)?,
        None => None,
    };
    let memory = stored.and_then(|stored| serde_json::from_str(&stored).ok()).unwrap_or_else(|| {
        let mut new = HookMemory::default();
        new.tracker.begin_turn();
        new
    });
    let mut handler = EventHandler { library, snapshot: &library.snapshot(), event, conversation, memory, is_dry_run };
    match &event.kind {
        HookEventKind::Prompt(prompt) => {
            if let Some(notice) = handler.on_prompt(prompt)? {
                reply(event.answer_with(&notice));
            }
        }
        HookEventKind::Loads(loads, call) => handler.on_loads(loads, call.as_deref())?,
        HookEventKind::Search => handler.memory.tracker.record_search(),
        HookEventKind::Reset => {
            handler.memory = HookMemory { tracker: handler.memory.tracker, ..HookMemory::default() }
        }
    }
    if let Some(id) = handler.conversation.filter(|_| !is_dry_run) {
        database.write(async |store| store.keep_conversation(&id, &json!(handler.memory).to_string()).await)?;
    }
    Ok(())
}

impl EventHandler<'_> {
    /// Records the prompt, and returns the notice for the model if there is one.
    fn on_prompt(&mut self, prompt: &str) -> Result<Option<String>, Error> {
        let snapshot = self.snapshot;
        let roots = Client::named(self.event.dialect.client, &self.library.config())?.roots(self.library.paths());
        let own_name = |entry: &SkillEntry| name_in_client(entry, &roots, snapshot);
        // The name must match exactly, so that `$DEBUG` is a variable even if there is a skill named `debug`.
        let is_named =
            |entry: &SkillEntry, name: &str| own_name(entry).is_some_and(|own| own == name || entry.skill.name == name);
        let typed = typed_names(prompt, self.event.dialect.sigil)
            .filter(|name| snapshot.get(name).is_some_and(|(entry, _)| is_named(entry, name)));
        let typed = Vec::from_iter(typed.map(|name| Load::named(name, LoadMethod::Typed)));
        // The request is stored with the conversation until a load answers it.
        let lessons = self.library.lessons();
        let request = if lessons.is_enabled() { lessons.redactor().clean(prompt) } else { String::new() };
        self.memory.tracker.record_request(Speaker::User, &request, Timestamp::now());
        if !typed.is_empty() {
            self.on_loads(&typed, None)?;
            return Ok(None);
        }
        if slash_command(prompt).is_some_and(|name| snapshot.get(name).is_none()) {
            self.memory.tracker.begin_turn();
            return Ok(None);
        }
        Ok(self.suggest(prompt, own_name))
    }

    /// Searches for the prompt, and returns a notice about the matches that the model has not been told about.
    fn suggest(&mut self, prompt: &str, own_name: impl Fn(&SkillEntry) -> Option<String>) -> Option<String> {
        let session = ReadSession::new(self.library, Caller::Model);
        let found = session.search(prompt, MAX_SUGGESTIONS);
        if found.decision == Decision::None {
            if !self.is_dry_run {
                session.record_unmatched(prompt);
            }
            return None;
        }
        let is_sure = found.decision == Decision::Activate;
        // A prompt such as "go ahead" asks for nothing new, whichever skills have those words.
        if !is_sure && !is_informative(prompt) {
            return None;
        }
        let matches = found.matches.iter().take(if is_sure { MAX_SUGGESTIONS_IF_SURE } else { MAX_SUGGESTIONS });
        let plausible = matches.enumerate().filter(|(rank, found)| *rank == 0 || found.is_plausible);
        let mut entries = Vec::from_iter(plausible.filter_map(|(_, found)| Some(&*self.snapshot.get(&found.name)?.0)));
        entries
            .retain(|entry| found.confidence >= MIN_BUILT_IN_CONFIDENCE || !self.snapshot.yields_to_user_skills(entry));
        let first = entries.first().copied()?;
        // A skill is suggested a second time only if it was one of many before, and is now the first.
        let is_newly_first = self.memory.suggested_first.insert(first.key.clone());
        if is_sure && !is_newly_first {
            return None;
        }
        entries.retain(|entry| !self.memory.suggested.contains(&entry.key) || is_newly_first && entry.key == first.key);
        let suggestions = Vec::from_iter(entries.iter().map(|&entry| Suggestion { entry, own_name: own_name(entry) }));
        let (text, shown) = notice::write(self.event.dialect, &suggestions, is_sure);
        self.memory.tracker.record_offers(entries[..shown].iter().map(|entry| entry.key.as_str()));
        // The skills that did not fit were unlikely, so they are not worth another notice if the request comes again.
        self.memory.suggested.extend(entries.iter().map(|entry| entry.key.clone()));
        (shown > 0).then_some(text)
    }

    /// Counts the loads of one call, and learns from the request before them.
    fn on_loads(&mut self, loads: &[Load], call: Option<&str>) -> Result<(), Error> {
        for load in loads.iter().filter(|_| !self.is_dry_run) {
            let Some(key) = load.key(self.snapshot) else { continue };
            let is_new = load.id_in_turn(&key, call).is_none_or(|id| self.memory.tracker.record_load(&id));
            if is_new && load.method != LoadMethod::Jineng {
                let conversation = self.conversation.as_deref().unwrap_or_default();
                self.library.database().write(async |store| store.count_use(&key, conversation).await)?;
            }
            self.library.lessons().store(LOCAL_USER, self.memory.tracker.take_lessons(&key, Timestamp::now()))?;
            self.memory.suggested.insert(key.clone());
            self.memory.suggested_first.insert(key);
        }
        Ok(())
    }
}
