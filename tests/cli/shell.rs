use serde_json::{Value, json};

use crate::mcp::{Client, LIBRARY};
use crate::serve::Server;
use crate::stand_in::{Reply, StandIn};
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
    assert_eq!(
        (ran.code, ran.out.trim()),
        (7, r#"{"stdout":"hi\n","stderr":"","exit_code":7,"truncated":false,"sources":[]}"#)
    );
}

#[test]
fn with_an_embedding_model_a_colloquial_question_finds_the_formal_clause() {
    let model = StandIn::start(|asked| {
        let is_about_cancelling = |text: &Value| ["反悔", "解除"].iter().any(|word| text.to_string().contains(word));
        let row = |text: &Value| json!({"embedding": if is_about_cancelling(text) { [1.0, 0.1] } else { [0.1, 1.0] }});
        Reply::json(json!({"data": Vec::from_iter(asked.json()["input"].as_array().unwrap().iter().map(row))}))
    });
    let world = World::new();
    world.file(
        "project/kb/a.md",
        "# 犹豫期\n十五日内可以解除合同。\n# 宽限期\n六十日内补交。\n# 受益人\n可以指定多人。\n",
    );
    let search = ["sh", "--root", "kb", "-c", "search 反悔"];
    world.run(&search).says(1, "no section contains");
    world.config(format!("[embed]\nmodel = 'm'\nurl = '{}/v1'", model.url));
    for _ in 0..2 {
        assert_eq!(world.run(&search).out, "a.md:1-2 犹豫期 [close in meaning]\n  十五日内可以解除合同。\n");
    }
    let texts = Vec::from_iter(model.asked().iter().map(|asked| asked.json()["input"].as_array().unwrap().len()));
    assert_eq!(texts, [1, 3, 1], "the passages are embedded once");
    let broken = StandIn::start(|_| Reply::new(400, "no such model"));
    world.config(format!("[embed]\nmodel = 'm'\nurl = '{}/v1'", broken.url));
    world.run(&["sh", "--root", "kb", "-c", "search 补交"]).says(0, "宽限期").says(0, "went by words alone");
}

#[test]
fn a_cited_document_can_be_downloaded_unless_the_shell_hides_it() {
    let world = World::new();
    world.skill("kiln", "x", "").config("[knowledge.kiln]\npath = '~/docs'\nexclude = ['staff/']");
    world
        .file("home/docs/收费 表.html", "<h1>Fees</h1>")
        .file("home/docs/staff/pay.md", "hush")
        .file("home/docs/.env", "hush");
    #[cfg(unix)]
    std::os::unix::fs::symlink("staff/pay.md", world.path("home/docs/link.md")).unwrap();
    let server = Server::start(&world);
    let token = server.token("read", None);
    let get =
        |token: &str, path: &str| server.ask(token, &format!("GET /v1/skills/kiln/knowledge/{path}"), Value::Null);
    assert_eq!(get(&token, "收费 表.html"), (200, "<h1>Fees</h1>".into()));
    assert_eq!(get("wrong", "收费 表.html").0, 401);
    for hidden in ["staff/pay.md", "staff", ".env", "link.md", "..%2Fskill%2FSKILL.md", "..%2F.jineng%2Fconfig.toml"] {
        assert_eq!(get(&token, hidden).0, 404, "{hidden}");
    }
}

#[test]
fn a_file_that_is_excluded_after_it_was_indexed_is_no_longer_found() {
    let world = World::new();
    world.skill("kiln", "x", "").bundled("kiln/knowledge/pay.csv", "name,pay\nann,4100\n");
    let ask = || world.run(&["sh", "kiln", "-c", "search ann; sql 'select pay from t'"]).out;
    assert_eq!(ask().matches("4100").count(), 2);
    world.config("[knowledge.kiln]\nexclude = ['pay.*']");
    assert_eq!(ask(), "");
}

#[test]
fn pack_says_when_it_leaves_bound_documents_out() {
    let world = World::new();
    let pack = || world.run(&["pack", "kiln", "-o", "kiln.zip"]).says(0, "Wrote");
    world.skill("kiln", "x", "").file("home/docs/a.md", "");
    assert!(!pack().out.contains("left out"));
    world.config("[knowledge.Kiln]\npath = '~/docs'");
    pack().says(0, "docs` are left out");
}

#[test]
fn the_sources_of_an_answer_are_the_files_that_its_output_came_from() {
    let world = World::new();
    world.skill("kb", "Knows.", "");
    for (path, text) in [
        ("fees.md", "| age | fee |\n|---|---|\n| 45 | 812 |\n"),
        ("old/fees.md", "| age | fee |\n|---|---|\n| 40 | 700 |\n"),
        ("terms.md", "# Waiting\n\nThe waiting period is ninety days.\n"),
    ] {
        world.bundled(&format!("kb/knowledge/{path}"), text);
    }
    for (command, expected) in [
        ("grep -r 700 .", "old/fees.md"),
        ("cat *.md old/*.md | grep ninety", "terms.md"),
        ("search waiting period", "terms.md"),
        ("section terms.md Waiting", "terms.md"),
        ("sql 'select file, fee from t where age = 40'", "old/fees.md"),
        ("sql 'select max(fee) from t'", "fees.md old/fees.md"),
        ("cd old; awk 'END {print NR}' fees.md", "old/fees.md"),
        ("grep -r 999 .; ls", ""),
        ("grep 999 fees.md", ""),
    ] {
        let sources: Vec<String> =
            serde_json::from_value(world.json(&["sh", "kb", "-c", command])["sources"].clone()).unwrap();
        assert_eq!(sources.join(" ").replace("/knowledge/", ""), expected, "{command}");
    }
}
