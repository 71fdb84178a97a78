//! Any bytes load or are diagnosed, and a skill that loads still does after `--fix`.
#![no_main]

use std::path::Path;

use jineng_skill::{Sidecar, SkillSource, SourceFile, fix, parse};

fn source(bytes: &[u8]) -> SkillSource<'_> {
    SkillSource {
        entry: SourceFile { path: Path::new("/skill/SKILL.md"), bytes },
        meta: Sidecar::Absent,
        codex: Sidecar::Absent,
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parsed = parse(&source(bytes));
    assert!(parsed.skill.is_some() || parsed.diagnostics.iter().any(|found| found.is_error()));
    if let (Some(before), [Some(fixed), _]) = (parsed.skill, fix(&source(bytes))) {
        assert_eq!(parse(&source(&fixed)).skill.map(|after| after.name), Some(before.name));
    }
});
