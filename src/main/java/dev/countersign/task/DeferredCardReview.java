package dev.countersign.task;

import dev.countersign.action.Effect;
import dev.countersign.action.ReviewAction;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.NetChangeAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.DeferredCardStore;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Shows the deferred cards of a stage, and unstages the changes that are denied. */
record DeferredCardReview(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    Authorizer authorizer,
    DeferredCardStore store,
    ReviewActionHandler actionHandler) {
  /**
   * A denied path stays in the store, so its card is shown again if a rewind restores the change.
   */
  void showDeferredCards() throws IOException, InterruptedException {
    for (DeferredCardStore.Entry entry : store.listEntries()) {
      Set<String> paths = Set.copyOf(entry.paths());
      List<PathChange> staged = stage.getChanges();
      List<PathChange> changes =
          staged.stream().filter(change -> paths.contains(change.path())).toList();
      if (changes.isEmpty()) {
        continue;
      }
      List<Effect.FileEffect> effects =
          new NetChangeAnalyzer(stage, fileAnalyzer)
              .analyzePublish(staged).stream().filter(file -> paths.contains(file.path())).toList();
      var request =
          new AuthorizationRequest(
              effects,
              entry.command(),
              entry.reason(),
              new FileChangeFactory(stage).of(changes),
              "The change is staged, and a denial removes it.");
      if (authorizer.authorizeDeferred(request).isAllowed()) {
        store.removePaths(paths);
      } else {
        unstagePaths(paths);
      }
    }
  }

  /** The source of a denied rename is restored too, since it would otherwise become a deletion. */
  private void unstagePaths(Set<String> paths) throws IOException {
    Map<String, String> renames = stage.computeNetChange(List.of()).renames();
    List<PathChange> denied =
        stage.getChanges().stream()
            .filter(change ->
                paths.contains(change.path())
                    || paths.contains(renames.getOrDefault(change.path(), change.path())))
            .toList();
    actionHandler.unstageRejections(
        ReviewSelection.of(
            stage,
            new FileChangeFactory(stage)
                .of(denied).stream()
                    .<ReviewAction>map(file -> new ReviewAction.RejectChange(file, Set.of()))
                    .toList()));
  }
}
