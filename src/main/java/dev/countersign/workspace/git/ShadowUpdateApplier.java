package dev.countersign.workspace.git;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Writes the refs, stashes and index entries of an update to a {@link ShadowRepository}. */
final class ShadowUpdateApplier {
  private final ShadowRepository repository;
  private final RepositoryFormat format;

  ShadowUpdateApplier(ShadowRepository repository, RepositoryFormat format) {
    this.repository = repository;
    this.format = format;
  }

  void applyUpdate(RepositoryUpdate update, RepositoryState current, String reflogMessage)
      throws IOException {
    if (!repository.hasHead()) {
      Path gitDirectory = repository.getGitDirectory();
      Files.writeString(gitDirectory.resolve(RepositoryState.HEAD), "ref: refs/heads/.invalid\n");
      if (format.reftable()) {
        Files.createDirectory(gitDirectory.resolve("reftable"));
        Files.writeString(
            gitDirectory.resolve("refs/heads"), "this repository uses the reftable format\n");
      } else {
        Files.writeString(gitDirectory.resolve(RepositoryState.HEAD), "ref: refs/heads/main\n");
      }
    }
    // Deletions are a separate transaction, because a deleted ref may be the parent of a new one.
    runIfAny(
        update.refs().stream()
            .filter(ref -> ref.after().isEmpty() && !ref.name().equals(RepositoryState.HEAD))
            .map(ref -> "delete " + ref.name() + "\n"),
        "update-ref",
        "--no-deref",
        "--stdin");
    for (boolean head : List.of(false, true)) {
      for (Transition ref : update.refs()) {
        if (head && ref.after().startsWith(RepositoryState.SYMBOLIC_PREFIX)) {
          repository.runGit(
              "",
              "symbolic-ref",
              "-m",
              reflogMessage,
              ref.name(),
              ref.after().substring(RepositoryState.SYMBOLIC_PREFIX.length()));
        }
      }
      runIfAny(
          update.refs().stream()
              .filter(ref ->
                  ref.name().equals(RepositoryState.HEAD) == head && ref.after().matches("\\w+"))
              .map(ref -> "update " + ref.name() + " " + ref.after() + "\n"),
          "update-ref",
          "-m",
          reflogMessage,
          "--no-deref",
          "--stdin");
    }
    for (Transition stash : update.stashes()) {
      applyStash(stash);
    }
    applyIndex(update, current);
  }

  private void applyStash(Transition stash) throws IOException {
    if (!stash.before().isEmpty()) {
      List<String> ids = repository.listStashes().stream().map(fields -> fields[0]).toList();
      if (ids.size() == 1) {
        repository.runGit("", "update-ref", "-d", "refs/stash");
      } else {
        repository.runGit(
            "",
            "reflog",
            "delete",
            "--updateref",
            "--rewrite",
            "refs/stash@{" + ids.indexOf(stash.name()) + "}");
      }
    }
    if (!stash.after().isEmpty()) {
      repository.runGit(
          "", "update-ref", "--create-reflog", "-m", stash.after(), "refs/stash", stash.name());
    }
  }

  private void applyIndex(RepositoryUpdate update, RepositoryState current) throws IOException {
    // Mode 0 removes all stages of a path.
    runIfAny(
        Stream.concat(
            update.index().stream()
                .map(entry -> "0 " + format.getZeroId() + "\t" + entry.name() + "\0"),
            update.index().stream()
                .filter(entry -> !entry.after().equals(RepositoryState.INTENT_TO_ADD))
                .flatMap(
                    entry -> entry.after().lines().map(line -> line + "\t" + entry.name() + "\0"))),
        "update-index",
        "-z",
        "--index-info");
    Set<String> skippedPaths = new HashSet<>(update.skippedPaths());
    skippedPaths.addAll(current.skippedPaths());
    runIfAny(
        update.index().stream()
            .filter(entry -> entry.after().endsWith(" 0") && skippedPaths.contains(entry.name()))
            .map(entry -> entry.name() + "\0"),
        "update-index",
        "--skip-worktree",
        "-z",
        "--stdin");
    Path placeholders = repository.getTemporaryDirectory().resolve("placeholders");
    for (Transition entry : update.index()) {
      Path placeholder = placeholders.resolve(entry.name()).normalize();
      if (entry.after().equals(RepositoryState.INTENT_TO_ADD)
          && placeholder.startsWith(placeholders)) {
        Files.createDirectories(requireNonNull(placeholder.getParent()));
        Files.createFile(placeholder);
      }
    }
    if (Files.exists(placeholders)) {
      repository.runGit(
          "",
          "-C",
          placeholders.toString(),
          "--work-tree=.",
          "add",
          "--force",
          "--intent-to-add",
          ".");
    }
  }

  private void runIfAny(Stream<String> inputRecords, String... arguments) throws IOException {
    String input = inputRecords.collect(joining());
    if (!input.isEmpty()) {
      repository.runGit(input, arguments);
    }
  }
}
