//! The verified source of a contract, from Sourcify. Its paths and text are written by the contract's author.

use std::collections::BTreeMap;
use std::time::Duration;

use jineng_action::Fault;
use jineng_text::{ErrorCode, clip, one_line};
use serde_json::{Value, json};

use crate::evm::{EvmAddress, EvmChain};
use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// Sourcify's host.
pub const SOURCIFY: DataService = DataService {
    endpoint: "sourcify",
    name: "sourcify",
    min_interval: Duration::from_millis(250),
    cache_time: Duration::from_secs(300),
};
/// The most files, functions and lines that a summary lists of each.
const MAX_LISTED: usize = 40;
/// How many lines of a file are returned at a time.
const PAGE_LINES: usize = 150;
/// The constructs that a reviewer looks at first.
const NOTABLE: [&str; 5] = ["delegatecall", "selfdestruct", "tx.origin", ".call{value", "_authorizeUpgrade"];

pub(crate) struct VerifiedContract {
    answer: Value,
    /// The text of each file, by its path.
    files: BTreeMap<String, String>,
    /// The kind of proxy and its implementation, if Sourcify recognises one.
    pub proxy: Option<(String, EvmAddress)>,
}

/// Returns `None` if the contract is not verified.
pub(crate) fn contract(
    fetcher: &JsonFetcher,
    chain: &EvmChain,
    address: EvmAddress,
) -> Result<Option<VerifiedContract>, Fault> {
    let query = [("fields", "sources,abi,compilation,proxyResolution")];
    fetcher.get(&SOURCIFY, &format!("/server/v2/contract/{}/{address}", chain.id), &query, |response| {
        // A 404 from a proxy or a changed API has no `match`, and must not be read as "not verified".
        if response.status == 404
            && serde_json::from_slice::<Value>(&response.body).is_ok_and(|body| body.get("match") == Some(&Value::Null))
        {
            return Ok(None);
        }
        let mut answer: Value = SOURCIFY.parse(response)?;
        let sources = answer.get_mut("sources").map(Value::take).unwrap_or_default();
        let file = |(path, file): (&String, &Value)| {
            Some((clip(&one_line(path), 200).into_owned(), file["content"].as_str()?.to_owned()))
        };
        let files = sources
            .as_object()
            .and_then(|files| files.iter().map(file).collect())
            .filter(|_| answer["match"].is_string());
        let resolution = &answer["proxyResolution"];
        let implementation =
            resolution["implementations"][0]["address"].as_str().and_then(|text| EvmAddress::parse(text).ok());
        let proxy = resolution["proxyType"].as_str().map(|kind| clip(kind, 40).into_owned()).zip(implementation);
        Ok(Some(VerifiedContract { files: files.ok_or_else(|| SOURCIFY.unexpected_response())?, proxy, answer }))
    })
}

impl VerifiedContract {
    /// Returns the name, the compiler, the files, the functions that change something, and the lines to read first.
    pub fn summary(&self) -> Value {
        let text = |value: &Value| value.as_str().map(|text| clip(&one_line(text), 80).into_owned());
        let changes = |item: &&Value| {
            item["type"] == "function" && !["view", "pure"].iter().any(|kind| item["stateMutability"] == *kind)
        };
        let functions =
            self.answer["abi"].as_array().into_iter().flatten().filter(changes).filter_map(|item| text(&item["name"]));
        let mut files = Vec::from_iter(&self.files);
        // The contract's own files come before those of libraries such as @openzeppelin.
        files.sort_by_key(|(path, _)| path.contains('@') || path.starts_with("lib/"));
        let lines = files.iter().flat_map(|(path, source)| {
            (1..).zip(source.lines()).map(move |(number, line)| (path, number, line.trim()))
        });
        let notable = lines.filter(|(.., line)| !line.starts_with(['/', '*'])).filter_map(|(path, number, line)| {
            NOTABLE
                .iter()
                .find(|word| line.contains(*word))
                .map(|word| json!({"file": path, "line": number, "uses": word}))
        });
        json!({
            "name": text(&self.answer["compilation"]["name"]), "compiler": text(&self.answer["compilation"]["compilerVersion"]),
            "match": text(&self.answer["match"]), "file_count": files.len(),
            "files": Vec::from_iter(files.iter().map(|(path, _)| path).take(MAX_LISTED)),
            "functions": Vec::from_iter(functions.take(5 * MAX_LISTED)), "notable": Vec::from_iter(notable.take(MAX_LISTED)),
        })
    }
}

/// Returns a page of the file whose path ends with `file`, starting at `line`.
pub fn source_page(
    fetcher: &JsonFetcher,
    chain: &EvmChain,
    address: EvmAddress,
    file: &str,
    line: usize,
) -> Result<Value, Fault> {
    let not_found = |message: String, hint: String| Fault::new(ErrorCode::UnknownSymbol, message, hint);
    let contract = contract(fetcher, chain, address)?
        .ok_or_else(|| not_found(format!("{address} has no verified source at Sourcify"), String::new()))?;
    let fitting =
        Vec::from_iter(contract.files.iter().filter(|(path, _)| format!("/{path}").ends_with(&format!("/{file}"))));
    let Some((path, source)) =
        contract.files.get_key_value(file).or(if let [only] = fitting[..] { Some(only) } else { None })
    else {
        let paths = Vec::from_iter(contract.files.keys().map(String::as_str)).join(", ");
        return Err(not_found(
            format!("`{}` does not name one file", clip(file, 100)),
            format!("the files are {}", clip(&paths, 2_000)),
        ));
    };
    let numbered = (1..).zip(source.lines()).skip(line.saturating_sub(1)).take(PAGE_LINES);
    let text: String =
        numbered.map(|(number, text): (usize, &str)| format!("{number} {}\n", clip(text, 300))).collect();
    let next = line.max(1).saturating_add(PAGE_LINES);
    Ok(json!({"file": path, "lines": text, "next_line": (next <= source.lines().count()).then_some(next)}))
}
