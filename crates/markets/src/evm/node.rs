//! The JSON-RPC client.

use jiff::Timestamp;
use jineng_action::Fault;
use jineng_text::{clip, one_line};
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::address::{EvmAddress, keccak};
use super::chain::EvmChain;
use crate::fetcher::JsonFetcher;

/// How many blocks below the head are taken as final, if the node does not say.
const ASSUMED_FINALITY: u64 = 256;

/// A connection to a node that is known to be on the right chain.
pub struct EvmNode<'a> {
    pub(super) fetcher: &'a JsonFetcher<'a>,
    pub(super) chain: &'static EvmChain,
    /// The newest block when the connection was opened. Nothing later is read.
    pub(super) head: ChainBlock,
}

#[derive(Clone, Copy)]
pub(super) struct ChainBlock {
    pub number: u64,
    pub time: Timestamp,
}

/// The error that a node answered with.
pub(super) struct NodeRefusal {
    code: i64,
    pub message: String,
}

impl<'a> EvmNode<'a> {
    /// Checks that the chain's node is on that chain, and reads its newest block.
    pub fn open(fetcher: &'a JsonFetcher<'a>, chain: &'static EvmChain) -> Result<Self, Fault> {
        let node = Self { fetcher, chain, head: ChainBlock { number: 0, time: Timestamp::UNIX_EPOCH } };
        let id = quantity(&node.request("eth_chainId", json!([]))?).ok_or_else(|| node.unexpected())?;
        if id != chain.id {
            let message = format!("the node for {} is on chain {id}, and not on chain {}", chain.name, chain.id);
            return Err(Fault::failed(message, node.hint()));
        }
        Ok(Self { head: node.block("latest")?, ..node })
    }

