package dev.countersign.gateway.command;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.platform.PortablePaths;
import dev.countersign.sandbox.SandboxCapabilities;
import dev.countersign.workspace.stage.WorkspaceView;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Rejects a command whose paths the backend would resolve to other files than those that were
 * authorized.
 */
public record CommandPathValidator(SandboxCapabilities capabilities, Path root, Path home) {
  private static final Pattern PARENT_SEGMENT = Pattern.compile("(?<![\\w.])\\.\\.(?![\\w.])");

  void validatePaths(String command, List<FileEffect> files) {
    if (!capabilities.preservesWorkspacePath()) {
      rejectRealWorkspacePaths(command, files);
    }
    if (!capabilities.hasPrivateTmp()) {
      rejectSharedTmpPaths(files);
    }
  }

  private void rejectRealWorkspacePaths(String command, List<FileEffect> files) {
    String workspaceRegex =
        PortablePaths.toSpellingRegex(root)
            + (root.startsWith(home)
                ? "|(~|HOME}?\"?)/\"?" + Pattern.quote(PortablePaths.of(home.relativize(root)))
                : "");
    boolean traversesParent =
        PARENT_SEGMENT.matcher(command).find()
            && files.stream().anyMatch(file -> file.location() == PathLocation.OUTSIDE);
    if (traversesParent
        || Pattern.compile("(" + workspaceRegex + ")(?![\\w.-])").matcher(command).find()) {
      throw new InvalidProposalException(
          "Nothing ran. There is no sandbox here, so commands start in a copy of the workspace. Name its files by relative paths, and any others by absolute ones.");
    }
  }

  private static void rejectSharedTmpPaths(List<FileEffect> files) {
    if (files.stream()
        .anyMatch(file ->
            file.location() == PathLocation.PRIVATE
                && Path.of(file.path()).startsWith(WorkspaceView.TMP))) {
      throw new InvalidProposalException(
          "Nothing ran. There is no sandbox here, so /tmp is shared with other programs. Use $TMPDIR, which file tools know as /tmp.");
    }
  }
}
