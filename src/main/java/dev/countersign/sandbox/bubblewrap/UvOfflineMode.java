package dev.countersign.sandbox.bubblewrap;

import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Makes {@code uv run} try its cache first. uv rebuilds a project whose files have new inodes, as
 * on a stage, and would contact the index for the build backend although nothing is missing.
 */
final class UvOfflineMode {
  private static final Pattern RUN_COMMAND = Pattern.compile("\\buv run\\b");

  /** Commands that resolve versions, for which a cached index could be out of date. */
  private static final Pattern RESOLVING_COMMAND =
      Pattern.compile(
          "\\buv (?!run\\b)|\\buvx\\b|\\s(--(with|upgrade|refresh|script|isolated)|-[wUP]\\b)");

  private static final Pattern OFFLINE_ERROR =
      Pattern.compile("(?i)network\\W+(connectivity\\W+is|was)\\W+disabled|uv is offline");

  private volatile boolean disabled;
  private volatile boolean applied;

  Map<String, String> getVariables(SandboxRequest request) throws IOException {
    // A long-lived process cannot be repeated after a failure.
    if (disabled
        || request.layer().isCopyRequired()
        || !RUN_COMMAND.matcher(request.command()).find()
        || RESOLVING_COMMAND.matcher(request.command()).find()) {
      return Map.of();
    }
    WorkspaceView view = request.layer().getView();
    Path manifest = view.getWorkspace().getRoot().resolve("pyproject.toml");
    if (!view.findBackingPath(manifest).equals(Optional.of(manifest))) {
      return Map.of();
    }
    applied = true;
    return Map.of("UV_OFFLINE", "1");
  }

  /**
   * Ends the offline mode and returns true if {@code result} reports that it caused a failure. The
   * exit code is ignored, because in a pipeline it is not uv's.
   */
  boolean disableOnFailure(ProcessResult result) {
    if (!applied || disabled || !OFFLINE_ERROR.matcher(result.output()).find()) {
      return false;
    }
    disabled = true;
    return true;
  }
}
