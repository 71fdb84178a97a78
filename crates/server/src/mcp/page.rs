//! Paging. A cursor is the last key served, so a reload between pages repeats and skips nothing.

use rmcp::model::PaginatedRequestParams;

/// Some clients give up after a few dozen pages, so a page is large.
const SIZE: usize = 250;

pub(super) fn cursor(request: Option<PaginatedRequestParams>) -> Option<String> {
    request?.cursor
}

/// Returns the items after `cursor`, and the next cursor. `sorted` must be sorted by `key`.
pub(super) fn after<T>(
    sorted: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> &str,
    cursor: Option<String>,
) -> (Vec<T>, Option<String>) {
    let mut rest = sorted.into_iter().skip_while(|item| cursor.as_deref().is_some_and(|cursor| key(item) <= cursor));
    let page: Vec<T> = rest.by_ref().take(SIZE).collect();
    let next = rest.next().and(page.last()).map(|last| key(last).to_owned());
    (page, next)
}
