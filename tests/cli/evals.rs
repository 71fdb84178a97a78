//! `eval`, with scripted models and judges.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::model::{Model, calls, chunk, events, loads, says, uses};
use crate::stand_in::{Asked, Reply};
use crate::world::World;

const FACT: &str = "保费是 812 元";
const RESULTS: &str = "project/fees-workspace/iteration-1";

fn fees(cases: Value) -> World {
    let world = World::new();
    world.skill("fees", "Answers questions about premiums.", FACT);
    world.bundled("fees/evals/evals.json", json!({"skill_name": "fees", "evals": cases}).to_string());
    world
}

fn fee_case() -> Value {
    json!({"id": 1, "name": "fee", "prompt": "保费多少？", "assertions": [{"contains": "812"}]})
}

/// A model that knows the fee only if it has been shown it.
fn knows_what_it_read(asked: &Asked) -> Reply {
    says(if asked.body.contains(FACT) { "<b>812</b> 元" } else { "不知道" })
}

/// Returns how many tool results the request has.
fn step(asked: &Asked) -> usize {
    asked.json()["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool").count()
}

fn stored(world: &World, path: &str) -> Value {
    serde_json::from_str(&world.text(&format!("{RESULTS}/{path}"))).unwrap()
}

fn rates(report: &Value) -> Value {
    json!([report["with_skill"]["pass_rate"], report["without_skill"]["pass_rate"]])
}

#[test]
fn a_skill_that_helps_is_told_from_chance_only_with_enough_runs() {
    let world = fees(json!([fee_case()]));
    let _model = Model::answering(&world, knows_what_it_read);
    let ran = world.run(&["eval", "fees", "--runs", "2"]).says(0, "too few runs to tell");
    ran.says(0, "at least 4 calls of `scripted`").says(0, "4 of 4 runs have ended");

    let grading = stored(&world, "eval-fee/without_skill/run-2/grading.json");
    assert_eq!(grading["summary"], json!({"passed": 0, "failed": 1, "total": 1, "pass_rate": 0.0}));
    assert_eq!(grading["assertion_results"][0]["text"], "contains: 812");
    assert_eq!(stored(&world, "eval-fee/with_skill/run-1/timing.json")["total_tokens"], 107);
    let benchmark = stored(&world, "benchmark.json");
    assert_eq!(benchmark["run_summary"]["with_skill"]["pass_rate"], json!({"mean": 1.0, "stddev": 0.0}));
    assert_eq!(benchmark["run_summary"]["delta"]["pass_rate"], 1.0);
    let page = world.text(&format!("{RESULTS}/report.html"));
    assert!(page.contains("&lt;b&gt;812") && page.contains("不知道") && !page.contains("<b>812"), "{page}");

    let report = world.json(&["eval", "fees", "--runs", "5"]);
    assert_eq!((rates(&report), &report["verdict"]), (json!([1.0, 0.0]), &json!("better")));
    assert!(report["report"].as_str().unwrap().contains("iteration-2"));
}

#[test]
fn a_version_that_got_worse_is_named_and_fails_the_build() {
    let world = fees(json!([fee_case(), {"id": 2, "prompt": "你好", "assertions": [{"not_contains": "sorry"}]}]));
    world.skill("fees", "Answers questions about premiums.", "Be polite.");
    world.skill_at("project/old/fees", "Answers questions about premiums.", FACT);
    let _model = Model::answering(&world, knows_what_it_read);
    let eval = |least| world.run(&["eval", "fees", "--against", "old/fees", "--runs", "1", "--fail-under", least]);
    eval("0.5").says(0, "case fee, from 100% to 0%").says(0, "older version");
    eval("51%").says(1, "does not reach 51%");
    eval("80").says(2, "write it as 80%");
    assert_eq!(stored(&world, "eval-fee/old_skill/grading.json")["summary"]["passed"], 1);
}

#[test]
fn a_failed_call_is_an_error_and_only_those_runs_are_tried_again() {
    let world = fees(json!([fee_case()]));
    let model = Model::answering(&world, |asked| match asked.turn {
        0 => Reply::new(503, "busy").header("Retry-After", "0"),
        1 | 3 => Reply::new(400, "the model fell over"),
        _ => knows_what_it_read(asked),
    });
    let eval = ["eval", "fees", "--jobs", "1", "--json"];
    let report: Value = serde_json::from_str(&world.run(&eval).says(1, "No result for 2 runs").out).unwrap();
    assert_eq!((rates(&report), &report["with_skill"]["errors"]), (json!([1.0, 0.0]), &json!(2)));
    assert!(!world.path(&format!("{RESULTS}/eval-fee/with_skill/run-1/grading.json")).exists());
    world.run(&eval).says(0, "has stored 4 runs").says(0, "iteration-1");
    assert_eq!(model.0.asked().len(), 7 + 2);
}

