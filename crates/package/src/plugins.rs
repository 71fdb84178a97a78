//! The Claude Code plugins in a source, as its marketplace and their manifests describe them.

use jineng_skill::{name, plugin_folders};
use jineng_text::ErrorCode;
use serde_json::Value;
use url::Url;

use crate::address::is_safe_redirect;
use crate::error::{Error, nearest_or_first};
use crate::listing::{FileListing, is_within, join};
use crate::omission::Omission;
use crate::source::{PackageSource, SourceRequest};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// A plugin whose files are in the source.
#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    pub name: String,
    /// The folder that `${CLAUDE_PLUGIN_ROOT}` stands for.
    pub root: String,
    /// The folders that hold its skills.
    pub folders: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Plugins {
    local: Vec<Plugin>,
    /// The marketplace's entries for plugins that are kept elsewhere.
    remote: Vec<Value>,
}

/// Where a plugin's skills are.
pub(crate) enum PluginPlace<'a> {
    Here(&'a Plugin),
    /// In a repository, at the folder of the request. The value is the marketplace's list of skills, if it has one.
    Elsewhere(SourceRequest, &'a Value),
}

impl Plugins {
    pub fn read(listing: &FileListing) -> Self {
        let with_suffix = |suffix: &'static str| {
            listing.items.keys().filter_map(move |path| {
                let folder = path.strip_suffix(suffix)?.trim_end_matches('/');
                Some((folder, jineng_text::parse_json(&listing.read(path).ok()?.bytes).ok()?))
            })
        };
        let mut plugins = Self::default();
        if let Some((top, marketplace)) = with_suffix(MARKETPLACE).min_by_key(|(folder, _)| folder.len()) {
            let base = join(top, marketplace["metadata"]["pluginRoot"].as_str().unwrap_or_default());
            for entry in marketplace["plugins"].as_array().into_iter().flatten() {
                let Some(name) = entry["name"].as_str() else { continue };
                let Some(source) = entry["source"].as_str() else {
                    plugins.remote.push(entry.clone());
                    continue;
                };
                let root = listing.existing(&join(&base, source)).or_else(|| listing.existing(&join(top, source)));
                // Plugins that share the marketplace's own folder have only the skills that each lists.
                plugins.local.extend(root.map(|root| Plugin::new(listing, name, &root, &entry["skills"], root == top)));
            }
        }
        for (root, manifest) in with_suffix(MANIFEST) {
            if let Some(name) =
                manifest["name"].as_str().filter(|_| plugins.local.iter().all(|known| known.root != root))
            {
                plugins.local.push(Plugin::new(listing, name, root, &Value::Null, false));
            }
        }
        plugins
    }

    /// Returns the plugin that the skill in this folder belongs to.
    pub fn of_skill(&self, path: &str) -> Option<&Plugin> {
        let depth =
            |plugin: &Plugin| plugin.folders.iter().filter(|folder| is_within(path, folder)).map(String::len).max();
        self.local.iter().rev().filter(|plugin| depth(plugin).is_some()).max_by_key(|plugin| depth(plugin))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.local.iter().map(|plugin| plugin.name.as_str()).chain(self.remote_names())
    }

    /// Finds a plugin by its name. `marketplace` is the source that lists it.
    pub fn find(&self, wanted: &str, marketplace: &PackageSource) -> Result<PluginPlace<'_>, Error> {
        let is_wanted = |name: &str| name::key(name) == name::key(wanted);
        if let Some(plugin) = self.local.iter().find(|plugin| is_wanted(&plugin.name)) {
            return Ok(PluginPlace::Here(plugin));
        }
        let Some(entry) = self.remote.iter().find(|entry| entry["name"].as_str().is_some_and(is_wanted)) else {
            let known = nearest_or_first(wanted, self.names());
            let hint = if known.is_empty() { "it has no plugins".into() } else { format!("it has {known}") };
            let message = format!("{marketplace} has no plugin named `{wanted}`");
            return Err(Error::new(ErrorCode::UnknownSkill, message, jineng_text::one_line(&hint)));
        };
        let request = repository_of(&entry["source"], marketplace).ok_or_else(|| {
            Error::new(
                ErrorCode::SourceInvalid,
                format!(
                    "the plugin `{wanted}` is not in a repository that its marketplace may name: {}",
                    entry["source"]
                ),
                "fetch it yourself, and add its folder",
            )
        })?;
        Ok(PluginPlace::Elsewhere(request, &entry["skills"]))
    }

    pub fn report_remote(&self) -> Option<Omission> {
        Omission::of_all("plugin_left_out", self.remote_names(), |list| {
            format!("plugins in other repositories were left out: {list}; install one with `--plugin NAME`")
        })
    }

    fn remote_names(&self) -> impl Iterator<Item = &str> {
        self.remote.iter().filter_map(|entry| entry["name"].as_str())
    }
}

