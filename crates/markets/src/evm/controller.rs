//! Says what is behind an address that controls something: one key, a Safe, a timelock or another contract.

use jineng_action::Fault;
use serde::Serialize;

use super::address::EvmAddress;
use super::node::EvmNode;

/// How the code of an account starts if its key has delegated to a contract, as EIP-7702 allows.
pub(super) const DELEGATION_PREFIX: [u8; 3] = [0xEF, 0x01, 0x00];
/// How many contracts that own each other are followed.
const MAX_OWNERS: usize = 3;

#[derive(Serialize)]
pub(super) struct Controller {
    pub address: EvmAddress,
    #[serde(flatten)]
    pub kind: ControllerKind,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum ControllerKind {
    /// The zero address, for which nobody has a key.
    Nobody,
    Key,
    Safe(SafeSigners),
    Timelock {
        delay_seconds: u64,
    },
    Contract {
        owner: Option<Box<Controller>>,
    },
}

#[derive(Serialize)]
pub(super) struct SafeSigners {
    pub threshold: usize,
    pub owners: Vec<EvmAddress>,
    /// The contracts that can act for the Safe without any signature.
    pub modules: Vec<EvmAddress>,
}

impl Controller {
    pub fn read(node: &EvmNode<'_>, address: EvmAddress) -> Result<Self, Fault> {
        Self::read_nested(node, address, MAX_OWNERS)
    }

    fn read_nested(node: &EvmNode<'_>, address: EvmAddress, owners_left: usize) -> Result<Self, Fault> {
        let code = node.code(address)?;
        let kind = if address == EvmAddress::ZERO {
            ControllerKind::Nobody
        } else if code.is_empty() || code.starts_with(&DELEGATION_PREFIX) {
            ControllerKind::Key
        } else if let Some(signers) = SafeSigners::read(node, address)? {
            ControllerKind::Safe(signers)
        } else if let Some(delay_seconds) = timelock_delay(node, address)? {
            ControllerKind::Timelock { delay_seconds }
        } else {
            let owner = node.call_for_address(address, "owner()")?.filter(|_| owners_left > 0);
            let owner = owner.map(|owner| Self::read_nested(node, owner, owners_left - 1)).transpose()?;
            ControllerKind::Contract { owner: owner.map(Box::new) }
        };
        Ok(Self { address, kind })
    }

    /// Returns true if, in the end, one key can act as this controller.
    pub fn is_one_key(&self) -> bool {
        match &self.kind {
            ControllerKind::Key => true,
            ControllerKind::Safe(signers) => signers.threshold == 1,
            ControllerKind::Contract { owner } => owner.as_ref().is_some_and(|owner| owner.is_one_key()),
            ControllerKind::Nobody | ControllerKind::Timelock { .. } => false,
        }
    }

    pub fn describe(&self) -> String {
        let address = self.address;
        match &self.kind {
            ControllerKind::Nobody => "nobody (the zero address)".into(),
            ControllerKind::Key => format!("{address}, a single key"),
            ControllerKind::Safe(SafeSigners { threshold, owners, modules }) => {
                let bypass = if modules.is_empty() { "" } else { ", with modules that need no signature" };
                format!("{address}, a Safe that needs {threshold} of {} signers{bypass}", owners.len())
            }
            ControllerKind::Timelock { delay_seconds } => {
                format!("{address}, a timelock with a delay of {} hours", *delay_seconds as f64 / 3_600.0)
            }
            ControllerKind::Contract { owner: Some(owner) } => {
                format!("{address}, a contract owned by {}", owner.describe())
            }
            ControllerKind::Contract { owner: None } => {
                format!("{address}, a contract whose own controller is unknown")
            }
        }
    }
}

fn timelock_delay(node: &EvmNode<'_>, address: EvmAddress) -> Result<Option<u64>, Fault> {
    for function in ["getMinDelay()", "delay()"] {
        if let Some(delay) = node.call_for_number(address, function, "")? {
            return Ok(delay.try_into().ok());
        }
    }
    Ok(None)
}

impl SafeSigners {
    /// Returns `None` if the address does not answer as a Safe does.
    pub fn read(node: &EvmNode<'_>, safe: EvmAddress) -> Result<Option<Self>, Fault> {
        let threshold =
            node.call_for_number(safe, "getThreshold()", "")?.and_then(|number| usize::try_from(number).ok());
        let Some(threshold @ 1..) = threshold else { return Ok(None) };
        // An array comes after the other results, and starts with its length.
        let addresses = |words: Vec<[u8; 32]>, results: usize| {
            Vec::from_iter(words.iter().skip(results + 1).filter_map(|word| EvmAddress::from_word(word)))
        };
        let owners = addresses(node.call(safe, "getOwners()", "")?, 1);
        let first_page = format!("{:064x}{:064x}", 1, 50);
        let modules = addresses(node.call(safe, "getModulesPaginated(address,uint256)", &first_page)?, 2);
        Ok((owners.len() >= threshold).then_some(Self { threshold, owners, modules }))
    }
}
