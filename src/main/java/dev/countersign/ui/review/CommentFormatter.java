package dev.countersign.ui.review;

import dev.countersign.action.FileChange;
import dev.countersign.ui.diff.ReviewAnnotations;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.diff.LineDiff;
import java.io.IOException;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** Formats a line comment for the agent, whose files no longer contain the rejected hunks. */
final class CommentFormatter {
  private CommentFormatter() {}

  static String formatComment(
      ReviewAnnotations.Comment comment, Map<FileChange, Set<Integer>> rejections) {
    OptionalInt lineNumber = OptionalInt.of(comment.line());
    String messageKey = comment.old() ? "review.commentOnOld" : "review.commentOn";
    for (Map.Entry<FileChange, Set<Integer>> rejection : rejections.entrySet()) {
      FileChange file = rejection.getKey();
      if (!comment.old() && file.path().equals(comment.path())) {
        try {
          lineNumber =
              LineDiff.of(file.before(), file.after())
                  .mapLineNumber(
                      comment.line(),
                      hunk ->
                          rejection.getValue().isEmpty() || rejection.getValue().contains(hunk));
          messageKey = lineNumber.isPresent() ? messageKey : "review.commentOnRejected";
        } catch (IOException missingBlob) {
          // The line's text still identifies it.
          messageKey = "review.commentOnText";
        }
      }
    }
    return UiMessages.get(
        messageKey,
        comment.path(),
        Integer.toString(lineNumber.orElse(0)),
        comment.code(),
        comment.text());
  }
}
