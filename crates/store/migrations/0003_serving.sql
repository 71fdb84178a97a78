-- In SQLite's types; `Dialect::sql` gives PostgreSQL its own. Times are Unix milliseconds.

-- 0 for a run that succeeded, 1 for one that failed, and 2 for one that has not ended.
ALTER TABLE runs ADD COLUMN standing BIGINT NOT NULL DEFAULT 2;
UPDATE runs SET standing = CASE WHEN record LIKE '%,"ok":true,"started_at":%' THEN 0 ELSE 1 END;
CREATE INDEX runs_by_standing ON runs (skill, origin, standing, id);

ALTER TABLE schedules ADD COLUMN paused BIGINT NOT NULL DEFAULT 0;
-- 1 if somebody has asked for a run now, and no server has claimed it yet.
ALTER TABLE schedules ADD COLUMN requested BIGINT NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN claimed_at BIGINT;

ALTER TABLE agents ADD COLUMN instructions TEXT NOT NULL DEFAULT '';
