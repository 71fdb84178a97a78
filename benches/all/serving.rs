//! `jineng serve` with 10,000 skills, under 64 connections of `wrk` on loopback. It reads memory as Linux shows it.
//!
//! `--minutes N` sets how long search is kept up, 10 by default.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::data::{self, Outcome};

const TOKEN: &str = "the-token-of-this-benchmark";
/// Each request is built beforehand, so that wrk spends as little on a search as on `/healthz`.
const SEARCHES: &str = r#"
local requests, at = {}, 0
function init(args)
  for query in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, '{"query": ' .. query .. '}')
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"#;

pub fn run() -> Outcome<()> {
    let (scratch, texts) = (tempfile::tempdir()?, data::texts(data::SHORT_BODY)?);
    data::write_library(&scratch.path().join("skills"), &texts, 10_000)?;
    fs::write(scratch.path().join("queries"), data::queries(&texts).join("\n"))?;
    fs::write(scratch.path().join("search.lua"), SEARCHES)?;
    let mut server = Command::new(env!("CARGO_BIN_EXE_jineng"))
        .args(["serve", "--json", "--listen", "127.0.0.1:0", "--skills", "skills"])
        .envs([("JINENG_HOME", "home"), ("JINENG_TOKEN", TOKEN)])
        .current_dir(&scratch)
        .stdout(Stdio::piped())
        .spawn()?;
    let (ready, status) = (server.stdout.take().ok_or("no output")?, format!("/proc/{}/status", server.id()));
    let measure = || -> Outcome<()> {
        let line: Value = serde_json::from_str(&BufReader::new(ready).lines().next().ok_or("it did not start")??)?;
        let rate = |time: &str, path: &str, script: &[&str]| -> Outcome<f64> {
            let mut wrk = Command::new("wrk");
            wrk.args(["-t1", "-c64", time, "-H", &format!("Authorization: Bearer {TOKEN}")]).current_dir(&scratch);
            let report = String::from_utf8(
                wrk.arg(format!("{}{path}", line["url"].as_str().unwrap_or_default())).args(script).output()?.stdout,
            )?;
            match field(&report, "Requests/sec:") {
                Some(rate) if !report.contains("Non-2xx") && !report.contains("Socket errors") => Ok(rate),
                _ => Err(report.into()),
            }
        };
        let search = |time: &str| rate(time, "v1/search", &["-s", "search.lua", "--", "queries"]);
        search("-d3s")?;
        let (idle, busy) = (rate("-d15s", "healthz", &[])?, search("-d15s")?);
        println!("/healthz {idle:.0} a second, /v1/search {busy:.0}: {:.2} of it", busy / idle);
        for minute in 1..=data::option("--minutes").map_or(Ok(10), |minutes| minutes.parse())? {
            let (rate, memory) = (search("-d60s")?, field(&fs::read_to_string(&status)?, "VmRSS:").unwrap_or(f64::NAN));
            println!("minute {minute:2}: {rate:.0} a second, no errors, {:.1} MB", memory * 1.024e-3);
        }
        Ok(())
    };
    let measured = measure();
    server.kill().and_then(|()| server.wait())?;
    measured
}

fn field(text: &str, label: &str) -> Option<f64> {
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
