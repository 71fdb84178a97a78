//! `futures-monitor`, end to end. The figures are invented.

use serde_json::{Value, json};

use crate::markets::{has, markets, messages, refused, run};
use crate::stand_in::{Asked, Reply};
use crate::world::{World, column, output};

fn exchanges(asked: &Asked) -> Option<Reply> {
    let contract = |code: &str, name: &str, price: Value, interest: u32| json!({"dm": code, "sc": 113, "name": name, "p": price, "zjsj": 3000, "ccl": interest, "vol": 5});
    Some(Reply::json(match asked.path.split('?').next()? {
        path if path.starts_with("/list/") && asked.path.contains("pageIndex=0") => json!({"total": 4, "list": [
            contract("rbm", "螺纹钢主连", json!(1), 9_000), contract("rb2701", "螺纹钢2701", json!("3060"), 800)]}),
        path if path.starts_with("/list/") => json!({"total": 4, "list": [
            contract("rb2610", "螺纹钢2610", json!("-"), 20), contract("hc2610", "热卷2610", json!(3300), 5_000)]}),
        "/fapi/v1/premiumIndex" => {
            json!({"markPrice": "90000.5", "lastFundingRate": "0.0010", "nextFundingTime": 1_772_438_400_000_i64})
        }
        "/fapi/v1/fundingInfo" => json!([{"symbol": "BTCUSDT", "fundingIntervalHours": 4}]),
        "/fapi/v1/openInterest" => json!({"openInterest": "80000.1"}),
        "/api/v5/public/funding-rate" => json!({"code": "0", "data": [
            {"fundingRate": "-0.0001", "fundingTime": "1772438400000", "nextFundingTime": "1772467200000"}]}),
        "/api/v5/public/mark-price" => json!({"code": "0", "data": [{"markPx": "90001"}]}),
        "/api/v5/public/open-interest" => json!({"code": "0", "data": [{"oi": "3000000", "oiCcy": "30000"}]}),
        _ => return None,
    }))
}

#[test]
fn the_main_contract_has_the_largest_open_interest_and_its_change_is_against_the_settlement() {
    let world = World::new();
    let services = markets(&world, exchanges);
    let found = output(run(&world, "futures-monitor symbol=螺纹钢主力合约"));
    has(&found["contract"], json!({"code": "rb2701", "price": 3060.0, "change_pct": 2.0}));
    assert_eq!(column(&found["curve"], "code"), ["rb2610", "rb2701"]);
    has(
        &output(run(&world, "futures-monitor symbol=RB2610")),
        json!({"warnings": ["rb2610 has not traded in this session"]}),
    );
    refused(&run(&world, "futures-monitor symbol=rb2505"), "the contracts are rb2610, rb2701");
    has(
        &output(run(&world, "futures-monitor symbol=rb action=history")),
        json!({"code": "rb2701", "change_pct": -20.0}),
    );
    assert!(services.asked().last().unwrap().path.contains("secid=113.rb2701"));
}

#[test]
fn sina_gives_the_main_contract_when_eastmoney_fails() {
    let world = World::new();
    let services = markets(&world, |asked| {
        let line = "var hq_str_nf_RB0=\"rebar,145959,1,1,1,1,1,1,3030,1,3000,1,1,700,50,x,y,2026-03-02\";";
        Some(if asked.path == "/list=nf_RB0" { Reply::new(200, line) } else { Reply::new(500, "") })
    });
    let found = output(run(&world, "futures-monitor symbol=螺纹钢"));
    has(&found["contract"], json!({"change_pct": 1.0, "open_interest": 700.0, "time": "2026-03-02T06:59:59Z"}));
    assert!(found["text"].as_str().unwrap().starts_with("⚠ only the main contract"));
    assert!(services.asked()[1].header("Referer").unwrap().contains("sina.com.cn"));
}

#[test]
fn funding_is_made_yearly_by_its_real_interval_and_alerts_once_for_each_payment() {
    let world = World::new();
    let services = markets(&world, exchanges);
    world.run(&["grant", "futures-monitor", "notify"]);
    for alerted in [true, false] {
        has(
            &output(run(&world, "futures-monitor symbol=btc action=alert threshold=0.05")),
            json!({"funding_pct": 0.1, "funding_yearly_pct": 219.0, "source": "binance", "alerted": alerted}),
        );
    }
    assert_eq!(messages(&services).len(), 1);
}

#[test]
fn okx_answers_where_binance_is_closed() {
    let world = World::new();
    let _services = markets(&world, |asked| match asked.path.starts_with("/fapi") {
        true => Some(Reply::new(451, r#"{"code": 0, "msg": "restricted location"}"#)),
        false => exchanges(asked),
    });
    has(
        &output(run(&world, "futures-monitor symbol=BTC action=funding")),
        json!({"funding_yearly_pct": -10.95, "next_funding": "2026-03-02T08:00:00Z", "open_interest": 30_000.0, "source": "okx"}),
    );
}
