//! `load`: one skill's instructions, and the names of its files.

use std::fmt::Write;
use std::path::Path;

use jineng_action::SCRIPT_FILE;
use jineng_library::{Caller, SkillEntry, Snapshot};
use jineng_skill::{RenderContext, render};
use jineng_text::{clip, counted, escape, escape_attribute, neutralise, one_line, summarise_files, tokens};
use serde::Serialize;

use super::folder_names;
use super::surroundings::plugin_root;
use crate::knowledge::OWN_FOLDER;
use crate::{Error, ReadSession};

/// The most characters that the arguments may have.
const MAX_ARGUMENTS: usize = 100_000;
/// The arguments may be appended after an `ARGUMENTS:` label. They and this many tokens for the label are outside the budget.
const ARGUMENTS_LABEL: usize = 8;
/// How many tokens the list of files may take, which is enough for about a hundred.
const FILE_LIST_BUDGET: usize = 1_500;
/// In a longer list of files, the largest folders are summarised.
const MAX_LISTED_FILES: usize = 40;
/// How many lines such a list is shortened to.
const SUMMARY_LINES: usize = 25;
/// A skill's documents are listed with its other files only if there are at most this many.
const MAX_LISTED_DOCUMENTS: usize = 5;
/// The tags that wrap a loaded skill. A skill's own text must not be able to open or close them.
pub const WRAPPER_TAGS: [&str; 4] = ["skill_content", "skill_resources", "skill_parameters", "skill_tools"];
const SCRIPT_EXTENSIONS: [&str; 5] = [".py", ".sh", ".js", ".mjs", ".cjs"];

/// A skill's instructions, ready to give to a model.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// The skill's name, as its author wrote it.
    pub name: String,
    /// The `<skill_content>` block to give the model: the instructions, the folder and the list of files.
    pub content: String,
    /// The instructions alone, with their placeholders filled in.
    pub instructions: String,
    /// Whether the instructions were cut to the token budget. They then end by saying how to read the rest.
    pub truncated: bool,
    /// The paths of the bundled files, relative to the skill's folder.
    pub files: Vec<String>,
    /// Why the skill cannot work here, if it requires something that this machine lacks.
    pub unavailable: Option<String>,
    /// The other skills that it needs, and that are not available.
    pub missing_skills: Vec<String>,
}

impl ReadSession {
    /// Renders a resolved skill with `arguments`, within `budget` tokens or the configured number. Nothing is run.
    /// `tools` is the `<skill_tools>` block, if the skill has tools to call.
    pub fn load_entry(
        &self,
        snapshot: &Snapshot,
        entry: &SkillEntry,
        arguments: &str,
        budget: Option<usize>,
        tools: Option<&str>,
    ) -> Result<Loaded, Error> {
        if self.caller == Caller::User {
            self.conversation.mark_invoked(entry);
        }
        let budget = budget.unwrap_or(self.library.config().budget.load);
        // The body is cut before it is rendered, so that the cut has a line number in the file.
        let mut body = tokens::head(entry.skill.body(), budget);
        let mut instructions = self.render(entry, body, arguments)?;
        while !body.is_empty() && !tokens::fits(&instructions, budget.saturating_add(arguments.len() + ARGUMENTS_LABEL))
        {
            body = tokens::head(body, tokens::count(body) * 3 / 4);
            instructions = self.render(entry, body, arguments)?;
        }
        let truncated = body.len() < entry.skill.body().len();
        if truncated {
            let next = entry.skill.body_line() + body.matches('\n').count();
            let command = self.read_command(&entry.key, "SKILL.md", &format!("{next}:"));
            instructions += &format!("\n[Cut to the token budget. Read the rest with {command}]");
        }
        let listing = self.bundle(snapshot, entry)?.listing(Path::new(""));
        let files = listing.files.into_iter().map(|file| file.path);
        let files = files.filter(|path| !path.eq_ignore_ascii_case("SKILL.md")).collect();
        let name = entry.skill.name.clone();
        let unavailable = entry.unavailable();
        let missing_skills = snapshot.missing_skills(entry);
        let loaded =
            Loaded { name, content: String::new(), instructions, truncated, files, unavailable, missing_skills };
        self.conversation.mark_loaded(entry);
        Ok(Loaded { content: self.wrap(entry, &loaded, listing.is_cut, tools), ..loaded })
    }

    fn render(&self, entry: &SkillEntry, body: &str, arguments: &str) -> Result<String, Error> {
        let hint = "put long input in a file and pass its path";
        if arguments.chars().nth(MAX_ARGUMENTS).is_some() {
            return Err(Error::invalid(format!("the arguments are longer than {MAX_ARGUMENTS} characters"), hint));
        }
        let context = RenderContext {
            arguments,
            session_id: Some(&self.identity.session_id),
            agent_id: Some(&self.identity.agent_id),
            user_id: Some(&self.identity.user_id),
            skill_dir: entry.folder.to_str(),
            project_dir: self.library.paths().project.to_str(),
            plugin_root: plugin_root(&entry.folder).to_str(),
        };
        let folder_name = entry.folder.file_name().unwrap_or_default().to_string_lossy();
        let body = folder_names::standardise(body, &[&entry.skill.name, &folder_name]);
        render(&entry.skill, &body, &context).map_err(|error| Error::invalid(error.to_string(), hint))
    }

