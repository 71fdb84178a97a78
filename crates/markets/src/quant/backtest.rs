//! Trades one coin by a rule, and compares the result with holding it.
//!
//! A rule decides at a candle's close, and the order is filled at the next candle's open, so no trade can use a price
//! that was not yet known. It buys with all of its money or holds none of the coin, and pays a fee on both sides.

use jiff::Timestamp;
use jineng_action::Fault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::indicators::{Series, bollinger, ema, macd, rsi, sma};
use crate::exchange::CoinCandle;
use crate::stock::rounded;

/// How many of the newest trades are listed.
const MAX_LISTED_TRADES: usize = 20;

// When a rule holds the coin.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    #[default]
    SmaCross,
    EmaCross,
    Macd,
    Rsi,
    Bollinger,
}

/// A strategy with its settings.
pub struct BacktestRule {
    /// The strategy.
    pub strategy: Strategy,
    /// The period of the fast average, for the strategies that cross two.
    pub fast: usize,
    /// The period of the slow average.
    pub slow: usize,
    /// The cost of each purchase and each sale, in percent.
    pub fee_pct: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
struct RoundTrip {
    bought: Timestamp,
    buy_price: f64,
    /// It is `None` if the coin is still held. The price is then the last close.
    sold: Option<Timestamp>,
    sell_price: f64,
    return_pct: f64,
}

pub(super) struct BacktestResult {
    rule: String,
    fee_pct: f64,
    span: (Timestamp, Timestamp),
    trades: Vec<RoundTrip>,
    /// What one unit of money is worth at each close, if the coin were sold there: by the rule, and by holding.
    equity: [Vec<f64>; 2],
}

impl BacktestRule {
    /// Returns how many candles the rule needs before its first decision.
    pub(super) fn warm_up(&self) -> Result<usize, Fault> {
        match self.strategy {
            Strategy::SmaCross | Strategy::EmaCross if self.fast >= self.slow => {
                Err(Fault::invalid("`fast` must be smaller than `slow`", ""))
            }
            Strategy::SmaCross => Ok(self.slow),
            Strategy::Bollinger => Ok(20),
            // A smoothed average depends on its first value for several periods.
            Strategy::EmaCross => Ok(4 * self.slow),
            Strategy::Macd | Strategy::Rsi => Ok(100),
        }
    }

    fn describe(&self) -> String {
        let Self { fast, slow, .. } = self;
        match self.strategy {
            Strategy::SmaCross => format!("hold while SMA({fast}) is above SMA({slow})"),
            Strategy::EmaCross => format!("hold while EMA({fast}) is above EMA({slow})"),
            Strategy::Macd => "hold while MACD(12, 26, 9) is above its signal line".into(),
            Strategy::Rsi => "buy when RSI(14) is below 30, and sell when it is above 70".into(),
            Strategy::Bollinger => "buy below the lower Bollinger(20, 2) band, and sell above the upper one".into(),
        }
    }

    /// Returns, for each close, whether to hold the coin after it. `None` changes nothing.
    fn decisions(&self, closes: &[f64]) -> Vec<Option<bool>> {
        let above = |(a, b): (Series, Series)| a.into_iter().zip(b).map(|(a, b)| Some(a? > b?)).collect();
        let outside = |value: f64, low: f64, high: f64| (value < low || value > high).then_some(value < low);
        match self.strategy {
            Strategy::SmaCross => above((sma(closes, self.fast), sma(closes, self.slow))),
            Strategy::EmaCross => above((ema(closes, self.fast), ema(closes, self.slow))),
            Strategy::Macd => above(macd(closes)),
            Strategy::Rsi => rsi(closes, 14).into_iter().map(|index| outside(index?, 30.0, 70.0)).collect(),
            Strategy::Bollinger => {
                let (lower, upper) = bollinger(closes, 20);
                (0..closes.len()).map(|at| outside(closes[at], lower[at]?, upper[at]?)).collect()
            }
        }
    }

