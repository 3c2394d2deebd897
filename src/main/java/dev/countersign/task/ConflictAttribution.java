package dev.countersign.task;

import dev.countersign.store.history.HistoryStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.commons.lang3.StringUtils;

/** Finds out whether the user or another task modified the real version of a staged file. */
public record ConflictAttribution(Stage stage, HistoryStore history) {
  static final String USER = "You saved";

  private static final int MAX_TITLE_LENGTH = 60;

  /** Returns the title of the task that published the current {@code path}, or an empty string. */
  String findTaskTitle(String path) throws IOException {
    Path root = stage.getWorkspace().getRoot();
    return history
        .findConcurrentPublisher(
            root, stage.getId(), path, FileVersion.of(root.resolve(path)).hash())
        .flatMap(request -> request.strip().lines().findFirst())
        .map(title -> StringUtils.abbreviate(title, "\u2026", MAX_TITLE_LENGTH))
        .orElse("");
  }

  /** Returns the subject and verb of a sentence on who modified {@code path}. */
  String describeAuthor(String path) throws IOException {
    String title = findTaskTitle(path);
    return title.isEmpty() ? USER : "The task \"" + title + "\" published";
  }
}
