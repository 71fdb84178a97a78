//! The knowledge shell beside bash and GNU grep: `cargo bench --bench shell`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const SAMPLE: &str = include_str!("../skills/rag-knowledge-explorer/knowledge/健康险/春晖重疾险/terms.md");
const RUNS: usize = 7;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let scratch = tempfile::tempdir()?;
    let page = SAMPLE.repeat(10_000 / SAMPLE.len() + 1);
    for number in 0..20_000 {
        let folder = scratch.path().join(format!("many/{}", number % 200));
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join(format!("{number}.md")),
            if number % 997 == 0 { page.clone() + "罕见\n" } else { page.clone() },
        )?;
    }
    let mut big = fs::File::create(scratch.path().join("big.md"))?;
    (0..20_000).try_for_each(|_| std::io::Write::write_all(&mut big, page.as_bytes()))?;

    println!("20,000 files and one file, each {} MB in all; median of {RUNS}", page.len() / 50);
    println!("{:36} {:>17} {:>17} {:>6}", "", "jineng", "bash", "ratio");
    for command in
        ["grep -rn 罕见 many", "grep -rn 保险 many | head -5", "grep -c 等待期 big.md", "head -5 big.md", "cat big.md"]
    {
        let ours = [env!("CARGO_BIN_EXE_jineng"), "sh", "--root", ".", "--raw", "-c", command];
        let mut runs = [Vec::new(), Vec::new()];
        for _ in 0..RUNS {
            runs[0].push(measure(&ours, scratch.path())?);
            runs[1].push(measure(&["bash", "-c", command], scratch.path())?);
        }
        let [ours, theirs] = runs.map(|mut runs| *runs.select_nth_unstable_by(RUNS / 2, |a, b| a.0.total_cmp(&b.0)).1);
        let show = |(milliseconds, megabytes): (f64, u64)| format!("{milliseconds:7.1} ms {megabytes:3} MB");
        println!("{command:34} {} {} {:6.2}", show(ours), show(theirs), ours.0 / theirs.0);
    }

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

/// Wall time in milliseconds and peak memory in megabytes. Output goes to a pipe, since grep skips work for /dev/null.
fn measure(words: &[&str], folder: &Path) -> Outcome<(f64, u64)> {
    let start = Instant::now();
    let mut child = Command::new(words[0]).args(&words[1..]).current_dir(folder).stdout(Stdio::piped()).spawn()?;
    std::io::copy(&mut child.stdout.take().ok_or("no output")?, &mut std::io::sink())?;
    let ended = child.wait4()?;
    if !ended.status.success() {
        return Err(format!("{words:?} failed").into());
    }
    Ok((start.elapsed().as_secs_f64() * 1e3, ended.rusage.maxrss / 1_000_000))
}