    /// Sends a request. The inner error is the node's own refusal of it.
    pub(super) fn try_request(&self, method: &str, params: Value) -> Result<Result<Value, NodeRefusal>, Fault> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let response = self.fetcher.post(&self.chain.service, "", &body)?;
        if response.truncated || response.status == 413 {
            return Ok(Err(NodeRefusal { code: 0, message: "the answer is too large".into() }));
        }
        let mut answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        if let Some(error) = answer.get("error").filter(|error| !error.is_null() && response.status != 429) {
            let message = clip(&one_line(error["message"].as_str().unwrap_or("no reason is given")), 200).into_owned();
            return Ok(Err(NodeRefusal { code: error["code"].as_i64().unwrap_or(0), message }));
        }
        response.success(self.chain.service.name).map_err(|fault| Fault::failed(fault.message, self.hint()))?;
        answer.get_mut("result").map(|result| Ok(result.take())).ok_or_else(|| self.unexpected())
    }

    pub(super) fn request(&self, method: &str, params: Value) -> Result<Value, Fault> {
        self.try_request(method, params)?.map_err(|refusal| self.refused(method, &refusal))
    }

    pub(super) fn refused(&self, method: &str, refusal: &NodeRefusal) -> Fault {
        Fault::failed(format!("the node for {} refused {method}: {}", self.chain.name, refusal.message), self.hint())
    }

    pub(super) fn unexpected(&self) -> Fault {
        self.chain.service.unexpected_response()
    }

    fn hint(&self) -> String {
        format!("name another node as `{}` under [endpoints] in config.toml", self.chain.service.endpoint)
    }

    fn block(&self, tag: &str) -> Result<ChainBlock, Fault> {
        let block = self.request("eth_getBlockByNumber", json!([tag, false]))?;
        let time =
            quantity(&block["timestamp"]).and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
        let (number, time) = quantity(&block["number"]).zip(time).ok_or_else(|| self.unexpected())?;
        Ok(ChainBlock { number, time })
    }

    pub(super) fn block_at(&self, number: u64) -> Result<ChainBlock, Fault> {
        self.block(&format!("{number:#x}"))
    }

    /// Returns the newest block that no reorganisation can replace.
    pub(super) fn finalized(&self) -> Result<u64, Fault> {
        let block = self.try_request("eth_getBlockByNumber", json!(["finalized", false]))?.unwrap_or_default();
        Ok(quantity(&block["number"])
            .unwrap_or(self.head.number.saturating_sub(ASSUMED_FINALITY))
            .min(self.head.number))
    }

    /// Returns the first block that is not older than `time`.
    pub(super) fn first_block_since(&self, time: Timestamp) -> Result<u64, Fault> {
        let mut newer = self.head.number;
        let mut step = 256;
        let mut older = loop {
            let candidate = newer.saturating_sub(step);
            match self.block_at(candidate)?.time < time {
                true => break candidate,
                false if candidate == 0 => return Ok(0),
                false => newer = candidate,
            }
            step *= 4;
        };
        while newer - older > 1 {
            let middle = older.midpoint(newer);
            if self.block_at(middle)?.time < time { older = middle } else { newer = middle }
        }
        Ok(newer)
    }

    /// Sends a request about the state at the head, whose answer is a string of bytes.
    fn read_state(&self, method: &str, params: &[Value]) -> Result<Result<Vec<u8>, NodeRefusal>, Fault> {
        let params = [params, &[format!("{:#x}", self.head.number).into()]].concat();
        match self.try_request(method, params.into())? {
            Ok(result) => bytes(&result).map(Ok).ok_or_else(|| self.unexpected()),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    fn require_state(&self, method: &str, params: &[Value]) -> Result<Vec<u8>, Fault> {
        self.read_state(method, params)?.map_err(|refusal| self.refused(method, &refusal))
    }

    pub(super) fn balance(&self, address: EvmAddress) -> Result<BigUint, Fault> {
        Ok(BigUint::from_bytes_be(&self.require_state("eth_getBalance", &[json!(address)])?))
    }

    pub(super) fn code(&self, address: EvmAddress) -> Result<Vec<u8>, Fault> {
        self.require_state("eth_getCode", &[json!(address)])
    }

    /// Returns the address in a storage slot, unless the slot is empty.
    pub(super) fn address_in_slot(&self, contract: EvmAddress, slot: &BigUint) -> Result<Option<EvmAddress>, Fault> {
        let word = self.require_state("eth_getStorageAt", &[json!(contract), format!("{slot:#x}").into()])?;
        Ok(EvmAddress::from_word(&word).filter(|address| *address != EvmAddress::ZERO))
    }

    /// Calls a function, such as `owner()`, with arguments in hexadecimal. Returns the 32-byte words of its result, which
    /// are none if the contract lacks the function.
    pub(super) fn call(&self, contract: EvmAddress, signature: &str, arguments: &str) -> Result<Vec<[u8; 32]>, Fault> {
        let data = format!("0x{}{arguments}", hex::encode(&keccak(signature.as_bytes())[..4]));
        match self.read_state("eth_call", &[json!({"to": contract, "data": data})])? {
            Ok(result) => Ok(result.as_chunks().0.to_vec()),
            Err(refusal) if refusal.is_from_contract() => Ok(Vec::new()),
            // Any other refusal says nothing about the contract, and must not be read as "it has no owner".
            Err(refusal) => Err(self.refused("eth_call", &refusal)),
        }
    }

    pub(super) fn call_for_number(
        &self,
        contract: EvmAddress,
        signature: &str,
        arguments: &str,
    ) -> Result<Option<BigUint>, Fault> {
        Ok(self.call(contract, signature, arguments)?.first().map(|word| BigUint::from_bytes_be(word)))
    }

    pub(super) fn call_for_address(&self, contract: EvmAddress, signature: &str) -> Result<Option<EvmAddress>, Fault> {
        Ok(self.call(contract, signature, "")?.first().and_then(|word| EvmAddress::from_word(word)))
    }
}

impl NodeRefusal {
    /// Returns true if the contract was run, and itself failed.
    fn is_from_contract(&self) -> bool {
        let message = self.message.to_lowercase();
        self.code == 3
            || ["revert", "invalid opcode", "invalid jump", "evm error", "vm execution"]
                .iter()
                .any(|words| message.contains(words))
    }
}

pub(super) fn quantity(value: &Value) -> Option<u64> {
    u64::from_str_radix(value.as_str()?.strip_prefix("0x")?, 16).ok()
}

pub(super) fn bytes(value: &Value) -> Option<Vec<u8>> {
    let digits = value.as_str()?.strip_prefix("0x")?;
    hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2))).ok()
}
