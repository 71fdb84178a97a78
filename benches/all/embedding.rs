//! How fast a local model embeds skills and requests, beside sentence-transformers if `python3` has it. It needs
//! `--data DIR` and `--embed MODEL`.

use std::fs;
use std::process::Command;
use std::time::Instant;

use jineng::{Caller, Jineng};
use serde_json::{Value, json};

use crate::data::{self, Outcome};

/// How many requests of each set are timed.
const REQUESTS: usize = 100;

const PEER: &str = "
import json, sys, time
try:
    from sentence_transformers import SentenceTransformer
except ImportError:
    sys.exit()
skills, requests = json.load(open(sys.argv[2]))
model = SentenceTransformer(sys.argv[1], device='cpu')
model.max_seq_length = 128
model.encode('warm up')
start = time.perf_counter()
model.encode(skills)
middle = time.perf_counter()
for request in requests:
    model.encode(request)
each = (time.perf_counter() - middle) / len(requests)
print(f'sentence-transformers: {len(skills) / (middle - start):.0f} skills a second, {each * 1e3:.1f} ms a request')
";

pub fn run() -> Outcome<()> {
    let Some((sets, model)) = data::sets().zip(data::option("--embed")) else {
        println!("Embedding needs `--data DIR` and `--embed MODEL`.");
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let [root, home, texts] = ["skills", "home", "texts"].map(|name| scratch.path().join(name));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut skills = Vec::new();
    let mut requests = Vec::new();
    fs::create_dir_all(&root)?;
    let jineng = Jineng::builder().skills(&root).home(home).embed(&model).open()?;
    for set in fs::read_dir(sets)? {
        let set = set?.path();
        for row in data::rows(&set.join("skills.jsonl"))? {
            let name = text(&row["name"]);
            data::write_skill(&root, &name, &text(&row["description"]), "")?;
            skills.push(format!("{}: {}", name.replace(['-', '_'], " "), text(&row["description"])));
        }
        requests.extend(data::rows(&set.join("queries.jsonl"))?.iter().take(REQUESTS).map(|row| text(&row["query"])));
    }
    // The model is loaded by now. These times include reading the skills and searching them.
    let start = Instant::now();
    jineng.reload()?;
    let rate = skills.len() as f64 / start.elapsed().as_secs_f64();
    let session = jineng.session(Caller::User);
    let start = Instant::now();
    requests.iter().for_each(|request| drop(session.search(request, 5)));
    let each = start.elapsed().as_secs_f64() / requests.len() as f64;
    println!("jineng: {rate:.0} skills a second, {:.1} ms a request", each * 1e3);
    fs::write(&texts, json!([skills, requests]).to_string())?;
    Command::new("python3").args(["-c", PEER, &model]).arg(texts).status()?;
    Ok(())
}
