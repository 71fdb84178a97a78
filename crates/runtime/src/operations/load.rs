//! `load`, the second stage of disclosure: one skill's instructions, and the names of its files.

use std::fmt::Write;
use std::path::Path;

use jineng_action::SCRIPT_FILE;
use jineng_library::Entry;
use jineng_skill::{Context, render};
use jineng_text::{counted, escape, escape_attribute, neutralise, one_line, tokens};
use serde::Serialize;

use crate::knowledge::OWN_FOLDER;
use crate::session::Purpose;
use crate::{Error, Session};

/// In characters.
const MAX_ARGUMENTS: usize = 100_000;
/// In tokens: one copy of the arguments, with this much for its label, is not charged to the budget.
const ARGUMENTS_LABEL: usize = 8;
/// In tokens: about a hundred files.
const FILE_LIST_BUDGET: usize = 1_500;
const FEW_DOCUMENTS: usize = 5;
pub(super) const WRAPPER_TAGS: [&str; 4] = ["skill_content", "skill_resources", "skill_parameters", "skill_tools"];
const SCRIPT_ENDINGS: [&str; 5] = [".py", ".sh", ".js", ".mjs", ".cjs"];

/// A skill made ready for a model.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// The skill's name as written.
    pub name: String,
    /// The `<skill_content>` block to give the model: the instructions, the folder and the list of files.
    pub content: String,
    /// The rendered instructions alone.
    pub instructions: String,
    /// Whether the budget cut the instructions. They then end by saying how to read on.
    pub truncated: bool,
    /// The bundled files, relative to the skill.
    pub files: Vec<String>,
    /// What the skill requires and this machine lacks.
    pub unavailable: Option<String>,
}

impl Session {
    /// Renders a skill with `arguments`, within `budget` tokens or the configured number. Nothing of it is run.
    pub fn load(&self, name: &str, arguments: &str, budget: Option<usize>) -> Result<Loaded, Error> {
        let snapshot = self.snapshot();
        let entry = self.resolve(&snapshot, name, Purpose::Invoke)?;
        if self.caller == crate::Caller::User {
            self.invoked.add(&entry);
        }
        let budget = budget.unwrap_or(self.runtime.config().budget.load);
        // The body is cut before it is rendered, so that the cut has a line number in the file.
        let mut body = tokens::head(entry.skill.body(), budget);
        let mut instructions = self.render(&entry, body, arguments)?;
        while !body.is_empty() && !tokens::fits(&instructions, budget.saturating_add(arguments.len() + ARGUMENTS_LABEL))
        {
            body = tokens::head(body, tokens::count(body) * 3 / 4);
            instructions = self.render(&entry, body, arguments)?;
        }
        let truncated = body.len() < entry.skill.body().len();
        if truncated {
            let next = entry.skill.body_line() + body.matches('\n').count();
            let way = self.way_to_read(&entry.key, "SKILL.md", &format!("{next}:"));
            instructions += &format!("\n[Cut to the token budget. Read the rest with {way}]");
        }
        let files = self.bundle(&snapshot, &entry)?.files().into_iter().map(|file| file.path);
        let files = files.filter(|path| !path.eq_ignore_ascii_case("SKILL.md")).collect();
        let (name, unavailable) = (entry.skill.name.clone(), entry.unavailable());
        let loaded = Loaded { name, content: String::new(), instructions, truncated, files, unavailable };
        Ok(Loaded { content: self.wrap(&entry, &loaded), ..loaded })
    }

    fn render(&self, entry: &Entry, body: &str, arguments: &str) -> Result<String, Error> {
        let way_out = "put long input in a file and pass its path";
        if arguments.chars().nth(MAX_ARGUMENTS).is_some() {
            return Err(Error::invalid(format!("the arguments are longer than {MAX_ARGUMENTS} characters"), way_out));
        }
        let context = Context {
            arguments,
            session_id: self.identity.session_id.as_deref(),
            agent_id: self.identity.agent_id.as_deref().or(Some("jineng")),
            user_id: self.identity.user_id.as_deref(),
            skill_dir: entry.folder.to_str(),
            project_dir: self.runtime.places().project.to_str(),
            plugin_root: plugin_root(&entry.folder).to_str(),
        };
        render(&entry.skill, body, &context).map_err(|error| Error::invalid(error.to_string(), way_out))
    }

    fn wrap(&self, entry: &Entry, loaded: &Loaded) -> String {
        let mut text = format!("<skill_content name=\"{}\">\n", escape_attribute(&loaded.name));
        if let Some(reason) = &loaded.unavailable {
            let _ = writeln!(text, "[Unavailable: this skill {}. Tell the user before going on.]\n", escape(reason));
        }
        let _ = writeln!(text, "{}\n", neutralise(&loaded.instructions, &WRAPPER_TAGS));
        if let Some(schema) = &entry.skill.parameters {
            let _ = writeln!(text, "<skill_parameters>{}</skill_parameters>", escape(&schema.to_string()));
        }
        text.extend(self.offered_tools(&self.runtime.scriptless_actor(entry)));
        if loaded.files.iter().any(|path| path.eq_ignore_ascii_case(SCRIPT_FILE)) {
            let _ = writeln!(text, "Its fixed steps run with {}.", self.word("`jineng run`", "run_skill"));
        }
        if loaded.files.iter().any(|path| SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending))) {
            let _ = writeln!(text, "Its scripts run in a sandbox with {}.", self.word("`jineng exec`", "run_script"));
        }
        let _ = writeln!(text, "Skill folder: {}", escape(&entry.folder.to_string_lossy()));
        // Knowledge is explored, not listed; and a skill's own is a sample once the user binds another.
        let (documents, files): (Vec<_>, Vec<_>) =
            loaded.files.iter().partition(|path| Path::new(path).starts_with(OWN_FOLDER));
        let is_bound = self.runtime.knowledge(entry).path.is_some();
        let files = if is_bound || documents.len() > FEW_DOCUMENTS { files } else { Vec::from_iter(&loaded.files) };
        if is_bound || !documents.is_empty() {
            let shell = self.word(format!("`jineng sh {}`", escape(&entry.key)), "the shell tool".into());
            let _ = writeln!(text, "Its documents are in /knowledge: explore them with {shell}.");
        }
        if !files.is_empty() {
            let list: String = files.iter().map(|path| format!("<file>{}</file>\n", escape(&one_line(path)))).collect();
            let shown = tokens::head(&list, FILE_LIST_BUDGET);
            let reader = self.word("`jineng read`", "read_skill_files");
            let _ = write!(
                text,
                "Paths are relative to it. Read a file with {reader} when you need it.\n<skill_resources>\n{shown}"
            );
            if let hidden @ 1.. = files.len() - shown.lines().count() {
                let _ =
                    writeln!(text, "<omitted>{}. Read a folder to list it.</omitted>", counted(hidden, "more file"));
            }
            text += "</skill_resources>\n";
        }
        text + "</skill_content>"
    }
}

/// The plugin that a skill came in: marked by its manifest, else the folder above `skills`, else the skill itself.
fn plugin_root(skill: &Path) -> &Path {
    let marked = skill.ancestors().find(|folder| folder.join(".claude-plugin").is_dir());
    marked.or_else(|| skill.ancestors().find(|folder| folder.ends_with("skills"))?.parent()).unwrap_or(skill)
}
