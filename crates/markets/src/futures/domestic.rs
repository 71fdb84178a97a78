//! The contracts of a product on China's futures exchanges, from eastmoney or else from Sina.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jineng_action::Fault;
use jineng_text::{ErrorCode, clip};
use serde_json::{Value, json};

use super::contract::FuturesContract;
use crate::fetcher::JsonFetcher;
use crate::service::number_in;
use crate::sources::eastmoney::{self, FUTURES};
use crate::sources::sina::{self, SINA};
use crate::stock::{Period, nonzero};

/// The numbers of the exchanges: SHFE, DCE, CZCE, INE, GFEX and CFFEX.
const EXCHANGES: &str = "113,114,115,142,225,220";
/// A constant that eastmoney's own pages send.
const PUBLIC_TOKEN: &str = "58b2fa8f54638b60b87d69b31969089c";
const MAX_PAGES: usize = 10;
/// The usual names of the most traded products, after each one's code. eastmoney shortens some of them.
const PRODUCTS: [&str; 22] = [
    "rb 螺纹钢 螺纹 rebar",
    "hc 热卷 热轧卷板",
    "i 铁矿石 铁矿 ironore",
    "j 焦炭 coke",
    "jm 焦煤 cokingcoal",
    "au 黄金 沪金 gold",
    "ag 白银 沪银 silver",
    "cu 铜 沪铜 copper",
    "al 铝 沪铝 aluminium aluminum",
    "zn 锌 沪锌 zinc",
    "ni 镍 沪镍 nickel",
    "sc 原油 crudeoil",
    "ru 橡胶 天然橡胶 rubber",
    "m 豆粕 soybeanmeal",
    "y 豆油 soybeanoil",
    "p 棕榈油 palmoil",
    "c 玉米 corn",
    "lh 生猪 hogs",
    "cf 棉花 cotton",
    "sr 白糖 sugar",
    "ma 甲醇 methanol",
    "lc 碳酸锂 lithium",
];

/// Returns a product's contracts by month of delivery, and its main contract, which has the largest open interest. If a
/// contract is named, `contract` is that one.
pub fn curve(fetcher: &JsonFetcher, written: &str) -> Result<Value, Fault> {
    let from_eastmoney = || {
        let contracts = contracts_of(fetcher, written)?;
        let (chosen, main) = choose(&contracts, written)?;
        Ok(
            json!({"contract": chosen.to_json(), "main": main.code, "curve": Vec::from_iter(contracts.iter().map(FuturesContract::to_json))}),
        )
    };
    let from_sina = || {
        let product = Some(product_of(written))
            .filter(|code| code.bytes().all(|byte| byte.is_ascii_alphabetic()) && month_of(written).is_empty());
        let contract = sina::main_contract(
            fetcher,
            &product.ok_or_else(|| Fault::failed("sina has only main contracts, by their code", ""))?,
        )?;
        Ok(json!({"contract": contract.to_json(), "main": contract.code, "curve": null}))
    };
    fetcher.first_available(&[(&FUTURES, &from_eastmoney), (&SINA, &from_sina)])
}

/// Returns the daily candles of a contract, or of the product's main contract as it is today.
pub fn history(fetcher: &JsonFetcher, written: &str, period: Period) -> Result<Value, Fault> {
    let contracts = contracts_of(fetcher, written)?;
    let (chosen, _) = choose(&contracts, written)?;
    let klines = eastmoney::futures_history(fetcher, &format!("{}.{}", chosen.market, chosen.code), period)?;
    Ok(json!({"code": chosen.code, "name": chosen.name, "klines": klines}))
}

/// Returns the contract that is named, or else the main one, and also the main one.
fn choose<'a>(
    contracts: &'a [FuturesContract],
    written: &str,
) -> Result<(&'a FuturesContract, &'a FuturesContract), Fault> {
    let interest = |contract: &&FuturesContract| contract.open_interest.unwrap_or(0.0) as u64;
    let main = contracts.iter().filter(|contract| interest(contract) > 0).max_by_key(interest);
    let main =
        main.ok_or_else(|| Fault::failed(format!("eastmoney shows no open interest for `{}`", clip(written, 40)), ""))?;
    let month = month_of(written);
    let named =
        contracts.iter().find(|contract| month.len() >= 3 && contract.code.ends_with(&month[month.len() - 3..]));
    let chosen = if month.is_empty() { Some(main) } else { named }.ok_or_else(|| {
        let codes = Vec::from_iter(contracts.iter().map(|contract| contract.code.as_str())).join(", ");
        Fault::new(
            ErrorCode::UnknownSymbol,
            format!("`{}` is not trading", clip(written, 40)),
            format!("the contracts are {codes}"),
        )
    })?;
    Ok((chosen, main))
}

