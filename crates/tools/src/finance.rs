//! The `finance_api` tool: its arguments, and which function of `jineng-markets` answers each action.

use std::sync::Arc;

use jineng_action::{CallContext, CallNeeds, Fault, Permission, ToolAction};
use jineng_markets::quant::{self, BacktestRule, Strategy};
use jineng_markets::quotes::{self, PreferredSource};
use jineng_markets::sources::{
    binance, coingecko, defillama, eastmoney, frankfurter, goplus, nft, sentiment, snapshot, tencent, yahoo,
};
use jineng_markets::{DataService, Interval, MarketCache, MarketClient, Period, futures, screen};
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
    /// A code, ticker or name.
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
    #[schemars(range(min = 1, max = 3_650))]
    days: Option<u16>,
    /// Such as ethereum or bsc.
    #[serde(default)]
    chain: String,
    #[serde(default)]
    address: String,
    /// Default 10000000.
    min_tvl: Option<f64>,
    #[serde(default)]
    from_currency: String,
    #[serde(default)]
    to_currency: String,
    // Scripts written for blockcell pass an `interval` with other values, so this has another name.
    candle: Option<Interval>,
    strategy: Option<Strategy>,
    #[schemars(range(min = 1, max = 500))]
    fast: Option<usize>,
    #[schemars(range(min = 2, max = 500))]
    slow: Option<usize>,
    #[schemars(range(min = 0, max = 10))]
    fee_pct: Option<f64>,
    state: Option<snapshot::ProposalState>,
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
    ForexRate,
    ForexHistory,
    FuturesQuote,
    FuturesHistory,
    PerpetualFunding,
    CryptoIndicators,
    CryptoBacktest,
    FearGreed,
    NftCollection,
    DaoProposals,
    DaoVote,
}

