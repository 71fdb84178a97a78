//! `new`, `convert` and `pack`.

use std::path::{Path, PathBuf};

use jineng_package::{File, Listing, Package, Tree, archive, replace_file, sha256};
use jineng_skill::{CODEX_FILE, Diagnostic, META_FILES, Target, lint, name};
use jineng_text::ErrorCode;
use serde::Serialize;

use crate::places::{absolute, real};
use crate::{Error, ErrorKind};

/// What a new skill starts as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Template {
    /// Instructions only.
    Plain,
    /// With a SKILL.rhai.
    Rhai,
    /// With documents for the knowledge shell.
    Knowledge,
}

macro_rules! files {
    ($kind:literal: $($path:literal),+) => {
        &[$(($path, include_str!(concat!("../../templates/", $kind, "/", $path, ".in")))),+]
    };
}

/// Writes a skill to start from in `parent`, and returns its folder. `{{name}}` in a template is the skill's.
pub fn scaffold(written: &str, template: Template, parent: &Path) -> Result<PathBuf, Error> {
    let files: &[(&str, &str)] = match template {
        Template::Plain => files!("plain": "SKILL.md", "tests/instructions.json", "evals/triggers.json"),
        Template::Rhai => {
            files!("rhai": "SKILL.md", "SKILL.rhai", "meta.yaml", "tests/run.json", "evals/triggers.json")
        }
        Template::Knowledge => {
            files!("knowledge": "SKILL.md", "knowledge/rates.md", "tests/lookup.json", "evals/triggers.json")
        }
    };
    let name = name::key(written);
    if !name::is_standard(&name) || name::folder(&name) != name {
        let hint = format!(
            "use lowercase letters, digits and single hyphens, such as `{}`",
            name::folder(&name::slug(written))
        );
        return Err(Error::invalid(format!("`{written}` cannot name a skill"), hint));
    }
    let tree =
        Tree(files.iter().map(|(path, text)| ((*path).into(), File::plain(text.replace("{{name}}", &name)))).collect());
    let folder = absolute(parent)?.join(name);
    tree.create(&folder)?;
    Ok(folder)
}

/// A skill that was written out.
#[derive(Debug, Clone, Serialize)]
pub struct Written {
    /// Its folder's name.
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
pub fn convert(path: &Path, target: Target, output: &Path) -> Result<Vec<Written>, Error> {
    let (mut converted, output) = (Vec::<(Written, Tree)>::new(), absolute(output)?);
    for Package { skill, mut tree, left_out, .. } in Listing::open(path)?.packages()? {
        let inner: Vec<String> = tree
            .0
            .keys()
            .filter_map(|path| Some(path.get(..path.to_ascii_lowercase().strip_suffix("/skill.md")?.len() + 1)?.into()))
            .collect();
        let folder = rewrite(&mut tree, "", &skill.name, target)?;
        // Links lead to a skill within a skill, so its folder keeps its name.
        for prefix in inner {
            rewrite(&mut tree, &prefix, prefix.trim_end_matches('/'), target)?;
        }
        let path = output.join(&folder);
        if path.exists() || converted.iter().any(|(written, _)| written.path == path) {
            return Err(Error::new(
                ErrorKind::Refused,
                ErrorCode::AlreadyExists,
                format!("{} is taken", path.display()),
                "name another folder with `-o`",
            ));
        }
        converted.push((Written { name: folder, path, files: tree.0.len(), left_out }, tree));
    }
    converted.into_iter().map(|(written, tree)| Ok(tree.create(&written.path).map(|()| written)?)).collect()
}

/// Replaces the defining files of the skill whose paths start with `prefix`. Returns the name that its folder needs.
fn rewrite(tree: &mut Tree, prefix: &str, folder: &str, target: Target) -> Result<String, Error> {
    let own = |path: &str, names: &[&str]| {
        Some(path.strip_prefix(prefix)?.to_owned())
            .filter(|own| names.iter().any(|name| name.eq_ignore_ascii_case(own)))
    };
    let names = [&META_FILES[..], &["SKILL.md", CODEX_FILE]].concat();
    let defining = Tree(tree.0.iter().filter_map(|(path, file)| Some((own(path, &names)?, file.clone()))).collect());
    let skill = defining.skill(folder)?;
    let converted =
        defining.with_source(Path::new(folder), |source| jineng_skill::convert(&skill, source, target)).flatten();
    let converted = converted
        .ok_or_else(|| Error::invalid(format!("`{folder}` cannot be converted"), "mend what `jineng check` reports"))?;
    let used = META_FILES
        .into_iter()
        .find(|name| defining.0.keys().any(|path| path.eq_ignore_ascii_case(name)))
        .unwrap_or("SKILL.md");
    tree.0.retain(|path, _| own(path, &["SKILL.md", used]).is_none());
    let files = [("SKILL.md", Some(converted.entry)), (META_FILES[0], converted.meta), (CODEX_FILE, converted.codex)];
    tree.0.extend(files.into_iter().filter_map(|(name, text)| Some((format!("{prefix}{name}"), File::plain(text?)))));
    Ok(converted.folder)
}

/// An archive that was written.
#[derive(Debug, Clone, Serialize)]
pub struct Packed {
    /// The skills in it.
    pub skills: Vec<Written>,
    /// Its size.
    pub bytes: usize,
    /// Of its bytes.
    pub digest: String,
    /// Credentials and hidden text within files that were packed.
    pub diagnostics: Vec<Diagnostic>,
}

/// Writes the skills at or below `folder` as a ZIP, each under its name. A `.skill` file has no `evals/`.
pub fn pack(folder: &Path, output: &Path) -> Result<Packed, Error> {
    let (mut listing, output, folder) = (Listing::open(folder)?, real(&absolute(output)?), absolute(folder)?);
    if !archive::is_named_like_one(&output.to_string_lossy())
        || output.extension().is_some_and(|ending| ending == "gz" || ending == "tgz")
    {
        return Err(Error::invalid("a pack is a ZIP", "end the name with .zip or .skill"));
    }
    listing.forget(&output);
    let (mut all, mut skills, mut diagnostics) = (Tree::default(), Vec::new(), Vec::new());
    for Package { skill, mut tree, left_out, path: within } in listing.packages()? {
        tree.0.retain(|path, _| {
            !(path.starts_with("evals/") && output.extension().is_some_and(|ending| ending == "skill"))
        });
        for (path, file) in &tree.0 {
            let text = jineng_text::decode(&file.bytes).into_iter();
            diagnostics.extend(text.flat_map(|decoded| lint::content(&folder.join(&within).join(path), &decoded.text)));
        }
        let name = name::folder(&skill.name);
        skills.push(Written { name: name.clone(), path: output.clone(), files: tree.0.len(), left_out });
        all.0.extend(tree.0.into_iter().map(|(path, file)| (format!("{name}/{path}"), file)));
    }
    let bytes = archive::pack(&all)?;
    // Several skills may each be within the limits, and not together.
    archive::unpack(&bytes, "the pack")?;
    replace_file(&output, &bytes)?;
    Ok(Packed { skills, bytes: bytes.len(), digest: sha256([&bytes[..]]), diagnostics })
}
