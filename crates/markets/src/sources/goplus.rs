//! Security data from GoPlus: the known risks of a token, of an address, and of the contracts that a wallet has
//! approved.
//!
//! GoPlus writes each flag as `"1"` or `"0"`. A missing flag means that the check was not made, and it is never
//! reported as safe.

use std::time::Duration;

use jineng_action::Fault;
use jineng_text::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// GoPlus's host. Its free plan allows 30 requests a minute.
pub const GOPLUS: DataService = DataService {
    endpoint: "goplus",
    name: "goplus",
    min_interval: Duration::from_secs(2),
    cache_time: Duration::from_secs(60),
};

const CHAINS: [(&str, &str); 10] = [
    ("ethereum", "1"),
    ("eth", "1"),
    ("bsc", "56"),
    ("bnb", "56"),
    ("polygon", "137"),
    ("arbitrum", "42161"),
    ("optimism", "10"),
    ("base", "8453"),
    ("avalanche", "43114"),
    ("linea", "59144"),
];
const TOKEN_DANGERS: [&str; 5] =
    ["is_honeypot", "cannot_sell_all", "owner_change_balance", "selfdestruct", "personal_slippage_modifiable"];
const TOKEN_CAUTIONS: [&str; 8] = [
    "is_proxy",
    "is_mintable",
    "hidden_owner",
    "can_take_back_ownership",
    "cannot_buy",
    "transfer_pausable",
    "is_blacklisted",
    "slippage_modifiable",
];
const ADDRESS_DANGERS: [&str; 9] = [
    "phishing_activities",
    "stealing_attack",
    "cybercrime",
    "money_laundering",
    "financial_crime",
    "blackmail_activities",
    "darkweb_transactions",
    "honeypot_related_address",
    "sanctioned",
];
const ADDRESS_CAUTIONS: [&str; 4] = ["blacklist_doubt", "mixer", "fake_kyc", "malicious_mining_activities"];
/// Flags that are often missing, each with whether it is a danger rather than a caution.
const ADDRESS_EXTRAS: [(&str, bool); 5] = [
    ("number_of_malicious_contracts_created", true),
    ("fake_token", true),
    ("fake_standard_interface", false),
    ("gas_abuse", false),
    ("reinit", false),
];
/// A tax of at least this fraction of a trade is a caution.
const CAUTION_TAX: f64 = 0.1;
/// A tax of at least this fraction of a trade is a danger.
const DANGER_TAX: f64 = 0.5;

/// An address on a chain.
pub struct ChainAddress {
    chain: String,
    address: String,
}

#[derive(Default, Serialize)]
struct RiskChecks {
    dangers: Vec<&'static str>,
    cautions: Vec<&'static str>,
    unknown: Vec<&'static str>,
    passed: Vec<&'static str>,
}

impl ChainAddress {
    /// Validates a chain's name or id, and an address. There is no default chain, because the same address is a
    /// different contract on each chain.
    pub fn new(chain: &str, address: &str) -> Result<Self, Fault> {
        let chain = chain.trim().to_lowercase();
        let address = address.trim().to_lowercase();
        let named = CHAINS.iter().find(|(name, _)| *name == chain).map(|(_, id)| (*id).to_owned());
        let chain = named.or_else(|| chain.parse::<u64>().ok().map(|id| id.to_string())).ok_or_else(|| {
            let names = CHAINS.map(|(name, _)| name).join(", ");
            Fault::invalid("`chain` is missing or unknown", format!("give an EVM chain's id, or one of {names}"))
        })?;
        match address.strip_prefix("0x") {
            Some(digits) if digits.len() == 40 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Ok(Self { chain, address })
            }
            _ => Err(Fault::invalid("`address` is not 0x and 40 hex digits", "give a public address, and never a key")),
        }
    }
}

/// Returns the known risks of a token contract, with its taxes and a verdict.
pub fn token(fetcher: &JsonFetcher, ChainAddress { chain, address }: &ChainAddress) -> Result<Value, Fault> {
    let result = fetch_result(fetcher, &format!("/api/v1/token_security/{chain}"), &[("contract_addresses", address)])?;
    let token = result.get(address).filter(|token| token.is_object()).ok_or_else(|| {
        Fault::new(
            ErrorCode::UnknownSymbol,
            format!("GoPlus has no data on a token at {address} on chain {chain}"),
            "check the chain; this does not mean that it is safe",
        )
    })?;
    let mut checks = RiskChecks::of(token, &TOKEN_DANGERS, &TOKEN_CAUTIONS);
    checks.add("closed_source", flag(&token["is_open_source"]).map(|open| !open), true);
    checks.add_if_raised("is_airdrop_scam", &token["is_airdrop_scam"], true);
    checks.add_if_raised("honeypot_with_same_creator", &token["honeypot_with_same_creator"], false);
    if flag(&token["fake_token"]["value"]) == Some(true) || flag(&token["is_true_token"]) == Some(false) {
        checks.dangers.push("fake_token");
    }
    if token["other_potential_risks"].as_str().is_some_and(|risks| !risks.trim().is_empty()) {
        checks.cautions.push("other_potential_risks");
    }
    let number = |key: &str| token[key].as_str()?.parse::<f64>().ok();
    for key in ["buy_tax", "sell_tax"] {
        checks.add(key, number(key).map(|tax| tax >= CAUTION_TAX), number(key) >= Some(DANGER_TAX));
    }
    let percent = |key: &str| number(key).map(|share| crate::stock::rounded(share * 100.0, 2));
    Ok(
        json!({"address": address, "chain": chain, "name": token["token_name"], "symbol": token["token_symbol"], "verdict": checks.verdict(),
        "checks": checks, "buy_tax_pct": percent("buy_tax"), "sell_tax_pct": percent("sell_tax"), "holders": number("holder_count").map(|count| count as u64)}),
    )
}

