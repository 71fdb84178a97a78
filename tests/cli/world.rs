use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// A scratch machine: `home/` is the home folder and `project/` the current one.
pub struct World {
    _guard: tempfile::TempDir,
    root: PathBuf,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl World {
    pub fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let world = Self { root: dunce::canonicalize(guard.path()).unwrap(), _guard: guard };
        world.file("project/.git/HEAD", "");
        world
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn file(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
        self
    }

    /// Empty if there is no such file.
    pub fn text(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// A skill at any place. `header` starts with its description.
    pub fn skill_at(&self, folder: &str, header: &str, body: &str) -> &Self {
        let name = folder.rsplit('/').next().unwrap();
        self.file(&format!("{folder}/SKILL.md"), format!("---\nname: {name}\ndescription: {header}\n---\n{body}\n"))
    }

    /// A skill in the user's library.
    pub fn skill(&self, name: &str, header: &str, body: &str) -> &Self {
        self.skill_at(&format!("home/.jineng/skills/{name}"), header, body)
    }

    /// A file in the user's library.
    pub fn bundled(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        self.file(&format!("home/.jineng/skills/{path}"), content)
    }

    /// A skill in the user's library, with more frontmatter and a SKILL.rhai.
    pub fn script(&self, name: &str, header: &str, source: &str) -> &Self {
        self.skill(name, &format!("Acts as {name}{name}.\n{header}"), "").bundled(&format!("{name}/SKILL.rhai"), source)
    }

    pub fn config(&self, text: impl AsRef<[u8]>) -> &Self {
        self.file("home/.jineng/config.toml", text)
    }

    /// The outcome of running `source` as a new skill's script, with the permissions in `allow`.
    pub fn eval(&self, source: &str, allow: &str) -> Value {
        self.script("probe", "", source).json(&["run", "probe", "--allow", allow])
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_jineng").as_ref(), arguments)
    }

    pub fn command_of(&self, program: &std::path::Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.path("project"));
        command.env("HOME", self.path("home")).env("USERPROFILE", self.path("home")).env("USER", "ann");
        let moved = "JINENG_HOME CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME KIMI_CODE_HOME QWEN_HOME \
            XDG_CONFIG_HOME XDG_DATA_HOME APPDATA LOCALAPPDATA CLICOLOR_FORCE";
        moved.split(' ').for_each(|name| _ = command.env_remove(name));
        // A busy machine must not make the hook give up.
        command.env("JINENG_HOOK_TIMEOUT", "120");
        command.env("NO_PROXY", "127.0.0.1,localhost");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        finish(self.command(arguments), "")
    }

    /// As [`Self::json`], with the user's library as the only root.
    pub fn json_of_library(&self, arguments: &[&str]) -> Value {
        self.json(&[&["--skills", "../home/.jineng/skills"], arguments].concat())
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let ran = self.run(&[&["--json"], arguments].concat());
        serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("no JSON: {}{}", ran.out, ran.err))
    }
}

pub fn finish(command: Command, input: &str) -> Ran {
    let output = assert_cmd::Command::from_std(command).write_stdin(input).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
}

/// One field of each object in an array.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

/// Asserts that a run failed with this code, and that its message or hint has these words.
#[track_caller]
pub fn failed(outcome: &Value, code: &str, words: &str) {
    let error = &outcome["error"];
    let text = format!("{} {}", error["message"].as_str().unwrap_or(""), error["hint"].as_str().unwrap_or(""));
    assert!(outcome["ok"] == false && error["code"] == code && text.contains(words), "{outcome:#}");
}

/// The output of a run that succeeded.
#[track_caller]
pub fn output(outcome: Value) -> Value {
    assert_eq!(outcome["ok"], true, "{outcome:#}");
    outcome["output"].clone()
}

impl Ran {
    /// Asserts the exit code, and that either stream has these words.
    #[track_caller]
    pub fn says(self, code: i32, words: &str) -> Self {
        assert!(
            self.code == code && (self.out.contains(words) || self.err.contains(words)),
            "exit {}\n{}{}",
            self.code,
            self.out,
            self.err
        );
        self
    }
}
