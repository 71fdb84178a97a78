//! What happened in the user's wallets, in one form for every exchange.

use bigdecimal::{BigDecimal, Signed, Zero};
use jiff::civil::DateTime;
use jineng_text::{clip, one_line};

use super::export::ExportRow;

/// A quantity of one coin or currency. It is never negative.
#[derive(Debug, Clone)]
pub(super) struct AssetAmount {
    pub asset: String,
    pub quantity: BigDecimal,
}

#[derive(Debug)]
pub(super) enum LedgerAction {
    /// A purchase, a sale or a swap. The amounts are before the fees. `usd` is their value, if the export states it.
    Trade {
        given: AssetAmount,
        received: AssetAmount,
        fees: Vec<AssetAmount>,
        usd: Option<BigDecimal>,
    },
    /// A reward, such as for staking.
    Income {
        received: AssetAmount,
        usd: Option<BigDecimal>,
    },
    Withdrawal(AssetAmount),
    Deposit(AssetAmount),
}

#[derive(Debug)]
pub(super) struct LedgerEvent {
    /// The time in UTC.
    pub time: DateTime,
    pub wallet: &'static str,
    /// The file and line that it comes from.
    pub origin: String,
    pub action: LedgerAction,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub events: Vec<LedgerEvent>,
    /// The rows that were not understood, each with its time, and its origin and type.
    pub unknown: Vec<(DateTime, String)>,
    /// The wallet whose export is being read.
    pub wallet: &'static str,
}

impl AssetAmount {
    pub fn new(asset: &str, quantity: &BigDecimal) -> Self {
        Self { asset: asset.into(), quantity: quantity.abs() }
    }
}

impl Ledger {
    pub fn add(&mut self, time: DateTime, row: &ExportRow<'_>, action: LedgerAction) {
        self.events.push(LedgerEvent { time, wallet: self.wallet, origin: row.origin(), action });
    }

    pub fn add_unknown(&mut self, time: DateTime, row: &ExportRow<'_>, kind: &str) {
        self.unknown.push((time, format!("{} ({})", row.origin(), clip(&one_line(kind), 40))));
    }

    /// Adds a deposit if `change` is positive, and otherwise a withdrawal.
    pub fn add_transfer(&mut self, time: DateTime, row: &ExportRow<'_>, asset: &str, change: &BigDecimal) {
        let amount = AssetAmount::new(asset, change);
        self.add(
            time,
            row,
            if change.is_positive() { LedgerAction::Deposit(amount) } else { LedgerAction::Withdrawal(amount) },
        );
    }
}

/// The rows of one trade, in an export that has a row for each asset that changes.
#[derive(Default)]
pub(super) struct TradeLegs {
    /// The change in each asset, before the fees.
    changes: Vec<(String, BigDecimal)>,
    pub fees: Vec<AssetAmount>,
    pub usd: Option<BigDecimal>,
}

impl TradeLegs {
    pub fn add(&mut self, asset: &str, change: BigDecimal) {
        match self.changes.iter_mut().find(|(known, sum)| known == asset && sum.is_negative() == change.is_negative()) {
            Some((_, sum)) => *sum += change,
            None if change.is_zero() => {}
            None => self.changes.push((asset.into(), change)),
        }
    }

    pub fn has_both_sides(&self) -> bool {
        [true, false].iter().all(|is_given| self.changes.iter().any(|(_, change)| change.is_negative() == *is_given))
    }

    /// Adds the trade to the ledger, or an unknown row unless exactly one asset was given for one other.
    pub fn finish(mut self, time: DateTime, row: &ExportRow<'_>, ledger: &mut Ledger) {
        self.changes.sort_by(|a, b| a.1.cmp(&b.1));
        match &self.changes[..] {
            [given, received] if self.has_both_sides() => {
                let [given, received] = [given, received].map(|(asset, change)| AssetAmount::new(asset, change));
                ledger.add(time, row, LedgerAction::Trade { given, received, fees: self.fees, usd: self.usd });
            }
            _ => ledger.add_unknown(time, row, "a trade without two clear sides"),
        }
    }
}
