//! The tokens and pending payments of a Safe, from Safe's own service.

use std::time::Duration;

use jineng_action::Fault;
use num_bigint::BigUint;
use serde_json::{Value, json};

use crate::evm::{EvmAddress, EvmChain, decimal_text, scaled};
use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// Safe's host. Without a key it allows 2 requests a second.
pub const SAFE: DataService = DataService {
    endpoint: "safe",
    name: "safe",
    min_interval: Duration::from_millis(500),
    cache_time: Duration::from_secs(30),
};
const PAGE: usize = 100;
const MAX_PAGES: usize = 10;
/// How the data of an ERC-20 transfer starts.
const TRANSFER_SELECTOR: &str = "0xa9059cbb";

pub(crate) struct SafeBalance {
    pub token: EvmAddress,
    pub symbol: String,
    pub decimals: u8,
    pub units: BigUint,
}

/// Returns the tokens that the Safe holds, without those that the service marks as spam.
pub(crate) fn balances(fetcher: &JsonFetcher, chain: &EvmChain, safe: EvmAddress) -> Result<Vec<SafeBalance>, Fault> {
    let path = format!("/tx-service/{}/api/v2/safes/{safe}/balances/", chain.short_name);
    let balance = |row: &Value| {
        Some(SafeBalance {
            token: EvmAddress::parse(row["tokenAddress"].as_str()?).ok()?,
            symbol: row["token"]["symbol"].as_str().unwrap_or_default().into(),
            decimals: row["token"]["decimals"].as_u64().unwrap_or(0).try_into().ok()?,
            units: row["balance"].as_str()?.parse().ok()?,
        })
    };
    let rows = all_rows(fetcher, &path, &[("trusted", "true"), ("exclude_spam", "true")])?;
    rows.iter()
        .filter(|row| !row["tokenAddress"].is_null())
        .map(balance)
        .collect::<Option<_>>()
        .ok_or_else(|| SAFE.unexpected_response())
}

/// Returns the transactions that wait for signatures. One with a nonce below `nonce` can no longer be carried out.
pub(crate) fn pending(
    fetcher: &JsonFetcher,
    chain: &EvmChain,
    safe: EvmAddress,
    nonce: u64,
) -> Result<Vec<Value>, Fault> {
    fetcher.require_key(&SAFE)?;
    let rows =
        all_rows(fetcher, "/queue/api/v1/multisig-transactions/queue", &[("safes", &format!("{safe}:{}", chain.id))])?;
    let describe = |row: &Value| {
        let own_nonce = row["nonce"].as_u64().or_else(|| row["nonce"].as_str()?.parse().ok())?;
        let data = row["data"].as_str().unwrap_or("0x");
        let kind = match row["operation"].as_u64() {
            Some(1) => "delegate call",
            _ if data.starts_with(TRANSFER_SELECTOR) => "token transfer",
            _ if data.len() > 2 => "contract call",
            _ => "payment",
        };
        let arguments = data.strip_prefix(TRANSFER_SELECTOR).filter(|_| kind == "token transfer").unwrap_or_default();
        let recipient = arguments.get(24..64).and_then(|digits| EvmAddress::parse(&format!("0x{digits}")).ok());
        let units = arguments.get(64..128).and_then(|digits| BigUint::parse_bytes(digits.as_bytes(), 16));
        let described = json!({
            "nonce": own_nonce, "kind": kind, "to": EvmAddress::parse(row["to"].as_str()?).ok()?, "hash": row["safeTxHash"].as_str()?,
            "native_amount": decimal_text(&scaled(&row["value"].as_str()?.parse().ok()?, 18)), "token_recipient": recipient,
            "token_units": units.map(|units| units.to_string()), "confirmations": row["confirmations"].as_array().map_or(0, Vec::len),
        });
        Some((own_nonce, described))
    };
    let mut queue = rows.iter().map(describe).collect::<Option<Vec<_>>>().ok_or_else(|| SAFE.unexpected_response())?;
    queue.sort_by_key(|(nonce, _)| *nonce);
    Ok(queue.into_iter().filter(|(own, _)| *own >= nonce).map(|(_, described)| described).collect())
}

fn all_rows(fetcher: &JsonFetcher, path: &str, query: &[(&str, &str)]) -> Result<Vec<Value>, Fault> {
    let mut rows = Vec::new();
    for _ in 0..MAX_PAGES {
        let [limit, offset] = [PAGE, rows.len()].map(|number| number.to_string());
        let paging = [("limit", limit.as_str()), ("offset", &offset)];
        let answer: Value = fetcher.json(&SAFE, path, &[query, &paging].concat())?;
        let page = answer["results"].as_array().or(answer.as_array()).ok_or_else(|| SAFE.unexpected_response())?;
        rows.extend_from_slice(page);
        if answer["next"].is_null() || page.is_empty() {
            return Ok(rows);
        }
    }
    Err(Fault::failed(format!("safe lists more than {} rows", PAGE * MAX_PAGES), ""))
}
