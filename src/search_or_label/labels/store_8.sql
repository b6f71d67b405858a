-- What format 8 adds: counts, promises of recall, and each sampled photo's chance of being drawn.
-- A task may also have the purpose `count`.

-- An audit that promises only a recall has the precision 0.
ALTER TABLE audits ADD COLUMN recall REAL;

CREATE TABLE draws (
    task TEXT NOT NULL REFERENCES tasks,
    image TEXT NOT NULL,  -- as the task names it
    chance REAL NOT NULL CHECK (chance > 0 AND chance <= 1),  -- at its draw, given the earlier ones
    PRIMARY KEY (task, image)
) WITHOUT ROWID;

-- The photos that there were. Many stages share one row.
CREATE TABLE libraries (
    library TEXT PRIMARY KEY,  -- a digest of the pictures
    pictures BLOB NOT NULL     -- for each, eight bytes of its pixels, its folder and its name
);

CREATE TABLE count_stages (
    stage INTEGER PRIMARY KEY,
    concepts TEXT NOT NULL,  -- JSON: their names
    library TEXT NOT NULL REFERENCES libraries,
    sample BLOB NOT NULL,    -- NumPy's .npz: the frozen chances, and what was drawn by them
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
