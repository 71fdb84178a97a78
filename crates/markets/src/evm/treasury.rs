//! What a Safe holds, who can spend it, and which payments wait for signatures.

use std::collections::BTreeSet;

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use jineng_action::Fault;
use jineng_text::{ErrorCode, counted};
use serde_json::{Value, json};

use super::address::EvmAddress;
use super::controller::SafeSigners;
use super::node::EvmNode;
use super::token::{TokenInfo, decimal_text, scaled};
use crate::sources::{coingecko, safe};
use crate::stock::rounded;

/// The ids at CoinGecko of the known tokens that track the US dollar.
const STABLECOINS: [&str; 3] = ["tether", "usd-coin", "dai"];

struct SafeHolding {
    symbol: String,
    /// It is `None` for the chain's own coin.
    token: Option<EvmAddress>,
    amount: BigDecimal,
    /// The id at CoinGecko, if the token is known by its address.
    coin: Option<&'static str>,
}

/// Returns a Safe's signers, holdings and pending payments. Only the signers are essential: any other part that cannot be
/// read is named in `warnings`.
pub fn report(node: &EvmNode<'_>, address: EvmAddress) -> Result<Value, Fault> {
    let signers = SafeSigners::read(node, address)?.ok_or_else(|| {
        Fault::new(
            ErrorCode::UnknownSymbol,
            format!("{address} is not a Safe on {}", node.chain.name),
            "check the address and the chain",
        )
    })?;
    let mut warnings =
        Vec::from_iter((signers.threshold == 1).then(|| "one signature is enough to spend everything".to_owned()));
    warnings.extend(
        (!signers.modules.is_empty())
            .then(|| format!("{} can spend with no signature", counted(signers.modules.len(), "module"))),
    );
    let mut holdings = known_holdings(node, address)?;
    let others = or_warn(
        safe::balances(node.fetcher, node.chain, address),
        "only well-known tokens were looked for",
        &mut warnings,
    )?;
    for held in others.into_iter().flatten().filter(|held| node.chain.known_token(held.token).is_none()) {
        let token = TokenInfo::new(node, held.token, &held.symbol, Some(held.decimals));
        holdings.push(SafeHolding {
            amount: token.amount(&held.units),
            symbol: token.symbol,
            token: Some(held.token),
            coin: None,
        });
    }
    holdings.retain(|holding| !holding.amount.is_zero());
    let coins = BTreeSet::from_iter(holdings.iter().filter_map(|holding| holding.coin));
    let prices = or_warn(coingecko::dollar_prices(node.fetcher, &coins), "prices could not be fetched", &mut warnings)?
        .unwrap_or_default();
    let value = |holding: &SafeHolding| Some(rounded(holding.amount.to_f64()? * prices.get(holding.coin?)?, 2));
    holdings.sort_by(|a, b| value(b).unwrap_or(-1.0).total_cmp(&value(a).unwrap_or(-1.0)));
    let unpriced = Vec::from_iter(
        holdings.iter().filter(|holding| value(holding).is_none()).map(|holding| holding.symbol.as_str()),
    );
    warnings.extend(
        (!unpriced.is_empty()).then(|| {
            format!("the totals leave out what has no price: {}", jineng_text::clip(&unpriced.join(", "), 300))
        }),
    );
    let total = |is_counted: &dyn Fn(&str) -> bool| {
        let values = holdings.iter().filter(|holding| holding.coin.is_some_and(is_counted)).map(value);
        values.sum::<Option<f64>>().map(|sum| rounded(sum, 2) + 0.0)
    };
    let nonce = node.call_for_number(address, "nonce()", "")?.and_then(|nonce| u64::try_from(nonce).ok()).unwrap_or(0);
    let pending = or_warn(
        safe::pending(node.fetcher, node.chain, address, nonce),
        "pending payments were not checked",
        &mut warnings,
    )?;
    let describe = |holding: &SafeHolding| json!({"symbol": holding.symbol, "token": holding.token, "amount": decimal_text(&holding.amount), "value_usd": value(holding)});
    Ok(json!({
        "warnings": warnings, "address": address, "chain": node.chain.name, "threshold": signers.threshold, "owners": signers.owners,
        "modules": signers.modules, "holdings": Vec::from_iter(holdings.iter().map(describe)), "value_usd": total(&|_| true),
        "stablecoins_usd": total(&|coin| STABLECOINS.contains(&coin)), "pending": pending,
    }))
}

fn known_holdings(node: &EvmNode<'_>, address: EvmAddress) -> Result<Vec<SafeHolding>, Fault> {
    let (symbol, coin) = node.chain.coin;
    let mut holdings = vec![SafeHolding {
        symbol: symbol.into(),
        token: None,
        amount: scaled(&node.balance(address)?, 18),
        coin: Some(coin),
    }];
    for (_, written, coin) in node.chain.tokens {
        let contract = EvmAddress::parse(written)?;
        if let Some(units) =
            node.call_for_number(contract, "balanceOf(address)", &address.word())?.filter(|units| !units.is_zero())
        {
            let token = super::whales::read_token(node, contract)?;
            holdings.push(SafeHolding {
                amount: token.amount(&units),
                symbol: token.symbol,
                token: Some(contract),
                coin: Some(coin),
            });
        }
    }
    Ok(holdings)
}

/// Turns the failure of a part that the report can do without into a warning.
fn or_warn<T>(result: Result<T, Fault>, consequence: &str, warnings: &mut Vec<String>) -> Result<Option<T>, Fault> {
    match result {
        Err(fault) if !fault.is_fatal() => {
            warnings.push(format!("{consequence}, because {fault}"));
            Ok(None)
        }
        other => other.map(Some),
    }
}
