//! Yahoo's chart service, for quotes and history.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use jineng_action::Fault;
use serde::Deserialize;

use crate::feed::{Feed, Service};
use crate::stock::{Candle, History, Period, Quote, no_price, nonzero, rounded, unknown};
use crate::symbol::{Market, Symbol};

/// Yahoo's host for quotes and price history.
pub const YAHOO: Service =
    Service { endpoint: "yahoo", name: "yahoo", pause: Duration::from_millis(250), fresh_for: Duration::from_secs(15) };

#[derive(Deserialize)]
struct Answer {
    chart: Results,
}

#[derive(Deserialize)]
struct Results {
    result: [Chart; 1],
}

#[derive(Deserialize)]
struct Chart {
    meta: Meta,
    #[serde(default)]
    timestamp: Vec<i64>,
    indicators: Indicators,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    short_name: Option<String>,
    regular_market_price: Option<f64>,
    regular_market_time: Option<i64>,
    gmtoffset: i32,
}

#[derive(Deserialize)]
struct Indicators {
    quote: [Columns; 1],
}

/// A day without trading is null in each.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Columns {
    open: Vec<Option<f64>>,
    close: Vec<Option<f64>>,
    high: Vec<Option<f64>>,
    low: Vec<Option<f64>>,
    volume: Vec<Option<f64>>,
}

pub(crate) fn ticker(symbol: &Symbol) -> String {
    let code = &symbol.code;
    match symbol.market {
        Market::Shanghai => format!("{code}.SS"),
        Market::Shenzhen => format!("{code}.SZ"),
        Market::Beijing => format!("{code}.BJ"),
        Market::HongKong => format!("{}.HK", code.strip_prefix('0').unwrap_or(code)),
        Market::UnitedStates => code.replace(['.', '_'], "-"),
    }
}

pub(crate) fn history(feed: &Feed, ticker: &str, period: Period) -> Result<History, Fault> {
    let chart = chart(feed, ticker, period)?;
    Ok(History { klines: chart.candles(), name: chart.meta.short_name })
}

pub(crate) fn quote(feed: &Feed, ticker: &str) -> Result<Quote, Fault> {
    let chart = chart(feed, ticker, Period::Month)?;
    let (meta, candles) = (&chart.meta, chart.candles());
    let price = nonzero(meta.regular_market_price).ok_or_else(|| no_price(meta.short_name.as_deref(), ticker))?;
    let day = meta.regular_market_time.and_then(|time| chart.date(time)).ok_or_else(|| YAHOO.changed())?;
    // `chartPreviousClose` is the close before the whole range, not yesterday's.
    let previous_close = candles.iter().rfind(|candle| candle.date < day).map(|candle| candle.close);
    let today = candles.iter().rfind(|candle| candle.date == day);
    Ok(Quote {
        name: meta.short_name.clone(),
        price,
        change: previous_close.map(|close| rounded(price - close, 4)),
        change_pct: previous_close.map(|close| rounded((price / close - 1.0) * 100.0, 2)),
        open: today.and_then(|today| today.open),
        high: today.and_then(|today| today.high),
        low: today.and_then(|today| today.low),
        volume: today.and_then(|today| today.volume),
        previous_close,
        time: meta.regular_market_time.and_then(|time| Timestamp::from_second(time).ok()),
        ..Quote::default()
    })
}

fn chart(feed: &Feed, ticker: &str, period: Period) -> Result<Chart, Fault> {
    let query = [("interval", "1d"), ("range", period.span().0)];
    feed.get(&YAHOO, &format!("/v8/finance/chart/{}", ticker.replace('^', "%5E")), &query, |response| {
        if response.status == 404 && response.text().contains("No data found") {
            return Err(unknown("Yahoo", ticker));
        }
        let [chart] = YAHOO.parse::<Answer>(response)?.chart.result;
        Ok(chart)
    })
}

impl Chart {
    fn date(&self, seconds: i64) -> Option<Date> {
        Some(Offset::from_seconds(self.meta.gmtoffset).ok()?.to_datetime(Timestamp::from_second(seconds).ok()?).date())
    }

    fn candles(&self) -> Vec<Candle> {
        let [columns] = &self.indicators.quote;
        let candle = |(at, &time): (usize, &i64)| {
            // Prices come with the noise of single precision.
            let price = |column: &[Option<f64>]| nonzero(*column.get(at)?).map(|price| rounded(price, 4));
            Some(Candle {
                date: self.date(time)?,
                open: price(&columns.open),
                close: price(&columns.close)?,
                high: price(&columns.high),
                low: price(&columns.low),
                volume: columns.volume.get(at).copied().flatten(),
            })
        };
        // While the market is open, the day may come twice, and the later row is the live one.
        let by_day: BTreeMap<Date, Candle> =
            self.timestamp.iter().enumerate().filter_map(candle).map(|candle| (candle.date, candle)).collect();
        by_day.into_values().collect()
    }
}

#[test]
fn a_day_that_comes_twice_is_one_candle() -> serde_json::Result<()> {
    let chart = r#"{"meta": {"gmtoffset": 0}, "timestamp": [0, 86400, 90000], "indicators": {"quote": [{"close": [1, 2, 3]}]}}"#;
    let candles = serde_json::from_str::<Chart>(chart)?.candles();
    assert_eq!(Vec::from_iter(candles.iter().map(|candle| candle.close)), [1.0, 3.0]);
    Ok(())
}