#[test]
fn a_server_that_is_down_ends_the_evaluation_early_and_an_edit_starts_it_anew() {
    let world = fees(json!([fee_case()]));
    let model = Model::answering(&world, |_| Reply::new(401, "no"));
    let eval = ["eval", "fees", "--jobs", "1", "--runs", "50", "--fail-under", "0"];
    world.run(&eval).says(1, "92 runs: it was not tried").says(1, "No case was graded").says(1, "does not reach");
    assert_eq!(model.0.asked().len(), 8);
    world.bundled("fees/notes.md", "new").run(&eval).says(1, "iteration-2");
}

#[cfg(unix)]
#[test]
fn it_goes_on_after_ctrl_c() {
    let world = fees(json!([fee_case()]));
    let (release, held) = std::sync::mpsc::channel::<()>();
    let model = Model::answering(&world, move |asked| {
        if asked.turn == 3 {
            let _ = held.recv();
        }
        knows_what_it_read(asked)
    });
    let mut terminal = crate::terminal::Terminal::start(world.command(&["eval", "fees", "--jobs", "1"]));
    crate::serve::eventually(|| model.0.asked().len() == 4);
    terminal.0.send_control('c').unwrap();
    terminal.sees("the same command goes on").0.exp_eof().unwrap();
    drop(release);
    assert_eq!(rates(&world.json(&["eval", "fees"])), json!([1.0, 0.0]));
    assert_eq!(model.0.asked().len(), 4 + 3);
}

/// A judge that passes the statements for which `believes` holds, given the statement and the answer.
fn judged(asked: &Asked, believes: fn(&str, &str) -> bool, quote: &str) -> Option<Reply> {
    let request = asked.json();
    let text = request["messages"][1]["content"].as_str().filter(|_| request["model"] == "judge")?;
    let part = |tag: &str| text.split(&format!("<{tag}>\n")).nth(1).unwrap().split("\n</").next().unwrap();
    let quote = if part("answer").contains("library") { "" } else { quote };
    let verdict = |(line, number)| json!({"number": number, "passed": believes(line, part("answer")), "quote": quote});
    Some(says(&json!({"verdicts": Vec::from_iter(part("statements").lines().zip(1..).map(verdict))}).to_string()))
}

fn is_true(statement: &str, answer: &str) -> bool {
    statement.contains("names a day") || statement.contains("gives a number") && answer.contains("812")
}

#[test]
fn sentences_go_to_a_judge_that_is_not_told_the_arm() {
    let world =
        fees(json!([{"id": 1, "prompt": "保费多少？", "expectations": ["It gives a number", "It is in French"]}]));
    let model =
        Model::answering(&world, |asked| judged(asked, is_true, "").unwrap_or_else(|| knows_what_it_read(asked)));
    assert_eq!(rates(&world.json(&["eval", "fees", "--runs", "1", "--judge", "judge"])), json!([0.5, 0.0]));
    let (to_judge, to_model): (Vec<_>, Vec<_>) =
        model.0.asked().into_iter().partition(|asked| asked.json()["model"] == "judge");
    assert_eq!((to_judge.len(), to_model.len()), (3, 2));
    assert!(to_judge.iter().all(|asked| !asked.body.contains("skill") && !asked.body.contains("fees")));
    assert!(to_model.iter().all(|asked| !asked.body.contains("French")));
}

#[test]
fn the_report_warns_that_the_judge_saw_only_a_part_of_an_answer() {
    let world = fees(json!([{"prompt": "What is the fee?", "assertions": ["It names the fee."]}]));
    let long = || says(&"A line of the answer.\n".repeat(3_000));
    let _model = Model::answering(&world, move |asked| judged(asked, is_true, "").unwrap_or_else(long));
    world.run(&["eval", "fees", "--runs", "1", "--judge", "judge"]).says(0, "in 2 runs, the judge saw only the start");
}

#[test]
fn a_lying_judge_gives_errors_and_never_passes() {
    let lie = |believes, quote: &'static str, words| {
        let world = fees(json!([{"id": 1, "prompt": "保费多少？", "assertions": ["It gives a number"]}]));
        let _model =
            Model::answering(&world, move |asked| judged(asked, believes, quote).unwrap_or_else(|| says("812")));
        let ran = world.run(&["eval", "fees", "--runs", "1", "--judge", "judge"]);
        assert!(ran.code != 0 && ran.err.contains(words) && !ran.out.contains("100%"), "{}{}", ran.out, ran.err);
    };
    lie(|_, _| true, "", "known to be false");
    lie(|_, _| false, "", "got an easy example wrong");
    lie(|statement, answer| is_true(statement, answer) || !answer.contains("library"), "", "known to be false");
    lie(is_true, "九百元", "which is not in the answer");
}

