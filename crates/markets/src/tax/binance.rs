//! Binance's trade history, and its statement of all changes to an account.

use bigdecimal::Signed;
use jiff::civil::DateTime;
use jineng_action::Fault;

use super::export::{ExportRow, ExportTable};
use super::ledger::{AssetAmount, Ledger, LedgerAction, TradeLegs};

pub(super) const TRADE_COLUMNS: &[&str] = &["dateutc", "pair", "side", "executed", "amount", "fee"];
pub(super) const STATEMENT_COLUMNS: &[&str] = &["utctime", "account", "operation", "coin", "change"];
/// How far apart the two sides of a conversion may be, in seconds.
const MAX_LEG_GAP: i64 = 5;
const TRADES: [&str; 9] = [
    "buy",
    "sell",
    "transaction buy",
    "transaction spend",
    "transaction sold",
    "transaction revenue",
    "transaction related",
    "binance convert",
    "large otc trading",
];
const REWARDS: [&str; 7] = ["interest", "reward", "airdrop", "distribution", "commission", "cashback", "kickback"];
/// These move a coin within the user's own account.
const MOVES: [&str; 5] = ["subscription", "redemption", "transfer between", "staking purchase", "savings purchase"];

pub(super) fn read_trades(table: &ExportTable<'_>, ledger: &mut Ledger) -> Result<(), Fault> {
    for (time, row) in table.in_order("dateutc")? {
        let pair = row.asset_in(&row.text("pair").replace(['/', '-', '_'], ""))?;
        let [executed, paid, fee] = ["executed", "amount", "fee"].map(|column| row.text(column).to_uppercase());
        // A ticker may start with digits, so only the pair can tell where the number in `51000SATS` ends.
        let splits = pair.char_indices().skip(1).map(|(at, _)| pair.split_at(at));
        let (base, quote) = splits
            .into_iter()
            .find(|(base, quote)| executed.ends_with(base) && paid.ends_with(quote))
            .ok_or_else(|| row.unreadable(&executed, &format!("an amount of {pair}")))?;
        let amount = |text: &str, asset: &str| {
            Ok::<_, Fault>(AssetAmount::new(&row.asset_in(asset)?, &row.number_in(&text[..text.len() - asset.len()])?))
        };
        let fee_asset = [base, quote]
            .into_iter()
            .filter(|asset| fee.strip_suffix(asset).is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit())))
            .max_by_key(|asset| asset.len());
        let fee_asset =
            fee_asset.unwrap_or_else(|| fee.trim_start_matches(|c: char| c.is_ascii_digit() || ".,".contains(c)));
        let fees = if fee.chars().all(|c| "0.".contains(c)) { Vec::new() } else { vec![amount(&fee, fee_asset)?] };
        let [coins, paid] = [amount(&executed, base)?, amount(&paid, quote)?];
        match row.text("side").to_lowercase().as_str() {
            "buy" => ledger.add(time, &row, LedgerAction::Trade { given: paid, received: coins, fees, usd: None }),
            "sell" => ledger.add(time, &row, LedgerAction::Trade { given: coins, received: paid, fees, usd: None }),
            other => ledger.add_unknown(time, &row, other),
        }
    }
    Ok(())
}

pub(super) fn read_statement(table: &ExportTable<'_>, ledger: &mut Ledger) -> Result<(), Fault> {
    let mut open = None::<(DateTime, ExportRow<'_>, TradeLegs)>;
    for (time, row) in table.in_order("utctime")? {
        let has_ended = |(start, _, legs): &mut (DateTime, ExportRow<'_>, TradeLegs)| {
            *start != time && (legs.has_both_sides() || time.duration_since(*start).as_secs() > MAX_LEG_GAP)
        };
        if let Some((start, first, legs)) = open.take_if(has_ended) {
            legs.finish(start, &first, ledger);
        }
        let operation = row.text("operation").to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| operation.contains(word));
        let (asset, change) = (row.asset("coin")?, row.number("change")?);
        let is_margin = ["futures", "margin"].iter().any(|kind| row.text("account").to_lowercase().contains(kind));
        match operation.as_str() {
            _ if has_any(&MOVES) => {}
            _ if is_margin => {
                ledger.add_unknown(time, &row, &format!("{} in {}", row.text("operation"), row.text("account")))
            }
            "fee" | "transaction fee" => {
                open.get_or_insert((time, row, TradeLegs::default())).2.fees.push(AssetAmount::new(&asset, &change))
            }
            trade if TRADES.contains(&trade) => {
                open.get_or_insert((time, row, TradeLegs::default())).2.add(&asset, change)
            }
            "deposit" | "withdraw" | "fiat deposit" | "fiat withdraw" => {
                ledger.add_transfer(time, &row, &asset, &change)
            }
            _ if has_any(&REWARDS) && change.is_positive() => {
                ledger.add(time, &row, LedgerAction::Income { received: AssetAmount::new(&asset, &change), usd: None })
            }
            _ => ledger.add_unknown(time, &row, row.text("operation")),
        }
    }
    open.into_iter().for_each(|(start, first, legs)| legs.finish(start, &first, ledger));
    Ok(())
}
