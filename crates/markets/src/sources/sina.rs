//! The main contract of a Chinese commodity future, from Sina. A response is one line of GBK text.

use std::time::Duration;

use jineng_action::Fault;

use crate::fetcher::JsonFetcher;
use crate::futures::contract::FuturesContract;
use crate::service::DataService;
use crate::stock::nonzero;

/// Sina's host for quotes. It answers only requests that name Sina as their referrer.
pub const SINA: DataService = DataService {
    endpoint: "sina",
    name: "sina",
    min_interval: Duration::from_millis(250),
    cache_time: Duration::from_secs(5),
};

/// Returns Sina's continuous contract of a product, which follows the main contract.
pub(crate) fn main_contract(fetcher: &JsonFetcher, product: &str) -> Result<FuturesContract, Fault> {
    let code = format!("{}0", product.to_ascii_uppercase());
    fetcher.get(&SINA, &format!("/list=nf_{code}"), &[], |response| {
        response.success(SINA.name)?;
        let line = encoding_rs::GBK.decode(&response.body).0;
        let cells: Vec<&str> = line.split('"').nth(1).unwrap_or_default().split(',').collect();
        // Financial futures have another layout, which starts with a number.
        if cells.len() < 18 || cells[0].parse::<f64>().is_ok() {
            return Err(Fault::failed(format!("sina has no commodity future `{product}`"), ""));
        }
        let number = |at: usize| cells[at].parse::<f64>().ok();
        let time = jiff::civil::DateTime::strptime("%Y-%m-%d %H%M%S", format!("{} {}", cells[17], cells[1]));
        Ok(FuturesContract {
            code: code.clone(),
            name: cells[0].into(),
            price: nonzero(number(8)),
            previous_settlement: nonzero(number(10)),
            open_interest: number(13),
            volume: number(14),
            time: time.ok().and_then(|time| jiff::tz::offset(8).to_timestamp(time).ok()),
            market: 0,
        })
    })
}
