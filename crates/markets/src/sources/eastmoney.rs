//! Quotes, price history, search and indexes from eastmoney. Its fields have numbered names such as `f43`, and it
//! writes `-` for a missing value.

use std::time::Duration;

use jiff::Timestamp;
use jineng_action::Fault;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fetcher::JsonFetcher;
use crate::service::DataService;
use crate::stock::{Candle, Period, PriceHistory, Quote, no_price, nonzero, unknown_stock};
use crate::symbol::{Market, Symbol};

/// The host for quotes, indexes and sorted lists.
pub const QUOTES: DataService = DataService {
    endpoint: "eastmoney",
    name: "eastmoney",
    min_interval: Duration::from_millis(200),
    cache_time: Duration::from_secs(5),
};
/// The host for price history.
pub const HISTORY: DataService =
    DataService { endpoint: "eastmoney_history", cache_time: Duration::from_secs(60), ..QUOTES };
/// The host for searches by name.
pub const SEARCH: DataService =
    DataService { endpoint: "eastmoney_search", cache_time: Duration::from_secs(3_600), ..QUOTES };
/// A second host for those searches. The first gives some addresses a reply with no stocks.
const SEARCH_FALLBACK: DataService = DataService { endpoint: "eastmoney_search_fallback", ..SEARCH };
/// The host for quotes, when a long list is read page by page. Reading faster gets an address banned.
pub(crate) const LISTS: DataService = DataService { min_interval: Duration::from_millis(750), ..QUOTES };
/// The host for futures.
pub const FUTURES: DataService = DataService { endpoint: "eastmoney_futures", ..QUOTES };
/// A constant that eastmoney's own pages send with a search.
const SEARCH_TOKEN: &str = "D43BF722C8E33BDC906FB84D85E326E8";
const HISTORY_PATH: &str = "/api/qt/stock/kline/get";
const HISTORY_QUERY: [(&str, &str); 5] = [
    ("fields1", "f1,f2,f3"),
    ("fields2", "f51,f52,f53,f54,f55,f56"),
    ("klt", "101"),
    ("fqt", "1"),
    ("end", "20500101"),
];

/// One result of a search.
#[derive(Debug, Serialize)]
pub struct ListedStock {
    /// The exchange and the code.
    pub symbol: Symbol,
    /// The name under which it is listed.
    pub name: String,
    /// The type of security, such as 沪A (a Shanghai A-share) or 指数 (an index).
    pub kind: Option<String>,
}

/// Returns the `data` field of a response. It is null if the service does not know what was asked for.
pub(crate) fn data(
    fetcher: &JsonFetcher,
    service: &DataService,
    path: &str,
    query: &[(&str, &str)],
) -> Result<Value, Fault> {
    // Without `fltt=2`, numbers come as scaled integers.
    fetcher.get(service, path, &[query, &[("fltt", "2"), ("invt", "2")]].concat(), |response| {
        let mut answer: Value = service.parse(response)?;
        let is_answer = matches!(answer["rc"].as_i64(), Some(0 | 100));
        answer.get_mut("data").filter(|_| is_answer).map(Value::take).ok_or_else(|| service.unexpected_response())
    })
}

/// Returns the `data` for one symbol, trying each exchange on which it may be listed.
fn data_for_symbol(
    fetcher: &JsonFetcher,
    service: &DataService,
    path: &str,
    symbol: &Symbol,
    query: &[(&str, &str)],
) -> Result<Value, Fault> {
    let markets: &[u8] = match symbol.market {
        Market::Shanghai => &[1],
        Market::Shenzhen | Market::Beijing => &[0],
        Market::HongKong => &[116],
        // A ticker does not say whether it is on Nasdaq, NYSE or NYSE American.
        Market::UnitedStates => &[105, 106, 107],
    };
    for market in markets {
        let id = format!("{market}.{}", symbol.code.replace(['.', '-'], "_"));
        match data(fetcher, service, path, &[&[("secid", id.as_str())], query].concat())? {
            Value::Null => {}
            data => return Ok(data),
        }
    }
    Err(unknown_stock("eastmoney", &symbol.code))
}

pub(crate) fn quote(fetcher: &JsonFetcher, symbol: &Symbol) -> Result<Quote, Fault> {
    let fields = [("fields", "f43,f44,f45,f46,f47,f48,f57,f58,f60,f86,f116,f162,f164,f167,f169,f170")];
    let data = data_for_symbol(fetcher, &QUOTES, "/api/qt/stock/get", symbol, &fields)?;
    let number = |field: &str| data[field].as_f64();
    let name = data["f58"].as_str();
    if !(data["f43"].is_number() || data["f43"] == "-") {
        return Err(QUOTES.unexpected_response());
    }
    if nonzero(number("f46")).is_none()
        && let Some(quote) = Quote::before_open(symbol, name, number("f60"), Timestamp::now())
    {
        return Ok(quote);
    }
    Ok(Quote {
        name: name.map(Into::into),
        price: nonzero(number("f43")).ok_or_else(|| no_price(name, &symbol.code))?,
        change: number("f169"),
        change_pct: number("f170"),
        open: nonzero(number("f46")),
        high: nonzero(number("f44")),
        low: nonzero(number("f45")),
        previous_close: nonzero(number("f60")),
        volume: number("f47").map(|volume| volume * symbol.lot_size()),
        amount: number("f48"),
        // Use the trailing ratio, as Tencent does. If there is none, use the annualised one.
        pe_ratio: nonzero(number("f164")).or(nonzero(number("f162"))),
        pb_ratio: nonzero(number("f167")),
        market_cap: nonzero(number("f116")),
        time: time(&data["f86"]),
        before_open: false,
    })
}

