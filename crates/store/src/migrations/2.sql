-- Events have new kinds, which a reader of format 1 would take for damage.

-- The catalog: the folders of the agents' stores and the transcripts in them, as they were last seen.
-- It holds no text, and a sweep makes it again. Its ids are hashes of paths, so they need no store to be
-- known, and a range of them is a random sample.
CREATE TABLE folders (
    id          INTEGER PRIMARY KEY,
    parent      INTEGER REFERENCES folders ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    root        INTEGER NOT NULL,
    path        BLOB    NOT NULL, -- A database of many sessions counts as a folder.
    label       TEXT,             -- Whose sessions it is for, if its agent tells.
    fingerprint INTEGER,          -- Of its state when it was listed. Null if it must be listed again.
    modified    INTEGER NOT NULL,
    is_vacant   INTEGER NOT NULL  -- It is for transcripts, and holds none.
) STRICT;

CREATE TABLE transcripts (
    id       INTEGER PRIMARY KEY,
    folder   INTEGER NOT NULL REFERENCES folders ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    root     INTEGER NOT NULL,
    name     TEXT    NOT NULL,
    path     BLOB    NOT NULL,
    size     INTEGER NOT NULL,
    inode    INTEGER NOT NULL,
    changed  INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    is_draft INTEGER NOT NULL,
    details  BLOB    NOT NULL, -- What its database says of it.
    change   INTEGER,          -- Rises with each change to any transcript. Null if there is nothing to archive.
    cwd      INTEGER           -- A hash of the folder that it began in, or 0 for none. Null until its header is read.
) STRICT;

-- The keys under which a project finds its checkouts, and the folders that unarchived transcripts began in.
CREATE TABLE checkout_keys (
    key   INTEGER NOT NULL,
    place INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    PRIMARY KEY (key, place)
) STRICT, WITHOUT ROWID;

CREATE TABLE cwd_keys (
    key INTEGER NOT NULL,
    cwd INTEGER NOT NULL,
    PRIMARY KEY (key, cwd)
) STRICT, WITHOUT ROWID;

-- Transcripts that were left unarchived, as they were then. The context is a hash of all that decided it.
CREATE TABLE skipped (
    name    TEXT    NOT NULL,
    context INTEGER NOT NULL,
    inode   INTEGER NOT NULL,
    size    INTEGER NOT NULL,
    PRIMARY KEY (name, context)
) STRICT, WITHOUT ROWID;

-- The changes to other projects' transcripts that have been searched for mentions of a project.
CREATE TABLE watermarks (
    context INTEGER PRIMARY KEY,
    low     INTEGER NOT NULL,
    high    INTEGER NOT NULL
) STRICT;

CREATE INDEX checkout_keys_by_place ON checkout_keys (place);
CREATE INDEX cwd_keys_by_cwd ON cwd_keys (cwd);
CREATE INDEX folders_by_label ON folders (label) WHERE label NOT NULL;
CREATE INDEX folders_by_parent ON folders (parent);
CREATE INDEX folders_by_time ON folders (root, modified);
CREATE INDEX folders_unlisted ON folders (fingerprint) WHERE fingerprint IS NULL;
CREATE INDEX folders_vacant ON folders (modified) WHERE is_vacant;
CREATE INDEX forgotten_by_id ON forgotten (substr(name, instr(name, ':') + 1) COLLATE NOCASE);
CREATE INDEX sessions_by_id ON sessions (substr(name, instr(name, ':') + 1) COLLATE NOCASE);
CREATE INDEX transcripts_by_change ON transcripts (change) WHERE change NOT NULL;
CREATE INDEX transcripts_by_cwd ON transcripts (cwd, modified) WHERE change NOT NULL;
CREATE INDEX transcripts_by_folder ON transcripts (folder);
CREATE INDEX transcripts_by_id ON transcripts (substr(name, instr(name, ':') + 1) COLLATE NOCASE);
CREATE INDEX transcripts_by_time ON transcripts (modified);

DELETE FROM notes WHERE key LIKE 'passed %' OR key LIKE 'declined %';

