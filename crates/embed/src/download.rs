//! Downloads a model from Hugging Face into jineng's cache. A copy that another program has already downloaded into the
//! Hugging Face cache is used instead, if there is one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use crate::error::Error;
use crate::local::WEIGHTS_FILE;
use crate::pooling::POOLING_FILE;
use crate::progress::ProgressCallback;

const REQUIRED_FILES: [&str; 3] = ["config.json", "tokenizer.json", WEIGHTS_FILE];
const MAX_FILE_BYTES: u64 = 4 << 30;

/// Returns the folder that holds the model `owner/name`, after downloading any files that are missing.
pub(crate) fn fetch(name: &str, cache: &Path, progress: ProgressCallback<'_>) -> Result<PathBuf, Error> {
    let is_valid_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_valid_part(owner) && is_valid_part(model)) {
        return Err("it is neither a folder nor an owner/name on Hugging Face".into());
    }
    let id = name.replace('/', "--");
    let is_complete = |folder: &PathBuf| REQUIRED_FILES.iter().all(|file| folder.join(file).is_file());
    let folder = cache.join("models").join(&id);
    if let Some(found) = [Some(folder.clone()), in_shared_cache(&id)].into_iter().flatten().find(is_complete) {
        return Ok(found);
    }
    let site: url::Url = env::var("HF_ENDPOINT").as_deref().unwrap_or("https://huggingface.co").parse()?;
    // Following redirects is safe, because the client drops the token when a redirect leads to another host.
    let client =
        jineng_net::client_for(&site).redirect(Default::default()).read_timeout(Duration::from_secs(300)).build()?;
    for file in [POOLING_FILE].into_iter().chain(REQUIRED_FILES).filter(|file| !folder.join(file).is_file()) {
        let request = client.get(format!("{}/{name}/resolve/main/{file}", site.as_str().trim_end_matches('/')));
        let request = env::var("HF_TOKEN").iter().fold(request, |request, token| request.bearer_auth(token));
        let mut response = jineng_net::wait(async { request.send().await })
            .map_err(|error| format!("{site} cannot be reached: {}", jineng_net::describe(error)))?;
        match response.status() {
            status if status.is_success() => {}
            status if file == POOLING_FILE && status.is_client_error() => continue,
            status => {
                return Err(format!(
                    "{site} answered {status} for its {file}; check the name, or set HF_TOKEN or HF_ENDPOINT"
                )
                .into());
            }
        }
        fs::create_dir_all(folder.join(file).with_file_name(""))?;
        let mut temporary = tempfile::NamedTempFile::new_in(&folder)?;
        let mut size = 0;
        let total = response.content_length().unwrap_or(0);
        while let Some(chunk) = jineng_net::wait(response.chunk()).map_err(jineng_net::describe)? {
            size += chunk.len() as u64;
            if size.max(total) > MAX_FILE_BYTES {
                return Err(format!("its {file} is larger than {} GiB", MAX_FILE_BYTES >> 30).into());
            }
            temporary.write_all(&chunk)?;
            progress(&format!("downloading {name}: {} of {} MB", size / 1_000_000, total.max(size) / 1_000_000));
        }
        temporary.as_file().sync_all()?;
        temporary.persist(folder.join(file))?;
    }
    Ok(folder)
}

/// Returns the model's folder in the cache that Hugging Face's own libraries use.
fn in_shared_cache(id: &str) -> Option<PathBuf> {
    let home =
        || env::var_os("HF_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache/huggingface")));
    let model = env::var_os("HF_HUB_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(home()?.join("hub")))?
        .join(format!("models--{id}"));
    Some(model.join("snapshots").join(fs::read_to_string(model.join("refs/main")).ok()?.trim()))
}
