//! Quotes from Tencent. A response is one line of GBK text, with `~` between the values.

use std::time::Duration;

use jiff::civil::DateTime;
use jineng_action::Fault;

use crate::fetcher::JsonFetcher;
use crate::service::DataService;
use crate::stock::{Quote, no_price, nonzero, rounded, unknown_stock};
use crate::symbol::{Market, Symbol};

/// Tencent's host for quotes.
pub const TENCENT: DataService = DataService {
    endpoint: "tencent",
    name: "tencent",
    min_interval: Duration::from_millis(100),
    cache_time: Duration::from_secs(5),
};

pub(crate) fn quote(fetcher: &JsonFetcher, symbol: &Symbol) -> Result<Quote, Fault> {
    let prefix = match symbol.market {
        Market::Shanghai => "sh",
        Market::Shenzhen => "sz",
        Market::Beijing => "bj",
        Market::HongKong => "hk",
        Market::UnitedStates => "us",
    };
    fetcher.get(&TENCENT, &format!("/q={prefix}{}", symbol.code.replace(['-', '_'], ".")), &[], |response| {
        response.success(TENCENT.name)?;
        parse_quote(symbol, &encoding_rs::GBK.decode(&response.body).0)
    })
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
        return Err(no_price(Some(cells[1]), &symbol.code));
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
        // For the STAR Market, the volume is already in shares.
        volume: number(6).map(|volume| if symbol.code.starts_with("68") { volume } else { volume * symbol.lot_size() }),
        amount: mainland_only(37).map(|amount| rounded(amount * 1e4, 0)),
        pe_ratio: mainland_only(39),
        pb_ratio: mainland_only(46),
        market_cap: mainland_only(45).map(|cap| rounded(cap * 1e8, 0)),
        time: time.ok().map(|time| time.timestamp()),
    })
}
