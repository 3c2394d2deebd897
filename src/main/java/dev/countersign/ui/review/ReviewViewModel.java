package dev.countersign.ui.review;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Card;
import dev.countersign.action.CheckStatus;
import dev.countersign.action.FileChange;
import dev.countersign.action.ReviewAction;
import dev.countersign.action.TaskEvent;
import dev.countersign.app.publish.PostPublishStatus;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.diff.HunkSteps;
import dev.countersign.ui.diff.ReviewAnnotations;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.text.FileReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.binding.ObjectBinding;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.IntegerProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleIntegerProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import org.jspecify.annotations.Nullable;

/**
 * The files under review: those of the pending card, then the staged ones; if there are none, those
 * of the last publish.
 */
@SuppressWarnings("BadInstanceof") // A pattern reads a property once and checks it for null.
public final class ReviewViewModel {
  final ReviewAnnotations annotations = new ReviewAnnotations();
  final ObjectProperty<TaskEvent.Staged> staged =
      new SimpleObjectProperty<>(TaskEvent.Staged.EMPTY);
  final ObjectProperty<@Nullable PostPublishStatus> publishStatus = new SimpleObjectProperty<>();
  final ObjectProperty<List<ReviewFile>> entries = new SimpleObjectProperty<>(List.of());
  final ObjectProperty<@Nullable ReviewFile> selected = new SimpleObjectProperty<>();
  final ObservableValue<@Nullable Card> publishCard;
  final BackgroundTask publishStatusTask = new BackgroundTask();

  /** The line to reveal in the selected file; the diff resets it to 0. */
  final IntegerProperty requestedLine = new SimpleIntegerProperty();

  private final HunkSteps hunkSteps = new HunkSteps();
  private final ObservableValue<@Nullable FileChange> selectedStagedFile =
      selected.map(
          entry -> entry != null && entry.group() == ReviewFile.Group.STAGED ? entry.file() : null);

  private final BooleanProperty maximized = new SimpleBooleanProperty();

  final MentionIndex mentions = new MentionIndex();
  final FileListViewModel fileList = new FileListViewModel(this);
  final ReviewProgressTracker progress = new ReviewProgressTracker(annotations);
  final IncrementalReview incremental = new IncrementalReview(staged, progress.reviewedVersions);

  /** The failure of the last action on the selected file, or an empty string. */
  final StringProperty actionErrorMessage = new SimpleStringProperty("");

  /** True while the selection shows the agent's latest edit, not a choice of the user's. */
  private boolean followingAgent = true;

  final BooleanProperty checking = new SimpleBooleanProperty();

  private final ReadOnlyObjectProperty<@Nullable Card> card;
  private final ObjectProperty<CheckStatus> lastCheck =
      new SimpleObjectProperty<>(CheckStatus.NOT_RUN);

  /** The rejections at the time of the last check. */
  private final ObjectProperty<Map<FileChange, Set<Integer>>> rejectionsAtLastCheck =
      new SimpleObjectProperty<>(Map.of());

  final ObjectBinding<CheckStatus> verification =
      Bindings.createObjectBinding(
          () ->
              lastCheck.get() == CheckStatus.NOT_RUN
                      || annotations.rejectedProperty().get().equals(rejectionsAtLastCheck.get())
                  ? lastCheck.get()
                  : CheckStatus.STALE,
          lastCheck,
          annotations.rejectedProperty(),
          rejectionsAtLastCheck);

  private final BooleanBinding hasStaged;
  private final BooleanBinding awaitsPublish;

  public ReviewViewModel(ReadOnlyObjectProperty<@Nullable Card> card) {
    this.card = card;
    this.publishCard =
        card.map(pendingCard ->
            pendingCard != null && pendingCard.kind() == Card.Kind.PUBLISH ? pendingCard : null);
    this.awaitsPublish =
        Bindings.createBooleanBinding(() -> publishCard.getValue() != null, publishCard);
    // A publish of commits alone has no files.
    this.hasStaged =
        Bindings.createBooleanBinding(() -> !staged.get().files().isEmpty(), staged)
            .or(awaitsPublish);
    card.subscribe(pendingCard -> {
      updateEntries(Optional.empty());
      if (followingAgent && pendingCard != null && pendingCard.kind() == Card.Kind.PUBLISH) {
        followingAgent = false;
        fileList.selectUnviewed(0);
      }
    });
    Stream.of(publishStatus, incremental.enabled, incremental.files)
        .forEach(value -> value.subscribe((_, _) -> updateEntries(Optional.empty())));
  }

