//! Quotes and price history for stocks and indexes. If one source fails, the next is tried.

use jineng_action::Fault;
use jineng_text::{ErrorCode, clip};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::fetcher::{JsonFetcher, SourceAttempt};
use crate::screen::Region;
use crate::sources::eastmoney::{self, HISTORY, ListedStock, QUOTES};
use crate::sources::tencent::{self, TENCENT};
use crate::sources::yahoo::{self, YAHOO};
use crate::stock::{Period, Quote};
use crate::symbol::{Market, Symbol};

/// An index's region, its name, its id at eastmoney, its ticker at Yahoo, and its market and code at Tencent.
type MainIndex = (Region, &'static str, &'static str, &'static str, Market, &'static str);

const INDEXES: [MainIndex; 7] = [
    (Region::Cn, "上证指数 SSE Composite", "1.000001", "000001.SS", Market::Shanghai, "000001"),
    (Region::Cn, "深证成指 SZSE Component", "0.399001", "399001.SZ", Market::Shenzhen, "399001"),
    (Region::Cn, "创业板指 ChiNext", "0.399006", "399006.SZ", Market::Shenzhen, "399006"),
    (Region::Hk, "恒生指数 Hang Seng", "100.HSI", "^HSI", Market::HongKong, "HSI"),
    (Region::Us, "道琼斯 Dow Jones", "100.DJIA", "^DJI", Market::UnitedStates, "DJI"),
    (Region::Us, "标普500 S&P 500", "100.SPX", "^GSPC", Market::UnitedStates, "INX"),
    (Region::Us, "纳斯达克 Nasdaq Composite", "100.NDX", "^IXIC", Market::UnitedStates, "IXIC"),
];

// Which source to try first.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PreferredSource {
    #[default]
    Auto,
    Eastmoney,
    Tencent,
    Yahoo,
}

impl PreferredSource {
    /// Asks the preferred source first, and the others if it fails.
    fn ask<T>(self, fetcher: &JsonFetcher, sources: &mut [SourceAttempt<'_, T>]) -> Result<T, Fault> {
        let name = match self {
            Self::Auto | Self::Eastmoney => QUOTES.name,
            Self::Tencent => TENCENT.name,
            Self::Yahoo => YAHOO.name,
        };
        sources.sort_by_key(|(service, _)| service.name != name);
        fetcher.first_available(sources)
    }
}

/// Returns the latest quote of the stock that has this code or name.
pub fn quote(fetcher: &JsonFetcher, written: &str, preference: PreferredSource) -> Result<Value, Fault> {
    let symbol = &resolve(fetcher, written)?;
    let sources: &mut [SourceAttempt<Quote>] = &mut [
        (&QUOTES, &|| eastmoney::quote(fetcher, symbol)),
        (&TENCENT, &|| tencent::quote(fetcher, symbol)),
        (&YAHOO, &|| yahoo::quote(fetcher, &yahoo::ticker(symbol))),
    ];
    Ok(preference.ask(fetcher, sources)?.into_json(symbol))
}

/// Returns the daily candles of the stock that has this code or name.
pub fn history(
    fetcher: &JsonFetcher,
    written: &str,
    period: Period,
    preference: PreferredSource,
) -> Result<Value, Fault> {
    let symbol = &resolve(fetcher, written)?;
    let history = preference.ask(
        fetcher,
        &mut [
            (&HISTORY, &|| eastmoney::history(fetcher, symbol, period)),
            (&tencent::HISTORY, &|| tencent::history(fetcher, symbol, period)),
            (&YAHOO, &|| yahoo::history(fetcher, &yahoo::ticker(symbol), period)),
        ],
    )?;
    if history.klines.is_empty() {
        return Err(Fault::new(
            ErrorCode::NoPrice,
            format!("`{symbol}` has not traded in that period"),
            "try a longer period",
        ));
    }
    Ok(json!({"symbol": symbol, "name": history.name, "currency": symbol.currency(), "klines": history.klines}))
}

/// Returns the main indexes of `region`, or of every region.
pub fn overview(fetcher: &JsonFetcher, region: Option<Region>) -> Result<Value, Fault> {
    let wanted = Vec::from_iter(INDEXES.iter().filter(|index| region.is_none_or(|region| region == index.0)));
    let one_by_one = |quote: &dyn Fn(&MainIndex) -> Result<Quote, Fault>| {
        // A source that does not know an index has failed, and the next one is tried.
        let ask = |index: &&MainIndex| {
            quote(index).map_err(|fault| if fault.is_fatal() { fault } else { Fault::failed(fault.message, "") })
        };
        wanted.iter().map(|index| Ok((index.2.into(), ask(index)?))).collect()
    };
    let ids = Vec::from_iter(wanted.iter().map(|index| index.2));
    let quotes = fetcher.first_available(&[
        (&QUOTES, &|| eastmoney::indexes(fetcher, &ids)),
        (&TENCENT, &|| {
            one_by_one(&|&(.., market, code)| tencent::quote(fetcher, &Symbol { market, code: code.into() }))
        }),
        (&YAHOO, &|| one_by_one(&|&(_, _, _, ticker, ..)| yahoo::quote(fetcher, ticker))),
    ])?;
    let indexes = wanted.iter().map(|(_, name, id, ..)| {
        let quote = quotes.iter().find(|(found, _)| found == id).map(|(_, quote)| quote);
        json!({"name": name, "price": quote.map(|quote| quote.price), "change": quote.and_then(|quote| quote.change),
            "change_pct": quote.and_then(|quote| quote.change_pct), "time": quote.and_then(|quote| quote.time)})
    });
    Ok(json!({"indexes": indexes.collect::<Value>()}))
}

/// Returns the symbol for a code or a name. Fails if a name matches several stocks, instead of guessing.
fn resolve(fetcher: &JsonFetcher, written: &str) -> Result<Symbol, Fault> {
    let name = written.trim();
    match Symbol::parse(name) {
        Err(_) if name.contains(char::is_alphabetic) => {}
        parsed => return parsed,
    }
    let mut found = eastmoney::search(fetcher, name)?;
    if found.iter().any(|listing| listing.name == name) {
        found.retain(|listing| listing.name == name);
    }
    let describe = |listing: &ListedStock| format!("{} {}", listing.name, listing.symbol);
    match &found[..] {
        [only] => Ok(only.symbol.clone()),
        [] => Err(crate::stock::unknown_stock("eastmoney", &clip(name, 40))),
        several => Err(Fault::new(
            ErrorCode::AmbiguousSymbol,
            format!("`{}` may be {}", clip(name, 40), Vec::from_iter(several.iter().take(8).map(describe)).join(", ")),
            "give the code of the one that you mean",
        )),
    }
}
