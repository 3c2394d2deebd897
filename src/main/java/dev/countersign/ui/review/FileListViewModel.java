package dev.countersign.ui.review;

import dev.countersign.app.review.FileRisk;
import dev.countersign.ui.diff.ViewedMarks;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;

/** The displayed files in review order, risky ones first, and the navigation between them. */
final class FileListViewModel {
  /** A file with its risks, the most serious first. Only staged files have risks. */
  record ListedFile(ReviewFile entry, List<FileRisk> risks) {}

  private static final Comparator<ListedFile> REVIEW_ORDER =
      Comparator.comparing((ListedFile file) -> file.entry().group())
          .thenComparing(
              file -> file.risks().isEmpty() ? null : file.risks().getFirst(),
              Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(file -> createSortKey(file.entry().file().path()));

  final ObjectProperty<List<ListedFile>> files = new SimpleObjectProperty<>(List.of());

  private final ReviewViewModel review;
  private final ViewedMarks viewedMarks;

  FileListViewModel(ReviewViewModel review) {
    this.review = review;
    this.viewedMarks = review.annotations.getViewedMarks();
  }

  /** Sorts like the tree: in each directory, the subdirectories precede the files. */
  private static String createSortKey(String path) {
    int nameOffset = path.lastIndexOf('/') + 1;
    return path.substring(0, nameOffset).replace('/', '\0') + '\uffff' + path.substring(nameOffset);
  }

  void setEntries(Stream<ReviewFile> entries) {
    files.set(
        entries
            .map(entry ->
                new ListedFile(
                    entry,
                    entry.group() == ReviewFile.Group.STAGED
                        ? FileRisk.listRisks(entry.file(), review.isUnplanned(entry))
                        : List.of()))
            .sorted(REVIEW_ORDER)
            .toList());
  }

  List<ReviewFile> listEntries() {
    return files.get().stream().map(ListedFile::entry).toList();
  }

  boolean isViewed(ReviewFile entry) {
    return entry.group() == ReviewFile.Group.STAGED && viewedMarks.isViewed(entry.file());
  }

  /** Selects the next (1) or previous (-1) file, and returns false if there is none. */
  boolean selectAdjacent(int direction) {
    List<ReviewFile> entries = listEntries();
    int index = entries.indexOf(review.selected.get()) + direction;
    boolean exists = index >= 0 && index < entries.size();
    if (exists) {
      review.selected.set(entries.get(index));
    }
    return exists;
  }

  /** Selects the first unviewed staged file from index {@code from} on, wrapping around. */
  void selectUnviewed(int from) {
    List<ReviewFile> entries = listEntries();
    Stream.concat(entries.stream().skip(from), entries.stream().limit(from))
        .filter(entry -> entry.group() == ReviewFile.Group.STAGED && !isViewed(entry))
        .findFirst()
        .ifPresent(review.selected::set);
  }

  void toggleViewed(ReviewFile entry) {
    if (entry.group() == ReviewFile.Group.STAGED) {
      viewedMarks.setViewed(entry.file(), !isViewed(entry));
    }
  }

  /** Toggles the selected file's mark. Marking it continues with the next unviewed file. */
  void toggleSelectedViewed() {
    Optional.ofNullable(review.selected.get())
        .ifPresent(entry -> {
          toggleViewed(entry);
          if (isViewed(entry)) {
            selectUnviewed(listEntries().indexOf(entry) + 1);
          }
        });
  }
}
