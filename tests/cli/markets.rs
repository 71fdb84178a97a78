//! One stand-in for all the data services and Telegram, which answers in each one's shape. The figures are invented.

use serde_json::{Value, json};

use crate::stand_in::{Asked, Reply, StandIn};
use crate::world::World;

pub const ADDRESS: &str = "0x00000000000000000000000000000000000000aB";
/// 2026-03-02 at 15:00 in Shanghai.
const CLOSE: i64 = 1_772_434_800;
const DAY: i64 = 86_400;

/// `instead` may answer first.
pub fn markets(world: &World, instead: impl Fn(&Asked) -> Option<Reply> + Send + 'static) -> StandIn {
    let services = StandIn::start(move |asked| instead(asked).unwrap_or_else(|| answer(&asked.path)));
    let endpoints =
        jineng_tools::ToolSettings::SERVICES.map(|(name, _)| format!("{name} = '{}'\n", services.url)).concat();
    world.config(format!(
        "coingecko_key = 'demo-key-1'\n[endpoints]\n{endpoints}[notify.telegram]\ntoken = '1:stand-in'\nchat_id = 42\n"
    ));
    services
}

/// The texts that went to Telegram.
pub fn messages(services: &StandIn) -> Vec<String> {
    let sent = services.asked().into_iter().filter(|asked| asked.path.ends_with("/sendMessage"));
    sent.map(|asked| asked.json()["text"].as_str().unwrap().into()).collect()
}

/// Runs a skill. `line` is its name and its arguments.
pub fn run(world: &World, line: &str) -> Value {
    let (skill, arguments) = line.split_once(' ').unwrap_or((line, ""));
    world.json(&Vec::from_iter(
        ["run", skill].into_iter().chain(arguments.split_whitespace().flat_map(|pair| ["--arg", pair])),
    ))
}

#[track_caller]
pub fn refused(outcome: &Value, words: &str) {
    assert!(outcome["ok"] == false && outcome["error"].to_string().contains(words), "{outcome:#}");
}

#[track_caller]
pub fn has(value: &Value, fields: Value) {
    assert!(fields.as_object().unwrap().iter().all(|(key, wanted)| value.get(key) == Some(wanted)), "{value:#}");
}

