//! What the benchmarks of large libraries share: outside data, named by `--data DIR`, and skills made from it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

pub type Outcome<T> = Result<T, Box<dyn Error>>;
/// A description and a body.
pub type Text = (String, String);

/// The word after a flag.
pub fn option(flag: &str) -> Option<String> {
    env::args().skip_while(|word| word != flag).nth(1)
}

/// `DIR/routing`, which has a folder for each set, with `skills.jsonl` and `queries.jsonl`.
pub fn sets() -> Option<PathBuf> {
    option("--data").map(|folder| Path::new(&folder).join("routing"))
}

pub fn rows(path: &Path) -> Outcome<Vec<Value>> {
    Ok(fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

pub fn write_skill(root: &Path, name: &str, description: &str, body: &str) -> Outcome<()> {
    fs::create_dir_all(root.join(name))?;
    let text = format!("---\nname: {}\ndescription: {}\n---\n{body}", json!(name), json!(description));
    Ok(fs::write(root.join(name).join("SKILL.md"), text)?)
}

/// The length to which bodies are cut, unless a benchmark says otherwise.
pub const SHORT_BODY: usize = 3_000;

/// The texts of the set `en-real`, each body cut to `body_length`; without data, words drawn from a Zipf distribution.
pub fn texts(body_length: usize) -> Outcome<Vec<Text>> {
    if let Some(sets) = sets() {
        let start = |text: &Value, length: usize| text.as_str().unwrap_or_default().chars().take(length).collect();
        let text = |row: &Value| (start(&row["description"], 1_000), start(&row["body"], body_length));
        return Ok(rows(&sets.join("en-real/skills.jsonl"))?.iter().map(text).collect());
    }
    let mut state = 1_u64;
    let mut words = |count: usize| {
        let word = |_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!("word{}", 50_000_f64.powf((state >> 40) as f64 / f64::from(1 << 24)) as u32)
        };
        Vec::from_iter((0..count).map(word)).join(" ")
    };
    Ok((0..10_000).map(|_| (words(35), words(350))).collect())
}

/// `size` skills, which repeat the texts under new names.
pub fn write_library(root: &Path, texts: &[Text], size: usize) -> Outcome<()> {
    let mut skills = texts.iter().cycle().take(size).enumerate();
    skills.try_for_each(|(number, (description, body))| write_skill(root, &format!("s{number}"), description, body))
}

/// Four words of each of 600 descriptions, as JSON texts.
pub fn queries(texts: &[Text]) -> Vec<String> {
    let query =
        |(description, _): &Text| json!(Vec::from_iter(description.split(' ').skip(1).take(4)).join(" ")).to_string();
    texts.iter().take(600).map(query).collect()
}
