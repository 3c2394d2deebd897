package dev.countersign.sandbox.bubblewrap;

import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Copies downloads between two cache directories that have the layout of {@link CacheMounts}. */
final class CacheLayerMerger {
  private CacheLayerMerger() {}

  /** Adds the entries that are missing or older in {@code target}. No process may use either. */
  static void mergeLayers(Path source, Path target) throws IOException {
    for (Path layer : FileTrees.listEntriesOrEmpty(source)) {
      List<Path> directories =
          layer.endsWith("fresh")
              ? List.of(layer)
              : List.of(layer.resolve("upper"), layer.resolve("copy"));
      for (Path directory : directories) {
        if (FileTrees.isDirectory(directory)) {
          Path copy = Files.createDirectories(target.resolve(source.relativize(directory)));
          CacheCopier.updateCopy(directory, copy, copy.toFile().getUsableSpace() / 2);
        }
      }
    }
  }
}
