-- A session that is read afresh gets a new id, so that the index can tell its old events from it.
CREATE TABLE sessions (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT    NOT NULL UNIQUE,
    revision INTEGER NOT NULL, -- Rises with each batch, so that two writers cannot both add one.
    place    INTEGER,
    parent   TEXT,
    updated  INTEGER,
    summary  BLOB    NOT NULL  -- Its source, outline, branch and extent. As columns they load four times slower.
) STRICT;

CREATE TABLE readings (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    name    TEXT NOT NULL, -- A second copy, for recovery.
    reading TEXT NOT NULL, -- JSON.
    cursor  BLOB NOT NULL
) STRICT;

-- The digest's state after the first so many events. Only long sessions have one.
CREATE TABLE folds (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    events  INTEGER NOT NULL,
    bytes   INTEGER NOT NULL,
    fold    BLOB    NOT NULL
) STRICT;

-- The texts of a block, known by their hash, so that a fork shares its parent's.
CREATE TABLE texts (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    text BLOB NOT NULL
) STRICT;

CREATE TABLE blocks (
    session       INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first_event   INTEGER NOT NULL,
    first_message INTEGER NOT NULL,
    first_line    INTEGER NOT NULL,
    text          INTEGER NOT NULL,
    entries       BLOB    NOT NULL,
    PRIMARY KEY (session, first_event)
) STRICT;

CREATE TABLE places (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    place TEXT NOT NULL UNIQUE -- JSON.
) STRICT;

CREATE TABLE files (
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path     TEXT    NOT NULL,
    place    INTEGER,
    relative TEXT,
    PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;

-- What the index has to take in, in order. A row with no events stands for the session's removal.
CREATE TABLE backlog (
    sequence    INTEGER PRIMARY KEY AUTOINCREMENT,
    nonce       INTEGER NOT NULL DEFAULT (random()), -- Ties an index to this very history.
    session     INTEGER NOT NULL,
    first_event INTEGER NOT NULL,
    end_event   INTEGER NOT NULL,
    bytes       INTEGER NOT NULL
) STRICT;

CREATE TABLE forgotten (
    name TEXT PRIMARY KEY,
    time INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- An error, known by its hash, at the line of a command that failed and of the one that then passed.
CREATE TABLE fixes (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    cause   INTEGER NOT NULL,
    failed  INTEGER NOT NULL,
    passed  INTEGER NOT NULL,
    PRIMARY KEY (session, cause)
) STRICT, WITHOUT ROWID;

-- Sentences that the user says are no rules, known by a hash of their words.
CREATE TABLE dismissed (
    name   TEXT    NOT NULL,
    line   INTEGER NOT NULL,
    words  INTEGER NOT NULL,
    origin TEXT, -- Shared with the session's forks.
    time   INTEGER NOT NULL,
    PRIMARY KEY (name, line, words)
) STRICT, WITHOUT ROWID;

-- When a hook last saw a session start or end.
CREATE TABLE sightings (
    name    TEXT PRIMARY KEY,
    path    TEXT    NOT NULL,
    time    INTEGER NOT NULL,
    is_open INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What hooks have put before a session's model, by hash.
CREATE TABLE told (
    name TEXT    NOT NULL,
    key  INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (name, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE notes (
    key   TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;

CREATE INDEX blocks_by_line ON blocks (session, first_line, first_event);
CREATE INDEX blocks_by_text ON blocks (text);
CREATE INDEX files_by_place ON files (place, session);
CREATE INDEX fixes_by_cause ON fixes (cause);
CREATE INDEX sessions_by_place ON sessions (place, parent, updated);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent NOT NULL;
CREATE INDEX sightings_by_time ON sightings (time);
