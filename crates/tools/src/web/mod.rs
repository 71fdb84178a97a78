//! The tools that use the web. They send their requests through [`jineng_action::http`], which checks each redirect.

pub(crate) mod config;
pub(crate) mod fetch;
mod html;
pub(crate) mod request;
pub(crate) mod search;
