-- A session that is read afresh gets a new id, so that the index can tell its old events from it.
CREATE TABLE sessions (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT    NOT NULL UNIQUE,
    revision INTEGER NOT NULL, -- Rises with each batch, so that two writers cannot both add one.
    place    INTEGER,
    parent   TEXT,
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

CREATE TABLE notes (
    key   TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;

CREATE INDEX blocks_by_line ON blocks (session, first_line, first_event);
CREATE INDEX blocks_by_text ON blocks (text);
CREATE INDEX files_by_place ON files (place, session);
