//! The sources that skills come from, and the parser for the ways in which users write them.

use std::fmt;
use std::path::{Path, PathBuf};

use jineng_text::{ErrorCode, clip};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::address::without_credentials;
use crate::archive;
use crate::error::Error;

const CODE_HOSTS: [&str; 6] = ["github.com", "gitlab.com", "gitee.com", "gitcode.com", "bitbucket.org", "codeberg.org"];

/// A source of skills, in the form that the lock file stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum PackageSource {
    /// A folder or an archive on this machine.
    Path {
        /// The path. A relative path is resolved against the folder of the lock file.
        path: PathBuf,
    },
    /// A git repository.
    Git {
        /// The URL, in a form that git accepts.
        url: String,
        /// A branch, a tag or a commit. `None` means the default branch.
        #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
        reference: Option<String>,
    },
    /// An archive or a SKILL.md on the web. Until it is fetched, it may also turn out to be a site or a repository.
    Url {
        /// The URL.
        url: String,
    },
    /// A hub, which is a site with a well-known index.
    Hub {
        /// The URL of the index.
        url: String,
    },
}

/// The exact version of a source that was read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pin {
    /// The commit, if the source is a repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The URL that the skill was downloaded from, if the source is a hub.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<String>,
    /// The digest of the downloaded file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// The source that a user asked for, with the part of it that they want.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceRequest {
    /// The source. `None` means the configured hubs.
    pub source: Option<PackageSource>,
    /// Only skills at or below this folder of the source are wanted.
    pub folder: String,
    /// Whether `folder` starts with a git ref. A ref may contain `/`, so only the repository can tell where it ends.
    pub starts_with_ref: bool,
    /// If this is set, only the skill of this name is wanted.
    pub skill: Option<String>,
}

impl From<PackageSource> for SourceRequest {
    fn from(source: PackageSource) -> Self {
        Self { source: Some(source), folder: String::new(), starts_with_ref: false, skill: None }
    }
}

impl SourceRequest {
    /// Returns a request for the skill of this name in the configured hubs.
    pub fn in_hubs(name: &str) -> Self {
        Self { source: None, folder: String::new(), starts_with_ref: false, skill: Some(name.into()) }
    }

    /// Parses the text that a user typed. If `exists` finds it on disk, it is a path, even if it looks like something
    /// else.
    pub fn parse(written: &str, exists: impl Fn(&Path) -> bool) -> Result<Self, Error> {
        let text = written.trim();
        let unknown = || {
            let hint = "name a folder, an archive, a URL, owner/repo[/path][@skill][#ref], or hub:NAME";
            Error::new(
                ErrorCode::SourceInvalid,
                format!("`{}` is not a valid source", clip(&without_credentials(text), 200)),
                hint,
            )
        };
        let is_local = text.starts_with(['.', '/', '\\']) || matches!(text.as_bytes(), [_, b':', b'/' | b'\\', ..]);
        if is_local || exists(Path::new(text)) || archive::is_named_like_one(text) && !text.contains('/') {
            return Ok(PackageSource::Path { path: text.into() }.into());
        }
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
            return Err(unknown());
        }
        if let Some(name) = text.strip_prefix("hub:").or((!text.contains(['/', ':', '.', '#'])).then_some(text)) {
            return Ok(Self::in_hubs(name));
        }
        let (address, fragment) =
            text.split_once('#').map_or((text, None), |(address, fragment)| (address, Some(fragment)));
        let (address, skill) = split_skill(address);
        let (reference, after_ref) = fragment.map(split_skill_of_ref).unwrap_or_default();
        let mut request = parse_address(address).ok_or_else(unknown)?;
        request.skill = after_ref.or(skill).map(Into::into);
        if let Some(reference) = reference {
            let url = match request.source.take() {
                Some(PackageSource::Git { url, .. } | PackageSource::Url { url }) => url,
                _ => return Err(unknown()),
            };
            request.source = Some(PackageSource::Git { url, reference: Some(reference.into()) });
        }
        Ok(request)
    }
}

/// Splits the skill's name off `owner/repo@skill`. It does not split `git@host:repo`.
fn split_skill(address: &str) -> (&str, Option<&str>) {
    let has_path = |before: &str| before.split_once("://").map_or(before, |(_, rest)| rest).contains('/');
    match address.rsplit_once('@') {
        Some((before, skill))
            if has_path(before)
                && !before.ends_with('/')
                && !skill.contains(['/', ':'])
                && !address.contains('?')
                && !archive::is_named_like_one(skill) =>
        {
            (before, Some(skill))
        }
        _ => (address, None),
    }
}

fn split_skill_of_ref(fragment: &str) -> (Option<&str>, Option<&str>) {
    let (reference, skill) =
        fragment.split_once('@').map_or((fragment, None), |(reference, skill)| (reference, Some(skill)));
    (Some(reference).filter(|reference| !reference.is_empty()), skill)
}

fn parse_address(address: &str) -> Option<SourceRequest> {
    let git = |url: &str| Some(PackageSource::Git { url: url.into(), reference: None }.into());
    let first = address.split('/').next()?;
    let full = match address.split_once(':') {
        Some((forge @ ("github" | "gitlab" | "gitee"), rest)) if !rest.starts_with('/') => {
            format!("https://{forge}.com/{rest}")
        }
        Some((_, rest)) if rest.starts_with("//") => address.into(),
        Some((host, rest)) if host.contains('@') && !host.contains('/') && !rest.is_empty() => return git(address),
        _ if first.contains('.') => format!("https://{address}"),
        None => format!("https://github.com/{address}"),
        Some(_) => return None,
    };
    let url = Url::parse(full.trim_start_matches("git+")).ok()?;
    match url.scheme() {
        "http" | "https" if !full.starts_with("git+") => parse_web_url(url),
        "file" if archive::is_named_like_one(url.path()) => {
            Some(PackageSource::Path { path: url.to_file_path().ok()? }.into())
        }
        "http" | "https" | "ssh" | "git" | "file" => git(url.as_str()),
        _ => None,
    }
}

