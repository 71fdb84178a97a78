//! Markdown from a skill or a model, made safe to show.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Renders Markdown as HTML that is safe to show. HTML in it is escaped, images are dropped, and only http and https
/// links are kept.
pub(super) fn render(markdown: &str) -> String {
    let mut is_linked = Vec::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(
        |event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
            Event::Start(Tag::Link { ref dest_url, .. }) => {
                is_linked.push(dest_url.starts_with("https://") || dest_url.starts_with("http://"));
                is_linked.last().copied()?.then_some(event)
            }
            Event::End(TagEnd::Link) => is_linked.pop()?.then_some(event),
            other => Some(other),
        },
    );
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}
