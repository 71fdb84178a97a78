//! Parses valid YAML into a tree. Limits on size and depth quickly stop an alias bomb, which is a small document whose
//! aliases expand to a huge one.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::node::{YamlNode, YamlPair};

/// The size limit for a document after its aliases are expanded. The size is the bytes of text, plus [`NODE_COST`] for
/// each node.
const MAX_EXPANSION: usize = 2 << 20;
const NODE_COST: usize = 32;
pub(super) const MAX_DEPTH: usize = 32;

/// The reason why a text could not be parsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum YamlError {
    Invalid { line: usize, cause: String },
    TooComplex { line: usize },
}

/// The unused part of [`MAX_EXPANSION`]. All attempts to parse one document share one budget.
pub(super) struct ExpansionBudget(usize);

impl Default for ExpansionBudget {
    fn default() -> Self {
        Self(MAX_EXPANSION)
    }
}

/// Parses one document whose first line is line `first_line` of its file.
pub(super) fn parse(text: &str, first_line: usize, budget: &mut ExpansionBudget) -> Result<YamlNode, YamlError> {
    let events = Parser::new_from_str(text);
    let mut builder = TreeBuilder { events, first_line, line: first_line, anchors: HashMap::new(), budget };
    let root = builder.node(0)?;
    match builder.node(0)? {
        Some(more) if !more.is_null() => Err(builder.invalid("a second document")),
        _ => Ok(root.unwrap_or(YamlNode::Map(Vec::new()))),
    }
}

struct TreeBuilder<'a> {
    events: Parser<'a, StrInput<'a>>,
    first_line: usize,
    line: usize,
    /// The node of each anchor, and how much of the budget it used.
    anchors: HashMap<usize, (YamlNode, usize)>,
    budget: &'a mut ExpansionBudget,
}

impl TreeBuilder<'_> {
    /// Returns the next node, or `None` at the end of the enclosing collection.
    fn node(&mut self, depth: usize) -> Result<Option<YamlNode>, YamlError> {
        let before = self.budget.0;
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
                    (YamlNode::Scalar { text: value.into_owned(), plain }, anchor_id)
                }
                Event::SequenceStart { anchor_id, .. } => (self.list(depth)?, anchor_id),
                Event::MappingStart { anchor_id, .. } => (self.map(depth)?, anchor_id),
                Event::Alias { anchor_id, .. } => (self.alias(anchor_id, depth)?, 0),
                _ => continue,
            };
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), before - self.budget.0));
        }
        Ok(Some(node))
    }

    fn list(&mut self, depth: usize) -> Result<YamlNode, YamlError> {
        self.spend(0, depth)?;
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>().map(YamlNode::List)
    }

    fn map(&mut self, depth: usize) -> Result<YamlNode, YamlError> {
        self.spend(0, depth)?;
        let mut merged = Vec::new();
        let mut pairs = Vec::new();
        while let Some(key) = self.node(depth + 1)? {
            let key = key.as_typed();
            let line = self.line;
            match self.node(depth + 1)? {
                Some(YamlNode::Map(inherited)) if key == "<<" => merged.extend(inherited),
                Some(value) => pairs.push(YamlPair { key, line, value }),
                None => break,
            }
        }
        merged.retain(|inherited| pairs.iter().all(|own| own.key != inherited.key));
        pairs.append(&mut merged);
        Ok(YamlNode::Map(pairs))
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<YamlNode, YamlError> {
        let Some((node, cost)) = self.anchors.get(&anchor).cloned() else {
            return Err(self.invalid("an alias that refers to its own parent"));
        };
        self.spend(cost, depth + height(&node))?;
        Ok(node)
    }

    fn spend(&mut self, bytes: usize, depth: usize) -> Result<(), YamlError> {
        let left = self.budget.0.checked_sub(bytes + NODE_COST).filter(|_| depth <= MAX_DEPTH);
        self.budget.0 = left.ok_or(YamlError::TooComplex { line: self.line })?;
        Ok(())
    }

    fn invalid(&self, cause: &str) -> YamlError {
        YamlError::Invalid { line: self.line, cause: cause.to_owned() }
    }
}

fn height(node: &YamlNode) -> usize {
    match node {
        YamlNode::Scalar { .. } => 0,
        YamlNode::List(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        YamlNode::Map(pairs) => 1 + pairs.iter().map(|pair| height(&pair.value)).max().unwrap_or(0),
    }
}
