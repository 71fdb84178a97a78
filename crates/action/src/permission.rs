//! The permissions that a user can grant, and which of them include others.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use url::Url;

use crate::tool_name::canonical_name;

/// One thing that a user can allow a skill to do.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(with = "String")]
pub enum Permission {
    /// Access to any public host.
    Network,
    /// Access to one host, or to its subdomains if it starts with `*.`. With no port, every port is allowed.
    Host(String, Option<u16>),
    /// Sending messages to the recipients that the user configured.
    Notify,
    /// Using the skill's own key-value store and output folder.
    Storage,
    /// Reading files in the workspace.
    FsRead,
    /// Writing files in the workspace.
    FsWrite,
    /// Running programs in the OS sandbox.
    Exec,
    /// Running programs with no sandbox.
    ExecUnconfined,
    /// Writing, scheduling and installing skills.
    Manage,
    /// Taking a photo with a camera.
    Camera,
    /// Listing the desktop's windows, and taking screenshots.
    DesktopRead,
    /// Focusing windows, and sending keys to them.
    DesktopControl,
    /// Reading one environment variable.
    Secret(String),
    /// Calling all the tools of an MCP server, or one of them.
    Mcp(String, Option<String>),
    /// Lets a model call a tool that the skill does not list. The tool's own permission is still needed.
    Tool(String),
    /// A restriction rather than a right: the skill may only make calls that change nothing.
    ReadOnly,
}

/// The permissions that take no parameter, by name.
const SIMPLE_PERMISSIONS: [(&str, Permission); 12] = [
    ("network", Permission::Network),
    ("notify", Permission::Notify),
    ("storage", Permission::Storage),
    ("fs.read", Permission::FsRead),
    ("fs.write", Permission::FsWrite),
    ("exec", Permission::Exec),
    ("exec.unconfined", Permission::ExecUnconfined),
    ("manage", Permission::Manage),
    ("camera", Permission::Camera),
    ("desktop.read", Permission::DesktopRead),
    ("desktop.control", Permission::DesktopControl),
    ("read-only", Permission::ReadOnly),
];

impl Permission {
    /// Returns whether a skill that has this permission also has `other`.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Network, Self::Host(..)) | (Self::ExecUnconfined, Self::Exec) => true,
            (Self::Host(pattern, port), Self::Host(host, wanted)) => {
                let is_subdomain = pattern.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix));
                (pattern == host || is_subdomain) && (port.is_none() || port == wanted)
            }
            (Self::Mcp(server, None), Self::Mcp(wanted, _)) => server == wanted,
            _ => self == other,
        }
    }

    /// Returns the name of the MCP server, if this is an `mcp:` permission.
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
            // These are blockcell's names.
            ("system.exec", None) => Some(Self::Exec),
            ("hardware.camera", None) => Some(Self::Camera),
            ("system.accessibility", None) => Some(Self::DesktopRead),
            ("system.automation", None) => Some(Self::DesktopControl),
            (word, None) => {
                SIMPLE_PERMISSIONS.into_iter().find(|(name, _)| *name == word).map(|(_, permission)| permission)
            }
            (_, Some(rest)) if !is_name(rest) => None,
            ("network", Some(rest)) => parse_host(rest),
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
            let shown = jineng_text::clip(text, 80);
let simple = SIMPLE_PERMISSIONS.map(|(name, _)| name).join(", ");
            format!("`{shown}` is not a permission; the permissions are {simple}, network:HOST, secret:NAME, mcp:SERVER[/TOOL] and tool:NAME")
        })
    }
}

/// Parses the part after `network:`. The host is normalised as a URL parser does it, so that a grant and a request
/// compare equal.
fn parse_host(text: &str) -> Option<Permission> {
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
            _ => f.write_str(SIMPLE_PERMISSIONS.iter().find(|(_, simple)| simple == self).map_or("", |(name, _)| name)),
        }
    }
}

impl Serialize for Permission {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A permission that one call needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    /// The narrowest permission that allows the call.
    pub permission: Permission,
    /// Whether the grant must name the host exactly, as it must for a host that is not public. Neither `network` nor a
    /// `*.` pattern is then enough.
    pub by_name: bool,
}

impl Need {
    /// Returns the need to connect to the host and port of `url`.
    pub fn host(url: &Url, by_name: bool) -> Self {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        Self { permission: Permission::Host(host.into(), url.port_or_known_default()), by_name }
    }

    /// Returns whether a skill that has `held` may make the call.
    pub fn is_met_by(&self, held: &Permission) -> bool {
        let names_host = || matches!(held, Permission::Host(host, _) if !host.starts_with('*'));
        held.includes(&self.permission) && (!self.by_name || names_host())
    }

    /// Returns the permission to ask the user for: one that the skill declares if that meets the need, and otherwise no
    /// more than is needed.
    pub(crate) fn permission_to_request(&self, declared: &[Permission]) -> Permission {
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

    fn allows(grant: &str, url: &str, by_name: bool) -> bool {
        Need::host(&url.parse().unwrap(), by_name).is_met_by(&grant.parse().unwrap())
    }

    #[test]
    fn a_host_is_matched_whole() {
        assert!(allows("network:API.example.com", "https://api.example.com./x", false));
        assert!(allows("network:*.example.com", "https://a.b.example.com", false));
        assert!(allows("network:例子.cn", "https://例子.cn", false));
        assert!(!allows("network:*.example.com", "https://badexample.com", false));
        assert!(!allows("network:example.com", "https://example.com.other.org", false));
        assert!(!allows("network:example.com:8080", "https://example.com", false));
    }

    #[test]
    fn a_private_host_needs_a_grant_that_names_it() {
        assert!(allows("network:[::1]", "http://[::1]:3000", true));
        assert!(!allows("network", "http://nas.lan", true) && !allows("network:*.lan", "http://nas.lan", true));
    }

    #[test]
    fn a_printed_permission_parses_to_the_same_value() {
        for text in ["fs.read", "network:a.cn:81", "mcp:s/t", "mcp:s", "secret:Key", "tool:web_fetch", "read-only"] {
            assert_eq!(text.parse::<Permission>().unwrap().to_string(), text);
        }
        assert!(
            ["net", "network:", "network:*", "network:a/b", "exec:x"].iter().all(|t| t.parse::<Permission>().is_err())
        );
    }
}
