//! The limit on how deeply the elements of a page are nested.

use crate::convert::limits::ConvertError;

/// The deepest nesting that is read. Converters are recursive, so they need a limit. Browsers use the same one.
pub const MAX_HTML_DEPTH: usize = 512;

pub(super) fn too_deep() -> ConvertError {
    format!("its elements are nested more than {MAX_HTML_DEPTH} deep; print it to PDF from a browser").into()
}

/// Estimates the depth by counting open tags, because even parsing a very deep page is slow. Elements that need no end
/// tag are not counted. A page that passes can still be too deep.
pub fn is_far_too_deep(html: &str) -> bool {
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
            // In a script, `a<b` is a comparison.
            && !open.last().is_some_and(|parent| parent.eq_ignore_ascii_case("script"))
            && !UNCLOSED.split(' ').any(|unclosed| unclosed.eq_ignore_ascii_case(name))
        {
            open.push(name);
        }
        open.len() > MAX_HTML_DEPTH * 4
    })
}

#[test]
fn comparisons_in_a_script_are_not_tags() {
    assert!(is_far_too_deep(&"<div>".repeat(3_000)));
    assert!(!is_far_too_deep(&format!("<script>{}</script>", "if(a<b&&c>d)e();".repeat(3_000))));
}
