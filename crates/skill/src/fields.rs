//! Reads the keys of every dialect into a [`Skill`], and accepts the many ways in which authors write their values.

use std::collections::HashSet;
use std::path::Path;

use jineng_text::{clip, one_line};

use crate::diagnostic::Diagnostic;
use crate::model::{FallbackRule, Skill, System};
use crate::yaml::{self, YamlNode, YamlPair, same_key};

/// The longest name that is accepted, in characters. It is far above the standard's 64, but low enough that one name
/// cannot fill a catalog.
const MAX_NAME: usize = 256;

const READ_FROM_METADATA: [&str; 8] = [
    "version",
    "category",
    "display-name",
    "triggers",
    "when-to-use",
    "argument-hint",
    "user-invocable",
    "disable-model-invocation",
];

/// Applies one file's keys to a skill. They override the values from earlier files.
pub(crate) struct FieldReader<'a> {
    pub skill: &'a mut Skill,
    pub path: &'a Path,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl FieldReader<'_> {
    pub fn apply(&mut self, pairs: &[YamlPair]) {
        // Authors who use only the standard's six keys put the others under `metadata`.
        for pair in pairs.iter().filter(|pair| same_key(&pair.key, "metadata")) {
            self.metadata(pair);
        }
        let mut seen = HashSet::new();
        for pair in pairs {
            if !seen.insert(&pair.key) {
                self.warn(pair, "duplicate-key", "is set twice; the last value is used, so remove the other");
            }
            if !pair.value.is_null() && !self.set_known_field(pair) {
                self.skill.metadata.insert(pair.key.clone(), pair.value.to_json());
            }
        }
    }

    /// Applies the keys of Codex's `agents/openai.yaml`.
    pub fn apply_codex(&mut self, root: &YamlNode) {
        if let Some(name) = root.get("interface").and_then(|interface| interface.get("display_name")) {
            self.skill.display_name = text(name);
        }
        for pair in root.get("policy").map_or(&[][..], YamlNode::pairs) {
            if same_key(&pair.key, "allow_implicit_invocation") {
                self.skill.disable_model_invocation = !self.flag(pair, false);
            }
        }
        self.skill.metadata.insert("codex".into(), root.to_json());
    }

    /// Sets the field that `pair` names. Returns false if the pair belongs in the metadata.
    fn set_known_field(&mut self, pair: &YamlPair) -> bool {
        let value = &pair.value;
        match pair.key.replace(['-', '_'], "").to_ascii_lowercase().as_str() {
            "name" => self.name(pair),
            "description" => self.skill.description = prose(value).unwrap_or_default(),
            "whentouse" => self.skill.when_to_use = prose(value),
            "version" => self.skill.version = text(value),
            "displayname" => self.skill.display_name = text(value),
            "category" => self.skill.category = prose(value),
            "license" => self.skill.license = prose(value),
            "compatibility" => self.skill.compatibility = prose(value),
            "argumenthint" => self.skill.argument_hint = hint(value),
            "arguments" => self.skill.arguments = words(value),
            "allowedtools" => self.skill.allowed_tools = words(value),
            "triggers" => self.skill.triggers = phrases(value),
            "examples" => self.skill.examples = leaves(value),
            "permissions" => self.skill.permissions = Some(words(value)),
            "tools" | "capabilities" => self.skill.tools = Some(words(value)),
            // If a flag's value cannot be read, the more restrictive value is used.
            "disablemodelinvocation" => self.skill.disable_model_invocation = self.flag(pair, true),
            "userinvocable" | "userinvokable" => self.skill.user_invocable = self.flag(pair, false),
            "readonly" => self.skill.read_only = self.flag(pair, true),
            "always" => self.skill.always = self.flag(pair, false),
            "parameters" if matches!(value, YamlNode::Map(_)) => self.skill.parameters = Some(value.to_json()),
            "fallback" if matches!(value, YamlNode::Map(_)) => self.skill.fallback = Some(fallback(value)),
            "metadata" => return matches!(value, YamlNode::Map(_)),
            "requires" => {
                // The value is also kept in the metadata, because it may list requirements that jineng cannot check.
                self.require(value);
                return false;
            }
            "os" | "platforms" => {
                self.require_system(value);
                return false;
            }
            _ => return false,
        }
        true
    }

    fn name(&mut self, pair: &YamlPair) {
        match pair.value.scalar().map(one_line).filter(|name| name.chars().count() <= MAX_NAME) {
            Some(name) => self.skill.name = name,
            None => self.warn(pair, "field-type", "must be a short string; the folder's name is used instead"),
        }
    }

    fn metadata(&mut self, metadata: &YamlPair) {
        let quoted_json = metadata.value.scalar().filter(|text| text.starts_with('{'));
        let unquoted = quoted_json.and_then(|json| yaml::read(json, metadata.line).ok());
        for pair in unquoted.as_ref().map_or(&metadata.value, |read| &read.root).pairs() {
            if !pair.value.is_null() && READ_FROM_METADATA.iter().any(|key| same_key(key, &pair.key)) {
                self.set_known_field(pair);
            }
            // OpenClaw and similar clients write `metadata.<host>.requires`.
            let requires = if pair.key == "requires" { Some(&pair.value) } else { pair.value.get("requires") };
            if let Some(requires) = requires {
                self.require(requires);
            }
            if let Some(systems) = if same_key(&pair.key, "os") { Some(&pair.value) } else { pair.value.get("os") } {
                self.require_system(systems);
            }
            self.skill.metadata.insert(pair.key.clone(), pair.value.to_json());
        }
    }

    /// Sets the required operating systems. A list that contains any other word, such as `platforms: [ios, web]`, is
    /// about something else and is ignored.
    fn require_system(&mut self, node: &YamlNode) {
        if let Some(systems) = words(node).iter().map(|name| System::named(name)).collect() {
            self.skill.requires.systems = systems;
        }
    }

    fn require(&mut self, node: &YamlNode) {
        if let Some(systems) = node.get("os") {
            self.require_system(systems);
        }
        let requires = &mut self.skill.requires;
        for (key, list) in
            [("bins", &mut requires.bins), ("any-bins", &mut requires.any_bins), ("env", &mut requires.env)]
        {
            if let Some(value) = node.get(key).filter(|value| !value.is_null()) {
                *list = words(value);
            }
        }
    }

    fn flag(&mut self, pair: &YamlPair, if_unreadable: bool) -> bool {
        match pair.value.scalar().map(|text| text.trim().to_lowercase()).as_deref() {
            Some("true" | "yes" | "on" | "1") => true,
            Some("false" | "no" | "off" | "0") => false,
            _ => {
                self.warn(pair, "field-type", &format!("must be true or false; it is read as {if_unreadable}"));
                if_unreadable
            }
        }
    }

    fn warn(&mut self, pair: &YamlPair, code: &'static str, problem: &str) {
        let message = format!("`{}` {problem}", clip(&pair.key, 60));
        self.diagnostics.push(Diagnostic::warning(self.path, pair.line, code, message));
    }
}

