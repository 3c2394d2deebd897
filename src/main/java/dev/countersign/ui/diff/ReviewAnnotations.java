package dev.countersign.ui.diff;

import dev.countersign.action.FileChange;
import dev.countersign.workspace.diff.DiffRow;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.apache.commons.lang3.StringUtils;

/** The user's review input: rejected files, rejected hunks and line comments. */
public final class ReviewAnnotations {
  /** A line comment. {@code old} is true if {@code line} refers to the old version. */
  public record Comment(String path, int line, boolean old, String code, String text) {
    private static final int MAX_CODE_LENGTH = 200;

    static Comment of(String path, DiffRow.SourceLine line, boolean old, String text) {
      return new Comment(path, line.getNumber(), old, formatCode(line), text);
    }

    private static String formatCode(DiffRow.SourceLine line) {
      return StringUtils.abbreviate(line.getText().strip(), MAX_CODE_LENGTH);
    }

    Comment withText(String newText) {
      return new Comment(path, line, old, code, newText);
    }

    boolean isAttachedTo(DiffRow.LinePair lines) {
      DiffRow.SourceLine sourceLine = lines.getLine(old);
      return sourceLine != null && sourceLine.getNumber() == line;
    }

    /** Moves this comment to the nearest of {@code lines} with its code, or else clamps it. */
    private Comment relocate(List<DiffRow.SourceLine> lines) {
      int lineNumber =
          lines.stream()
              .filter(candidate -> formatCode(candidate).equals(code))
              .map(DiffRow.SourceLine::getNumber)
              .min(Comparator.comparingInt(number -> Math.abs(number - line)))
              .orElse(Math.min(line, Math.max(1, lines.size())));
      return new Comment(path, lineNumber, old, code, text);
    }
  }

  /** The rejected hunk indexes of each file. An empty set rejects the entire file. */
  private final ObjectProperty<Map<FileChange, Set<Integer>>> rejected =
      new SimpleObjectProperty<>(Map.of());

  private final ObservableList<Comment> comments = FXCollections.observableArrayList();

  private final ViewedMarks viewedMarks = new ViewedMarks();

  public ViewedMarks getViewedMarks() {
    return viewedMarks;
  }

  /**
   * Keeps the comments on {@code path} at their code, after an edit has moved its {@code lines}.
   */
  void relocateComments(String path, List<DiffRow.SourceLine> lines) {
    for (int index = 0; index < comments.size(); index++) {
      Comment comment = comments.get(index);
      if (comment.path().equals(path) && !comment.old()) {
        Comment relocated = comment.relocate(lines);
        if (!relocated.equals(comment)) {
          comments.set(index, relocated);
        }
      }
    }
  }

  public void restoreRejections(Map<FileChange, Set<Integer>> rejections) {
    rejected.set(rejections);
  }

  public ReadOnlyObjectProperty<Map<FileChange, Set<Integer>>> rejectedProperty() {
    return rejected;
  }

  public ObservableList<Comment> getComments() {
    return comments;
  }

  public boolean isFileRejected(FileChange file) {
    return Set.of().equals(rejected.get().get(file));
  }

  public Set<Integer> getRejectedHunks(FileChange file) {
    return rejected.get().getOrDefault(file, Set.of());
  }

  public void setAccepted(Collection<FileChange> files, boolean accepted) {
    updateRejections(rejections ->
        files.forEach(file -> rejections.compute(file, (_, _) -> accepted ? null : Set.of())));
  }

  /**
   * Toggles the rejection of {@code hunkIndex}.
   *
   * @param onlyHunks true if the file has no rename or mode change, so rejecting all hunks rejects
   *     the file
   */
  void toggleHunk(FileChange file, int hunkIndex, int hunkCount, boolean onlyHunks) {
    Set<Integer> rejectedIndexes =
        isFileRejected(file)
            ? IntStream.range(0, hunkCount).boxed().collect(Collectors.toCollection(HashSet::new))
            : new HashSet<>(getRejectedHunks(file));
    if (!rejectedIndexes.remove(hunkIndex)) {
      rejectedIndexes.add(hunkIndex);
    }
    updateRejections(rejections ->
        rejections.compute(
            file,
            (_, _) ->
                rejectedIndexes.isEmpty()
                    ? null
                    : onlyHunks && rejectedIndexes.size() == hunkCount
                        ? Set.of()
                        : Set.copyOf(rejectedIndexes)));
  }

  /**
   * Retains the rejections of {@code files}. A file that has changed since is rejected entirely,
   * because its hunk indexes are stale.
   */
  public void retainFiles(List<FileChange> files) {
    Set<String> paths =
        rejected.get().keySet().stream().map(FileChange::path).collect(Collectors.toSet());
    rejected.set(
        files.stream()
            .filter(file -> paths.contains(file.path()))
            .collect(Collectors.toUnmodifiableMap(file -> file, this::getRejectedHunks)));
    if (files.isEmpty()) {
      comments.clear();
    }
  }

  public void clear() {
    retainFiles(List.of());
  }

  private void updateRejections(Consumer<Map<FileChange, Set<Integer>>> edit) {
    Map<FileChange, Set<Integer>> rejections = new HashMap<>(rejected.get());
    edit.accept(rejections);
    rejected.set(rejections);
  }
}
