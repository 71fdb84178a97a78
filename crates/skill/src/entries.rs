//! Splits a YAML map into its top-level entries. Each entry keeps its original lines and comments, so it can be moved
//! or edited without reformatting the rest of the file.

use crate::yaml::{self, YamlNode, YamlPair};

#[derive(Debug, Clone)]
pub(crate) struct YamlEntry {
    pub key: String,
    pub value: YamlNode,
    /// The comments and blank lines above it.
    pub comments: String,
    /// The entry's original lines, if they are valid YAML by themselves.
    written: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct YamlEntries {
    pub list: Vec<YamlEntry>,
    /// The comments below the last entry.
    pub tail: String,
}

impl YamlEntry {
    pub fn new(key: &str, value: YamlNode) -> Self {
        Self { key: key.into(), value, comments: String::new(), written: None }
    }

    pub fn text(key: &str, text: &str) -> Self {
        Self::new(key, YamlNode::Scalar { text: text.into(), plain: false })
    }

    pub fn flag(key: &str, value: bool) -> Self {
        Self::new(key, YamlNode::Scalar { text: value.to_string(), plain: true })
    }

    /// Returns the entry as YAML, without the comments above it.
    pub fn lines(&self) -> String {
        self.written.clone().unwrap_or_else(|| yaml::write(&self.key, &self.value))
    }

    /// Discards the original lines if the standard's reference validator could not read them, so that they are written
    /// afresh. That validator rejects flow style, and ends the frontmatter at any `---`.
    pub fn in_portable_style(mut self) -> Self {
        let is_nested = !matches!(self.value, YamlNode::Scalar { .. });
        self.written.take_if(|lines| lines.contains("---") || is_nested && lines.contains(['[', '{']));
        self
    }
}

impl YamlEntries {
    /// Returns `None` if the text is not a YAML map, even after repair.
    pub fn read(text: &str) -> Option<Self> {
        let root = yaml::read(text, 1)
            .ok()
            .map(|read| read.root)
            .filter(|root| root.is_null() || matches!(root, YamlNode::Map(_)))?;
        let lines: Vec<&str> = text.lines().collect();
        let is_comment_or_blank = |line: &&str| line.starts_with('#') || line.trim().is_empty();
        let join = |lines: &[&str]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
        let starts: Vec<usize> = root.pairs().iter().map(|pair| pair.line - 1).chain([lines.len()]).collect();
        let mut comments = join(&Vec::from_iter(lines.iter().take(starts[0]).copied().filter(is_comment_or_blank)));
        let mut list = Vec::new();
        for (pair, bounds) in root.pairs().iter().zip(starts.windows(2)) {
            let span = lines.get(bounds[0]..bounds[1]).unwrap_or_default();
            let (own, below) =
                span.split_at(span.iter().rposition(|line| !is_comment_or_blank(line)).map_or(0, |last| last + 1));
            let written = Some(join(own)).filter(|own| parses_to(own, pair));
            if written.is_none() {
                comments += &join(&Vec::from_iter(own.iter().copied().filter(|line| line.starts_with('#'))));
            }
            list.push(YamlEntry { key: pair.key.clone(), value: pair.value.clone(), comments, written });
            comments = join(below);
        }
        Some(Self { list, tail: comments })
    }

    pub fn write(&self) -> String {
        self.list.iter().flat_map(|entry| [entry.comments.clone(), entry.lines()]).chain([self.tail.clone()]).collect()
    }
}

/// Returns whether the lines are valid YAML by themselves, are not indented, and parse to exactly `pair`.
fn parses_to(lines: &str, pair: &YamlPair) -> bool {
    let is_same = |read: &YamlPair| read.key == pair.key && read.value.to_json() == pair.value.to_json();
    !lines.starts_with([' ', '\t', '{'])
        && yaml::read(lines, 1)
            .is_ok_and(|read| read.repaired.is_none() && matches!(read.root.pairs(), [only] if is_same(only)))
}
