package dev.countersign.store.trust;

import dev.countersign.action.Effect;
import dev.countersign.action.Grant;
import dev.countersign.action.Json;
import dev.countersign.action.Permission;
import dev.countersign.action.WorkspaceEvent;
import dev.countersign.store.Database;
import dev.countersign.store.history.HistoryStore;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The grants of one workspace. Reads are not cached, so a revocation applies immediately. */
public final class GrantStore {
  /**
   * A grant with its stored metadata.
   *
   * @param origin the effect for which it was granted
   */
  public record StoredGrant(
      long id, Grant grant, Effect origin, Instant grantedAt, long useCount) {}

  private final Database database;
  private final HistoryStore history;
  private final Path workspace;

  public GrantStore(Database database, HistoryStore history, Path workspace) {
    this.database = database;
    this.history = history;
    this.workspace = workspace;
  }

  public Set<Grant> readGrants() {
    return Set.copyOf(
        database.query(
            "SELECT permission, operation, target FROM grants WHERE workspace = ?",
            GrantStore::readGrant,
            workspace.toString()));
  }

  public List<StoredGrant> listStoredGrants() {
    return database.query(
        "SELECT * FROM grants WHERE workspace = ? ORDER BY id",
        row ->
            new StoredGrant(
                row.getLong("id"),
                readGrant(row),
                Json.MAPPER.readValue(row.getString("origin"), Effect.class),
                Instant.parse(row.getString("given")),
                row.getLong("uses")),
        workspace.toString());
  }

  public void addGrant(Grant grant, Effect origin) {
    database.update(
        "INSERT OR IGNORE INTO grants (workspace, permission, operation, target, origin, given) VALUES (?, ?, ?, ?, ?, ?)",
        workspace.toString(),
        grant.permission().name(),
        grant.operation(),
        grant.target(),
        Json.toTree(origin).toString(),
        Instant.now().toString());
  }

  public void incrementUseCount(Grant grant) {
    database.update(
        "UPDATE grants SET uses = uses + 1 WHERE workspace = ? AND permission = ? AND operation = ? AND target = ?",
        workspace.toString(),
        grant.permission().name(),
        grant.operation(),
        grant.target());
  }

  public void revokeGrant(StoredGrant stored) {
    database.runInDurableTransaction(() -> {
      database.update("DELETE FROM grants WHERE id = ?", stored.id());
      history
          .createWriter(workspace)
          .record(new WorkspaceEvent.Revoked(Optional.of(stored.grant())));
    });
  }

  private static Grant readGrant(ResultSet row) throws SQLException {
    return new Grant(
        Permission.valueOf(row.getString("permission")),
        row.getString("operation"),
        row.getString("target"));
  }
}