    /// Trades from the open of the candle at `first`, which must be at least 1.
    pub(super) fn test(&self, candles: &[CoinCandle], first: usize) -> BacktestResult {
        let decisions = self.decisions(&Vec::from_iter(candles.iter().map(|candle| candle.close)));
        let fee = self.fee_pct / 100.0;
        let growth = |buy: f64, sell: f64| sell * (1.0 - fee) / (buy * (1.0 + fee));
        let mut trades = Vec::<RoundTrip>::new();
        let mut money = 1.0;
        let mut equity = [Vec::new(), Vec::new()];
        for (candle, decision) in candles[first..].iter().zip(&decisions[first - 1..]) {
            if *decision == Some(true) && trades.last().is_none_or(|last| last.sold.is_some()) {
                trades.push(RoundTrip {
                    bought: candle.time,
                    buy_price: candle.open,
                    sold: None,
                    sell_price: 0.0,
                    return_pct: 0.0,
                });
            }
            let mut worth = money;
            if let Some(trade) = trades.last_mut().filter(|last| last.sold.is_none()) {
                trade.sold = (*decision == Some(false)).then_some(candle.time);
                trade.sell_price = if trade.sold.is_some() { candle.open } else { candle.close };
                trade.return_pct = percent(growth(trade.buy_price, trade.sell_price) - 1.0);
                worth *= growth(trade.buy_price, trade.sell_price);
                money = if trade.sold.is_some() { worth } else { money };
            }
            equity[0].push(worth);
            equity[1].push(growth(candles[first].open, candle.close));
        }
        BacktestResult {
            rule: self.describe(),
            fee_pct: self.fee_pct,
            span: (candles[first].time, candles[candles.len() - 1].time),
            trades,
            equity,
        }
    }
}

impl BacktestResult {
    pub fn into_json(self) -> Value {
        let [by_rule, by_holding] = self.equity.map(|equity| {
            let falls = equity.iter().scan(1.0_f64, |peak, worth| {
                *peak = peak.max(*worth);
                Some(1.0 - worth / *peak)
            });
            json!({"max_drawdown_pct": percent(falls.fold(0.0, f64::max)), "return_pct": equity.last().map(|worth| percent(worth - 1.0))})
        });
        json!({
            "rule": self.rule, "fee_pct": self.fee_pct, "from": self.span.0, "to": self.span.1, "strategy": by_rule, "holding": by_holding,
            "trade_count": self.trades.len(), "winning_trades": self.trades.iter().filter(|trade| trade.return_pct > 0.0).count(),
            "trades": self.trades[self.trades.len().saturating_sub(MAX_LISTED_TRADES)..],
        })
    }
}

fn percent(share: f64) -> f64 {
    rounded(share * 100.0, 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candles(prices: impl IntoIterator<Item = (f64, f64)>) -> Vec<CoinCandle> {
        let candle = |(day, (open, close)): (i64, (f64, f64))| CoinCandle {
            time: Timestamp::from_second(day * 86_400).unwrap(),
            open,
            close,
        };
        (0..).zip(prices).map(candle).collect()
    }

    #[test]
    fn an_order_is_filled_at_the_next_open_and_pays_a_fee_on_both_sides() {
        let candles = candles([(100.0, 100.0), (100.0, 110.0), (125.0, 120.0), (120.0, 90.0), (150.0, 50.0)]);
        let result =
            BacktestRule { strategy: Strategy::SmaCross, fast: 1, slow: 2, fee_pct: 1.0 }.test(&candles, 2).into_json();
        // It buys at 125 and sells at 150: 150 × 0.99 / (125 × 1.01) is 1.1762. Holding ends at 50.
        assert_eq!([&result["trades"][0]["buy_price"], &result["trades"][0]["sell_price"]], [125.0, 150.0]);
        assert_eq!([&result["strategy"]["return_pct"], &result["holding"]["return_pct"]], [17.62, -60.79]);
    }

    #[test]
    fn later_prices_change_no_earlier_trade() {
        let wave = |day: i32| {
            100.0
                + 30.0 * (f64::from(day) / 9.0).sin()
                + f64::from(day * day % 7)
                + if day % 41 == 0 {
                    -25.0
                } else if day % 53 == 0 {
                    40.0
                } else {
                    0.0
                }
        };
        let real = candles((0..600).map(|day| (wave(day), wave(day + 1))));
        for strategy in [Strategy::SmaCross, Strategy::EmaCross, Strategy::Macd, Strategy::Rsi, Strategy::Bollinger] {
            let rule = BacktestRule { strategy, fast: 5, slow: 20, fee_pct: 0.1 };
            for cut in 400..430 {
                let mut changed = real.clone();
                changed[cut].close *= 3.0;
                changed[cut + 1..]
                    .iter_mut()
                    .for_each(|candle| *candle = CoinCandle { open: 1.0, close: 1.0, ..*candle });
                let orders = |candles: &[CoinCandle]| {
                    let times =
                        rule.test(candles, 100).trades.into_iter().flat_map(|trade| [Some(trade.bought), trade.sold]);
                    Vec::from_iter(times.flatten().filter(|time| *time <= real[cut].time))
                };
                assert!(orders(&real).len() > 1 && orders(&real) == orders(&changed), "{strategy:?} {cut}");
            }
        }
    }
}
