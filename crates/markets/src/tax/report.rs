//! Adds up the disposals and the income of each year, and says what is missing from the sums.

use std::collections::BTreeMap;

use bigdecimal::{BigDecimal, RoundingMode};
use jiff::civil::Date;
use jineng_text::counted;
use serde::Serialize;

use super::TaxOptions;
use super::ledger::Ledger;
use super::lots::{Disposal, LotMethod, MatchedLots};
use super::prices::is_stablecoin;
use crate::evm::decimal_text;

/// How many examples a warning gives.
const MAX_EXAMPLES: usize = 5;

/// The gains and income of one year or of all. Every sum of money is in US dollars, as text with two decimals.
#[derive(Serialize)]
pub struct TaxReport {
    warnings: Vec<String>,
    rules: &'static str,
    method: LotMethod,
    /// Whether every figure is known. If not, the sums leave out what is unknown.
    complete: bool,
    years: Vec<TaxYear>,
    #[serde(skip)]
    disposals: Vec<DisposalRow>,
    #[serde(skip)]
    missing_prices: Vec<(Date, String)>,
}

#[derive(Serialize)]
struct TaxYear {
    year: i16,
    short_term_gain: String,
    long_term_gain: String,
    proceeds: String,
    basis: String,
    income: String,
    disposals: usize,
}

/// One line of Form 8949.
#[derive(Serialize)]
struct DisposalRow {
    asset: String,
    quantity: String,
    acquired: Option<Date>,
    sold: Date,
    proceeds: Option<String>,
    basis: Option<String>,
    gain: Option<String>,
    term: Option<&'static str>,
    wallet: &'static str,
    sale: String,
    lot: String,
}

#[derive(Default)]
struct YearSums {
    /// The short-term gain, the long-term gain, the proceeds, the basis and the income.
    money: [BigDecimal; 5],
    disposals: usize,
}

fn cents(money: &BigDecimal) -> BigDecimal {
    money.with_scale_round(2, RoundingMode::HalfUp)
}

fn text(money: &BigDecimal) -> String {
    format!("{:.2}", cents(money))
}

/// A holding is long-term from the day after its anniversary.
fn is_long_term(acquired: Date, sold: Date) -> bool {
    (sold.year() - 1, sold.month(), sold.day()) > (acquired.year(), acquired.month(), acquired.day())
}

impl TaxReport {
    pub(super) fn new(ledger: &Ledger, matched: MatchedLots<'_>, options: &TaxOptions<'_>) -> Self {
        let is_reported = |year: i16| options.year.is_none_or(|wanted| wanted == year);
        let mut sums = BTreeMap::from_iter(options.year.map(|year| (year, YearSums::default())));
        let reported =
            Vec::from_iter(matched.disposals.iter().filter(|disposal| is_reported(disposal.event.time.year())));
        let disposals = Vec::from_iter(
            reported.iter().map(|disposal| sums.entry(disposal.event.time.year()).or_default().add(disposal)),
        );
        let income = Vec::from_iter(matched.income.iter().filter(|(event, _)| is_reported(event.time.year())));
        for (event, value) in &income {
            sums.entry(event.time.year()).or_default().money[4] += value.clone().unwrap_or_default();
        }
        let unknown_rows =
            ledger.unknown.iter().filter(|(time, _)| options.year.is_none_or(|year| time.year() <= year));
        let mut warnings = Vec::from_iter(
            [
                warning(
                    "row",
                    "could not be understood, and may change every figure",
                    unknown_rows.map(|(_, row)| row.clone()),
                ),
                warning(
                    "disposal",
                    "with an unknown price or cost must be added to the sums",
                    disposals.iter().filter(|row| row.gain.is_none()).map(|row| row.sale.clone()),
                ),
                warning(
                    "reward",
                    "with an unknown price must be added to the income",
                    income.iter().filter(|(_, value)| value.is_none()).map(|(event, _)| event.origin.clone()),
                ),
                warning(
                    "disposal",
                    "may belong to another lot, whose date or price is unknown",
                    reported.iter().filter(|sale| sale.is_doubtful).map(|sale| sale.event.origin.clone()),
                ),
            ]
            .into_iter()
            .flatten(),
        );
        let complete = warnings.is_empty();
        let missing_prices = Vec::from_iter(matched.missing_prices.into_iter().filter(|_| !complete));
        let at_par = if missing_prices.iter().any(|(_, asset)| is_stablecoin(asset)) {
            ", or pass `stablecoins_at_par`"
        } else {
            ""
        };
        warnings.extend(warning(
            "price",
            &format!("must be given in a `prices` file{at_par}"),
            missing_prices.iter().map(|(date, asset)| format!("{asset} on {date}")),
        ));
        warnings.extend(warning(
            "deposit",
            "came from no known wallet, so add the export of the wallet that sent the coins",
            matched.unexplained_deposits.into_iter(),
        ));
        warnings.extend(assumptions(ledger, matched.withdrawals, options));
        let year = |(year, sums): (i16, YearSums)| {
            let [short_term_gain, long_term_gain, proceeds, basis, income] = sums.money.each_ref().map(text);
            TaxYear { year, short_term_gain, long_term_gain, proceeds, basis, income, disposals: sums.disposals }
        };
        let years = sums.into_iter().map(year).collect();
        Self {
            warnings,
            rules: "United States federal",
            method: options.method,
            complete,
            years,
            disposals,
            missing_prices,
        }
    }

