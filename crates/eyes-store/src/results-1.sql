CREATE TABLE installation (secret BLOB NOT NULL, stored_bytes INTEGER NOT NULL);
INSERT INTO installation VALUES (randomblob(32), 0);

-- Finished jobs (`job/ID`) and caches. Contents are apart, so that noting a use does not rewrite them.
CREATE TABLE entries (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, used INTEGER NOT NULL, bytes INTEGER NOT NULL);
CREATE INDEX entries_by_use ON entries (used);
CREATE TABLE contents (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
    UPDATE installation SET stored_bytes = stored_bytes + new.bytes;
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    UPDATE installation SET stored_bytes = stored_bytes - old.bytes;
    DELETE FROM contents WHERE id = old.id;
END;

-- Jobs that have not finished. `owner` names the lock file that their process holds; it is NULL once that has died.
CREATE TABLE running (
    id TEXT PRIMARY KEY, owner TEXT, started INTEGER NOT NULL, progress TEXT NOT NULL DEFAULT '',
    cancel INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Files that we wrote: the only ones that we may replace or delete.
CREATE TABLE exports (path TEXT PRIMARY KEY, hash TEXT NOT NULL, written INTEGER NOT NULL) WITHOUT ROWID;

-- Counts that outlive results.
CREATE TABLE tally (
    day TEXT, model TEXT, jobs INTEGER NOT NULL, checks_ok INTEGER NOT NULL, checks_bad INTEGER NOT NULL,
    PRIMARY KEY (day, model)
) WITHOUT ROWID;
