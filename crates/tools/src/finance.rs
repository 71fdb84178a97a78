//! The `finance_api` tool: its arguments, and which function of `jineng-markets` answers each action.

use std::sync::Arc;

use jineng_action::{CallContext, CallNeeds, Fault, Permission};
use jineng_markets::quotes::{self, PreferredSource};
use jineng_markets::sources::{coingecko, defillama, eastmoney, goplus, tencent, yahoo};
use jineng_markets::{DataService, MarketCache, MarketClient, Period, screen};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::settings::ToolSettings;
use crate::typed::TypedTool;

/// The least value that must be locked in a pool for it to be listed by default, in US dollars. Smaller pools would
/// fill the top of the list with yields that no one could get.
const DEFAULT_MIN_TVL: f64 = 1e7;

pub(crate) struct FinanceTool(MarketClient);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FinanceArguments {
    action: FinanceAction,
    /// 600519, 000001.SH, 00700, AAPL, a Chinese name, or a coin.
    #[serde(default)]
    symbol: String,
    /// Part of a name.
    #[serde(default)]
    query: String,
    period: Option<Period>,
    /// The source to try first.
    source: Option<PreferredSource>,
    /// Default 20.
    #[schemars(range(min = 1, max = 250))]
    limit: Option<usize>,
    #[serde(flatten)]
    filter: screen::ScreenFilter,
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
enum FinanceAction {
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

impl FinanceArguments {
    /// Returns the data service that this call asks first.
    fn service(&self) -> &'static DataService {
        use FinanceAction::*;
        match (self.action, self.source) {
            (StockQuote, Some(PreferredSource::Tencent)) => &tencent::TENCENT,
            (StockQuote | StockHistory, Some(PreferredSource::Yahoo)) => &yahoo::YAHOO,
            (StockQuote | StockScreen | MarketOverview | ConvertibleBonds, _) => &eastmoney::QUOTES,
            (StockHistory, _) => &eastmoney::HISTORY,
            (StockSearch, _) => &eastmoney::SEARCH,
            (CryptoPrice | CryptoHistory | CryptoMarkets, _) => &coingecko::COINGECKO,
            (DefiProtocols | DefiChains, _) => &defillama::DEFILLAMA,
            (DefiYields, _) => &defillama::YIELDS,
            (TokenSecurity | WalletSecurity | WalletApprovals, _) => &goplus::GOPLUS,
        }
    }

    /// Returns what the call is about: `symbol`, or `query` if that is empty.
    fn subject(&self) -> &str {
        if self.symbol.trim().is_empty() { self.query.trim() } else { self.symbol.trim() }
    }

    fn required_subject(&self) -> Result<&str, Fault> {
        Some(self.subject())
            .filter(|text| !text.is_empty())
            .ok_or_else(|| Fault::invalid("`symbol` is missing", "give a code or a name"))
    }
}

impl FinanceTool {
    pub fn new(settings: &ToolSettings, market_cache: Arc<MarketCache>) -> Self {
        Self(MarketClient::new(settings.markets(), market_cache))
    }
}

impl TypedTool for FinanceTool {
    type Arguments = FinanceArguments;
    const NAME: &'static str = "finance_api";
    const DESCRIPTION: &'static str = "Market data. A-shares, Hong Kong and US: stock_quote(symbol), stock_history(symbol, period), \
        stock_search(query), stock_screen(market, sort, min_*, max_*), market_overview(market), convertible_bonds(symbol, max_price, \
        max_premium_pct). Coins: crypto_price(symbol), crypto_history(symbol, days), crypto_markets. DeFi: defi_protocols, defi_chains, \
        defi_yields (query, chain). Risks: token_security, wallet_security, wallet_approvals (chain, address). Each result has source \
        and fetched_at. Unknown values are null.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;
    const IS_DATA: bool = true;

    fn access(&self, arguments: &FinanceArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds::reading(self.0.need(arguments.service())?))
    }

    fn call(&self, arguments: FinanceArguments, context: &CallContext) -> Result<Value, Fault> {
        let fetcher = &self.0.open(context);
        let limit = arguments.limit.unwrap_or(20);
        let source = arguments.source.unwrap_or_default();
        let currency = &arguments.currency.as_deref().unwrap_or("usd").to_lowercase();
        let defi_query = &defillama::DefiQuery { name: arguments.subject(), chain: &arguments.chain, limit };
        let address = || goplus::ChainAddress::new(&arguments.chain, &arguments.address);
        let result = match arguments.action {
            FinanceAction::StockQuote => quotes::quote(fetcher, arguments.required_subject()?, source),
            FinanceAction::StockHistory => {
                quotes::history(fetcher, arguments.required_subject()?, arguments.period.unwrap_or_default(), source)
            }
            FinanceAction::StockSearch => {
                Ok(json!({"matches": eastmoney::search(fetcher, arguments.required_subject()?)?}))
            }
            FinanceAction::StockScreen => screen::stocks(fetcher, &arguments.filter, limit),
            FinanceAction::MarketOverview => quotes::overview(fetcher, arguments.filter.market),
            FinanceAction::ConvertibleBonds => screen::bonds(fetcher, arguments.subject(), &arguments.filter, limit),
            FinanceAction::CryptoPrice => coingecko::price(fetcher, arguments.required_subject()?, currency),
            FinanceAction::CryptoHistory => {
                coingecko::history(fetcher, arguments.required_subject()?, currency, arguments.days.unwrap_or(30))
            }
            FinanceAction::CryptoMarkets => coingecko::markets(fetcher, currency, limit),
            FinanceAction::DefiProtocols => defillama::protocols(fetcher, defi_query),
            FinanceAction::DefiChains => defillama::chains(fetcher, defi_query),
            FinanceAction::DefiYields => {
                defillama::yields(fetcher, defi_query, arguments.min_tvl.unwrap_or(DEFAULT_MIN_TVL))
            }
            FinanceAction::TokenSecurity => goplus::token(fetcher, &address()?),
            FinanceAction::WalletSecurity => goplus::wallet(fetcher, &address()?),
            FinanceAction::WalletApprovals => goplus::approvals(fetcher, &address()?),
        };
        Ok(fetcher.add_source(result?))
    }
}
