-- What format 3 adds. From it on, a task's purpose can also be audit.

CREATE TABLE audits (
    audit INTEGER PRIMARY KEY,
    precision REAL NOT NULL,
    confidence REAL NOT NULL,
    each_concept INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,  -- of what the tags were made from
    tags BLOB NOT NULL,         -- NumPy's .npz: the frozen tags, their random order, and the aims
    after_answer INTEGER NOT NULL,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
