//! Matches each disposal with the lots that it uses up.
//!
//! Each wallet has its own lots. A withdrawal takes lots along with their dates, and the next deposits of that coin
//! receive them. The fee of a purchase joins its basis, and the fee of a sale or a swap lowers its proceeds.

use std::collections::{BTreeSet, HashMap, VecDeque};

use bigdecimal::{BigDecimal, Signed, Zero};
use jiff::civil::{Date, DateTime};
use jineng_action::Fault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ledger::{AssetAmount, LedgerAction, LedgerEvent};
use super::prices::{PriceList, is_stablecoin};
use crate::evm::decimal_text;

// Which lot a sale uses first: the oldest, the newest, or the one with the highest price.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LotMethod {
    #[default]
    Fifo,
    Lifo,
    Hifo,
}

/// Coins that were acquired together.
#[derive(Debug, Clone)]
pub(super) struct TaxLot {
    pub quantity: BigDecimal,
    pub acquired: DateTime,
    pub origin: String,
    /// What the remaining coins cost in dollars, with fees.
    pub basis: Option<BigDecimal>,
    /// The price of one coin, without fees.
    price: Option<BigDecimal>,
    /// Whether it was deposited from somewhere unknown, so that `acquired` is only the latest that it can be.
    pub is_from_outside: bool,
}

/// The disposal of one lot, or of a part of one.
pub(super) struct Disposal<'a> {
    pub event: &'a LedgerEvent,
    pub asset: String,
    pub lot: TaxLot,
    pub proceeds: Option<BigDecimal>,
    /// Whether the wallet held a lot whose unknown date or price could have changed which lot was used.
    pub is_doubtful: bool,
}

#[derive(Default)]
pub(super) struct MatchedLots<'a> {
    pub disposals: Vec<Disposal<'a>>,
    pub income: Vec<(&'a LedgerEvent, Option<BigDecimal>)>,
    /// Each day and asset for which a price is needed.
    pub missing_prices: BTreeSet<(Date, String)>,
    /// The origin of each deposit that no withdrawal explains.
    pub unexplained_deposits: Vec<String>,
    pub withdrawals: usize,
}

struct LotMatcher<'a> {
    prices: &'a PriceList,
    method: LotMethod,
    /// The lots by wallet and asset, in the order in which they are used.
    held: HashMap<(&'static str, String), VecDeque<TaxLot>>,
    /// The lots that were withdrawn and have not arrived anywhere, by asset.
    in_transit: HashMap<String, VecDeque<TaxLot>>,
    matched: MatchedLots<'a>,
}

pub(super) fn match_lots<'a>(
    events: &'a [LedgerEvent],
    prices: &'a PriceList,
    method: LotMethod,
) -> Result<MatchedLots<'a>, Fault> {
    let mut matcher = LotMatcher {
        prices,
        method,
        held: HashMap::new(),
        in_transit: HashMap::new(),
        matched: MatchedLots::default(),
    };
    for event in events {
        match &event.action {
            LedgerAction::Trade { given, received, fees, usd } => {
                matcher.trade(event, given.clone(), received.clone(), fees, usd.as_ref())?
            }
            LedgerAction::Income { received, usd } => {
                let value = usd.clone().or_else(|| matcher.value(event, &[received]));
                matcher.matched.income.push((event, value.clone()));
                matcher.acquire(event, received, value.as_ref().and_then(|value| per_coin(value, received)), value);
            }
            LedgerAction::Withdrawal(amount) | LedgerAction::Deposit(amount) if prices.is_cash(&amount.asset) => {}
            LedgerAction::Withdrawal(amount) => {
                let lots = matcher.take(event, amount)?;
                matcher.in_transit.entry(amount.asset.clone()).or_default().extend(lots);
                matcher.matched.withdrawals += 1;
            }
            LedgerAction::Deposit(amount) => matcher.deposit(event, amount),
        }
    }
    Ok(matcher.matched)
}

fn per_coin(value: &BigDecimal, amount: &AssetAmount) -> Option<BigDecimal> {
    amount.quantity.is_positive().then(|| value / &amount.quantity)
}

impl<'a> LotMatcher<'a> {
    /// Returns the value of the first of `amounts` that has a price. If none has, the first one's price is missing.
    fn value(&mut self, event: &LedgerEvent, amounts: &[&AssetAmount]) -> Option<BigDecimal> {
        let value = amounts.iter().find_map(|amount| self.prices.value(amount, event.time.date()));
        self.matched.missing_prices.extend(
            amounts.first().filter(|_| value.is_none()).map(|amount| (event.time.date(), amount.asset.clone())),
        );
        value
    }

