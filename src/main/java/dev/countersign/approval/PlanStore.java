package dev.countersign.approval;

import dev.countersign.platform.PortablePaths;
import dev.countersign.policy.PathPatterns;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.file.StoredJson;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The paths that approved plans name. They are stored with the stage, so a resumed review still has
 * them.
 */
public record PlanStore(Stage stage) {
  private static final int FORMAT = 1;

  record StoredPlan(int format, List<String> paths) {}

  /**
   * Returns the {@code paths} that no approved plan names, or an empty list if no plan was
   * approved.
   */
  public List<String> listUnplannedPaths(List<String> paths) throws IOException {
    if (Files.notExists(getFile())) {
      return List.of();
    }
    List<String> planned = readPaths();
    var patterns =
        new PathPatterns(
            planned.stream().filter(path -> path.contains("*")).map(path -> "/" + path).toList());
    return paths.stream()
        .filter(path ->
            planned.stream().noneMatch(entry -> RelativePaths.isWithin(path, entry))
                && !patterns.matchesWithAncestors(path))
        .toList();
  }

  /**
   * Adds {@code paths}, each a file, a directory or a glob, relative to the workspace or absolute.
   */
  void addPaths(List<String> paths) throws IOException {
    String rootPrefix = PortablePaths.of(stage.getWorkspace().getRoot()) + "/";
    Stream<String> relativePaths =
        paths.stream()
            .map(path ->
                (path.startsWith(rootPrefix) ? path.substring(rootPrefix.length()) : path)
                    .replaceAll("^(\\./)+|^\\.$|/+$", ""));
    StoredJson.writeAtomically(
        getFile(),
        new StoredPlan(
            FORMAT, Stream.concat(readPaths().stream(), relativePaths).distinct().toList()));
  }

  private List<String> readPaths() throws IOException {
    return Files.exists(getFile())
        ? StoredJson.read(getFile(), StoredPlan.class, FORMAT).paths()
        : List.of();
  }

  private Path getFile() {
    return stage.getDirectory().resolve("plan.json");
  }
}
