package dev.countersign.workspace.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Moves the objects that an update needs from a stage's layers to its object store, and from there
 * to the real repository. An agent can write a file under any object's name, so only the store,
 * whose ids git has computed, is used to evaluate and publish commits.
 */
public record ObjectTransfer(ShadowRepository shadow) {
  private static final Pattern OBJECT_FILE =
      Pattern.compile("\\p{XDigit}{2}/\\p{XDigit}+|pack/[\\w-]+\\.(pack|idx)");

  /** Exposes the unverified {@code files}, by their path in an object directory, to the shadow. */
  public void linkObjects(Map<String, Path> files) throws IOException {
    for (Map.Entry<String, Path> file : files.entrySet()) {
      if (OBJECT_FILE.matcher(file.getKey()).matches()) {
        Path link = shadow.getObjectDirectory().resolve(file.getKey());
        Files.createDirectories(requireNonNull(link.getParent()));
        Files.createLink(link, file.getValue());
      }
    }
  }

  /**
   * Verifies the objects of {@code update} and adds them to {@code objectStore}. Afterwards the
   * shadow has no unverified objects.
   *
   * @param knownTips objects whose history is already in the real repository or the store
   */
  public void importObjects(RepositoryUpdate update, List<String> knownTips, Path objectStore)
      throws IOException {
    String revisions = formatRevisions(update, knownTips);
    Path pack = shadow.getTemporaryDirectory().resolve("incoming.pack");
    if (!revisions.isEmpty()) {
      Files.move(
          shadow.runGitToFile(
              revisions.getBytes(UTF_8), "pack-objects", "--revs", "--stdout", "--quiet"),
          pack);
    }
    for (Path entry : FileTrees.listEntries(shadow.getObjectDirectory())) {
      if (!entry.endsWith("info")) {
        FileTrees.deleteRecursively(entry);
      }
    }
    if (!revisions.isEmpty()) {
      String name =
          "pack-"
              + shadow
                  .runGit("", "index-pack", "--fsck-objects", pack.toString())
                  .lines()
                  .findFirst()
                  .orElseThrow();
      Path packDirectory = Files.createDirectories(objectStore.resolve("pack"));
      FileTrees.sync(pack);
      FileTrees.sync(pack.resolveSibling("incoming.idx"));
      Files.move(pack, packDirectory.resolve(name + ".pack"), StandardCopyOption.REPLACE_EXISTING);
      Files.move(
          pack.resolveSibling("incoming.idx"),
          packDirectory.resolve(name + ".idx"),
          StandardCopyOption.REPLACE_EXISTING);
      shadow.runGit(revisions, "rev-list", "--objects", "--quiet", "--stdin");
    }
  }

  /**
   * Returns the files of one pack with the objects of {@code update} that {@code realTips} lack.
   */
  public List<PathChange> exportObjects(
      RepositoryUpdate update, List<String> realTips, BlobStore blobs) throws IOException {
    String revisions = formatRevisions(update, realTips);
    List<PathChange> changes = new ArrayList<>();
    if (!revisions.isEmpty()) {
      Path packDirectory = shadow.getObjectDirectory().resolve("pack");
      shadow.runGit(
          revisions,
          "pack-objects",
          "--revs",
          "--non-empty",
          "--quiet",
          packDirectory.resolve("pack").toString());
      // Git finds a pack by its .idx file, which is therefore written last.
      for (Path file : FileTrees.listEntries(packDirectory).reversed()) {
        changes.add(
            new PathChange(shadow.toWorkspacePath(file), FileVersion.ABSENT, blobs.capture(file)));
      }
    }
    return changes;
  }

  private static String formatRevisions(RepositoryUpdate update, List<String> excludedTips) {
    Set<String> included = new LinkedHashSet<>(update.listNewTips());
    excludedTips.forEach(included::remove);
    included.addAll(update.listNewBlobs());
    return included.isEmpty()
        ? ""
        : Stream.concat(included.stream(), excludedTips.stream().map(id -> "^" + id))
            .collect(joining("\n", "", "\n"));
  }
}
