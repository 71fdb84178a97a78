//! Parses and prints stock symbols, in the forms that people write.

use std::fmt;

use jiff::tz::TimeZone;
use jineng_action::Fault;
use serde::{Serialize, Serializer};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Market {
    Shanghai,
    Shenzhen,
    Beijing,
    HongKong,
    UnitedStates,
}

/// A stock, bond or index: its exchange and its code there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    pub(crate) market: Market,
    pub(crate) code: String,
}

/// The abbreviations of exchanges that may come before or after a code.
const TAGS: [(&str, Market); 5] = [
    ("SH", Market::Shanghai),
    ("SS", Market::Shanghai),
    ("SZ", Market::Shenzhen),
    ("BJ", Market::Beijing),
    ("HK", Market::HongKong),
];

impl Symbol {
    pub(crate) fn parse(written: &str) -> Result<Self, Fault> {
        let text = written.trim().to_ascii_uppercase();
        let is_digits = |code: &str| !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_digit());
        let tagged = TAGS.iter().find_map(|(tag, market)| {
            let code = text.strip_prefix(tag).or_else(|| text.strip_suffix(tag))?.trim_matches('.');
            is_digits(code).then_some((Some(*market), code))
        });
        let (market, code) = tagged.unwrap_or((None, text.strip_suffix(".US").unwrap_or(&text)));
        let is_ticker = code.starts_with(char::is_alphabetic)
            && code.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_".contains(&b));
        let market = match (market, code.len()) {
            (None, 1..=8) if is_ticker => Market::UnitedStates,
            _ if !is_digits(code) => return Err(invalid_symbol(written)),
            (Some(Market::HongKong), 1..=5) | (None, 5) => {
                return Ok(Self { market: Market::HongKong, code: format!("{code:0>5}") });
            }
            (Some(market), 6) if market != Market::HongKong => market,
            (None, 6) if code.starts_with(['4', '8']) || code.starts_with("92") => Market::Beijing,
            (None, 6) if code.starts_with(['5', '6', '9']) || code.starts_with("11") => Market::Shanghai,
            (None, 6) => Market::Shenzhen,
            // 700 may be Tencent, or a Shenzhen code that has lost its zeros.
            _ => return Err(invalid_symbol(written)),
        };
        Ok(Self { market, code: code.into() })
    }

    pub(crate) fn is_mainland(&self) -> bool {
        !matches!(self.market, Market::HongKong | Market::UnitedStates)
    }

    /// Returns how many shares or bonds make up one unit of a reported volume.
    pub(crate) fn lot_size(&self) -> f64 {
        match self.market {
            Market::Shanghai if self.code.starts_with("11") => 10.0,
            Market::Shenzhen if self.code.starts_with("12") => 10.0,
            _ if self.is_mainland() => 100.0,
            _ => 1.0,
        }
    }

    /// Returns the time zone of the exchange.
    pub(crate) fn time_zone(&self) -> TimeZone {
        let rule = if self.market == Market::UnitedStates { "EST5EDT,M3.2.0,M11.1.0" } else { "CST-8" };
        TimeZone::posix(rule).unwrap_or(TimeZone::UTC)
    }

    pub(crate) fn currency(&self) -> &'static str {
        match self.market {
            // B-shares are priced in a foreign currency, and Hong Kong's 8xxxx counters in yuan.
            Market::Shanghai if self.code.starts_with("900") => "USD",
            Market::Shenzhen if self.code.starts_with("20") => "HKD",
            Market::HongKong if !self.code.starts_with('8') => "HKD",
            Market::UnitedStates => "USD",
            _ => "CNY",
        }
    }
}

/// Writes the shortest form that parses to the same symbol. For example, 000001 is a bank, but 000001.SH is an index.
impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_unambiguous = Self::parse(&self.code).is_ok_and(|read| read.market == self.market);
        match TAGS.iter().find(|(_, market)| *market == self.market && !is_unambiguous) {
            Some((tag, _)) => write!(f, "{}.{tag}", self.code),
            None => f.write_str(&self.code),
        }
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn invalid_symbol(written: &str) -> Fault {
    Fault::invalid(
        format!("`{}` is not a stock symbol", jineng_text::clip(written, 40)),
        "write six digits for an A-share (000001), five for Hong Kong (00700), or a US ticker (AAPL)",
    )
}

#[cfg(test)]
mod tests {
    use super::Market::*;
    use super::*;

    #[test]
    fn the_market_comes_from_a_tag_or_from_the_digits() {
        for (written, market, code) in [
            ("600519", Shanghai, "600519"),
            ("000001", Shenzhen, "000001"),
            ("000001.sh", Shanghai, "000001"),
            ("sz300750", Shenzhen, "300750"),
            ("920002", Beijing, "920002"),
            ("700.HK", HongKong, "00700"),
            ("shop", UnitedStates, "SHOP"),
        ] {
            assert_eq!(Symbol::parse(written), Ok(Symbol { market, code: code.into() }));
        }
        assert!(["700", "茅台", "", "1&x=2"].iter().all(|written| Symbol::parse(written).is_err()));
    }
}
