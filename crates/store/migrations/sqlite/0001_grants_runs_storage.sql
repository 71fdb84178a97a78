CREATE TABLE grants (
    skill      TEXT NOT NULL,
    origin     TEXT NOT NULL,
    permission TEXT NOT NULL,
    granted_at BIGINT NOT NULL,
    PRIMARY KEY (skill, origin, permission)
);

CREATE TABLE runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    skill      TEXT NOT NULL,
    origin     TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX runs_by_skill ON runs (skill, id);
CREATE INDEX runs_by_time ON runs (started_at);

CREATE TABLE storage (
    skill  TEXT NOT NULL,
    origin TEXT NOT NULL,
    key    TEXT NOT NULL,
    value  TEXT NOT NULL,
    bytes  BIGINT NOT NULL,
    PRIMARY KEY (skill, origin, key)
);
