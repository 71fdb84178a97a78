-- In SQLite's types; `Dialect::sql` gives PostgreSQL its own. Times are Unix milliseconds.

-- Loads of skills, added up by the hour. `conversation` is empty unless the same loads may be reported twice.
CREATE TABLE uses (
    skill        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    hour         BIGINT NOT NULL,
    loads        BIGINT NOT NULL,
    last_at      BIGINT NOT NULL,
    PRIMARY KEY (skill, conversation, hour)
);
CREATE INDEX uses_by_time ON uses (last_at);

-- Requests, each with the skill that it led to. `skill` is empty if none was found, and `asker` if it was taught for all.
CREATE TABLE requests (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    asker    TEXT NOT NULL,
    skill    TEXT NOT NULL,
    text     TEXT NOT NULL,
    weak     BIGINT NOT NULL,
    asked_at BIGINT NOT NULL,
    UNIQUE (asker, skill, text)
);

-- What a client's hook remembers between the events of one conversation.
CREATE TABLE conversations (
    id      TEXT PRIMARY KEY,
    state   TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE INDEX conversations_by_time ON conversations (seen_at);
