CREATE TABLE IF NOT EXISTS signing_key (
    id  INTEGER PRIMARY KEY,
    key BLOB NOT NULL
);
INSERT OR IGNORE INTO signing_key VALUES (1, randomblob(64));

CREATE TABLE IF NOT EXISTS users (
    id    TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    role  TEXT NOT NULL,
    hash  BLOB NOT NULL
);

CREATE TABLE IF NOT EXISTS nights (
    id      TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    notes   TEXT NOT NULL,
    details TEXT,
    hours   INTEGER
);
CREATE INDEX IF NOT EXISTS nights_by_user ON nights (user_id);

CREATE TABLE IF NOT EXISTS events (
    night_id TEXT NOT NULL REFERENCES nights ON DELETE CASCADE,
    kind     TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_night ON events (night_id);

CREATE TABLE IF NOT EXISTS files (
    id      TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name    TEXT NOT NULL,
    size    INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS invites (
    code    TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE
);
