package dev.countersign.analysis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.git.RepositoryUpdate;
import dev.countersign.workspace.git.ShadowRepository;
import dev.countersign.workspace.git.Transition;
import dev.countersign.workspace.stage.GitStep;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Derives the effects of new commits, index entries and moved refs. */
public record GitStepAnalyzer(
    Stage stage, FileEffectAnalyzer fileAnalyzer, List<GitStep> gitSteps) {
  private static final int MAX_TEXT_BYTES = 16 << 20;

  /** Returns {@code changes} without those that a switch or merge brought from existing commits. */
  public List<PathChange> removeCheckoutChanges(List<PathChange> changes) throws IOException {
    Map<String, List<PathChange>> checkedOut =
        gitSteps.stream()
            .flatMap(step -> step.checkoutChanges().stream())
            .collect(Collectors.groupingBy(PathChange::path));
    listCommittedChanges().forEach(change -> checkedOut.remove(change.path()));
    List<PathChange> remaining = new ArrayList<>();
    for (PathChange change : changes) {
      boolean matches = false;
      for (PathChange checkout : checkedOut.getOrDefault(change.path(), List.of())) {
        matches |=
            isSameContent(checkout.before(), change.before())
                && isSameContent(checkout.after(), change.after());
      }
      if (!matches) {
        remaining.add(change);
      }
    }
    return remaining;
  }

  /** Lists the changes that the new commits themselves make. */
  public List<PathChange> listCommittedChanges() {
    return gitSteps.stream()
        .flatMap(step -> step.commits().stream())
        .flatMap(commit -> commit.listOwnChanges().stream())
        .distinct()
        .toList();
  }

  /** Lists the changes that the new commits and index entries make. */
  public List<PathChange> listRecordedChanges() throws IOException {
    List<PathChange> indexChanges =
        removeCheckoutChanges(
            gitSteps.stream().flatMap(step -> step.indexChanges().stream()).toList());
    return Stream.concat(listCommittedChanges().stream(), indexChanges.stream())
        .distinct()
        .toList();
  }

  /** Returns the effect of each recorded change whose content is not the developer's real file. */
  public Map<PathChange, FileEffect> analyzeRecordedChanges() throws IOException {
    Map<PathChange, FileEffect> effects = new LinkedHashMap<>();
    for (PathChange change : listRecordedChanges()) {
      Workspace workspace = stage.getWorkspace();
      FileVersion real =
          workspace.hasSymlinkAncestor(change.path())
              ? FileVersion.ABSENT
              : stage.getBlobStore().capture(workspace.getRoot().resolve(change.path()));
      if (!isSameContent(change.after(), real)) {
        FileEffect effect = fileAnalyzer.analyzeObservedChange(change);
        // The parent commit retains a file that a commit removes.
        effects.put(
            change,
            change.after().exists()
                ? effect
                : FileEffectAnalyzer.withFlag(effect, EffectFlag.DISPOSABLE));
      }
    }
    return effects;
  }

  /** Returns an effect for each moved ref, whatever command or script moved it. */
  public List<Effect> analyzeRefs() throws IOException {
    List<Effect> effects = new ArrayList<>();
    Set<String> defaultBranches = stage.getWorkspace().getRepository().getDefaultBranches();
    for (GitStep step : gitSteps) {
      RepositoryUpdate update = step.update();
      for (Transition ref : update.refs()) {
        boolean changesDefaultBranch =
            fileAnalyzer.getEvaluator().getPolicy().isPullRequestOnly()
                && !update.createsRepository()
                && defaultBranches.contains(ref.name().replaceFirst("^refs/heads/", ""))
                && !isKnownTip(update, ref);
        String description = update.describeRef(ref.name());
        effects.add(
            new Effect.CommandEffect(
                List.of("move the ref"),
                List.of(description),
                List.of(),
                Set.of(Permission.GIT_HISTORY),
                changesDefaultBranch ? Set.of(EffectFlag.DEFAULT_BRANCH) : Set.of(),
                List.of(),
                description));
      }
    }
    return effects;
  }

  /** Whether the branch moves to its commit in the real repository or on one of its remotes. */
  private boolean isKnownTip(RepositoryUpdate update, Transition ref) throws IOException {
    try (ShadowRepository shadow = stage.getGit().openRealShadow(update)) {
      return shadow.readState(false).refs().entrySet().stream()
          .anyMatch(real ->
              real.getValue().equals(ref.after())
                  && real.getKey()
                      .replaceFirst("^refs/remotes/[^/]+/", "refs/heads/")
                      .equals(ref.name()));
    }
  }

  /** Compares a blob with a file, allowing for line-ending conversion and Git LFS pointers. */
  public boolean isSameContent(FileVersion blob, FileVersion file) throws IOException {
    if (blob.kind() != file.kind() || blob.toGitMode() != file.toGitMode()) {
      return false;
    }
    if (blob.hash().equals(file.hash())) {
      return true;
    }
    Optional<String> blobText = readText(blob);
    return blobText.isPresent()
        && (blobText
                .get()
                .matches("version https://git-lfs\\S+\noid sha256:" + file.hash() + "\nsize \\d+\n")
            || blobText.equals(readText(file)));
  }

  private Optional<String> readText(FileVersion version) throws IOException {
    Path file = stage.getBlobStore().getBlobPath(version);
    return Files.size(file) > MAX_TEXT_BYTES
        ? Optional.empty()
        : Optional.of(Files.readString(file, ISO_8859_1).replace("\r\n", "\n"));
  }
}