fn text(node: &YamlNode) -> Option<String> {
    Some(node.as_typed().trim().to_owned()).filter(|text| !text.is_empty() && !node.is_null())
}

/// Reads a value as prose. YAML may have parsed it as a list or a map, because it has bullets or begins with
/// `Use when:`.
fn prose(node: &YamlNode) -> Option<String> {
    let pair = |pair: &YamlPair| format!("{}: {}", pair.key, prose(&pair.value).unwrap_or_default());
    let parts: Vec<String> = match node {
        YamlNode::Scalar { .. } => return text(node),
        YamlNode::List(items) => items.iter().filter_map(prose).collect(),
        YamlNode::Map(pairs) => pairs.iter().map(pair).collect(),
    };
    (!parts.is_empty()).then(|| parts.join("; "))
}

fn hint(node: &YamlNode) -> Option<String> {
    text(node).filter(|hint| hint != "[]")
}

/// Returns every string in the node, however deeply it is nested in lists and maps.
fn leaves(node: &YamlNode) -> Vec<String> {
    // `- deploy: prod` is a phrase with a colon in it.
    let is_phrase = |item: &YamlNode| matches!(item.pairs(), [only] if only.value.scalar().is_some());
    match node {
        YamlNode::Scalar { .. } => text(node).into_iter().collect(),
        YamlNode::List(items) => items
            .iter()
            .flat_map(|item| if is_phrase(item) { Vec::from_iter(prose(item)) } else { leaves(item) })
            .collect(),
        YamlNode::Map(pairs) => pairs.iter().flat_map(|pair| leaves(&pair.value)).collect(),
    }
}

/// Reads a list of phrases, or one string in which commas separate them.
fn phrases(node: &YamlNode) -> Vec<String> {
    let Some(text) = node.scalar() else { return leaves(node) };
    let parts = unbracket(text).split([',', '，', '、', ';', '；', '\n']);
    parts.map(|part| part.trim().trim_matches(['"', '\''])).filter(|part| !part.is_empty()).map(Into::into).collect()
}

/// Reads a list of names, or one string in which commas or spaces outside parentheses separate them.
fn words(node: &YamlNode) -> Vec<String> {
    // A map lists what is switched on, as in `network: true`; a list item may be a map with a `name`.
    let switched_on = |pair: &&YamlPair| !matches!(pair.value.scalar(), Some("false" | "no" | "off"));
    let item = |item: &YamlNode| match item.pairs() {
        [] => text(item),
        [first, ..] => item.get("name").and_then(text).or(Some(format!("{}:{}", first.key, first.value.as_typed()))),
    };
    match node {
        YamlNode::List(items) => items.iter().filter_map(item).collect(),
        YamlNode::Map(pairs) => pairs.iter().filter(switched_on).map(|pair| pair.key.clone()).collect(),
        YamlNode::Scalar { text, .. } => {
            let mut depth = 0_usize;
            let parts = unbracket(text).split(|c: char| {
                depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                depth == 0 && (matches!(c, ',' | '，' | '、') || c.is_whitespace())
            });
            parts.map(|part| part.trim_matches(['"', '\''])).filter(|part| !part.is_empty()).map(Into::into).collect()
        }
    }
}

/// Removes the brackets around a text. A flow list that was not valid YAML arrives as text with its brackets.
fn unbracket(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('[').map_or(text, |inner| inner.strip_suffix(']').unwrap_or(inner))
}

fn fallback(node: &YamlNode) -> FallbackRule {
    let field = |key: &str| node.get(key).and_then(text);
    FallbackRule {
        strategy: field("strategy"),
        message: field("message"),
        alternative_skill: field("alternative_skill"),
    }
}
