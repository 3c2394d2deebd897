package dev.countersign.app.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.countersign.app.history.DetailLine.Style;
import dev.countersign.workspace.diff.LineDiff;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses a recorded patch, which may be truncated at any offset, into display lines. */
public final class PatchFormatter {
  private static final Pattern HUNK_HEADER =
      Pattern.compile("@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \\+([0-9]{1,9})(?:,([0-9]{1,9}))? @@.*");

  private PatchFormatter() {}

  public static List<DetailLine> parsePatch(String patch) {
    List<DetailLine> lines = new ArrayList<>();
    int oldLineNumber = 0;
    int newLineNumber = 0;
    // Only the hunk's line counts distinguish a removed "-- a/x" from the next file's header.
    int oldHunkEnd = 0;
    int newHunkEnd = 0;
    String oldName = "";
    for (String text : patch.split("\n")) {
      boolean inHunk = oldLineNumber < oldHunkEnd || newLineNumber < newHunkEnd;
      Matcher hunk = HUNK_HEADER.matcher(text);
      if (inHunk && text.startsWith("+")) {
        lines.add(
            new DetailLine(Style.ADDED, Integer.toString(newLineNumber++), text.substring(1)));
      } else if (inHunk && text.startsWith("-")) {
        lines.add(
            new DetailLine(Style.REMOVED, Integer.toString(oldLineNumber++), text.substring(1)));
      } else if (inHunk && text.startsWith(" ")) {
        oldLineNumber++;
        lines.add(new DetailLine(Style.SAME, Integer.toString(newLineNumber++), text.substring(1)));
      } else if (hunk.matches()) {
        oldLineNumber = Integer.parseInt(hunk.group(1));
        newLineNumber = Integer.parseInt(hunk.group(3));
        oldHunkEnd = oldLineNumber + Integer.parseInt(requireNonNullElse(hunk.group(2), "1"));
        newHunkEnd = newLineNumber + Integer.parseInt(requireNonNullElse(hunk.group(4), "1"));
        if (!lines.isEmpty() && lines.getLast().style() != Style.FILE) {
          lines.add(new DetailLine(Style.HUNK, "", text));
        }
      } else if (text.startsWith("--- ")) {
        oldName = text;
      } else if (text.startsWith("\\")) {
        lines.add(new DetailLine(Style.HUNK, "", text));
      } else if (!text.isEmpty()) {
        lines.add(
            new DetailLine(
                Style.FILE,
                "",
                (text.equals("+++ /dev/null") ? oldName : text)
                    .replaceFirst("^(\\+\\+\\+ b|--- a)/", "")));
      }
    }
    return lines;
  }

  /** Returns the diff of two fragments of a file, without line numbers. */
  static List<DetailLine> diffFragments(String oldText, String newText) {
    try {
      return parsePatch(
              new LineDiff((oldText + "\n").getBytes(UTF_8), (newText + "\n").getBytes(UTF_8))
                  .formatPatch())
          .stream()
          .map(line -> new DetailLine(line.style(), "", line.text()))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
