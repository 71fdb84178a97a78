//! `catalog` and `search`.

use jineng_library::catalog::{Catalog, Format, Request};
use jineng_library::{Entry, Found};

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
        let snapshot = self.snapshot();
        let query = query.map(|text| self.runtime.wish(&snapshot, text));
        snapshot.catalog(&Request { format, query, way_out, include, prefers_whole: self.view.is_some(), uses: &|_| 0 })
    }

    /// The best `limit` skills for a request.
    pub fn search(&self, request: &str, limit: usize) -> Found {
        let snapshot = self.snapshot();
        snapshot.search(self.runtime.wish(&snapshot, request), limit, self.caller)
    }
}
