//! Tests the parser, the standard's rules and the renderer through the crate's public interface.
#![allow(clippy::unwrap_used)]

mod dialects;
mod rendering;
mod repairs;
mod standard;

use std::path::Path;

use jineng_skill::{ParsedSkill, Sidecar, Skill, SkillSource, SourceFile, parse};

const ENTRY: &str = "/skills/kiln-log/SKILL.md";

fn parse_files(entry: impl AsRef<[u8]>, meta: Option<&str>, codex: Option<&str>) -> ParsedSkill {
    fn sidecar<'a>(path: &'a str, text: Option<&'a str>) -> Sidecar<'a> {
        text.map_or(Sidecar::Absent, |text| {
            Sidecar::Present(SourceFile { path: Path::new(path), bytes: text.as_bytes() })
        })
    }
    parse(&SkillSource {
        entry: SourceFile { path: Path::new(ENTRY), bytes: entry.as_ref() },
        meta: sidecar("/skills/kiln-log/meta.yaml", meta),
        codex: sidecar("/skills/kiln-log/agents/openai.yaml", codex),
    })
}

fn parse_header(header: &str) -> ParsedSkill {
    parse_files(format!("---\n{header}\n---\nFire slowly.\n"), None, None)
}

fn skill(header: &str) -> Skill {
    parse_header(&format!("description: Logs firings.\n{header}")).skill.unwrap()
}

fn codes(parsed: &ParsedSkill) -> Vec<&str> {
    parsed.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}
