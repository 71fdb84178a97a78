//! Recognises the format of each file, and reads them all into one ledger.

use std::collections::{HashMap, HashSet};

use jineng_action::Fault;

use super::export::{ExportFile, ExportTable};
use super::ledger::{Ledger, LedgerAction};
use super::{binance, coinbase, kraken, plain};

type ReadFn = fn(&ExportTable<'_>, &mut Ledger) -> Result<(), Fault>;

/// Each format's wallet, the columns by which it is recognised, and its reader.
const FORMATS: [(&str, &[&str], ReadFn); 5] = [
    ("Coinbase", coinbase::COLUMNS, coinbase::read),
    ("Binance", binance::TRADE_COLUMNS, binance::read_trades),
    ("Binance", binance::STATEMENT_COLUMNS, binance::read_statement),
    ("Kraken", kraken::COLUMNS, kraken::read),
    ("your own ledger", plain::COLUMNS, plain::read),
];

pub(super) fn read(files: &[ExportFile]) -> Result<Ledger, Fault> {
    let mut ledger = Ledger::default();
    let mut formats_by_wallet = HashMap::new();
    // This holds how often each row has been read. Exports of overlapping periods repeat rows, but so do two equal fills.
    let mut times_read = HashMap::<Vec<String>, usize>::new();
    for file in files {
        let found =
            FORMATS.iter().find_map(|(wallet, columns, read)| Some((wallet, columns, read, file.table(columns)?)));
        let (wallet, columns, read, mut table) = found.ok_or_else(|| {
            let hint = "give Coinbase's transaction history, Binance's trade history or statement, Kraken's ledger, or a table with the \
                        columns time, type, asset, quantity, price_usd and fee_usd";
            Fault::failed(format!("`{}` has no header of a known export", file.name), hint)
        })?;
        if formats_by_wallet.insert(wallet, columns).is_some_and(|other| other != columns) {
            return Err(Fault::invalid(
                format!("two kinds of export from {wallet} would count each trade twice"),
                "give only the statements",
            ));
        }
        let mut times_here = HashMap::<Vec<String>, usize>::new();
        table.rows.retain(|(_, cells)| {
            let count = times_here.entry(cells.clone()).or_default();
            *count += 1;
            times_read.get(cells).is_none_or(|earlier| *count > *earlier)
        });
        for (cells, count) in times_here {
            let known = times_read.entry(cells).or_default();
            *known = count.max(*known);
        }
        ledger.wallet = wallet;
        read(&table, &mut ledger)?;
    }
    if ledger.events.is_empty() && ledger.unknown.is_empty() {
        return Err(Fault::failed("the files have no transactions", "export the whole history of the account"));
    }
    // A coin that moves between two wallets within one second leaves the first before it reaches the second.
    let deposits = ledger.events.iter().filter(|event| matches!(event.action, LedgerAction::Deposit(_)));
    let arrivals: HashSet<_> = deposits.map(|event| (event.time, event.wallet)).collect();
    ledger.events.sort_by_key(|event| (event.time, arrivals.contains(&(event.time, event.wallet))));
    Ok(ledger)
}
