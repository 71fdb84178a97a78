//! `usage`: how much each skill is used, and what was asked for in vain.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use jineng_store::Uses;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, Session};

/// The catalog is ordered by the uses of this long.
const RECENT: SignedDuration = SignedDuration::from_hours(90 * 24);

/// How the library is used.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Usage {
    /// Every skill, the most used first.
    pub skills: Vec<SkillUsage>,
    /// The caller's own requests for which no skill was found, newest first.
    pub unmatched: Vec<Unmatched>,
}

/// How one skill is used.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SkillUsage {
    /// As written.
    pub name: String,
    /// How often it was loaded in the time that was asked for.
    pub uses: u64,
    /// Its last load at any time, or null if it was never used.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_used: Option<Timestamp>,
    /// It comes with jineng.
    pub built_in: bool,
}

/// A request for which no skill was found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Unmatched {
    /// Without its secrets.
    pub query: String,
    /// When it was last asked.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub asked_at: Timestamp,
}

impl Session {
    /// The use of the skills that this session sees. `since` is a time or a length of time, such as `30d`.
    pub fn usage(&self, since: Option<&str>) -> Result<Usage, Error> {
        let since = since.map_or(Ok(Timestamp::UNIX_EPOCH), start_of)?;
        let runtime = &self.runtime;
        runtime.memory().store_deferred(runtime)?;
        let read =
            async |store: &jineng_store::Store| Ok((store.uses(since).await?, store.requests(&self.asker).await?));
        let (uses, requests) = runtime.equipment().database.read(read)?;
        let mut skills = Vec::from_iter(self.snapshot().active().iter().map(|entry| SkillUsage {
            name: entry.skill.name.clone(),
            uses: uses.get(&entry.key).map_or(0, |uses| uses.count),
            last_used: uses.get(&entry.key).map(|uses| uses.last_at),
            built_in: runtime.is_built_in(entry),
        }));
        skills.sort_by_cached_key(|skill| (Reverse((skill.uses, skill.last_used)), skill.name.to_lowercase()));
        let unmatched = requests.into_iter().filter(|request| request.skill.is_empty() && request.asked_at >= since);
        let unmatched =
            unmatched.map(|request| Unmatched { query: request.text, asked_at: request.asked_at }).collect();
        Ok(Usage { skills, unmatched })
    }

    /// By key. A catalog is still worth having if the database cannot say.
    pub(crate) fn recent_uses(&self) -> HashMap<String, Uses> {
        let since = Timestamp::now() - RECENT;
        self.runtime.equipment().database.read(async |store| store.uses(since).await).unwrap_or_default()
    }
}

/// The time that `30d`, `2 weeks` or `2026-11-01` stands for.
fn start_of(written: &str) -> Result<Timestamp, Error> {
    let now = Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system());
    let ago = || Some(now.checked_sub(written.parse::<jiff::Span>().ok()?.abs()).ok()?.timestamp());
    let day = || {
        Some(
            written.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp(),
        )
    };
    written.parse().ok().or_else(ago).or_else(day).ok_or_else(|| {
        let message = format!("`{}` is neither a length of time nor a date", jineng_text::clip(written, 40));
        Error::invalid(message, "write it as 12h, 30d, 2w or 2026-11-01")
    })
}
