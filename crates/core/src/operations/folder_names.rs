//! The many ways in which instructions refer to the skill's own folder.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The placeholder that every other spelling is turned into.
const STANDARD: &str = "${CLAUDE_SKILL_DIR}";

static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"\\?\$\{?(?<variable>(?:CLAUDE_)?SKILL_(?:DIR|ROOT|PATH)|CLAUDE_PLUGIN_ROOT)(?-u:\b)\}?",
        r"|(?i-u:\{\{? ?(?:skill[-_]?(?:dir|directory|root|path|folder)|base_dir) ?\}?\}",
        r"|<(?:(?:this[-_ ])?skill[-_ ]?(?:base[-_ ])?(?:dir|directory|root|path|folder)|path[-_ ]to[-_ ](?:this[-_ ])?skill)>)/",
        r"|(?:(?:(?:~|\$HOME|\$\{HOME\}|\.)/)?\.(?:claude|agents|codex|openclaw)/skills|/mnt/skills/[a-z]+)/(?<name>[^/ \n`]+)/",
    ))
    .expect("the pattern is valid")
});

/// Rewrites each spelling of the folder as the standard placeholder. A path such as `~/.claude/skills/NAME/` counts if NAME is
/// one of the skill's `names`. A variable that the instructions assign themselves is left alone.
pub(super) fn standardise<'a>(body: &'a str, names: &[&str]) -> Cow<'a, str> {
    SPELLING.replace_all(body, |found: &Captures<'_>| {
        let text = &found[0];
        let before = &body[..found.get_match().start()];
        match (found.name("variable").map(|variable| variable.as_str()), found.name("name")) {
            (Some(variable), _)
                if text.starts_with('\\')
                    || text.contains('{') != text.contains('}')
                    || body.contains(&format!("{variable}=")) =>
            {
                text.into()
            }
            (Some("CLAUDE_PLUGIN_ROOT"), _) => "${CLAUDE_PLUGIN_ROOT}".into(),
            (Some(_), _) => STANDARD.into(),
            // After a `/` or a `$`, it is the end of some other path or variable.
            _ if before.ends_with(['/', '$']) => text.into(),
            (None, Some(name)) if !names.contains(&name.as_str()) => text.into(),
            (None, _) => format!("{STANDARD}/"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_spelling_becomes_the_placeholder() {
        let spellings = "$SKILL_DIR ${SKILL_DIR} $CLAUDE_SKILL_DIR ${SKILL_ROOT} {SKILL_DIR} {{skill_dir}} {skillDir} <skill-dir> \
            <skill_directory> <path-to-skill> ~/.claude/skills/pdf $HOME/.agents/skills/pdf .claude/skills/pdf /mnt/skills/public/pdf";
        for spelling in spellings.split(' ') {
            assert_eq!(
                standardise(&format!("运行 {spelling}/a.py"), &["pdf"]),
                "运行 ${CLAUDE_SKILL_DIR}/a.py",
                "{spelling}"
            );
        }
    }

    #[test]
    fn other_folders_and_the_authors_own_variables_stay() {
        for text in [
            "~/.claude/skills/docx/a",
            "SKILL_DIR=x; $SKILL_DIR/a",
            "pack <skill-dir>",
            r"\$SKILL_DIR",
            "${SKILL_DIR:-.}/a",
            "$SKILL_DIRS",
            "/p/.claude/skills/pdf/a",
        ] {
            assert_eq!(standardise(text, &["pdf"]), text);
        }
    }
}
