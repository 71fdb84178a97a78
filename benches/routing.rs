//! How often search is right on labelled requests. It needs `--data DIR`, and takes `--embed MODEL`.
//!
//! A skill is `{name, description, body}`, and a request `{query, expect}`, whose `expect` is empty if it needs no skill.

mod data;

use std::fs;
use std::path::Path;

use data::Outcome;
use jineng::{Caller, Decision, Jineng};
use serde_json::Value;

fn main() -> Outcome<()> {
    let Some(sets) = data::sets() else {
        println!("Routing needs `--data DIR`.");
        return Ok(());
    };
    let mut sets = fs::read_dir(sets)?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    sets.sort();
    let home = tempfile::tempdir()?;
    for model in [None].into_iter().chain(data::option("--embed").map(Some)) {
        println!("{:12} Hit@1  Recall@5  AUROC  activates  rightly  {}", "", model.as_deref().unwrap_or("no model"));
        sets.iter().try_for_each(|set| score(set, home.path(), model.as_deref().unwrap_or("none")))?;
    }
    Ok(())
}

fn score(set: &Path, home: &Path, model: &str) -> Outcome<()> {
    let (root, text) = (tempfile::tempdir()?, |value: &Value| value.as_str().unwrap_or_default().to_owned());
    for row in data::rows(&set.join("skills.jsonl"))? {
        data::write_skill(root.path(), &text(&row["name"]), &text(&row["description"]), &text(&row["body"]))?;
    }
    let session = Jineng::builder().skills(root.path()).home(home).embed(model).open()?.session(Caller::User);
    let queries = data::rows(&set.join("queries.jsonl"))?;
    let [mut hits, mut recalls, mut activated, mut needed, mut unneeded] = [const { Vec::<f64>::new() }; 5];
    for row in &queries {
        let (found, wanted) = (session.search(&text(&row["query"]), 5), row["expect"].as_array().ok_or("no `expect`")?);
        let right =
            Vec::from_iter(found.matches.iter().map(|found| f64::from(wanted.iter().any(|name| *name == found.name))));
        let hit = right.first().copied().unwrap_or(0.0);
        activated.extend((found.decision == Decision::Activate).then_some(hit));
        if wanted.is_empty() {
            unneeded.push(found.confidence.into());
        } else {
            needed.push(found.confidence.into());
            hits.push(hit);
            recalls.push(right.iter().sum::<f64>() / wanted.len() as f64);
        }
    }
    let percent = |values: &[f64]| 100.0 * values.iter().sum::<f64>() / values.len() as f64;
    let wins =
        needed.iter().flat_map(|high| unneeded.iter().map(move |low| f64::from(high.total_cmp(low) as i8 + 1) / 2.0));
    // It needs requests of both kinds.
    let auroc =
        if unneeded.is_empty() { String::new() } else { format!("{:.3}", percent(&Vec::from_iter(wins)) / 100.0) };
    println!(
        "{:12} {:5.1}  {:8.1}  {auroc:5}  {:8.0}%  {:6.0}%",
        set.file_name().unwrap_or_default().to_string_lossy(),
        percent(&hits),
        percent(&recalls),
        100.0 * activated.len() as f64 / queries.len() as f64,
        percent(&activated),
    );
    Ok(())
}
