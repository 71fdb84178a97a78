//! Coinbase's transaction history.

use bigdecimal::{BigDecimal, Signed};
use jineng_action::Fault;

use super::export::{ExportRow, ExportTable};
use super::ledger::{AssetAmount, Ledger, LedgerAction};
use super::prices::is_currency;

pub(super) const COLUMNS: &[&str] = &["timestamp", "transactiontype", "asset", "quantitytransacted", "subtotal"];
const TOTAL: &str = "totalinclusiveoffeesandorspread|totalinclusiveoffees";

pub(super) fn read(table: &ExportTable<'_>, ledger: &mut Ledger) -> Result<(), Fault> {
    for (time, row) in table.in_order("timestamp")? {
        let kind = row.text("transactiontype").to_lowercase();
        let amount = AssetAmount::new(&asset(&row, row.text("asset"))?, &row.number("quantitytransacted")?);
        let is_reward = ["income", "reward", "earn", "interest"].iter().any(|word| kind.contains(word))
            || kind == "receive"
                && ["Coinbase Earn", "Coinbase Rewards", "Coinbase Referral"]
                    .iter()
                    .any(|sender| row.text("notes").contains(sender));
        let action = match kind.trim_start_matches("advanced trade ").trim_start_matches("advance trade ") {
            "buy" | "sell" => trade(&row, amount, kind.ends_with("buy"))?,
            // A newer file has a row for each side of a conversion, with the same notes.
            "convert" => match conversion(&row)? {
                Some(LedgerAction::Trade { given, received, .. })
                    if given.asset == received.asset || given.asset != amount.asset =>
                {
                    continue;
                }
                other => other,
            },
            _ if is_reward && row.number("quantitytransacted")?.is_negative() => None,
            _ if is_reward => {
                Some(LedgerAction::Income { usd: in_dollars(&row, income_value(&row, &amount)?)?, received: amount })
            }
            "send" | "withdrawal" | "pro deposit" | "exchange deposit" => Some(LedgerAction::Withdrawal(amount)),
            "receive" | "deposit" | "pro withdrawal" | "exchange withdrawal" => Some(LedgerAction::Deposit(amount)),
            "retail staking transfer"
            | "retail unstaking transfer"
            | "retail eth2 deprecation"
            | "vault withdrawal" => continue,
            _ => None,
        };
        match action {
            Some(action) => ledger.add(time, &row, action),
            None => ledger.add_unknown(time, &row, row.text("transactiontype")),
        }
    }
    Ok(())
}

/// Staked ether was listed under a name of its own.
fn asset(row: &ExportRow<'_>, text: &str) -> Result<String, Fault> {
    row.asset_in(text).map(|name| if name == "ETH2" { "ETH".into() } else { name })
}

fn currency(row: &ExportRow<'_>) -> Result<String, Fault> {
    row.asset("pricecurrency|spotpricecurrency")
}

fn money(row: &ExportRow<'_>, column: &str) -> Result<Option<BigDecimal>, Fault> {
    Ok(row.optional_number(column)?.map(|number| number.abs()))
}

fn in_dollars(row: &ExportRow<'_>, value: Option<BigDecimal>) -> Result<Option<BigDecimal>, Fault> {
    Ok(if value.is_some() && currency(row)? == "USD" { value } else { None })
}

fn income_value(row: &ExportRow<'_>, amount: &AssetAmount) -> Result<Option<BigDecimal>, Fault> {
    let price = money(row, "priceattransaction|spotpriceattransaction")?.filter(Signed::is_positive);
    Ok(money(row, "subtotal")?.filter(Signed::is_positive).or(price.map(|price| price * &amount.quantity)))
}

fn trade(row: &ExportRow<'_>, coins: AssetAmount, is_buy: bool) -> Result<Option<LedgerAction>, Fault> {
    let Some(subtotal) = money(row, "subtotal")? else { return Ok(None) };
    let fee = match money(row, TOTAL)? {
        Some(total) => (total - &subtotal).abs(),
        None => money(row, "feesandorspread|fees")?.unwrap_or_default(),
    };
    let currency = currency(row)?;
    // The other side of a trade between two coins is only in the notes, and there it includes the fee.
    let (other, fees, usd) = match Vec::from_iter(row.text("notes").split_whitespace())[..] {
        [_, _, _, "for", quantity, coin, "on", _, ..] if !is_currency(coin) => {
            let value = if is_buy { subtotal + fee } else { subtotal - fee };
            (AssetAmount::new(&asset(row, coin)?, &row.number_in(quantity)?), Vec::new(), in_dollars(row, Some(value))?)
        }
        _ => (AssetAmount::new(&currency, &subtotal), vec![AssetAmount::new(&currency, &fee)], None),
    };
    let (given, received) = if is_buy { (other, coins) } else { (coins, other) };
    Ok(Some(LedgerAction::Trade { given, received, fees, usd }))
}

/// Reads a conversion from notes such as `Converted 1 ETH to 2,000 USDC`. Its value is what is left after the fee.
fn conversion(row: &ExportRow<'_>) -> Result<Option<LedgerAction>, Fault> {
    let ["Converted", given_quantity, given, "to", received_quantity, received, ..] =
        Vec::from_iter(row.text("notes").split_whitespace())[..]
    else {
        return Ok(None);
    };
    let value = money(row, "subtotal")?.into_iter().chain(money(row, TOTAL)?).min();
    Ok(Some(LedgerAction::Trade {
        given: AssetAmount::new(&asset(row, given)?, &row.number_in(given_quantity)?),
        received: AssetAmount::new(&asset(row, received)?, &row.number_in(received_quantity)?),
        fees: Vec::new(),
        usd: in_dollars(row, value)?,
    }))
}
