//! What a server keeps in the database for all its replicas: tokens, agents, uploaded skills and schedules.
//!
//! [`Hosting`] has one part for each of these, and their operations are an admin's. Each change is written to the
//! database first. Every process then reads it back into its own copy (`replica.rs`), which is what requests are answered
//! from. A [`Service`] does that in the background, and also runs the schedules that are due.
//!
//! A request with a token gets a [`Visitor`]. That is a session, limited to what the token may see and do, with the few
//! read-only operations that need this crate's state. It gives no access to an admin's operations.
//!
//! A chat and a schedule with a prompt need the agent, which is in a higher crate. It is passed in as a [`PromptRunner`].
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod agents;
mod hosting;
mod inspect;
mod name;
mod owner;
mod principal;
mod replica;
mod runner;
mod schedule;
mod service;
mod tokens;
mod uploads;
mod visitor;

pub use agents::{Agent, Agents};
pub use hosting::Hosting;
pub use inspect::SkillDetail;
pub use owner::OwnerSecret;
pub use principal::{Principal, Token, TokenScope};
pub use runner::{Chat, ChatAnswer, ChatEvent, ChatListener, PromptRunner};
pub use schedule::{
    PlanChange, Schedule, SchedulePlan, ScheduleProblem, ScheduleSkill, ScheduleState, Schedules, When,
};
pub use service::Service;
pub use tokens::Tokens;
pub use uploads::{MAX_UPLOAD, UploadReport, Uploads};
pub use visitor::Visitor;
