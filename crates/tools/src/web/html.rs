//! Converts a web page to Markdown.

use jineng_action::Fault;
use jineng_documents::{MAX_HTML_DEPTH, is_far_too_deep};

pub(super) fn markdown(html: &str) -> Result<String, Fault> {
    let unreadable =
        |cause: String| Fault::failed(format!("the page cannot be converted: {cause}"), "fetch it with http_request");
    let too_deep = || unreadable(format!("it is nested more than {MAX_HTML_DEPTH} deep"));
    if is_far_too_deep(html) {
        return Err(too_deep());
    }
    let skipped = vec!["script", "style", "noscript", "svg", "template", "iframe", "nav"];
    let converter = htmd::HtmlToMarkdown::builder().skip_tags(skipped).build();
    let tree = converter.html_to_tree(html).map_err(|error| unreadable(error.to_string()))?;
    let mut pending = vec![(tree.root(), 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > MAX_HTML_DEPTH {
            return Err(too_deep());
        }
        pending.extend(node.next_sibling().map(|next| (next, depth)));
        pending.extend(node.first_child().map(|child| (child, depth + 1)));
    }
    converter.convert(&tree).map_err(|error| unreadable(error.to_string()))
}

#[test]
fn a_deep_page_is_refused_however_its_tags_are_written() {
    for tags in ["<div>", "<span/>", "<dd><li>", "<span><div></span>"] {
        assert!(markdown(&tags.repeat(2_000)).is_err_and(|fault| fault.message.contains("nested")), "{tags}");
    }
    let wide = format!("<svg>{}</svg>{}", "<path/>".repeat(2_000), "<p>窑<br/>".repeat(2_000));
    assert_eq!(markdown(&wide).map(|text| text.matches('窑').count()), Ok(2_000));
}
