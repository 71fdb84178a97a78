//! How often search is right on labelled requests. It needs `--data DIR`, and takes `--embed MODEL`.
//!
//! A skill is `{name, description, body}`, and a request `{query, expect}`, whose `expect` is empty if it needs no skill.
//! The confidence was fitted on the odd lines of each set, so its figures are taken from the even lines alone.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use jineng::{Caller, Decision, Found, Jineng};
use serde_json::{Value, json};

use crate::data::{self, Outcome};

/// Learning is measured on a set that has at least this many requests for each skill.
const REQUESTS_TO_LEARN_FROM: usize = 10;

/// A library, written out, and its requests.
struct Set {
    name: String,
    root: tempfile::TempDir,
    skills: Vec<String>,
    requests: Vec<Request>,
}

struct Request {
    query: String,
    expect: Vec<String>,
}

pub fn run() -> Outcome<()> {
    let Some(sets) = data::sets() else {
        println!("Routing needs `--data DIR`.");
        return Ok(());
    };
    let mut folders = fs::read_dir(sets)?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    folders.sort();
    let sets = folders.iter().map(|folder| Set::read(folder)).collect::<Outcome<Vec<_>>>()?;
    let home = tempfile::tempdir()?;
    for model in [None].into_iter().chain(data::option("--embed").map(Some)) {
        let model = model.as_deref().unwrap_or("none");
        println!("{:12} Hit@1  Recall@5 | AUROC  activates  rightly  silent: idle  needing | model: {model}", "");
        sets.iter().try_for_each(|set| score(set, home.path(), model))?;
    }
    sets.iter().filter(|set| set.requests.len() >= REQUESTS_TO_LEARN_FROM * set.skills.len()).try_for_each(learning)
}

impl Set {
    fn read(folder: &Path) -> Outcome<Self> {
        let root = tempfile::tempdir()?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut skills = Vec::new();
        for row in data::rows(&folder.join("skills.jsonl"))? {
            data::write_skill(root.path(), &text(&row["name"]), &text(&row["description"]), &text(&row["body"]))?;
            skills.push(text(&row["name"]));
        }
        let request = |row: &Value| Request {
            query: text(&row["query"]),
            expect: row["expect"].as_array().into_iter().flatten().map(text).collect(),
        };
        let requests = data::rows(&folder.join("queries.jsonl"))?.iter().map(request).collect();
        Ok(Self { name: folder.file_name().unwrap_or_default().to_string_lossy().into(), root, skills, requests })
    }

    fn search<'a>(
        &self,
        home: &Path,
        model: &str,
        requests: impl Iterator<Item = &'a Request>,
    ) -> Outcome<Vec<(&'a Request, Found)>> {
        let session = Jineng::builder().skills(self.root.path()).home(home).embed(model).open()?.session(Caller::User);
        Ok(requests.map(|request| (request, session.search(&request.query, 5))).collect())
    }
}

fn is_hit((request, found): &(&Request, Found)) -> bool {
    found.matches.first().is_some_and(|first| request.expect.contains(&first.name))
}

/// The mean in percent, or NaN of nothing.
fn percent<T: Into<f64>>(values: impl Iterator<Item = T>) -> f64 {
    let values = Vec::from_iter(values.map(Into::into));
    100.0 * values.iter().sum::<f64>() / values.len() as f64
}

fn score(set: &Set, home: &Path, model: &str) -> Outcome<()> {
    let answers = set.search(home, model, set.requests.iter())?;
    let answerable = || answers.iter().filter(|(request, _)| !request.expect.is_empty());
    let recalls = answerable().map(|(request, found)| {
        found.matches.iter().filter(|found| request.expect.contains(&found.name)).count() as f64
            / request.expect.len() as f64
    });
    let held_out = || answers.iter().skip(1).step_by(2);
    let (idle, needing): (Vec<_>, Vec<_>) = held_out().partition(|(request, _)| request.expect.is_empty());
    let wins = needing.iter().flat_map(|(_, high)| {
        idle.iter().map(|(_, low)| f64::from(high.confidence.total_cmp(&low.confidence) as i8 + 1) / 2.0)
    });
    let activates = |(_, found): &&(&Request, Found)| found.decision == Decision::Activate;
    let silent =
        |answers: &[&(&Request, Found)]| percent(answers.iter().map(|(_, found)| found.decision == Decision::None));
    println!(
        "{:12} {:5.1}  {:8.1} | {:5.3}  {:8.0}%  {:6.0}%  {:11.0}%  {:6.1}%",
        set.name,
        percent(answerable().map(is_hit)),
        percent(recalls),
        percent(wins) / 100.0,
        percent(held_out().map(|answer| activates(&answer))),
        percent(held_out().filter(activates).map(is_hit)),
        silent(&idle),
        silent(&needing),
    );
    Ok(())
}

/// Teaches the odd lines and asks the even ones: for all skills, and then teaching only every other skill and asking
/// for the rest.
fn learning(set: &Set) -> Outcome<()> {
    let every_other = |request: &Request| set.skills.iter().step_by(2).any(|skill| request.expect.contains(skill));
    for (label, is_split) in [("all skills", false), ("skills never used", true)] {
        let lines =
            |first: usize| set.requests.iter().skip(first).step_by(2).filter(|request| !request.expect.is_empty());
        let home = tempfile::tempdir()?;
        let hits = || {
            let asked = lines(1).filter(|request| !is_split || !every_other(request));
            Outcome::Ok(percent(set.search(home.path(), "none", asked)?.iter().map(is_hit)))
        };
        let before = hits()?;
        let taught = Vec::from_iter(lines(0).filter(|request| !is_split || every_other(request)));
        let mut command = Command::new(env!("CARGO_BIN_EXE_jineng"));
        command.args(["learn", "--batch", "--skills"]).arg(set.root.path()).env("JINENG_HOME", home.path());
        let mut learn = command.env_remove("JINENG_DATABASE").stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        let lessons =
            taught.iter().map(|request| format!("{}\n", json!({"query": request.query, "skill": request.expect[0]})));
        learn.stdin.take().ok_or("no input")?.write_all(lessons.collect::<String>().as_bytes())?;
        learn.wait()?.success().then_some(()).ok_or("`jineng learn` failed")?;
        println!("{}, after {} uses: Hit@1 of {label} goes from {before:.1} to {:.1}", set.name, taught.len(), hits()?);
    }
    Ok(())
}