  public BooleanBinding hasStagedProperty() {
    return hasStaged;
  }

  public BooleanBinding awaitsPublishProperty() {
    return awaitsPublish;
  }

  public BooleanBinding createHasCommentsBinding() {
    return Bindings.isNotEmpty(annotations.getComments());
  }

  /** Whether the conversation is hidden, to leave its width to the diff. */
  public BooleanProperty maximizedProperty() {
    return maximized;
  }

  /** Whether there is a card, a file or an error to display. */
  public BooleanBinding createHasContentBinding() {
    return card.isNotNull()
        .or(entries.isNotEqualTo(List.of()))
        .or(publishStatusTask.errorMessageProperty().isNotEmpty());
  }

  /**
   * Selects the file and line of {@code reference}, and returns false if it is not under review.
   */
  public boolean revealFile(FileReference reference) {
    Optional<String> path =
        reference.resolvePath(entries.get().stream().map(entry -> entry.file().path()));
    entries.get().stream()
        .filter(entry -> path.equals(Optional.of(entry.file().path())))
        .findFirst()
        .ifPresent(entry -> {
          incremental.enabled.set(false);
          selected.set(entry);
          requestedLine.set(reference.lineNumber());
        });
    return path.isPresent();
  }

  /** The selected file, or null if it is not a staged one. */
  public ObservableValue<@Nullable FileChange> selectedStagedFileProperty() {
    return selectedStagedFile;
  }

  public HunkSteps getHunkSteps() {
    return hunkSteps;
  }

  public boolean hasConflicts() {
    return !staged.get().clashes().isEmpty();
  }

  public int getStagedCount() {
    return staged.get().files().size();
  }

  /** Loads the last publish with its git status. Runs {@code onMissing} if there is none. */
  public void showPublished(WorkspaceService workspace, Runnable onMissing) {
    publishStatusTask.run(
        () -> PostPublishStatus.of(workspace),
        status -> {
          publishStatus.set(status.orElse(null));
          if (status.isEmpty()) {
            onMissing.run();
          }
        });
  }

  public void clearPublishStatus() {
    publishStatusTask.run(Optional::empty, _ -> {});
    publishStatus.set(null);
  }

  public List<ReviewAction.RejectChange> getRejections() {
    List<ReviewAction.RejectChange> rejections = new ArrayList<>();
    for (ReviewFile entry : entries.get()) {
      if (entry.group() == ReviewFile.Group.STAGED
          && annotations.rejectedProperty().get().containsKey(entry.file())) {
        rejections.add(
            new ReviewAction.RejectChange(
                entry.file(), annotations.getRejectedHunks(entry.file())));
        if (entry.renameSource() instanceof FileChange from
            && annotations.isFileRejected(entry.file())) {
          rejections.add(new ReviewAction.RejectChange(from, Set.of()));
        }
      }
    }
    return rejections;
  }

  /** Returns {@code message} followed by the line comments, formatted for the agent. */
  public String appendComments(String message) {
    return Stream.concat(
            Stream.of(message),
            annotations.getComments().stream()
                .map(comment ->
                    CommentFormatter.formatComment(comment, annotations.rejectedProperty().get())))
        .collect(joining("\n\n"))
        .strip();
  }

  public void clearComments() {
    annotations.getComments().clear();
  }

  /** Clears the annotations after they have been sent to the agent, which ends one review. */
  public void clearAnnotations() {
    incremental.enabled.set(false);
    progress.markReviewed(staged.get());
    annotations.clear();
  }

  /** Whether every reply omits the file's name, with or without its extension. */
  boolean isUnmentioned(ReviewFile entry) {
    return entry.group() == ReviewFile.Group.STAGED
        && publishCard.getValue() instanceof Card visibleCard
        && !visibleCard.reason().equals(Card.NO_REASON)
        && !mentions.isMentioned(entry.file().path(), visibleCard.reason());
  }

