//! One contract on a Chinese futures exchange.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::stock::rounded;

#[derive(Debug, Clone, Default)]
pub(crate) struct FuturesContract {
    pub code: String,
    pub name: String,
    pub price: Option<f64>,
    pub previous_settlement: Option<f64>,
    /// The open contracts and those traded today, in lots.
    pub open_interest: Option<f64>,
    pub volume: Option<f64>,
    pub time: Option<Timestamp>,
    /// The exchange's number at eastmoney.
    pub market: u64,
}

impl FuturesContract {
    /// Returns the product's letters, and the year and month of delivery. Returns `None` for a row that is no contract,
    /// such as a continuous series. Zhengzhou writes only the last digit of the year.
    pub fn delivery(&self, this_year: i16) -> Option<(&str, i16, i16)> {
        let (product, digits) = self.code.split_at(self.code.find(|c: char| c.is_ascii_digit())?);
        let number = digits.parse::<i16>().ok().filter(|number| (1..=12).contains(&(number % 100)))?;
        let year = match digits.len() {
            3 => (this_year - 1..).find(|year| year % 10 == number / 100)?,
            4 => 2000 + number / 100,
            _ => return None,
        };
        let is_series = ["主连", "连续", "加权"].iter().any(|word| self.name.contains(word));
        (!is_series && !product.is_empty()).then_some((product, year, number % 100))
    }

    pub fn product_name(&self) -> &str {
        self.name.trim_end_matches(|c: char| c.is_ascii_digit())
    }

    /// The exchanges measure a change against the last settlement price, and not against the last close.
    pub fn to_json(&self) -> Value {
        let change = self
            .price
            .zip(self.previous_settlement)
            .map(|(price, settled)| rounded((price / settled - 1.0) * 100.0, 2));
        json!({"code": self.code, "name": self.name, "price": self.price, "previous_settlement": self.previous_settlement,
            "change_pct": change, "open_interest": self.open_interest, "volume": self.volume, "time": self.time})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_of_three_digits_is_in_the_coming_years_and_a_series_is_no_contract() {
        let delivery = |code: &str| {
            FuturesContract { code: code.into(), ..FuturesContract::default() }
                .delivery(2029)
                .map(|(_, year, month)| (year, month))
        };
        assert_eq!(["rb2910", "MA912", "MA001"].map(delivery), [Some((2029, 10)), Some((2029, 12)), Some((2030, 1))]);
        assert_eq!(["rbm", "rb888", "rb2910C3000"].map(delivery), [None; 3]);
    }
}
