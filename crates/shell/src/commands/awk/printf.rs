//! Converts values to strings, for `printf` and wherever awk needs a number as a string. Widths and precisions are
//! counted in characters.

use super::value::{AwkText, AwkValue};

const MAX_WIDTH: usize = 10_000;

impl AwkValue {
    /// Converts the value to a string. `format` is used for a number that is not an integer.
    pub fn text(&self, format: &str) -> AwkText {
        match self {
            Self::Unset => "".into(),
            Self::Text(text) | Self::Input(text) => text.clone(),
            Self::Number(number) if number.fract() == 0.0 => format!("{:.0}", number + 0.0).into(),
            Self::Number(number) => format_number(format, *number).unwrap_or_else(|_| number.to_string()).into(),
        }
    }
}

/// Formats one number with a format such as `%.2f`.
pub(in crate::commands) fn format_number(format: &str, number: f64) -> Result<String, String> {
    sprintf(format, &[AwkValue::Number(number)], "%.6g")
}

/// Formats `values` as `printf` does. `%s` uses `number_format` for a number that is not an integer.
pub(super) fn sprintf(mut format: &str, values: &[AwkValue], number_format: &str) -> Result<String, String> {
    let mut out = String::new();
    let mut values = values.iter();
    let mut next = || values.next().ok_or("not enough arguments to satisfy format string");
    while let Some((before, spec)) = format.split_once('%') {
        out += before;
        let mut rest = spec.trim_start_matches(['-', '+', ' ', '#', '0', '\'']);
        let mut flags = spec[..spec.len() - rest.len()].to_owned();
        let mut amount = |rest: &mut &str| -> Result<f64, String> {
            let after = rest.strip_prefix('*').unwrap_or_else(|| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
            let written = std::mem::replace(rest, after);
            let amount = if written.starts_with('*') {
                next()?.number()
            } else {
                written[..written.len() - after.len()].parse().unwrap_or(0.0)
            };
            if amount.abs() > MAX_WIDTH as f64 { Err(format!("a width exceeds limit {MAX_WIDTH}")) } else { Ok(amount) }
        };
        let width = amount(&mut rest)?;
        flags.extend((width < 0.0).then_some('-'));
        let has_precision = rest.strip_prefix('.').map(|after| rest = after).is_some();
        let precision = has_precision.then(|| amount(&mut rest)).transpose()?.map(|amount| amount as usize);
        let mut characters = rest.trim_start_matches(['l', 'h']).chars();
        let conversion = characters.next();
        let format_spec = FormatSpec { flags: &flags, width: width.abs() as usize, precision };
        match conversion {
            Some('%') => out.push('%'),
            Some('s') => {
                out += &format_spec.pad(
                    "",
                    &next()?.text(number_format).chars().take(precision.unwrap_or(usize::MAX)).collect::<String>(),
                    false,
                )
            }
            Some('c') => out += &format_spec.pad("", &character(next()?), false),
            Some(kind @ ('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G')) => {
                out += &format_spec.number(kind, next()?.number())
            }
            _ => out.extend(["%", &spec[..spec.len() - characters.as_str().len()]]),
        }
        format = characters.as_str();
    }
    Ok(out + format)
}

fn character(value: &AwkValue) -> String {
    match value.numeric() {
        Some(code) => char::from_u32(code as u32).map(String::from).unwrap_or_default(),
        None => value.text("%g").chars().take(1).collect(),
    }
}

/// The flags, width and precision of one conversion, such as `%-8.2f`.
struct FormatSpec<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
}

impl FormatSpec<'_> {
    fn number(&self, kind: char, number: f64) -> String {
        let magnitude = number.abs();
        let places = self.precision.unwrap_or(6);
        let min_digits = self.precision.unwrap_or(0);
        let is_integer = "diuoxX".contains(kind);
        let digits = match kind.to_ascii_lowercase() {
            _ if !number.is_finite() => {
                return self.pad(
                    if number < 0.0 { "-" } else { "+" },
                    if number.is_nan() { "nan" } else { "inf" },
                    false,
                );
            }
            'o' => format!("{:0min_digits$o}", magnitude as u64),
            'x' => format!("{}{:0min_digits$x}", if self.flags.contains('#') { "0x" } else { "" }, magnitude as u64),
            'e' => scientific(magnitude, places),
            'f' => format!("{magnitude:.places$}"),
            'g' => general(magnitude, places.max(1)),
            _ => format!("{:0min_digits$.0}", magnitude.trunc()),
        };
        let is_negative = number < 0.0 && !(is_integer && magnitude < 1.0);
        let sign = [("-", is_negative), ("+", self.flags.contains('+')), (" ", self.flags.contains(' '))];
        let sign = sign.into_iter().find(|(_, applies)| *applies).map_or("", |(sign, _)| sign);
        let digits = if kind.is_ascii_uppercase() { digits.to_ascii_uppercase() } else { digits };
        self.pad(sign, &digits, self.flags.contains('0') && !(is_integer && self.precision.is_some()))
    }

    fn pad(&self, sign: &str, body: &str, with_zeros: bool) -> String {
        let missing = self.width.saturating_sub(sign.len() + body.chars().count());
        match (self.flags.contains('-'), with_zeros) {
            (true, _) => [sign, body, &" ".repeat(missing)].concat(),
            (_, true) => [sign, &"0".repeat(missing), body].concat(),
            _ => [&" ".repeat(missing), sign, body].concat(),
        }
    }
}

fn split_exponent(magnitude: f64, places: usize) -> (String, i32) {
    let text = format!("{magnitude:.places$e}");
    text.split_once('e')
        .map(|(mantissa, exponent)| (mantissa.into(), exponent.parse().unwrap_or(0)))
        .unwrap_or_default()
}

fn scientific(magnitude: f64, places: usize) -> String {
    let (mantissa, exponent) = split_exponent(magnitude, places);
    format!("{mantissa}e{exponent:+03}")
}

/// Formats a number as `%g` does.
fn general(magnitude: f64, significant: usize) -> String {
    let trimmed = |text: String| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
    };
    let (mantissa, exponent) = split_exponent(magnitude, significant - 1);
    match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(places) if exponent >= -4 => trimmed(format!("{magnitude:.places$}")),
        _ => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}
