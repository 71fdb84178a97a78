//! The prices of coins from CoinGecko, in US dollars unless another currency is named.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use jineng_action::Fault;
use jineng_text::{ErrorCode, clip};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// CoinGecko's host. Its free plan allows 30 requests a minute.
pub const COINGECKO: DataService = DataService {
    endpoint: "coingecko",
    name: "coingecko",
    min_interval: Duration::from_secs(2),
    cache_time: Duration::from_secs(60),
};
/// The same host, for searches by name. Their results rarely change and each counts towards the rate limit, so they are
/// cached for longer.
pub(super) const NAME_SEARCH: DataService = DataService { cache_time: Duration::from_secs(3_600), ..COINGECKO };
/// Anyone can give a coin the ticker BTC. If several coins match a name, the only one within this rank by market cap is
/// taken to be the one that is meant.
const MAX_WELL_KNOWN_RANK: u32 = 200;

#[derive(Debug, Deserialize, Serialize)]
struct Coin {
    id: String,
    symbol: String,
    name: String,
    #[serde(rename(deserialize = "current_price"), deserialize_with = "Option::deserialize")]
    price: Option<f64>,
    #[serde(rename(deserialize = "price_change_percentage_24h"))]
    change_pct_24h: Option<f64>,
    market_cap: Option<f64>,
    #[serde(rename(deserialize = "market_cap_rank"))]
    rank: Option<u32>,
    #[serde(rename(deserialize = "total_volume"))]
    volume_24h: Option<f64>,
    circulating_supply: Option<f64>,
    max_supply: Option<f64>,
    #[serde(rename(deserialize = "ath"))]
    all_time_high: Option<f64>,
    #[serde(rename(deserialize = "last_updated"))]
    time: Option<String>,
}

#[derive(Deserialize)]
struct CoinMatch {
    id: String,
    symbol: String,
    name: String,
    market_cap_rank: Option<u32>,
}

/// Returns the price and market figures of the coin that has this id, name or ticker.
pub fn price(fetcher: &JsonFetcher, written: &str, currency: &str) -> Result<Value, Fault> {
    let id = resolve(fetcher, written)?;
    let coin = coins(fetcher, &[("vs_currency", currency), ("ids", &id)])?
        .into_iter()
        .find(|coin| coin.id == id && coin.price.is_some());
    let mut coin = json!(coin.ok_or_else(|| Fault::new(
        ErrorCode::NoPrice,
        format!("CoinGecko has no price for `{id}`"),
        "it may no longer trade"
    ))?);
    coin["currency"] = currency.to_uppercase().into();
    Ok(coin)
}

/// Returns the `limit` largest coins by market cap.
pub fn markets(fetcher: &JsonFetcher, currency: &str, limit: usize) -> Result<Value, Fault> {
    let coins =
        coins(fetcher, &[("vs_currency", currency), ("order", "market_cap_desc"), ("per_page", &limit.to_string())])?;
    if coins.is_empty() {
        return Err(COINGECKO.unexpected_response());
    }
    Ok(json!({"coins": coins, "currency": currency.to_uppercase()}))
}

/// Returns a coin's daily prices for the last `days` days.
pub fn history(fetcher: &JsonFetcher, written: &str, currency: &str, days: u16) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct CoinHistory {
        prices: Vec<(f64, Option<f64>)>,
    }
    let id = resolve(fetcher, written)?;
    let span = days.to_string();
    let query = [("vs_currency", currency), ("days", &span), ("interval", "daily")];
    let chart: CoinHistory = fetcher.json(&COINGECKO, &format!("/api/v3/coins/{id}/market_chart"), &query)?;
    let point = |(time, price): (f64, Option<f64>)| {
        Some(json!({"time": Timestamp::from_second(time as i64 / 1_000).ok()?, "price": price?}))
    };
    let prices: Vec<Value> = chart.prices.into_iter().filter_map(point).collect();
    if prices.is_empty() {
        return Err(Fault::new(
            ErrorCode::NoPrice,
            format!("CoinGecko has no prices for `{id}` in those days"),
            "try more days",
        ));
    }
    Ok(json!({"id": id, "currency": currency.to_uppercase(), "prices": prices}))
}

/// Returns the price in dollars of each coin that has one, by its id.
pub(crate) fn dollar_prices(fetcher: &JsonFetcher, ids: &BTreeSet<&str>) -> Result<HashMap<String, f64>, Fault> {
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let coins = coins(fetcher, &[("vs_currency", "usd"), ("ids", &Vec::from_iter(ids.iter().copied()).join(","))])?;
    Ok(coins.into_iter().filter_map(|coin| Some((coin.id, coin.price?))).collect())
}

fn coins(fetcher: &JsonFetcher, query: &[(&str, &str)]) -> Result<Vec<Coin>, Fault> {
    let mut coins: Vec<Coin> = fetcher.json(&COINGECKO, "/api/v3/coins/markets", query)?;
    for coin in &mut coins {
        coin.market_cap = crate::stock::nonzero(coin.market_cap);
    }
    Ok(coins)
}

/// Returns the id of the coin that has this id, name or ticker.
fn resolve(fetcher: &JsonFetcher, written: &str) -> Result<String, Fault> {
    #[derive(Deserialize)]
    struct CoinSearch {
        coins: Vec<CoinMatch>,
    }
    let name = written.trim();
    let shown = clip(name, 40);
    let mut hits = fetcher.json::<CoinSearch>(&NAME_SEARCH, "/api/v3/search", &[("query", name)])?.coins;
    // An id becomes part of a URL's path, so it must not contain special characters.
    hits.retain(|hit| hit.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
    let describe = |hits: &[CoinMatch]| {
        Vec::from_iter(hits.iter().take(6).map(|hit| format!("{} (id {})", hit.name, hit.id))).join(", ")
    };
    let near = if hits.is_empty() {
        "give its ticker or English name".into()
    } else {
        format!("the nearest are {}", describe(&hits))
    };
    hits.retain(|hit| [&hit.id, &hit.symbol, &hit.name].iter().any(|known| known.eq_ignore_ascii_case(name)));
    let well_known: Vec<&CoinMatch> =
        hits.iter().filter(|hit| hit.market_cap_rank.is_some_and(|rank| rank <= MAX_WELL_KNOWN_RANK)).collect();
    match (&hits[..], &well_known[..], hits.iter().find(|hit| hit.id == name)) {
        ([], ..) => Err(Fault::new(ErrorCode::UnknownSymbol, format!("CoinGecko has no coin `{shown}`"), near)),
        ([hit], ..) | (_, &[hit], _) | (.., Some(hit)) => Ok(hit.id.clone()),
        _ => Err(Fault::new(
            ErrorCode::AmbiguousSymbol,
            format!("`{shown}` may be {}", describe(&hits)),
            "give the id of the one that you mean",
        )),
    }
}