/// Returns the digits of the month at the end of what the user wrote.
fn month_of(written: &str) -> &str {
    let digits = &written[written.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    // The digits at the end of 沪深300 and 中证1000 are part of the name.
    if digits.ends_with("00") || digits.len() < 3 { "" } else { digits }
}

/// Returns the product's code if its name is well known, and otherwise the name in lower case.
fn product_of(written: &str) -> String {
    let name = written[..written.len() - month_of(written).len()].to_lowercase().replace(' ', "");
    let name = ["合约", "主力", "主连", "期货", "futures"]
        .iter()
        .fold(name.as_str(), |name, word| name.trim_end_matches(word));
    PRODUCTS
        .iter()
        .find(|names| names.split(' ').any(|known| known == name))
        .and_then(|names| names.split(' ').next())
        .unwrap_or(name)
        .into()
}

/// Returns the contracts of one product, in the order of delivery.
fn contracts_of(fetcher: &JsonFetcher, written: &str) -> Result<Vec<FuturesContract>, Fault> {
    let this_year = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).year();
    let mut products = BTreeMap::<String, BTreeMap<(i16, i16), FuturesContract>>::new();
    for contract in all_contracts(fetcher)? {
        if let Some((product, year, month)) = contract.delivery(this_year) {
            products.entry(product.to_lowercase()).or_default().insert((year, month), contract.clone());
        }
    }
    let wanted = product_of(written);
    let names = Vec::from_iter(
        products
            .iter()
            .filter_map(|(code, months)| Some((code, months.values().next()?.product_name().to_lowercase()))),
    );
    let mut fitting = Vec::from_iter(names.iter().filter(|(code, name)| **code == wanted || *name == wanted));
    if fitting.is_empty() && !wanted.is_ascii() {
        fitting.extend(
            names.iter().filter(|(_, name)| !name.is_empty() && (name.contains(&wanted) || wanted.starts_with(name))),
        );
    }
    match fitting[..] {
        [(code, _)] => Ok(products[*code].values().cloned().collect()),
        [] => Err(Fault::new(
            ErrorCode::UnknownSymbol,
            format!("no Chinese exchange has a future `{}`", clip(written, 40)),
            "give a product's code, such as rb, au or IF",
        )),
        _ => {
            let listed = Vec::from_iter(fitting.iter().map(|(code, name)| format!("{name} {code}"))).join(", ");
            Err(Fault::new(
                ErrorCode::AmbiguousSymbol,
                format!("`{}` may be {listed}", clip(written, 40)),
                "give the code of the one that you mean",
            ))
        }
    }
}

/// Returns every row. A list that ends early is a failure, because the main contract may be among the rest.
fn all_contracts(fetcher: &JsonFetcher) -> Result<Vec<FuturesContract>, Fault> {
    let contract = |row: &Value| {
        Some(FuturesContract {
            code: row["dm"].as_str()?.into(),
            name: row["name"].as_str()?.into(),
            price: nonzero(number_in(&row["p"])),
            previous_settlement: nonzero(number_in(&row["zjsj"])),
            open_interest: number_in(&row["ccl"]),
            volume: number_in(&row["vol"]),
            time: nonzero(number_in(&row["utime"])).and_then(|seconds| Timestamp::from_second(seconds as i64).ok()),
            market: number_in(&row["sc"])? as u64,
        })
    };
    let mut contracts = Vec::new();
    for page in 0..MAX_PAGES {
        let page = page.to_string();
        let query = [
            ("orderBy", "dm"),
            ("sort", "asc"),
            ("pageSize", "2000"),
            ("pageIndex", &page),
            ("token", PUBLIC_TOKEN),
            ("field", "dm,sc,name,p,zjsj,vol,ccl,utime"),
        ];
        let answer: Value = fetcher.json(&FUTURES, &format!("/list/{EXCHANGES}"), &query)?;
        let rows = answer["list"].as_array().and_then(|rows| rows.iter().map(contract).collect::<Option<Vec<_>>>());
        let Some((rows, total)) = rows.filter(|rows| !rows.is_empty()).zip(number_in(&answer["total"])) else { break };
        contracts.extend(rows);
        if contracts.len() as f64 >= total {
            return Ok(contracts);
        }
    }
    Err(FUTURES.unexpected_response())
}
