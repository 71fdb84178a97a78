//! eastmoney's quote service.

use jineng_action::{Fault, Scope};
use serde_json::Value;

use super::Quote;
use super::symbol::{Market, Symbol};
use crate::Settings;
use crate::http::{Chooser, Request};

const FIELDS: &str = "f43,f44,f45,f46,f47,f48,f57,f58,f60,f86,f116,f162,f167,f169,f170";
const SHARES_PER_LOT: f64 = 100.0;

pub(super) fn quote(symbol: &Symbol, settings: &Settings, scope: &Scope) -> Result<Quote, Fault> {
    let markets: &[u8] = match symbol.market {
        Market::Shanghai => &[1],
        Market::Shenzhen | Market::Beijing => &[0],
        Market::HongKong => &[116],
        // Nasdaq, NYSE and NYSE American: a ticker does not say which.
        Market::UnitedStates => &[105, 106, 107],
    };
    for market in markets {
        let mut url = settings.endpoint("eastmoney", "/api/qt/stock/get")?;
        let id = format!("{market}.{}", symbol.code.replace(['.', '-'], "_"));
        // Without `fltt=2`, numbers come as scaled integers.
        url.query_pairs_mut().extend_pairs([("secid", id.as_str()), ("fltt", "2"), ("invt", "2"), ("fields", FIELDS)]);
        match Request::get(url, Chooser::User).send(scope)?.json("eastmoney")?.get("data") {
            Some(Value::Null) => {}
            Some(data) if data.get("f43").is_some() => return read(symbol, data),
            _ => return Err(Fault::failed("eastmoney's answer has no quote in it", "the service may have changed")),
        }
    }
    Err(Fault::failed(format!("eastmoney knows no stock `{}`", symbol.code), "check the code and its market"))
}

/// A value that is missing comes as `-`.
fn read(symbol: &Symbol, data: &Value) -> Result<Quote, Fault> {
    let number = |field: &str| data[field].as_f64();
    let nonzero = |field: &str| number(field).filter(|value| *value != 0.0);
    let name = data["f58"].as_str();
    let price = nonzero("f43").ok_or_else(|| {
        let message = format!("{} ({}) has no price now", name.unwrap_or("the stock"), symbol.code);
        Fault::failed(message, "it is suspended or delisted, or has not traded yet today")
    })?;
    let in_lots = !matches!(symbol.market, Market::HongKong | Market::UnitedStates);
    Ok(Quote {
        symbol: symbol.code.clone(),
        name: name.map(Into::into),
        price,
        change: number("f169"),
        change_pct: number("f170"),
        change_percent: number("f170"),
        open: nonzero("f46"),
        high: nonzero("f44"),
        low: nonzero("f45"),
        previous_close: nonzero("f60"),
        volume: number("f47").map(|volume| if in_lots { volume * SHARES_PER_LOT } else { volume }),
        amount: number("f48"),
        pe_ratio: nonzero("f162"),
        pb_ratio: nonzero("f167"),
        market_cap: nonzero("f116"),
        currency: symbol.currency(),
        source: "eastmoney",
        time: data["f86"].as_i64().filter(|time| *time > 0).and_then(|time| jiff::Timestamp::from_second(time).ok()),
    })
}
