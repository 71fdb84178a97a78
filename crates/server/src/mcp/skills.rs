//! The skills extension (`io.modelcontextprotocol/skills`) and the `skill://` resources behind it.

use std::collections::BTreeMap;

use base64::Engine;
use jineng_core::{ENTRY_FILE, StandardLibrary, StandardSkill};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::*;

use super::page;

/// The extension's limits on one skill.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;
const SCHEME: &str = "skill://";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn list(library: &StandardLibrary, cursor: Option<String>) -> ListSkillsResult {
    let (names, next_cursor) = page::after(library.names(), |name| name, cursor);
    let listed =
        |name| manifest(name, &library.open(name)?).inspect_err(|error| tracing::warn!("{}", error.message)).ok();
    let mut result = ListSkillsResult::with_all_items(names.into_iter().filter_map(listed).collect());
    result.next_cursor = next_cursor;
    result
}

pub(super) fn get(library: &StandardLibrary, uri: &str) -> Result<GetSkillResult, ErrorData> {
    match locate(library, uri) {
        Some((name, skill, path)) if path == ENTRY_FILE => manifest(name, &skill).map(GetSkillResult::new),
        _ => Err(ErrorData::invalid_params(format!("no skill is served at {uri}; see skills/list"), None)),
    }
}

pub(super) fn list_resources(library: &StandardLibrary, cursor: Option<String>) -> ListResourcesResult {
    let (names, next_cursor) = page::after(library.names(), |name| name, cursor);
    let entries = names.into_iter().filter_map(|name| Some(entry_resource(name, &library.open(name)?)));
    let mut result = ListResourcesResult::with_all_items(entries.collect());
    result.next_cursor = next_cursor;
    result
}

pub(super) fn read(library: &StandardLibrary, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let found = locate(library, uri).and_then(|(name, skill, path)| Some((name, skill.read(&path)?, path)));
    let (name, bytes, path) =
        found.ok_or_else(|| ErrorData::resource_not_found(format!("no file is served at {uri}"), None))?;
    if path == ENTRY_FILE {
        library.count_load(name);
    }
    // The bytes go out unchanged, because the host checks them against the digest.
    let (contents, default_type) = match String::from_utf8(bytes) {
        Ok(text) => (ResourceContents::text(text, uri), "text/plain"),
        Err(binary) => {
            let blob = base64::engine::general_purpose::STANDARD.encode(binary.as_bytes());
            (ResourceContents::blob(blob, uri), "application/octet-stream")
        }
    };
    Ok(ReadResourceResult::new(vec![contents.with_mime_type(media_type(&path).unwrap_or(default_type))]))
}

pub(super) fn read_directory(
    library: &StandardLibrary,
    uri: &str,
    cursor: Option<String>,
) -> Result<ListResourcesResult, ErrorData> {
    let not_a_folder = || ErrorData::invalid_params(format!("{uri} is not a folder of a served skill"), None);
    let (name, skill, folder) = locate(library, uri).ok_or_else(not_a_folder)?;
    let prefix = if folder.is_empty() { folder } else { format!("{}/", folder.trim_end_matches('/')) };
    let mut children = BTreeMap::new();
    for file in skill.files() {
        let Some(below) = file.path.strip_prefix(&prefix) else { continue };
        let resource = match below.split_once('/') {
            Some((child, _)) => {
                Resource::new(address(name, &format!("{prefix}{child}")), child).with_mime_type(DIRECTORY_MIME_TYPE)
            }
            None if file.path == ENTRY_FILE => entry_resource(name, &skill),
            None => {
                let mut resource = Resource::new(address(name, &file.path), below).with_size(file.size);
                resource.mime_type = media_type(below).map(Into::into);
                resource
            }
        };
        children.insert(resource.uri.clone(), resource);
    }
    if children.is_empty() {
        return Err(not_a_folder());
    }
    let (children, next_cursor) = page::after(children.into_values(), |child| &child.uri, cursor);
    let mut result = ListResourcesResult::with_all_items(children);
    result.next_cursor = next_cursor;
    Ok(result)
}

fn manifest(name: &str, skill: &StandardSkill) -> Result<Skill, ErrorData> {
    let files = skill.files();
    if files.len() > MAX_FILES || files.iter().map(|file| file.size).sum::<u64>() > MAX_BYTES {
        let message = format!(
            "`{name}` is over the skills extension's limit of {MAX_FILES} files and {} MiB; load_skill still serves it",
            MAX_BYTES >> 20
        );
        return Err(ErrorData::invalid_params(message, None));
    }
    let resources = files
        .iter()
        .filter_map(|file| Some(SkillResource::from_bytes(address(name, &file.path), &skill.read(&file.path)?)));
    let frontmatter = serde_json::from_value(skill.form.frontmatter.clone().into())
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    Ok(Skill::new(address(name, ENTRY_FILE), frontmatter, SkillResources::Files(resources.collect())))
}

fn entry_resource(name: &str, skill: &StandardSkill) -> Resource {
    let description = skill.form.frontmatter.get("description").and_then(|text| text.as_str()).unwrap_or_default();
    Resource::new(address(name, ENTRY_FILE), name)
        .with_description(description)
        .with_mime_type("text/markdown")
        .with_size(skill.form.text.len() as u64)
}

fn address(name: &str, path: &str) -> String {
    format!("{SCHEME}{name}/{}", utf8_percent_encode(path, RESERVED))
}

/// Returns the name of the skill that a URI points into, the skill itself, and the path within it.
fn locate<'a>(library: &StandardLibrary, uri: &'a str) -> Option<(&'a str, StandardSkill, String)> {
    let rest = uri.strip_prefix(SCHEME)?;
    let (name, path) = rest.split_once('/').unwrap_or((rest, ""));
    Some((name, library.open(name)?, percent_decode_str(path).decode_utf8().ok()?.into_owned()))
}

fn media_type(path: &str) -> Option<&'static str> {
    mime_guess::from_path(path).first_raw()
}
