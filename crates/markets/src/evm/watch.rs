//! Finds the transfers that are new since the last look.
//!
//! A reorganisation can replace any block that is not yet final, and the logs of a replaced block simply vanish. So each
//! look reads all blocks since the last final one again, and a cursor lists the transfers in them that were already
//! reported. A transfer that moves to another block is then not reported twice, and one that takes another's place is
//! not missed. A node that lags by a few blocks does no harm either.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use bigdecimal::BigDecimal;
use jineng_action::Fault;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::EvmAddress;
use super::node::EvmNode;
use super::token::{TokenInfo, decimal_text, scaled};
use super::transfers::{ScanOrder, TokenTransfer, TransferFilter};
use super::whales::{read_token, stalled_warning, to_units};

/// The most tokens that are asked for their symbol in one look. The amounts of any others are in their smallest unit.
const MAX_TOKENS: usize = 100;

/// What has been reported. Skills store this, so fields may be added with a default, and never changed.
#[derive(Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(with = "serde_json::Map<String, Value>")]
pub struct WatchCursor {
    /// Every transfer up to this block has been reported, and the block is final.
    settled: u64,
    /// The block of each later transfer that has been reported, by its id.
    reported: BTreeMap<String, u64>,
    /// The last balance of the chain's own coin, with the block at which it was read.
    balance: Option<(u64, String)>,
}

/// What to watch. At least one of the two addresses must be given.
pub struct WatchTarget {
    /// The sender or recipient.
    pub address: Option<EvmAddress>,
    /// The token.
    pub token: Option<EvmAddress>,
    /// The smallest amount of that token.
    pub min_amount: f64,
}

/// Returns what happened since `cursor`, and the next cursor. With no cursor, it reports nothing and starts to watch.
pub fn changes(node: &EvmNode<'_>, target: &WatchTarget, cursor: Option<WatchCursor>) -> Result<Value, Fault> {
    let token = target.token.map(|token| read_token(node, token)).transpose()?;
    let min_units = token.as_ref().map(|token| to_units(token, target.min_amount)).transpose()?.unwrap_or_default();
    let filter = TransferFilter { token: target.token, party: target.address, min_units };
    let finalized = node.finalized()?;
    let is_first = cursor.is_none();
    let mut cursor = cursor.unwrap_or(WatchCursor { settled: finalized, ..WatchCursor::default() });
    if cursor.settled > node.head.number {
        let message =
            format!("the node is at block {}, behind block {} that was already read", node.head.number, cursor.settled);
        return Err(Fault::failed(message, "wait until it has caught up, or name another node"));
    }
    let scan = node.scan(&filter, cursor.settled + 1..=node.head.number, ScanOrder::OldestFirst)?;
    let last_block = *scan.covered.end();
    let is_new = |transfer: &&TokenTransfer| !is_first && !cursor.reported.contains_key(&transfer.id);
    let new: Vec<&TokenTransfer> = scan.transfers.iter().filter(is_new).collect();
    let reverted = cursor.advance(&scan.transfers, finalized.min(last_block));

    let mut tokens = HashMap::<EvmAddress, TokenInfo>::from_iter(token.map(|token| (token.address, token)));
    for transfer in &new {
        if !tokens.contains_key(&transfer.token) {
            let is_worth_asking = tokens.len() < MAX_TOKENS || node.chain.known_token(transfer.token).is_some();
            let unread = || TokenInfo::new(node, transfer.token, "", None);
            tokens.insert(
                transfer.token,
                if is_worth_asking { TokenInfo::read(node, transfer.token)? } else { unread() },
            );
        }
    }
    let native = target
        .address
        .filter(|_| target.token.is_none())
        .map(|address| cursor.read_balance(node, address))
        .transpose()?;
    let mut warnings = Vec::from_iter(stalled_warning(node));
    let behind = node.head.number - last_block;
    warnings.extend(
        (behind > 0).then(|| format!("the newest {behind} blocks are not read yet; the next run continues with them")),
    );
    let describe = |transfer: &&TokenTransfer| describe(transfer, &tokens[&transfer.token], target.address);
    Ok(json!({
        "warnings": warnings, "is_first": is_first, "last_block": last_block, "complete": behind == 0, "native": native,
        "transfers": Vec::from_iter(new.iter().map(describe)), "reverted": reverted, "cursor": cursor,
    }))
}

fn describe(transfer: &TokenTransfer, token: &TokenInfo, watched: Option<EvmAddress>) -> Value {
    let direction = watched.map(|watched| match (transfer.from == watched, transfer.to == watched) {
        (true, true) => "self",
        (true, false) => "out",
        (false, _) => "in",
    });
    json!({
        "direction": direction, "token": token, "from": transfer.from, "to": transfer.to, "block": transfer.block,
        "amount": (!transfer.is_nft).then(|| decimal_text(&token.amount(&transfer.units))),
        "nft_id": transfer.is_nft.then(|| transfer.units.to_string()), "transaction": transfer.transaction,
    })
}

impl WatchCursor {
    /// Records the transfers that the chain now has after `settled`, and moves on to a later final block. Returns the
    /// transactions of the reported transfers that the final chain turns out not to have.
    fn advance(&mut self, present: &[TokenTransfer], final_block: u64) -> Vec<String> {
        self.settled = self.settled.max(final_block);
        let present = BTreeMap::from_iter(present.iter().map(|transfer| (transfer.id.clone(), transfer.block)));
        let is_reverted = |(id, block): &(&String, &u64)| **block <= self.settled && !present.contains_key(*id);
        let transaction = |(id, _): (&String, &u64)| id.split(':').next().unwrap_or_default().to_owned();
        let mut reverted = Vec::from_iter(self.reported.iter().filter(is_reverted).map(transaction));
        reverted.dedup();
        self.reported.extend(present);
        self.reported.retain(|_, block| *block > self.settled);
        reverted
    }

    /// Reads the balance of the chain's own coin, whose transfers leave no log, and returns it with its change.
    fn read_balance(&mut self, node: &EvmNode<'_>, address: EvmAddress) -> Result<Value, Fault> {
        let balance = scaled(&node.balance(address)?, 18);
        let is_newer = self.balance.as_ref().is_none_or(|(block, _)| *block <= node.head.number);
        let before = if is_newer { self.balance.replace((node.head.number, decimal_text(&balance))) } else { None };
        let change = before
            .and_then(|(_, text)| BigDecimal::from_str(&text).ok())
            .filter(|before| *before != balance)
            .map(|before| &balance - before);
        Ok(
            json!({"symbol": node.chain.coin.0, "balance": decimal_text(&balance), "change": change.as_ref().map(decimal_text)}),
        )
    }
}
