//! Lists a folder, and finds the entry file in the listing.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io::{self, Read};
use std::path::Path;

use jineng_skill::Diagnostic;

/// How much of a loose Markdown file is searched for a skill's header.
const HEADER_BYTES: u64 = 4 << 10;

/// A folder's entries, sorted by name.
pub(super) type FolderListing = [(OsString, FileType)];

pub(super) fn list(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    let entries =
        fs::read_dir(folder)?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))));
    let mut listing = entries.collect::<io::Result<Vec<_>>>()?;
    listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(listing)
}

/// Returns the warning for a link that cannot be followed.
pub(super) fn broken_link(link: &Path, error: &io::Error) -> Diagnostic {
    let (code, cause) = match error.kind() {
        io::ErrorKind::NotFound => ("link-broken", "its target does not exist".to_owned()),
        io::ErrorKind::PermissionDenied => ("unreadable", error.to_string()),
        _ => ("link-loop", format!("it may be a loop: {error}")),
    };
    Diagnostic::warning(link, 1, code, format!("the link cannot be followed: {cause}; fix or remove it"))
}

pub(super) fn is_entry_name(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case("SKILL.md")
}

/// Returns whether a folder has an entry file, in any letter case.
pub fn is_skill_folder(folder: &Path) -> bool {
    list(folder).is_ok_and(|listing| entry_file(&listing).is_some())
}

/// Returns whether a file starts with a header that describes a skill, though it has no folder of its own.
pub(super) fn is_loose_skill(path: &Path) -> bool {
    let is_markdown = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    let is_page = |name: &OsStr| ["readme.md", "index.md"].iter().any(|page| name.eq_ignore_ascii_case(page));
    if !is_markdown || path.file_name().is_some_and(is_page) {
        return false;
    }
    let mut start = Vec::new();
    if fs::File::open(path).and_then(|file| file.take(HEADER_BYTES).read_to_end(&mut start)).is_err() {
        return false;
    }
    let text = jineng_text::decode(&start).map(|decoded| decoded.text).unwrap_or_default();
    let header = text.strip_prefix("---").and_then(|rest| rest.split("\n---").next());
    header.is_some_and(|header| header.contains("\ndescription:"))
}

/// Returns whether a file has a name that an entry file gets by mistake, for example from an editor that hides extensions.
pub(super) fn is_misnamed_entry(name: &OsStr) -> bool {
    // In lower case, the plural is a common name for a page of documentation.
    name == "SKILLS.md"
        || ["SKILL.md.txt", "SKILL.md.md", "SKILL.txt", "SKILL.markdown"]
            .iter()
            .any(|near| name.eq_ignore_ascii_case(near))
}

/// Finds the entry file in a listing. Upper case sorts first, so `SKILL.md` takes precedence over `skill.md`.
pub(super) fn entry_file(listing: &FolderListing) -> Option<&(OsString, FileType)> {
    listing.iter().find(|(name, kind)| is_entry_name(name) && !kind.is_dir())
}