/// Returns the known risks of an address, with a verdict.
pub fn wallet(fetcher: &JsonFetcher, ChainAddress { chain, address }: &ChainAddress) -> Result<Value, Fault> {
    let result = fetch_result(fetcher, &format!("/api/v1/address_security/{address}"), &[("chain_id", chain)])?;
    let mut checks = RiskChecks::of(&result, &ADDRESS_DANGERS, &ADDRESS_CAUTIONS);
    for (name, is_danger) in ADDRESS_EXTRAS {
        checks.add_if_raised(name, &result[name], is_danger);
    }
    Ok(json!({"address": address, "chain": chain, "verdict": checks.verdict(), "checks": checks}))
}

/// Returns the contracts that may spend the wallet's tokens, with the risky ones first.
pub fn approvals(fetcher: &JsonFetcher, ChainAddress { chain, address }: &ChainAddress) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct ApprovedToken {
        token_symbol: Option<String>,
        token_address: String,
        approved_list: Vec<TokenApproval>,
    }
    #[derive(Deserialize)]
    struct TokenApproval {
        approved_contract: String,
        approved_amount: Option<String>,
        #[serde(default)]
        address_info: Value,
    }
    let result = fetch_result(fetcher, &format!("/api/v2/token_approval_security/{chain}"), &[("addresses", address)])?;
    let tokens = serde_json::from_value::<Option<Vec<ApprovedToken>>>(result)
        .map_err(|_| GOPLUS.unexpected_response())?
        .unwrap_or_default();
    let describe = |token: &ApprovedToken, approval: &TokenApproval| {
        let spender = &approval.address_info;
        let is_malicious = spender["malicious_behavior"].as_array().is_some_and(|behaviours| !behaviours.is_empty());
        json!({"token": token.token_symbol, "token_address": token.token_address, "spender": approval.approved_contract,
            "spender_name": spender["contract_name"], "amount": approval.approved_amount, "open_source": flag(&spender["is_open_source"]),
            "risky": if is_malicious { Some(true) } else { flag(&spender["doubt_list"]) }})
    };
    let mut approvals = Vec::from_iter(
        tokens.iter().flat_map(|token| token.approved_list.iter().map(|approval| describe(token, approval))),
    );
    approvals.sort_by_key(|approval| approval["risky"] != true);
    Ok(json!({"address": address, "chain": chain, "approvals": approvals}))
}

/// Returns the `result` of a request. GoPlus reports errors in `code`, with HTTP status 200.
fn fetch_result(fetcher: &JsonFetcher, path: &str, query: &[(&str, &str)]) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct GoPlusResponse {
        code: i64,
        message: Option<String>,
        #[serde(default)]
        result: Value,
    }
    fetcher.get(&GOPLUS, path, query, |response| match GOPLUS.parse(response)? {
        GoPlusResponse { code: 1, result, .. } => Ok(result),
        GoPlusResponse { code: 2, .. } => {
            Err(Fault::failed("GoPlus has not finished its analysis", "ask again in 15 seconds"))
        }
        GoPlusResponse { code: 4029, .. } => {
            Err(Fault::failed("GoPlus's rate limit is reached", "ask again in a minute"))
        }
        GoPlusResponse { code, message, .. } => Err(Fault::failed(
            format!("GoPlus answered {code}: {}", jineng_text::clip(&message.unwrap_or_default(), 200)),
            "",
        )),
    })
}

/// Reads a flag. It is a string in one version of the API and a number in the other, and some flags are counts.
fn flag(value: &Value) -> Option<bool> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok()).map(|count| count > 0)
}

impl RiskChecks {
    fn of(flags: &Value, dangers: &[&'static str], cautions: &[&'static str]) -> Self {
        let mut checks = Self::default();
        for name in dangers.iter().chain(cautions) {
            checks.add(name, flag(&flags[name]), dangers.contains(name));
        }
        checks
    }

    fn add(&mut self, name: &'static str, is_raised: Option<bool>, is_danger: bool) {
        match is_raised {
            Some(true) if is_danger => self.dangers.push(name),
            Some(true) => self.cautions.push(name),
            Some(false) => self.passed.push(name),
            None => self.unknown.push(name),
        }
    }

    /// Adds a flag only if it is raised. This is for flags that GoPlus may omit when there is no problem.
    fn add_if_raised(&mut self, name: &'static str, value: &Value, is_danger: bool) {
        if flag(value) == Some(true) {
            self.add(name, Some(true), is_danger);
        }
    }

    fn verdict(&self) -> &'static str {
        let levels = [(&self.dangers, "danger"), (&self.cautions, "caution"), (&self.unknown, "unknown")];
        levels.into_iter().find(|(names, _)| !names.is_empty()).map_or("no_known_risk", |(_, verdict)| verdict)
    }
}
