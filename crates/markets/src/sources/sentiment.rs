//! The Crypto Fear & Greed Index of alternative.me, which has one value a day for the whole market.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use jineng_action::Fault;
use jineng_text::clip;
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::service::DataService;

/// The host of the index.
pub const FEAR_GREED: DataService = DataService {
    endpoint: "fear_greed",
    name: "alternative.me",
    min_interval: Duration::from_millis(1000),
    cache_time: Duration::from_secs(600),
};

/// Returns the index of the last `days` days, newest first. `stale` is true if the newest is older than yesterday.
pub fn index(fetcher: &JsonFetcher, days: u16) -> Result<Value, Fault> {
    fetcher.get(&FEAR_GREED, "/fng/", &[("limit", &days.to_string())], |response| {
        let answer: Value = FEAR_GREED.parse(response)?;
        if let Some(error) = answer["metadata"]["error"].as_str() {
            return Err(Fault::failed(format!("alternative.me refused the request: {}", clip(error, 200)), ""));
        }
        let day = |row: &Value| {
            let time = Timestamp::from_second(row["timestamp"].as_str()?.parse().ok()?).ok()?;
            let value = row["value"].as_str()?.parse::<u8>().ok().filter(|value| *value <= 100)?;
            let date = time.to_zoned_datetime(TimeZone::UTC).date();
            Some((
                time,
                json!({"date": date, "value": value, "label": clip(row["value_classification"].as_str()?, 30)}),
            ))
        };
        let days = answer["data"].as_array().and_then(|rows| rows.iter().map(day).collect::<Option<Vec<_>>>());
        let mut days = days.filter(|days| !days.is_empty()).ok_or_else(|| FEAR_GREED.unexpected_response())?;
        days.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        let is_stale = Timestamp::now().as_second() - days[0].0.as_second() > 2 * 86_400;
        Ok(json!({"stale": is_stale, "days": Vec::from_iter(days.into_iter().map(|(_, day)| day))}))
    })
}
