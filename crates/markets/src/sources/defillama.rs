//! DefiLlama: the value locked in protocols and chains, and the yields of pools, in US dollars. It answers with whole
//! lists, so they are filtered here.

use std::collections::BTreeSet;
use std::time::Duration;

use jineng_action::Fault;
use jineng_text::ErrorCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::feed::{Feed, Service};

/// The host for protocols and chains.
pub const DEFILLAMA: Service = Service {
    endpoint: "defillama",
    name: "defillama",
    pause: Duration::from_millis(250),
    fresh_for: Duration::from_secs(300),
};
/// The host for the yields of pools.
pub const YIELDS: Service = Service { endpoint: "defillama_yields", ..DEFILLAMA };

/// Its lists disagree on the names of chains that were renamed.
const SAME_CHAINS: [(&str, &str); 7] = [
    ("binance", "bsc"),
    ("optimism", "op mainnet"),
    ("xdai", "gnosis"),
    ("klaytn", "kaia"),
    ("ripple", "xrpl"),
    ("rsk", "rootstock"),
    ("cosmos", "cosmoshub"),
];

/// An empty text matches all.
pub struct Wanted<'a> {
    /// Part of the name to look for, in any letter case.
    pub name: &'a str,
    /// The name of the chain.
    pub chain: &'a str,
    /// The most results to return.
    pub limit: usize,
}

#[derive(Deserialize, Serialize)]
struct Protocol {
    name: String,
    slug: Option<String>,
    category: Option<String>,
    #[serde(default)]
    chains: Vec<String>,
    tvl: Option<f64>,
    #[serde(rename(deserialize = "change_1d"))]
    change_pct_1d: Option<f64>,
    #[serde(rename(deserialize = "change_7d"))]
    change_pct_7d: Option<f64>,
}

#[derive(Deserialize, Serialize)]
struct Chain {
    name: String,
    tvl: Option<f64>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
struct Pool {
    project: String,
    chain: String,
    symbol: String,
    #[serde(rename(deserialize = "tvlUsd"))]
    tvl: f64,
    apy: Option<f64>,
    apy_base: Option<f64>,
    apy_reward: Option<f64>,
    stablecoin: Option<bool>,
    il_risk: Option<String>,
    /// DefiLlama's own doubt about the figure.
    outlier: Option<bool>,
}

/// Largest first. The `tvl` is that on all of a protocol's chains.
pub fn protocols(feed: &Feed, wanted: &Wanted) -> Result<Value, Fault> {
    let mut all = list(feed, &DEFILLAMA, "/protocols", |all: Vec<Protocol>| all, |protocol| protocol.tvl)?;
    wanted.chain_among(all.iter().flat_map(|protocol| &protocol.chains))?;
    all.retain(|protocol| {
        // An exchange's reserves are listed too, and are no DeFi.
        protocol.category.as_deref() != Some("CEX")
            && [&protocol.name].into_iter().chain(&protocol.slug).any(|name| wanted.names(name))
            && (wanted.chain.is_empty() || protocol.chains.iter().any(|chain| wanted.is_on(chain)))
    });
    Ok(wanted.first("protocols", &all))
}

/// Returns the matching chains, largest first.
pub fn chains(feed: &Feed, wanted: &Wanted) -> Result<Value, Fault> {
    let mut all = list(feed, &DEFILLAMA, "/v2/chains", |all: Vec<Chain>| all, |chain| chain.tvl)?;
    wanted.chain_among(all.iter().map(|chain| &chain.name))?;
    all.retain(|chain| wanted.names(&chain.name) && wanted.is_on(&chain.name));
    Ok(wanted.first("chains", &all))
}

/// Highest yield first.
pub fn yields(feed: &Feed, wanted: &Wanted, min_tvl: f64) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct Answer {
        data: Vec<Pool>,
    }
    let mut all = list(feed, &YIELDS, "/pools", |answer: Answer| answer.data, |pool| pool.apy)?;
    wanted.chain_among(all.iter().map(|pool| &pool.chain))?;
    all.retain(|pool| {
        pool.tvl >= min_tvl && wanted.is_on(&pool.chain) && (wanted.names(&pool.symbol) || wanted.names(&pool.project))
    });
    Ok(wanted.first("pools", &all))
}

/// By `size`, descending. A list in which nothing has a size is no answer.
fn list<A: DeserializeOwned, T>(
    feed: &Feed,
    service: &Service,
    path: &str,
    items: impl FnOnce(A) -> Vec<T>,
    size: impl Fn(&T) -> Option<f64>,
) -> Result<Vec<T>, Fault> {
    feed.get(service, path, &[], |response| {
        let mut all = items(service.parse(response)?);
        all.sort_by(|a, b| size(b).unwrap_or(f64::MIN).total_cmp(&size(a).unwrap_or(f64::MIN)));
        all.first().and_then(&size).map(|_| all).ok_or_else(|| service.changed())
    })
}

impl Wanted<'_> {
    fn names(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.name.trim().to_lowercase())
    }

    fn is_on(&self, chain: &str) -> bool {
        let plain = |name: &str| {
            let name = name.trim().to_lowercase();
            SAME_CHAINS.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| (*new).into())
        };
        self.chain.is_empty() || plain(chain) == plain(self.chain)
    }

    /// A misspelt chain must not pass for one with nothing on it.
    fn chain_among<'a>(&self, listed: impl Iterator<Item = &'a String>) -> Result<(), Fault> {
        let listed: BTreeSet<&str> = listed.map(String::as_str).collect();
        if self.chain.is_empty() || listed.iter().any(|chain| self.is_on(chain)) {
            return Ok(());
        }
        let near = jineng_text::nearest(self.chain, listed);
        let hint =
            near.first().map_or("`defi_chains` gives the names".into(), |near| format!("did you mean `{near}`?"));
        let shown = jineng_text::clip(self.chain, 40);
        Err(Fault::new(ErrorCode::UnknownSymbol, format!("DefiLlama lists nothing on a chain `{shown}`"), hint))
    }

    fn first<T: Serialize>(&self, key: &str, all: &[T]) -> Value {
        json!({key: all[..self.limit.min(all.len())], "matching": all.len()})
    }
}

#[test]
fn a_chain_is_known_by_either_name_and_a_misspelt_one_is_an_error() {
    let on = |chain| Wanted { name: "", chain, limit: 1 };
    assert!(on("Optimism").is_on("OP Mainnet") && on("bsc").is_on("Binance") && !on("Gnosis").is_on("Kaia"));
    assert!(on("Etherium").chain_among(["Ethereum".into()].iter()).is_err_and(|fault| fault.hint.contains("Ethereum")));
}
