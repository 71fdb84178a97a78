-- In SQLite's types; `Dialect::sql` gives PostgreSQL its own. Times are Unix milliseconds.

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

CREATE TABLE uploads (
    skill    TEXT PRIMARY KEY,
    origin   TEXT NOT NULL,
    revision BIGINT NOT NULL
);

CREATE TABLE revisions (
    skill                    TEXT NOT NULL,
    revision                 BIGINT NOT NULL,
    name                     TEXT NOT NULL,
    description              TEXT NOT NULL,
    version                  TEXT,
    display_name             TEXT,
    category                 TEXT,
    argument_hint            TEXT,
    disable_model_invocation BIGINT NOT NULL,
    user_invocable           BIGINT NOT NULL,
    metadata                 TEXT NOT NULL,
    digest                   TEXT NOT NULL,
    uploaded_at              BIGINT NOT NULL,
    archive                  BLOB NOT NULL,
    PRIMARY KEY (skill, revision)
);
CREATE INDEX revisions_by_digest ON revisions (digest);

CREATE TABLE agents (
    name   TEXT PRIMARY KEY,
    skills TEXT NOT NULL
);

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    scope      TEXT NOT NULL,
    agent      TEXT,
    created_at BIGINT NOT NULL
);

-- It grows with each change to uploads, agents or tokens.
CREATE TABLE generation (number BIGINT NOT NULL);
INSERT INTO generation VALUES (0);

CREATE TABLE schedules (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    plan        TEXT NOT NULL,
    next_at     BIGINT,
    lease       TEXT NOT NULL DEFAULT '',
    lease_until BIGINT NOT NULL DEFAULT 0,
    last_at     BIGINT,
    last_error  TEXT
);

CREATE TABLE servers (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);
