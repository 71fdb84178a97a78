//! The floor price, volume and owners of an NFT collection, from CoinGecko.

use jineng_action::Fault;
use jineng_text::{ErrorCode, clip, one_line};
use serde::Deserialize;
use serde_json::{Value, json};

use super::coingecko::{COINGECKO, NAME_SEARCH};
use crate::evm::{EvmAddress, EvmChain};
use crate::fetcher::JsonFetcher;
use crate::stock::{nonzero, rounded};

#[derive(Deserialize)]
struct CollectionMatch {
    id: String,
    name: String,
}

/// Returns the collection that has this name, id or contract address. `chain` matters only for an address.
pub fn collection(fetcher: &JsonFetcher, written: &str, chain: &str) -> Result<Value, Fault> {
    let path = match written.starts_with("0x") && written.len() > 30 {
        true => format!(
            "{}/contract/{}",
            platform(EvmChain::named(chain)?),
            EvmAddress::parse(written)?.to_string().to_lowercase()
        ),
        false => resolve(fetcher, written)?,
    };
    let found: Value =
        fetcher.get(&COINGECKO, &format!("/api/v3/nfts/{path}"), &[], |response| match response.status.as_u16() {
            404 => Err(unknown(written, "check the address and the chain".into())),
            _ => COINGECKO.parse(response),
        })?;
    let name = found["name"]
        .as_str()
        .filter(|_| found.get("floor_price").is_some())
        .ok_or_else(|| COINGECKO.unexpected_response())?;
    let [native, usd] = ["native_currency", "usd"].map(|unit| move |field: &Value| field[unit].as_f64());
    let count = |field: &str| nonzero(found[field].as_f64()).map(|count| count as u64);
    Ok(json!({
        "id": found["id"], "name": clip(&one_line(name), 80), "contract": found["contract_address"], "platform": found["asset_platform_id"],
        "currency": found["native_currency_symbol"], "floor": nonzero(native(&found["floor_price"])), "floor_usd": nonzero(usd(&found["floor_price"])),
        "floor_change_pct_24h": native(&found["floor_price_24h_percentage_change"]).map(|change| rounded(change, 2)),
        "volume_24h": native(&found["volume_24h"]), "volume_24h_usd": usd(&found["volume_24h"]),
        "market_cap_usd": nonzero(usd(&found["market_cap"])), "owners": count("number_of_unique_addresses"), "supply": count("total_supply"),
    }))
}

fn platform(chain: &EvmChain) -> &'static str {
    match chain.name {
        "arbitrum" => "arbitrum-one",
        "polygon" => "polygon-pos",
        "bsc" => "binance-smart-chain",
        name => name,
    }
}

/// Returns the id of the one collection with exactly this name or id. A near name is often an imitation.
fn resolve(fetcher: &JsonFetcher, written: &str) -> Result<String, Fault> {
    #[derive(Deserialize)]
    struct CollectionSearch {
        nfts: Vec<CollectionMatch>,
    }
    let mut hits = fetcher.json::<CollectionSearch>(&NAME_SEARCH, "/api/v3/search", &[("query", written)])?.nfts;
    // An id becomes part of a URL's path, so it must not contain special characters.
    hits.retain(|hit| hit.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let same = Vec::from_iter(hits.iter().filter(|hit| plain(&hit.name) == plain(written) || hit.id == written));
    let listed =
        Vec::from_iter(hits.iter().take(6).map(|hit| format!("{} (id {})", clip(&hit.name, 60), hit.id))).join(", ");
    match (&same[..], hits.iter().find(|hit| hit.id == written)) {
        (_, Some(hit)) | (&[hit], _) => Ok(hit.id.clone()),
        ([], _) if hits.is_empty() => Err(unknown(written, "give its English name or its contract's address".into())),
        ([], _) => Err(unknown(written, format!("the nearest are {listed}"))),
        _ => Err(Fault::new(
            ErrorCode::AmbiguousSymbol,
            format!("`{}` may be {listed}", clip(written, 60)),
            "give the id of the one that you mean",
        )),
    }
}

fn unknown(written: &str, hint: String) -> Fault {
    Fault::new(ErrorCode::UnknownSymbol, format!("CoinGecko has no collection `{}`", clip(written, 60)), hint)
}
