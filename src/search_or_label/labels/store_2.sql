-- What format 2 adds. From it on, a task's purpose can also be machine.

CREATE TABLE probabilities (
    concept INTEGER NOT NULL,
    answer INTEGER NOT NULL,
    photo INTEGER NOT NULL,
    probability REAL NOT NULL CHECK (probability BETWEEN 0 AND 1),
    PRIMARY KEY (concept, answer, photo),
    FOREIGN KEY (concept, answer, photo) REFERENCES judgements
) WITHOUT ROWID;
