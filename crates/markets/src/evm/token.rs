//! What a token says about itself, and exact amounts of it.

use bigdecimal::BigDecimal;
use jineng_action::Fault;
use num_bigint::BigUint;
use serde::Serialize;

use super::address::EvmAddress;
use super::node::EvmNode;

/// The most characters of a symbol that are shown.
const MAX_SYMBOL: usize = 12;

#[derive(Debug, Clone, Serialize)]
pub(super) struct TokenInfo {
    pub address: EvmAddress,
    pub symbol: String,
    /// It is `None` if the token does not say, and amounts are then in its smallest unit.
    pub decimals: Option<u8>,
    /// Whether jineng knows the token by its address. Any other token's symbol is only its own claim.
    pub is_known: bool,
}

impl TokenInfo {
    pub fn read(node: &EvmNode<'_>, address: EvmAddress) -> Result<Self, Fault> {
        let decimals = node.call_for_number(address, "decimals()", "")?.and_then(|number| number.try_into().ok());
        let symbol = match node.chain.known_token(address) {
            Some(_) => String::new(),
            None => match &node.call(address, "symbol()", "")?[..] {
                // Some old tokens return 32 bytes instead of a string.
                [text] | [_, _, text, ..] => String::from_utf8_lossy(text).into_owned(),
                _ => String::new(),
            },
        };
        Ok(Self::new(node, address, &symbol, decimals))
    }

    /// Describes a token that claims this symbol. Scam tokens put links and instructions there, so only letters and digits
    /// are kept.
    pub fn new(node: &EvmNode<'_>, address: EvmAddress, claimed: &str, decimals: Option<u8>) -> Self {
        let known = node.chain.known_token(address).map(|(symbol, ..)| *symbol);
        let symbol = known.unwrap_or(claimed).chars().filter(|c| c.is_alphanumeric()).take(MAX_SYMBOL).collect();
        Self { address, symbol, decimals, is_known: known.is_some() }
    }

    pub fn amount(&self, units: &BigUint) -> BigDecimal {
        scaled(units, self.decimals.unwrap_or(0))
    }
}

/// Returns a number of a token's smallest units as an amount of the token.
pub(crate) fn scaled(units: &BigUint, decimals: u8) -> BigDecimal {
    BigDecimal::new(units.clone().into(), decimals.into())
}

/// Writes a number in full, with no exponent and no trailing zeros.
pub(crate) fn decimal_text(number: &BigDecimal) -> String {
    number.normalized().to_plain_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_keeps_every_digit() {
        let largest = BigUint::from_bytes_be(&[0xFF; 32]);
        assert!(decimal_text(&scaled(&largest, 18)).ends_with("039457.584007913129639935"));
        assert_eq!(
            [1_u64, 0, 5_000_000_000].map(|units| decimal_text(&scaled(&units.into(), 6))),
            ["0.000001", "0", "5000"]
        );
    }
}
