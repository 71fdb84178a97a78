//! Means, and the confidence interval of a difference between two pass rates.

/// The normal quantile for a two-sided interval of 95%.
const Z: f64 = 1.959_964;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub(crate) fn pass_rate(passes: impl IntoIterator<Item = bool>) -> Option<f64> {
    mean(passes.into_iter().map(f64::from))
}

/// Returns the standard deviation of a sample, or 0 if it has fewer than two values.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied()).unwrap_or_default();
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len().max(2) - 1) as f64).sqrt().abs()
}

/// Returns Newcombe's interval for the first rate minus the second. Each comes with its number of runs.
///
/// An interval from the runs' own spread would have no width when a few runs all agree, and this one does not. It treats
/// each run as one pass or failure, which errs on the wide side, since a run's assertions are not independent.
pub(crate) fn interval(first: (f64, f64), second: (f64, f64)) -> [f64; 2] {
    let [[below, above], [other_below, other_above]] = [first, second].map(|(rate, runs)| wilson_margins(rate, runs));
    let difference = first.0 - second.0;
    [(difference - below.hypot(other_above)).max(-1.0), (difference + above.hypot(other_below)).min(1.0)]
}

/// Returns how far Wilson's interval reaches below and above a rate.
fn wilson_margins(rate: f64, runs: f64) -> [f64; 2] {
    let weight = Z * Z / runs;
    let centre = (rate + weight / 2.0) / (1.0 + weight);
    let half = Z * ((rate * (1.0 - rate) + weight / 4.0) / runs).sqrt() / (1.0 + weight);
    [rate - (centre - half), centre + half - rate]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of method 10 in table II of Newcombe, Statistics in Medicine 17 (1998), pages 873 to 890.
    #[test]
    fn the_interval_is_the_published_one() {
        let of = |[a, m, b, n]: [f64; 4]| interval((a / m, m), (b / n, n)).map(|end| (end * 1e4).round() / 1e4);
        assert_eq!(of([56.0, 70.0, 48.0, 80.0]), [0.0524, 0.3339]);
        assert_eq!(of([9.0, 10.0, 3.0, 10.0]), [0.1705, 0.809]);
        assert_eq!(of([0.0, 10.0, 0.0, 20.0]), [-0.1611, 0.2775]);
    }
}
