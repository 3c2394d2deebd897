package dev.countersign.workspace.publish;

import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.stage.NetChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Where the paths that a publish creates get their attributes. Other new paths get the defaults.
 *
 * @param templates maps a path to the file or directory whose owner, group and access list it takes
 * @param directoryModes the permission bits of new directories
 */
public record NewPathAttributes(Map<String, Path> templates, Map<String, Integer> directoryModes) {
  public static final NewPathAttributes NONE = new NewPathAttributes(Map.of(), Map.of());

  /**
   * Returns the attributes that were stored in {@code journalDirectory} for the paths of {@code
   * undoJournal}.
   */
  static NewPathAttributes ofUndo(PublishJournal undoJournal, Path journalDirectory) {
    Map<String, Path> templates = new HashMap<>();
    Stream.concat(undoJournal.listPaths().stream(), undoJournal.createdDirectories().stream())
        .forEach(path ->
            templates.put(path, AttributeTemplates.of(journalDirectory).getTemplatePath(path)));
    return new NewPathAttributes(templates, Map.of());
  }

  /**
   * A renamed file or directory keeps its attributes, and a new directory has the mode that it has
   * on {@code stage}.
   */
  public static NewPathAttributes of(Stage stage, List<PathChange> changes) throws IOException {
    Path root = stage.getWorkspace().getRoot();
    Map<String, Path> templates = new HashMap<>();
    Set<String> removedDirectories = Set.copyOf(stage.getView().findRemovedDirectories(changes));
    NetChange.of(changes, stage.getBlobStore())
        .renames()
        .forEach((source, target) -> {
          templates.put(target, root.resolve(source));
          String from = source;
          String to = target;
          while (!to.isEmpty()
              && RelativePaths.getFileName(from).equals(RelativePaths.getFileName(to))
              && removedDirectories.contains(RelativePaths.getParent(from))) {
            from = RelativePaths.getParent(from);
            to = RelativePaths.getParent(to);
            templates.putIfAbsent(to, root.resolve(from));
          }
        });
    Map<String, Integer> directoryModes = new HashMap<>();
    int defaultMode = stage.getBlobStore().getDefaultDirectoryMode();
    for (String directory :
        changes.stream()
            .flatMap(change -> RelativePaths.getAncestors(change.path()).stream())
            .distinct()
            .toList()) {
      Path stagedDirectory =
          stage
              .getView()
              .findBackingPath(root.resolve(directory))
              .filter(FileTrees::isDirectory)
              .orElse(null);
      if (stagedDirectory != null && FileTrees.getMode(stagedDirectory) != defaultMode) {
        directoryModes.put(directory, FileTrees.getMode(stagedDirectory));
      }
    }
    return new NewPathAttributes(templates, directoryModes);
  }

  Optional<Path> findTemplate(String path, Predicate<Path> hasExpectedKind) {
    return Optional.ofNullable(templates.get(path)).filter(hasExpectedKind);
  }
}
