-- What format 4 adds: an audit outlasts any change of the study.

-- An audit with no row here was void when the store came to this format.
CREATE TABLE audit_subjects (
    audit INTEGER PRIMARY KEY REFERENCES audits,
    subjects BLOB NOT NULL  -- NumPy's .npz: the concepts and photos that its tags number
);

-- The tasks whose answers are an audit's sample.
CREATE TABLE audit_tasks (
    audit INTEGER NOT NULL REFERENCES audits,
    task TEXT NOT NULL REFERENCES tasks,
    PRIMARY KEY (audit, task)
) WITHOUT ROWID;

-- In format 3, an audit used the answers of those before it too.
INSERT INTO audit_tasks
SELECT DISTINCT audit, task FROM audits, tasks JOIN answers USING (task)
WHERE purpose = 'audit' AND answer <= coalesce(
    (SELECT min(after_answer) FROM audits AS later WHERE later.audit > audits.audit), answer
);