/// Returns daily candles. Earlier prices are adjusted for splits and dividends, and the last close is the real price.
pub(crate) fn history(fetcher: &JsonFetcher, symbol: &Symbol, period: Period) -> Result<PriceHistory, Fault> {
    let days = period.span().1.to_string();
    let data =
        data_for_symbol(fetcher, &HISTORY, HISTORY_PATH, symbol, &[&HISTORY_QUERY[..], &[("lmt", &days)]].concat())?;
    Ok(PriceHistory { name: data["name"].as_str().map(Into::into), klines: candles(&data, symbol.lot_size())? })
}

/// Returns the daily candles of a futures contract, whose id is like `113.rb2610`. Their volume is in lots.
pub(crate) fn futures_history(fetcher: &JsonFetcher, id: &str, period: Period) -> Result<Vec<Candle>, Fault> {
    let days = period.span().1.to_string();
    let candles = candles(
        &data(fetcher, &HISTORY, HISTORY_PATH, &[&HISTORY_QUERY[..], &[("lmt", &days), ("secid", id)]].concat())?,
        1.0,
    )?;
    if candles.is_empty() { Err(HISTORY.unexpected_response()) } else { Ok(candles) }
}

fn candles(data: &Value, lot_size: f64) -> Result<Vec<Candle>, Fault> {
    let candle = |row: &Value| Candle::from_cells(&Vec::from_iter(row.as_str()?.split(',')), lot_size);
    data["klines"]
        .as_array()
        .and_then(|rows| rows.iter().map(candle).collect())
        .ok_or_else(|| HISTORY.unexpected_response())
}

/// Searches the listings of mainland China, Hong Kong and the US by name, code or pinyin.
pub fn search(fetcher: &JsonFetcher, text: &str) -> Result<Vec<ListedStock>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct SearchResponse {
        quotation_code_table: SearchTable,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct SearchTable {
        #[serde(deserialize_with = "Option::deserialize")]
        data: Option<Vec<SearchRow>>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct SearchRow {
        code: String,
        name: String,
        mkt_num: String,
        security_type_name: Option<String>,
    }
    let query = [("input", text), ("type", "14"), ("count", "20"), ("token", SEARCH_TOKEN)];
    let ask = |service| fetcher.json::<SearchResponse>(service, "/api/suggest/get", &query);
    let answer =
        fetcher.first_available(&[(&SEARCH, &|| ask(&SEARCH)), (&SEARCH_FALLBACK, &|| ask(&SEARCH_FALLBACK))])?;
    let listing = |row: SearchRow| {
        Some(ListedStock {
            symbol: symbol(row.mkt_num.parse().ok()?, &row.code)?,
            name: row.name,
            kind: row.security_type_name,
        })
    };
    Ok(answer.quotation_code_table.data.into_iter().flatten().filter_map(listing).collect())
}

/// Returns the id and the quote of each index in `ids` for which the service has a price.
pub(crate) fn indexes(fetcher: &JsonFetcher, ids: &[&str]) -> Result<Vec<(String, Quote)>, Fault> {
    let query = [("secids", &*ids.join(",")), ("np", "1"), ("fields", "f2,f3,f4,f12,f13,f124")];
    let data = data(fetcher, &QUOTES, "/api/qt/ulist.np/get", &query)?;
    let read = |row: &Value| {
        let quote = Quote {
            price: nonzero(row["f2"].as_f64())?,
            change_pct: row["f3"].as_f64(),
            change: row["f4"].as_f64(),
            time: time(&row["f124"]),
            ..Quote::default()
        };
        Some((format!("{}.{}", row["f13"], row["f12"].as_str()?), quote))
    };
    let quotes: Vec<_> = data["diff"].as_array().into_iter().flatten().filter_map(read).collect();
    if quotes.is_empty() { Err(QUOTES.unexpected_response()) } else { Ok(quotes) }
}

/// Returns the symbol for eastmoney's market number and a code, or `None` if that market is not supported.
pub(crate) fn symbol(market: u64, code: &str) -> Option<Symbol> {
    let market = match market {
        1 => Market::Shanghai,
        0 if Symbol::parse(code).is_ok_and(|guess| guess.market == Market::Beijing) => Market::Beijing,
        0 => Market::Shenzhen,
        116 | 128 => Market::HongKong,
        105..=107 => Market::UnitedStates,
        _ => return None,
    };
    Some(Symbol { market, code: code.replace('_', ".") })
}

fn time(seconds: &Value) -> Option<Timestamp> {
    Timestamp::from_second(seconds.as_i64().filter(|seconds| *seconds > 0)?).ok()
}
