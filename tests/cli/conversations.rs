//! `chat` at a terminal, where the user can say yes.

use serde_json::{Value, json};

use crate::hubs::hub;
use crate::markets::{markets, messages};
use crate::model::{Model, calls, loads, says, uses};
use crate::stand_in::Reply;
use crate::terminal::Terminal;
use crate::world::World;

fn manages(tool: &str, arguments: Value) -> Reply {
    uses("skill-creator", tool, arguments)
}

const SCRIPT: &str = r#"for symbol in ["600519", "601318"] {
    let quote = call_tool("finance_api", #{action: "stock_quote", symbol: symbol});
    if quote.change_pct < -3.0 { message(#{channel: "telegram", message: `${quote.name} ${quote.change_pct}%`}); }
}
"#;

fn monitor(script: &str) -> Reply {
    let test =
        json!({"mocks": {"finance_api": {"change_pct": -9}, "notification": {}}, "expected_tools": ["notification"]});
    let entry =
        "---\nname: two-stocks\ndescription: Watches Moutai and Ping An.\npermissions: [network, notify]\n---\n";
    manages(
        "write_skill",
        json!({"name": "two-stocks", "files": {"SKILL.md": entry, "SKILL.rhai": script, "tests/fall.json": test}}),
    )
}

#[test]
fn a_monitor_is_written_scheduled_changed_and_restored_by_talking() {
    let world = World::new();
    let services = markets(&world, |_| None);
    let edit = || {
        manages(
            "write_skill",
            json!({"name": "two-stocks", "edits": [{"path": "SKILL.rhai", "old_text": "-3.0", "new_text": "-5.0"}]}),
        )
    };
    let replies = vec![
        loads("skill-creator"),
        monitor("let = ;"),
        monitor("1"),
        monitor(SCRIPT),
        manages("schedule_skill", json!({"skill": "two-stocks", "cron": "0 8 * * *", "tz": "Asia/Shanghai"})),
        loads("two-stocks"),
        calls("run_skill", json!({"skill": "two-stocks"})),
        says("It is set."),
        edit(),
        says("Left alone."),
        edit(),
        says("Now 5%."),
        manages("write_skill", json!({"name": "two-stocks", "undo": true})),
        says("Back."),
    ];
    let (model, script) = (Model::start(&world, replies), || world.text("home/.jineng/skills/two-stocks/SKILL.rhai"));
    let mut chat = Terminal::chat(&world);
    chat.types("each day at 8 check Moutai and Ping An, and message me on Telegram if either falls over 3%");
    chat.sees("create the skill `two-stocks`").sees("+for symbol");
    assert_eq!(script(), "");
    chat.answers("y")
        .sees("cron 0 8 * * * Asia/Shanghai")
        .sees("revoke that: network, notify")
        .answers("y")
        .sees("It is set.");
    assert_eq!(messages(&services), ["贵州茅台 -4.2%"]);
    assert!(world.json(&["schedule", "list"])["schedules"][0]["next_at"].as_str().unwrap().ends_with("T00:00:00Z"));
    assert!(
        model.read()[2].contains("SKILL.rhai:1") && model.read()[3].contains("tests/fall.json"),
        "{:#?}",
        model.read()
    );

    chat.sees("> ").types("change the threshold to 5%").answers("").sees("Left alone.");
    assert_eq!(script(), SCRIPT);
    chat.sees("> ")
        .types("yes, do")
        .sees("+    if quote.change_pct < -5.0")
        .sees("keeps its grants: network, notify")
        .answers("y")
        .sees("Now 5%.");
    world.run(&["run", "two-stocks"]).says(0, "");
    assert_eq!(messages(&services).len(), 1);
    chat.sees("> ").types("undo that").answers("y").sees("Back.");
    assert_eq!(script(), SCRIPT);
}

#[test]
fn a_skill_is_found_in_the_hub_and_installed_with_no_grant() {
    let world = World::new();
    let _hub = hub(&world);
    let replies = vec![
        loads("skill-creator"),
        manages("community_hub", json!({"action": "search_skills", "query": "DeFi monitor"})),
        manages("community_hub", json!({"action": "install_skill", "skill_name": "defi-monitor"})),
        loads("defi-monitor"),
        says("Installed."),
    ];
    let model = Model::start(&world, replies);
    Terminal::chat(&world)
        .types("find and install a DeFi monitor from the hub")
        .sees("It asks for: network")
        .answers("y")
        .sees("Installed.");
    model.was_told(&[
        "from the hub",
        "write_skill",
        "falling TVL",
        "installed",
        "<skill_content name=\"defi-monitor\">",
    ]);
    assert_eq!(world.json(&["grant", "defi-monitor"])["granted"], json!([]));
}

#[test]
fn a_draft_stays_in_its_folder_and_yields_to_the_users_own_edit() {
    let world = World::new();
    world
        .skill("notes", "Keeps notes.", "one")
        .skill("closed", "Secret.\ndisable-model-invocation: true", "")
        .file("outside/x", "");
    std::os::unix::fs::symlink(world.path("outside"), world.path("home/.jineng/skills/notes/link")).unwrap();
    let write = |name: &str, path: &str| {
        manages("write_skill", json!({"name": name, "files": {path: "---\nname: other\ndescription: x\n---\n"}}))
    };
    let paths = ["../x", ".git/config", "link/y", "SKILL.md", "a.md"];
    let model = Model::start(
        &world,
        paths.map(|path| write("notes", path)).into_iter().chain([write("closed", "a.md"), says("Done.")]).collect(),
    );
    let mut chat = Terminal::chat(&world);
    chat.types("/skill-creator go").sees("=== a.md");
    world.skill("notes", "Keeps notes.", "two");
    chat.answers("y").sees("Done.");
    model.was_told(&[
        "go",
        "points outside",
        "hidden",
        "not open",
        "names the skill `other`",
        "edited meanwhile",
        "only by the user",
    ]);
}

#[test]
fn ctrl_c_stops_a_run_and_keeps_the_conversation() {
    let world = World::new();
    world.script("slow", "", "sleep(100)");
    let model = Model::start(&world, vec![calls("run_skill", json!({"skill": "slow"})), says("Here.")]);
    let mut chat = Terminal::chat(&world);
    chat.types("/slow").sees("run_skill slow").0.send_control('c').unwrap();
    chat.sees("was stopped").sees("> ").types("still there?").sees("Here.");
    assert_eq!(model.0.asked()[1].json()["messages"][3]["role"], "tool");
}

#[test]
fn the_example_that_the_creator_teaches_from_passes() {
    let (world, text) = (World::new(), include_str!("../../skills/skill-creator/references/scripts.md"));
    let blocks = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1);
    for (path, block) in ["meta.yaml", "SKILL.rhai", "tests/alert.json"].into_iter().zip(blocks) {
        world.skill("coin", "Watches a coin.", "").bundled(&format!("coin/{path}"), block);
    }
    world.run(&["test", "coin"]).says(0, "1 passed, 0 failed");
}

#[test]
fn an_edit_is_shown_with_its_evals_before_and_after() {
    let world = World::new();
    let evals =
        |text: &str| json!([{"name": "fee", "prompt": "The fee?", "assertions": [{"contains": text}]}]).to_string();
    world.skill("fees", "Knows the fee.", "Zq: 812").bundled("fees/evals/evals.json", evals("812"));
    let edit = json!({"name": "fees", "files": {"evals/evals.json": evals("900")}, "edits": [{"path": "SKILL.md", "old_text": "812", "new_text": "900"}]});
    let _model = Model::answering(&world, move |asked| match asked.turn {
        0 => manages("write_skill", edit.clone()),
        _ => says(if asked.body.contains("Zq: 812") { "812" } else { "900" }),
    });
    let mut chat = Terminal::chat(&world);
    chat.types("/skill-creator raise it").sees("100% pass before, and 0% after").sees("These got worse: fee");
    chat.sees("The old ones were used").answers("n").sees("tokens:");
    assert!(world.text("home/.jineng/skills/fees/SKILL.md").contains("812"));
}

#[cfg(debug_assertions)]
#[test]
fn an_edit_of_several_files_is_made_whole_or_not_at_all() {
    let edit = json!({"name": "notes", "files": {"a.md": "new", "more/b.md": "new"}});
    for (mode, mut made) in [("error", Vec::new()), ("kill", Vec::new())] {
        for step in 1.. {
            let world = World::new();
            world.skill("notes", "Keeps notes.", "").bundled("notes/a.md", "old").bundled("notes/more/b.md", "old");
            let _model = Model::start(&world, vec![manages("write_skill", edit.clone()), says("Done.")]);
            // Unpacking the built-in skills has failpoints too, so it is done first.
            world.run(&["load", "skill-creator"]).says(0, "");
            let mut command = world.command(&["ask", "/skill-creator edit"]);
            command.env("JINENG_FAILPOINT", format!("{mode}:{step}"));
            // The answer is typed ahead, because an early failure ends the turn before the question.
            let shown = Terminal::start(command).types("y").0.exp_eof().unwrap();
            let [first, second] =
                ["a.md", "more/b.md"].map(|path| world.text(&format!("home/.jineng/skills/notes/{path}")));
            assert_eq!(first, second, "{shown}");
            assert_eq!(world.json_of_library(&["list"])["diagnostics"], json!([]));
            made.push(first);
            if !shown.contains("failpoint") {
                break;
            }
        }
        assert!(made.len() > 3 && made[0] == "old" && made.ends_with(&["new".into()]), "{made:?}");
    }
}
