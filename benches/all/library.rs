//! A library of 10,000 and of 100,000 skills, beside ripgrep, find and, if `python3` has it, PyPI's `bm25s`.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use jineng::{Caller, Jineng};
use serde_json::json;

use crate::data::{self, Outcome};

const PEER: &str = "
import bm25s, json, sys, time
texts, queries = ([json.loads(line) for line in open(sys.argv[1] + name)] for name in ('/texts', '/queries'))
index = bm25s.BM25()
index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
times = []
for query in queries:
    start = time.perf_counter()
    index.retrieve(bm25s.tokenize(query, return_ids=False, show_progress=False), k=5, show_progress=False)
    times.append(time.perf_counter() - start)
print(f'        bm25s: query p95 {sorted(times)[len(times) * 95 // 100] * 1e3:.2f} ms')
";

pub fn run() -> Outcome<()> {
    // Each size is measured in a process of its own, for its memory.
    if let Ok(folder) = env::var("JINENG_BENCH_FOLDER") {
        return measure(folder.as_ref());
    }
    for (size, body_length) in [(10_000, data::SHORT_BODY), (100_000, data::SHORT_BODY), (100_000, usize::MAX)] {
        let rows = data::texts(body_length)?;
        let is_cut = body_length == data::SHORT_BODY;
        println!("{}:", if is_cut { "With short bodies" } else { "With whole bodies" });
        let scratch = tempfile::tempdir()?;
        data::write_library(&scratch.path().join("skills"), &rows, size)?;
        let mut texts = std::io::BufWriter::new(fs::File::create(scratch.path().join("texts"))?);
        for (description, body) in rows.iter().cycle().take(if is_cut { size } else { 0 }) {
            writeln!(texts, "{}", json!(format!("{description} {body}")))?;
        }
        texts.flush()?;
        fs::write(scratch.path().join("queries"), data::queries(&rows).join("\n"))?;
        if size == 10_000 {
            commands(scratch.path())?;
        }
        Command::new(env::current_exe()?).arg("library").env("JINENG_BENCH_FOLDER", scratch.path()).status()?;
        if size == 100_000
            && is_cut
            && Command::new("python3").args(["-c", "import bm25s"]).output().is_ok_and(|done| done.status.success())
        {
            Command::new("python3").args(["-c", PEER]).arg(scratch.path()).status()?;
        }
    }
    Ok(())
}

fn measure(folder: &Path) -> Outcome<()> {
    // A home folder that appears is a change too, and the edit would wait behind its reload.
    fs::create_dir_all(folder.join("home"))?;
    let start = Instant::now();
    let jineng = Jineng::builder().skills(folder.join("skills")).home(folder.join("home")).watch(true).open()?;
    let session = jineng.session(Caller::Model);
    session.search("warm up", 5);
    let ready = start.elapsed();
    let mut times = Vec::new();
    for line in fs::read_to_string(folder.join("queries"))?.lines() {
        let (query, start): (String, _) = (serde_json::from_str(line)?, Instant::now());
        std::hint::black_box(session.search(&query, 5));
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    let start = Instant::now();
    fs::write(folder.join("skills/s7/SKILL.md"), "---\nname: s7\ndescription: Grooms a quokka.\n---\n")?;
    while session.search("quokka", 1).matches[0].score == 0.0 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let (edit, memory) =
        (start.elapsed(), memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem / 1_000_000));
    let catalog = jineng_text::tokens::count(&session.catalog(Some("review"), Some(2_000)).text);
    println!(
        "{:6} skills: ready in {ready:.2?}, {memory} MB, query p95 {:.2} ms, an edit live in {edit:.2?}, a catalog of {catalog} tokens",
        fs::read_dir(folder.join("skills"))?.count(),
        times[times.len() * 95 / 100],
    );
    Ok(())
}

/// Whole processes, each in turn with ripgrep reading the same files or with find asking for their times. The median of
/// five.
fn commands(folder: &Path) -> Outcome<()> {
    let home = folder.join("home");
    let event = folder.join("event");
    fs::write(&event, json!({"prompt": "review this contract"}).to_string())?;
    let seconds = |program: &str, words: &str| -> Outcome<f64> {
        let mut command = Command::new(program);
        command.args(words.split(' ')).current_dir(folder.join("skills")).env("JINENG_HOME", &home);
        let start = Instant::now();
        match command.stdin(fs::File::open(&event)?).output()?.stdout.is_empty() {
            true => Err(format!("`{words}` printed nothing").into()),
            false => Ok(start.elapsed().as_secs_f64()),
        }
    };
    let read = ("rg", "-c --no-ignore ^description: .");
    let stat = ("find", ". -name SKILL.md -printf %T@");
    for (words, is_cold, (peer, peer_words)) in [
        ("list", true, read),
        ("check --target spec .", true, read),
        ("search review contract", true, read),
        ("search review contract", false, stat),
        ("hook", false, stat),
    ] {
        let mut pairs = Vec::new();
        for _ in 0..5 {
            if is_cold && home.exists() {
                fs::remove_dir_all(&home)?;
            }
            let own = seconds(env!("CARGO_BIN_EXE_jineng"), &format!("--json --skills . {words}"))?;
            pairs.push((own / seconds(peer, peer_words)?, own * 1e3));
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (ratio, time) = pairs[2];
        println!("{time:.0} ms, {ratio:.2} times {peer}: {words}{}", if is_cold { "" } else { ", with a cache" });
    }
    Ok(fs::remove_dir_all(home)?)
}
