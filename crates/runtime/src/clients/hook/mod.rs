//! `hook`: answering a client's event.
//!
//! On a prompt it names the skills that fit. After a tool call that loads one, it counts that, and learns from it. Each
//! event starts a new process, so what a conversation has been told is kept in the database in between.

mod event;
mod notice;

use std::collections::BTreeSet;

pub use event::HookEvent;
use jiff::Timestamp;
use jineng_library::{Entry, Snapshot, is_telling};
pub(super) use notice::names_in;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::event::Kind;
use self::notice::Offer;
use super::Client;
use super::calls::{Load, Way};
use crate::places::digest;
use crate::usage::{Trail, Voice};
use crate::{Caller, Decision, Error, Identity, Runtime, Session};

/// How many skills are named at most, and how many when the first is a sure match.
const MAX_OFFERS: usize = 12;
const MAX_BESIDE_SURE: usize = 3;

/// What is kept of a conversation between its events.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    trail: Trail,
    /// The keys of the skills that the model has been told of, or has loaded.
    told: BTreeSet<String>,
    /// Those of them that it was told of first in a list, or has loaded.
    stressed: BTreeSet<String>,
}

/// The work on one event.
struct Hook<'a> {
    session: Session,
    library: &'a Snapshot,
    event: &'a HookEvent,
    /// The id under which the conversation is stored. Without one, nothing is remembered of it.
    conversation: Option<String>,
    state: State,
    is_trial: bool,
}

/// The id under which a client's conversation is stored.
pub(super) fn conversation_id(id: &str) -> String {
    digest([id.as_bytes()])
}

impl Runtime {
    /// Gives `reply` the answer to a client's event, if there is anything to say. That comes before what is recorded, so
    /// that a busy database does not hold it up. A trial records nothing.
    pub fn answer_hook(&self, event: &HookEvent, is_trial: bool, reply: impl FnOnce(Value)) -> Result<(), Error> {
        let database = &self.equipment().database;
        let conversation = event.conversation.as_deref().map(conversation_id);
        let stored = match &conversation {
            Some(id) => database.read(async |store| store.conversation(id).await)?,
            None => None,
        };
        let state = stored.and_then(|stored| serde_json::from_str(&stored).ok()).unwrap_or_else(|| {
            let mut new = State::default();
            new.trail.begin_turn();
            new
        });
        let session = self.session(Caller::Model, Identity::default());
        let mut hook = Hook { session, library: &self.snapshot(), event, conversation, state, is_trial };
        let context = match &event.kind {
            Kind::Prompt(prompt) => hook.prompt(prompt)?,
            Kind::Loads(loads, call) => hook.loads(loads, call.as_deref()).map(|()| None)?,
            Kind::Search => {
                hook.state.trail.note_search();
                None
            }
            Kind::Reset => {
                hook.state = State { trail: hook.state.trail, ..State::default() };
                None
            }
        };
        if let Some(context) = context {
            reply(event.adding(&context));
        }
        if let Some(id) = hook.conversation.filter(|_| !is_trial) {
            database.write(async |store| store.keep_conversation(&id, &json!(hook.state).to_string()).await)?;
        }
        Ok(())
    }
}

