use serde_json::json;

use crate::mcp::{Client, LIBRARY};
use crate::world::{World, finish};

#[test]
fn a_newcomer_can_ask_the_insurance_question_at_once_for_few_tokens() {
    let question = "cd 寿险/青松*; grep '^| 45 ' rates.md; section terms.md 投保年龄 保障 犹豫期";
    let ran = World::new().run(&["sh", "rag-knowledge-explorer", "-c", question]);
    assert!(ran.out.starts_with("## 男性\n每 1 万元保额的保费（元）\n| 年龄 | 趸交 |"), "{}", ran.out);
    assert!(ran.out.contains("18 至 65 周岁") && jineng_text::tokens::count(&ran.out) < 900);
}

#[test]
fn excluded_and_secret_files_do_not_exist_for_the_model_at_any_door() {
    let world = World::new();
    world.skill("kiln", "x", "").bundled("kiln/.env", "hush").bundled("kiln/knowledge/open.md", "cone 6\n");
    world.bundled("kiln/knowledge/Staff/pay.md", "hush").bundled("kiln/knowledge/a.draft", "hush");
    world.file("home/.jineng/config.toml", "[knowledge.KILN]\nexclude = ['staff/', '*.draft']");
    let mut client = Client::start(&world, LIBRARY);
    let listed = client.call("shell", json!({"skill": "kiln", "command": "find / -type f | sort"})).unwrap();
    assert_eq!(listed, "/knowledge/open.md\n/skill/SKILL.md\n/skill/knowledge/open.md");
    let tried = client
        .call("shell", json!({"skill": "kiln", "command": "cat Staff/pay.md /skill/knowledge/a.draft /skill/.env"}));
    assert_eq!(tried.unwrap_err().matches("No such file").count(), 3);
    assert!(client.call("read_skill_files", json!({"skill": "kiln", "paths": ["knowledge/Staff/pay.md"]})).is_err());
    assert!(!client.request("skills/list", json!({})).to_string().contains("pay.md"));
    assert_eq!(client.call("shell", json!({"skill": "kiln", "command": "grep -r hush /"})), Ok("[exit 1]".into()));
}

#[test]
fn the_config_binds_a_folder_and_its_encoding_to_a_skill() {
    let world = World::new();
    world.skill("kiln", "x", "").file("home/docs/a.txt", b"\xC9\xD5\xD2\xA4\n");
    assert_eq!(world.run(&["sh", "kiln", "-c", "pwd"]).out, "/skill\n");
    world.file("home/.jineng/config.toml", "[knowledge.kiln]\npath = '~/docs'\nencoding = 'gbk'");
    assert_eq!(world.run(&["sh", "kiln", "-c", "cat a.txt"]).out, "烧窑\n");
    assert!(world.run(&["load", "kiln"]).out.contains("`jineng sh kiln`"));
}

#[cfg(unix)]
#[test]
fn a_skill_cannot_link_some_other_folder_as_its_knowledge() {
    let world = World::new();
    world.skill("kiln", "x", "").file("home/private/diary", "hush");
    std::os::unix::fs::symlink("../../../private", world.path("home/.jineng/skills/kiln/knowledge")).unwrap();
    assert_eq!(world.run(&["sh", "kiln", "-c", "ls /; grep -r hush /"]).out, "skill\n");
}

#[test]
fn the_shell_is_closed_to_a_model_where_the_skill_is() {
    let world = World::new();
    world.skill("ship", "x\ndisable-model-invocation: true", "");
    assert_eq!(["user", "model"].map(|role| world.run(&["sh", "ship", "--as", role, "-c", "true"]).code), [0, 1]);
}

#[test]
fn a_script_comes_from_standard_input_and_its_code_is_the_exit_code() {
    let ran = finish(World::new().command(&["sh", "--root", ".", "--json"]), "echo hi\nexit 7\n");
    assert_eq!((ran.code, ran.out.trim()), (7, r#"{"stdout":"hi\n","stderr":"","exit_code":7,"truncated":false}"#));
}
