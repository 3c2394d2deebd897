package dev.countersign.gateway.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.gateway.command.StackFrames.LineRange;
import dev.countersign.gateway.file.StageFileReader;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.FileTrees;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Reduces long command output to its failures, errors, causes, project stack frames and last lines.
 */
public final class OutputSummarizer {
  private static final int MAX_BUILD_OUTPUT_LENGTH = 6_000;
  private static final int MAX_READ_OUTPUT_LENGTH = 24_000;
  private static final int HEAD_LINES = 5;
  private static final int TAIL_CHARACTERS = 1_500;
  private static final int MAX_LINE_LENGTH = 300;
  private static final int LINES_AFTER = 2;
  private static final int MAX_FRAME_CHARACTERS = 2_000;
  private static final int GAP_MARKER_LENGTH = 30;
  private static final int MAX_WORKSPACE_FILES = 50_000;

  /** In descending priority: later patterns are omitted when the length limit is reached. */
  private static final List<Pattern> FAILURE_PATTERNS =
      List.of(
          Pattern.compile(
              "Caused by:|^panic:|panicked at|^E {2,}\\S|Assertion\\w*(Error|Exception)|\\b[Ee]xpected\\b.*\\b(but|got|actual)\\b"),
          Pattern.compile(
              "\\bFAIL(ED|URE)?\\b|^not ok|<<< ERROR|(?<![\\w./-])error(\\[\\w+]| [A-Z]+[0-9]+)?:|\\.\\w+:\\[?[0-9]+[,:][0-9]+[]:]|^\\s*[\u25cf\u2715\u2716] "),
          Pattern.compile("\\bERR(OR)?\\b|^\\s*[\\w.$]+(Exception|Error)\\b|^Traceback"));

  private final Stage stage;
  private final SecretRedactor redactor;
  private final StageFileReader reader;

  public OutputSummarizer(Stage stage, SecretRedactor redactor, StageFileReader reader) {
    this.stage = stage;
    this.redactor = redactor;
    this.reader = reader;
  }

  /**
   * Shortens the output for the model, and saves the full output in the task's {@code /tmp}.
   *
   * @param isBuildOutput false if the command only prints files
   */
  public ProcessResult summarizeOutput(ProcessResult processResult, boolean isBuildOutput)
      throws IOException {
    if (processResult.output().length()
        <= (isBuildOutput ? MAX_BUILD_OUTPUT_LENGTH : MAX_READ_OUTPUT_LENGTH)) {
      return processResult;
    }
    String fullOutput = redactor.redactText(processResult.output());
    Path tmp = stage.getView().findBackingPath(WorkspaceView.TMP).orElseThrow();
    FileTrees.grantOwnerAccess(tmp);
    Path log =
        Files.write(Files.createTempFile(tmp, "output-", ".log"), fullOutput.getBytes(UTF_8));
    String pagingHint =
        "[Part of "
            + fullOutput.lines().count()
            + " lines. Page the rest with read_file on /tmp/"
            + log.getFileName()
            + "]\n";
    List<String> lines = splitLines(fullOutput);
    var frames = new StackFrames(lines);
    List<List<LineRange>> projectFrames =
        frames.isEmpty() ? List.of() : frames.rankProjectFrames(listWorkspaceFiles());
    String summary =
        isBuildOutput
            ? pagingHint + of(lines, projectFrames)
            : StringUtils.abbreviateMiddle(
                fullOutput,
                "\n[... characters left out ...]\n"
                    + pagingHint
                    + formatProjectFrames(lines, projectFrames),
                MAX_READ_OUTPUT_LENGTH);
    return processResult.withOutput(summary);
  }

  private List<String> listWorkspaceFiles() throws IOException {

    Path root = stage.getWorkspace().getRoot();
    var isVisible = reader.createVisibilityFilter(root);
    return stage
        .getView()
        .listFiles(root, directory -> isVisible.test(directory, true), MAX_WORKSPACE_FILES)
        .stream()
        .map(reader::formatPath)
        .toList();
  }

  private static String formatProjectFrames(
      List<String> lines, List<List<LineRange>> projectFrames) {
    var selected = new BitSet();
    selectProjectFrames(selected, lines, projectFrames);
    return selected.isEmpty()
        ? ""
        : "[The project's stack frames in the whole output:]\n"
            + formatLines(selected, lines)
            + "[The end of the output:]\n";
  }

  /** Returns the number of characters that the added lines use. */
  private static int selectProjectFrames(
      BitSet selected, List<String> lines, List<List<LineRange>> projectFrames) {
    int characterCount = 0;
    for (List<LineRange> frame : projectFrames) {
      if (characterCount >= MAX_FRAME_CHARACTERS) {
        break;
      }
      for (LineRange range : frame) {
        characterCount +=
            selectLines(selected, lines, range.start(), range.end()) + GAP_MARKER_LENGTH;
      }
    }
    return characterCount;
  }

  private static List<String> splitLines(String output) {
    return output
        .lines()
        .map(line ->
            line.length() > MAX_LINE_LENGTH ? line.substring(0, MAX_LINE_LENGTH) + " ..." : line)
        .toList();
  }

  /**
   * The selected lines in their order, with the numbers of those omitted between.
   *
   * @param projectFrames in descending priority
   */
  static String of(List<String> lines, List<List<LineRange>> projectFrames) {
    var selected = new BitSet();
    int remainingLength = MAX_BUILD_OUTPUT_LENGTH;
    for (int index = lines.size() - 1;
        index >= 0 && remainingLength > MAX_BUILD_OUTPUT_LENGTH - TAIL_CHARACTERS;
        index--) {
      remainingLength -= selectLines(selected, lines, index, index + 1);
    }
    remainingLength -= selectLines(selected, lines, 0, HEAD_LINES);
    remainingLength -= selectProjectFrames(selected, lines, projectFrames);
    Set<String> seen = new HashSet<>();
    for (Pattern failurePattern : FAILURE_PATTERNS) {
      // Each pattern leaves a third of the remaining length for later patterns.
      for (int index = 0, reservedLength = remainingLength / 3;
          index < lines.size() && remainingLength > reservedLength;
          index++) {
        if (failurePattern.matcher(lines.get(index)).find() && seen.add(lines.get(index))) {
          remainingLength -=
              selectLines(selected, lines, index, index + 1 + LINES_AFTER) + GAP_MARKER_LENGTH;
        }
      }
    }
    // Output with no failure lines is retained from the start.
    for (int index = 0; seen.isEmpty() && index < lines.size() && remainingLength > 0; index++) {
      remainingLength -= selectLines(selected, lines, index, index + 1);
    }
    return formatLines(selected, lines);
  }

  private static String formatLines(BitSet selected, List<String> lines) {
    var digest = new StringBuilder();
    int next = 0;
    for (int index : selected.stream().toArray()) {
      digest
          .append(index > next ? "[lines " + (next + 1) + " to " + index + " left out]\n" : "")
          .append(lines.get(index))
          .append('\n');
      next = index + 1;
    }
    return digest.toString();
  }

  private static int selectLines(BitSet selected, List<String> lines, int from, int to) {
    int size =
        IntStream.range(from, Math.min(to, lines.size()))
            .filter(index -> !selected.get(index))
            .map(index -> lines.get(index).length() + 1)
            .sum();
    selected.set(from, Math.min(to, lines.size()));
    return size;
  }
}