-- The index's files are listed here, and no longer in a manifest of their own, so it is built again.
-- Format 1 kept every row of the backlog. From now on a row goes once its events are in a span.
DELETE FROM backlog WHERE session NOT IN (SELECT id FROM sessions);
ALTER TABLE backlog DROP COLUMN nonce;

CREATE TRIGGER session_removed AFTER DELETE ON sessions BEGIN
    DELETE FROM backlog WHERE session = old.id;
END;

-- The parts of the index. Each is a set of files that never change.
CREATE TABLE segments (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT    NOT NULL, -- What its files are called, without their endings.
    terms_version  INTEGER NOT NULL,
    documents      INTEGER NOT NULL,
    live_documents INTEGER NOT NULL DEFAULT 0 -- Those in a span. The rest wait for a merge to drop them.
) STRICT;

-- Consecutive events of a session, and the consecutive documents of a segment that stand for them.
CREATE TABLE spans (
    session        INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first_event    INTEGER NOT NULL,
    end_event      INTEGER NOT NULL,
    bytes          INTEGER NOT NULL,
    segment        INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    first_document INTEGER NOT NULL,
    end_document   INTEGER NOT NULL,
    PRIMARY KEY (session, first_event)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER span_added AFTER INSERT ON spans BEGIN
    UPDATE segments SET live_documents = live_documents + (new.end_document - new.first_document) WHERE id = new.segment;
END;

CREATE TRIGGER span_removed AFTER DELETE ON spans BEGIN
    UPDATE segments SET live_documents = live_documents - (old.end_document - old.first_document) WHERE id = old.segment;
END;

CREATE INDEX backlog_by_session ON backlog (session, first_event);
CREATE INDEX spans_by_segment ON spans (segment, first_document);
CREATE INDEX strips_by_session ON strips (session, events, message_bytes);

-- The start of a session's next generation. Its blocks are numbered from 2^30, and those of the events
-- that earlier generations left behind from 2^31.
CREATE TABLE staged (
    session  INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    revision INTEGER NOT NULL, -- Changes with each batch.
    summary  BLOB    NOT NULL, -- Its source and extent.
    cursor   BLOB    NOT NULL
) STRICT;

CREATE INDEX checkpoints_by_place ON checkpoints (place, time);

-- Sessions whose folder was gone before segue saw it, with the commits that may show which project has it.
CREATE TABLE lost (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    session  INTEGER NOT NULL UNIQUE REFERENCES sessions ON DELETE CASCADE,
    folder   TEXT    NOT NULL,
    commits  TEXT    NOT NULL -- What git printed, a line for each.
) STRICT;

-- Each time that a session was forgotten, on any machine. A name in `forgotten` with no row here is from
-- format 1, and covers every copy of its session.
CREATE TABLE tombstones (
    name   TEXT    NOT NULL,
    id     INTEGER NOT NULL,
    seen   TEXT,             -- JSON, or null once the session is found to have gone on elsewhere.
    is_own INTEGER NOT NULL, -- The user forgot it on this machine.
    PRIMARY KEY (name, id)
) STRICT;

-- An outline of the other copies of a session that were merged into this store's. A copy's event is not kept
-- if this one has the same words on that line, so the archive alone does not show all that was seen.
CREATE TABLE merged (
    name TEXT PRIMARY KEY,
    seen TEXT NOT NULL -- JSON.
) STRICT;

-- The revisions that were forgotten, on any machine. An id in `forgotten_memories` with no row here is from
-- format 1, and covers every revision.
CREATE TABLE forgotten_revisions (
    memory TEXT    NOT NULL,
    hash   INTEGER NOT NULL,
    PRIMARY KEY (memory, hash)
) STRICT, WITHOUT ROWID;

-- The machines that sessions have come from, each with the label that they go by in this store.
CREATE TABLE machines (
    id    INTEGER NOT NULL,
    name  TEXT    NOT NULL,
    label TEXT    NOT NULL COLLATE NOCASE,
    PRIMARY KEY (id, name)
) STRICT, WITHOUT ROWID;
