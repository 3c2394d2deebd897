package dev.countersign.workspace.stage;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * An overlay layer in which hidden paths are read-only substitutes, in place of a mount for each.
 */
public final class MaskLayer {
  private MaskLayer() {}

  /** Returns the directory of a new layer that masks {@code hiddenPaths} of the workspace. */
  public static Path createLayer(CommandLayer commandLayer, List<Path> hiddenPaths)
      throws IOException {
    WorkspaceView view = commandLayer.getView();
    Path root = view.getWorkspace().getRoot();
    Path directory = commandLayer.getSupportDirectory().resolve("empty-files");
    FileTrees.deleteRecursively(directory);
    var layer = new OverlayLayer(Files.createDirectory(directory), root);
    for (Path path : hiddenPaths) {
      Path mask = layer.prepareEntry(PortablePaths.of(root.relativize(path)));
      new HiddenFileSubstitutes(commandLayer).createSubstitute(path, mask);
      if (view.isDirectory(path)) {
        OverlayMarkers.setOpaque(mask, true);
      }
      FileTrees.setMode(mask, view.isDirectory(path) ? 0555 : 0444);
    }
    return directory;
  }
}