    fn trade(
        &mut self,
        event: &'a LedgerEvent,
        mut given: AssetAmount,
        mut received: AssetAmount,
        fees: &[AssetAmount],
        usd: Option<&BigDecimal>,
    ) -> Result<(), Fault> {
        let prices = self.prices;
        if prices.is_cash(&given.asset) && prices.is_cash(&received.asset) {
            return Ok(());
        }
        // Dollars value a trade exactly. Failing that, the steadier side values it best.
        let mut sides = [&received, &given];
        sides.sort_by_key(|side| {
            (!prices.is_dollars(&side.asset), !prices.is_cash(&side.asset), !is_stablecoin(&side.asset))
        });
        let value = usd.filter(|_| !prices.is_dollars(&sides[0].asset)).cloned().or_else(|| self.value(event, &sides));
        let price = value.as_ref().and_then(|value| per_coin(value, &received));
        // `cost` is the value of all fees that are paid in addition to what is given, or out of what is received.
        let mut cost = Some(BigDecimal::zero());
        let mut kept_value = value.clone();
        for fee in fees.iter().filter(|fee| fee.quantity.is_positive()) {
            if fee.asset == received.asset && !prices.is_cash(&fee.asset) {
                received.quantity -= &fee.quantity;
                kept_value = price.as_ref().map(|price| price * &received.quantity);
            } else if fee.asset == given.asset && !prices.is_cash(&fee.asset) {
                given.quantity += &fee.quantity;
            } else {
                let fee_value = self.value(event, &[fee]);
                self.dispose(event, fee, fee_value.as_ref())?;
                cost = cost.zip(fee_value).map(|(sum, value)| sum + value);
            }
        }
        if prices.is_cash(&given.asset) {
            self.acquire(event, &received, price, value.zip(cost).map(|(value, cost)| value + cost));
        } else {
            self.dispose(event, &given, kept_value.as_ref().zip(cost).map(|(value, cost)| value - cost).as_ref())?;
            self.acquire(event, &received, price, kept_value);
        }
        Ok(())
    }

    fn acquire(
        &mut self,
        event: &LedgerEvent,
        amount: &AssetAmount,
        price: Option<BigDecimal>,
        basis: Option<BigDecimal>,
    ) {
        if amount.quantity.is_positive() && !self.prices.is_cash(&amount.asset) {
            let lot = TaxLot {
                quantity: amount.quantity.clone(),
                acquired: event.time,
                origin: event.origin.clone(),
                basis,
                price,
                is_from_outside: false,
            };
            self.hold(event, &amount.asset, lot);
        }
    }

    fn hold(&mut self, event: &LedgerEvent, asset: &str, lot: TaxLot) {
        let lots = self.held.entry((event.wallet, asset.into())).or_default();
        let at = lots.partition_point(|other| match self.method {
            LotMethod::Fifo => other.acquired <= lot.acquired,
            LotMethod::Lifo => other.acquired > lot.acquired,
            LotMethod::Hifo => other.price > lot.price || other.price == lot.price && other.acquired <= lot.acquired,
        });
        lots.insert(at, lot);
    }

    fn deposit(&mut self, event: &LedgerEvent, amount: &AssetAmount) {
        let (lots, quantity) = take_from(self.in_transit.entry(amount.asset.clone()).or_default(), &amount.quantity);
        lots.into_iter().for_each(|lot| self.hold(event, &amount.asset, lot));
        if quantity.is_positive() {
            self.matched.unexplained_deposits.push(event.origin.clone());
            let lot = TaxLot {
                quantity,
                acquired: event.time,
                origin: event.origin.clone(),
                basis: None,
                price: None,
                is_from_outside: true,
            };
            self.hold(event, &amount.asset, lot);
        }
    }

    /// Takes coins out of a wallet. Fails if it holds fewer, because the history is then incomplete.
    fn take(&mut self, event: &LedgerEvent, amount: &AssetAmount) -> Result<Vec<TaxLot>, Fault> {
        let (lots, lacking) =
            take_from(self.held.entry((event.wallet, amount.asset.clone())).or_default(), &amount.quantity);
        if lacking.is_zero() {
            return Ok(lots);
        }
        let AssetAmount { asset, quantity } = amount;
        let message = format!(
            "{} spends {} {asset}, but {} holds only {} then",
            event.origin,
            decimal_text(quantity),
            event.wallet,
            decimal_text(&(quantity - lacking))
        );
        let at_par = if is_stablecoin(asset) { ", or pass `stablecoins_at_par` to count it as dollars" } else { "" };
        Err(Fault::failed(message, format!("add the exports of earlier years, with their deposits{at_par}")))
    }

    fn dispose(
        &mut self,
        event: &'a LedgerEvent,
        amount: &AssetAmount,
        proceeds: Option<&BigDecimal>,
    ) -> Result<(), Fault> {
        if self.prices.is_cash(&amount.asset) {
            return Ok(());
        }
        let lots = self.take(event, amount)?;
        let is_unplaced = |lot: &TaxLot| lot.is_from_outside || self.method == LotMethod::Hifo && lot.price.is_none();
        let is_doubtful =
            self.held.get(&(event.wallet, amount.asset.clone())).is_some_and(|left| left.iter().any(is_unplaced));
        for lot in lots {
            let proceeds = proceeds.map(|all| all * &lot.quantity / &amount.quantity);
            self.matched.disposals.push(Disposal { event, asset: amount.asset.clone(), lot, proceeds, is_doubtful });
        }
        Ok(())
    }
}

/// Takes lots from the front, and splits the last one. Also returns the quantity for which there were no lots.
fn take_from(lots: &mut VecDeque<TaxLot>, quantity: &BigDecimal) -> (Vec<TaxLot>, BigDecimal) {
    let mut wanted = quantity.clone();
    let mut taken = Vec::new();
    while wanted.is_positive()
        && let Some(mut lot) = lots.pop_front()
    {
        if lot.quantity > wanted {
            let basis = lot.basis.as_ref().map(|all| (all * &wanted / &lot.quantity).round(20));
            let rest = lot.basis.as_ref().zip(basis.as_ref()).map(|(all, part)| all - part);
            lots.push_front(TaxLot { quantity: &lot.quantity - &wanted, basis: rest, ..lot.clone() });
            lot = TaxLot { quantity: wanted.clone(), basis, ..lot };
        }
        wanted -= &lot.quantity;
        taken.push(lot);
    }
    (taken, wanted)
}
