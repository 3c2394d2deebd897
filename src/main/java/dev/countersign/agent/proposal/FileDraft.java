package dev.countersign.agent.proposal;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.gateway.file.ContextFileReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.Strings;

/** The proposed lines of one file, bound to the hash of the version that the model received. */
final class FileDraft {
  private final String path;
  private final Optional<String> originalHash;
  private final List<String> originalLines;
  private List<String> lines;
  private boolean deleted;

  /** Creates the draft of a file that does not exist. */
  FileDraft(String path) {
    this(path, Optional.empty(), "");
  }

  FileDraft(ContextFileReader.SourceFile source) {
    this(source.path(), Optional.of(source.computeHash()), source.text());
  }

  private FileDraft(String path, Optional<String> originalHash, String text) {
    this.path = path;
    this.originalHash = originalHash;
    String content = Strings.CS.removeStart(text, "\uFEFF").replace("\r\n", "\n");
    this.originalLines =
        content.isEmpty()
            ? List.of()
            : List.of(Strings.CS.removeEnd(content, "\n").split("\n", -1));
    this.lines = originalLines;
  }

  String getPath() {
    return path;
  }

  List<String> getOriginalLines() {
    return originalLines;
  }

  List<String> getLines() {
    return lines;
  }

  String getText() {
    return String.join("\n", lines);
  }

  void setLines(List<String> newLines) {
    lines = List.copyOf(newLines);
  }

  void markDeleted() {
    deleted = true;
    lines = List.of();
  }

  boolean isNew() {
    return originalHash.isEmpty();
  }

  boolean isChanged() {
    return isNew() || deleted || !lines.equals(originalLines);
  }

  /**
   * Throws {@link InvalidProposalException} if the file was created, changed or removed in the
   * meantime.
   */
  void requireCurrent(ContextFileReader sources) throws IOException {
    if (isNew()
        ? sources.pathExists(path)
        : !sources
            .readSource(path)
            .map(ContextFileReader.SourceFile::computeHash)
            .equals(originalHash)) {
      throw new InvalidProposalException(
          path + " changed after it was sent, so nothing was staged.");
    }
  }

  /** Returns one edit for each hunk, so that the bytes of all other lines are preserved. */
  List<Proposal> createProposals() {
    if (deleted) {
      return List.of(new Proposal.DeleteFile(path));
    }
    if (originalLines.stream().allMatch(String::isEmpty)) {
      return List.of(new Proposal.WriteFile(path, lines.isEmpty() ? "" : getText() + "\n"));
    }
    List<Proposal> edits = new ArrayList<>();
    List<String> currentLines = new ArrayList<>(originalLines);
    for (AbstractDelta<String> delta : DiffUtils.diff(originalLines, lines).getDeltas()) {
      int start = delta.getTarget().getPosition();
      int end = start + delta.getSource().size();
      List<String> newLines = delta.getTarget().getLines();
      edits.add(createEdit(currentLines, start, end, newLines));
      currentLines.subList(start, end).clear();
      currentLines.addAll(start, newLines);
    }
    return List.copyOf(edits);
  }

  /** Adds context lines until the search text is unique, which the whole file always is. */
  private Proposal createEdit(List<String> fileLines, int start, int end, List<String> newLines) {
    String text = String.join("\n", fileLines);
    for (int margin = start == end || newLines.isEmpty() ? 1 : 0; ; margin = 2 * margin + 1) {
      int from = Math.max(0, start - margin);
      int to = Math.min(fileLines.size(), end + margin);
      String search = String.join("\n", fileLines.subList(from, to));
      // The final newline is not in fileLines, but a search text can match it.
      if (to - from == fileLines.size()
          || (!search.isBlank() && text.indexOf(search) == (text + "\n").lastIndexOf(search))) {
        List<String> replacement = new ArrayList<>(fileLines.subList(from, start));
        replacement.addAll(newLines);
        replacement.addAll(fileLines.subList(end, to));
        return new Proposal.EditFile(path, search, String.join("\n", replacement));
      }
    }
  }
}
