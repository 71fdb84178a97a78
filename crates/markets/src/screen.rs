//! Screens stocks and convertible bonds. eastmoney's lists are sorted and paged but have no filter, so the filtering is
//! done here.

use jineng_action::Fault;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::sources::eastmoney::{self, QUOTES};
use crate::stock::{nonzero, rounded, within};

/// The most pages that one screen reads. That covers every A-share, and more would get the user's IP address banned.
const MAX_PAGES: usize = 60;

// Mainland China, Hong Kong or the United States.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Region {
    #[default]
    Cn,
    Hk,
    Us,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ScreenOrder {
    #[default]
    MarketCap,
    Gainers,
    Losers,
    Amount,
}

// The conditions of a screen, and the order of its results.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ScreenFilter {
    pub market: Option<Region>,
    sort: Option<ScreenOrder>,
    min_price: Option<f64>,
    max_price: Option<f64>,
    min_change_pct: Option<f64>,
    max_change_pct: Option<f64>,
    /// Excludes loss-making companies.
    max_pe: Option<f64>,
    max_pb: Option<f64>,
    min_market_cap: Option<f64>,
    max_market_cap: Option<f64>,
    /// For bonds.
    max_premium_pct: Option<f64>,
}

struct ScannedPages {
    matches: Vec<Value>,
    scanned: usize,
    total: usize,
}

/// Reads pages until `select` has accepted `enough` rows, or the list ends.
fn scan(
    fetcher: &JsonFetcher,
    query: &[(&str, &str)],
    enough: usize,
    select: impl Fn(&Value) -> Option<Value>,
) -> Result<ScannedPages, Fault> {
    let mut scan = ScannedPages { matches: Vec::new(), scanned: 0, total: 0 };
    for page in 1..=MAX_PAGES {
        let paging = [("pn", &*page.to_string()), ("pz", "100"), ("np", "1")];
        let data = eastmoney::data(fetcher, &eastmoney::LISTS, "/api/qt/clist/get", &[query, &paging].concat())?;
        if data.is_null() && page > 1 {
            break;
        }
        let rows = data["diff"]
            .as_array()
            .filter(|rows| rows.iter().all(|row| row["f12"].is_string() && row.get("f2").is_some()));
        let (rows, total) = rows.zip(data["total"].as_u64()).ok_or_else(|| QUOTES.unexpected_response())?;
        scan.scanned += rows.len();
        scan.total = total as usize;
        // A row whose price moves between two pages can be on both.
        let new: Vec<Value> = rows
            .iter()
            .filter_map(&select)
            .filter(|row| scan.matches.iter().all(|earlier| earlier["symbol"] != row["symbol"]))
            .collect();
        scan.matches.extend(new);
        if scan.matches.len() >= enough || scan.scanned >= scan.total || rows.is_empty() {
            break;
        }
    }
    Ok(scan)
}

/// Returns the first `limit` stocks that pass `filter`, and says whether those are all that do.
pub fn stocks(fetcher: &JsonFetcher, filter: &ScreenFilter, limit: usize) -> Result<Value, Fault> {
    let boards = match filter.market.unwrap_or_default() {
        Region::Cn => "m:0 t:6,m:0 t:80,m:1 t:2,m:1 t:23,m:0 t:81 s:2048",
        Region::Hk => "m:128 t:3,m:128 t:4",
        Region::Us => "m:105,m:106,m:107",
    };
    let (field, descending) = match filter.sort.unwrap_or_default() {
        ScreenOrder::MarketCap => ("f20", "1"),
        ScreenOrder::Gainers => ("f3", "1"),
        ScreenOrder::Losers => ("f3", "0"),
        ScreenOrder::Amount => ("f6", "1"),
    };
    let select = |row: &Value| {
        let [price, pe, trailing_pe, cap, pb] =
            ["f2", "f9", "f115", "f20", "f23"].map(|field| nonzero(row[field].as_f64()));
        let symbol = eastmoney::symbol(row["f13"].as_u64()?, row["f12"].as_str()?)?;
        let pe = trailing_pe.or(pe);
        let is_match = within(Some(price?), filter.min_price, filter.max_price)
            && within(row["f3"].as_f64(), filter.min_change_pct, filter.max_change_pct)
            && within(pe, filter.max_pe.and(Some(0.0)), filter.max_pe)
            && within(pb, filter.max_pb.and(Some(0.0)), filter.max_pb)
            && within(cap, filter.min_market_cap, filter.max_market_cap);
        is_match.then(|| {
            json!({"symbol": symbol, "name": row["f14"], "price": price, "change_pct": row["f3"].as_f64(), "amount": row["f6"].as_f64(),
                "pe_ratio": pe, "pb_ratio": pb, "market_cap": cap, "currency": symbol.currency()})
        })
    };
    let query =
        [("fs", boards), ("fid", field), ("po", descending), ("fields", "f2,f3,f6,f9,f12,f13,f14,f20,f23,f115")];
    let ScannedPages { mut matches, scanned, total } = scan(fetcher, &query, limit, select)?;
    let complete = scanned >= total && matches.len() <= limit;
    matches.truncate(limit);
    Ok(json!({"stocks": matches, "scanned": scanned, "total": total, "complete": complete}))
}

/// Returns the convertible bonds that pass `filter`, sorted by `double_low` (the price plus the premium), lowest first.
/// `wanted` is the code or the name of a bond or of its stock. If it is empty, every bond that has a price matches.
pub fn bonds(fetcher: &JsonFetcher, wanted: &str, filter: &ScreenFilter, limit: usize) -> Result<Value, Fault> {
    let select = |row: &Value| {
        let [price, stock_price, conversion_price, value, call] =
            ["f2", "f229", "f235", "f236", "f240"].map(|field| nonzero(row[field].as_f64()));
        let premium = price.and(row["f237"].as_f64());
        let is_named = || {
            ["f12", "f232"].iter().any(|code| row[code] == wanted)
                || ["f14", "f234"].iter().any(|name| row[name].as_str().is_some_and(|name| name.contains(wanted)))
        };
        let is_match = if wanted.is_empty() { price.is_some() } else { is_named() }
            && within(price, filter.min_price, filter.max_price)
            && within(premium, None, filter.max_premium_pct);
        is_match.then(|| {
            json!({"symbol": row["f12"], "name": row["f14"], "price": price, "change_pct": row["f3"].as_f64(), "premium_pct": premium,
                "double_low": price.zip(premium).map(|(price, premium)| rounded(price + premium, 2)),
                "conversion_price": conversion_price, "conversion_value": value, "call_trigger_price": call,
                "stock_symbol": row["f232"], "stock_name": row["f234"], "stock_price": stock_price})
        })
    };
    let query = [
        ("fs", "b:MK0354"),
        ("fid", "f12"),
        ("po", "0"),
        ("fields", "f2,f3,f12,f14,f229,f232,f234,f235,f236,f237,f240"),
    ];
    let ScannedPages { mut matches, total, .. } = scan(fetcher, &query, usize::MAX, select)?;
    let double_low = |bond: &Value| bond["double_low"].as_f64().unwrap_or(f64::INFINITY);
    matches.sort_by(|a, b| double_low(a).total_cmp(&double_low(b)));
    Ok(json!({"bonds": matches[..limit.min(matches.len())], "matching": matches.len(), "total": total}))
}