impl Hook<'_> {
    fn prompt(&mut self, prompt: &str) -> Result<Option<String>, Error> {
        let runtime = self.session.runtime.clone();
        let client = Client::named(self.event.dialect.client, &runtime.config())?;
        let roots = client.roots(runtime.places());
        let own_name = |entry: &Entry| own_name(entry, &roots, self.library);
        // `$DEBUG` is a variable, even beside a skill named `debug`.
        let is_named =
            |entry: &Entry, name: &str| own_name(entry).is_some_and(|own| own == name || entry.skill.name == name);
        let typed = typed_names(prompt, self.event.dialect.sigil)
            .filter(|name| self.library.get(name).is_some_and(|(entry, _)| is_named(entry, name)));
        let typed = Vec::from_iter(typed.map(|name| Load::named(name, Way::Typed)));
        // The request is stored with the conversation until a load answers it.
        let request = if runtime.is_learning() { runtime.redactor().clean(prompt) } else { String::new() };
        self.state.trail.hear(Voice::User, &request, [].into_iter(), Timestamp::now());
        if !typed.is_empty() {
            return self.loads(&typed, None).map(|()| None);
        }
        if command_name(prompt).is_some_and(|name| self.library.get(name).is_none()) {
            self.state.trail.begin_turn();
            return Ok(None);
        }

        let found = self.session.search(prompt, MAX_OFFERS);
        if found.decision == Decision::None {
            if !self.is_trial {
                self.session.note_unmatched(prompt);
            }
            return Ok(None);
        }
        let is_sure = found.decision == Decision::Activate;
        // "Go ahead" asks for nothing new, whichever skills have those words.
        if !is_sure && !is_telling(prompt) {
            return Ok(None);
        }
        let matches = found.matches.iter().take(if is_sure { MAX_BESIDE_SURE } else { MAX_OFFERS });
        let plausible = matches.enumerate().filter(|(place, found)| *place == 0 || found.is_plausible);
        let mut entries = Vec::from_iter(plausible.filter_map(|(_, found)| Some(&*self.library.get(&found.name)?.0)));
        let Some(first) = entries.first().copied() else { return Ok(None) };
        // That a skill which was one of a dozen is now the first is news. Nothing else is said twice.
        let is_news = self.state.stressed.insert(first.key.clone());
        if is_sure && !is_news {
            return Ok(None);
        }
        entries.retain(|entry| !self.state.told.contains(&entry.key) || is_news && entry.key == first.key);
        let offers = Vec::from_iter(entries.into_iter().map(|entry| Offer { entry, own_name: own_name(entry) }));
        let (text, shown) = notice::write(self.event.dialect, &offers, is_sure);
        let keys = || offers[..shown].iter().map(|offer| offer.entry.key.as_str());
        self.state.trail.offer(keys());
        // What did not fit was unlikely, and is not worth a notice of its own if the request comes again.
        self.state.told.extend(offers.iter().map(|offer| offer.entry.key.clone()));
        Ok((shown > 0).then_some(text))
    }

    fn loads(&mut self, loads: &[Load], call: Option<&str>) -> Result<(), Error> {
        let runtime = &self.session.runtime;
        for load in loads.iter().filter(|_| !self.is_trial) {
            let Some(key) = load.key(self.library) else { continue };
            let is_new = load.mark(&key, call).is_none_or(|mark| self.state.trail.is_new_load(&mark));
            if is_new && load.way != Way::Jineng {
                let conversation = self.conversation.as_deref().unwrap_or_default();
                runtime.equipment().database.write(async |store| store.count_use(&key, conversation).await)?;
            }
            runtime.keep_requests(&self.session.asker, self.state.trail.answer(&key, Timestamp::now()))?;
            self.state.told.insert(key.clone());
            self.state.stressed.insert(key);
        }
        Ok(())
    }
}

/// The name by which the client knows the skill, if it is in one of the client's `roots` under its own name.
fn own_name(entry: &Entry, roots: &[std::path::PathBuf], library: &Snapshot) -> Option<String> {
    let folder = entry
        .path
        .parent()?
        .file_name()?
        .to_str()
        .filter(|folder| jineng_skill::name::key(folder) == entry.own_key())?;
    let is_it = |path: &std::path::Path| dunce::canonicalize(path).is_ok_and(|real| real == entry.folder);
    let is_own = roots.iter().any(|root| is_it(&root.join(folder)) || is_it(root));
    let prefix = library.namespace_of(entry).map(|namespace| format!("{}:", namespace.prefix));
    is_own.then(|| prefix.unwrap_or_default() + folder)
}

/// The name in a prompt that is a slash command. A path is none.
fn command_name(prompt: &str) -> Option<&str> {
    prompt.strip_prefix('/')?.split_whitespace().next().filter(|name| !name.contains(['/', '.']))
}

/// What may be the names of skills that the client loads for this prompt: `/name` at its start, or `$name` anywhere.
fn typed_names(prompt: &str, sigil: char) -> impl Iterator<Item = &str> {
    let anywhere = prompt.split('$').skip(1).filter(move |_| sigil == '$');
    let names =
        anywhere.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next());
    names.chain(command_name(prompt).filter(|_| sigil == '/'))
}
