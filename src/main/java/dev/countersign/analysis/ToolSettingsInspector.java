package dev.countersign.analysis;

import dev.countersign.action.Permission;
import dev.countersign.secrets.SettingsFiles;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * Inspects the content of tools' settings files, which are secret only if they hold a credential.
 */
final class ToolSettingsInspector {
  private static final int MAX_FILE_BYTES = 256 * 1024;

  private ToolSettingsInspector() {}

  /** False for any other file, and for one that is absent, unreadable or in a secret directory. */
  static boolean isFreeOfCredentials(WorkspaceView view, String path) {
    if (!SettingsFiles.isToolSettings(path)
        || PathClassifier.classifyPath(
                List.of(RelativePaths.join(RelativePaths.getParent(path), "*")), false, true)
            .contains(Permission.SECRETS)) {
      return false;
    }
    try {
      Path file = view.findBackingPath(view.getWorkspace().getRoot().resolve(path)).orElse(null);
      if (file == null
          || !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
          || Files.size(file) > MAX_FILE_BYTES) {
        return false;
      }
      byte[] content = Files.readAllBytes(file);
      return Arrays.equals(content, SettingsFiles.removeCredentials(path, content));
    } catch (IOException e) {
      LoggerFactory.getLogger(ToolSettingsInspector.class)
          .debug("Reading a settings file failed", e);
      return false;
    }
  }
}
