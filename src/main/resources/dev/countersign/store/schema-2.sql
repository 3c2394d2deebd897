-- What a search needs. All of it is derived from the history, and is filled in by whoever searches,
-- so that an append costs no more than its one row.
CREATE VIRTUAL TABLE history_index USING fts5 (
  words, facets, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
);

-- Which entries fall in each UTC hour. A clock can be set back, so the ranges may overlap.
CREATE TABLE history_hours (
  hour TEXT PRIMARY KEY,
  first INTEGER NOT NULL,
  last INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE history_indexed (upto INTEGER NOT NULL) STRICT;
INSERT INTO history_indexed VALUES (0);
