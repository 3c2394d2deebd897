package dev.countersign.analysis;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.platform.PortablePaths;
import dev.countersign.platform.ToolchainPaths;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.WorkspaceView;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Derives the names, location and permissions of a resolved path without reading the file. */
final class PathEffectClassifier {
  private static final Pattern HARMLESS_DEVICE =
      Pattern.compile("/dev/(null|zero|u?random|std(out|err)|fd/[12])");

  /** Safe only for reads: a write reopens the descriptor's underlying file. */
  private static final Pattern INPUT_DEVICE = Pattern.compile("/dev/(stdin|fd/[0-9]+)");

  private final WorkspaceView view;
  private final Workspace workspace;
  private final HostEnvironment hostEnvironment;
  private final ToolchainPaths toolchains;

  PathEffectClassifier(
      WorkspaceView view,
      Workspace workspace,
      HostEnvironment hostEnvironment,
      ToolchainPaths toolchains) {
    this.view = view;
    this.workspace = workspace;
    this.hostEnvironment = hostEnvironment;
    this.toolchains = toolchains;
  }

  FileEffect createReadEffect(String path) {
    return classifyByNames(FileAccess.READ, List.of(path), PathLocation.WORKSPACE);
  }

  FileEffect classifyByPath(FileAccess access, Path realPath, List<String> aliases) {
    return classifyByNames(
        access,
        aliases.isEmpty()
            ? listPathNames(realPath)
            : Stream.concat(listPathNames(realPath).stream(), aliases.stream()).distinct().toList(),
        getLocation(access, realPath));
  }

  private FileEffect classifyByNames(FileAccess access, List<String> names, PathLocation location) {
    Set<Permission> kinds =
        location == PathLocation.PRIVATE
            ? Set.of()
            : PathClassifier.classifyPath(
                names, access != FileAccess.READ, workspace.isCaseInsensitive());
    return new FileEffect(
        access,
        names.getFirst(),
        names.subList(1, names.size()),
        location,
        kinds,
        workspace.isCaseInsensitive() ? Set.of(EffectFlag.CASELESS) : Set.of());
  }

  List<String> listPathNames(Path path) {
    return workspace
        .relativize(path)
        .map(List::of)
        .orElseGet(() ->
            path.startsWith(hostEnvironment.home())
                ? List.of(
                    PortablePaths.of(path),
                    "~/" + PortablePaths.of(hostEnvironment.home().relativize(path)))
                : List.of(PortablePaths.of(path)));
  }

  private PathLocation getLocation(FileAccess access, Path realPath) {
    if (realPath.startsWith(workspace.getRoot())) {
      return PathLocation.WORKSPACE;
    }
    if (HARMLESS_DEVICE.matcher(realPath.toString()).matches()
        || (access == FileAccess.READ && INPUT_DEVICE.matcher(realPath.toString()).matches())
        || view.isPrivate(realPath)) {
      return PathLocation.PRIVATE;
    }
    if (realPath.startsWith(hostEnvironment.data())
        || (access == FileAccess.DELETE && hostEnvironment.data().startsWith(realPath))) {
      return PathLocation.OWN_DATA;
    }
    return access == FileAccess.READ && toolchains.containsPath(realPath)
        ? PathLocation.PROGRAMS
        : PathLocation.OUTSIDE;
  }

  /** Excludes git's own files, and a repository that contains the home directory. */
  Optional<String> findWorkTreeRoot(Path realPath) {
    for (Path directory = realPath;
        directory != null
            && !directory.endsWith(".git")
            && !hostEnvironment.home().startsWith(directory);
        directory = directory.getParent()) {
      if (Files.exists(directory.resolve(".git"))) {
        return Optional.of(PortablePaths.of(directory));
      }
    }
    return Optional.empty();
  }
}
