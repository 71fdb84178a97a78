//! Works out the automatic numbers of paragraphs, such as `第三条` and `1.2.3`, which the file does not store.

use std::collections::{HashMap, HashSet};

use roxmltree::{Document, Node};

use super::numerals::numeral;
use super::styles::WordStyles;
use super::xml::{attribute, child, child_number, child_value, switch};

const LEVELS: usize = 9;

/// The lists of a document, and how far each has counted.
#[derive(Default)]
pub(super) struct Numbering<'a, 'i> {
    /// The lists that paragraphs name. Each refers to a definition, and may override some of its levels.
    lists: HashMap<&'a str, Node<'a, 'i>>,
    definitions: HashMap<&'a str, Node<'a, 'i>>,
    /// The last number at each level. Lists that share a definition go on counting from each other.
    counters: HashMap<&'a str, [Option<usize>; LEVELS]>,
    /// The levels of lists that have been used. A list can restart a level the first time that it is used.
    used: HashSet<(&'a str, usize)>,
}

/// What stands before the text of a list paragraph.
pub(super) struct ListLabel {
    pub depth: usize,
    /// The number, or `None` for a bullet.
    pub number: Option<String>,
}

impl<'a, 'i> Numbering<'a, 'i> {
    pub fn new(document: Option<&'a Document<'i>>) -> Self {
        let mut numbering = Self::default();
        for node in document.iter().flat_map(|document| document.root_element().children()) {
            numbering.lists.extend(attribute(node, "numId").map(|id| (id, node)));
            numbering.definitions.extend(attribute(node, "abstractNumId").map(|id| (id, node)));
        }
        numbering
    }

    /// Counts a paragraph, and returns its label if it is in a list.
    pub fn count(&mut self, paragraph: Node<'a, 'i>, styles: &WordStyles<'a, 'i>) -> Option<ListLabel> {
        let settings = || styles.of_paragraph(paragraph).filter_map(|properties| child(properties, "numPr"));
        settings().next()?;
        let list_id = settings().find_map(|setting| child_value(setting, "numId"));
        let Some((list_id, list)) = list_id.and_then(|id| Some((id, *self.lists.get(id)?))) else {
            // The list 0 turns numbering off.
            return (list_id != Some("0")).then_some(ListLabel { depth: 0, number: None });
        };
        let (definition_id, definition) = self.definition_of(list)?;
        let find_level = |parent: Node<'a, 'i>, name: &str, depth: usize| {
            parent.children().find(|node| {
                node.has_tag_name(name) && attribute(*node, "ilvl").and_then(|at| at.parse().ok()) == Some(depth)
            })
        };
        let level = |depth: usize| {
            find_level(list, "lvlOverride", depth)
                .and_then(|own| child(own, "lvl"))
                .or_else(|| find_level(definition, "lvl", depth))
        };
        let of_style = || {
            (0..LEVELS).find(|&depth| {
                level(depth)
                    .and_then(|level| child_value(level, "pStyle"))
                    .is_some_and(|id| Some(id) == styles.style_id(paragraph))
            })
        };
        let depth =
            settings().find_map(|setting| child_number(setting, "ilvl")).or_else(of_style).unwrap_or(0).min(LEVELS - 1);
        let own = level(depth)?;
        let start = |depth: usize| level(depth).and_then(|level| child_number(level, "start")).unwrap_or(1);
        let restart = find_level(list, "lvlOverride", depth).and_then(|own| child_number(own, "startOverride"));
        let restart = restart.filter(|_| self.used.insert((list_id, depth)));
        let counters = self.counters.entry(definition_id).or_default();
        counters[depth] =
            Some(restart.or(counters[depth].map(|last| last.saturating_add(1))).unwrap_or_else(|| start(depth)));
        for (other, counter) in counters.iter_mut().enumerate() {
            // A level restarts after any higher one, unless it names the lowest level that restarts it.
            let restarts_after = || level(other).and_then(|level| child_number(level, "lvlRestart")).unwrap_or(other);
            if other < depth {
                counter.get_or_insert_with(|| start(other));
            } else if other > depth && depth < restarts_after() {
                *counter = None;
            }
        }
        let style = |depth: usize| level(depth).and_then(number_style).unwrap_or("decimal");
        if style(depth) == "bullet" {
            return Some(ListLabel { depth, number: None });
        }
        let is_legal = switch(own, "isLgl") == Some(true);
        let mut number = jineng_text::clip(child_value(own, "lvlText").unwrap_or_default(), 100).into_owned();
        for (other, counter) in counters.iter().enumerate() {
            let written = numeral(
                counter.unwrap_or(0),
                if is_legal && style(other) != "decimalZero" { "decimal" } else { style(other) },
            );
            number = number.replace(&format!("%{}", other + 1), &written);
        }
        Some(ListLabel { depth, number: Some(number) })
    }

    /// Returns a list's definition with its id. A definition may only point to another, by the name of a list style.
    fn definition_of(&self, list: Node<'a, 'i>) -> Option<(&'a str, Node<'a, 'i>)> {
        let (id, definition) = self.definitions.get_key_value(child_value(list, "abstractNumId")?)?;
        let linked = child_value(*definition, "numStyleLink").and_then(|style| {
            self.definitions.iter().find(|(_, other)| child_value(**other, "styleLink") == Some(style))
        });
        Some(linked.map_or((*id, *definition), |(id, definition)| (*id, *definition)))
    }
}

/// Returns the style of a level's numbers. A newer style comes with a fallback, which is the last one listed.
fn number_style<'a>(level: Node<'a, '_>) -> Option<&'a str> {
    attribute(level.descendants().rfind(|node| node.has_tag_name("numFmt"))?, "val")
}