  /** Whether the publish card lists the file, or the source of its rename, as not in the plan. */
  boolean isUnplanned(ReviewFile entry) {
    return card.get() instanceof Card visibleCard
        && visibleCard.kind() == Card.Kind.PUBLISH
        && (visibleCard.unplannedPaths().contains(entry.file().path())
            || (entry.renameSource() instanceof FileChange source
                && visibleCard.unplannedPaths().contains(source.path())));
  }

  public void handleEvent(TaskEvent event) {
    mentions.handleEvent(event);
    followingAgent |= event instanceof TaskEvent.Waiting;
    if (event instanceof TaskEvent.Step
        || event instanceof TaskEvent.Verified
        || event instanceof TaskEvent.End) {
      checking.set(
          event instanceof TaskEvent.Step step
              && Set.of("check", "baseline").contains(step.verb()));
    }
    if (event instanceof TaskEvent.Verified verified) {
      rejectionsAtLastCheck.set(annotations.rejectedProperty().get());
      lastCheck.set(verified.verification());
    } else if (event instanceof TaskEvent.Staged stagedEvent && !stagedEvent.equals(staged.get())) {
      Set<FileChange> previousFiles =
          ReviewFile.listStaged(staged.get()).map(ReviewFile::file).collect(Collectors.toSet());
      if (!stagedEvent.files().equals(staged.get().files())) {
        lastCheck.set(
            stagedEvent.files().isEmpty() || lastCheck.get() == CheckStatus.NOT_RUN
                ? CheckStatus.NOT_RUN
                : CheckStatus.STALE);
      }
      progress.attachStage(stagedEvent);
      annotations.retainFiles(ReviewFile.listStaged(stagedEvent).map(ReviewFile::file).toList());
      staged.set(stagedEvent);
      updateEntries(
          ReviewFile.listStaged(stagedEvent)
              .map(ReviewFile::file)
              .filter(file -> !previousFiles.contains(file))
              .findFirst()
              .map(FileChange::path));
    } else if (event instanceof TaskEvent.End && lastCheck.get() == CheckStatus.PASSED) {
      // The workspace is not monitored between tasks, so a passed check becomes stale.
      lastCheck.set(CheckStatus.STALE);
    }
  }

  /**
   * Selects the card's proposed file, otherwise {@code changedPath}, otherwise the previous
   * selection.
   */
  private void updateEntries(Optional<String> changedPath) {
    Optional<String> pathToSelect =
        changedPath.or(() -> Optional.ofNullable(selected.get()).map(entry -> entry.file().path()));
    Stream<ReviewFile> proposed =
        card.get() instanceof Card pendingCard && pendingCard.kind() == Card.Kind.ACTION
            ? pendingCard.files().stream()
                .map(file -> new ReviewFile(ReviewFile.Group.PROPOSED, file))
            : Stream.empty();
    List<ReviewFile> newEntries =
        Stream.concat(proposed, ReviewFile.listStaged(staged.get())).toList();
    if (newEntries.isEmpty() && publishStatus.get() instanceof PostPublishStatus lastPublish) {
      newEntries =
          Stream.concat(
                  toReviewFiles(ReviewFile.Group.PUBLISHED, lastPublish.published()),
                  toReviewFiles(ReviewFile.Group.EARLIER, lastPublish.otherChanges()))
              .toList();
    }
    List<ReviewFile> previousEntries = fileList.listEntries();
    entries.set(newEntries);
    List<ReviewFile> changedSinceReview = incremental.files.get();
    fileList.setEntries(
        incremental.enabled.get() && changedSinceReview != null
            ? Stream.concat(
                newEntries.stream().filter(entry -> entry.group() == ReviewFile.Group.PROPOSED),
                changedSinceReview.stream())
            : newEntries.stream());
    List<ReviewFile> listedEntries = fileList.listEntries();
    if (!Set.copyOf(listedEntries).equals(Set.copyOf(previousEntries))) {
      selected.set(
          listedEntries.stream()
              .filter(entry ->
                  entry.group() == ReviewFile.Group.PROPOSED
                      || pathToSelect.equals(Optional.of(entry.file().path())))
              .findFirst()
              .orElse(listedEntries.isEmpty() ? null : listedEntries.getFirst()));
    }
  }

  private static Stream<ReviewFile> toReviewFiles(
      ReviewFile.Group group, List<PostPublishStatus.FileStatus> files) {
    return files.stream()
        .map(file -> new ReviewFile(group, file.file(), null, file.gitStatus(), null));
  }
}
