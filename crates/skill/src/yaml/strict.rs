//! Valid YAML to a tree, within limits that an alias bomb reaches at once.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{Node, Pair};

/// What a document may expand to, in bytes of text plus [`NODE_COST`] a node.
const MAX_EXPANSION: usize = 2 << 20;
const NODE_COST: usize = 32;
pub(super) const MAX_DEPTH: usize = 32;

/// Why a text gave no tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Fault {
    Invalid { line: usize, cause: String },
    TooComplex { line: usize },
}

/// What is left of [`MAX_EXPANSION`]. One document shares it between all attempts to read it.
pub(super) struct Allowance(usize);

impl Default for Allowance {
    fn default() -> Self {
        Self(MAX_EXPANSION)
    }
}

/// Parses one document whose first line is line `first_line` of its file.
pub(super) fn parse(text: &str, first_line: usize, allowance: &mut Allowance) -> Result<Node, Fault> {
    let events = Parser::new_from_str(text);
    let mut builder = Builder { events, first_line, line: first_line, anchors: HashMap::new(), allowance };
    let root = builder.node(0)?;
    match builder.node(0)? {
        Some(more) if !more.is_null() => Err(builder.invalid("a second document")),
        _ => Ok(root.unwrap_or(Node::Map(Vec::new()))),
    }
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    first_line: usize,
    line: usize,
    /// Each anchor's node, and what it cost.
    anchors: HashMap<usize, (Node, usize)>,
    allowance: &'a mut Allowance,
}

impl Builder<'_> {
    /// The next node, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let before = self.allowance.0;
        let (node, anchor) = loop {
            let (event, span) = match self.events.next() {
                None => return Ok(None),
                Some(Ok(next)) => next,
                Some(Err(error)) => {
                    self.line = self.first_line + error.marker().line().saturating_sub(1);
                    return Err(self.invalid(&error.info()));
                }
            };
            self.line = self.first_line + span.start.line().saturating_sub(1);
            break match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    self.spend(value.len(), depth)?;
                    let plain = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                    (Node::Scalar { text: value.into_owned(), plain }, anchor_id)
                }
                Event::SequenceStart { anchor_id, .. } => (self.list(depth)?, anchor_id),
                Event::MappingStart { anchor_id, .. } => (self.map(depth)?, anchor_id),
                Event::Alias { anchor_id, .. } => (self.alias(anchor_id, depth)?, 0),
                _ => continue,
            };
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), before - self.allowance.0));
        }
        Ok(Some(node))
    }

    fn list(&mut self, depth: usize) -> Result<Node, Fault> {
        self.spend(0, depth)?;
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn map(&mut self, depth: usize) -> Result<Node, Fault> {
        self.spend(0, depth)?;
        let (mut merged, mut pairs) = (Vec::new(), Vec::new());
        while let Some(key) = self.node(depth + 1)? {
            let (key, line) = (key.as_typed(), self.line);
            match self.node(depth + 1)? {
                Some(Node::Map(inherited)) if key == "<<" => merged.extend(inherited),
                Some(value) => pairs.push(Pair { key, line, value }),
                None => break,
            }
        }
        merged.retain(|inherited| pairs.iter().all(|own| own.key != inherited.key));
        pairs.append(&mut merged);
        Ok(Node::Map(pairs))
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Node, Fault> {
        let Some((node, cost)) = self.anchors.get(&anchor).cloned() else {
            return Err(self.invalid("an alias to the node that holds it"));
        };
        self.spend(cost, depth + height(&node))?;
        Ok(node)
    }

    fn spend(&mut self, bytes: usize, depth: usize) -> Result<(), Fault> {
        let left = self.allowance.0.checked_sub(bytes + NODE_COST).filter(|_| depth <= MAX_DEPTH);
        self.allowance.0 = left.ok_or(Fault::TooComplex { line: self.line })?;
        Ok(())
    }

    fn invalid(&self, cause: &str) -> Fault {
        Fault::Invalid { line: self.line, cause: cause.to_owned() }
    }
}

fn height(node: &Node) -> usize {
    match node {
        Node::Scalar { .. } => 0,
        Node::List(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        Node::Map(pairs) => 1 + pairs.iter().map(|pair| height(&pair.value)).max().unwrap_or(0),
    }
}
