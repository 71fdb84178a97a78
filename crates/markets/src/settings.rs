//! The part of the user's config that concerns market data.

use std::collections::BTreeMap;

use jineng_action::{Fault, Setting};
use url::Url;

/// Where the data sources are, and the keys to use with them.
#[derive(Debug, Clone, Default)]
pub struct MarketSettings {
    /// Base URLs that replace those in [`Self::DEFAULT_ENDPOINTS`], by endpoint name.
    pub endpoints: BTreeMap<String, Setting>,
    /// An API key for CoinGecko's free plan.
    pub coingecko_key: Option<Setting>,
}

impl MarketSettings {
    /// The name and the default base URL of each endpoint.
    pub const DEFAULT_ENDPOINTS: &[(&str, &str)] = &[
        ("coingecko", "https://api.coingecko.com"),
        ("defillama", "https://api.llama.fi"),
        ("defillama_yields", "https://yields.llama.fi"),
        ("eastmoney", "https://push2.eastmoney.com"),
        ("eastmoney_history", "https://push2his.eastmoney.com"),
        ("eastmoney_search", "https://searchapi.eastmoney.com"),
        ("goplus", "https://api.gopluslabs.io"),
        ("tencent", "https://qt.gtimg.cn"),
        ("yahoo", "https://query1.finance.yahoo.com"),
    ];

    /// Returns the URL of `path` at the endpoint called `name`.
    pub(crate) fn endpoint(&self, name: &str, path: &str) -> Result<Url, Fault> {
        Setting::endpoint(&self.endpoints, Self::DEFAULT_ENDPOINTS, name).url(path)
    }
}
