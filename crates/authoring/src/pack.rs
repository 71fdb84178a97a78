//! `pack`: writes skills as a reproducible ZIP.

use std::path::Path;

use jineng_core::paths::{absolute, real_path};
use jineng_core::{Error, Library};
use jineng_package::{FileListing, Package, PackageSet, Tree, archive, replace_file, sha256};
use jineng_skill::{Diagnostic, lint, name};
use serde::Serialize;

use crate::WrittenSkill;

/// An archive that was written.
#[derive(Debug, Clone, Serialize)]
pub struct Packed {
    /// The skills in it.
    pub skills: Vec<WrittenSkill>,
    /// Its size.
    pub bytes: usize,
    /// The SHA-256 digest of its bytes.
    pub digest: String,
    /// Warnings about credentials and hidden text in the files that were packed, and about what was not.
    pub diagnostics: Vec<Diagnostic>,
}

/// Writes the skills at or below `folder` as a ZIP, each under its name. A `.skill` file leaves out `evals/`.
/// `library` says which skills have documents bound to them, which are not packed.
pub fn pack(folder: &Path, output: &Path, library: Option<&Library>) -> Result<Packed, Error> {
    let mut listing = FileListing::open(folder)?;
    let output = real_path(&absolute(output)?);
    let folder = absolute(folder)?;
    let extension = output.extension().unwrap_or_default();
    if !archive::is_named_like_one(&output.to_string_lossy()) || extension == "gz" || extension == "tgz" {
        return Err(Error::invalid("a pack is a ZIP", "end the name with .zip or .skill"));
    }
    listing.forget(&output);
    let mut all_files = Tree::default();
    let mut skills = Vec::new();
    let PackageSet { packages, omissions } = listing.packages()?;
    let mut diagnostics = Vec::from_iter(
        omissions.into_iter().map(|omission| Diagnostic::warning(&folder, 1, omission.code, omission.message)),
    );
    for Package { skill, mut tree, left_out, path: subfolder, .. } in packages {
        if extension == "skill" {
            tree.0.retain(|path, _| !path.starts_with("evals/"));
        }
        for (path, file) in &tree.0 {
            if let Ok(decoded) = jineng_text::decode(&file.bytes) {
                diagnostics.extend(lint::content(&folder.join(&subfolder).join(path), &decoded.text));
            }
        }
        let own_folder = real_path(&folder.join(&subfolder));
        let bound = library.and_then(|library| library.bound_documents(&skill.name));
        if let Some(bound) = bound.filter(|bound| !real_path(bound).starts_with(&own_folder)) {
            let message = format!(
                "the documents in `{}` are left out, because config.toml binds them on this machine only; to ship them, copy them into the skill's knowledge/ folder",
                bound.display()
            );
            diagnostics.push(Diagnostic::warning(&own_folder.join("SKILL.md"), 1, "documents-left-out", message));
        }
        let name = name::folder(&skill.name);
        skills.push(WrittenSkill { name: name.clone(), path: output.clone(), files: tree.0.len(), left_out });
        all_files.0.extend(tree.0.into_iter().map(|(path, file)| (format!("{name}/{path}"), file)));
    }
    let bytes = archive::pack(&all_files)?;
    // Each skill is within the size limits, but together they may exceed them.
    archive::unpack(&bytes, "the pack")?;
    replace_file(&output, &bytes)?;
    Ok(Packed { skills, bytes: bytes.len(), digest: sha256([&bytes[..]]), diagnostics })
}
