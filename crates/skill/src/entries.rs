//! A YAML map as its top-level entries, each with the lines it was written in, so that moving one keeps its comments.

use crate::yaml::{self, Node, Pair};

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub key: String,
    pub value: Node,
    /// The comments and blank lines above it.
    pub comments: String,
    /// As written, if that is valid by itself.
    written: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Entries {
    pub list: Vec<Entry>,
    /// The comments below the last.
    pub tail: String,
}

impl Entry {
    pub fn new(key: &str, value: Node) -> Self {
        Self { key: key.into(), value, comments: String::new(), written: None }
    }

    pub fn text(key: &str, text: &str) -> Self {
        Self::new(key, Node::Scalar { text: text.into(), plain: false })
    }

    pub fn flag(key: &str, value: bool) -> Self {
        Self::new(key, Node::Scalar { text: value.to_string(), plain: true })
    }

    /// Its own lines, without the comments above.
    pub fn lines(&self) -> String {
        self.written.clone().unwrap_or_else(|| yaml::write(&self.key, &self.value))
    }

    /// The reference validator refuses flow style, and ends the frontmatter at any `---`.
    pub fn in_plainest_style(mut self) -> Self {
        let is_nested = !matches!(self.value, Node::Scalar { .. });
        self.written.take_if(|lines| lines.contains("---") || is_nested && lines.contains(['[', '{']));
        self
    }
}

impl Entries {
    /// `None` if the text is no map, even by its plain meaning.
    pub fn read(text: &str) -> Option<Self> {
        let root = yaml::read(text, 1)
            .ok()
            .map(|read| read.root)
            .filter(|root| root.is_null() || matches!(root, Node::Map(_)))?;
        let lines: Vec<&str> = text.lines().collect();
        let is_aside = |line: &&str| line.starts_with('#') || line.trim().is_empty();
        let join = |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
        let starts: Vec<usize> = root.pairs().iter().map(|pair| pair.line - 1).chain([lines.len()]).collect();
        let mut comments = join(&Vec::from_iter(lines.iter().take(starts[0]).copied().filter(is_aside)));
        let mut list = Vec::new();
        for (pair, bounds) in root.pairs().iter().zip(starts.windows(2)) {
            let span = lines.get(bounds[0]..bounds[1]).unwrap_or_default();
            let (own, below) = span.split_at(span.iter().rposition(|line| !is_aside(line)).map_or(0, |last| last + 1));
            let written = Some(join(own)).filter(|own| means(own, pair));
            if written.is_none() {
                comments += &join(&Vec::from_iter(own.iter().copied().filter(|line| line.starts_with('#'))));
            }
            list.push(Entry { key: pair.key.clone(), value: pair.value.clone(), comments, written });
            comments = join(below);
        }
        Some(Self { list, tail: comments })
    }

    pub fn write(&self) -> String {
        self.list.iter().flat_map(|entry| [entry.comments.clone(), entry.lines()]).chain([self.tail.clone()]).collect()
    }
}

/// Whether the lines are valid alone, start at the margin, and are that pair.
fn means(lines: &str, pair: &Pair) -> bool {
    let is_same = |read: &Pair| read.key == pair.key && read.value.to_json() == pair.value.to_json();
    !lines.starts_with([' ', '\t', '{'])
        && yaml::read(lines, 1)
            .is_ok_and(|read| read.repaired.is_none() && matches!(read.root.pairs(), [only] if is_same(only)))
}
