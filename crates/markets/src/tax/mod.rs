//! Capital gains and income from the exports of crypto exchanges, by the rules of the United States.
//!
//! `export` finds the header of a file and reads its cells. One module for each format turns the rows into the events of a
//! `ledger`. `lots` matches each disposal with the lots that it uses up, at the values that the export or `prices` gives,
//! and `report` adds them up by year. A value that is not known stays unknown: it is never taken as zero.

mod binance;
mod coinbase;
mod export;
mod kraken;
mod ledger;
mod lots;
mod plain;
mod prices;
mod reader;
mod report;

use jineng_action::Fault;

pub use self::export::{ExportContent, ExportFile};
pub use self::lots::LotMethod;
use self::prices::PriceList;
pub use self::report::TaxReport;

/// The user's choices.
pub struct TaxOptions<'a> {
    /// Which lot a sale uses first.
    pub method: LotMethod,
    /// The year to report on, or `None` for every year.
    pub year: Option<i16>,
    /// Whether USDT, USDC and the like count as dollars.
    pub stablecoins_at_par: bool,
    /// A table of dates, assets and prices in dollars, for what the exports do not value.
    pub prices: Option<&'a ExportFile>,
}

/// Works out the gains. Each exchange is one wallet, and `files` must hold its whole history.
pub fn report(files: &[ExportFile], options: &TaxOptions<'_>) -> Result<TaxReport, Fault> {
    let mut ledger = reader::read(files)?;
    // What happened after the year cannot change its gains, so a fault there must not spoil the report.
    ledger.events.retain(|event| options.year.is_none_or(|year| event.time.year() <= year));
    let prices = PriceList::new(options.prices, options.stablecoins_at_par)?;
    let matched = lots::match_lots(&ledger.events, &prices, options.method)?;
    Ok(TaxReport::new(&ledger, matched, options))
}

#[cfg(test)]
mod tests;
