//! Yahoo's chart service, for quotes and history.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use jineng_action::Fault;
use serde::Deserialize;

use crate::fetcher::JsonFetcher;
use crate::service::DataService;
use crate::stock::{Candle, Period, PriceHistory, Quote, no_price, nonzero, rounded, unknown_stock};
use crate::symbol::{Market, Symbol};

/// Yahoo's host for quotes and price history.
pub const YAHOO: DataService = DataService {
    endpoint: "yahoo",
    name: "yahoo",
    min_interval: Duration::from_millis(250),
    cache_time: Duration::from_secs(15),
};

#[derive(Deserialize)]
struct ChartResponse {
    chart: ChartResults,
}

#[derive(Deserialize)]
struct ChartResults {
    result: [YahooChart; 1],
}

#[derive(Deserialize)]
struct YahooChart {
    meta: ChartMeta,
    #[serde(default)]
    timestamp: Vec<i64>,
    indicators: Indicators,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChartMeta {
    short_name: Option<String>,
    regular_market_price: Option<f64>,
    regular_market_time: Option<i64>,
    gmtoffset: i32,
}

#[derive(Deserialize)]
struct Indicators {
    quote: [PriceColumns; 1],
}

/// One list for each field, with one entry for each day. A day without trading is null in every list.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PriceColumns {
    open: Vec<Option<f64>>,
    close: Vec<Option<f64>>,
    high: Vec<Option<f64>>,
    low: Vec<Option<f64>>,
    volume: Vec<Option<f64>>,
}

/// Returns Yahoo's ticker for a symbol.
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

pub(crate) fn history(fetcher: &JsonFetcher, ticker: &str, period: Period) -> Result<PriceHistory, Fault> {
    let chart = chart(fetcher, ticker, period)?;
    Ok(PriceHistory { klines: chart.candles(), name: chart.meta.short_name })
}

pub(crate) fn quote(fetcher: &JsonFetcher, ticker: &str) -> Result<Quote, Fault> {
    let chart = chart(fetcher, ticker, Period::Month)?;
    let meta = &chart.meta;
    let candles = chart.candles();
    let price = nonzero(meta.regular_market_price).ok_or_else(|| no_price(meta.short_name.as_deref(), ticker))?;
    let day = meta.regular_market_time.and_then(|time| chart.date(time)).ok_or_else(|| YAHOO.unexpected_response())?;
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

fn chart(fetcher: &JsonFetcher, ticker: &str, period: Period) -> Result<YahooChart, Fault> {
    let query = [("interval", "1d"), ("range", period.span().0)];
    fetcher.get(&YAHOO, &format!("/v8/finance/chart/{}", ticker.replace('^', "%5E")), &query, |response| {
        if response.status == 404 && response.text().contains("No data found") {
            return Err(unknown_stock("Yahoo", ticker));
        }
        let [chart] = YAHOO.parse::<ChartResponse>(response)?.chart.result;
        Ok(chart)
    })
}

impl YahooChart {
    fn date(&self, seconds: i64) -> Option<Date> {
        Some(Offset::from_seconds(self.meta.gmtoffset).ok()?.to_datetime(Timestamp::from_second(seconds).ok()?).date())
    }

    fn candles(&self) -> Vec<Candle> {
        let [columns] = &self.indicators.quote;
        let candle = |(at, &time): (usize, &i64)| {
            // Round the prices, because they have the rounding errors of single-precision floats.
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
    let candles = serde_json::from_str::<YahooChart>(chart)?.candles();
    assert_eq!(Vec::from_iter(candles.iter().map(|candle| candle.close)), [1.0, 3.0]);
    Ok(())
}
