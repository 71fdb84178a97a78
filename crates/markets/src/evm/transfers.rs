//! Reads the logs of token transfers, in ranges of blocks that the node accepts.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use jineng_action::Fault;
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::address::{EvmAddress, keccak};
use super::node::{EvmNode, NodeRefusal, bytes, quantity};

const TRANSFER_TOPIC: &str = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef";
/// How many blocks are asked for at first. The number is halved each time the node refuses.
const FIRST_WINDOW: u64 = 1_000;
/// A scan ends, and says how far it came, after this long or once it has this many transfers.
const MAX_SCAN_TIME: Duration = Duration::from_secs(45);
const MAX_TRANSFERS: usize = 2_000;

/// One transfer of a token or an NFT.
#[derive(Debug, Clone)]
pub(super) struct TokenTransfer {
    /// This stays the same if the transaction is moved to another block.
    pub id: String,
    pub block: u64,
    pub transaction: String,
    pub token: EvmAddress,
    pub from: EvmAddress,
    pub to: EvmAddress,
    /// The amount in the token's smallest unit, or the NFT's id.
    pub units: BigUint,
    pub is_nft: bool,
}

/// Which transfers to read.
#[derive(Default)]
pub(super) struct TransferFilter {
    pub token: Option<EvmAddress>,
    /// An address that must be the sender or the recipient.
    pub party: Option<EvmAddress>,
    /// The smallest amount, in the token's smallest unit.
    pub min_units: BigUint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScanOrder {
    OldestFirst,
    NewestFirst,
}

pub(super) struct TransferScan {
    /// The transfers, oldest first.
    pub transfers: Vec<TokenTransfer>,
    /// The blocks that were read in full.
    pub covered: RangeInclusive<u64>,
}

impl EvmNode<'_> {
    /// Reads the transfers in `blocks`, or in as many of them as it can. Fails only if it can read none.
    pub(super) fn scan(
        &self,
        filter: &TransferFilter,
        blocks: RangeInclusive<u64>,
        order: ScanOrder,
    ) -> Result<TransferScan, Fault> {
        let started = Instant::now();
        let mut found = BTreeMap::new();
        let mut window = FIRST_WINDOW;
        // These are the blocks that are left. The end is exclusive.
        let mut left = *blocks.start()..blocks.end() + 1;
        let is_untouched = |left: &std::ops::Range<u64>| left.start == *blocks.start() && left.end > *blocks.end();
        while !left.is_empty()
            && (is_untouched(&left) || started.elapsed() < MAX_SCAN_TIME && found.len() < MAX_TRANSFERS)
        {
            let size = window.min(left.end - left.start);
            let first = if order == ScanOrder::OldestFirst { left.start } else { left.end - size };
            match self.read_window(filter, first, first + size - 1) {
                Ok(Ok(transfers)) => {
                    found.extend(transfers);
                    if order == ScanOrder::OldestFirst { left.start += size } else { left.end -= size }
                }
                Ok(Err(_)) if size > 1 => window = size / 2,
                Ok(Err(refusal)) if is_untouched(&left) => return Err(self.refused("eth_getLogs", &refusal)),
                Err(fault) if is_untouched(&left) || fault.is_fatal() => return Err(fault),
                _ => break,
            }
        }
        let covered = match order {
            _ if left.is_empty() => blocks,
            ScanOrder::OldestFirst => *blocks.start()..=left.start - 1,
            ScanOrder::NewestFirst => left.end..=*blocks.end(),
        };
        // One transaction can make the same transfer twice.
        let mut repeats = HashMap::<String, usize>::new();
        let number = |mut transfer: TokenTransfer| {
            let count = repeats.entry(transfer.id.clone()).or_default();
            *count += 1;
            transfer.id += &format!(":{count}");
            transfer
        };
        Ok(TransferScan { transfers: found.into_values().map(number).collect(), covered })
    }

    /// Returns the transfers in some blocks by their block and their place in it, or the node's refusal.
    fn read_window(
        &self,
        filter: &TransferFilter,
        first: u64,
        last: u64,
    ) -> Result<Result<WindowTransfers, NodeRefusal>, Fault> {
        let queries = match filter.party.map(|party| format!("0x{}", party.word())) {
            Some(party) => vec![json!([TRANSFER_TOPIC, party]), json!([TRANSFER_TOPIC, null, party])],
            None => vec![json!([TRANSFER_TOPIC])],
        };
        let mut found = BTreeMap::new();
        for topics in queries {
            let mut query =
                json!({"fromBlock": format!("{first:#x}"), "toBlock": format!("{last:#x}"), "topics": topics});
            if let Some(token) = filter.token {
                query["address"] = json!(token);
            }
            let logs = match self.try_request("eth_getLogs", json!([query]))? {
                Ok(Value::Array(logs)) => logs,
                Ok(_) => return Err(self.unexpected()),
                Err(refusal) => return Ok(Err(refusal)),
            };
            for log in logs.iter().filter(|log| log["removed"] != true) {
                let place =
                    quantity(&log["blockNumber"]).zip(quantity(&log["logIndex"])).ok_or_else(|| self.unexpected())?;
                let transfer =
                    parse_log(log, place.0).filter(|transfer| transfer.is_nft || transfer.units >= filter.min_units);
                found.extend(transfer.map(|transfer| (place, transfer)));
            }
        }
        Ok(Ok(found))
    }
}

type WindowTransfers = BTreeMap<(u64, u64), TokenTransfer>;

/// Returns `None` for a log that has the topic of a transfer but not its form, which any contract can emit.
fn parse_log(log: &Value, block: u64) -> Option<TokenTransfer> {
    let topics = log["topics"].as_array()?.iter().map(bytes).collect::<Option<Vec<_>>>()?;
    let data = bytes(&log["data"])?;
    let (from, to, units, is_nft) = match &topics[..] {
        [_, from, to] if data.len() == 32 => (from, to, &data, false),
        [_, from, to, id] => (from, to, id, true),
        _ => return None,
    };
    let token = bytes(&log["address"])?;
    let transaction = format!("0x{}", hex::encode(bytes(&log["transactionHash"])?));
    let content = keccak(&[&token[..], from, to, units].concat());
    Some(TokenTransfer {
        id: format!("{transaction}:{}", hex::encode(&content[..4])),
        block,
        transaction,
        token: EvmAddress::from_bytes(&token)?,
        from: EvmAddress::from_word(from)?,
        to: EvmAddress::from_word(to)?,
        units: BigUint::from_bytes_be(units),
        is_nft,
    })
}
