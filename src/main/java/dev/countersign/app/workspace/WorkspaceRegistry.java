package dev.countersign.app.workspace;

import dev.countersign.app.error.UsageException;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.store.Database;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.trust.WorkspaceTrustStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Validates workspace directories and creates a {@link WorkspaceService} for each. */
public final class WorkspaceRegistry {
  private final HostEnvironment host;
  private final Database database;
  private final HistoryStore history;
  private final WorkspaceTrustStore trustStore;

  public WorkspaceRegistry(
      HostEnvironment host,
      Database database,
      HistoryStore history,
      WorkspaceTrustStore trustStore) {
    this.host = host;
    this.database = database;
    this.history = history;
    this.trustStore = trustStore;
  }

  /**
   * Resolves {@code directory} to its real path and returns its service.
   *
   * @throws UsageException if {@code directory} is not a directory, contains the home directory, or
   *     overlaps the data directory
   */
  public WorkspaceService openWorkspace(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      throw new UsageException(directory + " is not a directory.");
    }
    Path root = directory.toRealPath();
    if (host.data().startsWith(root)
        || root.startsWith(host.data())
        || host.home().startsWith(root)) {
      throw new UsageException(
          root
              + " overlaps your home directory or Countersign's data in "
              + host.data()
              + ". Choose the project's own directory, or move the data with COUNTERSIGN_HOME.");
    }
    return new WorkspaceService(root, directory, host, database, history, trustStore);
  }

  /** Returns the service for a {@code root} that was validated earlier and may no longer exist. */
  public WorkspaceService getWorkspace(Path root) {
    return new WorkspaceService(root, root, host, database, history, trustStore);
  }

  /** Includes workspaces whose directories no longer exist. */
  public List<WorkspaceService> listTrustedWorkspaces() {
    return trustStore.listWorkspaces().stream().map(this::getWorkspace).toList();
  }
}
