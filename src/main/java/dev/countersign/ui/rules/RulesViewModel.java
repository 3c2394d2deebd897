package dev.countersign.ui.rules;

import dev.countersign.app.rules.RuleFileDraft;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.EffectivePolicy;
import dev.countersign.policy.PolicyException;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ScreenContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** The rules of one workspace as stored on disk. */
final class RulesViewModel {
  /**
   * The result of loading the rule files.
   *
   * @param rules empty if the files are invalid; {@code errorMessage} then contains the error
   */
  record LoadedRules(
      WorkspaceService workspace,
      List<String> files,
      Optional<PolicySnapshot> rules,
      Optional<EffectivePolicy> effective,
      String errorMessage) {}

  private final ScreenContext context;
  final ObservableList<Path> workspaces = FXCollections.observableArrayList();
  final ObjectProperty<@Nullable Path> workspace = new SimpleObjectProperty<>();
  final ObjectProperty<Optional<LoadedRules>> loadedRules =
      new SimpleObjectProperty<>(Optional.empty());
  final CancellableTask loadTask = new CancellableTask();
  private Optional<Path> lastOpenWorkspace = Optional.empty();

  RulesViewModel(ScreenContext context) {
    this.context = context;
    workspace.subscribe((_, _) -> reload());
  }

  /**
   * Reloads the workspaces and rules. Selects a workspace newly opened on the Work screen, unless
   * {@code keepSelection} is true.
   */
  void refresh(boolean keepSelection) {
    Optional<Path> openWorkspace = context.currentWorkspace().get();
    loadTask.run(
        _ ->
            context.app().getHistoryQueries().listWorkspaces(openWorkspace).stream()
                .filter(Files::isDirectory)
                .toList(),
        roots -> {
          roots.stream()
              .filter(root -> !workspaces.contains(root))
              .toList()
              .forEach(workspaces::add);
          Optional<Path> next =
              openWorkspace
                  .filter(root -> !keepSelection && !lastOpenWorkspace.equals(Optional.of(root)))
                  .or(() -> Optional.ofNullable(workspace.get()))
                  .or(() -> roots.stream().findFirst());
          lastOpenWorkspace = keepSelection ? lastOpenWorkspace : openWorkspace;
          if (next.equals(Optional.ofNullable(workspace.get()))) {
            reload();
          } else {
            workspace.set(next.orElse(null));
          }
        });
  }

  void reload() {
    Path root = workspace.get();
    if (root != null) {
      if (loadedRules
          .get()
          .filter(current -> !current.workspace().getRoot().equals(root))
          .isPresent()) {
        loadedRules.set(Optional.empty());
      }
      loadTask.run(
          _ -> loadRules(context.app().openWorkspace(root)),
          result -> loadedRules.set(Optional.of(result)));
    }
  }

  private static LoadedRules loadRules(WorkspaceService workspace) throws IOException {
    List<String> files = RuleFileDraft.listRuleFileNames(workspace);
    try {
      PolicySnapshot rules = workspace.loadPolicy();
      return new LoadedRules(
          workspace,
          files,
          Optional.of(rules),
          Optional.of(new EffectivePolicy(rules.files())),
          "");
    } catch (PolicyException e) {
      return new LoadedRules(
          workspace, files, Optional.empty(), Optional.empty(), BackgroundTask.formatError(e));
    }
  }
}
