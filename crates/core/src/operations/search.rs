//! `catalog` and `search`, which give the names and descriptions of skills.

use std::cell::LazyCell;
use std::sync::Arc;

use jineng_library::catalog::{Catalog, CatalogFormat, CatalogRequest};
use jineng_library::{Found, LessonIndex, SearchQuery, SkillEntry};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ReadSession;
use crate::learning::Speaker;

// The arguments of a search, as the CLI, HTTP and a model's tool all take them. This is not a doc comment, because
// those become part of the schema that a model reads.
#[allow(missing_docs)]
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SearchRequest {
    /// The user's request, or keywords. Empty lists every skill.
    pub query: String,
    /// Default 5.
    pub limit: Option<usize>,
}

impl SearchRequest {
    /// How many matches a search returns unless it is asked for another number.
    pub const DEFAULT_LIMIT: usize = 5;
    /// The most matches that one search returns. A larger limit is treated as this one.
    pub const MAX_LIMIT: usize = 10_000;

    /// Returns how many matches to give.
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(Self::DEFAULT_LIMIT).min(Self::MAX_LIMIT)
    }
}

impl ReadSession {
    /// Returns the standard's `<available_skills>` block, within `budget` tokens or the configured number.
    pub fn catalog(&self, query: Option<&str>, budget: Option<usize>) -> Catalog {
        let format = CatalogFormat::Standard(budget.unwrap_or(self.library.config().budget.catalog));
        self.catalog_as(format, query, "Find them with `jineng search TEXT`.")
    }

    /// Returns the catalog in this format. If skills are left out, `hint` tells the reader how to find them.
    pub fn catalog_as(&self, format: CatalogFormat, query: Option<&str>, hint: &str) -> Catalog {
        let snapshot = self.snapshot();
        let of_client = self.client.as_ref().map(|client| client.own_skills(self.library.paths())).unwrap_or_default();
        let include = &|entry: &SkillEntry| !of_client.contains(&entry.folder);
        let lessons = query.and_then(|_| self.lessons());
        let query =
            query.map(|text| SearchQuery { learned: lessons.as_deref(), ..self.library.query(&snapshot, text) });
        let recent = LazyCell::new(|| self.recent_uses());
        let uses = &|entry: &SkillEntry| (*recent).get(&entry.key).map_or(0, |uses| uses.count);
        // A session that is limited to a few skills was given them on purpose, so it should see all of them.
        let prefers_whole = self.has_view();
        snapshot.catalog(&CatalogRequest { format, query, way_out: hint, include, prefers_whole, uses })
    }

    /// Returns the best `limit` skills for a request, and records nothing.
    pub fn search(&self, request: &str, limit: usize) -> Found {
        let snapshot = self.snapshot();
        let lessons = self.lessons();
        let query = SearchQuery { learned: lessons.as_deref(), ..self.library.query(&snapshot, request) };
        snapshot.search(query, limit, self.caller)
    }

    /// Searches for a request that someone really has. A load that follows is taken as its answer, and a request for
    /// which nothing is found is stored for `jineng usage`.
    pub fn search_and_record(&self, request: &SearchRequest) -> Found {
        let found = self.search(&request.query, request.limit());
        self.record_search(Speaker::Model, &request.query, &found, request.limit());
        found
    }

    fn lessons(&self) -> Option<Arc<LessonIndex>> {
        self.library.lessons().index_for(self.conversation.requester())
    }
}
