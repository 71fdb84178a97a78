//! Looks up the elements and attributes of WordprocessingML by their local names.

use roxmltree::Node;

pub(super) fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|child| child.has_tag_name(name))
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

/// Returns the `val` attribute of the child element with this name.
pub(super) fn child_value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    attribute(child(node, name)?, "val")
}

pub(super) fn child_number(node: Node<'_, '_>, name: &str) -> Option<usize> {
    child_value(node, name)?.parse().ok()
}

/// Returns the state of a property such as bold, or `None` if it is not set either way.
pub(super) fn switch(properties: Node<'_, '_>, name: &str) -> Option<bool> {
    child(properties, name).map(|property| !matches!(attribute(property, "val"), Some("0" | "false" | "off")))
}

/// Returns the elements below `root` that have one of `names`, except those that are inside another such element, a
/// tracked deletion, or the copy of a drawing that is kept for older versions of Word.
pub(super) fn outermost<'a, 'i>(root: Node<'a, 'i>, names: &[&str]) -> Vec<Node<'a, 'i>> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(root.children().rev());
    while let Some(node) = pending.pop() {
        match node.tag_name().name() {
            name if names.contains(&name) => found.push(node),
            "del" | "moveFrom" | "Fallback" | "pPr" => {}
            _ => pending.extend(node.children().rev()),
        }
    }
    found
}