    /// Returns the report as JSON, with the first `limit` disposals.
    pub fn to_json(&self, limit: usize) -> serde_json::Value {
        let mut report = serde_json::json!(self);
        report["disposal_count"] = self.disposals.len().into();
        report["disposals"] = serde_json::json!(self.disposals[..self.disposals.len().min(limit)]);
        report
    }

    /// Returns every disposal as CSV, unless there is none.
    pub fn disposals_csv(&self) -> Option<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.disposals.iter().try_for_each(|row| writer.serialize(row)).ok()?;
        writer.into_inner().ok().filter(|bytes| !bytes.is_empty())
    }

    /// Returns a table of the missing prices for the user to fill in, unless there is none.
    pub fn missing_prices_csv(&self) -> Option<Vec<u8>> {
        let rows: String = self.missing_prices.iter().map(|(date, asset)| format!("{date},{asset},\n")).collect();
        (!rows.is_empty()).then(|| format!("date,asset,price_usd\n{rows}").into_bytes())
    }
}

impl YearSums {
    /// Adds a disposal if its gain is known, and returns its row. Each row is rounded first, so the rows add up exactly.
    fn add(&mut self, disposal: &Disposal<'_>) -> DisposalRow {
        let Disposal { event, asset, lot, .. } = disposal;
        let [proceeds, basis] = [&disposal.proceeds, &lot.basis].map(|money| money.as_ref().map(cents));
        let is_long = is_long_term(lot.acquired.date(), event.time.date());
        let gain = proceeds.as_ref().zip(basis.as_ref()).map(|(proceeds, basis)| {
            self.money[usize::from(is_long)] += proceeds - basis;
            self.money[2] += proceeds;
            self.money[3] += basis;
            proceeds - basis
        });
        self.disposals += 1;
        DisposalRow {
            asset: asset.clone(),
            quantity: decimal_text(&lot.quantity),
            acquired: (!lot.is_from_outside).then(|| lot.acquired.date()),
            sold: event.time.date(),
            proceeds: proceeds.as_ref().map(text),
            basis: basis.as_ref().map(text),
            gain: gain.as_ref().map(text),
            term: if is_long { Some("long") } else { (!lot.is_from_outside).then_some("short") },
            wallet: event.wallet,
            sale: event.origin.clone(),
            lot: lot.origin.clone(),
        }
    }
}

/// Counts some things, says what is wrong with them, and names the first few. Returns `None` if there are none.
fn warning(noun: &str, problem: &str, things: impl Iterator<Item = String>) -> Option<String> {
    let mut things = Vec::from_iter(things);
    things.dedup();
    let more = if things.len() > MAX_EXAMPLES { ", …" } else { "" };
    (!things.is_empty()).then(|| {
        format!(
            "{} {problem}: {}{more}",
            counted(things.len(), noun),
            things[..things.len().min(MAX_EXAMPLES)].join(", ")
        )
    })
}

fn assumptions(ledger: &Ledger, withdrawals: usize, options: &TaxOptions<'_>) -> impl Iterator<Item = String> {
    let empty_year = options.year.filter(|year| ledger.events.iter().all(|event| event.time.year() != *year));
    [
        empty_year.map(|year| format!("the files have no transaction in {year}")),
        (withdrawals > 0).then(|| {
            format!(
                "{} counted as a move between your own wallets, and not as a payment or a gift",
                counted(withdrawals, "withdrawal")
            )
        }),
        options
            .stablecoins_at_par
            .then(|| "stablecoins counted as dollars, so their own small gains and losses are left out".into()),
        (options.method != LotMethod::Fifo).then(|| {
            "a method other than FIFO is allowed only if you identified the lots by the time of each sale".into()
        }),
    ]
    .into_iter()
    .flatten()
}
