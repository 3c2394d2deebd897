package dev.countersign.ui.history;

import dev.countersign.app.history.TaskHistory;
import dev.countersign.app.workspace.WorkspaceQueries;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.text.FileReference;
import dev.countersign.ui.text.MarkdownRenderer;
import dev.countersign.ui.text.RichLine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Opens the file references of past replies in the IDE. */
final class FileLinks {
  private final ScreenContext context;
  private final BackgroundTask openTask = new BackgroundTask();

  FileLinks(ScreenContext context) {
    this.context = context;
    openTask
        .errorMessageProperty()
        .subscribe((_, message) -> {
          if (!message.isEmpty()) {
            context.dialogHost().getNoticeBar().showFailure(message);
          }
        });
  }

  /** Returns the references that the links of {@code markdown} open. */
  static List<FileReference> listReferences(String markdown) {
    List<FileReference> references = new ArrayList<>();
    for (RichLine line : MarkdownRenderer.renderMarkdown(markdown, references::add)) {
      if (line.styleClasses().equals("table-line")) {
        // A table row exposes only its text.
        references.addAll(listReferences(line.getText().strip()));
      }
      line.spans().stream()
          .filter(span -> span.styleClasses().matches(".*\\blink\\b.*"))
          .forEach(span -> Optional.ofNullable(span.action()).ifPresent(Runnable::run));
    }
    return references;
  }

  void openReference(TaskHistory task, FileReference reference) {
    openTask.run(
        () -> {
          Path workspace = Path.of(task.task().workspace());
          context
              .app()
              .createIdeLauncher()
              .openFile(workspace, resolvePath(task, workspace, reference), reference.lineNumber());
          return reference;
        },
        _ -> {});
  }

  /** A reply often gives only a file's name. The files that its task used take precedence. */
  private String resolvePath(TaskHistory task, Path workspace, FileReference reference)
      throws IOException {
    Optional<String> usedPath =
        reference.resolvePath(
            task.steps().stream().flatMap(step -> step.getEvent().listPaths().stream()));
    return usedPath.isPresent()
        ? usedPath.get()
        : reference
            .resolvePath(
                new WorkspaceQueries(context.app().openWorkspace(workspace)).listFiles().stream())
            .orElse(reference.path());
  }
}
