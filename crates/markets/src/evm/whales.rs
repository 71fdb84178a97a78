//! The large transfers of one token.

use std::str::FromStr;
use std::time::Duration;

use bigdecimal::{BigDecimal, RoundingMode};
use jineng_action::Fault;
use jineng_text::ErrorCode;
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::address::EvmAddress;
use super::node::EvmNode;
use super::token::{TokenInfo, decimal_text};
use super::transfers::{ScanOrder, TokenTransfer, TransferFilter};
use crate::sources::blockscout;

/// A node whose newest block is older than this has stopped following the chain.
const MAX_HEAD_AGE: Duration = Duration::from_secs(10 * 60);

/// Returns the `limit` largest transfers of at least `min_amount` in the last `minutes`.
pub fn large_transfers(
    node: &EvmNode<'_>,
    token: EvmAddress,
    min_amount: f64,
    minutes: u32,
    limit: usize,
) -> Result<Value, Fault> {
    let token = read_token(node, token)?;
    let filter = TransferFilter { token: Some(token.address), party: None, min_units: to_units(&token, min_amount)? };
    let since = node.head.time.checked_sub(Duration::from_secs(60) * minutes).map_err(|_| node.unexpected())?;
    let first = node.first_block_since(since)?;
    let mut scan = node.scan(&filter, first..=node.head.number, ScanOrder::NewestFirst)?;
    scan.transfers.sort_by(|a, b| b.units.cmp(&a.units));
    let from_time = node.block_at(*scan.covered.start())?.time;
    let is_complete = *scan.covered.start() == first;
    let mut warnings = warnings_about(node, &token);
    warnings.extend(
        (!is_complete)
            .then(|| format!("only the blocks since {from_time} were read; ask for a larger amount or fewer minutes")),
    );
    let describe = |transfer: &TokenTransfer| {
        json!({"amount": decimal_text(&token.amount(&transfer.units)), "from": transfer.from, "to": transfer.to,
            "block": transfer.block, "transaction": transfer.transaction})
    };
    Ok(json!({
        "warnings": warnings, "token": token, "from_time": from_time, "to_time": node.head.time, "complete": is_complete,
        "count": scan.transfers.len(), "transfers": Vec::from_iter(scan.transfers.iter().take(limit).map(describe)),
    }))
}

/// Returns the `limit` largest holders of a token, with their shares of its supply.
pub fn holders(node: &EvmNode<'_>, token: EvmAddress, limit: usize) -> Result<Value, Fault> {
    let token = read_token(node, token)?;
    let supply = node.call_for_number(token.address, "totalSupply()", "")?.filter(|supply| *supply != BigUint::ZERO);
    let describe = |holder: blockscout::TokenHolder| {
        let share = supply.as_ref().and_then(|supply| u32::try_from(&holder.units * 1_000_000_u32 / supply).ok());
        json!({"address": holder.address, "amount": decimal_text(&token.amount(&holder.units)),
            "share_pct": share.map(|share| f64::from(share) / 1e4), "is_contract": holder.is_contract})
    };
    let holders =
        Vec::from_iter(blockscout::holders(node.fetcher, node.chain, token.address, limit)?.into_iter().map(describe));
    Ok(json!({"warnings": warnings_about(node, &token), "token": token, "holders": holders}))
}

/// Reads a token. Fails if the address is not one, because a wallet has no transfers of its own and would look quiet.
pub(super) fn read_token(node: &EvmNode<'_>, address: EvmAddress) -> Result<TokenInfo, Fault> {
    Some(TokenInfo::read(node, address)?).filter(|token| token.decimals.is_some()).ok_or_else(|| {
        let message = format!("{address} is not an ERC-20 token on {}", node.chain.name);
        Fault::new(ErrorCode::UnknownSymbol, message, "check the address and the chain")
    })
}

pub(super) fn to_units(token: &TokenInfo, amount: f64) -> Result<BigUint, Fault> {
    let exact = BigDecimal::from_str(&amount.to_string()).ok();
    let units = exact.map(|exact| {
        exact.with_scale_round(token.decimals.unwrap_or(0).into(), RoundingMode::Up).into_bigint_and_scale().0
    });
    units.and_then(|units| units.to_biguint()).ok_or_else(|| Fault::invalid("`min_amount` must not be negative", ""))
}

fn warnings_about(node: &EvmNode<'_>, token: &TokenInfo) -> Vec<String> {
    let unknown =
        (!token.is_known).then(|| format!("the symbol {} is only what this token calls itself", token.symbol));
    stalled_warning(node).into_iter().chain(unknown).collect()
}

pub(super) fn stalled_warning(node: &EvmNode<'_>) -> Option<String> {
    let is_stalled = node.head.time.checked_add(MAX_HEAD_AGE).is_ok_and(|limit| limit < jiff::Timestamp::now());
    is_stalled.then(|| {
        format!("the node's newest block is from {}, so it may have stopped following the chain", node.head.time)
    })
}
