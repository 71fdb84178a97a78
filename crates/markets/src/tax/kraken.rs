//! Kraken's ledger. A trade has a row for each asset, and the rows share a `refid`.

use std::collections::HashMap;

use bigdecimal::Signed;
use jineng_action::Fault;

use super::export::ExportTable;
use super::ledger::{AssetAmount, Ledger, LedgerAction, TradeLegs};

pub(super) const COLUMNS: &[&str] = &["txid", "refid", "time", "type", "asset", "amount", "fee"];
/// The names that Kraken once gave an X or a Z in front.
const PREFIXED: [&str; 17] = [
    "XBT", "XDG", "ETH", "ETC", "LTC", "MLN", "REP", "XLM", "XMR", "XRP", "ZEC", "USD", "EUR", "GBP", "CAD", "JPY",
    "AUD",
];
/// The subtypes that move a coin within the user's own account.
const MOVES: [&str; 8] = [
    "allocation",
    "deallocation",
    "autoallocation",
    "migration",
    "spottostaking",
    "stakingfromspot",
    "stakingtospot",
    "spotfromstaking",
];

pub(super) fn read(table: &ExportTable<'_>, ledger: &mut Ledger) -> Result<(), Fault> {
    // An older file has a second row with no id for each transfer. KFEE is a credit for fees, and not an asset.
    let mut rows = table.in_order("time")?;
    rows.retain(|(_, row)| !row.text("txid").is_empty() && row.text("asset") != "KFEE");
    let is_trade = |kind: &str| ["trade", "spend", "receive"].contains(&&*kind.to_lowercase());
    let mut trades = HashMap::<&str, TradeLegs>::new();
    for (_, row) in rows.iter().filter(|(_, row)| is_trade(row.text("type"))) {
        let legs = trades.entry(row.text("refid")).or_default();
        let (asset, amount) = (usual_name(&row.asset("asset")?), row.number("amount")?);
        if amount.is_positive() {
            legs.usd = row.optional_number("amountusd")?.filter(Signed::is_positive);
        }
        legs.fees.push(AssetAmount::new(&asset, &row.number("fee")?));
        legs.add(&asset, amount);
    }
    for (time, row) in &rows {
        let written = row.asset("asset")?;
        let asset = usual_name(&written);
        let gross = row.number("amount")?;
        let net = &gross - row.number("fee")?;
        match (row.text("type").to_lowercase().as_str(), row.text("subtype").to_lowercase().as_str()) {
            (kind, _) if is_trade(kind) => {
                trades.remove(row.text("refid")).into_iter().for_each(|legs| legs.finish(*time, row, ledger))
            }
            (_, subtype) if MOVES.contains(&subtype) => {}
            ("staking" | "dividend" | "reward" | "invite bonus", _) | (_, "reward" | "airdrop")
                if gross.is_positive() =>
            {
                let usd = row.optional_number("amountusd")?.filter(Signed::is_positive).map(|usd| usd * &net / &gross);
                ledger.add(*time, row, LedgerAction::Income { received: AssetAmount::new(&asset, &net), usd });
            }
            // A staked coin cannot be sent, so such a row only repeats a reward or a move.
            ("deposit" | "withdrawal", _) if written.contains('.') => {}
            ("deposit" | "withdrawal", _) => ledger.add_transfer(*time, row, &asset, &net),
            (kind, subtype) => ledger.add_unknown(*time, row, &format!("{kind} {subtype}")),
        }
    }
    Ok(())
}

/// Returns the usual ticker for a name such as `XXBT`, or `DOT28.S` for a coin that is staked for 28 days.
fn usual_name(written: &str) -> String {
    let unstaked = match written.split_once('.') {
        Some((name, _)) => {
            ["03", "04", "07", "14", "21", "28"].iter().find_map(|days| name.strip_suffix(days)).unwrap_or(name)
        }
        None => written,
    };
    match unstaked.strip_prefix(['X', 'Z']).filter(|name| PREFIXED.contains(name)).unwrap_or(unstaked) {
        "XBT" => "BTC",
        "XDG" => "DOGE",
        "ETH2" => "ETH",
        name => name,
    }
    .into()
}
