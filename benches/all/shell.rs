//! The knowledge shell beside bash, GNU grep and awk.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::data::Outcome;

const SAMPLE: &str = include_str!("../../skills/rag-knowledge-explorer/knowledge/健康险/春晖重疾险/terms.md");
const JINENG: [&str; 4] = [env!("CARGO_BIN_EXE_jineng"), "sh", "--root", "."];
const RUNS: usize = 7;

pub fn run() -> Outcome<()> {
    let scratch = tempfile::tempdir()?;
    let texts = scratch.path().join("texts");
    let page = SAMPLE.repeat(10_000 / SAMPLE.len() + 1);
    for number in 0..20_000 {
        let folder = texts.join(format!("many/{}", number % 200));
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join(format!("{number}.md")),
            if number % 997 == 0 { page.clone() + "罕见\n" } else { page.clone() },
        )?;
    }
    let mut big = fs::File::create(texts.join("big.md"))?;
    (0..20_000).try_for_each(|_| std::io::Write::write_all(&mut big, page.as_bytes()))?;

    println!("20,000 files and one file, each {} MB in all; median of {RUNS}", page.len() / 50);
    println!("{:36} {:>17} {:>17} {:>6}", "", "jineng", "bash", "ratio");
    for command in
        ["grep -rn 罕见 many", "grep -rn 保险 many | head -5", "grep -c 等待期 big.md", "head -5 big.md", "cat big.md"]
    {
        compare(&["--raw", "-c", command], command, &texts)?;
    }

    for count in [5_000, 50_000] {
        let folder = scratch.path().join(format!("documents-{count}"));
        write_documents(&folder, count)?;
        println!("\n{count} different documents");
        time_first_call("search 等待期 理赔", &folder)?;
        compare(&["-c", "search 等待期 理赔"], "grep -rc 等待期 .", &folder)?;
    }
    let folder = scratch.path().join("table");
    fs::create_dir(&folder)?;
    let rows: String = (0..200_000).map(|row| format!("P{},{},{}\n", row % 977, row % 70, row * 7 % 9973)).collect();
    fs::write(folder.join("fees.csv"), format!("product,age,fee\n{rows}"))?;
    println!("\nA table of 200,000 rows");
    let query = "sql 'select sum(fee) from t where age=45'";
    time_first_call(query, &folder)?;
    compare(&["-c", query], "awk -F, '$2==45{s+=$3}END{print s}' fees.csv", &folder)?;

    println!("\nTokens of output for \"I am a man of 45; tell me about 青松\"");
    for command in
        ["cat 寿险/青松*/*.md", "tree; cd 寿险/青松*; grep '^| 45 ' rates.md; section terms.md 投保 保障 保单权益"]
    {
        let mut jineng = Command::new(env!("CARGO_BIN_EXE_jineng"));
        jineng
            .args(["sh", "rag-knowledge-explorer", "--budget", "99999", "-c", command])
            .env("JINENG_HOME", scratch.path());
        println!("{:6} {command}", jineng_text::tokens::count(&String::from_utf8(jineng.output()?.stdout)?));
    }
    Ok(())
}

/// Writes copies of the sample in which every paragraph has a number of its own, so that the index can share nothing.
fn write_documents(folder: &Path, count: usize) -> Outcome<()> {
    for number in 0..count {
        let subfolder = folder.join((number % 50).to_string());
        fs::create_dir_all(&subfolder)?;
        fs::write(subfolder.join(format!("{number}.md")), SAMPLE.replace("。\n", &format!("（第 {number} 款）。\n")))?;
    }
    Ok(())
}

/// Prints the time and memory of a command that has to build its index first.
fn time_first_call(command: &str, folder: &Path) -> Outcome<()> {
    // A file that changed a moment ago is not kept in the index.
    std::thread::sleep(Duration::from_millis(100));
    let first = measure(&[&JINENG[..], &["--timeout", "3600", "-c", command]].concat(), folder)?;
    println!("{:34} {}", "the first call", show(first));
    Ok(())
}

/// Prints the median time and memory of `jineng sh` with these arguments, and of a command line in bash.
fn compare(arguments: &[&str], in_bash: &str, folder: &Path) -> Outcome<()> {
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        runs[0].push(measure(&[&JINENG[..], arguments].concat(), folder)?);
        runs[1].push(measure(&["bash", "-c", in_bash], folder)?);
    }
    let [ours, theirs] = runs.map(|mut runs| *runs.select_nth_unstable_by(RUNS / 2, |a, b| a.0.total_cmp(&b.0)).1);
    println!("{:34} {} {} {:6.2}", arguments[arguments.len() - 1], show(ours), show(theirs), ours.0 / theirs.0);
    Ok(())
}

fn show((milliseconds, megabytes): (f64, u64)) -> String {
    format!("{milliseconds:7.1} ms {megabytes:3} MB")
}

/// Wall time in milliseconds and peak memory in megabytes. Output goes to a pipe, since grep skips work for /dev/null.
fn measure(words: &[&str], folder: &Path) -> Outcome<(f64, u64)> {
    let start = Instant::now();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).env("JINENG_HOME", folder.with_extension("home"));
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    std::io::copy(&mut child.stdout.take().ok_or("no output")?, &mut std::io::sink())?;
    let ended = child.wait4()?;
    if !ended.status.success() {
        return Err(format!("{words:?} failed").into());
    }
    Ok((start.elapsed().as_secs_f64() * 1e3, ended.rusage.maxrss / 1_000_000))
}
