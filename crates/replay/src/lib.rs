//! Turns what a model did with tools into a skill that does it again with no model.
//!
//! A [`Recorder`] notes the calls of each turn, with their results and without their secrets. [`save`] shows one turn to a
//! model, which writes a script; `draft` makes the skill's files from that. The model is not trusted to have got it right:
//! `verify` replays the script against the recorded results, and then again with each argument and each result changed.
//! A draft that passes goes to `write_skill`, which asks the user.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod draft;
mod recording;
mod save;
mod secrets;
mod vary;
mod verify;

pub use recording::{RecordedTurn, Recorder, Recording};
pub use save::{SavedSkill, save};
