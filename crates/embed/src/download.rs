//! A model from Hugging Face: from its own cache if another program has fetched it, else into jineng's.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::local::WEIGHTS;
use crate::pooling::POOLING;
use crate::{Error, Progress};

const NEEDED: [&str; 3] = ["config.json", "tokenizer.json", WEIGHTS];
/// In bytes.
const MAX_FILE: u64 = 4 << 30;

pub(crate) fn fetch(name: &str, cache: &Path, progress: Progress<'_>) -> Result<PathBuf, Error> {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model)) {
        return Err("it is neither a folder nor an owner/name on Hugging Face".into());
    }
    let (id, is_whole) =
        (name.replace('/', "--"), |folder: &PathBuf| NEEDED.iter().all(|file| folder.join(file).is_file()));
    let folder = cache.join("models").join(&id);
    if let Some(found) = [Some(folder.clone()), in_shared_cache(&id)].into_iter().flatten().find(is_whole) {
        return Ok(found);
    }
    let site: url::Url = env::var("HF_ENDPOINT").as_deref().unwrap_or("https://huggingface.co").parse()?;
    // The client drops the token at a redirect to another host.
    let client =
        jineng_net::client_for(&site).redirect(Default::default()).read_timeout(Duration::from_secs(300)).build()?;
    for file in [POOLING].into_iter().chain(NEEDED).filter(|file| !folder.join(file).is_file()) {
        let request = client.get(format!("{}/{name}/resolve/main/{file}", site.as_str().trim_end_matches('/')));
        let request = env::var("HF_TOKEN").iter().fold(request, |request, token| request.bearer_auth(token));
        let mut response = jineng_net::wait(async { request.send().await })
            .map_err(|error| format!("{site} cannot be reached: {}", jineng_net::describe(error)))?;
        match response.status() {
            status if status.is_success() => {}
            status if file == POOLING && status.is_client_error() => continue,
            status => {
                return Err(format!(
                    "{site} answered {status} for its {file}; check the name, or set HF_TOKEN or HF_ENDPOINT"
                )
                .into());
            }
        }
        fs::create_dir_all(folder.join(file).with_file_name(""))?;
        let (mut draft, mut size, total) =
            (tempfile::NamedTempFile::new_in(&folder)?, 0, response.content_length().unwrap_or(0));
        while let Some(chunk) = jineng_net::wait(response.chunk()).map_err(jineng_net::describe)? {
            size += chunk.len() as u64;
            if size.max(total) > MAX_FILE {
                return Err(format!("its {file} is larger than {} GiB", MAX_FILE >> 30).into());
            }
            draft.write_all(&chunk)?;
            progress(&format!("downloading {name}: {} of {} MB", size / 1_000_000, total.max(size) / 1_000_000));
        }
        draft.as_file().sync_all()?;
        draft.persist(folder.join(file))?;
    }
    Ok(folder)
}

fn in_shared_cache(id: &str) -> Option<PathBuf> {
    let home =
        || env::var_os("HF_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache/huggingface")));
    let model = env::var_os("HF_HUB_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(home()?.join("hub")))?
        .join(format!("models--{id}"));
    Some(model.join("snapshots").join(fs::read_to_string(model.join("refs/main")).ok()?.trim()))
}
