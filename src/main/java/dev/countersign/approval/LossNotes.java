package dev.countersign.approval;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.countersign.workspace.diff.ElisionDetector;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.SystemUtils;

/** Review notes on what a change loses without the developer expecting it. */
final class LossNotes {
  private static final int MIN_REMOVED_LINES = 20;

  private LossNotes() {}

  /** Returns the notes on lines that were dropped instead of edited. */
  static List<String> describeContentLoss(Path before, Path after, LineDiff diff)
      throws IOException {
    int removedCount = diff.countRemovedLines();
    int netRemovedCount = removedCount - diff.countAddedLines();
    List<String> notes = new ArrayList<>();
    if (removedCount > 1 || netRemovedCount > 0) {
      ElisionDetector.findElision(Files.readAllBytes(before), Files.readAllBytes(after))
          .ifPresent(_ -> notes.add("A placeholder comment stands in for removed lines"));
    }
    if (netRemovedCount >= MIN_REMOVED_LINES && Files.size(after) < Files.size(before) / 2) {
      notes.add("Removes more than half of the file: " + netRemovedCount + " lines");
    }
    return notes;
  }

  /** Returns the notes that depend on the task or on the real file. */
  static List<String> describeStagedLoss(Stage stage, PathChange change) throws IOException {
    List<String> notes = new ArrayList<>();
    long unreadCount = stage.getUnreadLines().countDroppedLines(change, stage.getBlobStore());
    if (unreadCount > 0) {
      notes.add(
          "Drops "
              + unreadCount
              + (unreadCount == 1 ? " line" : " lines")
              + " that the agent had not read");
    }
    Path realFile = stage.getWorkspace().getRoot().resolve(change.path());
    if (change.after().exists()
        && !SystemUtils.IS_OS_WINDOWS
        && Files.isRegularFile(realFile, NOFOLLOW_LINKS)) {
      int linkCount = (int) Files.getAttribute(realFile, "unix:nlink");
      if (linkCount > 1) {
        notes.add("Has " + linkCount + " hard links; the others keep the old content");
      }
      Object userId = Files.getAttribute(stage.getDirectory(), "unix:uid");
      if (!userId.equals(0) && !userId.equals(Files.getAttribute(realFile, "unix:uid"))) {
        notes.add(
            "Owned by "
                + Files.getOwner(realFile).getName()
                + "; it becomes yours, and keeps its group only if you are a member");
      }
    }
    return notes;
  }
}
