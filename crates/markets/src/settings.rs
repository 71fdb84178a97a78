//! The part of the user's config that concerns market data.

use std::collections::BTreeMap;

use jineng_action::{Fault, Setting};
use url::Url;

/// Where the data sources are, and the keys to use with them.
#[derive(Debug, Clone, Default)]
pub struct MarketSettings {
    /// Base URLs that replace those in [`Self::DEFAULT_ENDPOINTS`], by endpoint name.
    pub endpoints: BTreeMap<String, Setting>,
    /// The API keys, by endpoint name. The config has each as `NAME_key`.
    pub keys: BTreeMap<&'static str, Setting>,
}

impl MarketSettings {
    /// The name and the default base URL of each endpoint.
    pub const DEFAULT_ENDPOINTS: &[(&str, &str)] = &[
        ("binance", "https://api.binance.com"),
        ("binance_futures", "https://fapi.binance.com"),
        ("blockscout", "https://api.blockscout.com"),
        ("coingecko", "https://api.coingecko.com"),
        ("defillama", "https://api.llama.fi"),
        ("defillama_yields", "https://yields.llama.fi"),
        ("eastmoney", "https://push2.eastmoney.com"),
        ("eastmoney_futures", "https://futsseapi.eastmoney.com"),
        ("eastmoney_history", "https://push2his.eastmoney.com"),
        ("eastmoney_search", "https://searchapi.eastmoney.com"),
        ("eastmoney_search_fallback", "https://searchadapter.eastmoney.com"),
        ("fear_greed", "https://api.alternative.me"),
        ("frankfurter", "https://api.frankfurter.dev"),
        ("goplus", "https://api.gopluslabs.io"),
        ("okx", "https://www.okx.com"),
        ("rpc_arbitrum", "https://arb1.arbitrum.io/rpc"),
        ("rpc_base", "https://mainnet.base.org"),
        ("rpc_bsc", "https://56.rpc.thirdweb.com"),
        ("rpc_ethereum", "https://ethereum.reth.rs/rpc"),
        ("rpc_polygon", "https://polygon.drpc.org"),
        ("safe", "https://api.safe.global"),
        ("sina", "https://hq.sinajs.cn"),
        ("snapshot", "https://hub.snapshot.org"),
        ("sourcify", "https://sourcify.dev"),
        ("tencent", "https://qt.gtimg.cn"),
        ("tencent_history", "https://proxy.finance.qq.com"),
        ("yahoo", "https://query1.finance.yahoo.com"),
    ];

    /// Returns the URL of `path` at the endpoint called `name`.
    pub(crate) fn endpoint(&self, name: &str, path: &str) -> Result<Url, Fault> {
        Setting::endpoint(&self.endpoints, Self::DEFAULT_ENDPOINTS, name).url(path)
    }
}
