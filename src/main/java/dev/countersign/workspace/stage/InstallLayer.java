package dev.countersign.workspace.stage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The dependencies that approved installs wrote, without the agent's other changes to them. */
record InstallLayer(Stage stage) {
  private static final Pattern ENVIRONMENT_FILE =
      Pattern.compile("pyvenv\\.cfg|lib64|bin/(activate|python[\\d.]*)");

  OverlayLayer getLayer() throws IOException {
    return new OverlayLayer(
        Files.createDirectories(stage.getDirectory().resolve("installs")),
        stage.getWorkspace().getRoot(),
        stage.getCheckpoints()::prepareDeletion);
  }

  /**
   * Adds what {@code upper} contains below {@code directories}. Call it before {@code upper} is
   * merged into the stage.
   */
  void addWrites(OverlayLayer upper, List<String> directories) throws IOException {
    OverlayLayer installs = getLayer();
    for (String directory : directories) {
      var incoming =
          new OverlayLayer(
              upper.getDirectory().resolveSibling("installed"), stage.getWorkspace().getRoot());
      upper.snapshotPath(directory, incoming);
      Path snapshot = incoming.getDirectory().resolve(directory);
      removeAgentFiles(
          snapshot,
          stage.getLayer().getDirectory().resolve(directory),
          installs.getDirectory().resolve(directory));
      if (stage.getLayer().lookUpPath(directory) == OverlayLayer.LookupResult.HIDDEN) {
        // The install started from nothing.
        OverlayMarkers.setOpaque(snapshot, true);
      }
      installs.mergeLayer(incoming);
      FileTrees.deleteRecursively(incoming.getDirectory());
    }
  }

  /**
   * Adds the virtual environments that {@code upper} created among {@code directories}, without
   * their packages, because a later install needs their interpreter links.
   *
   * @return true if there was one
   */
  boolean addEmptyEnvironments(OverlayLayer upper, List<String> directories) throws IOException {
    boolean added = false;
    for (String directory : directories) {
      Path environment = upper.getDirectory().resolve(directory);
      if (Files.isRegularFile(environment.resolve("pyvenv.cfg"), NOFOLLOW_LINKS)
          && FileTrees.isDirectory(environment.resolve("bin"))
          && Files.exists(environment.resolve("bin/python"), NOFOLLOW_LINKS)) {
        OverlayLayer installs = getLayer();
        for (Path entry :
            Stream.concat(
                    FileTrees.listEntries(environment).stream(),
                    FileTrees.listEntries(environment.resolve("bin")).stream())
                .toList()) {
          String name = PortablePaths.of(environment.relativize(entry));
          if (ENVIRONMENT_FILE.matcher(name).matches() && !FileTrees.isDirectory(entry)) {
            upper.snapshotPath(RelativePaths.join(directory, name), installs);
          }
        }
        added = true;
      }
    }
    return added;
  }

  /** An install that only touches or moves a patched file copies the patch into its own layer. */
  private static void removeAgentFiles(Path written, Path staged, Path installed)
      throws IOException {
    if (FileTrees.isDirectory(written) && FileTrees.isDirectory(staged)) {
      for (Path entry : FileTrees.listEntries(written)) {
        Path name = entry.getFileName();
        removeAgentFiles(entry, staged.resolve(name), installed.resolve(name));
      }
    } else if (hasSameContent(written, staged) && !hasSameContent(written, installed)) {
      Files.delete(written);
    }
  }

  private static boolean hasSameContent(Path first, Path second) throws IOException {
    return Files.isRegularFile(first, NOFOLLOW_LINKS)
        && Files.isRegularFile(second, NOFOLLOW_LINKS)
        && Files.mismatch(first, second) < 0;
  }
}
