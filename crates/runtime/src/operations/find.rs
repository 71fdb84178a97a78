//! `catalog` and `search`.

use std::cell::LazyCell;
use std::sync::Arc;

use jineng_library::catalog::{Catalog, Format, Request};
use jineng_library::{Entry, Found, Learned, Wish};

use crate::Session;

impl Session {
    /// The standard's `<available_skills>` block, within `budget` tokens or the configured number.
    pub fn catalog(&self, query: Option<&str>, budget: Option<usize>) -> Catalog {
        let format = Format::Standard(budget.unwrap_or(self.runtime.config().budget.catalog));
        self.catalog_as(format, query, "Find them with `jineng search TEXT`.")
    }

    pub(crate) fn catalog_as(&self, format: Format, query: Option<&str>, way_out: &str) -> Catalog {
        let clients_own =
            self.client.as_ref().map(|client| client.own_skills(self.runtime.places())).unwrap_or_default();
        let include = &|entry: &Entry| !clients_own.contains(&entry.folder);
        let (snapshot, learned) = (self.snapshot(), query.and_then(|_| self.learned()));
        let query = query.map(|text| Wish { learned: learned.as_deref(), ..self.runtime.wish(&snapshot, text) });
        let recent = LazyCell::new(|| self.recent_uses());
        let uses = &|entry: &Entry| (*recent).get(&entry.key).map_or(0, |uses| uses.count);
        // Whoever is held to a few skills has them for a reason, and must be shown them all.
        let prefers_whole = self.view.is_some();
        snapshot.catalog(&Request { format, query, way_out, include, prefers_whole, uses })
    }

    /// The best `limit` skills for a request.
    pub fn search(&self, request: &str, limit: usize) -> Found {
        let (snapshot, learned) = (self.snapshot(), self.learned());
        let wish = Wish { learned: learned.as_deref(), ..self.runtime.wish(&snapshot, request) };
        snapshot.search(wish, limit, self.caller)
    }

    fn learned(&self) -> Option<Arc<Learned>> {
        self.runtime.memory().of(&self.runtime, &self.asker)
    }
}
