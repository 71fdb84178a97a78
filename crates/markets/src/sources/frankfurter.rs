//! Exchange rates from Frankfurter, which serves the reference rates that the European Central Bank sets each working day.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jineng_action::Fault;
use jineng_text::{ErrorCode, clip};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// Frankfurter's host.
pub const FRANKFURTER: DataService = DataService {
    endpoint: "frankfurter",
    name: "frankfurter (ECB reference rates)",
    min_interval: Duration::from_millis(250),
    cache_time: Duration::from_secs(600),
};

type RateTable = BTreeMap<String, f64>;

/// Returns how much of the currency `to` one unit of `from` is worth.
pub fn rate(fetcher: &JsonFetcher, from: &str, to: &str) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct LatestRates {
        date: Date,
        rates: RateTable,
    }
    let [from, to] = [currency(from)?, currency(to)?];
    let latest: LatestRates = ask(fetcher, "latest", &from, &to)?;
    let rate = latest.rates.get(&to).ok_or_else(|| FRANKFURTER.unexpected_response())?;
    Ok(json!({"from_currency": from, "to_currency": to, "rate": rate, "date": latest.date}))
}

/// Returns the rates of the last `days` days, oldest first.
pub fn history(fetcher: &JsonFetcher, from: &str, to: &str, days: u32) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct DailyRates {
        rates: BTreeMap<Date, RateTable>,
    }
    let [from, to] = [currency(from)?, currency(to)?];
    let start = (Timestamp::now() - Duration::from_secs(86_400) * days).to_zoned_datetime(TimeZone::UTC).date();
    let series: DailyRates = ask(fetcher, &format!("{start}.."), &from, &to)?;
    let rates = series
        .rates
        .iter()
        .map(|(date, rates)| Some(json!({"date": date, "rate": rates.get(&to)?})))
        .collect::<Option<Vec<_>>>();
    let rates = rates.filter(|rates| !rates.is_empty()).ok_or_else(|| FRANKFURTER.unexpected_response())?;
    Ok(json!({"from_currency": from, "to_currency": to, "rates": rates}))
}

fn ask<T: DeserializeOwned>(fetcher: &JsonFetcher, dates: &str, from: &str, to: &str) -> Result<T, Fault> {
    fetcher.get(&FRANKFURTER, &format!("/v1/{dates}"), &[("base", from), ("symbols", to)], |response| {
        match response.status.as_u16() {
            404 | 422 => Err(Fault::new(
                ErrorCode::UnknownSymbol,
                format!("there is no rate from {from} to {to}"),
                "about 30 major currencies have one",
            )),
            _ => FRANKFURTER.parse(response),
        }
    })
}

fn currency(written: &str) -> Result<String, Fault> {
    let code = Some(written.trim().to_ascii_uppercase().replace("RMB", "CNY"));
    code.filter(|code| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase())).ok_or_else(|| {
        Fault::invalid(
            format!("`{}` is not a currency", clip(written, 20)),
            "give `from_currency` and `to_currency` as codes such as USD and CNY",
        )
    })
}
