//! The sources that skills come from.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::address::without_credentials;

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
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SourceRequest {
    /// The source. `None` means the configured hubs.
    pub source: Option<PackageSource>,
    /// Only skills at or below this folder of the source are wanted.
    pub folder: String,
    /// Whether `folder` starts with a git ref. A ref may contain `/`, so only the repository can tell where it ends.
    pub starts_with_ref: bool,
    /// If this is set, only the skill of this name is wanted.
    pub skill: Option<String>,
    /// If this is set, only the skills of this Claude Code plugin are wanted.
    pub plugin: Option<String>,
    /// The version or range of versions that is wanted from a hub.
    pub range: Option<String>,
}

impl From<PackageSource> for SourceRequest {
    fn from(source: PackageSource) -> Self {
        Self { source: Some(source), ..Self::default() }
    }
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
