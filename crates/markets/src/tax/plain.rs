//! A ledger that the user writes, for a wallet or an exchange that has no known export.

use jineng_action::Fault;

use super::export::ExportTable;
use super::ledger::{AssetAmount, Ledger, LedgerAction};

pub(super) const COLUMNS: &[&str] = &["time|date", "type", "asset", "quantity", "priceusd"];

pub(super) fn read(table: &ExportTable<'_>, ledger: &mut Ledger) -> Result<(), Fault> {
    for (time, row) in table.in_order("time|date")? {
        let coins = AssetAmount::new(&row.asset("asset")?, &row.number("quantity")?);
        let usd = row.optional_number("priceusd")?.map(|price| price * &coins.quantity);
        let dollars = usd.as_ref().map(|usd| AssetAmount::new("USD", usd));
        let fees = Vec::from_iter(row.optional_number("feeusd")?.map(|fee| AssetAmount::new("USD", &fee)));
        let action = match (row.text("type").to_lowercase().as_str(), dollars) {
            ("buy", Some(dollars)) => LedgerAction::Trade { given: dollars, received: coins, fees, usd },
            ("sell", Some(dollars)) => LedgerAction::Trade { given: coins, received: dollars, fees, usd },
            ("buy" | "sell", None) => {
                return Err(Fault::failed(
                    format!("{} has no price_usd", row.origin()),
                    "a purchase or a sale needs one",
                ));
            }
            ("income" | "staking", _) => LedgerAction::Income { received: coins, usd },
            ("send", _) => LedgerAction::Withdrawal(coins),
            ("receive", _) => LedgerAction::Deposit(coins),
            (other, _) => {
                ledger.add_unknown(time, &row, other);
                continue;
            }
        };
        ledger.add(time, &row, action);
    }
    Ok(())
}