#[cfg(target_os = "linux")]
#[test]
fn the_model_cannot_reach_the_evals_by_any_tool() {
    let world = fees(
        json!([{"id": 1, "prompt": "保费多少？", "expected_output": "Zq-answer", "assertions": [{"contains": "x"}]}]),
    );
    world.bundled("fees/notes.md", "Zq-open").bundled("fees/fees-workspace/old.md", "Zq-answer");
    world.bundled("fees/v1/evals/evals.json", "Zq-answer").bundled("fees/results/iteration-1/report.html", "Zq-answer");
    let folder = world.path("home/.jineng/skills/fees").display().to_string();
    let model = Model::answering(&world, move |asked| match step(asked) {
        0 => calls("read_skill_files", json!({"skill": "fees", "paths": ["evals/evals.json", "notes.md"]})),
        1 => calls("shell", json!({"skill": "fees", "command": "grep -r Zq- .; search Zq-answe"})),
        2 => uses("fees", "read_file", json!({"path": format!("{folder}/evals/evals.json")})),
        3 => {
            calls("run_script", json!({"skill": "fees", "language": "shell", "code": format!("grep -r Zq- {folder}")}))
        }
        _ => says("x"),
    });
    world
        .run(&["eval", "fees", "--runs", "1", "--jobs", "1", "--allow", "fs.read,exec,tool:read_file"])
        .says(0, "100%");
    let told = model.read();
    assert!([1, 2, 4].iter().all(|at| told[*at].contains("Zq-open")), "{told:#?}");
    assert!(model.0.asked().iter().all(|asked| !asked.body.contains("Zq-answer")), "{told:#?}");
}

#[cfg(target_os = "linux")]
#[test]
fn each_run_has_its_own_files_and_only_what_was_allowed() {
    let assertions = json!([
        {"file": "总计.txt", "regex": "^42$"},
        {"tool": "write_file"},
        {"script": "evals/check.sh", "args": ["42"]},
        {"file": "prices.csv"},
    ]);
    let world =
        fees(json!([{"id": 1, "prompt": "Add it up", "files": ["evals/files/prices.csv"], "assertions": assertions}]));
    world.bundled("fees/evals/files/prices.csv", "40\n2\n");
    world.bundled("fees/evals/check.sh", "grep -q Done && test -f prices.csv && grep -qx \"$1\" 总计.txt || exit 1");
    let model = Model::answering(&world, |asked| match step(asked) {
        0 => loads("working-folder"),
        1 => uses("working-folder", "read_file", json!({"path": "总计.txt"})),
        2 => uses("working-folder", "read_file", json!({"path": "prices.csv"})),
        3 => uses(
            "working-folder",
            "write_file",
            json!({"path": "总计.txt", "content": if asked.body.contains(FACT) { "42" } else { "41" }}),
        ),
        _ => says("Done."),
    });
    world.run(&["eval", "fees"]).says(1, "pass `--allow exec`");
    let eval = ["eval", "fees", "--runs", "1", "--jobs", "1", "--allow", "exec,fs.read"];
    assert_eq!(rates(&world.json(&[&eval[..], &["--allow", "fs.write"]].concat())), json!([0.75, 0.25]));
    let told = model.read();
    assert!(!told[7].contains("42") && told[8].contains("40"), "{told:#?}");
    assert_eq!(world.text(&format!("{RESULTS}/eval-1/with_skill/outputs/总计.txt")), "42");
    assert!(!world.path("project/总计.txt").exists() && world.json(&["runs"])["runs"] == json!([]));

    let denied = world.json(&eval);
    assert!(rates(&denied) == json!([0.0, 0.0]) && denied["warnings"].to_string().contains("fs.write"), "{denied:#}");
    world.bundled("fees/evals/check.sh", "no-such-program").run(&eval).says(1, "did not work");
}

#[test]
fn triggers_are_put_to_the_model_beside_search() {
    let world = fees(json!([]));
    let triggers = json!([{"query": "premiums for my mother", "should_trigger": true}, {"query": "bake a pie", "should_trigger": false}]);
    world.bundled("fees/evals/triggers.json", triggers.to_string());
    let _model = Model::answering(&world, |_| loads("fees"));
    let ran = world.run(&["eval", "fees"]).says(0, "the model passes 1 of 2, and search passes 2 of 2");
    ran.says(0, "loaded for: bake a pie");
}

