//! When a schedule runs.

use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, civil};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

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
    /// The same with its zone named, so that every replica reads it alike; and its first time.
    pub(super) fn settle(mut self, now: Timestamp) -> Result<(Self, Timestamp), Error> {
        let system = TimeZone::system();
        if self.every.is_none() && self.tz.is_none() {
            let unnamed =
                || Error::invalid("this machine's time zone has no name", "give one, such as `--tz Asia/Shanghai`");
            let is_utc = system.to_offset(now).is_zero();
            self.tz = Some(system.iana_name().or(is_utc.then_some("UTC")).ok_or_else(unnamed)?.into());
        }
        let first = self
            .next(now, now)?
            .ok_or_else(|| Error::invalid(format!("`{self}` names no time in the future"), "check the date"))?;
        Ok((self, first))
    }

    /// The time to use instead of `next`, if that was set by a clock that has been put back since. It takes two times
    /// that would be passed over, so that a daily run is not repeated when the clock goes back an hour.
    pub(super) fn sooner_than(&self, next: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let first = self.next(now, now).ok()??;
        (self.next(first, first).ok()?? < next).then_some(first)
    }

    /// The first time after `now`. An interval keeps in step with the time that was last `due`.
    pub(super) fn next(&self, due: Timestamp, now: Timestamp) -> Result<Option<Timestamp>, Error> {
        let unknown = |_| {
            Error::invalid(
                format!("`{}` is no time zone", self.tz.as_deref().unwrap_or_default()),
                "use a name such as Asia/Shanghai",
            )
        };
        let zone = TimeZone::get(self.tz.as_deref().unwrap_or("UTC")).map_err(unknown)?;
        match (&self.cron, &self.every, &self.at) {
            (Some(cron), None, None) => {
                let hint = "write minute, hour, day, month and weekday, as in `0 8 * * 1-5`";
                let cron = croner::Cron::from_str(cron)
                    .map_err(|error| Error::invalid(format!("`{cron}` is no cron expression: {error}"), hint))?;
                let from = Timestamp::from_second(now.as_second()).unwrap_or(now).to_zoned_datetime(zone);
                Ok(cron.find_next_occurrence(&from, false).ok().map(|next| next.timestamp()))
            }
            (None, Some(every), None) => {
                let step =
                    every.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())).ok();
                let step = step.filter(|step| *step >= SignedDuration::from_secs(1));
                let step = step
                    .ok_or_else(|| {
                        Error::invalid(
                            format!("`{every}` is no interval"),
                            "give at least a second, as in 30s, 10m, 2h or 1d",
                        )
                    })?
                    .as_millis() as i64;
                let steps = (now.as_millisecond() - due.as_millisecond()).max(0) / step + 1;
                Ok(Timestamp::from_millisecond(due.as_millisecond().saturating_add(step.saturating_mul(steps))).ok())
            }
            (None, None, Some(at)) => {
                let local = || {
                    Some(
                        at.replace('/', "-")
                            .parse::<civil::DateTime>()
                            .ok()?
                            .to_zoned_datetime(zone.clone())
                            .ok()?
                            .timestamp(),
                    )
                };
                let time = at.parse::<Timestamp>().ok().or_else(local);
                let time = time.ok_or_else(|| {
                    Error::invalid(
                        format!("`{at}` is no time"),
                        "write it as 2027-01-31 08:00, with a zone or an offset if need be",
                    )
                })?;
                Ok(Some(time).filter(|time| time.as_millisecond() > now.as_millisecond()))
            }
            _ => Err(Error::invalid("a schedule needs exactly one of `cron`, `every` and `at`", "give one")),
        }
    }
}

impl std::fmt::Display for When {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [("cron ", &self.cron), ("every ", &self.every), ("at ", &self.at), ("", &self.tz)];
        f.write_str(
            &Vec::from_iter(parts.into_iter().filter_map(|(lead, text)| Some(format!("{lead}{}", text.as_ref()?))))
                .join(" "),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(when: serde_json::Value, from: &str) -> Vec<String> {
        let (when, from): (When, Timestamp) = (serde_json::from_value(when).unwrap(), from.parse().unwrap());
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
