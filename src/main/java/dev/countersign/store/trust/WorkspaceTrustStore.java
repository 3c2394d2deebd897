package dev.countersign.store.trust;

import dev.countersign.action.Json;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.Database;
import dev.countersign.store.history.HistoryStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.type.TypeReference;

/**
 * Stores trust, which applies to a workspace's real path together with the exact text of its rule
 * files.
 */
public final class WorkspaceTrustStore {
  /** The trust state of a workspace. */
  public enum State {
    UNTRUSTED,
    RULES_CHANGED,
    TRUSTED
  }

  private final Database database;
  private final HistoryStore history;

  public WorkspaceTrustStore(Database database, HistoryStore history) {
    this.database = database;
    this.history = history;
  }

  public State getState(Path workspace, RuleFiles rules) {
    List<String> acceptedHashes =
        database.query(
            "SELECT hash FROM accepted_rules WHERE workspace = ?",
            row -> row.getString(1),
            workspace.toString());
    return acceptedHashes.isEmpty()
        ? State.UNTRUSTED
        : acceptedHashes.contains(rules.computeWorkspaceHash())
            ? State.TRUSTED
            : State.RULES_CHANGED;
  }

  /** Returns the text of the most recently accepted rule files, by path. */
  public Map<String, String> readLastAcceptedFiles(Path workspace) {
    return database
        .query(
            "SELECT files FROM accepted_rules WHERE workspace = ? ORDER BY rowid DESC LIMIT 1",
            row ->
                Json.MAPPER.readValue(
                    row.getString(1), new TypeReference<Map<String, String>>() {}),
            workspace.toString())
        .stream()
        .findFirst()
        .orElse(Map.of());
  }

  public List<Path> listWorkspaces() {
    return database.query(
        "SELECT DISTINCT workspace FROM accepted_rules ORDER BY workspace",
        row -> Path.of(row.getString(1)));
  }

  /** Trusts {@code workspace} with {@code rules}. Previously accepted rules remain accepted. */
  public void acceptRules(Path workspace, RuleFiles rules, String commit) {
    database.runInDurableTransaction(() -> {
      history.storeRules(workspace, rules);
      database.update(
          "INSERT OR REPLACE INTO accepted_rules VALUES (?, ?, ?)",
          workspace.toString(),
          rules.computeWorkspaceHash(),
          Json.toTree(rules.workspace()).toString());
      history
          .createWriter(workspace)
          .record(new WorkspaceEvent.Trusted(rules.computeHash(), commit));
    });
  }

  /** Revokes trust in {@code workspace} and all its grants. */
  public void revokeTrust(Path workspace) {
    database.runInDurableTransaction(() -> {
      database.update("DELETE FROM accepted_rules WHERE workspace = ?", workspace.toString());
      database.update("DELETE FROM grants WHERE workspace = ?", workspace.toString());
      history.createWriter(workspace).record(new WorkspaceEvent.Revoked(Optional.empty()));
    });
  }
}