impl FinanceArguments {
    /// Returns the data service that this call asks first.
    fn service(&self) -> &'static DataService {
        use FinanceAction::*;
        match (self.action, self.source) {
            (StockQuote, Some(PreferredSource::Tencent)) => &tencent::TENCENT,
            (StockQuote | StockHistory, Some(PreferredSource::Yahoo)) => &yahoo::YAHOO,
            (StockQuote | StockScreen | MarketOverview | ConvertibleBonds, _) => &eastmoney::QUOTES,
            (StockHistory, Some(PreferredSource::Tencent)) => &tencent::HISTORY,
            (StockHistory, _) => &eastmoney::HISTORY,
            (StockSearch, _) => &eastmoney::SEARCH,
            (CryptoPrice | CryptoHistory | CryptoMarkets | NftCollection, _) => &coingecko::COINGECKO,
            (DefiProtocols | DefiChains, _) => &defillama::DEFILLAMA,
            (DefiYields, _) => &defillama::YIELDS,
            (TokenSecurity | WalletSecurity | WalletApprovals, _) => &goplus::GOPLUS,
            (ForexRate | ForexHistory, _) => &frankfurter::FRANKFURTER,
            (FuturesQuote | FuturesHistory, _) => &eastmoney::FUTURES,
            (PerpetualFunding, _) => &binance::FUTURES,
            (CryptoIndicators | CryptoBacktest, _) => &binance::SPOT,
            (FearGreed, _) => &sentiment::FEAR_GREED,
            (DaoProposals | DaoVote, _) => &snapshot::SNAPSHOT,
        }
    }

    /// Returns what the call is about: `symbol`, or `query` if that is empty.
    fn subject(&self) -> &str {
        if self.symbol.trim().is_empty() { self.query.trim() } else { self.symbol.trim() }
    }

    fn rule(&self) -> BacktestRule {
        let strategy = self.strategy.unwrap_or_default();
        BacktestRule {
            strategy,
            fast: self.fast.unwrap_or(20),
            slow: self.slow.unwrap_or(50),
            fee_pct: self.fee_pct.unwrap_or(0.1),
        }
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
    const DESCRIPTION: &'static str = "Market data. Each result has source and fetched_at. Unknown values are null.";
    const ACTIONS: &'static [ToolAction] = &[
        ("stock_quote", "symbol"),
        ("stock_history", "symbol period"),
        ("stock_search", "query"),
        (
            "stock_screen",
            "market sort limit min_price max_price min_change_pct max_change_pct max_pe max_pb min_market_cap max_market_cap",
        ),
        ("market_overview", "market"),
        ("convertible_bonds", "symbol max_price max_premium_pct limit"),
        ("crypto_price", "symbol currency"),
        ("crypto_history", "symbol currency days"),
        ("crypto_markets", "currency limit"),
        ("defi_protocols", "query chain limit"),
        ("defi_chains", "query limit"),
        ("defi_yields", "query chain min_tvl limit"),
        ("token_security", "chain address"),
        ("wallet_security", "chain address"),
        ("wallet_approvals", "chain address"),
        ("forex_rate", "from_currency to_currency"),
        ("forex_history", "from_currency to_currency period"),
        ("futures_quote", "symbol"),
        ("futures_history", "symbol period"),
        ("perpetual_funding", "symbol"),
        ("crypto_indicators", "symbol candle"),
        ("crypto_backtest", "symbol candle days strategy fast slow fee_pct"),
        ("fear_greed", "days"),
        ("nft_collection", "symbol chain"),
        ("dao_proposals", "query state limit"),
        ("dao_vote", "query"),
    ];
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
        let period = arguments.period.unwrap_or_default();
        let interval = arguments.candle.unwrap_or_default();
        let FinanceArguments { from_currency, to_currency, .. } = &arguments;
        let result = match arguments.action {
            FinanceAction::StockQuote => quotes::quote(fetcher, arguments.required_subject()?, source),
            FinanceAction::StockHistory => quotes::history(fetcher, arguments.required_subject()?, period, source),
            FinanceAction::StockSearch => {
                Ok(json!({"matches": eastmoney::search(fetcher, arguments.required_subject()?)?}))
            }
            FinanceAction::StockScreen => screen::stocks(fetcher, &arguments.filter, limit),
            FinanceAction::MarketOverview => quotes::overview(fetcher, arguments.filter.market),
            FinanceAction::ConvertibleBonds => screen::bonds(fetcher, arguments.subject(), &arguments.filter, limit),
            FinanceAction::CryptoPrice => coingecko::price(fetcher, arguments.required_subject()?, currency),
            FinanceAction::CryptoHistory if arguments.days > Some(365) => {
                Err(Fault::invalid("CoinGecko's free plan has only the last 365 days", "ask for fewer `days`"))
            }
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
            FinanceAction::ForexRate => frankfurter::rate(fetcher, from_currency, to_currency),
            FinanceAction::ForexHistory => frankfurter::history(fetcher, from_currency, to_currency, period.days()),
            FinanceAction::FuturesQuote => futures::curve(fetcher, arguments.required_subject()?),
            FinanceAction::FuturesHistory => futures::history(fetcher, arguments.required_subject()?, period),
            FinanceAction::PerpetualFunding => futures::perpetual(fetcher, arguments.required_subject()?),
            FinanceAction::CryptoIndicators => {
                quant::latest_indicators(fetcher, arguments.required_subject()?, interval)
            }
            FinanceAction::CryptoBacktest => quant::run_backtest(
                fetcher,
                arguments.required_subject()?,
                interval,
                arguments.days.unwrap_or(365),
                &arguments.rule(),
            ),
            FinanceAction::FearGreed => sentiment::index(fetcher, arguments.days.unwrap_or(30)),
            FinanceAction::NftCollection => nft::collection(fetcher, arguments.required_subject()?, &arguments.chain),
            FinanceAction::DaoProposals => {
                snapshot::proposals(fetcher, arguments.required_subject()?, arguments.state.unwrap_or_default(), limit)
            }
            FinanceAction::DaoVote => snapshot::vote(fetcher, arguments.required_subject()?),
        };
        Ok(fetcher.add_source(result?))
    }
}
