//! DeFi data from DefiLlama: the total value locked (TVL) in protocols and chains, in US dollars, and the yields of
//! pools. It returns whole lists, so they are filtered here.

use std::collections::BTreeSet;
use std::time::Duration;

use jineng_action::Fault;
use jineng_text::ErrorCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// The host for protocols and chains.
pub const DEFILLAMA: DataService = DataService {
    endpoint: "defillama",
    name: "defillama",
    min_interval: Duration::from_millis(250),
    cache_time: Duration::from_secs(300),
};
/// The host for the yields of pools.
pub const YIELDS: DataService = DataService { endpoint: "defillama_yields", ..DEFILLAMA };

/// The old and the new name of each chain that was renamed. Some of DefiLlama's lists use one and some the other.
const RENAMED_CHAINS: [(&str, &str); 7] = [
    ("binance", "bsc"),
    ("optimism", "op mainnet"),
    ("xdai", "gnosis"),
    ("klaytn", "kaia"),
    ("ripple", "xrpl"),
    ("rsk", "rootstock"),
    ("cosmos", "cosmoshub"),
];

/// What to look for in a list. An empty name or chain matches everything.
pub struct DefiQuery<'a> {
    /// Part of the name to look for, in any letter case.
    pub name: &'a str,
    /// The name of the chain.
    pub chain: &'a str,
    /// The most results to return.
    pub limit: usize,
}

#[derive(Deserialize, Serialize)]
struct DefiProtocol {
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
struct DefiChain {
    name: String,
    tvl: Option<f64>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
struct YieldPool {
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
    /// Whether DefiLlama itself doubts the yield.
    outlier: Option<bool>,
}

/// Returns the matching protocols, largest first. A protocol's `tvl` is its total on all chains.
pub fn protocols(fetcher: &JsonFetcher, query: &DefiQuery) -> Result<Value, Fault> {
    let mut all =
        sorted_list(fetcher, &DEFILLAMA, "/protocols", |all: Vec<DefiProtocol>| all, |protocol| protocol.tvl)?;
    query.check_chain(all.iter().flat_map(|protocol| &protocol.chains))?;
    all.retain(|protocol| {
        // The list also has the reserves of centralised exchanges, which are not DeFi.
        protocol.category.as_deref() != Some("CEX")
            && [&protocol.name].into_iter().chain(&protocol.slug).any(|name| query.matches_name(name))
            && (query.chain.is_empty() || protocol.chains.iter().any(|chain| query.matches_chain(chain)))
    });
    Ok(query.limited_result("protocols", &all))
}

/// Returns the matching chains, largest first.
pub fn chains(fetcher: &JsonFetcher, query: &DefiQuery) -> Result<Value, Fault> {
    let mut all = sorted_list(fetcher, &DEFILLAMA, "/v2/chains", |all: Vec<DefiChain>| all, |chain| chain.tvl)?;
    query.check_chain(all.iter().map(|chain| &chain.name))?;
    all.retain(|chain| query.matches_name(&chain.name) && query.matches_chain(&chain.name));
    Ok(query.limited_result("chains", &all))
}

/// Returns the matching pools that hold at least `min_tvl` US dollars, highest yield first.
pub fn yields(fetcher: &JsonFetcher, query: &DefiQuery, min_tvl: f64) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct PoolsResponse {
        data: Vec<YieldPool>,
    }
    let mut all = sorted_list(fetcher, &YIELDS, "/pools", |answer: PoolsResponse| answer.data, |pool| pool.apy)?;
    query.check_chain(all.iter().map(|pool| &pool.chain))?;
    all.retain(|pool| {
        pool.tvl >= min_tvl
            && query.matches_chain(&pool.chain)
            && (query.matches_name(&pool.symbol) || query.matches_name(&pool.project))
    });
    Ok(query.limited_result("pools", &all))
}

/// Fetches a list and sorts it by `size`, largest first. Fails if no item has a size.
fn sorted_list<A: DeserializeOwned, T>(
    fetcher: &JsonFetcher,
    service: &DataService,
    path: &str,
    items: impl FnOnce(A) -> Vec<T>,
    size: impl Fn(&T) -> Option<f64>,
) -> Result<Vec<T>, Fault> {
    fetcher.get(service, path, &[], |response| {
        let mut all = items(service.parse(response)?);
        all.sort_by(|a, b| size(b).unwrap_or(f64::MIN).total_cmp(&size(a).unwrap_or(f64::MIN)));
        all.first().and_then(&size).map(|_| all).ok_or_else(|| service.unexpected_response())
    })
}

impl DefiQuery<'_> {
    fn matches_name(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.name.trim().to_lowercase())
    }

    fn matches_chain(&self, chain: &str) -> bool {
        let current_name = |name: &str| {
            let name = name.trim().to_lowercase();
            RENAMED_CHAINS.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| (*new).into())
        };
        self.chain.is_empty() || current_name(chain) == current_name(self.chain)
    }

    /// Fails unless the chain is among those `listed`. Otherwise a misspelt chain would look like an empty one.
    fn check_chain<'a>(&self, listed: impl Iterator<Item = &'a String>) -> Result<(), Fault> {
        let listed: BTreeSet<&str> = listed.map(String::as_str).collect();
        if self.chain.is_empty() || listed.iter().any(|chain| self.matches_chain(chain)) {
            return Ok(());
        }
        let near = jineng_text::nearest(self.chain, listed);
        let hint =
            near.first().map_or("`defi_chains` gives the names".into(), |near| format!("did you mean `{near}`?"));
        let shown = jineng_text::clip(self.chain, 40);
        Err(Fault::new(ErrorCode::UnknownSymbol, format!("DefiLlama lists nothing on a chain `{shown}`"), hint))
    }

    /// Returns the first `limit` items under `key`, and the number of all matches.
    fn limited_result<T: Serialize>(&self, key: &str, all: &[T]) -> Value {
        json!({key: all[..self.limit.min(all.len())], "matching": all.len()})
    }
}

#[test]
fn a_chain_is_known_by_either_name_and_a_misspelt_one_is_an_error() {
    let on = |chain| DefiQuery { name: "", chain, limit: 1 };
    assert!(
        on("Optimism").matches_chain("OP Mainnet")
            && on("bsc").matches_chain("Binance")
            && !on("Gnosis").matches_chain("Kaia")
    );
    assert!(on("Etherium").check_chain(["Ethereum".into()].iter()).is_err_and(|fault| fault.hint.contains("Ethereum")));
}
