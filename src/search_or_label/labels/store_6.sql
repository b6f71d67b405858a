-- What format 6 adds: the part of a photo that a judgement is about, in shares of its upright picture.
-- With a yes, the concept is there. A no is about that crop alone, and is no label of the photo.

CREATE TABLE boxes (
    concept INTEGER NOT NULL,
    answer INTEGER NOT NULL,
    photo INTEGER NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    w REAL NOT NULL,
    h REAL NOT NULL,
    time REAL,  -- in a clip, the second of the keyframe
    PRIMARY KEY (concept, answer, photo),
    FOREIGN KEY (concept, answer, photo) REFERENCES judgements
) WITHOUT ROWID;
