//! The `chain_api` tool: its arguments, and which function of `jineng-markets` answers each action.

use std::sync::Arc;

use jineng_action::{CallContext, CallNeeds, Fault, Permission, ToolAction};
use jineng_markets::evm::watch::{self, WatchCursor, WatchTarget};
use jineng_markets::evm::{EvmAddress, EvmChain, EvmNode, contract, treasury, whales};
use jineng_markets::sources::sourcify;
use jineng_markets::{MarketCache, MarketClient};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::settings::ToolSettings;
use crate::typed::TypedTool;

pub(crate) struct ChainTool(MarketClient);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ChainArguments {
    action: ChainAction,
    /// Default ethereum.
    #[serde(default)]
    chain: String,
    address: Option<String>,
    /// An address, or a symbol such as USDT.
    token: Option<String>,
    #[serde(default)]
    min_amount: f64,
    #[schemars(range(min = 1, max = 10_080))]
    minutes: Option<u32>,
    #[schemars(range(min = 1, max = 250))]
    limit: Option<usize>,
    cursor: Option<WatchCursor>,
    #[serde(default)]
    file: String,
    #[serde(default)]
    line: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ChainAction {
    LargeTransfers,
    TopHolders,
    NewTransfers,
    ContractReview,
    ContractSource,
    SafeReport,
}

impl ChainTool {
    pub fn new(settings: &ToolSettings, market_cache: Arc<MarketCache>) -> Self {
        Self(MarketClient::new(settings.markets(), market_cache))
    }
}

impl TypedTool for ChainTool {
    type Arguments = ChainArguments;
    const NAME: &'static str = "chain_api";
    const DESCRIPTION: &'static str =
        "Reads ethereum, base, arbitrum, polygon or bsc. Amounts are exact decimals, as text.";
    const ACTIONS: &'static [ToolAction] = &[
        ("large_transfers", "chain token min_amount minutes limit"),
        ("top_holders", "chain token limit"),
        ("new_transfers", "chain address token min_amount cursor"),
        ("contract_review", "chain address"),
        ("contract_source", "chain address file line"),
        ("safe_report", "chain address"),
    ];
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;
    const IS_DATA: bool = true;

    fn access(&self, arguments: &ChainArguments) -> Result<CallNeeds, Fault> {
        let node = &EvmChain::named(&arguments.chain)?.service;
        Ok(CallNeeds::reading(self.0.need(if arguments.action == ChainAction::ContractSource {
            &sourcify::SOURCIFY
        } else {
            node
        })?))
    }

    fn call(&self, arguments: ChainArguments, context: &CallContext) -> Result<Value, Fault> {
        let fetcher = &self.0.open(context);
        let chain = EvmChain::named(&arguments.chain)?;
        let address = arguments.address.as_deref().map(EvmAddress::parse).transpose()?;
        let token = arguments.token.as_deref().map(|token| chain.token_address(token)).transpose()?;
        let required = |given: Option<EvmAddress>, name: &str| {
            given.ok_or_else(|| Fault::invalid(format!("`{name}` is missing"), ""))
        };
        let node = || EvmNode::open(fetcher, chain);
        let limit = arguments.limit.unwrap_or(20);
        let min_amount = arguments.min_amount;
        let result = match arguments.action {
            ChainAction::LargeTransfers => whales::large_transfers(
                &node()?,
                required(token, "token")?,
                min_amount,
                arguments.minutes.unwrap_or(60),
                limit,
            ),
            ChainAction::TopHolders => whales::holders(&node()?, required(token, "token")?, limit),
            ChainAction::NewTransfers => {
                if min_amount > 0.0 {
                    required(token, "token")?
                } else {
                    required(address.or(token), "address")?
                };
                watch::changes(&node()?, &WatchTarget { address, token, min_amount }, arguments.cursor)
            }
            ChainAction::ContractReview => contract::review(&node()?, required(address, "address")?),
            ChainAction::ContractSource => {
                sourcify::source_page(fetcher, chain, required(address, "address")?, &arguments.file, arguments.line)
            }
            ChainAction::SafeReport => treasury::report(&node()?, required(address, "address")?),
        };
        Ok(fetcher.add_source(result?))
    }
}
