//! What one run of a short monitor costs, beside a new engine and a compile for each.

use std::hint::black_box;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jineng_action::{
    Actor, CallContext, Fault, GatedTool, Mocks, Permission, RunHost, RunSettings, Script, Task, perform,
};
use jineng_execution::{ActOptions, RunSession};
use jineng_runtime::Runtime;
use rhai::{Dynamic, Map};
use serde_json::json;

use crate::data::Outcome;

/// The steps of blockcell's stock example: a guard, one call, an error check and a formatted line.
const SCRIPT: &str = r#"
let code = ctx["symbol"];
if code == "" { set_output("缺少股票代码"); return; }
let quote = call_tool("finance_api", #{action: "stock_quote", symbol: code});
if is_error(quote) {
    log_warn("行情接口出错，改用搜索");
    set_output(call_tool("web_search", #{query: `${code} 行情`}));
    return;
}
let last = get_field(quote, "price");
let percent = get_field(quote, "change_pct");
set_output(`${code} 最新价 ${last}，今日 ${percent}%`);
"#;

pub fn run() -> Outcome<()> {
    // Another script with the same inputs can be named, to measure that instead.
    let source =
        std::env::args().find(|word| word.ends_with(".rhai")).map_or(Ok(SCRIPT.into()), std::fs::read_to_string)?;
    let (home, arguments) = (tempfile::tempdir()?, serde_json::Map::from_iter([("symbol".into(), json!("600519"))]));
    let mocks = Mocks {
        results: [("finance_api".into(), json!({"price": 1688.5, "change_pct": -4.2}))].into_iter().collect(),
        replies: Vec::new(),
    };

    let fresh = median(|| with_a_new_engine(&source));
    let tools = jineng_tools::standard_tools(
        &Arc::default(),
        &Arc::default(),
        &(Arc::new(jineng_tools::MemoryStorage::default()) as _),
        &Arc::default(),
    );
    let (host, script) = (Rc::new(Granted(tools)), Arc::new(Script::new("SKILL.rhai".into(), source.clone())));
    let actor = Arc::new(Actor::new(&Default::default(), home.path().into(), false, Some(script)));
    let gated = median(|| {
        let options = RunSettings { mocks: mocks.clone(), timeout: Duration::from_secs(1), ..RunSettings::default() };
        perform(host.clone(), actor.clone(), Task::Script(arguments.clone()), options).ok
    });

    std::fs::write(home.path().join("SKILL.md"), "---\nname: monitor\ndescription: Quotes a stock.\n---\n")?;
    std::fs::write(home.path().join("SKILL.rhai"), source)?;
    let options = jineng_core::LibraryOptions {
        skills: vec![home.path().into()],
        home: Some(home.path().into()),
        ..Default::default()
    };
    let executor = Runtime::open(options)?.executor;
    let session = RunSession::new(&executor, jineng::Caller::User);
    executor.grant(&session, "monitor", &["network".into()])?;
    let recorded = median(|| {
        let options = ActOptions { mocks: mocks.clone(), ..ActOptions::default() };
        session.act("monitor", Task::Script(arguments.clone()), options).is_ok_and(|outcome| outcome.ok)
    });

    println!("{fresh:8.1} µs  a new engine and a compile, with no gate");
    println!("{gated:8.1} µs  jineng: the schema check, the gate and the journal ({:.1} times faster)", fresh / gated);
    println!("{recorded:8.1} µs  the same, reading the script and the grants from disk and writing the durable record");
    Ok(())
}

/// Microseconds a run, as the median of 15 batches of a tenth of a second.
fn median(mut run: impl FnMut() -> bool) -> f64 {
    let mut batches: [f64; 15] = std::array::from_fn(|_| {
        let (start, mut runs) = (Instant::now(), 0.0);
        while start.elapsed() < Duration::from_millis(100) {
            assert!(black_box(run()), "the run failed");
            runs += 1.0;
        }
        start.elapsed().as_secs_f64() * 1e6 / runs
    });
    *batches.select_nth_unstable_by(7, f64::total_cmp).1
}

fn with_a_new_engine(source: &str) -> bool {
    let mut engine = rhai::Engine::new();
    engine.register_fn("call_tool", |_: &str, _: Map| {
        Map::from([("price".into(), 1688.5.into()), ("change_pct".into(), (-4.2).into())])
    });
    engine.register_fn("is_error", |result: Map| result.contains_key("error"));
    engine.register_fn("get_field", |result: Map, key: &str| result.get(key).cloned().unwrap_or_default());
    engine.register_fn("set_output", |value: Dynamic| drop(black_box(value)));
    let mut variables = rhai::Scope::new();
    variables.push("ctx", Map::from([("symbol".into(), "600519".into())]));
    engine.run_with_scope(&mut variables, source).is_ok()
}

/// The real tools, with the grant held in memory.
struct Granted(Vec<Arc<dyn GatedTool>>);

impl RunHost for Granted {
    fn grants(&self, _: &Actor) -> Result<Vec<Permission>, Fault> {
        Ok(vec![Permission::Network])
    }

    fn grant(&self, _: &Actor, _: &Permission) -> Result<(), Fault> {
        Err(Fault::failed("the benchmark asks no one", ""))
    }

    fn skill(&self, _: &str) -> Result<Arc<Actor>, Fault> {
        Err(Fault::failed("the benchmark has one skill", ""))
    }

    fn has_tool(&self, name: &str) -> bool {
        self.0.iter().any(|tool| tool.spec().name == name)
    }

    fn tool(&self, name: &str, _: &CallContext) -> Result<Arc<dyn GatedTool>, Fault> {
        self.0.iter().find(|tool| tool.spec().name == name).cloned().ok_or_else(|| Fault::failed("no such tool", ""))
    }

    fn secrets(&self) -> &[String] {
        &[]
    }
}
