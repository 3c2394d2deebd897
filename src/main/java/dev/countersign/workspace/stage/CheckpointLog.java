package dev.countersign.workspace.stage;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.file.JsonLinesFile;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Checkpoint.Kind;
import dev.countersign.workspace.stage.LayerIndex.LayerEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.lang3.StringUtils;

/**
 * The checkpoints of a stage, each stored as a delta from the previous one. The log only grows: a
 * rewind is one more step. Only {@link #listSteps} is thread-safe.
 */
public final class CheckpointLog {
  static final String DIRECTORY_NAME = "checkpoints";
  private static final int MAX_SUMMARY_LENGTH = 160;

  /** Retains a stage that a rewind or revert has emptied, so that it can be rewound again. */
  private static final String REWOUND_MARKER = "rewound";

  /** The conversation whose position each checkpoint records. */
  public interface ConversationTracker {
    /** Stores the conversation and returns its position. */
    int saveConversation() throws IOException;

    String redactText(String text);
  }

  record StoredStep(
      Checkpoint checkpoint,
      String checkoutState,
      List<Delta<PathChange>> manifest,
      List<Delta<LayerEntry>> entries) {}

  private final Stage stage;
  private final Path directory;
  private final JsonLinesFile<StoredStep> file;
  private final LayerIndex index;
  private final List<StoredStep> steps = new CopyOnWriteArrayList<>();
  private final Map<String, PathChange> recordedManifest = new HashMap<>();

  /** The paths whose manifest entries may differ from {@code recordedManifest}. */
  private final Set<String> unrecordedPaths = new HashSet<>();

  private Optional<ConversationTracker> conversation = Optional.empty();

  CheckpointLog(Stage stage, Path stageDirectory, BlobStore blobs) throws IOException {
    this.stage = stage;
    this.directory = stageDirectory.resolve(DIRECTORY_NAME);
    this.file = new JsonLinesFile<>(directory.resolve("steps-1.jsonl"), StoredStep.class);
    this.index = new LayerIndex(stageDirectory, directory.resolve("objects"), blobs);
    file.readRecords().forEach(this::registerStep);
    unrecordedPaths.addAll(recordedManifest.keySet());
  }

  public void setConversation(ConversationTracker tracker) {
    conversation = Optional.of(tracker);
  }

  /** Returns every step in order, including those that a rewind abandoned. */
  public List<Checkpoint> listSteps() {
    return steps.stream().map(StoredStep::checkpoint).toList();
  }

  /** Returns the changes that a publish would have written after {@code step}, sorted by path. */
  List<PathChange> listStagedChanges(int step) {
    Map<String, PathChange> manifest = new TreeMap<>();
    steps.stream()
        .limit(step + 1L)
        .flatMap(stored -> stored.manifest().stream())
        .forEachOrdered(delta -> delta.applyTo(manifest));
    return manifest.values().stream().filter(change -> !change.isNoOp()).toList();
  }

  /** Returns the conversation position of the last step, or -1. */
  public int getConversationPosition() {
    return steps.isEmpty() ? -1 : steps.getLast().checkpoint().conversationPosition();
  }

  public Checkpoint getStep(int step) throws CheckpointException {
    if (step < 0 || step >= steps.size()) {
      throw new CheckpointException(
          "There is no step "
              + step
              + (steps.isEmpty() ? "." : "; the steps are 0 to " + (steps.size() - 1) + "."));
    }
    return steps.get(step).checkpoint();
  }

  /**
   * Saves the conversation, and records a step if the stage has changed. A marker or a publish is
   * always recorded.
   */
  public void recordStep(Kind kind, String summary) throws IOException {
    recordStep(
        kind, summary, conversation.isPresent() ? conversation.get().saveConversation() : -1);
  }

  private void recordStep(Kind kind, String summary, int position) throws IOException {
    completePendingRewind();
    Map<String, PathChange> manifest = stage.getManifestEntries();
    List<Delta<PathChange>> manifestDeltas =
        unrecordedPaths.stream()
            .sorted()
            .map(
                path -> new Delta<PathChange>(path, recordedManifest.get(path), manifest.get(path)))
            .filter(delta -> !Objects.equals(delta.before(), delta.after()))
            .toList();
    manifestDeltas.forEach(delta -> index.markStagedPath(delta.path()));
    List<Delta<LayerEntry>> entryDeltas = index.scanChanges(manifest);
    if (kind == Kind.MARKER
        || kind == Kind.PUBLISH
        || !manifestDeltas.isEmpty()
        || entryDeltas.stream().anyMatch(LayerIndex::isVisibleChange)) {
      appendStep(kind, summary, steps.size() - 1, position, manifestDeltas, entryDeltas);
      index.clearDirtyPaths();
    }
    unrecordedPaths.clear();
    if (kind == Kind.PUBLISH) {
      clearRewoundMarker();
    }
  }

  /** Records the changes that no step has recorded, which an interrupted action leaves. */
  public void recordUnfinishedStep() throws IOException {
    recordStep(Kind.AGENT, "Unfinished step");
  }

  /** Throws unless the state after {@code step} can be restored. */
  public void requireRestorable(int step) throws CheckpointException {
    getStep(step);
    if (!steps.get(step).checkoutState().equals(stage.getCheckoutState())) {
      throw new CheckpointException(
          "Step "
              + step
              + " was made on "
              + steps.get(step).checkoutState()
              + ", and the stage is now on "
              + stage.getCheckoutState()
              + ".");
    }
    if (listSteps().stream().skip(step).anyMatch(later -> later.kind() == Kind.PUBLISH)) {
      throw new CheckpointException(
          "Step " + step + " is not after the last publish. To reverse a publish, use undo.");
    }
  }

