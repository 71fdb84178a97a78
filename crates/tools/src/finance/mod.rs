//! `finance_api`: market data.

mod eastmoney;
mod symbol;

use std::sync::Arc;

use jineng_action::{Access, Fault, Need, Permission, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::symbol::Symbol;
use crate::{Settings, Typed};

pub(crate) struct FinanceApi(Arc<Settings>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    action: Action,
    /// 600519, 000001.SH, 00700 or AAPL.
    symbol: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    StockQuote,
}

/// What a source does not give is null, never zero.
#[derive(Debug, Serialize)]
struct Quote {
    symbol: String,
    name: Option<String>,
    price: f64,
    change: Option<f64>,
    change_pct: Option<f64>,
    change_percent: Option<f64>,
    open: Option<f64>,
    high: Option<f64>,
    low: Option<f64>,
    previous_close: Option<f64>,
    /// In shares.
    volume: Option<f64>,
    amount: Option<f64>,
    pe_ratio: Option<f64>,
    pb_ratio: Option<f64>,
    market_cap: Option<f64>,
    currency: &'static str,
    source: &'static str,
    /// Of the last trade.
    time: Option<jiff::Timestamp>,
}

impl FinanceApi {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self(settings)
    }
}

impl Typed for FinanceApi {
    type Arguments = Arguments;
    const NAME: &'static str = "finance_api";
    const DESCRIPTION: &'static str = "Market data for A-shares, Hong Kong and US stocks. stock_quote gives name, price, \
        change, change_pct, open, high, low, previous_close, volume (shares), amount, pe_ratio, pb_ratio, market_cap, \
        currency, source and time. What is unknown is null.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;
    const IS_DATA: bool = true;

    fn access(&self, _: &Arguments) -> Result<Access, Fault> {
        Ok(Access::reading(Need::host(&self.0.endpoint("eastmoney", "/")?, false)))
    }

    fn call(&self, arguments: Arguments, scope: &Scope) -> Result<Value, Fault> {
        match arguments.action {
            Action::StockQuote => Ok(json!(eastmoney::quote(&Symbol::parse(&arguments.symbol)?, &self.0, scope)?)),
        }
    }
}
