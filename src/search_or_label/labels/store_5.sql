-- What format 5 adds: a log of actions, which can be undone and redone, and a memory of concepts.
-- A task may also have the purpose `retracted`, which voids only its annotator's earlier answers.

CREATE TABLE actions (
    number INTEGER PRIMARY KEY,
    action TEXT NOT NULL UNIQUE,  -- its sender may choose it, so that a repeat counts once
    annotator TEXT NOT NULL,      -- empty if nobody was named
    kind TEXT NOT NULL,           -- page, review, correction, batch, import, add, edit or remove
    details TEXT NOT NULL,        -- JSON: a concept's settings `before` and `after`
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX actions_by_annotator ON actions (annotator, number);

CREATE TABLE action_answers (
    answer INTEGER PRIMARY KEY REFERENCES answers,
    action TEXT NOT NULL REFERENCES actions (action),
    -- An amendment has only the judgements that it changes. The task's others stay as old as they are.
    amends INTEGER NOT NULL
);
CREATE INDEX action_answers_by_action ON action_answers (action);

-- Each undo and redo. An action's last one decides.
CREATE TABLE reversals (
    number INTEGER PRIMARY KEY,
    reversal TEXT NOT NULL UNIQUE,
    action TEXT NOT NULL REFERENCES actions (action),
    annotator TEXT NOT NULL,
    undoes INTEGER NOT NULL,
    after_action INTEGER NOT NULL,  -- the number of the latest action at the time
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX reversals_by_action ON reversals (action, number);

-- A concept as it was last listed. A name belongs to the last row that has it, as a former one too.
CREATE TABLE definitions (
    definition INTEGER PRIMARY KEY,
    settings TEXT NOT NULL,  -- JSON, as in study.yaml
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);

CREATE VIEW undone_actions AS
SELECT * FROM reversals AS last WHERE undoes AND NOT EXISTS (
    SELECT 1 FROM reversals WHERE action = last.action AND number > last.number
);

CREATE VIEW live_answers AS
SELECT answer, task, digest, answers.at, coalesce(amends, 0) AS amends
FROM answers LEFT JOIN action_answers USING (answer)
WHERE NOT EXISTS (SELECT 1 FROM undone_actions WHERE action = action_answers.action);

CREATE VIEW standing_answers AS
SELECT * FROM live_answers AS own WHERE digest IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM live_answers WHERE task = own.task AND answer > own.answer AND NOT amends
);

DROP VIEW standing_judgements;
CREATE VIEW standing_judgements AS
SELECT image, pixels, name, state, annotator, purpose, own.at, task, concept, answer, photo
FROM judgements
JOIN standing_answers AS own USING (answer)
JOIN tasks USING (task)
JOIN photos USING (photo)
JOIN concepts USING (concept)
WHERE NOT EXISTS (
    SELECT 1 FROM standing_answers AS later CROSS JOIN judgements AS amended USING (answer)
    WHERE later.task = own.task AND later.answer > own.answer
    AND amended.concept = judgements.concept AND amended.photo = judgements.photo
);

-- Each earlier answer becomes an action, unless it has been taken back.
INSERT INTO actions (action, annotator, kind, details, at)
SELECT 'answer-' || answer, annotator,
    CASE
        WHEN mode = 'import' THEN 'import'
        WHEN method = 'correction' THEN 'correction'
        WHEN purpose = 'review' THEN 'review'
        ELSE 'page'
    END,
    '{}', answers.at
FROM answers JOIN tasks USING (task)
WHERE purpose != 'seen' AND NOT EXISTS (
    SELECT 1 FROM answers AS later
    WHERE later.task = answers.task AND later.answer >= answers.answer AND later.digest IS NULL
) ORDER BY answer;
INSERT INTO action_answers SELECT substr(action, 8), action, 0 FROM actions;