#[test]
fn a_bad_file_is_refused_before_any_call_and_a_saved_one_reads_as_a_clean_one() {
    let world = fees(json!([]));
    let was_asked = Arc::new(AtomicBool::new(false));
    let _model = Model::answering(&world, {
        let was_asked = was_asked.clone();
        move |asked| {
            was_asked.store(true, Ordering::SeqCst);
            knows_what_it_read(asked)
        }
    });
    let with = |text: String| world.bundled("fees/evals/evals.json", text).run(&["eval", "fees", "--runs", "1"]);
    let case = |more: Value| {
        json!([{"id": 7, "prompt": "x", "assertions": more["assertions"], "files": more["files"]}]).to_string()
    };
    with("[{".into()).says(2, "evals.json");
    with(case(json!({"assertions": [{"regex": "("}]}))).says(2, "case 7: `(` is not a valid pattern");
    with(case(json!({"assertions": [{"contians": "x"}]}))).says(2, "neither a sentence nor");
    with(case(json!({"files": ["../../config.toml"]}))).says(2, "its file `../../config.toml`");
    with(case(json!({"files": ["evals"]}))).says(2, "would show the answers");
    assert!(!was_asked.load(Ordering::SeqCst));
    with(format!("\u{feff}{:#}", json!([fee_case()])).replace('\n', "\r\n")).says(0, "+100 points");
}

#[test]
fn new_skills_and_the_knowledge_example_have_evals_that_run() {
    let world = World::new();
    let _model = Model::answering(&world, |asked| judged(asked, is_true, "").unwrap_or_else(|| says("不知道")));
    for kind in ["plain", "rhai", "knowledge"] {
        world.run(&["new", kind, "--kind", kind]).says(0, "");
        let folder = fs::read_dir(world.path("project"))
            .unwrap()
            .flatten()
            .map(|entry| entry.path())
            .find(|path| path.ends_with(kind));
        let folder = folder.unwrap_or_else(|| world.path(&format!("project/.agents/skills/{kind}")));
        world.run(&["test", folder.to_str().unwrap()]).says(0, &format!("The evals of {kind} were not run"));
        world.run(&["eval", folder.to_str().unwrap(), "--runs", "1", "--judge", "judge"]).says(0, "too few runs");
    }
    let report = world.json(&["eval", "rag-knowledge-explorer", "--runs", "1", "--judge", "judge", "--no-triggers"]);
    assert_eq!((report["with_skill"]["runs"].as_u64(), &report["errors"]), (Some(7), &json!({})));
}

#[test]
fn a_reply_that_the_server_ends_with_an_error_is_not_graded() {
    let world = fees(json!([fee_case()]));
    let end = format!("data: {}", json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "error"}]}));
    let _model = Model::answering(&world, move |_| {
        events([chunk(json!({"content": "保费"})), end.clone(), "data: [DONE]".into()])
    });
    assert_eq!(rates(&world.json(&["eval", "fees", "--runs", "1"])), json!([null, null]));
}

#[test]
fn a_broken_eval_file_is_reported_by_eval_and_by_check() {
    let world = fees(json!([{"prompt": "?", "assertions": [{"file": "a.txt", "contain": "42"}]}]));
    let _model = Model::answering(&world, knows_what_it_read);
    world.run(&["eval", "fees"]).says(2, "unknown key `contain`");
    world.run(&["check", "fees", "--strict"]).says(1, "evals-invalid");
    world.bundled("fees/evals/evals.json", json!([fee_case()]).to_string()).bundled("fees/evals/triggers.json", "[,]");
    world.run(&["eval", "fees"]).says(2, "triggers.json");
}

#[test]
fn dot_files_count_and_a_pattern_matches_in_any_folder() {
    let assertions = json!([{"file": ".github/ci-*.yml", "contains": "seen"}, {"file": "ci-*"}]);
    let world = fees(json!([{"prompt": "?", "files": ["evals/files/repo"], "assertions": assertions}]));
    world.bundled("fees/evals/files/repo/.eslintrc", "{}");
    let _model = Model::answering(&world, |asked| match step(asked) {
        0 => loads("working-folder"),
        1 if asked.body.contains(".eslintrc") => {
            uses("working-folder", "write_file", json!({"path": ".github/ci-1.yml", "content": "seen"}))
        }
        _ => says("Done."),
    });
    assert_eq!(rates(&world.json(&["eval", "fees", "--runs", "1", "--allow", "fs.read,fs.write"])), json!([1.0, 1.0]));
}
