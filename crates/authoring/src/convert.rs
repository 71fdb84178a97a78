//! `convert`: rewrites skills in another client's dialect.

use std::path::{Path, PathBuf};

use jineng_core::Error;
use jineng_core::paths::absolute;
use jineng_package::{FileListing, Package, Tree, TreeFile};
use jineng_skill::{CODEX_FILE, META_FILES, TargetDialect};
use jineng_text::ErrorCode;
use serde::Serialize;

/// A skill that was written to a folder or an archive.
#[derive(Debug, Clone, Serialize)]
pub struct WrittenSkill {
    /// The name of its folder.
    pub name: String,
    /// Its folder, or the archive that holds it.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// How many files it has.
    pub files: usize,
    /// The files that were left out because they hold credentials.
    pub left_out: Vec<String>,
}

/// Writes each skill at or below `path` to its own folder in `output`, valid for `target`. The source is not changed.
pub fn convert(path: &Path, target: TargetDialect, output: &Path) -> Result<Vec<WrittenSkill>, Error> {
    let output = absolute(output)?;
    let mut converted = Vec::<(WrittenSkill, Tree)>::new();
    for Package { skill, mut tree, left_out, .. } in FileListing::open(path)?.packages()?.with_warnings() {
        let nested: Vec<String> = tree.0.keys().filter_map(|path| nested_skill_prefix(path)).collect();
        let folder = rewrite(&mut tree, "", &skill.name, target)?;
        // The instructions may link to a nested skill, so its folder keeps its name.
        for prefix in nested {
            rewrite(&mut tree, &prefix, prefix.trim_end_matches('/'), target)?;
        }
        let path = output.join(&folder);
        if path.exists() || converted.iter().any(|(written, _)| written.path == path) {
            let message = format!("{} is taken", path.display());
            return Err(Error::refused(ErrorCode::AlreadyExists, message, "name another folder with `-o`"));
        }
        converted.push((WrittenSkill { name: folder, path, files: tree.0.len(), left_out }, tree));
    }
    converted.into_iter().map(|(written, tree)| Ok(tree.create(&written.path).map(|()| written)?)).collect()
}

/// Returns `folder/` if the path is `folder/SKILL.md`, in any letter case.
fn nested_skill_prefix(path: &str) -> Option<String> {
    let folder_length = path.to_ascii_lowercase().strip_suffix("/skill.md")?.len();
    path.get(..=folder_length).map(Into::into)
}

/// Replaces the SKILL.md and the metadata files of the skill whose paths start with `prefix`. Returns the name that the
/// skill's folder must have.
fn rewrite(tree: &mut Tree, prefix: &str, folder: &str, target: TargetDialect) -> Result<String, Error> {
    let matching = |path: &str, names: &[&str]| {
        let relative = path.strip_prefix(prefix)?;
        names.iter().any(|name| name.eq_ignore_ascii_case(relative)).then(|| relative.to_owned())
    };
    let names = [&META_FILES[..], &["SKILL.md", CODEX_FILE]].concat();
    let definition =
        Tree(tree.0.iter().filter_map(|(path, file)| Some((matching(path, &names)?, file.clone()))).collect());
    let skill = definition.skill(folder)?;
    let converted = definition
        .with_source(Path::new(folder), |source| jineng_skill::convert(&skill, source, target))
        .flatten()
        .ok_or_else(|| Error::invalid(format!("`{folder}` cannot be converted"), "fix what `jineng check` reports"))?;
    let meta_in_use = META_FILES
        .into_iter()
        .find(|name| definition.0.keys().any(|path| path.eq_ignore_ascii_case(name)))
        .unwrap_or("SKILL.md");
    tree.0.retain(|path, _| matching(path, &["SKILL.md", meta_in_use]).is_none());
    let files = [("SKILL.md", Some(converted.entry)), (META_FILES[0], converted.meta), (CODEX_FILE, converted.codex)];
    tree.0
        .extend(files.into_iter().filter_map(|(name, text)| Some((format!("{prefix}{name}"), TreeFile::plain(text?)))));
    Ok(converted.folder)
}
