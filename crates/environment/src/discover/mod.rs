//! Reads a skill's files to find the packages that its scripts need.
//!
//! The sources are tried from the most reliable to the least, and a package is taken from the first that names it: files that
//! declare packages (`declared`), install commands in the instructions (`install_lines`), and imports (`imports`).

mod declared;
mod imports;
mod install_lines;
mod needs;

use std::path::Path;

use jineng_library::{Bundle, HiddenPaths};
use jineng_sandbox::Language;

pub use self::imports::package_of_module;
pub(crate) use self::needs::{MAX_PACKAGES, PackageNeeds};
use crate::requirement::Ecosystem;

/// A larger file is data or a bundled library, and is not read.
const MAX_FILE_SIZE: u64 = 1 << 20;
/// The files in these folders are for the skill's author or for the user's project. They are not the skill's scripts.
const NOT_SCRIPTS: [&str; 11] = [
    "assets",
    "evals",
    "example",
    "examples",
    "fixtures",
    "knowledge",
    "template",
    "templates",
    "test",
    "tests",
    "venv",
];

/// Returns what the skill in `folder` needs. Without `with_guesses`, imports are not examined.
pub(crate) fn discover(folder: &Path, with_guesses: bool) -> PackageNeeds {
    let mut needs = PackageNeeds::default();
    let Ok(bundle) = Bundle::open(folder, HiddenPaths::default()) else { return needs };
    let all = Vec::from_iter(bundle.files().into_iter().map(|file| file.path));
    let read = |path: &str| Some(jineng_text::decode(&bundle.read(path.as_ref(), MAX_FILE_SIZE).ok()?).ok()?.text);
    let is_own = |path: &&String| !path.split('/').any(|part| NOT_SCRIPTS.contains(&part) || part.starts_with("test_"));
    let mut scripts = Vec::new();
    let mut instructions = Vec::new();
    for path in all.iter().filter(is_own) {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        match name.as_str() {
            "requirements.txt" => declared::requirements_file(path, &read, &mut needs),
            "pyproject.toml" | "package.json" => match read(path) {
                Some(text) if name == "package.json" => declared::package_json(&text, path, &mut needs),
                Some(text) => declared::pyproject(&text, path, &mut needs),
                None => needs.note_unread(path),
            },
            _ if name.ends_with(".md") && !path.contains('/') => {
                instructions.extend(read(path).map(|text| (path, text)))
            }
            _ if Language::of(path.as_ref(), b"").is_some() || !name.contains('.') => {
                let text = read(path).unwrap_or_default();
                scripts.extend(Language::of(path.as_ref(), text.as_bytes()).map(|language| (path, language, text)));
            }
            _ => {}
        }
    }
    for (path, _, text) in scripts.iter().filter(|(_, language, _)| *language == Language::Python) {
        declared::inline_metadata(text, path, &mut needs);
    }
    needs.has_scripts = !scripts.is_empty();
    let declaring: Vec<Ecosystem> = needs.requirements.iter().map(|found| found.ecosystem).collect();
    let has_node_scripts = scripts.iter().any(|(_, language, _)| *language == Language::Node);
    instructions.sort_by_key(|(path, _)| !path.eq_ignore_ascii_case("SKILL.md"));
    for (path, text) in &instructions {
        install_lines::find(text, path, has_node_scripts, &read, &mut needs);
    }
    if with_guesses {
        let guesser = imports::ImportGuesser::new(&all, declaring);
        for (path, language, text) in &scripts {
            guesser.guess_in_script(*language, text, path, &mut needs);
        }
        if let Some((path, text)) = instructions.first() {
            guesser.guess_in_instructions(text, path, &mut needs);
        }
    }
    needs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns each requirement, with a `?` after a guess, and the notes.
    fn found(files: &[(&str, &str)]) -> (String, String) {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let needs = discover(folder.path(), true);
        let ids = needs.requirements.iter().map(|found| found.id() + if found.guessed { "?" } else { "" });
        (Vec::from_iter(ids).join(" "), needs.notes.join("\n"))
    }

    #[test]
    fn a_requirements_file_reads_the_same_as_people_save_it() {
        let text = "\u{FEFF}# PDF\r\n\r\nPyPDF==4.1 \\\r\n  --hash=sha256:00  # pinned\r\n-r more.txt\r\n--index-url https://example.com\r\n";
        let (ids, notes) =
            found(&[("Requirements.txt", text), ("more.txt", "lxml\n-r Requirements.txt\n-r ../outside.txt")]);
        assert_eq!(ids, "pypdf==4.1 lxml");
        assert!(notes.contains("--index-url") && notes.contains("outside.txt"), "{notes}");
    }

    #[test]
    fn every_kind_of_declaration_is_read() {
        let inline = "# /// script\n# requires-python = \">=3.9\"\n# dependencies = [\n#   \"httpx<1\",\n# ]\n# ///\nimport httpx\n";
        let (ids, notes) = found(&[
            (
                "pyproject.toml",
                "[project]\ndependencies = ['rich>=13']\n[tool.poetry.dependencies]\npython = '^3.9'\nclick = '^8'",
            ),
            (
                "scripts/package.json",
                r#"{"dependencies": {"docx": "^9.0.0", "own": "file:../own"}, "devDependencies": {"jest": "1"}}"#,
            ),
            ("scripts/a.py", inline),
        ]);
        assert_eq!(ids, "rich>=13 click npm:docx@^9.0.0 httpx<1");
        assert!(notes.contains("own@file:../own"));
        assert!(found(&[("a.py", "# /// script\n# dependencies = [\n# ///\n")]).1.contains("a.py"));
    }

    #[test]
    fn install_commands_are_read_and_the_prose_around_them_is_not() {
        let text = "Run `pip install \"markitdown[pptx]\" -U` and then start.\n\n```sh\npython3 -m pip install --index-url x \\\n  Pillow>=10 && ls\n\
            npm install -g docx  # new\nnpm install react\npip install <package>\n```\nUse pip install to get more of them.\n\
            先运行 pip install jieba 安装分词。\n# Requires: pip install pytesseract pdf2image\n";
        assert_eq!(found(&[("SKILL.md", text)]).0, "markitdown[pptx] pillow>=10 npm:docx jieba pytesseract pdf2image");
    }

    #[test]
    fn imports_are_guesses_apart_from_the_standard_library_and_the_skills_own_modules() {
        let python = "\"\"\"Usage:\nfrom here on it is prose\nimport fake\n\"\"\"\nimport os, yaml as y\nfrom PIL import Image\nfrom . import a\n\
            from helpers.io import x\ndef f():\n    import tidecalc\nfrom google import genai\n";
        let node = "const fs = require('node:fs'), a = require('./a'), s = require('sharp');\nimport { X } from \"@scope/x/sub\";\nimport 'path';\n";
        let (ids, _) = found(&[
            ("SKILL.md", "```python\nimport openpyxl\nimport your_module\n```\n"),
            ("scripts/a.py", python),
            ("scripts/b.mjs", node),
            ("scripts/helpers/io.py", ""),
            ("tests/c.py", "import pytest"),
        ]);
        assert_eq!(ids, "pyyaml? pillow? tidecalc? google-genai? npm:sharp? npm:@scope/x? openpyxl?");
    }

    #[test]
    fn an_unknown_import_is_not_guessed_if_the_skill_declares_its_packages() {
        let files = [("requirements.txt", "Pillow\nopencv-python"), ("a.py", "import PIL, cv2, unheard_of, requests")];
        assert_eq!(found(&files).0, "pillow opencv-python requests?");
    }
}
