//! The `finance_api` tool: its arguments, and which function of `jineng-markets` answers each action.

use std::sync::Arc;

use jineng_action::{Access, Fault, Permission, Scope};
use jineng_markets::quotes::{self, Preference};
use jineng_markets::sources::{coingecko, defillama, eastmoney, goplus, tencent, yahoo};
use jineng_markets::{Feeds, Period, Service, Traffic, screen};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Settings, Typed};

/// In US dollars. Smaller pools fill the top of the list with yields that no one could get.
const MIN_TVL: f64 = 1e7;

pub(crate) struct FinanceApi(Feeds);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    action: Action,
    /// 600519, 000001.SH, 00700, AAPL, a Chinese name, or a coin.
    #[serde(default)]
    symbol: String,
    /// Part of a name.
    #[serde(default)]
    query: String,
    period: Option<Period>,
    /// Which to try first.
    source: Option<Preference>,
    /// Default 20.
    #[schemars(range(min = 1, max = 250))]
    limit: Option<usize>,
    #[serde(flatten)]
    filter: screen::Filter,
    /// For coins. Default usd.
    currency: Option<String>,
    #[schemars(range(min = 1, max = 365))]
    days: Option<u16>,
    /// Such as ethereum or bsc.
    #[serde(default)]
    chain: String,
    #[serde(default)]
    address: String,
    /// Default 10000000.
    min_tvl: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    StockQuote,
    StockHistory,
    StockSearch,
    StockScreen,
    MarketOverview,
    ConvertibleBonds,
    CryptoPrice,
    CryptoHistory,
    CryptoMarkets,
    DefiProtocols,
    DefiChains,
    DefiYields,
    TokenSecurity,
    WalletSecurity,
    WalletApprovals,
}

impl Arguments {
    /// The one that is asked first.
    fn service(&self) -> &'static Service {
        use Action::*;
        match (self.action, self.source) {
            (StockQuote, Some(Preference::Tencent)) => &tencent::TENCENT,
            (StockQuote | StockHistory, Some(Preference::Yahoo)) => &yahoo::YAHOO,
            (StockQuote | StockScreen | MarketOverview | ConvertibleBonds, _) => &eastmoney::QUOTES,
            (StockHistory, _) => &eastmoney::HISTORY,
            (StockSearch, _) => &eastmoney::SEARCH,
            (CryptoPrice | CryptoHistory | CryptoMarkets, _) => &coingecko::COINGECKO,
            (DefiProtocols | DefiChains, _) => &defillama::DEFILLAMA,
            (DefiYields, _) => &defillama::YIELDS,
            (TokenSecurity | WalletSecurity | WalletApprovals, _) => &goplus::GOPLUS,
        }
    }

    /// What the call is about, under either key.
    fn subject(&self) -> &str {
        if self.symbol.trim().is_empty() { self.query.trim() } else { self.symbol.trim() }
    }

    fn required_subject(&self) -> Result<&str, Fault> {
        Some(self.subject())
            .filter(|text| !text.is_empty())
            .ok_or_else(|| Fault::invalid("`symbol` is missing", "give a code or a name"))
    }
}

impl FinanceApi {
    pub fn new(settings: &Settings, traffic: Arc<Traffic>) -> Self {
        Self(Feeds::new(settings.markets(), traffic))
    }
}

impl Typed for FinanceApi {
    type Arguments = Arguments;
    const NAME: &'static str = "finance_api";
    const DESCRIPTION: &'static str = "Market data. A-shares, Hong Kong and US: stock_quote(symbol), stock_history(symbol, period), \
        stock_search(query), stock_screen(market, sort, min_*, max_*), market_overview(market), convertible_bonds(symbol, max_price, \
        max_premium_pct). Coins: crypto_price(symbol), crypto_history(symbol, days), crypto_markets. DeFi: defi_protocols, defi_chains, \
        defi_yields (query, chain). Risks: token_security, wallet_security, wallet_approvals (chain, address). Each result has source \
        and fetched_at. What is unknown is null.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;
    const IS_DATA: bool = true;

    fn access(&self, arguments: &Arguments) -> Result<Access, Fault> {
        Ok(Access::reading(self.0.need(arguments.service())?))
    }

    fn call(&self, given: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let (feed, limit, source) = (&self.0.open(scope), given.limit.unwrap_or(20), given.source.unwrap_or_default());
        let currency = &given.currency.as_deref().unwrap_or("usd").to_lowercase();
        let wanted = &defillama::Wanted { name: given.subject(), chain: &given.chain, limit };
        let target = || goplus::Target::new(&given.chain, &given.address);
        let result = match given.action {
            Action::StockQuote => quotes::quote(feed, given.required_subject()?, source),
            Action::StockHistory => {
                quotes::history(feed, given.required_subject()?, given.period.unwrap_or_default(), source)
            }
            Action::StockSearch => Ok(json!({"matches": eastmoney::search(feed, given.required_subject()?)?})),
            Action::StockScreen => screen::stocks(feed, &given.filter, limit),
            Action::MarketOverview => quotes::overview(feed, given.filter.market),
            Action::ConvertibleBonds => screen::bonds(feed, given.subject(), &given.filter, limit),
            Action::CryptoPrice => coingecko::price(feed, given.required_subject()?, currency),
            Action::CryptoHistory => {
                coingecko::history(feed, given.required_subject()?, currency, given.days.unwrap_or(30))
            }
            Action::CryptoMarkets => coingecko::markets(feed, currency, limit),
            Action::DefiProtocols => defillama::protocols(feed, wanted),
            Action::DefiChains => defillama::chains(feed, wanted),
            Action::DefiYields => defillama::yields(feed, wanted, given.min_tvl.unwrap_or(MIN_TVL)),
            Action::TokenSecurity => goplus::token(feed, &target()?),
            Action::WalletSecurity => goplus::wallet(feed, &target()?),
            Action::WalletApprovals => goplus::approvals(feed, &target()?),
        };
        Ok(feed.sign(result?))
    }
}
