package dev.countersign.store;

import java.util.List;
import java.util.Optional;

/** The developer's last selections, by name. Must not store secrets. */
public final class PreferenceStore {
  private final Database database;

  public PreferenceStore(Database database) {
    this.database = database;
  }

  public Optional<String> get(String name) {
    return database
        .query("SELECT value FROM preferences WHERE name = ?", row -> row.getString(1), name)
        .stream()
        .findFirst();
  }

  public void put(String name, String value) {
    database.update("INSERT OR REPLACE INTO preferences VALUES (?, ?)", name, value);
  }

  /** Returns the sorted names that start with {@code prefix} and have a non-empty value. */
  public List<String> listNames(String prefix) {
    return database.query(
        "SELECT name FROM preferences WHERE instr(name, ?) = 1 AND value != '' ORDER BY name",
        row -> row.getString(1),
        prefix);
  }
}
