-- The label store, format 1. Rows are only ever added.

CREATE TABLE photos (
    photo INTEGER PRIMARY KEY,
    image TEXT NOT NULL,   -- its id at the time
    pixels TEXT NOT NULL,  -- the hash by which it is found after a rename; empty if unknown
    UNIQUE (image, pixels)
);

CREATE TABLE concepts (
    concept INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- What somebody was asked.
CREATE TABLE tasks (
    task TEXT PRIMARY KEY,
    annotator TEXT NOT NULL,
    purpose TEXT NOT NULL,  -- probe, model, complete, review or import
    method TEXT NOT NULL,   -- what chose it: budget, tag, browse, hybrid, ..., review or import
    mode TEXT NOT NULL,     -- browse, tag or import
    content TEXT NOT NULL,  -- JSON: the concept, the photos, and what was filled in
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

-- Of a task's answers, the last one stands. One without a digest takes the earlier ones back.
CREATE TABLE answers (
    answer INTEGER PRIMARY KEY,
    task TEXT NOT NULL REFERENCES tasks,
    digest TEXT,
    seconds REAL NOT NULL,
    hits INTEGER NOT NULL,    -- photos marked, or keywords typed
    misses INTEGER NOT NULL,  -- photos passed over in browsing
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX answers_by_task ON answers (task);

CREATE TABLE judgements (
    concept INTEGER NOT NULL REFERENCES concepts,
    answer INTEGER NOT NULL REFERENCES answers,
    photo INTEGER NOT NULL REFERENCES photos,
    state INTEGER NOT NULL CHECK (state IN (1, 0, -1)),  -- present, absent, unsure
    PRIMARY KEY (concept, answer, photo)
) WITHOUT ROWID;

CREATE VIEW standing_judgements AS
SELECT image, pixels, name, state, annotator, purpose, answers.at, task, concept, answer, photo
FROM judgements
JOIN answers USING (answer)
JOIN tasks USING (task)
JOIN photos USING (photo)
JOIN concepts USING (concept)
WHERE NOT EXISTS (
    SELECT 1 FROM answers AS later WHERE later.task = answers.task AND later.answer > answers.answer
);
