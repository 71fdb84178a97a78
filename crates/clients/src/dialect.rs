//! How each client's hooks differ: how they are set up, what their events are called, and how a model loads a skill.

/// The hooks of one client.
#[derive(Debug)]
pub(super) struct HookDialect {
    pub client: &'static str,
    pub layout: HookLayout,
    /// The events that jineng listens to, each with a pattern that limits it to certain tools or causes. The first
    /// is the event that the client sends when the user submits a prompt.
    pub events: &'static [(&'static str, Option<&'static str>)],
    /// How long the client waits for the hook, in the client's own unit. The hook ends itself well before that.
    pub timeout: u32,
    /// Whether it runs a hook in PowerShell on Windows.
    pub uses_powershell: bool,
    /// How its model is told to call `load_skill`.
    pub load_tool: &'static str,
    /// The tool with which its model loads one of the client's own skills.
    pub own_tool: Option<&'static str>,
    /// The character that a user types before a skill's name to load it.
    pub sigil: char,
}

/// The shape of a client's file of hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum HookLayout {
    /// Each event has groups, and each group a matcher and its commands.
    Grouped,
    /// Each event has its commands. The hook's answer has a different format too.
    Cursor,
    /// The file is a JavaScript module.
    Plugin,
}

const CLAUDE_CODE: HookDialect = HookDialect {
    client: "claude-code",
    layout: HookLayout::Grouped,
    events: &[
        ("UserPromptSubmit", None),
        ("PostToolUse", Some("Skill|mcp__jineng__load_skill|mcp__jineng__search_skills")),
        ("SessionStart", Some("compact|clear")),
    ],
    timeout: 10,
    uses_powershell: false,
    load_tool: "the mcp__jineng__load_skill tool",
    own_tool: Some("Skill"),
    sigil: '/',
};

/// Codex and Qwen Code do not list an MCP server's tools to the model.
const UNLISTED: &str = "the mcp__jineng__load_skill tool, whose argument is `skill` (tool_search finds it)";

const ALL: &[HookDialect] = &[
    CLAUDE_CODE,
    HookDialect {
        client: "codex",
        // Its model loads a skill of its own by reading the file in the shell.
        events: &[
            ("UserPromptSubmit", None),
            ("PostToolUse", Some("Bash|mcp__jineng__load_skill|mcp__jineng__search_skills")),
            ("SessionStart", Some("compact|clear")),
        ],
        uses_powershell: true,
        load_tool: UNLISTED,
        own_tool: None,
        sigil: '$',
        ..CLAUDE_CODE
    },
    HookDialect {
        client: "cursor",
        layout: HookLayout::Cursor,
        events: &[
            ("beforeSubmitPrompt", None),
            ("postToolUse", Some("Read|load_skill|search_skills")),
            ("preCompact", None),
        ],
        uses_powershell: true,
        load_tool: "the load_skill tool of the jineng MCP server",
        own_tool: None,
        ..CLAUDE_CODE
    },
    HookDialect {
        client: "gemini",
        // No event says that it has compressed a conversation.
        events: &[
            ("BeforeAgent", None),
            ("AfterTool", Some("^(activate_skill|mcp_jineng_load_skill|mcp_jineng_search_skills)$")),
            ("SessionStart", Some("clear")),
        ],
        timeout: 10_000,
        uses_powershell: true,
        load_tool: "the mcp_jineng_load_skill tool",
        own_tool: Some("activate_skill"),
        ..CLAUDE_CODE
    },
    HookDialect {
        client: "opencode",
        layout: HookLayout::Plugin,
        load_tool: "the jineng_load_skill tool",
        own_tool: Some("skill"),
        ..CLAUDE_CODE
    },
    HookDialect {
        client: "qwen",
        events: &[
            ("UserPromptSubmit", None),
            ("PostToolUse", Some("^(skill|mcp__jineng__load_skill|mcp__jineng__search_skills)$")),
            ("SessionStart", Some("compact|clear")),
        ],
        timeout: 10_000,
        load_tool: UNLISTED,
        own_tool: Some("skill"),
        ..CLAUDE_CODE
    },
];

impl HookDialect {
    pub fn named(client: &str) -> Option<&'static Self> {
        ALL.iter().find(|dialect| dialect.client == client)
    }

    /// Returns the first dialect that has an event with this name. Most clients use Claude Code's names.
    pub fn of_event(event: &str) -> &'static Self {
        ALL.iter().find(|dialect| dialect.events.iter().any(|(name, _)| *name == event)).unwrap_or(&ALL[0])
    }

    pub fn prompt_event(&self) -> &'static str {
        self.events[0].0
    }

    /// Returns the names of the clients that have hooks, for a message.
    pub fn clients() -> String {
        Vec::from_iter(ALL.iter().map(|dialect| dialect.client)).join(", ")
    }
}
