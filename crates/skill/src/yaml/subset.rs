//! Finds the YAML that the standard's reference validator refuses, although it is valid.

use granit_parser::{Event, Parser, StructureStyle};

/// Returns the line of the first such feature, counted from 1, with its name and what to write instead.
pub(crate) fn first_unsupported(text: &str) -> Option<(usize, &'static str)> {
    Parser::new_from_str(text).map_while(Result::ok).find_map(|(event, span)| {
        let (is_flow, anchor, has_tag) = match event {
            Event::SequenceStart { style, anchor_id, tag, .. } | Event::MappingStart { style, anchor_id, tag, .. } => {
                (matches!(style, StructureStyle::Flow), anchor_id, tag.is_some())
            }
            Event::Scalar { anchor_id, tag, .. } => (false, anchor_id, tag.is_some()),
            _ => return None,
        };
        let feature = match (is_flow, anchor != 0 || has_tag) {
            (true, _) => "lists and maps in `[]` or `{}`; write one item on each line, or quote the value",
            (_, true) => "anchors and tags; write the value out",
            _ => return None,
        };
        Some((span.start.line(), feature))
    })
}
