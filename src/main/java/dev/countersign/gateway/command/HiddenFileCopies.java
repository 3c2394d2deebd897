package dev.countersign.gateway.command;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.HiddenFileMarker;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.HiddenFileSubstitutes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Gives an unaltered copy of a hidden file the real content, if the copy is as hidden as its
 * source. Any other copy keeps its {@link HiddenFileMarker}, so that the write is refused.
 */
public record HiddenFileCopies(
    HiddenPathResolver hiddenPathResolver, CommandLayer layer, List<String> hiddenPaths) {
  /** Returns {@code step}, with the real content if it is such a copy. */
  PathChange completeCopy(PathChange step) throws IOException {
    BlobStore blobs = hiddenPathResolver.stage().getBlobStore();
    for (String hiddenPath : hiddenPaths) {
      if (!RelativePaths.getFileName(step.path()).equals(RelativePaths.getFileName(hiddenPath))) {
        continue;
      }
      Path source = resolvePath(hiddenPath);
      Optional<Path> backingFile =
          layer.getView().findBackingPath(source).filter(Files::isRegularFile);
      if (backingFile.isPresent()
          && Arrays.equals(
              blobs.read(step.after()), new HiddenFileSubstitutes(layer).readSubstitute(source))
          && isEquallyHidden(step.path(), source)) {
        return layer.replaceContent(step, blobs.capture(backingFile.get()));
      }
    }
    return step;
  }

  private boolean isEquallyHidden(String copy, Path source) throws IOException {
    return hiddenPathResolver.fileAnalyzer().hasHiddenName(copy)
        && (!hiddenPathResolver.isHiddenByRule(source)
            || (hiddenPathResolver.isHiddenByRule(resolvePath(copy))
                && !hiddenPathResolver.isReadDenied(source)));
  }

  private Path resolvePath(String path) {
    return layer.getView().getWorkspace().getRoot().resolve(path);
  }
}
