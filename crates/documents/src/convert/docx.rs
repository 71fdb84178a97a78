//! Converts a Word document to Markdown, with its headings, paragraphs, lists and tables.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::{Document, Node};

use super::limits::ConvertError;
use super::markdown_table::write_table;

pub(super) fn to_markdown(bytes: &[u8]) -> Result<String, ConvertError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut read_part = |name: &str| -> Result<String, ConvertError> {
        let mut text = String::new();
        archive.by_name(name)?.read_to_string(&mut text)?;
        Ok(text)
    };
    let body_xml = read_part("word/document.xml")?;
    let styles_xml = read_part("word/styles.xml").unwrap_or_default();
    let body = Document::parse(&body_xml)?;
    let styles = Document::parse(&styles_xml).ok();
    let levels: HashMap<&str, usize> = styles
        .iter()
        .flat_map(Document::descendants)
        .filter(|node| node.has_tag_name("style"))
        .filter_map(|style| Some((attribute(style, "styleId")?, style_level(style)?)))
        .collect();
    let mut out = String::new();
    for block in outermost(body.root(), &["p", "tbl"]) {
        if block.has_tag_name("tbl") {
            write_table(&mut out, table_rows(block).iter().map(Vec::as_slice));
            continue;
        }
        let text = text(block);
        let properties = child(block, "pPr");
        let style = properties.and_then(|properties| child_value(properties, "pStyle"));
        let level = properties
            .and_then(outline_level)
            .or_else(|| style.and_then(|id| levels.get(id).copied().or_else(|| named_level(id))));
        let is_list_item = properties.is_some_and(|properties| child(properties, "numPr").is_some());
        match level {
            _ if text.trim().is_empty() => {}
            Some(level) => out += &format!("{} {}\n\n", "#".repeat(level.min(6)), jineng_text::one_line(&text)),
            None => out += &format!("{}{}\n\n", if is_list_item { "- " } else { "" }, text.trim()),
        }
    }
    Ok(out)
}

/// Returns the heading level of a style, from its name or its outline level. The style's id is not reliable: it is
/// arbitrary, and the Chinese edition of Word uses plain numbers.
fn style_level(style: Node<'_, '_>) -> Option<usize> {
    child_value(style, "name").and_then(named_level).or_else(|| outline_level(child(style, "pPr")?))
}

/// Returns the heading level of a style with a name such as `Title` or `heading 2`.
fn named_level(name: &str) -> Option<usize> {
    match name.to_lowercase().as_str() {
        "title" => Some(1),
        name => name.strip_prefix("heading")?.trim().parse().ok().filter(|&level| level > 0),
    }
}

/// Returns the heading level that paragraph properties set. Word counts from 0, and uses 9 for body text.
fn outline_level(properties: Node<'_, '_>) -> Option<usize> {
    child_value(properties, "outlineLvl")?.parse::<usize>().ok().filter(|&level| level < 9).map(|level| level + 1)
}

/// Returns the text of a table's cells. A vertically merged cell is repeated in each of its rows, and a horizontally
/// merged cell is followed by empty cells.
fn table_rows(table: Node<'_, '_>) -> Vec<Vec<String>> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for row in outermost(table, &["tr"]) {
        let mut cells = Vec::new();
        for cell in outermost(row, &["tc"]) {
            let properties = child(cell, "tcPr");
            let merge = properties.and_then(|properties| child(properties, "vMerge"));
            let continues_merge = merge.is_some_and(|merge| attribute(merge, "val") != Some("restart"));
            let above = rows.last().and_then(|above| above.get(cells.len())).filter(|_| continues_merge);
            let content = match above {
                Some(above) => jineng_text::clip(above, 200).into_owned(),
                None => text(cell).trim().to_owned(),
            };
            cells.push(content);
            let span = properties.and_then(|properties| child_value(properties, "gridSpan")?.parse::<usize>().ok());
            cells.resize(cells.len() + span.unwrap_or(1).clamp(1, 64) - 1, String::new());
        }
        rows.push(cells);
    }
    rows
}

/// Returns the text of the runs below a node. Tracked deletions are in `delText` elements, so they are left out.
fn text(node: Node<'_, '_>) -> String {
    let in_run = |node: Node<'_, '_>| node.parent().is_some_and(|parent| parent.has_tag_name("r"));
    let parts = node.descendants().map(|node| match node.tag_name().name() {
        "t" => node.text().unwrap_or_default(),
        "tab" if in_run(node) => "\t",
        "br" | "cr" | "p" => "\n",
        _ => "",
    });
    parts.collect()
}

/// Returns the elements below `root` that have one of `names`, except those that are inside another such element.
fn outermost<'a, 'i>(root: Node<'a, 'i>, names: &[&str]) -> Vec<Node<'a, 'i>> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(root.children().rev());
    while let Some(node) = pending.pop() {
        if names.contains(&node.tag_name().name()) { found.push(node) } else { pending.extend(node.children().rev()) }
    }
    found
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|child| child.has_tag_name(name))
}

/// Returns the `val` attribute of the child element with this name.
fn child_value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(child(node, name)?, "val")
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}
