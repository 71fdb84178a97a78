//! Quotes and price history from Tencent. A quote is one line of GBK text, with `~` between the values.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jineng_action::Fault;
use serde_json::Value;

use crate::fetcher::JsonFetcher;
use crate::service::DataService;
use crate::stock::{Candle, Period, PriceHistory, Quote, no_price, nonzero, rounded, unknown_stock};
use crate::symbol::{Market, Symbol};

/// Tencent's host for quotes.
pub const TENCENT: DataService = DataService {
    endpoint: "tencent",
    name: "tencent",
    min_interval: Duration::from_millis(100),
    cache_time: Duration::from_secs(5),
};
/// Tencent's host for price history.
pub const HISTORY: DataService =
    DataService { endpoint: "tencent_history", cache_time: Duration::from_secs(60), ..TENCENT };
/// The most candles in one response.
const PAGE: usize = 640;

fn code_of(symbol: &Symbol) -> String {
    let prefix = match symbol.market {
        Market::Shanghai => "sh",
        Market::Shenzhen => "sz",
        Market::Beijing => "bj",
        Market::HongKong => "hk",
        Market::UnitedStates => "us",
    };
    format!("{prefix}{}", symbol.code.replace(['-', '_'], "."))
}

pub(crate) fn quote(fetcher: &JsonFetcher, symbol: &Symbol) -> Result<Quote, Fault> {
    fetcher.get(&TENCENT, &format!("/q={}", code_of(symbol)), &[], |response| {
        response.success(TENCENT.name)?;
        parse_quote(symbol, &encoding_rs::GBK.decode(&response.body).0)
    })
}

/// Returns daily candles, adjusted for splits and dividends. A US ticker would need its exchange, so it has none.
pub(crate) fn history(fetcher: &JsonFetcher, symbol: &Symbol, period: Period) -> Result<PriceHistory, Fault> {
    if symbol.market == Market::UnitedStates {
        return Err(Fault::failed("tencent has no history for a US ticker", ""));
    }
    let code = code_of(symbol);
    let wanted = period.span().1;
    let mut history = PriceHistory { name: None, klines: Vec::new() };
    while history.klines.len() < wanted {
        let end = history.klines.first().and_then(|first| first.date.yesterday().ok()).map(|day| day.to_string());
        let count = PAGE.min(wanted - history.klines.len());
        let range = format!("{code},day,,{},{count},qfq", end.unwrap_or_default());
        let answer: Value = fetcher.json(&HISTORY, "/ifzqgtimg/appstock/app/newfqkline/get", &[("param", &range)])?;
        let data = &answer["data"][&code];
        let candle = |row: &Value| {
            Candle::from_cells(
                &Vec::from_iter(row.as_array()?.iter().map_while(Value::as_str)),
                shares_per_unit(symbol),
            )
        };
        let page = data["qfqday"]
            .as_array()
            .or(data["day"].as_array())
            .and_then(|rows| rows.iter().map(candle).collect::<Option<Vec<_>>>());
        let mut page = page.ok_or_else(|| HISTORY.unexpected_response())?;
        page.retain(|candle| history.klines.first().is_none_or(|first| candle.date < first.date));
        history.name = data["qt"][&code][1].as_str().map(Into::into);
        let is_last = page.len() < count;
        history.klines.splice(..0, page);
        if is_last {
            break;
        }
    }
    history.klines.drain(..history.klines.len().saturating_sub(wanted));
    Ok(history)
}

/// For the STAR Market, Tencent's volume is already in shares.
fn shares_per_unit(symbol: &Symbol) -> f64 {
    if symbol.code.starts_with("68") { 1.0 } else { symbol.lot_size() }
}

fn parse_quote(symbol: &Symbol, line: &str) -> Result<Quote, Fault> {
    if line.contains("pv_none_match") {
        return Err(unknown_stock("Tencent", &symbol.code));
    }
    let cells: Vec<&str> = line.split('"').nth(1).unwrap_or_default().split('~').collect();
    let number = |at: usize| cells.get(at)?.parse::<f64>().ok();
    let (Some(price), Some(written_time)) = (number(3), cells.get(30)) else {
        return Err(TENCENT.unexpected_response());
    };
    // A stock that is suspended keeps its last price here, but has no opening price.
    if price == 0.0 || number(5) == Some(0.0) {
        let early = Quote::before_open(symbol, Some(cells[1]), number(4), Timestamp::now());
        return early.ok_or_else(|| no_price(Some(cells[1]), &symbol.code));
    }
    let digits: String = written_time.chars().filter(char::is_ascii_digit).collect();
    let time = DateTime::strptime("%Y%m%d%H%M%S", digits).and_then(|time| time.to_zoned_datetime(symbol.time_zone()));
    // Outside the mainland, the later fields have other meanings.
    let mainland_only = |at: usize| nonzero(number(at)).filter(|_| symbol.is_mainland());
    Ok(Quote {
        name: Some(cells[1].into()),
        price,
        change: number(31),
        change_pct: number(32),
        open: nonzero(number(5)),
        high: nonzero(number(33)),
        low: nonzero(number(34)),
        previous_close: nonzero(number(4)),
        volume: number(6).map(|volume| volume * shares_per_unit(symbol)),
        amount: mainland_only(37).map(|amount| rounded(amount * 1e4, 0)),
        pe_ratio: mainland_only(39),
        pb_ratio: mainland_only(46),
        market_cap: mainland_only(45).map(|cap| rounded(cap * 1e8, 0)),
        time: time.ok().map(|time| time.timestamp()),
        before_open: false,
    })
}
