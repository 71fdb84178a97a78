//! Indicators over closing prices, defined as TA-Lib defines them. Each value depends only on the prices up to it.

/// One value for each price. It is `None` until there are enough prices.
pub(super) type Series = Vec<Option<f64>>;

const MACD_FAST: usize = 12;
const MACD_SLOW: usize = 26;
const MACD_SIGNAL: usize = 9;

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Applies `measure` to the `period` prices that end at each price.
fn over_windows(prices: &[f64], period: usize, measure: impl Fn(&[f64]) -> f64) -> Series {
    (1..=prices.len()).map(|end| Some(measure(&prices[end.checked_sub(period)?..end]))).collect()
}

pub(super) fn sma(prices: &[f64], period: usize) -> Series {
    over_windows(prices, period, mean)
}

/// Returns an average that starts at index `first` as the mean of `period` values, and then gives each new one `weight`.
fn smoothed(values: &[f64], period: usize, first: usize, weight: f64) -> Series {
    let next = |average: &mut Option<f64>, (at, value): (usize, &f64)| {
        *average = match *average {
            Some(previous) => Some(previous + weight * (value - previous)),
            None => (at == first).then(|| mean(&values[at + 1 - period..=at])),
        };
        Some(*average)
    };
    values.iter().enumerate().scan(None, next).collect()
}

fn ema_from(prices: &[f64], period: usize, first: usize) -> Series {
    smoothed(prices, period, first, 2.0 / (period + 1) as f64)
}

pub(super) fn ema(prices: &[f64], period: usize) -> Series {
    ema_from(prices, period, period - 1)
}

/// Returns Wilder's relative strength index. Prices that never move have 50.
pub(super) fn rsi(prices: &[f64], period: usize) -> Series {
    let average = |sign: f64| {
        let moves = Vec::from_iter(prices.windows(2).map(|pair| (sign * (pair[1] - pair[0])).max(0.0)));
        smoothed(&moves, period, period - 1, 1.0 / period as f64)
    };
    let index = |(gain, loss): (Option<f64>, Option<f64>)| {
        Some(if gain? + loss? == 0.0 { 50.0 } else { 100.0 * gain? / (gain? + loss?) })
    };
    [None].into_iter().chain(average(1.0).into_iter().zip(average(-1.0)).map(index)).take(prices.len()).collect()
}

/// Returns MACD(12, 26, 9) and its signal line. Both averages start at the same price.
pub(super) fn macd(prices: &[f64]) -> (Series, Series) {
    let first = MACD_SLOW - 1;
    let [fast, slow] = [MACD_FAST, MACD_SLOW].map(|period| ema_from(prices, period, first));
    let line = Vec::from_iter(fast.into_iter().zip(slow).map(|(fast, slow)| fast.unwrap_or(0.0) - slow.unwrap_or(0.0)));
    let signal = ema_from(&line, MACD_SIGNAL, first + MACD_SIGNAL - 1);
    (line.into_iter().zip(&signal).map(|(value, signal)| signal.and(Some(value))).collect(), signal)
}

/// Returns the lower and upper Bollinger bands, two deviations of the population from the mean.
pub(super) fn bollinger(prices: &[f64], period: usize) -> (Series, Series) {
    let band = |deviations: f64| {
        over_windows(prices, period, |window| {
            let centre = mean(window);
            centre
                + deviations * (window.iter().map(|price| (price - centre).powi(2)).sum::<f64>() / period as f64).sqrt()
        })
    };
    (band(-2.0), band(2.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_and_their_first_positions_are_those_of_ta_lib() {
        let prices = Vec::from_iter((0..60).map(|i| f64::from(100 + 7 * i * i % 23 + i)));
        let (line, signal) = macd(&prices);
        for (series, first, last) in [
            (rsi(&prices, 14), 14, 56.094_287),
            (line, 33, 7.253_117),
            (signal, 33, 7.194_836),
            (bollinger(&prices, 20).1, 19, 181.293_004),
        ] {
            assert_eq!(series.iter().position(Option::is_some), Some(first));
            assert!((series[59].unwrap() - last).abs() < 1e-6, "{series:?}");
        }
    }
}
