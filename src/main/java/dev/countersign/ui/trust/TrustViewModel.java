package dev.countersign.ui.trust;

import dev.countersign.action.EnumNames;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.PolicyException;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The known workspaces with their trust state, rules and grants. */
final class TrustViewModel {
  /**
   * One workspace in the list.
   *
   * @param rules empty if they cannot be loaded; {@code errorMessage} then contains the error
   * @param difference the diff of the rules since they were trusted
   * @param revocable whether a trust record is stored for the workspace
   */
  record WorkspaceRow(
      WorkspaceService workspace,
      Optional<PolicySnapshot> rules,
      String errorMessage,
      String difference,
      boolean revocable,
      List<WorkspaceService.GrantStatus> grants) {
    String getStateText() {
      return rules
          .map(snapshot -> UiMessages.get("trust." + EnumNames.of(snapshot.state())))
          .orElse(UiMessages.get(errorMessage.isEmpty() ? "trust.missing" : "trust.invalid"));
    }

    HistoryStep.Severity getSeverity() {
      return rules
          .map(snapshot ->
              switch (snapshot.state()) {
                case TRUSTED -> HistoryStep.Severity.GOOD;
                case RULES_CHANGED -> HistoryStep.Severity.ASKED;
                case UNTRUSTED -> HistoryStep.Severity.PLAIN;
              })
          .orElse(HistoryStep.Severity.FAILED);
    }
  }

  private final ScreenContext context;
  final ObservableList<WorkspaceRow> workspaces = FXCollections.observableArrayList();
  final CancellableTask loadTask = new CancellableTask();

  /**
   * Separate from the load task, so that a refresh cannot clear the error of a failed revocation.
   */
  final BackgroundTask updateTask = new BackgroundTask();

  TrustViewModel(ScreenContext context) {
    this.context = context;
  }

  void revokeTrust(WorkspaceRow row) {
    runUpdate(row.workspace()::revokeTrust);
  }

  void revokeGrant(WorkspaceRow row, WorkspaceService.GrantStatus grant) {
    runUpdate(() -> row.workspace().revokeGrant(grant.stored()));
  }

  private void runUpdate(Runnable update) {
    updateTask.run(
        () -> {
          update.run();
          return update;
        },
        _ -> handleTrustChanged());
  }

  void handleTrustChanged() {
    refresh();
    context.onChange().run();
  }

  void refresh() {
    Optional<Path> openWorkspace = context.currentWorkspace().get();
    loadTask.run(progress -> loadRows(openWorkspace, progress), workspaces::setAll);
  }

  private List<WorkspaceRow> loadRows(Optional<Path> openWorkspace, ProgressListener progress)
      throws IOException {
    Map<Path, WorkspaceService> trusted =
        context.app().getWorkspaces().listTrustedWorkspaces().stream()
            .collect(Collectors.toMap(WorkspaceService::getRoot, workspace -> workspace));
    List<Path> roots = context.app().getHistoryQueries().listWorkspaces(openWorkspace);
    List<WorkspaceRow> rows = new ArrayList<>();
    for (Path root : roots) {
      progress.reportProgress(rows.size(), roots.size());
      WorkspaceService workspace = trusted.get(root);
      if (workspace != null) {
        rows.add(loadRow(workspace, true));
      } else if (Files.isDirectory(root) && root.toRealPath().equals(root)) {
        rows.add(loadRow(context.app().openWorkspace(root), false));
      }
    }
    return rows;
  }

  private static WorkspaceRow loadRow(WorkspaceService workspace, boolean revocable) {
    try {
      PolicySnapshot rules = workspace.loadPolicy();
      return new WorkspaceRow(
          workspace,
          Optional.of(rules),
          "",
          rules.state() == WorkspaceTrustStore.State.RULES_CHANGED
              ? workspace.diffAgainstTrustedRules(rules)
              : "",
          revocable,
          workspace.listGrants(Optional.of(rules)));
    } catch (IOException | PolicyException e) {
      return new WorkspaceRow(
          workspace,
          Optional.empty(),
          Files.isDirectory(workspace.getRoot()) ? BackgroundTask.formatError(e) : "",
          "",
          revocable,
          workspace.listGrants(Optional.empty()));
    }
  }
}
