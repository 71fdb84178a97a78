//! The public Rust API, used as an embedding program uses it.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};

use jineng::{
    ApprovalRequest, Builder, Caller, Cancellation, ErrorCode, InstallOptions, Jineng, RunOptions, Session, Tool,
    Verdict,
};
use serde_json::{Map, Value, json};

use crate::stand_in::{Reply, StandIn};
use crate::world::{World, finish};

const SKILLS: &str = "home/.jineng/skills";
const COUNT: &str = r#"let n = call_tool("storage", #{action: "get", key: "n"}).value ?? 0;
    call_tool("storage", #{action: "set", key: "n", value: n + 1}); n + 1"#;

fn builder(world: &World) -> Builder {
    fs::create_dir_all(world.path(SKILLS)).unwrap();
    Jineng::builder().skills(world.path(SKILLS)).home(world.path("home/.jineng")).workspace(world.path("project"))
}

fn open(world: &World) -> Jineng {
    builder(world).open().unwrap()
}

fn names(jineng: &Jineng) -> Vec<String> {
    jineng.list().skills.into_iter().map(|skill| skill.name).collect()
}

/// Returns the output of a run, or the code of its failure.
fn run(session: &Session, skill: &str) -> Value {
    let outcome = session.run(skill, Map::new(), RunOptions::default()).unwrap();
    outcome.error.map_or(outcome.output, |fault| fault.code.into())
}

fn call(session: &Session, tool: &str, arguments: Value) -> String {
    session.call_tool(tool, arguments).map_or_else(|error| format!("failed: {error}"), |output| output.text)
}

/// Returns a session whose approver always gives this answer, and the requests that it gets.
fn answering(jineng: &Jineng, verdict: Verdict) -> (Session, Arc<Mutex<Vec<ApprovalRequest>>>) {
    let asked = Arc::<Mutex<Vec<ApprovalRequest>>>::default();
    let log = asked.clone();
    let session = jineng.session(Caller::User).with_approver(move |request| {
        log.lock().unwrap().push(request.clone());
        verdict
    });
    (session, asked)
}

fn source(world: &World, path: &str, name: &str, body: &str) -> String {
    world.file(&format!("{path}/SKILL.md"), format!("---\nname: {name}\ndescription: About {name}.\n---\n{body}\n"));
    world.path(path).display().to_string()
}

#[test]
fn the_tools_are_those_of_the_mcp_server() {
    let listed: Value = serde_json::from_str(include_str!("../snapshots/mcp-tools.json")).unwrap();
    let tools = open(&World::new()).session(Caller::Model).tools();
    let ours = tools.iter().map(|tool| json!([tool.name, tool.description, tool.schema, tool.read_only]));
    let of_mcp = (listed.as_array().unwrap().iter()).map(|tool| {
        json!([tool["name"], tool["description"], tool["inputSchema"], tool["annotations"]["readOnlyHint"]])
    });
    assert_eq!(Vec::from_iter(ours), Vec::from_iter(of_mcp));
}

#[test]
fn a_model_must_load_a_skill_in_the_same_conversation_before_it_acts() {
    let world = World::new();
    world.script("kiln", "", "6 * 7");
    let jineng = open(&world);
    let session = jineng.session(Caller::Model);
    let actions = [
        ("run_skill", json!({"skill": "kiln"})),
        ("run_script", json!({"skill": "kiln", "script": "a.py"})),
        ("call_tool", json!({"skill": "kiln", "tool": "storage"})),
    ];
    for (tool, arguments) in actions {
        assert!(call(&session, tool, arguments).starts_with("failed: `kiln` is not loaded"), "{tool}");
    }
    assert!(call(&session, "load_skill", json!({"skill": "KILN"})).starts_with("<skill_content"));
    assert_eq!(call(&session.clone(), "run_skill", json!({"skill": "kiln"})), "42");
    assert!(call(&jineng.session(Caller::Model), "run_skill", json!({"skill": "kiln"})).contains("is not loaded"));
}

#[test]
fn a_bad_call_is_explained_to_the_model() {
    let session = open(&World::new()).session(Caller::Model);
    assert!(call(&session, "grant", json!({})).contains("the tools are search_skills, load_skill"));
    assert!(call(&session, "load_skill", json!("{\"skill")).contains("not a JSON object"));
    assert!(call(&session, "load_skill", json!({})).contains("missing field `skill`"));
}

#[test]
fn a_tool_call_has_only_a_models_rights_until_the_user_invokes_the_skill() {
    let world = World::new();
    world.script("deploy", "disable-model-invocation: true", "\"deployed\"");
    let session = open(&world).session(Caller::User);
    assert_eq!(session.invocable(), ["deploy"]);
    assert!(call(&session, "load_skill", json!({"skill": "deploy"})).contains("only by the user"));
    assert_eq!(session.begin_turn("/deploy now", None).unwrap().unwrap().name, "deploy");
    assert_eq!(call(&session, "run_skill", json!({"skill": "deploy"})), "deployed");
    assert_eq!(session.begin_turn("/nothing", None).unwrap_err().error_code(), ErrorCode::UnknownSkill);
    assert!(session.begin_turn("/etc/hosts looks wrong", None).unwrap().is_none());
}

#[test]
fn a_turn_begins_with_the_skill_that_search_is_sure_of_within_the_budget() {
    let world = World::new();
    world.skill("kiln", "Fires pots.\ntriggers: [烧窑]", &"Heat it slowly.\n".repeat(400));
    let session = open(&world).session(Caller::Model);
    let loaded = session.begin_turn("帮我烧窑", Some(200)).unwrap().unwrap();
    assert_eq!((loaded.name.as_str(), loaded.truncated), ("kiln", true));
    assert!(session.begin_turn("what is a zebra", None).unwrap().is_none());
}

#[test]
fn only_always_leaves_a_grant() {
    let world = World::new();
    world.script("tally", "permissions: [storage]", COUNT);
    let jineng = open(&world);
    assert_eq!(run(&jineng.session(Caller::User), "tally"), "permission_denied");
    assert_eq!(run(&answering(&jineng, Verdict::No).0, "tally"), "permission_denied");

    let (session, asked) = answering(&jineng, Verdict::Once);
    assert_eq!([run(&session, "tally"), run(&session, "tally")], [1, 2]);
    let asked = asked.lock().unwrap();
    assert_eq!(asked.len(), 2);
    assert_eq!([&asked[0].skill, &asked[0].permissions.concat(), &asked[0].tool], ["tally", "storage", "storage"]);
    assert!(asked[0].arguments.contains("\"get\"") && asked[0].to_string().contains("`tally` needs the `storage`"));
    assert_eq!(run(&jineng.session(Caller::User).with_permission("storage"), "tally"), 3);
    assert_eq!(jineng.permissions("tally").unwrap().missing, ["storage"]);

    assert_eq!(run(&answering(&jineng, Verdict::Always).0, "tally"), 4);
    assert_eq!(run(&jineng.session(Caller::User), "tally"), 5);
}

#[test]
fn grants_are_all_or_none_and_shared_with_the_command_line() {
    let world = World::new();
    world.script("tally", "permissions: [storage]", COUNT);
    let jineng = open(&world);
    assert_eq!(jineng.grant("tally", &["storage", "netwrok"]).unwrap_err().error_code(), ErrorCode::InvalidArguments);
    assert!(jineng.permissions("tally").unwrap().granted.is_empty());
    assert_eq!(jineng.grant("talley", &["storage"]).unwrap_err().hint(), "did you mean `tally`?");

    let permissions = jineng.grant("tally", &["storage", "network"]).unwrap();
    assert_eq!((permissions.missing, permissions.ineffective), (vec![], vec!["network".to_owned()]));
    assert_eq!(world.json(&["run", "tally"])["output"], 1);
    assert_eq!(jineng.revoke("tally", &[]).unwrap(), ["network", "storage"]);
    assert_eq!(run(&jineng.session(Caller::User), "tally"), "permission_denied");
}

#[test]
fn a_custom_tool_knows_who_calls_it_and_a_model_cannot_change_that() {
    let world = World::new();
    world.skill("orders", "Finds orders.\ntools: [whoami]", "");
    let whoami = Tool::with_context("whoami", "Says who is calling.", json!({"type": "object"}), |_, context| {
        let caller = format!("{:?}", context.caller());
        Ok(json!([context.skill(), caller, context.user_id(), context.agent_id(), context.session_id()]))
    });
    let jineng = builder(&world).tool(whoami).open().unwrap();
    let session = jineng.session(Caller::User).with_user_id("小王").with_agent_id("shop").with_session_id("7");
    session.load("orders", "").unwrap();
    let arguments = json!({"skill": "orders", "tool": "whoami", "arguments": {"user_id": "admin"}});
    assert!(call(&session, "call_tool", arguments.clone()).contains("tool:whoami"));
    jineng.grant("orders", &["tool:whoami"]).unwrap();
    assert_eq!(call(&session, "call_tool", arguments), r#"["orders","Model","小王","shop","7"]"#);
}

/// Returns a library whose skill `spin` never ends, and a channel that says when it has started.
fn spinning(world: &World) -> (Jineng, mpsc::Receiver<()>) {
    world.script("spin", "", r#"call_tool("started", #{}); loop { sleep_ms(20); }"#).script("kiln", "", "1");
    let (started, has_started) = mpsc::channel();
    let tool = Tool::new("started", "Tells the test.", json!({}), move |_| Ok(json!(started.send(()).is_ok())));
    let jineng = builder(world).tool(tool).open().unwrap();
    jineng.grant("spin", &["tool:started"]).unwrap();
    (jineng, has_started)
}

#[test]
fn cancelling_stops_a_run_from_another_thread_until_it_is_reset() {
    let world = World::new();
    let (jineng, has_started) = spinning(&world);
    let session = jineng.session(Caller::User);
    let worker = std::thread::spawn({
        let session = session.clone();
        move || run(&session, "spin")
    });
    has_started.recv().unwrap();
    session.cancellation().cancel();
    assert_eq!(worker.join().unwrap(), "cancelled");
    assert_eq!(run(&session, "kiln"), "cancelled");
    assert_eq!(run(&jineng.session(Caller::User), "kiln"), 1);
    session.cancellation().reset();
    assert_eq!(run(&session, "kiln"), 1);
}

#[tokio::test]
async fn dropping_a_future_stops_its_run() {
    let world = World::new();
    // Opening and granting happen on the executor's only thread, which must not panic or deadlock.
    let (jineng, has_started) = spinning(&world);
    let (ended, has_ended) = tokio::sync::oneshot::channel();
    let request = tokio::spawn(async move {
        let cancellation = Cancellation::new();
        let _guard = cancellation.cancel_on_drop();
        let session = jineng.session(Caller::User).with_cancellation(cancellation);
        tokio::task::spawn_blocking(move || ended.send(run(&session, "spin"))).await
    });
    tokio::task::spawn_blocking(move || has_started.recv()).await.unwrap().unwrap();
    request.abort();
    assert_eq!(has_ended.await.unwrap(), "cancelled");
}

#[tokio::test]
async fn an_approver_and_a_tool_can_wait_for_async_work() {
    let world = World::new();
    world.script("lookup", "", r#"call_tool("fetch", #{})"#);
    let handle = tokio::runtime::Handle::current();
    let wait = move || handle.block_on(handle.spawn(async { 7 })).unwrap();
    let tool = Tool::new("fetch", "Waits for a task.", json!({}), {
        let wait = wait.clone();
        move |_| Ok(json!(wait()))
    });
    let session = builder(&world).tool(tool).open().unwrap().session(Caller::User);
    let session = session.with_approver(move |_| if wait() == 7 { Verdict::Once } else { Verdict::No });
    assert_eq!(tokio::task::spawn_blocking(move || run(&session, "lookup")).await.unwrap(), 7);
}

#[cfg(unix)]
#[test]
fn exec_needs_its_permission_and_returns_the_output_of_a_failed_script_too() {
    let world = World::new();
    world.skill("echo", "About echo.", "").bundled("echo/say.sh", "echo \"$1\"; exit $2");
    let session = open(&world).session(Caller::User);
    let exec = |code, options| session.exec("echo", "say.sh", &["你好 $HOME", code], options).unwrap();
    assert_eq!(exec("0", RunOptions::default()).error.unwrap().error_code(), ErrorCode::PermissionDenied);
    let allowed = RunOptions::default().allow("exec").allow("exec.unconfined");
    assert!(exec("0", allowed.clone()).ok);
    let failed = exec("3", allowed);
    assert_eq!(
        json!([failed.ok, failed.output["stdout"], failed.output["exit_code"]]),
        json!([false, "你好 $HOME\n", 3])
    );
}

#[test]
fn an_installed_skill_is_usable_at_once_and_its_grants_end_with_it() {
    let world = World::new();
    fs::create_dir_all(world.path("app/skills")).unwrap();
    let jineng = Jineng::builder().skills(world.path("app/skills")).home(world.path("app/state")).open().unwrap();
    let session = jineng.session(Caller::Model);
    let kiln = source(&world, "source/kiln", "kiln", "Fire it.");

    let planned = jineng.install(&kiln, InstallOptions::default().dry_run(true)).unwrap();
    assert!(planned[0].changed && !planned[0].path.exists());
    let installed = jineng.install(&kiln, InstallOptions::default()).unwrap();
    assert_eq!((&installed[0].path, installed[0].skill.as_deref()), (&planned[0].path, Some("kiln")));
    assert_eq!(planned[0].path, world.path("app/skills/kiln"));
    assert_eq!(session.load("kiln", "").unwrap().instructions.trim(), "Fire it.");
    assert!(jineng.list().diagnostics.is_empty() && world.path("app/skills/jineng.lock").exists());
    assert!(!jineng.install(&kiln, InstallOptions::default()).unwrap()[0].changed);

    jineng.grant("kiln", &["network"]).unwrap();
    jineng.uninstall("kiln").unwrap();
    assert!(names(&jineng).is_empty());
    jineng.install(&kiln, InstallOptions::default()).unwrap();
    assert!(jineng.permissions("kiln").unwrap().granted.is_empty());
}

#[test]
fn one_refused_skill_stops_a_whole_install() {
    let world = World::new();
    world.skill("kiln", "About kiln.", "My own notes.");
    source(&world, "source/glaze", "glaze", "");
    source(&world, "source/kiln", "kiln", "Someone else's.");
    let both = world.path("source").display().to_string();
    for watch in [false, true] {
        let jineng = builder(&world).watch(watch).open().unwrap();
        assert!(jineng.install(&both, InstallOptions::default()).unwrap_err().message().contains("kiln"));
        assert_eq!(names(&jineng), ["kiln"]);
        jineng.install(&both, InstallOptions::default().skill("glaze")).unwrap();
        assert_eq!(names(&jineng), ["glaze", "kiln"]);
        world.run(&["verify", "--library"]).says(0, "glaze");
        jineng.uninstall("glaze").unwrap();
    }
    assert!(world.text(&format!("{SKILLS}/kiln/SKILL.md")).contains("My own notes."));
}

#[test]
fn reload_shows_edits_to_existing_sessions_and_survives_a_bad_config() {
    for watch in [false, true] {
        let world = World::new();
        world.skill("kiln", "About kiln.", "Old.").skill("glaze", "About glaze.", "");
        let jineng = builder(&world).watch(watch).open().unwrap();
        let session = jineng.session(Caller::Model);
        world.skill("kiln", "About kiln.", "New.").skill("wheel", "About wheel.", "").config("disabled = ['glaze']");
        jineng.reload().unwrap();
        assert_eq!(names(&jineng), ["kiln", "wheel"]);
        assert_eq!(session.load("kiln", "").unwrap().instructions.trim(), "New.");
        world.config("disabled = [");
        assert_eq!(jineng.reload().unwrap_err().error_code(), ErrorCode::ConfigInvalid);
        assert_eq!(names(&jineng), ["kiln", "wheel"]);
    }
}

#[test]
fn the_example_loop_asks_the_user_and_gives_the_model_the_result() {
    assert!(include_str!("../../examples/agent_loop.rs").lines().count() < 80);
    let world = World::new();
    world.script("tally", "permissions: [storage]", COUNT);
    // The model runs the skill too early, then loads and runs it, and then repeats the last result as its answer.
    let mut tools = ["run_skill", "load_skill", "run_skill"].into_iter();
    let model = StandIn::start(move |asked| {
        let last = asked.json()["messages"].as_array().unwrap().last().unwrap().clone();
        let message = match tools.next() {
            Some(name) => {
                json!({"tool_calls": [{"id": "c", "function": {"name": name, "arguments": "{\"skill\": \"tally\"}"}}]})
            }
            None => json!({"content": format!("The count is {}.", last["content"].as_str().unwrap())}),
        };
        Reply::json(json!({"choices": [{"message": message}]}))
    });
    let program = PathBuf::from(world.command(&[]).get_program()).with_file_name("examples").join("agent_loop");
    assert!(program.with_extension(std::env::consts::EXE_EXTENSION).exists(), "run `cargo build --examples` first");
    let mut example = std::process::Command::new(program);
    example.env("JINENG_HOME", world.path("home/.jineng")).env("NO_PROXY", "*").env_remove("JINENG_DATABASE");
    example.arg(world.path(SKILLS)).args([&model.url, "scripted", "go on"]);
    finish(example, "y\n").says(0, "needs the `storage` permission").says(0, "The count is 1.");
    assert!(model.asked()[1].json()["messages"][3]["content"].as_str().unwrap().contains("is not loaded"));
}

#[test]
fn install_gives_the_name_to_use_and_none_for_a_skill_that_another_hides() {
    let world = World::new();
    source(&world, &format!("{SKILLS}/a-report"), "report", "Ours.");
    source(&world, "upstream/report", "report", "Theirs.");
    source(&world, "upstream/helper", "C++ Helper", "Helps.");
    let jineng = open(&world);
    let installed = jineng.install(&world.path("upstream").display().to_string(), InstallOptions::default()).unwrap();
    let session = jineng.session(Caller::User);
    for skill in &installed {
        match &skill.skill {
            Some(name) => assert_eq!(PathBuf::from(jineng.permissions(name).unwrap().origin), skill.path),
            None => assert_eq!(session.load(&skill.name, "").unwrap().instructions.trim(), "Ours."),
        }
    }
    assert_eq!(installed.len(), 2);
}

#[test]
fn revoke_fails_if_the_access_remains_or_the_permission_is_blank() {
    let world = World::new();
    world.script("kiln", "", "1");
    let jineng = open(&world);
    jineng.grant("kiln", &["network", "read-only"]).unwrap();
    assert!(jineng.revoke("kiln", &["network:example.com"]).unwrap_err().message().contains("still has `network`"));
    assert!(jineng.revoke("kiln", &[""]).is_err());
    assert_eq!(jineng.permissions("kiln").unwrap().granted.len(), 2);
    let endless = RunOptions::default().timeout(std::time::Duration::MAX);
    assert!(jineng.session(Caller::User).run("kiln", Map::new(), endless).unwrap().ok);
}

#[test]
fn search_learns_from_each_user_separately() {
    let world = World::new();
    source(&world, &format!("{SKILLS}/kiln"), "kiln", "Fire it.");
    let jineng = open(&world);
    let request = "purple woollen socks for grandmother";
    let user = |id: &str| jineng.session(Caller::Model).with_user_id(id);
    let first = user("first");
    first.begin_turn(request, None).unwrap();
    call(&first, "load_skill", json!({"skill": "kiln"}));
    let finds = |id: &str| user(id).search(request, 1).matches.iter().any(|found| found.score > 0.0);
    assert_eq!((finds("first"), finds("second")), (true, false));
}

#[test]
fn testing_a_draft_does_not_count_as_loading_the_installed_skill() {
    let world = World::new();
    world.script("wipe", "", "1");
    let jineng = Jineng::builder().home(world.path("home/.jineng")).workspace(world.path("project")).open().unwrap();
    let session = jineng.session(Caller::Model).with_authoring().with_approver(|_| Verdict::No);
    fs::remove_dir_all(world.path("home/.jineng/cache")).unwrap();
    jineng.reload().unwrap();
    assert!(call(&session, "load_skill", json!({"skill": "skill-creator"})).starts_with("<skill_content"));
    let draft = json!({"name": "wipe", "files": {"tests/a.json": r#"{"load": "", "expect": {"output": "other"}}"#}});
    let rejected =
        call(&session, "call_tool", json!({"skill": "skill-creator", "tool": "write_skill", "arguments": draft}));
    assert!(rejected.contains("draft_rejected"), "{rejected}");
    assert!(call(&session, "run_skill", json!({"skill": "wipe"})).contains("is not loaded"));
}
