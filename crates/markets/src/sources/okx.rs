//! Candles and perpetual contracts from OKX. Decimals and times come as text, and lists start with the newest row.

use std::time::Duration;

use jineng_action::Fault;
use jineng_text::clip;
use serde_json::Value;

use crate::exchange::{CoinCandle, CoinPair, Interval, Perpetual, from_milliseconds};
use crate::fetcher::JsonFetcher;
use crate::service::{DataService, number_in};

/// OKX's host. It allows 20 requests for candles in two seconds.
pub const OKX: DataService = DataService {
    endpoint: "okx",
    name: "okx",
    min_interval: Duration::from_millis(120),
    cache_time: Duration::from_secs(10),
};
const UNKNOWN_INSTRUMENT: &str = "51001";

fn ask(fetcher: &JsonFetcher, path: &str, pair: &CoinPair, query: &[(&str, &str)]) -> Result<Vec<Value>, Fault> {
    fetcher.get(&OKX, &format!("/api/v5{path}"), query, |response| {
        let answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        match (answer["code"].as_str(), answer["data"].as_array()) {
            (Some("0"), Some(rows)) => Ok(rows.clone()),
            (Some(UNKNOWN_INSTRUMENT), _) => Err(pair.not_listed("okx")),
            (Some(_), _) => Err(Fault::failed(
                format!("okx refused the request: {}", clip(answer["msg"].as_str().unwrap_or_default(), 100)),
                "",
            )),
            (None, _) => response.success(OKX.name).and(Err(OKX.unexpected_response())),
        }
    })
}

/// Returns at least `count` finished candles if there are that many, oldest first.
pub(crate) fn candles(
    fetcher: &JsonFetcher,
    pair: &CoinPair,
    interval: Interval,
    count: usize,
) -> Result<Vec<CoinCandle>, Fault> {
    let instrument = pair.joined("-");
    let mut candles = Vec::<CoinCandle>::new();
    while candles.len() < count {
        let oldest = candles.last().map(|last| last.time.as_millisecond().to_string());
        let mut query = vec![("instId", instrument.as_str()), ("bar", interval.names().1), ("limit", "300")];
        query.extend(oldest.as_deref().map(|oldest| ("after", oldest)));
        let rows = ask(fetcher, "/market/history-candles", pair, &query)?;
        let page = rows.iter().filter(|row| row[8] != "0").map(CoinCandle::from_row).collect::<Option<Vec<_>>>();
        match page.ok_or_else(|| OKX.unexpected_response())? {
            page if page.is_empty() => break,
            page => candles.extend(page),
        }
    }
    candles.reverse();
    Ok(candles)
}

pub(crate) fn perpetual(fetcher: &JsonFetcher, pair: &CoinPair) -> Result<Perpetual, Fault> {
    let instrument = format!("{}-SWAP", pair.joined("-"));
    let first_row = |path: &str| {
        Ok::<_, Fault>(
            ask(fetcher, path, pair, &[("instType", "SWAP"), ("instId", &instrument)])?
                .into_iter()
                .next()
                .unwrap_or_default(),
        )
    };
    let funding = first_row("/public/funding-rate")?;
    // `fundingTime` is the coming payment, and `nextFundingTime` is the one after it.
    let hours = number_in(&funding["nextFundingTime"])
        .zip(number_in(&funding["fundingTime"]))
        .map(|(later, next)| (later - next) / 3.6e6);
    let (funding_rate, interval_hours) =
        number_in(&funding["fundingRate"]).zip(hours).ok_or_else(|| OKX.unexpected_response())?;
    Ok(Perpetual {
        funding_rate,
        interval_hours,
        next_funding: from_milliseconds(&funding["fundingTime"]),
        mark_price: number_in(&first_row("/public/mark-price")?["markPx"]),
        open_interest: number_in(&first_row("/public/open-interest")?["oiCcy"]),
        long_short_ratio: None,
    })
}
