//! Converts a web page to Markdown.

use jineng_action::Fault;

/// How deeply elements may be nested. The converter is recursive, so it needs a limit. Browsers use the same one.
const MAX_DEPTH: usize = 512;

pub(super) fn markdown(html: &str) -> Result<String, Fault> {
    let unreadable =
        |cause: String| Fault::failed(format!("the page cannot be converted: {cause}"), "fetch it with http_request");
    let too_deep = || unreadable(format!("it is nested more than {MAX_DEPTH} deep"));
    if looks_too_deep(html) {
        return Err(too_deep());
    }
    let skipped = vec!["script", "style", "noscript", "svg", "template", "iframe", "nav"];
    let converter = htmd::HtmlToMarkdown::builder().skip_tags(skipped).build();
    let tree = converter.html_to_tree(html).map_err(|error| unreadable(error.to_string()))?;
    let mut pending = vec![(tree.root(), 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        pending.extend(node.next_sibling().map(|next| (next, depth)));
        pending.extend(node.first_child().map(|child| (child, depth + 1)));
    }
    converter.convert(&tree).map_err(|error| unreadable(error.to_string()))
}

/// Estimates the depth by counting open tags, because even parsing a very deep page is slow. Elements that need no end
/// tag are not counted.
fn looks_too_deep(html: &str) -> bool {
    const UNCLOSED: &str =
        "a area base br col dd dt embed hr img input li link meta option p source td th tr track wbr";
    let mut open: Vec<&str> = Vec::new();
    html.split('<').skip(1).any(|tag| {
        let (is_end, rest) = tag.strip_prefix('/').map_or((false, tag), |rest| (true, rest));
        let name = rest.split(|c: char| c.is_whitespace() || "/>".contains(c)).next().unwrap_or_default();
        // A self-closing tag such as `<path/>` closes its element only inside SVG or MathML.
        let is_in_svg_or_math = || open.iter().chain([&name]).any(|ancestor| ["svg", "math"].contains(ancestor));
        let is_empty = rest.split_once('>').is_none_or(|(inside, _)| inside.ends_with('/') && is_in_svg_or_math());
        if is_end {
            open.truncate(open.iter().rposition(|ancestor| ancestor.eq_ignore_ascii_case(name)).unwrap_or(open.len()));
        } else if name.starts_with(char::is_alphabetic)
            && !is_empty
            && !UNCLOSED.split(' ').any(|unclosed| unclosed.eq_ignore_ascii_case(name))
        {
            open.push(name);
        }
        open.len() > MAX_DEPTH
    })
}

#[test]
fn a_deep_page_is_refused_however_its_tags_are_written() {
    for tags in ["<div>", "<span/>", "<dd><li>", "<span><div></span>"] {
        assert!(markdown(&tags.repeat(2_000)).is_err_and(|fault| fault.message.contains("nested")), "{tags}");
    }
    let wide = format!("<svg>{}</svg>{}", "<path/>".repeat(2_000), "<p>窑<br/>".repeat(2_000));
    assert_eq!(markdown(&wide).map(|text| text.matches('窑').count()), Ok(2_000));
}
