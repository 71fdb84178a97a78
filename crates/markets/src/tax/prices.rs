//! The values in dollars that the exports do not state.

use std::collections::HashMap;

use bigdecimal::{BigDecimal, Zero};
use jiff::civil::Date;
use jineng_action::Fault;

use super::export::ExportFile;
use super::ledger::AssetAmount;

const CURRENCIES: [&str; 12] = ["USD", "EUR", "GBP", "CAD", "AUD", "JPY", "CHF", "CNY", "HKD", "SGD", "TRY", "BRL"];
const STABLECOINS: [&str; 8] = ["USDT", "USDC", "BUSD", "FDUSD", "TUSD", "USDP", "DAI", "PYUSD"];

pub(super) struct PriceList {
    by_day: HashMap<(String, Date), BigDecimal>,
    stablecoins_at_par: bool,
}

/// Returns true for money that a state issues, which has no lots.
pub(super) fn is_currency(asset: &str) -> bool {
    CURRENCIES.contains(&asset)
}

pub(super) fn is_stablecoin(asset: &str) -> bool {
    STABLECOINS.contains(&asset)
}

impl PriceList {
    pub fn new(file: Option<&ExportFile>, stablecoins_at_par: bool) -> Result<Self, Fault> {
        let mut by_day = HashMap::new();
        if let Some(file) = file {
            let table = file.table(&["date", "asset", "priceusd"]);
            let table = table.ok_or_else(|| {
                Fault::failed(
                    format!("`{}` is not a table of prices", file.name),
                    "its columns must be date, asset and price_usd",
                )
            })?;
            for (time, row) in table.in_order("date")? {
                let key = (row.asset("asset")?, time.date());
                by_day.extend(row.optional_number("priceusd")?.map(|price| (key, price)));
            }
        }
        Ok(Self { by_day, stablecoins_at_par })
    }

    /// Returns true if spending the asset is no disposal.
    pub fn is_cash(&self, asset: &str) -> bool {
        is_currency(asset) || self.is_dollars(asset)
    }

    pub fn is_dollars(&self, asset: &str) -> bool {
        asset == "USD" || self.stablecoins_at_par && is_stablecoin(asset)
    }

    pub fn value(&self, amount: &AssetAmount, date: Date) -> Option<BigDecimal> {
        match self.is_dollars(&amount.asset) || amount.quantity.is_zero() {
            true => Some(amount.quantity.clone()),
            false => self.by_day.get(&(amount.asset.clone(), date)).map(|price| price * &amount.quantity),
        }
    }
}
