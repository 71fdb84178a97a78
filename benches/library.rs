//! A running library of 10,000 and of 100,000 skills: `cargo bench --bench library [-- SKILLS.jsonl]`.
//!
//! The file has a `description` and a `body` a line, which are repeated under new names. Without it, words are drawn
//! from a Zipf distribution. If `python3` has PyPI's `bm25s`, it answers the same queries over the same texts.

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use jineng::{Caller, Jineng};
use serde_json::{Value, json};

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

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    // Each size is measured in a process of its own, for its memory.
    if let Ok(folder) = env::var("JINENG_BENCH_FOLDER") {
        return measure(folder.as_ref());
    }
    let rows = env::args().find(|word| word.ends_with(".jsonl")).map_or_else(|| Ok(invented()), |path| real(&path))?;
    for size in [10_000, 100_000] {
        let scratch = tempfile::tempdir()?;
        let mut texts = std::io::BufWriter::new(fs::File::create(scratch.path().join("texts"))?);
        for (number, (description, body)) in rows.iter().cycle().take(size).enumerate() {
            let folder = scratch.path().join(format!("skills/s{number}"));
            fs::create_dir_all(&folder)?;
            fs::write(
                folder.join("SKILL.md"),
                format!("---\nname: s{number}\ndescription: {}\n---\n{body}", json!(description)),
            )?;
            writeln!(texts, "{}", json!(format!("{description} {body}")))?;
        }
        texts.flush()?;
        let query = |(description, _): &(String, String)| {
            format!("{}\n", json!(Vec::from_iter(description.split(' ').skip(1).take(4)).join(" ")))
        };
        fs::write(scratch.path().join("queries"), rows.iter().take(600).map(query).collect::<String>())?;
        Command::new(env::current_exe()?).env("JINENG_BENCH_FOLDER", scratch.path()).status()?;
        if size == 100_000
            && Command::new("python3").args(["-c", "import bm25s"]).output().is_ok_and(|done| done.status.success())
        {
            Command::new("python3").args(["-c", PEER]).arg(scratch.path()).status()?;
        }
    }
    Ok(())
}

fn measure(folder: &Path) -> Outcome<()> {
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
    let catalog = jineng_text::tokens::count(&session.catalog(Some("review"), 2_000).text);
    println!(
        "{:6} skills: ready in {ready:.2?}, {memory} MB, query p95 {:.2} ms, an edit live in {edit:.0?}, a catalog of {catalog} tokens",
        fs::read_dir(folder.join("skills"))?.count(),
        times[times.len() * 95 / 100],
    );
    Ok(())
}

fn real(path: &str) -> Outcome<Vec<(String, String)>> {
    let start = |text: &Value, length: usize| text.as_str().unwrap_or_default().chars().take(length).collect();
    let row = |line: &str| {
        serde_json::from_str::<Value>(line).map(|row| (start(&row["description"], 1_000), start(&row["body"], 3_000)))
    };
    Ok(fs::read_to_string(path)?.lines().map(row).collect::<Result<_, _>>()?)
}

fn invented() -> Vec<(String, String)> {
    let mut state = 1_u64;
    let mut words = |count: usize| {
        let word = |_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!("word{}", 50_000_f64.powf((state >> 40) as f64 / f64::from(1 << 24)) as u32)
        };
        Vec::from_iter((0..count).map(word)).join(" ")
    };
    (0..10_000).map(|_| (words(35), words(350))).collect()
}