impl Plugin {
    /// `listed` is the marketplace's list of skills. With `is_whole`, such a list replaces the plugin's own.
    pub fn new(listing: &FileListing, name: &str, root: &str, listed: &Value, is_whole: bool) -> Self {
        let manifest =
            listing.read(&join(root, MANIFEST)).ok().and_then(|file| jineng_text::parse_json(&file.bytes).ok());
        let existing = |folder: &str| listing.existing(&join(root, folder));
        let mut folders = plugin_folders(&manifest.unwrap_or_default(), listed, is_whole, existing);
        folders.extend(folders.is_empty().then(|| root.into()));
        Self { name: name.into(), root: root.into(), folders }
    }

    /// Reports the parts of the plugin that are not skills.
    pub fn report_other_parts(&self, listing: &FileListing) -> Option<Omission> {
        let parts = ["commands", "agents", "hooks", ".mcp.json"].into_iter();
        let present = parts.filter(|part| listing.existing(&join(&self.root, part)).is_some());
        Omission::of_all("plugin_part_left_out", present, |list| {
            format!("only the skills of the plugin `{}` are installed, and not its {list}", self.name)
        })
    }
}

/// Returns the repository of an entry's `source`. A marketplace from the network may not point at this machine's files, and a
/// public one may not point at a private address.
fn repository_of(source: &Value, marketplace: &PackageSource) -> Option<SourceRequest> {
    let address = source["repo"].as_str().or(source["url"].as_str())?;
    let (PackageSource::Git { url, .. } | PackageSource::Url { url }) =
        SourceRequest::parse(address, |_| false).ok()?.source?
    else {
        return None;
    };
    // SSH and git addresses are judged by their host, as if they were HTTPS.
    let as_web = |url: &str| match url.split_once("://") {
        Some(("file", _)) => None,
        Some(("http" | "https", _)) => Url::parse(url).ok(),
        Some((_, rest)) => Url::parse(&format!("https://{rest}")).ok(),
        None => Url::parse(&format!("https://{}", url.replacen(':', "/", 1))).ok(),
    };
    let is_allowed = match marketplace {
        PackageSource::Path { .. } => true,
        PackageSource::Git { url: from, .. } if from.starts_with("file://") => true,
        PackageSource::Git { url: from, .. } | PackageSource::Url { url: from } | PackageSource::Hub { url: from } => {
            is_safe_redirect(&as_web(from)?, &as_web(&url)?)
        }
    };
    let reference = source["sha"].as_str().or(source["ref"].as_str()).map(Into::into);
    let folder = source["path"].as_str().unwrap_or_default().into();
    is_allowed.then(|| SourceRequest { folder, ..PackageSource::Git { url, reference }.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_marketplace_names_only_public_repositories() {
        let marketplace = PackageSource::Git { url: "https://example.com/m.git".into(), reference: None };
        let may = |url: &str| repository_of(&serde_json::json!({"url": url}), &marketplace).is_some();
        assert!(["o/r", "https://example.org/r.git", "git@example.org:o/r.git"].into_iter().all(may));
        assert!(!["file:///home/a", "/home/a", "https://10.0.0.1/r.git", "git@10.0.0.1:r"].into_iter().any(may));
    }
}
