//! What can be granted, and when one permission includes another.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use url::Url;

use crate::canonical_name;

/// One thing that a user can allow a skill.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(with = "String")]
pub enum Permission {
    /// The internet.
    Network,
    /// One host, or with `*.` those below it, on one port or on all.
    Host(String, Option<u16>),
    /// Messages to the recipients that the user configured.
    Notify,
    /// The skill's own key-value store and output folder.
    Storage,
    /// Reading the workspace.
    FsRead,
    /// Changing the workspace.
    FsWrite,
    /// Programs, in the OS sandbox.
    Exec,
    /// Programs, with no sandbox.
    ExecUnconfined,
    /// Writing, scheduling and installing skills.
    Manage,
    /// One environment variable.
    Secret(String),
    /// The tools of an MCP server, or one of them.
    Mcp(String, Option<String>),
    /// Lets a model call a tool that the skill does not list. The tool's own permission is still needed.
    Tool(String),
    /// A boundary, not a right: only tools that change nothing.
    ReadOnly,
}

const PLAIN: [(&str, Permission); 9] = [
    ("network", Permission::Network),
    ("notify", Permission::Notify),
    ("storage", Permission::Storage),
    ("fs.read", Permission::FsRead),
    ("fs.write", Permission::FsWrite),
    ("exec", Permission::Exec),
    ("exec.unconfined", Permission::ExecUnconfined),
    ("manage", Permission::Manage),
    ("read-only", Permission::ReadOnly),
];

impl Permission {
    /// Whether holding this one means holding `other`.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Network, Self::Host(..)) | (Self::ExecUnconfined, Self::Exec) => true,
            (Self::Host(pattern, port), Self::Host(host, wanted)) => {
                let is_below = pattern.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix));
                (pattern == host || is_below) && (port.is_none() || port == wanted)
            }
            (Self::Mcp(server, None), Self::Mcp(wanted, _)) => server == wanted,
            _ => self == other,
        }
    }

    /// The MCP server that it is about.
    pub fn server(&self) -> Option<&str> {
        if let Self::Mcp(server, _) = self { Some(server) } else { None }
    }
}

impl FromStr for Permission {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (family, rest) = text.split_once(':').map_or((text, None), |(family, rest)| (family, Some(rest.trim())));
        let is_name = |name: &str| !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c.is_control());
        let parsed = match (family.to_ascii_lowercase().as_str(), rest) {
            ("system.exec", None) => Some(Self::Exec),
            (word, None) => PLAIN.into_iter().find(|(name, _)| *name == word).map(|(_, permission)| permission),
            (_, Some(rest)) if !is_name(rest) => None,
            ("network", Some(rest)) => host(rest),
            ("secret", Some(name)) => Some(Self::Secret(name.into())),
            ("tool", Some(name)) => Some(Self::Tool(canonical_name(name).into_owned())),
            ("mcp", Some(rest)) => Some(match rest.split_once('/') {
                None => Self::Mcp(rest.into(), None),
                Some((server, "*" | "")) => Self::Mcp(server.into(), None),
                Some((server, tool)) => Self::Mcp(server.into(), Some(tool.into())),
            }),
            _ => None,
        };
        parsed.ok_or_else(|| {
            let (shown, plain) = (jineng_text::clip(text, 80), PLAIN.map(|(name, _)| name).join(", "));
            format!("`{shown}` is no permission; there are {plain}, network:HOST, secret:NAME, mcp:SERVER[/TOOL] and tool:NAME")
        })
    }
}

/// Spelt as a URL parser spells it, so that a grant and a request compare equal.
fn host(text: &str) -> Option<Permission> {
    let text = text.split_once("://").map_or(text, |(_, rest)| rest.trim_end_matches('/'));
    let (star, text) = text.strip_prefix("*.").map_or(("", text), |rest| ("*.", rest));
    let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((name, port)) => (name, Some(port.parse().ok()?)),
        None => (text, None),
    };
    let name = url::Host::parse(name).ok().filter(|_| !name.contains('*'))?.to_string();
    Some(Permission::Host(format!("{star}{}", name.trim_end_matches('.')), port))
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host, None) => write!(f, "network:{host}"),
            Self::Host(host, Some(port)) => write!(f, "network:{host}:{port}"),
            Self::Secret(name) => write!(f, "secret:{name}"),
            Self::Mcp(server, None) => write!(f, "mcp:{server}"),
            Self::Mcp(server, Some(tool)) => write!(f, "mcp:{server}/{tool}"),
            Self::Tool(name) => write!(f, "tool:{name}"),
            _ => f.write_str(PLAIN.iter().find(|(_, plain)| plain == self).map_or("", |(name, _)| name)),
        }
    }
}

impl Serialize for Permission {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What one call requires.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    /// The narrowest permission that would do.
    pub permission: Permission,
    /// A host that is not public opens only to a grant that names it.
    pub by_name: bool,
}

impl Need {
    /// Reaching `url`.
    pub fn host(url: &Url, by_name: bool) -> Self {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        Self { permission: Permission::Host(host.into(), url.port_or_known_default()), by_name }
    }

    pub(crate) fn is_met_by(&self, held: &Permission) -> bool {
        let names_it = || matches!(held, Permission::Host(host, _) if !host.starts_with('*'));
        held.includes(&self.permission) && (!self.by_name || names_it())
    }

    /// What to ask a person for: what the skill declares, if that would do, and otherwise no more than is needed.
    pub(crate) fn request(&self, declared: &[Permission]) -> Permission {
        match (declared.iter().find(|declared| self.is_met_by(declared)), &self.permission) {
            (Some(declared), _) => declared.clone(),
            (None, Permission::Host(host, Some(80 | 443))) if !self.by_name => Permission::Host(host.clone(), None),
            (None, narrowest) => narrowest.clone(),
        }
    }
}

impl From<Permission> for Need {
    fn from(permission: Permission) -> Self {
        Self { permission, by_name: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opens(grant: &str, url: &str, by_name: bool) -> bool {
        Need::host(&url.parse().unwrap(), by_name).is_met_by(&grant.parse().unwrap())
    }

    #[test]
    fn a_host_is_matched_whole() {
        assert!(opens("network:API.example.com", "https://api.example.com./x", false));
        assert!(opens("network:*.example.com", "https://a.b.example.com", false));
        assert!(opens("network:例子.cn", "https://例子.cn", false));
        assert!(!opens("network:*.example.com", "https://badexample.com", false));
        assert!(!opens("network:example.com", "https://example.com.other.org", false));
        assert!(!opens("network:example.com:8080", "https://example.com", false));
    }

    #[test]
    fn a_private_host_opens_only_by_name() {
        assert!(opens("network:[::1]", "http://[::1]:3000", true));
        assert!(!opens("network", "http://nas.lan", true) && !opens("network:*.lan", "http://nas.lan", true));
    }

    #[test]
    fn what_is_printed_is_read_back() {
        for text in ["fs.read", "network:a.cn:81", "mcp:s/t", "mcp:s", "secret:Key", "tool:web_fetch", "read-only"] {
            assert_eq!(text.parse::<Permission>().unwrap().to_string(), text);
        }
        assert!(
            ["net", "network:", "network:*", "network:a/b", "exec:x"].iter().all(|t| t.parse::<Permission>().is_err())
        );
    }
}
