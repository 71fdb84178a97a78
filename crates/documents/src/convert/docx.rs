//! A Word document: its headings, paragraphs, lists and tables.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::{Document, Node};

use super::{Cause, write_table};

pub(super) fn to_markdown(bytes: &[u8]) -> Result<String, Cause> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut part = |name: &str| -> Result<String, Cause> {
        let mut text = String::new();
        archive.by_name(name)?.read_to_string(&mut text)?;
        Ok(text)
    };
    let (body, styles) = (part("word/document.xml")?, part("word/styles.xml").unwrap_or_default());
    let (body, styles) = (Document::parse(&body)?, Document::parse(&styles).ok());
    let styles = styles.iter().flat_map(Document::descendants).filter(|node| node.has_tag_name("style"));
    let levels: HashMap<&str, usize> =
        styles.filter_map(|style| Some((attribute(style, "styleId")?, style_level(style)?))).collect();
    let mut out = String::new();
    for block in outermost(body.root(), &["p", "tbl"]) {
        if block.has_tag_name("tbl") {
            write_table(&mut out, table(block).iter().map(Vec::as_slice));
            continue;
        }
        let (text, properties) = (text(block), child(block, "pPr"));
        let style = properties.and_then(|properties| value(properties, "pStyle"));
        let level = properties
            .and_then(outline_level)
            .or_else(|| style.and_then(|id| levels.get(id).copied().or_else(|| named_level(id))));
        let is_item = properties.is_some_and(|properties| child(properties, "numPr").is_some());
        match level {
            _ if text.trim().is_empty() => {}
            Some(level) => out += &format!("{} {}\n\n", "#".repeat(level.min(6)), jineng_text::one_line(&text)),
            None => out += &format!("{}{}\n\n", if is_item { "- " } else { "" }, text.trim()),
        }
    }
    Ok(out)
}

/// A style's id is arbitrary, and a mere number in Chinese Word; its name and outline level are not.
fn style_level(style: Node<'_, '_>) -> Option<usize> {
    value(style, "name").and_then(named_level).or_else(|| outline_level(child(style, "pPr")?))
}

fn named_level(name: &str) -> Option<usize> {
    match name.to_lowercase().as_str() {
        "title" => Some(1),
        name => name.strip_prefix("heading")?.trim().parse().ok().filter(|&level| level > 0),
    }
}

/// Level 9 is body text.
fn outline_level(properties: Node<'_, '_>) -> Option<usize> {
    value(properties, "outlineLvl")?.parse::<usize>().ok().filter(|&level| level < 9).map(|level| level + 1)
}

fn table(table: Node<'_, '_>) -> Vec<Vec<String>> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for row in outermost(table, &["tr"]) {
        let mut cells = Vec::new();
        for cell in outermost(row, &["tc"]) {
            let properties = child(cell, "tcPr");
            let merge = properties.and_then(|properties| child(properties, "vMerge"));
            let continues = merge.is_some_and(|merge| attribute(merge, "val") != Some("restart"));
            let above = rows.last().and_then(|above| above.get(cells.len())).filter(|_| continues);
            cells.push(
                above.map_or_else(|| text(cell).trim().to_owned(), |above| jineng_text::clip(above, 200).into_owned()),
            );
            let span = properties.and_then(|properties| value(properties, "gridSpan")?.parse::<usize>().ok());
            cells.resize(cells.len() + span.unwrap_or(1).clamp(1, 64) - 1, String::new());
        }
        rows.push(cells);
    }
    rows
}

/// The text in the runs below a node. Text that a reviser deleted is in `delText`, and so is left out.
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

/// The elements below `root` with these names that are not inside one another.
fn outermost<'a, 'i>(root: Node<'a, 'i>, names: &[&str]) -> Vec<Node<'a, 'i>> {
    let (mut found, mut ahead) = (Vec::new(), Vec::from_iter(root.children().rev()));
    while let Some(node) = ahead.pop() {
        if names.contains(&node.tag_name().name()) { found.push(node) } else { ahead.extend(node.children().rev()) }
    }
    found
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(child(node, name)?, "val")
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}
