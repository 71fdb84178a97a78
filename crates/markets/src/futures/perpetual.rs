//! The funding and open interest of a perpetual contract, from Binance or else from OKX.

use jineng_action::Fault;
use serde_json::{Value, json};

use crate::exchange::{CoinPair, Perpetual};
use crate::fetcher::JsonFetcher;
use crate::sources::{binance, okx};
use crate::stock::rounded;

/// Returns the funding rate of a coin's perpetual contract, also as a yearly rate by its real interval.
pub fn perpetual(fetcher: &JsonFetcher, written: &str) -> Result<Value, Fault> {
    let pair = &CoinPair::parse(written)?;
    let Perpetual { funding_rate, interval_hours, next_funding, mark_price, open_interest, long_short_ratio } = fetcher
        .first_available(&[
            (&binance::FUTURES, &|| binance::perpetual(fetcher, pair)),
            (&okx::OKX, &|| okx::perpetual(fetcher, pair)),
        ])?;
    let yearly = (interval_hours > 0.0).then(|| rounded(funding_rate * 100.0 * 24.0 * 365.0 / interval_hours, 2));
    Ok(json!({
        "symbol": pair.joined("/"), "mark_price": mark_price, "funding_pct": rounded(funding_rate * 100.0, 6), "interval_hours": interval_hours,
        "funding_yearly_pct": yearly, "next_funding": next_funding, "open_interest": open_interest, "long_short_ratio": long_short_ratio,
    }))
}
