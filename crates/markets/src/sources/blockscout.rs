//! The holders of a token, from Blockscout. A node cannot list them.

use std::time::Duration;

use jineng_action::Fault;
use num_bigint::BigUint;
use serde_json::Value;

use crate::evm::{EvmAddress, EvmChain};
use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// Blockscout's host. Its free plan allows 5 requests a second.
pub const BLOCKSCOUT: DataService = DataService {
    endpoint: "blockscout",
    name: "blockscout",
    min_interval: Duration::from_millis(200),
    cache_time: Duration::from_secs(300),
};

pub(crate) struct TokenHolder {
    pub address: EvmAddress,
    pub units: BigUint,
    pub is_contract: Option<bool>,
}

/// Returns the `limit` largest holders, largest first.
pub(crate) fn holders(
    fetcher: &JsonFetcher,
    chain: &EvmChain,
    token: EvmAddress,
    limit: usize,
) -> Result<Vec<TokenHolder>, Fault> {
    fetcher.require_key(&BLOCKSCOUT)?;
    let holder = |row: &Value| {
        Some(TokenHolder {
            address: EvmAddress::parse(row["address"]["hash"].as_str()?).ok()?,
            units: row["value"].as_str()?.parse().ok()?,
            is_contract: row["address"]["is_contract"].as_bool(),
        })
    };
    let mut holders = Vec::new();
    let mut page = Vec::<(String, String)>::new();
    loop {
        let query = Vec::from_iter(page.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let answer: Value =
            fetcher.json(&BLOCKSCOUT, &format!("/{}/api/v2/tokens/{token}/holders", chain.id), &query)?;
        let rows = answer["items"].as_array().and_then(|rows| rows.iter().map(holder).collect::<Option<Vec<_>>>());
        let rows = rows.ok_or_else(|| BLOCKSCOUT.unexpected_response())?;
        let next =
            answer["next_page_params"].as_object().filter(|_| !rows.is_empty() && holders.len() + rows.len() < limit);
        holders.extend(rows);
        let Some(next) = next else { break };
        page = next
            .iter()
            .map(|(name, value)| (name.clone(), value.as_str().map_or_else(|| value.to_string(), Into::into)))
            .collect();
    }
    holders.truncate(limit);
    Ok(holders)
}
