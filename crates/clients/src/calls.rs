//! Recognises the tool calls with which a client loads a skill, as a hook or a transcript reports them.

use std::sync::LazyLock;

use jineng_library::{SkillEntry, Snapshot};
use jineng_skill::name;
use regex::Regex;
use serde_json::Value;

/// A command that prints more SKILL.md files than this is browsing the skills, and is not counted as loading them.
const MAX_READ_AT_ONCE: usize = 3;

/// One load of a skill.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Load {
    /// The skill's name, or that of its folder.
    pub skill: String,
    pub method: LoadMethod,
    /// The name of the skill's parent folder, if the skill was read by a path that includes it.
    parent: Option<String>,
}

/// How a skill was loaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LoadMethod {
    /// By jineng's `load_skill`, which has counted it already.
    Jineng,
    /// By the client's own skill tool.
    Tool,
    /// By reading its SKILL.md, perhaps in several parts.
    File,
    /// By the user, who typed its name.
    Typed,
}

/// Returns the loads that one tool call makes.
pub(super) fn loads(tool: &str, input: &Value) -> Vec<Load> {
    let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
    let named = |method| Vec::from_iter(text(&["skill", "name"]).map(|skill| Load::named(skill, method)));
    match tool.to_lowercase().as_str() {
        "skill" | "activate_skill" => named(LoadMethod::Tool),
        "load_skill" | "mcp:load_skill" => named(LoadMethod::Jineng),
        tool if tool.contains("jineng") && tool.ends_with("load_skill") => named(LoadMethod::Jineng),
        // Cursor's model calls every MCP tool through one tool.
        _ if input["toolName"] == "load_skill" => loads("load_skill", &input["arguments"]),
        "read" | "readfile" => files_in(text(&["file_path", "path"]).unwrap_or_default()).collect(),
        "bash" | "shell" | "shell_command" | "exec_command" | "exec" => {
            let command = ["command", "cmd"].into_iter().find_map(|key| input.get(key)).unwrap_or(input);
            match command {
                Value::Array(words) => read_by(&Vec::from_iter(words.iter().filter_map(Value::as_str)).join(" ")),
                other => read_by(other.as_str().unwrap_or_default()),
            }
        }
        _ => Vec::new(),
    }
}

/// Returns whether a call is to jineng's `search_skills`.
pub(super) fn is_search(tool: &str, input: &Value) -> bool {
    tool.ends_with("search_skills") || input["toolName"] == "search_skills"
}

/// Returns the SKILL.md files that a command line prints. Searching, listing or editing one is not a load.
fn read_by(command: &str) -> Vec<Load> {
    static READER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:cat|bat|nl|head|less|more|type|Get-Content|sed -n) [^;&|>\n]*")
            .expect("the pattern is valid")
    });
    if !command.contains("SKILL.md") {
        return Vec::new();
    }
    let read = Vec::from_iter(READER.find_iter(command).flat_map(|found| files_in(found.as_str())));
    if read.len() > MAX_READ_AT_ONCE { Vec::new() } else { read }
}

fn files_in(text: &str) -> impl Iterator<Item = Load> {
    text.match_indices("SKILL.md").filter_map(|(at, _)| {
        let folder = text[..at].strip_suffix(['/', '\\'])?.trim_end_matches('\\');
        let mut names = folder.rsplit([' ', '"', '\'']).next()?.rsplit(['/', '\\']).filter(|name| !name.is_empty());
        let skill = names.next().filter(|name| !name.contains(['*', '$']))?;
        let parent = names.next().filter(|name| !name.contains(['*', '$']) && ![".", "..", "~"].contains(name));
        Some(Load { parent: parent.map(Into::into), ..Load::named(skill, LoadMethod::File) })
    })
}

impl Load {
    pub fn named(skill: &str, method: LoadMethod) -> Self {
        Self { skill: skill.into(), method, parent: None }
    }

    /// Returns the key under which the load is counted. A client's skill tool may name a skill of another project, which is
    /// counted although it is not in the library. A typed name or a file that is not in the library is probably not a skill.
    pub fn key(&self, library: &Snapshot) -> Option<String> {
        let in_folder = || {
            let is_there = |entry: &&std::sync::Arc<SkillEntry>| {
                entry.path.parent().is_some_and(|folder| folder.ends_with(&self.skill))
            };
            library.active().iter().find(is_there)
        };
        match (library.get(&self.skill).map(|(entry, _)| entry).or_else(in_folder), self.method) {
            (Some(entry), _) => self.may_be_path_of(entry).then(|| entry.key.clone()),
            (None, LoadMethod::Tool) => Some(name::key(&jineng_text::clip(&jineng_text::one_line(&self.skill), 256))),
            (None, _) => None,
        }
    }

    /// Returns whether the path that was read can be the installed skill's, and not that of a vendored copy. Any folder
    /// named `skills` counts, because a client's own folder may hold a link to the skill.
    fn may_be_path_of(&self, entry: &SkillEntry) -> bool {
        let places = [entry.path.parent(), Some(&*entry.folder)];
        let is_in =
            |parent: &str| places.iter().flatten().filter_map(|folder| folder.parent()).any(|at| at.ends_with(parent));
        self.parent.as_deref().is_none_or(|parent| parent == "skills" || is_in(parent))
    }

    /// Returns an id that distinguishes this load from the others of its turn. `call` is the client's id of the call.
    pub fn id_in_turn(&self, key: &str, call: Option<&str>) -> Option<String> {
        if self.method == LoadMethod::Tool { call.map(Into::into) } else { Some(key.into()) }
    }
}

#[test]
fn only_reading_an_entry_file_is_a_load() {
    let read = |command: &str| {
        Vec::from_iter(loads("Bash", &serde_json::json!({"command": command})).into_iter().map(|load| load.skill))
    };
    assert_eq!(
        read("cd x && sed -n '1,200p' ~/.agents/skills/烧窑/SKILL.md; cat \"a b/rota/SKILL.md\""),
        ["烧窑", "rota"]
    );
    assert_eq!(read(r"Get-Content C:\skills\kiln\SKILL.md"), ["kiln"]);
    for other in ["rg cone kiln/SKILL.md", "cat > kiln/SKILL.md", "sed -i s/a/b/ kiln/SKILL.md", "cat */SKILL.md"] {
        assert!(read(other).is_empty(), "{other}");
    }
}
