//! The chains that can be read, and the tokens on them that are known by their address.

use std::time::Duration;

use jineng_action::Fault;
use jineng_text::clip;

use super::address::EvmAddress;
use crate::service::DataService;

/// A token's symbol, its address, and the id of its coin at CoinGecko.
pub(super) type KnownToken = (&'static str, &'static str, &'static str);

/// One chain.
pub struct EvmChain {
    /// The name by which a skill asks for it.
    pub name: &'static str,
    /// Its short name in EIP-3770, which Safe's service uses.
    pub(crate) short_name: &'static str,
    pub(crate) id: u64,
    /// The symbol of its own coin, and that coin's id at CoinGecko.
    pub(super) coin: (&'static str, &'static str),
    /// Its node.
    pub service: DataService,
    pub(super) tokens: &'static [KnownToken],
}

/// The chains that have a node.
pub static CHAINS: [EvmChain; 5] = [
    EvmChain {
        name: "ethereum",
        short_name: "eth",
        id: 1,
        coin: ("ETH", "ethereum"),
        service: node("rpc_ethereum"),
        tokens: &[
            ("USDT", "0xdAC17F958D2ee523a2206206994597C13D831ec7", "tether"),
            ("USDC", "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", "usd-coin"),
            ("DAI", "0x6B175474E89094C44Da98b954EedeAC495271d0F", "dai"),
            ("WETH", "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2", "ethereum"),
            ("WBTC", "0x2260FAC5E5542a773Aa44fBCfeDf7C193bc2C599", "wrapped-bitcoin"),
        ],
    },
    EvmChain {
        name: "base",
        short_name: "base",
        id: 8453,
        coin: ("ETH", "ethereum"),
        service: node("rpc_base"),
        tokens: &[
            ("USDC", "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", "usd-coin"),
            ("WETH", "0x4200000000000000000000000000000000000006", "ethereum"),
        ],
    },
    EvmChain {
        name: "arbitrum",
        short_name: "arb1",
        id: 42161,
        coin: ("ETH", "ethereum"),
        service: node("rpc_arbitrum"),
        tokens: &[
            ("USDT", "0xFd086bC7CD5C481DCC9C85ebE478A1C0b69FCbb9", "tether"),
            ("USDC", "0xaf88d065e77c8cC2239327C5EDb3A432268e5831", "usd-coin"),
        ],
    },
    EvmChain {
        name: "polygon",
        short_name: "pol",
        id: 137,
        coin: ("POL", "polygon-ecosystem-token"),
        service: node("rpc_polygon"),
        tokens: &[
            ("USDT", "0xc2132D05D31c914a87C6611C10748AEb04B58e8F", "tether"),
            ("USDC", "0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359", "usd-coin"),
        ],
    },
    EvmChain {
        name: "bsc",
        short_name: "bnb",
        id: 56,
        coin: ("BNB", "binancecoin"),
        service: node("rpc_bsc"),
        tokens: &[
            ("USDT", "0x55d398326f99059fF775485246999027B3197955", "tether"),
            ("USDC", "0x8AC76a51cc950d9822D68b83fE1Ad97B32Cd580d", "usd-coin"),
        ],
    },
];

const fn node(endpoint: &'static str) -> DataService {
    DataService { endpoint, name: endpoint, min_interval: Duration::from_millis(50), cache_time: Duration::ZERO }
}

impl EvmChain {
    /// Finds a chain by its name or id. No name means Ethereum.
    pub fn named(written: &str) -> Result<&'static Self, Fault> {
        let name =
            Some(written.trim().to_lowercase()).filter(|name| !name.is_empty()).unwrap_or_else(|| "ethereum".into());
        let found = CHAINS.iter().find(|chain| [chain.name, chain.short_name, &chain.id.to_string()].contains(&&*name));
        found.ok_or_else(|| {
            let names = Vec::from_iter(CHAINS.iter().map(|chain| chain.name)).join(", ");
            Fault::invalid(format!("there is no chain `{}`", clip(written, 40)), format!("the chains are {names}"))
        })
    }

    /// Returns the token that has this address, or the known token that has this symbol.
    pub fn token_address(&self, written: &str) -> Result<EvmAddress, Fault> {
        match self.tokens.iter().find(|(symbol, ..)| symbol.eq_ignore_ascii_case(written.trim())) {
            Some((_, address, _)) => EvmAddress::parse(address),
            None if written.trim().starts_with("0x") => EvmAddress::parse(written),
            None => {
                let known = Vec::from_iter(self.tokens.iter().map(|(symbol, ..)| *symbol)).join(", ");
                let hint = format!(
                    "anyone can give a token any symbol, so give its contract's address; only {known} are known by symbol"
                );
                Err(Fault::invalid(format!("`{}` is not a known token on {}", clip(written, 40), self.name), hint))
            }
        }
    }

    pub(super) fn known_token(&self, address: EvmAddress) -> Option<&'static KnownToken> {
        self.tokens.iter().find(|(_, known, _)| EvmAddress::parse(known) == Ok(address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_known_token_has_its_checksum() {
        for (_, address, _) in CHAINS.iter().flat_map(|chain| chain.tokens) {
            assert_eq!(EvmAddress::parse(address).unwrap().to_string(), *address);
        }
    }
}