fn answer(path: &str) -> Reply {
    let (has, eastmoney) = (|part: &str| path.contains(part), |data: Value| json!({"rc": 0, "data": data}));
    let quote = |name: &str, price: Value, change: f64| {
        eastmoney(json!({"f43": price, "f47": 20, "f58": name, "f86": CLOSE, "f162": "-", "f170": change}))
    };
    let listings = |rows: &[(&str, &str, &str)]| {
        let rows: Value =
            rows.iter().map(|(code, name, market)| json!({"Code": code, "Name": name, "MktNum": market})).collect();
        json!({"QuotationCodeTable": {"Data": rows}})
    };
    let stock =
        |code: &str, price: Value, pe: f64| json!({"f12": code, "f13": 1, "f14": "某股", "f2": price, "f9": pe});
    Reply::json(match path.split('?').next().unwrap() {
        "/api/qt/stock/get" if has("=1.600519") => quote("贵州茅台", json!(1600.0), -4.2),
        "/api/qt/stock/get" if has("=1.601318") => quote("中国平安", json!(50.0), -1.0),
        "/api/qt/stock/get" if has("=0.000001") => quote("平安银行", json!(10.0), 0.5),
        "/api/qt/stock/get" if has("=116.00700") => quote("腾讯控股", json!(500.0), 1.0),
        "/api/qt/stock/get" if has("=1.600001") => quote("停牌股份", json!("-"), 0.0),
        "/api/qt/stock/get" => json!({"rc": 100, "data": null}),
        "/api/qt/stock/kline/get" => eastmoney(
            json!({"name": "贵州茅台", "klines": ["2026-02-27,1590,2000,2010,1580,7", "2026-03-02,1990,1600,1995,1599,9"]}),
        ),
        "/api/suggest/get" if has("%E8%8C%85") => {
            listings(&[("600519", "贵州茅台", "1"), ("BK0477", "茅台概念", "90")])
        }
        "/api/suggest/get" => {
            listings(&[("000001", "平安银行", "0"), ("601318", "中国平安", "1"), ("000001", "上证指数", "1")])
        }
        "/api/qt/ulist.np/get" => {
            eastmoney(json!({"diff": [{"f12": "000001", "f13": 1, "f2": 3300.5, "f3": 0.8, "f124": CLOSE}]}))
        }
        "/api/qt/clist/get" if has("MK0354") => eastmoney(json!({"total": 3, "diff": [
            {"f12": "110001", "f14": "甲转债", "f2": 135.0, "f237": 2.0, "f229": 13.5, "f240": 13.0},
            {"f12": "120002", "f14": "乙转债", "f2": 105.0, "f237": 20.0, "f229": 8.0, "f240": "-"},
            {"f12": "120003", "f14": "丙转债", "f2": "-", "f237": "-"}]})),
        "/api/qt/clist/get" if has("pn=1") => {
            eastmoney(json!({"total": 4, "diff": [stock("600001", json!("-"), 5.0), stock("600002", json!(3), -8.0)]}))
        }
        "/api/qt/clist/get" => {
            eastmoney(json!({"total": 4, "diff": [stock("600003", json!(9), 6.0), stock("600004", json!(9), 60.0)]}))
        }
        "/q=sh600519" => {
            let rest =
                format!("~600519~1601.00~1670.00~1660.00~30{}20260302150001~-69.00~-4.13~1665~1599\";", "~".repeat(24));
            return Reply::new(200, [&b"v_sh600519=\"1~\xc3\xa9\xcc\xa8"[..], rest.as_bytes()].concat());
        }
        _ if has("/v8/finance/chart/") => json!({"chart": {"error": null, "result": [{
            "meta": {"regularMarketPrice": 1602.0, "regularMarketTime": CLOSE, "gmtoffset": 28_800, "chartPreviousClose": 1.0},
            "timestamp": [CLOSE - 4 * DAY, CLOSE - 3 * DAY, CLOSE], "indicators": {"quote": [{"close": [1780.0, null, 1602.0]}]}}]}}),
        "/api/v3/search" => json!({"coins": [
            {"id": "fake-btc", "symbol": "BTC", "name": "Fake", "market_cap_rank": null}, {"id": "bitcoin", "symbol": "BTC", "name": "Bitcoin", "market_cap_rank": 1},
            {"id": "cat-a", "symbol": "CAT", "name": "Cat A", "market_cap_rank": 900}, {"id": "cat-b", "symbol": "CAT", "name": "Cat B"}]}),
        "/api/v3/coins/markets" => {
            json!([{"id": "bitcoin", "symbol": "btc", "name": "Bitcoin", "current_price": 90_000, "price_change_percentage_24h": null}])
        }
        "/api/v3/coins/bitcoin/market_chart" => {
            json!({"prices": [[(CLOSE - DAY) * 1_000, 100_000], [CLOSE * 1_000, 90_000]]})
        }
        "/protocols" => {
            json!([{"name": "Big", "category": "CEX", "tvl": 9e10}, {"name": "Gone", "tvl": null}, {"name": "Lend", "chains": ["Binance"], "tvl": 5e9}])
        }
        "/v2/chains" => json!([{"name": "Base", "tvl": 3e9}, {"name": "Ethereum", "tvl": 6e10}]),
        "/pools" => json!({"status": "success", "data": [
            {"project": "tiny", "chain": "Base", "symbol": "USDC", "tvlUsd": 900, "apy": 8_000.0},
            {"project": "lend", "chain": "Base", "symbol": "USDC", "tvlUsd": 5e7, "apy": 9.0, "apyReward": 6.0, "ilRisk": "no"}]}),
        "/api/v1/token_security/56" => {
            json!({"code": 1, "result": {ADDRESS.to_lowercase(): {"is_open_source": "1", "is_proxy": "0", "buy_tax": "", "sell_tax": "0"}}})
        }
        "/api/v1/token_security/1" => {
            json!({"code": 1, "result": {ADDRESS.to_lowercase(): {"is_honeypot": "1", "sell_tax": "0.12"}}})
        }
        "/api/v1/token_security/8453" => {
            json!({"code": 1, "result": {ADDRESS.to_lowercase(): {"is_honeypot": "0", "fake_token": {"value": 1}}}})
        }
        "/api/v1/token_security/137" => json!({"code": 4029, "message": "too many requests"}),
        "/api/v1/token_security/10" => json!({"code": 1, "result": {}}),
        _ if has("/address_security/") => json!({"code": 1, "result": {"phishing_activities": "1", "sanctioned": "0"}}),
        "/api/v2/token_approval_security/1" => {
            json!({"code": 1, "result": [{"token_address": "0x1", "token_symbol": "USDT", "approved_list": [
            {"approved_contract": "0x2", "approved_amount": "5", "address_info": {"doubt_list": 0, "malicious_behavior": []}},
            {"approved_contract": "0x3", "approved_amount": "5", "address_info": {"doubt_list": 0, "malicious_behavior": ["stealing_attack"]}}]}]})
        }
        _ if has("/sendMessage") => json!({"ok": true}),
        _ => return Reply::new(404, ""),
    })
}