fn parse_web_url(mut url: Url) -> Option<SourceRequest> {
    let path = jineng_net::decoded_path(&url);
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let forge = url.host_str().map(|host| host.trim_start_matches("www.")).filter(|host| CODE_HOSTS.contains(host));
    if path.ends_with("/index.json") {
        return Some(PackageSource::Hub { url: url.into() }.into());
    }
    // GitLab has nested groups, and marks the end of the project's path with `-`.
    let length_by_dash =
        parts.iter().position(|part| *part == "-").filter(|at| matches!(parts.get(at + 1), Some(&"tree" | &"blob")));
    let length_by_git_suffix = parts.iter().position(|part| part.ends_with(".git")).map(|at| at + 1);
    let length_by_host = forge.map(|host| if host == "gitlab.com" { parts.len() } else { 2 });
    let Some(length) =
        length_by_dash.or(length_by_git_suffix).or(length_by_host).filter(|_| !archive::is_named_like_one(&path))
    else {
        return Some(PackageSource::Url { url: url.into() }.into());
    };
    let (repository, rest) = parts.split_at_checked(length).filter(|_| length >= 2 || forge.is_none())?;
    let (rest, starts_with_ref) = match rest {
        ["-", _, rest @ ..]
        | ["src", "branch" | "tag" | "commit", rest @ ..]
        | ["tree" | "blob" | "commit", rest @ ..] => (rest, true),
        ["src", rest @ ..] if forge == Some("bitbucket.org") => (rest, true),
        _ => (rest, false),
    };
    let rest = if let [folder @ .., file] = rest
        && file.eq_ignore_ascii_case("SKILL.md")
    {
        folder
    } else {
        rest
    };
    let ending = if length_by_git_suffix.is_none() && forge.is_some() { ".git" } else { "" };
    url.set_path(&(repository.join("/") + ending));
    url.set_query(None);
    Some(SourceRequest {
        folder: rest.join("/"),
        starts_with_ref,
        ..PackageSource::Git { url: url.into(), reference: None }.into()
    })
}

impl PackageSource {
    pub(crate) fn without_credentials(mut self) -> Self {
        if let Self::Git { url, .. } | Self::Url { url } | Self::Hub { url } = &mut self {
            *url = without_credentials(url);
        }
        self
    }

    /// Returns whether both are the same source apart from the git ref, and so have the same publisher.
    pub(crate) fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Git { url: a, .. }, Self::Git { url: b, .. }) => {
                a.trim_end_matches(".git") == b.trim_end_matches(".git")
            }
            _ => self == other,
        }
    }
}

impl fmt::Display for PackageSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&jineng_text::one_line(&match self.clone().without_credentials() {
            Self::Path { path } => path.display().to_string(),
            Self::Git { url, reference: Some(reference) } => format!("{url}#{reference}"),
            Self::Git { url, .. } | Self::Url { url } | Self::Hub { url } => url,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_typing_a_source_is_read() {
        for (written, expected) in [
            ("o/r", "git https://github.com/o/r.git"),
            ("o/r/skills/a#v1", "git https://github.com/o/r.git#v1 in skills/a"),
            ("o/r@潮汐", "git https://github.com/o/r.git only 潮汐"),
            ("github:o/r#feature/x@a", "git https://github.com/o/r.git#feature/x only a"),
            ("gitlab:g/sub/r", "git https://gitlab.com/g/sub/r.git"),
            ("github.com/o/r/", "git https://github.com/o/r.git"),
            (
                "https://github.com/o/r/blob/main/%E6%BD%AE/SKILL.md?plain=1",
                "git https://github.com/o/r.git in ref+main/潮",
            ),
            ("https://git.example.com/g/s/r/-/tree/dev/a", "git https://git.example.com/g/s/r in ref+dev/a"),
            ("git@example.com:o/r.git#main", "git git@example.com:o/r.git#main"),
            ("ssh://git@example.com/r", "git ssh://git@example.com/r"),
            ("https://ann:hush@example.com/r.git", "git https://example.com/r.git"),
            ("https://github.com/o/r/archive/main.zip", "url https://github.com/o/r/archive/main.zip"),
            ("https://example.com/a@1.zip?token=hush", "url https://example.com/a@1.zip"),
            ("https://example.com/a.zip?author=ann&apiKey=hush", "url https://example.com/a.zip?author=ann"),
            ("https://example.com/a.zip?X-Amz-Date=1&X-Amz-Signature=hush", "url https://example.com/a.zip"),
            ("example.com", "url https://example.com/"),
            ("a.zip", "path a.zip"),
            ("tides", " only tides"),
        ] {
            let SourceRequest { source, folder, starts_with_ref, skill } =
                SourceRequest::parse(written, |_| false).unwrap();
            let source =
                source.map(|source| format!("{} {source}", serde_json::json!(source)["type"].as_str().unwrap()));
            let folder =
                (!folder.is_empty()).then(|| format!(" in {}{folder}", if starts_with_ref { "ref+" } else { "" }));
            assert_eq!(
                [source, folder, skill.map(|skill| format!(" only {skill}"))].map(Option::unwrap_or_default).concat(),
                expected
            );
        }
        assert!(
            ["--upload-pack=x", "ext::sh -c x", "", "ftp://a/b", "github:o"].iter().all(|bad| SourceRequest::parse(
                bad,
                |_| false
            )
            .is_err())
        );
    }
}
