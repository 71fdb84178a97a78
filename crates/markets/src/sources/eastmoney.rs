//! eastmoney: quotes, history, search and indexes. It names a value by a number, and writes `-` for a missing one.

use std::time::Duration;

use jiff::Timestamp;
use jineng_action::Fault;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::feed::{Feed, Service};
use crate::stock::{Candle, History, Period, Quote, no_price, nonzero, unknown};
use crate::symbol::{Market, Symbol};

/// The host for quotes, indexes and sorted lists.
pub const QUOTES: Service = Service {
    endpoint: "eastmoney",
    name: "eastmoney",
    pause: Duration::from_millis(200),
    fresh_for: Duration::from_secs(5),
};
/// The host for price history.
pub const HISTORY: Service = Service { endpoint: "eastmoney_history", fresh_for: Duration::from_secs(60), ..QUOTES };
/// The host for searches by name.
pub const SEARCH: Service = Service { endpoint: "eastmoney_search", fresh_for: Duration::from_secs(3_600), ..QUOTES };

/// One result of a search.
#[derive(Debug, Serialize)]
pub struct Listing {
    /// The exchange and the code.
    pub symbol: Symbol,
    /// The name under which it is listed.
    pub name: String,
    /// Such as 沪A or 指数.
    pub kind: Option<String>,
}

/// The answer's `data`, which is null for what the service does not know.
pub(crate) fn data(feed: &Feed, service: &Service, path: &str, query: &[(&str, &str)]) -> Result<Value, Fault> {
    // Without `fltt=2`, numbers come as scaled integers.
    feed.get(service, path, &[query, &[("fltt", "2"), ("invt", "2")]].concat(), |response| {
        let mut answer: Value = service.parse(response)?;
        let is_answer = matches!(answer["rc"].as_i64(), Some(0 | 100));
        answer.get_mut("data").filter(|_| is_answer).map(Value::take).ok_or_else(|| service.changed())
    })
}

fn data_of(
    feed: &Feed,
    service: &Service,
    path: &str,
    symbol: &Symbol,
    query: &[(&str, &str)],
) -> Result<Value, Fault> {
    let markets: &[u8] = match symbol.market {
        Market::Shanghai => &[1],
        Market::Shenzhen | Market::Beijing => &[0],
        Market::HongKong => &[116],
        // Nasdaq, NYSE and NYSE American: a ticker does not say which.
        Market::UnitedStates => &[105, 106, 107],
    };
    for market in markets {
        let id = format!("{market}.{}", symbol.code.replace(['.', '-'], "_"));
        match data(feed, service, path, &[&[("secid", id.as_str())], query].concat())? {
            Value::Null => {}
            data => return Ok(data),
        }
    }
    Err(unknown("eastmoney", &symbol.code))
}

pub(crate) fn quote(feed: &Feed, symbol: &Symbol) -> Result<Quote, Fault> {
    let fields = [("fields", "f43,f44,f45,f46,f47,f48,f57,f58,f60,f86,f116,f162,f164,f167,f169,f170")];
    let data = data_of(feed, &QUOTES, "/api/qt/stock/get", symbol, &fields)?;
    let (number, name) = (|field: &str| data[field].as_f64(), data["f58"].as_str());
    if !(data["f43"].is_number() || data["f43"] == "-") {
        return Err(QUOTES.changed());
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
        volume: number("f47").map(|volume| volume * symbol.lot()),
        amount: number("f48"),
        // Trailing, as Tencent gives it. The annualised one stands in where there is none.
        pe_ratio: nonzero(number("f164")).or(nonzero(number("f162"))),
        pb_ratio: nonzero(number("f167")),
        market_cap: nonzero(number("f116")),
        time: time(&data["f86"]),
    })
}

/// Adjusted for splits and dividends, so that the last close is the price as traded.
pub(crate) fn history(feed: &Feed, symbol: &Symbol, period: Period) -> Result<History, Fault> {
    let days = period.span().1.to_string();
    let query = [
        ("fields1", "f1,f2,f3"),
        ("fields2", "f51,f52,f53,f54,f55,f56"),
        ("klt", "101"),
        ("fqt", "1"),
        ("end", "20500101"),
        ("lmt", &days),
    ];
    let data = data_of(feed, &HISTORY, "/api/qt/stock/kline/get", symbol, &query)?;
    let candle = |row: &Value| {
        let cells: Vec<&str> = row.as_str()?.split(',').collect();
        let number = |at: usize| cells.get(at)?.parse::<f64>().ok();
        // The close comes before the high and the low.
        Some(Candle {
            date: cells.first()?.parse().ok()?,
            open: number(1),
            close: number(2)?,
            high: number(3),
            low: number(4),
            volume: number(5).map(|volume| volume * symbol.lot()),
        })
    };
    let klines = data["klines"].as_array().and_then(|rows| rows.iter().map(candle).collect());
    Ok(History { name: data["name"].as_str().map(Into::into), klines: klines.ok_or_else(|| HISTORY.changed())? })
}

/// What is listed in China, Hong Kong or the US under such a name, code or pinyin.
pub fn search(feed: &Feed, text: &str) -> Result<Vec<Listing>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        quotation_code_table: Table,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Table {
        #[serde(deserialize_with = "Option::deserialize")]
        data: Option<Vec<Row>>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Row {
        code: String,
        name: String,
        mkt_num: String,
        security_type_name: Option<String>,
    }
    let answer: Answer = feed.json(&SEARCH, "/api/suggest/get", &[("input", text), ("type", "14"), ("count", "20")])?;
    let listing = |row: Row| {
        Some(Listing {
            symbol: symbol(row.mkt_num.parse().ok()?, &row.code)?,
            name: row.name,
            kind: row.security_type_name,
        })
    };
    Ok(answer.quotation_code_table.data.into_iter().flatten().filter_map(listing).collect())
}

/// One quote for each of `ids` that the service has a price for, with its code.
pub(crate) fn indexes(feed: &Feed, ids: &[&str]) -> Result<Vec<(String, Quote)>, Fault> {
    let query = [("secids", &*ids.join(",")), ("np", "1"), ("fields", "f2,f3,f4,f12,f13,f124")];
    let data = data(feed, &QUOTES, "/api/qt/ulist.np/get", &query)?;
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
    if quotes.is_empty() { Err(QUOTES.changed()) } else { Ok(quotes) }
}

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
