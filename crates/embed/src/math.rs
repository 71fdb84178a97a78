//! The element-wise functions of a BERT encoder. They have no branches or calls, so the compiler vectorises them. With
//! the standard library's `exp`, they would take as long as the matrix products.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// Returns e to the power `x`, for `x` up to 0, with a relative error below 0.00001.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this number rounds to an integer, and leaves that integer in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x < -80.0 { -80.0 } else { x };
    let shifted = x * LOG2_E + ROUNDER;
    let rest = x - (shifted - ROUNDER) * LN_2;
    let series = polynomial(rest, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// Evaluates a polynomial whose coefficients are given from the highest power down.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum * x + coefficient)
}

/// The GELU function, using formula 7.1.26 of Abramowitz and Stegun for the error function.
#[inline(always)]
pub(crate) fn gelu(x: f32) -> f32 {
    let z = x.abs() * FRAC_1_SQRT_2;
    let t = 1.0 / (1.0 + 0.327_591_1 * z);
    let tail = t * polynomial(t, [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6]) * exp(-z * z);
    0.5 * (x + x.abs() * (1.0 - tail))
}

/// The approximation of GELU by a hyperbolic tangent, with which some models were trained.
#[inline(always)]
pub(crate) fn gelu_approximate(x: f32) -> f32 {
    let decay = exp(-2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * (x + 0.044_715 * x * x * x).abs());
    0.5 * (x + x.abs() * (1.0 - decay) / (1.0 + decay))
}

/// Turns scores into shares that add up to 1.
pub(crate) fn softmax(scores: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = exp(*score - best));
    let scale = 1.0 / ndarray::aview1(scores).sum();
    scores.iter_mut().for_each(|score| *score *= scale);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_accurate_over_its_whole_range() {
        for x in (-8_000..=0).map(|step| step as f32 / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-5, "{x}");
        }
        assert!(exp(f32::MIN) < 1e-30);
    }

    #[test]
    fn both_forms_of_gelu_have_their_known_values() {
        for (x, exact, approximate) in
            [(-3.0, -0.004_050, -0.003_637), (-1.0, -0.158_655, -0.158_808), (0.0, 0.0, 0.0), (2.0, 1.954_5, 1.954_598)]
        {
            assert!((gelu(x) - exact).abs() < 2e-6 && (gelu_approximate(x) - approximate).abs() < 2e-6, "{x}");
        }
    }
}
