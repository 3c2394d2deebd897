package dev.countersign.workspace.stage;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.FileSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The git directories as a stack of layers shows them.
 *
 * @param workspaceLayers the layers above the workspace, lowest first
 * @param externalLayers the layers above a linked work tree's repository, lowest first
 */
record GitLayers(Workspace workspace, List<OverlayLayer> workspaceLayers, List<Path> externalLayers)
    implements FileSource {

  /** A path in one layer. */
  record LayerEntry(OverlayLayer layer, String path) {
    boolean isPresent() throws IOException {
      return layer.lookUpPath(path) == OverlayLayer.LookupResult.PRESENT;
    }

    Path getFile() {
      return layer.getDirectory().resolve(path);
    }

    /** Lists the layer's own files. A link that an agent created is never followed. */
    SortedMap<String, Path> listFiles(Predicate<String> nameFilter) throws IOException {
      return isPresent() && FileTrees.isDirectory(getFile())
          ? FileSource.REAL.listFiles(getFile(), nameFilter)
          : new TreeMap<>();
    }
  }

  /** Returns the entry for {@code realPath} in each layer above it, lowest first. */
  List<LayerEntry> listEntries(Path realPath) throws IOException {
    Optional<String> relativePath = workspace.relativize(realPath);
    if (relativePath.isPresent()) {
      return workspaceLayers.stream()
          .map(layer -> new LayerEntry(layer, relativePath.get()))
          .toList();
    }
    return workspace.getRepository().getCommonDirectory().filter(realPath::startsWith).stream()
        .flatMap(common ->
            externalLayers.stream()
                .map(layer ->
                    new LayerEntry(
                        new OverlayLayer(layer, common),
                        PortablePaths.of(common.relativize(realPath)))))
        .toList();
  }

  @Override
  public SortedMap<String, Path> listFiles(Path directory, Predicate<String> nameFilter)
      throws IOException {
    SortedMap<String, Path> files = FileSource.REAL.listFiles(directory, nameFilter);
    for (LayerEntry entry : listEntries(directory)) {
      for (String path : List.copyOf(files.keySet())) {
        if (entry.layer().lookUpPath(RelativePaths.join(entry.path(), path))
            != OverlayLayer.LookupResult.INHERITED) {
          files.remove(path);
        }
      }
      files.putAll(entry.listFiles(nameFilter));
    }
    return files;
  }

  /**
   * Lists the files below {@code directory} that are in any layer, even if a higher one hides them.
   */
  SortedMap<String, Path> listWrittenFiles(Path directory, Predicate<String> nameFilter)
      throws IOException {
    SortedMap<String, Path> files = new TreeMap<>();
    for (LayerEntry entry : listEntries(directory)) {
      files.putAll(entry.listFiles(nameFilter));
    }
    return files;
  }

  /** Whether the top layer writes or hides {@code realPath}, or something below it. */
  boolean isModifiedByTopLayer(Path realPath) throws IOException {
    List<LayerEntry> entries = listEntries(realPath);
    return !entries.isEmpty()
        && entries.getLast().layer().lookUpPath(entries.getLast().path())
            != OverlayLayer.LookupResult.INHERITED;
  }
}