  /**
   * Restores the manifest, the scratch files and the git state after {@code step}. No command may
   * be running, and the present state must be recorded.
   *
   * @param position the conversation position after the rewind
   */
  public Checkpoint rewindTo(int step, int position) throws IOException, CheckpointException {
    requireRestorable(step);
    List<StoredStep> laterSteps = List.copyOf(steps).subList(step + 1, steps.size());
    List<Delta<LayerEntry>> entryDeltas =
        Delta.invertAll(laterSteps.stream().flatMap(later -> later.entries().stream()));
    Optional<String> missingPath = index.findMissingContent(entryDeltas);
    if (missingPath.isPresent()) {
      throw new CheckpointException(
          "The content of " + missingPath.get() + " at step " + step + " is no longer stored.");
    }
    setRewoundMarker();
    // The appended step is the commit point: from then on, opening the stage completes the rewind.
    FileTrees.sync(Files.writeString(getPendingMarker(steps.size()), ""));
    FileTrees.sync(directory);
    appendStep(
        Kind.REWIND,
        "Rewind to step " + step,
        step,
        position,
        Delta.invertAll(laterSteps.stream().flatMap(later -> later.manifest().stream())),
        entryDeltas);
    FileTrees.sync(file.file());
    completePendingRewind();
    return steps.getLast().checkpoint();
  }

  /** Stages {@code inverse}, the result of {@link StepReverter}, as one step. */
  public Checkpoint applyRevert(int step, List<PathChange> inverse, int position)
      throws IOException {
    setRewoundMarker();
    stage.applySteps(inverse);
    recordStep(Kind.DEVELOPER, "Revert step " + step, position);
    return steps.getLast().checkpoint();
  }

  /** Writes the last step to the layers and the manifest, if it is an incomplete rewind. */
  void completePendingRewind() throws IOException {
    Path marker = getPendingMarker(steps.size() - 1);
    if (steps.isEmpty()
        || steps.getLast().checkpoint().kind() != Kind.REWIND
        || !Files.exists(marker)) {
      return;
    }
    try {
      index.restoreEntries(steps.getLast().entries());
    } finally {
      stage.getLayer().invalidateLookups();
    }
    stage.replaceManifest(recordedManifest);
    Files.delete(marker);
  }

  /** Must be called when the manifest entry of {@code path} changes. */
  void markManifestPath(String path) {
    unrecordedPaths.add(path);
  }

  /** Makes the next step rescan {@code path}, which was changed in place. */
  void markChangedPath(String path) {
    index.markStagedPath(path);
  }

  /** Must be called before a layer deletes or replaces {@code entry}. */
  void prepareDeletion(Path entry) throws IOException {
    index.prepareDeletion(entry);
  }

  /** Whether a rewind or revert retains the stage, even if it has no changes. */
  public boolean isRewound() {
    return isRewound(stage.getDirectory());
  }

  /** Lets the stage be deleted when it has no changes. */
  public void clearRewoundMarker() throws IOException {
    Files.deleteIfExists(directory.resolve(REWOUND_MARKER));
  }

  static boolean isRewound(Path stageDirectory) {
    return Files.exists(stageDirectory.resolve(DIRECTORY_NAME).resolve(REWOUND_MARKER));
  }

  private void setRewoundMarker() throws IOException {
    Files.writeString(directory.resolve(REWOUND_MARKER), "");
  }

  private Path getPendingMarker(int step) {
    return directory.resolve("pending-" + step);
  }

  private void appendStep(
      Kind kind,
      String summary,
      int parentStep,
      int position,
      List<Delta<PathChange>> manifestDeltas,
      List<Delta<LayerEntry>> entryDeltas)
      throws IOException {
    var checkpoint =
        new Checkpoint(
            steps.size(),
            kind,
            formatSummary(conversation.map(tracker -> tracker.redactText(summary)).orElse(summary)),
            parentStep,
            position,
            kind == Kind.PUBLISH ? List.of() : listFileChanges(manifestDeltas));
    var step = new StoredStep(checkpoint, stage.getCheckoutState(), manifestDeltas, entryDeltas);
    file.appendRecord(step);
    registerStep(step);
  }

  static String formatSummary(String text) {
    return StringUtils.abbreviate(StringUtils.normalizeSpace(text), MAX_SUMMARY_LENGTH);
  }

  private void registerStep(StoredStep step) {
    steps.add(step);
    step.manifest().forEach(delta -> delta.applyTo(recordedManifest));
    index.updateEntries(step.entries());
  }

  /** A path without a manifest entry has its base version. */
  private static List<PathChange> listFileChanges(List<Delta<PathChange>> manifestDeltas) {
    List<PathChange> changes = new ArrayList<>();
    for (Delta<PathChange> delta : manifestDeltas) {
      PathChange before = delta.before();
      PathChange after = delta.after();
      if (before != null && after != null) {
        changes.add(new PathChange(delta.path(), before.after(), after.after()));
      } else if (after != null) {
        changes.add(after);
      } else if (before != null) {
        changes.add(before.reverse());
      }
    }
    return changes.stream().filter(change -> !change.isNoOp()).toList();
  }
}
