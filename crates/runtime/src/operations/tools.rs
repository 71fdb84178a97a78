//! Which tools there are, and which of them a loaded skill offers to a model.

use jineng_action::{Actor, Fault, Permission, Spec, canonical_name};
use jineng_text::{ErrorCode, clip, escape, neutralise, one_line, tokens};

use crate::error::did_you_mean;
use crate::{Error, ErrorKind, Runtime, Session};

/// In tokens. Tools beyond it are only named.
const SCHEMA_BUDGET: usize = 5_000;

impl Runtime {
    /// jineng's own tools, or those that `name` stands for: one of them, an MCP server, or `server/tool`.
    pub fn tools(&self, name: Option<&str>) -> Result<Vec<Spec>, Error> {
        let toolkit = self.toolkit();
        let Some(name) = name.map(canonical_name) else { return Ok(toolkit.specs().into_iter().cloned().collect()) };
        let (server, bare) = name.split_once('/').unwrap_or((&name, "*"));
        let mut tools = toolkit.tools.clone();
        if toolkit.tool(&name).is_none() && (name.contains('/') || self.config().servers.contains_key(server)) {
            tools = self.server_tools(server, &|| Ok(())).map_err(|fault| self.refusal(fault))?;
            if bare == "*" {
                return Ok(tools.iter().map(|tool| tool.spec().clone()).collect());
            }
        }
        let found = tools.iter().find(|tool| tool.spec().name == name).ok_or_else(|| {
            let hint = did_you_mean(&name, tools.iter().map(|tool| tool.spec().name.as_str()));
            let message = format!("no tool or MCP server is named `{}`", clip(&name, 100));
            Error::new(
                ErrorKind::NotFound,
                ErrorCode::UnknownTool,
                message,
                hint.unwrap_or("see `jineng tools`".into()),
            )
        })?;
        Ok(vec![found.spec().clone()])
    }

    /// The names of the configured MCP servers.
    pub fn servers(&self) -> Vec<String> {
        self.config().servers.keys().cloned().collect()
    }

    /// A server's complaint may repeat what it was given.
    fn refusal(&self, fault: Fault) -> Error {
        Error::new(
            ErrorKind::Refused,
            fault.error_code(),
            jineng_action::redact(&fault.message, &self.toolkit().secrets),
            fault.hint,
        )
    }
}

impl Session {
    /// The `<skill_tools>` block, if the skill lists tools or was granted some. An MCP server is asked for its schemas,
    /// and so started, only once the user has granted it to this skill, and for a session that may act.
    pub(crate) fn offered_tools(&self, actor: &Actor) -> Option<String> {
        let granted = self.runtime.equipment().database.grants(actor).unwrap_or_default();
        if actor.tools.is_none() && actor.servers().next().is_none() && granted.is_empty() {
            return None;
        }
        let (toolkit, mut notes) = (self.runtime.toolkit(), Vec::new());
        let is_named =
            |name: &str| actor.lists(name) || actor.tools.is_none() && granted.contains(&Permission::Tool(name.into()));
        let mut specs: Vec<Spec> = toolkit.specs().into_iter().filter(|spec| is_named(&spec.name)).cloned().collect();
        let by_grant = granted.iter().filter(|held| actor.may_hold(held)).filter_map(Permission::server);
        for server in std::collections::BTreeSet::from_iter(actor.servers().chain(by_grant).filter(|_| self.may_act)) {
            if granted.iter().all(|held| held.server() != Some(server)) {
                let command = actor.grant_command(&Permission::Mcp(server.into(), None));
                notes.push(format!("The tools of `{server}` need the user's permission: `{command}`. Until then a call asks, or is refused."));
                continue;
            }
            let is_read_only = actor.read_only || granted.contains(&Permission::ReadOnly);
            let may_hold = |spec: &Spec| spec.permissions.iter().all(|need| actor.may_hold(need));
            let is_open = |spec: &&Spec| {
                may_hold(spec)
                    && (actor.tools.is_none() || actor.lists(&spec.name))
                    && (spec.read_only || !is_read_only)
            };
            match self.runtime.server_tools(server, &|| Ok(())) {
                Ok(tools) => specs.extend(tools.iter().map(|tool| tool.spec()).filter(is_open).cloned()),
                Err(fault) => notes.push(self.runtime.refusal(fault).to_string()),
            }
        }
        if specs.is_empty() && notes.is_empty() {
            return None;
        }
        let line = |spec: &Spec| {
            format!("- {}: {} {}\n", one_line(&spec.name), one_line(&spec.description), spec.schema.json())
        };
        let list: String = specs.iter().map(line).collect();
        let mut shown = tokens::head(&list, SCHEMA_BUDGET).to_owned();
        shown.truncate(shown.rfind('\n').map_or(0, |end| end + 1));
        if let rest @ [_, ..] = &specs[shown.lines().count()..] {
            let names = Vec::from_iter(rest.iter().map(|spec| spec.name.as_str())).join(", ");
            notes.push(format!("Also {}. A call with wrong arguments answers with the schema.", clip(&names, 3_000)));
        }
        let mut block =
            format!("<skill_tools>\nCall these with call_tool.\n{}", neutralise(&shown, &super::load::WRAPPER_TAGS));
        block.extend(notes.iter().map(|note| format!("{}\n", escape(note))));
        Some(block + "</skill_tools>\n")
    }
}
