//! Reviews who can change a contract, and whether its source is verified.

use jineng_action::Fault;
use jineng_text::ErrorCode;
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::address::{EvmAddress, keccak};
use super::controller::{Controller, DELEGATION_PREFIX};
use super::node::EvmNode;
use crate::sources::sourcify::{self, VerifiedContract};

/// The code of a clone, as EIP-1167 defines it, before the address of the contract that it copies.
const CLONE_PREFIX: [u8; 10] = [0x36, 0x3D, 0x3D, 0x37, 0x3D, 0x3D, 0x3D, 0x36, 0x3D, 0x73];
const DELEGATECALL: u8 = 0xF4;
const PUSH1: u8 = 0x60;
const PUSH32: u8 = 0x7F;

struct ProxyLink {
    kind: String,
    implementation: EvmAddress,
    /// Who can replace the implementation, if the proxy records that.
    admin: Option<EvmAddress>,
}

/// Returns whether a contract is a proxy, who can upgrade and who owns it, and what its verified source has.
pub fn review(node: &EvmNode<'_>, address: EvmAddress) -> Result<Value, Fault> {
    let code = node.code(address)?;
    if code.is_empty() || code.starts_with(&DELEGATION_PREFIX) {
        let message = format!("{address} is not a contract on {}", node.chain.name);
        return Err(Fault::new(ErrorCode::UnknownSymbol, message, "check the address and the chain"));
    }
    let mut warnings = Vec::new();
    let own_source = look_up_source(node, address, "the contract", &mut warnings)?;
    let by_sourcify = || {
        let (kind, implementation) = own_source.as_ref()?.as_ref()?.proxy.clone()?;
        Some(ProxyLink { kind, implementation, admin: None })
    };
    let proxy = find_proxy(node, address, &code)?.or_else(by_sourcify);
    let owner = node.call_for_address(address, "owner()")?.map(|owner| Controller::read(node, owner)).transpose()?;
    let admin = proxy.as_ref().and_then(|proxy| proxy.admin).map(|admin| Controller::read(node, admin)).transpose()?;
    let upgrades = match (&proxy, &admin, &owner) {
        (Some(proxy), ..) if proxy.kind == "clone" => "it is a clone, whose implementation cannot be replaced".into(),
        (Some(_), Some(admin), _) => format!("it can be upgraded by {}", admin.describe()),
        (Some(_), None, Some(owner)) => format!(
            "it is a proxy whose implementation decides who can upgrade it; that is usually its owner, {}",
            owner.describe()
        ),
        (Some(_), None, None) => {
            "it is a proxy, and who can upgrade it is unknown; read the implementation's source".into()
        }
        (None, ..) if may_delegate(&code) => {
            "it is no standard proxy, but it can run other contracts' code, so whether it can be upgraded is unknown"
                .to_owned()
        }
        (None, ..) => "it is not a proxy, so its code cannot be replaced".into(),
    };
    if proxy.as_ref().is_some_and(|proxy| proxy.kind != "clone")
        && admin.as_ref().or(owner.as_ref()).is_some_and(Controller::is_one_key)
    {
        warnings.insert(0, "one key appears able to replace this contract's code".into());
    }
    let implementation = match &proxy {
        Some(proxy) => Some(describe_source(
            proxy.implementation,
            look_up_source(node, proxy.implementation, "the implementation", &mut warnings)?,
        )),
        None => None,
    };
    Ok(json!({
        "warnings": warnings, "chain": node.chain.name, "upgrades": upgrades, "owned_by": owner.as_ref().map(Controller::describe),
        "proxy_kind": proxy.map(|proxy| proxy.kind), "admin": admin, "owner": owner,
        "contract": describe_source(address, own_source), "implementation": implementation,
    }))
}

/// Returns `None` if Sourcify cannot be asked, and `Some(None)` if it has no source.
fn look_up_source(
    node: &EvmNode<'_>,
    address: EvmAddress,
    what: &str,
    warnings: &mut Vec<String>,
) -> Result<Option<Option<VerifiedContract>>, Fault> {
    match sourcify::contract(node.fetcher, node.chain, address) {
        Ok(found) => {
            warnings.extend(
                found
                    .is_none()
                    .then(|| format!("{what} has no verified source at Sourcify; it may have one at a block explorer")),
            );
            Ok(Some(found))
        }
        Err(fault) if fault.is_fatal() => Err(fault),
        Err(fault) => {
            warnings.push(format!("whether {what} is verified is unknown: {}", fault.message));
            Ok(None)
        }
    }
}

fn describe_source(address: EvmAddress, source: Option<Option<VerifiedContract>>) -> Value {
    let mut described = source.as_ref().and_then(Option::as_ref).map_or_else(|| json!({}), VerifiedContract::summary);
    described["address"] = json!(address);
    described["verified"] = json!(source.map(|found| found.is_some()));
    described
}

fn find_proxy(node: &EvmNode<'_>, address: EvmAddress, code: &[u8]) -> Result<Option<ProxyLink>, Fault> {
    let link = |kind: &str, implementation, admin| Ok(Some(ProxyLink { kind: kind.into(), implementation, admin }));
    let slot = |name: &str, offset: u8| {
        node.address_in_slot(address, &(BigUint::from_bytes_be(&keccak(name.as_bytes())) - offset))
    };
    if let Some(original) = code.strip_prefix(&CLONE_PREFIX).and_then(|rest| EvmAddress::from_bytes(rest.get(..20)?)) {
        return link("clone", original, None);
    }
    for (kind, prefix, offset) in [("EIP-1967", "eip1967.proxy", 1), ("ZeppelinOS", "org.zeppelinos.proxy", 0)] {
        if let Some(implementation) = slot(&format!("{prefix}.implementation"), offset)? {
            return link(kind, implementation, slot(&format!("{prefix}.admin"), offset)?);
        }
    }
    if let Some(beacon) = slot("eip1967.proxy.beacon", 1)?
        && let Some(implementation) = node.call_for_address(beacon, "implementation()")?
    {
        return link("beacon", implementation, Some(beacon));
    }
    Ok(None)
}

/// Returns true if the code has the instruction that runs another contract's code as its own.
fn may_delegate(code: &[u8]) -> bool {
    // The compiler appends metadata, followed by its length in two bytes.
    let metadata = code.split_last_chunk().map_or(0, |(_, length)| usize::from(u16::from_be_bytes(*length)) + 2);
    let end = code
        .len()
        .checked_sub(metadata)
        .filter(|&end| code.get(end).is_some_and(|byte| (0xA1..=0xA5).contains(byte)))
        .unwrap_or(code.len());
    let next = |&at: &usize| {
        Some(
            at + 1
                + code
                    .get(at)
                    .filter(|byte| (PUSH1..=PUSH32).contains(byte))
                    .map_or(0, |byte| usize::from(byte - PUSH1) + 1),
        )
    };
    std::iter::successors(Some(0), next).take_while(|&at| at < end).any(|at| code[at] == DELEGATECALL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_of_data_is_not_taken_for_an_instruction() {
        assert!(may_delegate(&[PUSH1, 0x00, DELEGATECALL]));
        assert!(!may_delegate(&[PUSH1, DELEGATECALL, 0x00]));
        assert!(!may_delegate(&[0x00, 0xA1, DELEGATECALL, 0x00, 0x02]));
    }
}
