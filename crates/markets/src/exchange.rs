//! The data of crypto exchanges, in one format for all of them.

use jiff::Timestamp;
use jineng_action::Fault;
use jineng_text::clip;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::service::number_in;

const QUOTE_CURRENCIES: [&str; 2] = ["USDT", "USDC"];

/// A coin, and the currency that it is traded against.
pub(crate) struct CoinPair {
    base: String,
    quote: String,
}

// The length of one candle.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub enum Interval {
    #[serde(rename = "1h")]
    Hour,
    #[serde(rename = "4h")]
    FourHours,
    #[default]
    #[serde(rename = "1d")]
    Day,
    #[serde(rename = "1w")]
    Week,
}

/// A finished candle.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct CoinCandle {
    /// When it opened.
    pub time: Timestamp,
    pub open: f64,
    pub close: f64,
}

pub(crate) struct Perpetual {
    /// The share of a position that longs pay to shorts at the next funding.
    pub funding_rate: f64,
    pub interval_hours: f64,
    pub next_funding: Option<Timestamp>,
    pub mark_price: Option<f64>,
    /// The open contracts, in coins.
    pub open_interest: Option<f64>,
    pub long_short_ratio: Option<f64>,
}

impl CoinPair {
    /// Reads `BTC`, `BTCUSDT`, `eth/btc` or `BTC-USDT-SWAP`. A coin alone is traded against USDT.
    pub fn parse(written: &str) -> Result<Self, Fault> {
        let text = written.trim().to_uppercase();
        let text = text.trim_end_matches("-SWAP");
        let joined = || {
            QUOTE_CURRENCIES
                .iter()
                .find_map(|quote| Some((text.strip_suffix(quote).filter(|base| !base.is_empty())?, *quote)))
        };
        let (base, quote) = text.split_once(['/', '-']).or_else(joined).unwrap_or((text, QUOTE_CURRENCIES[0]));
        let base = match base {
            "BITCOIN" | "比特币" => "BTC",
            "ETHEREUM" | "以太坊" => "ETH",
            other => other,
        };
        if ![base, quote]
            .iter()
            .all(|part| (1..=20).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Err(Fault::invalid(
                format!("`{}` is not a coin's ticker", clip(written, 40)),
                "write it as BTC or ETH/USDT",
            ));
        }
        Ok(Self { base: base.into(), quote: quote.into() })
    }

    pub fn joined(&self, separator: &str) -> String {
        format!("{}{separator}{}", self.base, self.quote)
    }

    /// Returns the failure of an exchange that lacks this pair. Another exchange may have it.
    pub fn not_listed(&self, exchange: &str) -> Fault {
        Fault::failed(format!("{exchange} does not list {}", self.joined("/")), "")
    }
}

impl Interval {
    /// Returns the interval's name at Binance and at OKX, whose plain days and weeks start in Hong Kong time.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Hour => ("1h", "1H"),
            Self::FourHours => ("4h", "4H"),
            Self::Day => ("1d", "1Dutc"),
            Self::Week => ("1w", "1Wutc"),
        }
    }

    pub(crate) fn hours(self) -> i64 {
        match self {
            Self::Hour => 1,
            Self::FourHours => 4,
            Self::Day => 24,
            Self::Week => 168,
        }
    }
}

impl CoinCandle {
    /// Reads a row that starts with the time, the open, the high, the low and the close.
    pub fn from_row(row: &Value) -> Option<Self> {
        let price = |at: usize| number_in(&row[at]).filter(|price| *price > 0.0);
        Some(Self { time: from_milliseconds(&row[0])?, open: price(1)?, close: price(4)? })
    }
}

pub(crate) fn from_milliseconds(value: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(number_in(value).filter(|time| *time > 0.0)? as i64).ok()
}