    /// Builds the `<skill_content>` block.
    fn wrap(&self, entry: &SkillEntry, loaded: &Loaded, has_more_files: bool, tools: Option<&str>) -> String {
        let mut text = format!("<skill_content name=\"{}\">\n", escape_attribute(&loaded.name));
        if let Some(reason) = &loaded.unavailable {
            let _ = writeln!(text, "[Unavailable: this skill {}. Tell the user before going on.]\n", escape(reason));
        }
        if !loaded.missing_skills.is_empty() {
            let names = escape(&clip(&loaded.missing_skills.join(", "), 300));
            let _ = writeln!(
                text,
                "[This skill needs other skills that are not available: {names}. Tell the user if the task depends on them.]\n"
            );
        }
        for feature in entry.skill.features_not_run() {
            let _ = writeln!(text, "[This skill {feature}.]\n");
        }
        let _ = writeln!(text, "{}\n", neutralise(&loaded.instructions, &WRAPPER_TAGS));
        if let Some(schema) = &entry.skill.parameters {
            let _ = writeln!(text, "<skill_parameters>{}</skill_parameters>", escape(&schema.to_string()));
        }
        text.extend(tools);
        if loaded.files.iter().any(|path| path.eq_ignore_ascii_case(SCRIPT_FILE)) {
            let _ = writeln!(text, "Its fixed steps run with {}.", self.for_reader("`jineng run`", "run_skill"));
        }
        if loaded.files.iter().any(|path| SCRIPT_EXTENSIONS.iter().any(|extension| path.ends_with(extension))) {
            let _ =
                writeln!(text, "Its scripts run in a sandbox with {}.", self.for_reader("`jineng exec`", "run_script"));
        }
        // A built-in skill's script, settings and tests are for jineng, and would only cost a model tokens.
        let is_built_in = self.library.is_built_in(entry);
        let is_for_jineng = |path: &&String| {
            [SCRIPT_FILE, "meta.yaml", "tests", "evals"].iter().any(|own| Path::new(path).starts_with(own))
        };
        let listed = Vec::from_iter(loaded.files.iter().filter(|path| !(is_built_in && is_for_jineng(path))));
        if !(is_built_in && listed.is_empty()) {
            let _ = writeln!(text, "Skill folder: {}", escape(&entry.folder.to_string_lossy()));
        }
        // Documents are explored in the shell, so they are not listed. If the config names another folder of documents, the
        // skill's own `knowledge/` is not used at all.
        let (documents, files): (Vec<_>, Vec<_>) =
            listed.iter().copied().partition(|path| Path::new(path).starts_with(OWN_FOLDER));
        let is_bound = self.library.knowledge(entry).path.is_some();
        let files = if is_bound || documents.len() > MAX_LISTED_DOCUMENTS { files } else { listed };
        if is_bound || !documents.is_empty() {
            let shell = self.for_reader(format!("`jineng sh {}`", escape(&entry.key)), "the shell tool".into());
            let _ = writeln!(text, "Its documents are in /knowledge: explore them with {shell}.");
        }
        if !files.is_empty() {
            let limit = if files.len() > MAX_LISTED_FILES { SUMMARY_LINES } else { MAX_LISTED_FILES };
            let summary = summarise_files(&Vec::from_iter(files.iter().map(|path| path.as_str())), limit);
            let folders = summary
                .folders
                .iter()
                .map(|(path, about)| format!("<folder>{} ({})</folder>\n", escape(&one_line(path)), escape(about)));
            let files = summary.files.iter().map(|path| format!("<file>{}</file>\n", escape(&one_line(path))));
            let list: String = folders.chain(files).collect();
            let shown = tokens::head(&list, FILE_LIST_BUDGET);
            let reader = self.for_reader("`jineng read`", "read_skill_files");
            let _ = write!(
                text,
                "Paths are relative to it. Read a file with {reader} when you need it.\n<skill_resources>\n{shown}"
            );
            if let hidden @ 1.. = list.lines().count() - shown.lines().count() {
                let _ =
                    writeln!(text, "<omitted>{}. Read a folder to list it.</omitted>", counted(hidden, "more file"));
            }
            if has_more_files {
                let _ = writeln!(text, "{}", super::read::PARTIAL_LIST);
            } else if !summary.folders.is_empty() {
                text += "Read a folder to list its files.\n";
            }
            text += "</skill_resources>\n";
        }
        text + "</skill_content>"
    }
}
