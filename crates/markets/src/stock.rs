//! Stock data in one format for all sources. A value that a source does not give is null, never zero.

use jiff::Timestamp;
use jiff::civil::Date;
use jineng_action::Fault;
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::symbol::Symbol;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Quote {
    pub name: Option<String>,
    pub price: f64,
    pub change: Option<f64>,
    pub change_pct: Option<f64>,
    pub open: Option<f64>,
    pub high: Option<f64>,
    pub low: Option<f64>,
    pub previous_close: Option<f64>,
    /// The number of shares traded.
    pub volume: Option<f64>,
    pub amount: Option<f64>,
    pub pe_ratio: Option<f64>,
    pub pb_ratio: Option<f64>,
    pub market_cap: Option<f64>,
    /// The time of the last trade.
    pub time: Option<Timestamp>,
    /// Whether the market has yet to open today, so that the price is the previous close.
    pub before_open: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct PriceHistory {
    pub name: Option<String>,
    /// One candle for each trading day, oldest first.
    pub klines: Vec<Candle>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Candle {
    pub date: Date,
    pub open: Option<f64>,
    pub close: f64,
    pub high: Option<f64>,
    pub low: Option<f64>,
    /// The number of shares traded.
    pub volume: Option<f64>,
}

// How far back a price history goes.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub enum Period {
    #[serde(rename = "1d")]
    Day,
    #[serde(rename = "5d")]
    Week,
    #[default]
    #[serde(rename = "1mo")]
    Month,
    #[serde(rename = "3mo")]
    Quarter,
    #[serde(rename = "6mo")]
    HalfYear,
    #[serde(rename = "1y")]
    Year,
    #[serde(rename = "2y")]
    TwoYears,
    #[serde(rename = "5y")]
    FiveYears,
}

impl Period {
    /// Returns the period's length in calendar days.
    pub fn days(self) -> u32 {
        (self.span().1 as u32 * 365).div_ceil(248)
    }

    /// Returns Yahoo's name for the period, and its length in trading days.
    pub(crate) fn span(self) -> (&'static str, usize) {
        match self {
            Self::Day => ("1d", 1),
            Self::Week => ("5d", 5),
            Self::Month => ("1mo", 22),
            Self::Quarter => ("3mo", 63),
            Self::HalfYear => ("6mo", 124),
            Self::Year => ("1y", 248),
            Self::TwoYears => ("2y", 496),
            Self::FiveYears => ("5y", 1_240),
        }
    }
}

impl Candle {
    /// Reads a row of eastmoney or Tencent, in which the close comes before the high and the low.
    pub fn from_cells(cells: &[&str], lot_size: f64) -> Option<Self> {
        let number = |at: usize| cells.get(at)?.parse::<f64>().ok();
        let volume = number(5).map(|volume| volume * lot_size);
        Some(Self {
            date: cells.first()?.parse().ok()?,
            open: number(1),
            close: number(2)?,
            high: number(3),
            low: number(4),
            volume,
        })
    }
}

impl Quote {
    /// Returns the quote of a stock that has no opening price, if the reason is that its market has yet to open. The
    /// sources clear the day's figures some time before that.
    pub fn before_open(
        symbol: &Symbol,
        name: Option<&str>,
        previous_close: Option<f64>,
        now: Timestamp,
    ) -> Option<Self> {
        // Every market here opens at 09:30, and the first quotes take a minute or two.
        let is_early = now.to_zoned_datetime(symbol.time_zone()).time() < jiff::civil::time(9, 32, 0, 0);
        let price = nonzero(previous_close).filter(|_| is_early)?;
        Some(Self { name: name.map(Into::into), price, previous_close, before_open: true, ..Self::default() })
    }

    /// Returns the quote as JSON, with its date in the exchange's time zone. `stale` is true if that date is before
    /// today, such as when the market is closed.
    pub fn into_json(self, symbol: &Symbol) -> Value {
        let day = |time: Timestamp| time.to_zoned_datetime(symbol.time_zone()).date();
        let mut quote = json!(self);
        let date = self.time.map(day);
        quote["symbol"] = symbol.to_string().into();
        quote["change_percent"] = json!(self.change_pct);
        quote["currency"] = symbol.currency().into();
        quote["date"] = json!(date);
        quote["stale"] = json!(date.map(|date| date < day(Timestamp::now())).or(self.before_open.then_some(true)));
        quote
    }
}

pub(crate) fn unknown_stock(source: &str, symbol: &str) -> Fault {
    Fault::new(
        ErrorCode::UnknownSymbol,
        format!("{source} has no stock `{symbol}`"),
        "check the code, or find it with stock_search",
    )
}

pub(crate) fn no_price(name: Option<&str>, symbol: &str) -> Fault {
    let message = format!("{} ({symbol}) has no price now", name.unwrap_or("the stock"));
    Fault::new(ErrorCode::NoPrice, message, "it is suspended or delisted, or has not traded yet today")
}

/// Turns 0 into `None`, because the sources write 0 where they have no price or ratio.
pub(crate) fn nonzero(value: Option<f64>) -> Option<f64> {
    value.filter(|value| *value != 0.0 && value.is_finite())
}

pub(crate) fn rounded(value: f64, places: i32) -> f64 {
    (value * 10_f64.powi(places)).round() / 10_f64.powi(places)
}

/// Returns whether a value is within the bounds that are given. An unknown value fails if there is any bound.
pub(crate) fn within(value: Option<f64>, least: Option<f64>, most: Option<f64>) -> bool {
    least.is_none_or(|least| value.is_some_and(|value| value >= least))
        && most.is_none_or(|most| value.is_some_and(|value| value <= most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn before_the_open_a_stock_has_its_previous_close_and_no_change_and_later_it_counts_as_suspended() {
        let symbol = Symbol::parse("600519").unwrap();
        let quote = |now: &str| Quote::before_open(&symbol, None, Some(1_600.0), now.parse().unwrap());
        let early = quote("2026-03-02T09:10+08").unwrap().into_json(&symbol);
        assert_eq!(
            [&early["price"], &early["change_pct"], &early["stale"]],
            [&json!(1_600.0), &Value::Null, &json!(true)]
        );
        assert!(quote("2026-03-02T10:00+08").is_none());
    }
}
