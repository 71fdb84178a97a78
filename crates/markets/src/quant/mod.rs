//! Technical indicators of a coin, and backtests of simple rules. Only finished candles are used.

mod backtest;
mod indicators;

use jineng_action::Fault;
use serde_json::{Value, json};

pub use self::backtest::{BacktestRule, Strategy};
use self::indicators::{Series, bollinger, ema, macd, rsi, sma};
use crate::exchange::{CoinCandle, CoinPair, Interval};
use crate::fetcher::JsonFetcher;
use crate::sources::{binance, okx};

/// The most candles in one backtest.
const MAX_CANDLES: usize = 10_000;
/// How many candles the latest indicators are computed from. That is enough for their first values to have faded.
const INDICATOR_CANDLES: usize = 500;

/// Returns the newest `count` finished candles, oldest first, and a warning if some are missing between them.
fn candles(
    fetcher: &JsonFetcher,
    pair: &CoinPair,
    interval: Interval,
    count: usize,
) -> Result<(Vec<CoinCandle>, Vec<String>), Fault> {
    let checked = |candles: Result<Vec<CoinCandle>, Fault>| {
        let is_usable = |candles: &Vec<CoinCandle>| !candles.is_empty() && candles.is_sorted_by(|a, b| a.time < b.time);
        Some(candles?)
            .filter(is_usable)
            .ok_or_else(|| Fault::failed(format!("there are no usable candles for {}", pair.joined("/")), ""))
    };
    let mut candles = fetcher.first_available(&[
        (&binance::SPOT, &|| checked(binance::candles(fetcher, pair, interval, count))),
        (&okx::OKX, &|| checked(okx::candles(fetcher, pair, interval, count))),
    ])?;
    candles.drain(..candles.len().saturating_sub(count));
    let step = interval.hours() * 3_600;
    let gap = candles.windows(2).find(|pair| pair[1].time.as_second() - pair[0].time.as_second() > step);
    let mut warnings = Vec::from_iter(
        gap.map(|pair| format!("the exchange has no candles between {} and {}", pair[0].time, pair[1].time)),
    );
    let stale = candles.last().filter(|last| jiff::Timestamp::now().as_second() - last.time.as_second() > 3 * step);
    warnings
        .extend(stale.map(|last| format!("the newest candle is from {}, so the pair may no longer trade", last.time)));
    Ok((candles, warnings))
}

/// Returns the indicators at the last finished candle. One that needs more candles than the coin has is null.
pub fn latest_indicators(fetcher: &JsonFetcher, written: &str, interval: Interval) -> Result<Value, Fault> {
    let pair = CoinPair::parse(written)?;
    let (candles, warnings) = candles(fetcher, &pair, interval, INDICATOR_CANDLES)?;
    let closes = Vec::from_iter(candles.iter().map(|candle| candle.close));
    // Coins cost from a millionth of a dollar upwards, so the figures keep ten digits and not a number of decimals.
    let last =
        |series: Series| series.last().copied().flatten().and_then(|value| format!("{value:.9e}").parse::<f64>().ok());
    let (macd_line, signal) = macd(&closes);
    let (lower, upper) = bollinger(&closes, 20);
    Ok(json!({
        "warnings": warnings, "symbol": pair.joined("/"), "interval": interval.names().0, "candles": candles.len(),
        "time": candles.last().map(|candle| candle.time), "close": closes.last(), "rsi_14": last(rsi(&closes, 14)),
        "macd": last(macd_line), "macd_signal": last(signal), "sma_20": last(sma(&closes, 20)), "sma_50": last(sma(&closes, 50)),
        "sma_200": last(sma(&closes, 200)), "ema_20": last(ema(&closes, 20)), "bollinger_lower": last(lower), "bollinger_upper": last(upper),
    }))
}

/// Tests a rule on the last `days` days. Earlier candles are read too, so that its indicators are ready on the first day.
pub fn run_backtest(
    fetcher: &JsonFetcher,
    written: &str,
    interval: Interval,
    days: u16,
    rule: &BacktestRule,
) -> Result<Value, Fault> {
    let pair = CoinPair::parse(written)?;
    let warm_up = rule.warm_up()?;
    let tested = (usize::from(days) * 24).div_ceil(interval.hours() as usize);
    if tested > MAX_CANDLES {
        return Err(Fault::invalid(
            format!("that is {tested} candles, and a backtest takes at most {MAX_CANDLES}"),
            "use fewer days or a longer interval",
        ));
    }
    let (candles, mut warnings) = candles(fetcher, &pair, interval, tested + warm_up)?;
    if candles.len() < warm_up + 2 {
        return Err(Fault::failed(
            format!("{} has only {} candles, and the rule needs {}", pair.joined("/"), candles.len(), warm_up + 2),
            "use a shorter interval",
        ));
    }
    warnings.extend(
        (candles.len() < tested + warm_up)
            .then(|| format!("the history allows a test only from {}", candles[warm_up].time)),
    );
    let mut result = rule.test(&candles, warm_up).into_json();
    result["symbol"] = pair.joined("/").into();
    result["interval"] = interval.names().0.into();
    result["warnings"] = warnings.into();
    Ok(result)
}
