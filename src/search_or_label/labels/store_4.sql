-- What format 4 adds: an audit outlasts any change of the study, and tasks may have the
-- purposes `seen` (each state is the tag that was left alone) and `withdrawn`.

-- An audit with no row here was void when the store came to this format.
CREATE TABLE audit_subjects (
    audit INTEGER PRIMARY KEY REFERENCES audits,
    subjects BLOB NOT NULL  -- NumPy's .npz: the concepts and photos that its tags number
);

-- An audit's sample. Whatever becomes of a photo, its answer stays with the tag that was drawn.
CREATE TABLE audit_questions (
    audit INTEGER NOT NULL REFERENCES audits,
    task TEXT NOT NULL REFERENCES tasks,
    image TEXT NOT NULL,   -- as the task names it
    tag INTEGER NOT NULL,  -- its row in the audit's frozen tags
    PRIMARY KEY (audit, task, image)
) WITHOUT ROWID;
