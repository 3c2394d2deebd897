package dev.countersign.sandbox.bubblewrap;

import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A bubblewrap argument list that tracks which mount provides each path. */
final class MountArguments {
  private record Mount(Path target, boolean tmpfs) {}

  private final List<String> arguments = new ArrayList<>();
  private final Set<Path> namedPaths = new LinkedHashSet<>();
  private final Map<Path, List<Path>> layersByOverlay = new LinkedHashMap<>();
  private final List<Mount> mounts = new ArrayList<>();
  private final List<Path> writableDirectories = new ArrayList<>();

  void add(Object... values) {
    for (Object value : values) {
      arguments.add(value.toString());
      if (value instanceof Path path) {
        namedPaths.add(path);
      }
    }
  }

  /** Adds {@code options}, followed by {@code target}. */
  void addMount(Path target, Object... options) {
    isolateFromTmp(target);
    add(options);
    add(target);
    mounts.add(new Mount(target, options[0].equals("--tmpfs") || options[0].equals("--dev")));
  }

  void addTmpfs(Path target) {
    addMount(target, "--tmpfs");
  }

  void addReadOnly(Path source, Path target) {
    addMount(target, "--ro-bind", source);
  }

  /** Binds a directory that Countersign owns, whose writes count towards the disk limit. */
  void addPrivateDirectory(Path source, boolean readOnly, Path target) {
    addMount(target, readOnly ? "--ro-bind" : "--bind", source);
    if (!readOnly) {
      writableDirectories.add(source);
    }
  }

  /** Mounts {@code lower} at {@code target}, under the upper directory in {@code layer}. */
  void addOverlay(Path lower, Path layer, boolean readOnly, Path target) throws IOException {
    Path upper = Files.createDirectories(layer.resolve("upper"));
    if (readOnly) {
      addReadOnlyOverlay(List.of(lower, upper), target);
    } else {
      addWritableOverlay(
          List.of(lower), upper, Files.createDirectories(layer.resolve("work")), target);
    }
  }

  void addReadOnlyOverlay(List<Path> layers, Path target) {
    addOverlaySources(layers, target);
    addMount(target, "--ro-overlay");
  }

  void addWritableOverlay(List<Path> layers, Path upper, Path work, Path target) {
    addOverlaySources(layers, target);
    addMount(target, "--overlay", upper, work);
    writableDirectories.add(upper);
  }

  private void addOverlaySources(List<Path> layers, Path target) {
    isolateFromTmp(target);
    layersByOverlay.put(target, layers);
    layers.forEach(layer -> add("--overlay-src", layer));
  }

  /** Creates {@code link}, unless a mount already provides that path. Add links after mounts. */
  void addLink(Path link, Path target) {
    isolateFromTmp(link);
    if (findMount(link).map(Mount::tmpfs).orElse(true)
        && mounts.stream().noneMatch(mount -> mount.target().startsWith(link))) {
      add("--symlink", target, link);
      mounts.add(new Mount(link, false));
    }
  }

  /** A mount point must not be below a directory that an earlier command could have replaced. */
  private void isolateFromTmp(Path target) {
    if (target.getNameCount() > 2
        && findMount(target).equals(Optional.of(new Mount(WorkspaceView.TMP, false)))) {
      Path directory = WorkspaceView.TMP.resolve(target.getName(1));
      add("--tmpfs", directory);
      mounts.add(new Mount(directory, true));
    }
  }

  private Optional<Mount> findMount(Path path) {
    return mounts.reversed().stream().filter(mount -> path.startsWith(mount.target())).findFirst();
  }

  /** Tests whether {@code path} is in a mount of host files. */
  boolean isBacked(Path path) {
    return findMount(path).filter(mount -> !mount.tmpfs()).isPresent();
  }

  /** Returns the host directories that receive the process's writes. */
  List<Path> getWritableDirectories() {
    return writableDirectories;
  }

  /** Returns the tmpfs mount points that no later mount covers. */
  List<Path> listTmpfsDirectories() {
    return mounts.stream()
        .filter(mount -> mount.tmpfs() && findMount(mount.target()).equals(Optional.of(mount)))
        .map(Mount::target)
        .distinct()
        .toList();
  }

  /**
   * Returns the host paths that setting up these mounts resolves. An overlay caches each lookup, so
   * a mount point inside one depends on all its ancestors in every layer.
   */
  List<Path> listDependencies() {
    Set<Path> dependencies = new LinkedHashSet<>(namedPaths);
    layersByOverlay.forEach((target, layers) -> {
      for (Path path : namedPaths) {
        for (Path inner = path;
            inner != null && inner.startsWith(target);
            inner = inner.getParent()) {
          for (Path layer : layers) {
            dependencies.add(layer.resolve(target.relativize(inner)));
          }
        }
      }
    });
    return List.copyOf(dependencies);
  }

  List<String> toList() {
    return List.copyOf(arguments);
  }
}
