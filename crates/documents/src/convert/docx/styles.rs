//! Finds the properties of a paragraph or a run, which may be set directly or inherited from a chain of styles.

use std::collections::HashMap;

use roxmltree::{Document, Node};

use super::xml::{attribute, child, child_number, child_value, switch};

/// The most styles in one chain. The limit also ends a chain that is a circle.
const MAX_CHAIN: usize = 16;

#[derive(Default)]
pub(super) struct WordStyles<'a, 'i> {
    by_id: HashMap<&'a str, Node<'a, 'i>>,
    default_paragraph: Option<&'a str>,
    defaults: Option<Node<'a, 'i>>,
}

impl<'a, 'i> WordStyles<'a, 'i> {
    pub fn new(document: Option<&'a Document<'i>>) -> Self {
        let mut styles = Self::default();
        for node in document.iter().flat_map(|document| document.descendants()) {
            if node.has_tag_name("rPrDefault") {
                styles.defaults = Some(node);
            } else if let Some(id) = attribute(node, "styleId") {
                styles.by_id.insert(id, node);
                if attribute(node, "type") == Some("paragraph")
                    && matches!(attribute(node, "default"), Some("1" | "true"))
                {
                    styles.default_paragraph = Some(id);
                }
            }
        }
        styles
    }

    fn chain(&self, id: Option<&'a str>) -> impl Iterator<Item = Node<'a, 'i>> {
        let find = |id: Option<&str>| self.by_id.get(id?).copied();
        std::iter::successors(find(id), move |style| find(child_value(*style, "basedOn"))).take(MAX_CHAIN)
    }

    pub fn style_id(&self, paragraph: Node<'a, 'i>) -> Option<&'a str> {
        child(paragraph, "pPr").and_then(|properties| child_value(properties, "pStyle")).or(self.default_paragraph)
    }

    /// Returns the paragraph's properties, from its own to those of its most general style.
    pub fn of_paragraph(&self, paragraph: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
        [paragraph].into_iter().chain(self.chain(self.style_id(paragraph))).filter_map(|node| child(node, "pPr"))
    }

    /// Returns the properties of a run in a paragraph, from its own to the document's defaults.
    pub fn of_run(&self, run: Node<'a, 'i>, paragraph: Node<'a, 'i>) -> RunProperties<'a, 'i> {
        let own_style = child(run, "rPr").and_then(|properties| child_value(properties, "rStyle"));
        let owners = [run].into_iter().chain(self.chain(own_style)).chain(self.chain(self.style_id(paragraph)));
        RunProperties(owners.chain(self.defaults).filter_map(|node| child(node, "rPr")).collect())
    }

    /// Returns the heading level that a paragraph's outline level or style gives it.
    ///
    /// A style's name is used before its id, which is arbitrary: the Chinese edition of Word uses plain numbers.
    pub fn heading_level(&self, paragraph: Node<'a, 'i>) -> Option<usize> {
        let id = self.style_id(paragraph);
        let named = || child_value(self.chain(id).next()?, "name").and_then(named_level);
        let outline = |properties: Node<'_, '_>| child_number(properties, "outlineLvl");
        // Word counts outline levels from 0, and uses 9 for body text.
        let level = |outline: usize| (outline < 9).then_some(outline + 1);
        match child(paragraph, "pPr").and_then(outline) {
            Some(own) => level(own),
            None => named()
                .or_else(|| self.of_paragraph(paragraph).find_map(outline).map_or_else(|| named_level(id?), level)),
        }
    }
}

pub(super) struct RunProperties<'a, 'i>(Vec<Node<'a, 'i>>);

impl<'a> RunProperties<'a, '_> {
    pub fn is_on(&self, name: &str) -> bool {
        self.0.iter().find_map(|properties| switch(*properties, name)).unwrap_or(false)
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find_map(|properties| child_value(*properties, name))
    }

    /// Returns the font size in points. The file gives it in half points.
    pub fn size(&self) -> f32 {
        self.value("sz").and_then(|size| size.parse::<f32>().ok()).map_or(10.0, |size| size / 2.0)
    }
}

/// Returns the heading level of a style with a name such as `Title` or `heading 2`.
fn named_level(name: &str) -> Option<usize> {
    match name.to_lowercase().as_str() {
        "title" => Some(1),
        name => name
            .strip_prefix("heading")
            .or(name.strip_prefix("标题"))?
            .trim()
            .parse()
            .ok()
            .filter(|level| (1..=9).contains(level)),
    }
}
