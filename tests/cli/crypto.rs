//! The skills for crypto that need no node, end to end. `tests/peers/test_chain.py` has those that do.

use serde_json::{Value, json};

use crate::markets::{ADDRESS, has, markets, refused, run};
use crate::stand_in::Reply;
use crate::world::{World, column, output};

#[test]
fn the_index_keeps_its_own_label_and_says_that_it_is_old_and_what_is_missing() {
    let world = World::new();
    let _services = markets(&world, |asked| {
        let day = |value: &str, label: &str, time: &str| json!({"value": value, "value_classification": label, "timestamp": time});
        let days = [day("24", "Fear", "1772409600"), day("61", "Greed", "1772323200")];
        asked.path.starts_with("/fng/").then(|| Reply::json(json!({"data": days, "metadata": {"error": null}})))
    });
    let mood = output(run(&world, "crypto-sentiment"));
    has(&mood, json!({"latest": {"date": "2026-03-02", "label": "Fear", "value": 24}, "highest": 61, "funding": null}));
    let text = mood["text"].as_str().unwrap();
    assert!(text.starts_with("⚠ the newest value is from 2026-03-02\n⚠ the funding rate is missing"), "{text}");
}

#[test]
fn a_collection_is_found_only_by_its_exact_name_and_a_thin_market_is_named() {
    let world = World::new();
    let _services = markets(&world, |asked| {
        let both = |native: f64| json!({"native_currency": native, "usd": native * 2_000.0});
        Some(Reply::json(match asked.path.split('?').next()? {
            "/api/v3/search" => {
                json!({"nfts": [{"id": "kiln-cats-2", "name": "Kiln Cats 2"}, {"id": "kiln-cats", "name": "Kiln Cats"}]})
            }
            "/api/v3/nfts/kiln-cats" => {
                json!({"id": "kiln-cats", "name": "Kiln Cats", "floor_price": both(5.0), "volume_24h": both(6.0),
                "number_of_unique_addresses": 400.0, "total_supply": 1_000.0})
            }
            _ => return None,
        }))
    });
    let found = output(run(&world, "nft-analysis collection=kilncats"));
    has(&found, json!({"floor_usd": 10_000.0, "owners": 400, "owners_pct": 40.0}));
    assert!(found["warnings"][0].as_str().unwrap().contains("less than three sales"));
    refused(&run(&world, "nft-analysis collection=kiln"), "the nearest are Kiln Cats 2");
}

#[test]
fn a_dao_is_its_one_verified_space_and_a_vote_names_its_largest_voter() {
    let world = World::new();
    let services = markets(&world, |asked| {
        let proposal = json!({"id": "0x1", "title": "Buy a kiln", "choices": ["For", "Against"], "scores": [60, 20], "scores_total": 80,
            "scores_state": "final", "quorum": 100, "votes": 3, "end": 0, "state": "closed"});
        assert!(!asked.json()["query"].as_str()?.contains("kiln"), "the user's text is only in the variables");
        Some(Reply::json(json!({"data": {
            "ranking": {"items": [{"id": "kiln-airdrop.eth", "verified": false}, {"id": "kiln.eth", "verified": true}]},
            "proposals": [proposal], "proposal": proposal, "votes": [{"voter": "0xA", "vp": 60, "choice": 1}]}})))
    });
    let found = output(run(&world, "dao-analysis dao=kiln state=closed"));
    assert_eq!(column(&found["proposals"], "outcome"), ["no quorum"]);
    assert_eq!(
        services.asked()[1].json()["variables"]["where"],
        json!({"space": "kiln.eth", "flagged": false, "state": "closed"})
    );
    let vote = output(run(&world, "dao-analysis proposal=https://snapshot.box/#/s:kiln.eth/proposal/0x1"));
    has(&vote, json!({"warnings": ["one voter has 75% of the votes that were cast"], "quorum_pct": 80.0}));
}

#[test]
fn verified_source_is_read_in_pages_and_a_missing_one_is_named() {
    let world = World::new();
    let _services = markets(&world, |asked| {
        let source = (1..=160).map(|line| format!("line {line}\n")).collect::<String>();
        Some(match asked.path.starts_with("/server/v2/contract/1/") {
            true => Reply::json(json!({"match": "match", "sources": {"src/Vault.sol": {"content": source}}})),
            false => Reply::new(404, r#"{"match": null}"#),
        })
    });
    let read = |more: &str| run(&world, &format!("contract-audit address={} {more}", ADDRESS.to_lowercase()));
    has(&output(read("file=Vault.sol")), json!({"file": "src/Vault.sol", "next_line": 151}));
    has(
        &output(read("file=Vault.sol line=160")),
        json!({"text": "src/Vault.sol\n\n160 line 160\n", "next_line": null}),
    );
    refused(&read("file=Other.sol"), "the files are src/Vault.sol");
    refused(&read("file=Vault.sol chain=base"), "no verified source");
}

#[test]
fn an_exchange_rate_has_its_date() {
    let world = World::new();
    let _services = markets(&world, |asked| {
        (asked.path == "/v1/latest?base=USD&symbols=CNY")
            .then(|| Reply::json(json!({"date": "2026-03-02", "rates": {"CNY": 7.1}})))
    });
    let rate = |to: &str| {
        world.eval(
            &format!(
                r#"call_tool("finance_api", #{{action: "forex_rate", from_currency: "usd", to_currency: "{to}"}})"#
            ),
            "network",
        )
    };
    has(&output(rate("RMB")), json!({"rate": 7.1, "date": "2026-03-02"}));
    refused(&rate("XXX"), "no rate from USD to XXX");
}

#[test]
fn gains_are_incomplete_until_the_user_has_filled_in_the_missing_price() {
    let world = World::new();
    world.run(&["grant", "crypto-tax", "fs.read"]);
    world.file(
        "project/ledgers.csv",
        "\u{feff}txid,refid,time,type,subtype,aclass,asset,amount,fee,balance\r\n\
         1,A,2024-01-10 09:00:00,trade,,currency,ZUSD,-40000,100,0\r\n2,A,2024-01-10 09:00:00,trade,,currency,XXBT,1,0,1\r\n\
         3,B,2025-02-01 09:00:00,trade,,currency,XXBT,-0.5,0,0.5\r\n4,B,2025-02-01 09:00:00,trade,,currency,XETH,15,0,15\r\n",
    );
    let unpriced = run(&world, "crypto-tax path=ledgers.csv");
    refused(&unpriced, "incomplete");
    let saved = |output: &Value, key: &str| std::fs::read_to_string(output[key].as_str().unwrap()).unwrap();
    world.file("project/prices.csv", saved(&unpriced["output"], "missing_prices_file").replace("ETH,", "ETH,3400"));
    let report = output(run(&world, "crypto-tax path=ledgers.csv prices=prices.csv year=2025"));
    has(&report["years"][0], json!({"long_term_gain": "30950.00", "short_term_gain": "0.00"}));
    assert!(report["text"].as_str().unwrap().contains("United States"));
    assert!(saved(&report, "disposals_file").contains("51000.00,20050.00,30950.00"));
}
