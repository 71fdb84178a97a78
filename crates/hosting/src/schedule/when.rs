//! When a schedule runs.

use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, civil};
use jineng_core::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Exactly one of `cron`, `every` and `at`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct When {
    /// Such as `0 8 * * *` for each day at 8:00. A sixth field in front is the second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    /// Such as `10m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<String>,
    /// One time, such as `2027-01-31 08:00`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Such as `Asia/Shanghai`. By default, this machine's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tz: Option<String>,
}

impl When {
    /// Returns the first time after `now`. It also fills in this machine's time zone if none is named, so that every
    /// replica reads the schedule in the same way.
    pub(super) fn first_time(&mut self, now: Timestamp) -> Result<Timestamp, Error> {
        let system = TimeZone::system();
        if self.every.is_none() && self.tz.is_none() {
            let unnamed =
                || Error::invalid("this machine's time zone has no name", "give one, such as `--tz Asia/Shanghai`");
            let is_utc = system.to_offset(now).is_zero();
            self.tz = Some(system.iana_name().or(is_utc.then_some("UTC")).ok_or_else(unnamed)?.into());
        }
        let first = self.next(now, now)?;
        first.ok_or_else(|| Error::invalid(format!("`{self}` names no time in the future"), "check the date"))
    }

    /// Returns an earlier time to use instead of `next`, if the clock has been set back since `next` was chosen. This
    /// happens only if at least two times would be skipped, so that a daily run is not repeated after a change of an hour.
    pub(super) fn sooner_than(&self, next: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let first = self.next(now, now).ok()??;
        (self.next(first, first).ok()?? < next).then_some(first)
    }

    /// Returns the first time after `now`, if there is one. An interval is counted from the time that was last `due`.
    pub(super) fn next(&self, due: Timestamp, now: Timestamp) -> Result<Option<Timestamp>, Error> {
        let name = self.tz.as_deref().unwrap_or("UTC");
        let zone = TimeZone::get(name)
            .map_err(|_| Error::invalid(format!("`{name}` is not a time zone"), "use a name such as Asia/Shanghai"))?;
        match (&self.cron, &self.every, &self.at) {
            (Some(cron), None, None) => next_by_cron(cron, zone, now),
            (None, Some(every), None) => next_by_interval(every, due, now),
            (None, None, Some(at)) => {
                Ok(Some(parse_time(at, zone)?).filter(|time| time.as_millisecond() > now.as_millisecond()))
            }
            _ => Err(Error::invalid("a schedule needs exactly one of `cron`, `every` and `at`", "give one")),
        }
    }
}

fn next_by_cron(cron: &str, zone: TimeZone, now: Timestamp) -> Result<Option<Timestamp>, Error> {
    let hint = "write minute, hour, day, month and weekday, as in `0 8 * * 1-5`";
    let cron = croner::Cron::from_str(cron)
        .map_err(|error| Error::invalid(format!("`{cron}` is not a cron expression: {error}"), hint))?;
    let from = Timestamp::from_second(now.as_second()).unwrap_or(now).to_zoned_datetime(zone);
    Ok(cron.find_next_occurrence(&from, false).ok().map(|next| next.timestamp()))
}

fn next_by_interval(every: &str, due: Timestamp, now: Timestamp) -> Result<Option<Timestamp>, Error> {
    let interval = every.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let interval = interval.ok().filter(|interval| *interval >= SignedDuration::from_secs(1)).ok_or_else(|| {
        Error::invalid(format!("`{every}` is not an interval"), "give at least a second, as in 30s, 10m, 2h or 1d")
    })?;
    let step = interval.as_millis() as i64;
    let steps = (now.as_millisecond() - due.as_millisecond()).max(0) / step + 1;
    Ok(Timestamp::from_millisecond(due.as_millisecond().saturating_add(step.saturating_mul(steps))).ok())
}

/// Parses a time with an offset, or else a local time in `zone`.
fn parse_time(text: &str, zone: TimeZone) -> Result<Timestamp, Error> {
    let as_local = || {
        let local = text.replace('/', "-").parse::<civil::DateTime>().ok()?;
        Some(local.to_zoned_datetime(zone).ok()?.timestamp())
    };
    text.parse().ok().or_else(as_local).ok_or_else(|| {
        let hint = "write it as 2027-01-31 08:00, with a zone or an offset if need be";
        Error::invalid(format!("`{text}` is not a time"), hint)
    })
}

impl std::fmt::Display for When {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [("cron ", &self.cron), ("every ", &self.every), ("at ", &self.at), ("", &self.tz)];
        let given = parts.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text.as_ref()?)));
        f.write_str(&Vec::from_iter(given).join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(when: serde_json::Value, from: &str) -> Vec<String> {
        let when: When = serde_json::from_value(when).unwrap();
        let from: Timestamp = from.parse().unwrap();
        std::iter::successors(Some(from), |&last| when.next(last, last).unwrap())
            .skip(1)
            .take(2)
            .map(|time| time.to_string())
            .collect()
    }

    #[test]
    fn a_daily_time_comes_once_on_both_days_when_the_clocks_change() {
        let daily = |cron: &str| serde_json::json!({"cron": cron, "tz": "America/New_York"});
        assert_eq!(times(daily("30 2 * * *"), "2027-03-14T00:00Z"), ["2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"]);
        assert_eq!(times(daily("30 1 * * *"), "2027-11-07T00:00Z"), ["2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"]);
    }

    #[test]
    fn a_clock_that_is_put_back_stalls_no_frequent_schedule_and_repeats_no_daily_one() {
        let time = |text: &str| format!("2027-01-{text}Z").parse::<Timestamp>().unwrap();
        let cron = |cron: &str| When { cron: Some(cron.into()), ..When::default() };
        assert_eq!(cron("*/5 * * * *").sooner_than(time("01T08:35"), time("01T07:31")), Some(time("01T07:35")));
        assert_eq!(cron("0 8 * * *").sooner_than(time("02T08:00"), time("01T07:31")), None);
    }

    #[test]
    fn one_time_comes_once_and_an_interval_passes_over_what_was_missed() {
        assert_eq!(
            times(serde_json::json!({"at": "2027-01-31 08:00", "tz": "Asia/Shanghai"}), "2027-01-01T00:00Z"),
            ["2027-01-31T00:00:00Z"]
        );
        let [due, now, next] =
            ["00:00", "00:35", "00:40"].map(|time| format!("2027-01-01T{time}Z").parse::<Timestamp>().unwrap());
        assert_eq!(When { every: Some("10m".into()), ..When::default() }.next(due, now), Ok(Some(next)));
    }
}
