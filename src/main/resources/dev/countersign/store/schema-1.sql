CREATE TABLE history (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  at TEXT NOT NULL,
  workspace TEXT NOT NULL,
  task TEXT NOT NULL,
  kind TEXT NOT NULL,
  summary TEXT NOT NULL,
  details TEXT NOT NULL,
  previous TEXT NOT NULL,
  hash TEXT NOT NULL
) STRICT;
CREATE INDEX history_by_task ON history (task);
CREATE INDEX history_rules ON history (workspace, summary) WHERE kind = 'rules';

CREATE TABLE accepted_rules (
  workspace TEXT NOT NULL,
  hash TEXT NOT NULL,
  files TEXT NOT NULL,
  PRIMARY KEY (workspace, hash)
) STRICT;

CREATE TABLE grants (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace TEXT NOT NULL,
  permission TEXT NOT NULL,
  operation TEXT NOT NULL,
  target TEXT NOT NULL,
  origin TEXT NOT NULL,
  given TEXT NOT NULL,
  uses INTEGER NOT NULL DEFAULT 0,
  UNIQUE (workspace, permission, operation, target)
) STRICT;

-- A row without token counts is a call that is running or was cut short: euros is its worst case.
CREATE TABLE spend (
  id INTEGER PRIMARY KEY,
  day TEXT NOT NULL,
  workspace TEXT NOT NULL,
  task TEXT NOT NULL,
  model TEXT NOT NULL,
  euros REAL NOT NULL,
  input_tokens INTEGER,
  output_tokens INTEGER
) STRICT;
CREATE INDEX spend_by_day ON spend (day, workspace);

CREATE TABLE preferences (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT;
