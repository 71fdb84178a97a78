//! Candles and perpetual contracts from Binance. Decimals come as text, and times in milliseconds.

use std::time::Duration;

use jineng_action::Fault;
use jineng_text::clip;
use serde_json::Value;

use crate::exchange::{CoinCandle, CoinPair, Interval, Perpetual, from_milliseconds};
use crate::fetcher::JsonFetcher;
use crate::service::{DataService, number_in};

/// The host for spot markets.
pub const SPOT: DataService = DataService {
    endpoint: "binance",
    name: "binance",
    min_interval: Duration::from_millis(100),
    cache_time: Duration::from_secs(30),
};
/// The host for perpetual contracts.
pub const FUTURES: DataService =
    DataService { endpoint: "binance_futures", cache_time: Duration::from_secs(10), ..SPOT };
const UNKNOWN_SYMBOL: i64 = -1_121;
const PAGE: usize = 1_000;

fn ask(
    fetcher: &JsonFetcher,
    service: &DataService,
    path: &str,
    pair: &CoinPair,
    query: &[(&str, &str)],
) -> Result<Value, Fault> {
    fetcher.get(service, path, query, |response| {
        let error: Value = if response.status.is_success() {
            Value::Null
        } else {
            serde_json::from_slice(&response.body).unwrap_or_default()
        };
        match error["msg"].as_str() {
            _ if error["code"] == UNKNOWN_SYMBOL => Err(pair.not_listed("binance")),
            Some(message) => {
                Err(Fault::failed(format!("binance answered {}: {}", response.status, clip(message, 100)), ""))
            }
            None => service.parse(response),
        }
    })
}

/// Returns up to `count` finished candles, oldest first.
pub(crate) fn candles(
    fetcher: &JsonFetcher,
    pair: &CoinPair,
    interval: Interval,
    count: usize,
) -> Result<Vec<CoinCandle>, Fault> {
    let mut candles = Vec::<CoinCandle>::new();
    let now = jiff::Timestamp::now();
    loop {
        let symbol = pair.joined("");
        let limit = PAGE.min(count - candles.len() + 1).to_string();
        let end = candles.first().map(|first| (first.time.as_millisecond() - 1).to_string());
        let mut query = vec![("symbol", symbol.as_str()), ("interval", interval.names().0), ("limit", &limit)];
        query.extend(end.as_deref().map(|end| ("endTime", end)));
        let answer = ask(fetcher, &SPOT, "/api/v3/klines", pair, &query)?;
        let rows = answer.as_array().ok_or_else(|| SPOT.unexpected_response())?;
        let finished = rows.iter().filter(|row| from_milliseconds(&row[6]).is_none_or(|close| close < now));
        let page =
            finished.map(CoinCandle::from_row).collect::<Option<Vec<_>>>().ok_or_else(|| SPOT.unexpected_response())?;
        let is_last = page.is_empty() || rows.len().to_string() != limit;
        candles.splice(..0, page);
        if is_last || candles.len() >= count {
            return Ok(candles);
        }
    }
}

pub(crate) fn perpetual(fetcher: &JsonFetcher, pair: &CoinPair) -> Result<Perpetual, Fault> {
    let symbol = pair.joined("");
    let ask = |path: &str, more: &[(&str, &str)]| {
        ask(fetcher, &FUTURES, path, pair, &[&[("symbol", symbol.as_str())], more].concat())
    };
    let index = ask("/fapi/v1/premiumIndex", &[])?;
    // Only the contracts whose interval or limits were changed are listed. The others pay every eight hours.
    let changed: Vec<Value> = fetcher.json(&FUTURES, "/fapi/v1/fundingInfo", &[])?;
    let hours = changed
        .iter()
        .find(|row| row["symbol"] == *symbol)
        .map_or(Some(8.0), |row| number_in(&row["fundingIntervalHours"]));
    let ratio =
        ask("/futures/data/globalLongShortAccountRatio", &[("period", "1h"), ("limit", "1")]).unwrap_or_default();
    let (funding_rate, interval_hours) =
        number_in(&index["lastFundingRate"]).zip(hours).ok_or_else(|| FUTURES.unexpected_response())?;
    Ok(Perpetual {
        funding_rate,
        interval_hours,
        next_funding: from_milliseconds(&index["nextFundingTime"]),
        mark_price: number_in(&index["markPrice"]),
        open_interest: number_in(&ask("/fapi/v1/openInterest", &[])?["openInterest"]),
        long_short_ratio: number_in(&ratio[0]["longShortRatio"]),
    })
}
