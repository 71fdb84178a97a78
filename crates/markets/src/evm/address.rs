//! Addresses, with the checksum that EIP-55 puts in their letter case.

use std::fmt;

use jineng_action::Fault;
use jineng_text::clip;
use serde::{Serialize, Serializer};
use tiny_keccak::{Hasher, Keccak};

/// The address of an account or a contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EvmAddress([u8; 20]);

pub(super) fn keccak(bytes: &[u8]) -> [u8; 32] {
    let mut hasher = Keccak::v256();
    let mut hash = [0; 32];
    hasher.update(bytes);
    hasher.finalize(&mut hash);
    hash
}

impl EvmAddress {
    pub(super) const ZERO: Self = Self([0; 20]);

    /// Parses an address. One in mixed case must have the right checksum, because a mistyped address looks like an empty
    /// wallet.
    pub fn parse(written: &str) -> Result<Self, Fault> {
        let text = written.trim();
        let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or_default();
        let address =
            hex::decode(digits).ok().and_then(|bytes| Some(Self(bytes.try_into().ok()?))).ok_or_else(|| {
                Fault::invalid(
                    format!("`{}` is not an address", clip(text, 60)),
                    "write 0x and 40 hexadecimal digits; names such as x.eth are not resolved",
                )
            })?;
        let is_mixed = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
        if is_mixed && !address.to_string().ends_with(digits) {
            return Err(Fault::invalid(
                format!("`{text}` has a wrong checksum, so it was probably mistyped"),
                "copy it again",
            ));
        }
        Ok(address)
    }

    /// Reads an address from a 32-byte word. Returns `None` if the word holds anything else.
    pub(super) fn from_word(word: &[u8]) -> Option<Self> {
        let (padding, address) = word.split_first_chunk::<12>()?;
        (*padding == [0; 12]).then_some(Self(address.try_into().ok()?))
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    /// Returns the address as a 32-byte word, in hexadecimal digits.
    pub(super) fn word(self) -> String {
        format!("{:0>64}", hex::encode(self.0))
    }
}

impl fmt::Display for EvmAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = hex::encode(self.0);
        let hash = hex::encode(keccak(digits.as_bytes()));
        let with_case =
            |(digit, of_hash): (char, char)| if of_hash >= '8' { digit.to_ascii_uppercase() } else { digit };
        write!(f, "0x{}", digits.chars().zip(hash.chars()).map(with_case).collect::<String>())
    }
}

impl Serialize for EvmAddress {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_letter_case_is_accepted_and_a_wrong_checksum_is_not() {
        let example = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";
        assert_eq!(EvmAddress::parse(&example.to_lowercase()).unwrap().to_string(), example);
        assert!(EvmAddress::parse(&example.replace("605", "606")).unwrap_err().message.contains("checksum"));
        assert!(["", "0x12", "name.eth", &example[2..]].iter().all(|text| EvmAddress::parse(text).is_err()));
    }
}
