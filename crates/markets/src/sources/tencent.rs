//! Tencent's quotes: one line of GBK, with `~` between the values.

use std::time::Duration;

use jiff::civil::DateTime;
use jineng_action::Fault;

use crate::feed::{Feed, Service};
use crate::stock::{Quote, no_price, nonzero, rounded, unknown};
use crate::symbol::{Market, Symbol};

/// Tencent's host for quotes.
pub const TENCENT: Service = Service {
    endpoint: "tencent",
    name: "tencent",
    pause: Duration::from_millis(100),
    fresh_for: Duration::from_secs(5),
};

pub(crate) fn quote(feed: &Feed, symbol: &Symbol) -> Result<Quote, Fault> {
    let prefix = match symbol.market {
        Market::Shanghai => "sh",
        Market::Shenzhen => "sz",
        Market::Beijing => "bj",
        Market::HongKong => "hk",
        Market::UnitedStates => "us",
    };
    feed.get(&TENCENT, &format!("/q={prefix}{}", symbol.code.replace(['-', '_'], ".")), &[], |response| {
        response.success(TENCENT.name)?;
        read(symbol, &encoding_rs::GBK.decode(&response.body).0)
    })
}

fn read(symbol: &Symbol, line: &str) -> Result<Quote, Fault> {
    if line.contains("pv_none_match") {
        return Err(unknown("Tencent", &symbol.code));
    }
    let cells: Vec<&str> = line.split('"').nth(1).unwrap_or_default().split('~').collect();
    let number = |at: usize| cells.get(at)?.parse::<f64>().ok();
    let (Some(price), Some(written_time)) = (number(3), cells.get(30)) else { return Err(TENCENT.changed()) };
    // A stock that is suspended keeps its last price here, and has no opening one.
    if price == 0.0 || number(5) == Some(0.0) {
        return Err(no_price(Some(cells[1]), &symbol.code));
    }
    let digits: String = written_time.chars().filter(char::is_ascii_digit).collect();
    let time = DateTime::strptime("%Y%m%d%H%M%S", digits).and_then(|time| time.to_zoned_datetime(symbol.zone()));
    // The later places mean other things in other markets.
    let of_a_share = |at: usize| nonzero(number(at)).filter(|_| symbol.is_mainland());
    Ok(Quote {
        name: Some(cells[1].into()),
        price,
        change: number(31),
        change_pct: number(32),
        open: nonzero(number(5)),
        high: nonzero(number(33)),
        low: nonzero(number(34)),
        previous_close: nonzero(number(4)),
        // The STAR Market's is in shares already.
        volume: number(6).map(|volume| if symbol.code.starts_with("68") { volume } else { volume * symbol.lot() }),
        amount: of_a_share(37).map(|amount| rounded(amount * 1e4, 0)),
        pe_ratio: of_a_share(39),
        pb_ratio: of_a_share(46),
        market_cap: of_a_share(45).map(|cap| rounded(cap * 1e8, 0)),
        time: time.ok().map(|time| time.timestamp()),
    })
}
