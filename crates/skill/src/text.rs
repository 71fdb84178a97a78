//! The text of a skill's entry file, which a large library keeps out of memory until it is needed.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

/// A place outside memory that holds the text of one entry file.
pub trait StoredText: Debug + Send + Sync {
    /// Returns exactly the text that was stored, or `None` if it has been lost.
    fn read(&self) -> Option<String>;
}

#[derive(Debug, Clone, Default)]
pub(crate) struct SkillText {
    held: OnceLock<String>,
    stored: Option<Arc<dyn StoredText>>,
}

impl SkillText {
    pub fn held(text: String) -> Self {
        Self { held: text.into(), stored: None }
    }

    pub fn stored(place: Arc<dyn StoredText>) -> Self {
        Self { held: OnceLock::new(), stored: Some(place) }
    }

    /// Returns the text, and keeps it in memory from now on.
    pub fn get(&self) -> &str {
        self.held.get_or_init(|| self.stored.as_ref().and_then(|stored| stored.read()).unwrap_or_default())
    }

    /// Returns the text without keeping it.
    pub fn peek(&self) -> Option<Cow<'_, str>> {
        match (self.held.get(), &self.stored) {
            (None, Some(stored)) => stored.read().map(Cow::Owned),
            _ => Some(self.get().into()),
        }
    }
}

impl PartialEq for SkillText {
    fn eq(&self, other: &Self) -> bool {
        self.peek() == other.peek()
    }
}
