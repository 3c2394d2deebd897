package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Removes credentials from git configuration files. */
public final class GitConfigSanitizer {
  private static final List<String> CONFIG_FILE_NAMES = List.of("config", "config.worktree");
  private static final Pattern CREDENTIALS =
      Pattern.compile(
          "(?im)(?<=https?://)[^/\\s]+@|^[ \\t]*(extraheader|helper|\\w*pass(word)?|\\w*token|\\w*secret)[ \\t]*=.*$");

  public static final String ATTRIBUTES_PATH = "/run/git/attributes";

  private GitConfigSanitizer() {}

  /**
   * Returns gitattributes that exclude the content of the {@code hidden} paths from diffs, logs and
   * searches.
   */
  public static String buildHidingAttributes(Path root, List<Path> hidden) {
    return listPatterns(root, hidden).stream()
        .map(pattern -> pattern + " -diff\n" + pattern + "/** -diff\n")
        .collect(joining());
  }

  /** Tests by its path whether {@code file} is a repository's configuration file. */
  public static boolean isConfigFile(Path file) {
    return PortablePaths.of(file).contains("/.git/")
        && CONFIG_FILE_NAMES.stream().anyMatch(file::endsWith);
  }

  public static byte[] removeCredentials(byte[] config) {
    return CREDENTIALS.matcher(new String(config, ISO_8859_1)).replaceAll("").getBytes(ISO_8859_1);
  }

  /** Lists the configuration files of the repository, its work trees and its submodules. */
  public static List<Path> listConfigFiles(Workspace workspace) throws IOException {
    List<Path> files = new ArrayList<>();
    Deque<Path> pending =
        new ArrayDeque<>(workspace.getRepository().getCommonDirectory().stream().toList());
    while (!pending.isEmpty()) {
      Path directory = pending.pop();
      CONFIG_FILE_NAMES.stream()
          .map(directory::resolve)
          .filter(file -> Files.isRegularFile(file, NOFOLLOW_LINKS))
          .forEach(files::add);
      // A directory without HEAD contains work trees or submodules, whose names may contain
      // slashes.
      (Files.exists(directory.resolve("HEAD"))
              ? List.of(directory.resolve("modules"), directory.resolve("worktrees"))
              : FileTrees.listEntries(directory))
          .stream().filter(entry -> FileTrees.isDirectory(entry)).forEach(pending::add);
    }
    return files;
  }

  /**
   * Maps each visible file that contains credentials to its sanitized copy in {@code directory}.
   */
  public static Map<Path, Path> writeSanitizedCopies(WorkspaceView view, Path directory)
      throws IOException {
    Map<Path, Path> copies = new LinkedHashMap<>();
    for (Path file : listConfigFiles(view.getWorkspace())) {
      byte[] config = Files.readAllBytes(file);
      byte[] sanitized = removeCredentials(config);
      boolean visible =
          !file.startsWith(view.getWorkspace().getRoot())
              || view.findBackingPath(file).equals(Optional.of(file));
      if (visible && sanitized.length < config.length) {
        copies.put(file, Files.write(directory.resolve("git-config-" + copies.size()), sanitized));
      }
    }
    return copies;
  }

  /** Returns a gitignore pattern for each of {@code paths} that is below {@code root}. */
  static List<String> listPatterns(Path root, List<Path> paths) {
    return paths.stream()
        .filter(path -> path.startsWith(root))
        .map(path ->
            "/" + PortablePaths.of(root.relativize(path)).replaceAll("[\\s\\[\\]\\\\]", "?"))
        .toList();
  }
}
