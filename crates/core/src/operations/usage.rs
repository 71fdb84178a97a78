//! `usage`: how often each skill is used, and the requests for which no skill was found.

use std::cmp::Reverse;

use jiff::Timestamp;
use jineng_store::Store;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, ReadSession};

/// How the library is used.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Usage")]
pub struct UsageReport {
    /// Every skill, the most used first.
    pub skills: Vec<SkillUsage>,
    /// The caller's own requests for which no skill was found, newest first.
    pub unmatched: Vec<Unmatched>,
}

/// How one skill is used.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SkillUsage {
    /// The skill's name, as its author wrote it.
    pub name: String,
    /// How often it was loaded in the period that was asked for.
    pub uses: u64,
    /// When it was last loaded, even before that period. It is null if the skill was never used.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_used: Option<Timestamp>,
    /// Whether it comes with jineng.
    pub built_in: bool,
}

/// A request for which no skill was found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unmatched {
    /// The request, with its secrets removed.
    pub query: String,
    /// When it was last asked.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub asked_at: Timestamp,
}

impl ReadSession {
    /// Reports the use of the skills that this session sees. `since` is a date, or a length of time such as `30d`.
    pub fn usage(&self, since: Option<&str>) -> Result<UsageReport, Error> {
        let since = since.map_or(Ok(Timestamp::UNIX_EPOCH), parse_past_time)?;
        self.library.lessons().flush()?;
        let read = async |store: &Store| Ok((store.uses(since).await?, store.requests(self.requester()).await?));
        let (uses, requests) = self.library.database().read(read)?;
        let mut skills = Vec::from_iter(self.snapshot().active().iter().map(|entry| SkillUsage {
            name: entry.skill.name.clone(),
            uses: uses.get(&entry.key).map_or(0, |uses| uses.count),
            last_used: uses.get(&entry.key).map(|uses| uses.last_at),
            built_in: self.library.is_built_in(entry),
        }));
        skills.sort_by_cached_key(|skill| (Reverse((skill.uses, skill.last_used)), skill.name.to_lowercase()));
        let unmatched = requests
            .into_iter()
            .filter(|request| request.skill.is_empty() && request.asked_at >= since)
            .map(|request| Unmatched { query: request.text, asked_at: request.asked_at })
            .collect();
        Ok(UsageReport { skills, unmatched })
    }
}

/// Returns the time that `30d`, `2 weeks` or `2026-11-01` stands for.
pub fn parse_past_time(text: &str) -> Result<Timestamp, Error> {
    let now = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let as_span = || Some(now.checked_sub(text.parse::<jiff::Span>().ok()?.abs()).ok()?.timestamp());
    let as_date = || {
        let local = text.parse::<jiff::civil::DateTime>().ok()?;
        Some(local.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    text.parse().ok().or_else(as_span).or_else(as_date).ok_or_else(|| {
        let message = format!("`{}` is neither a length of time nor a date", jineng_text::clip(text, 40));
        Error::invalid(message, "write it as 12h, 30d, 2w or 2026-11-01")
    })
}
