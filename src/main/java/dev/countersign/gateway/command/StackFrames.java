package dev.countersign.gateway.command;

import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** The stack frames in a log that are not in a runtime, a test framework or a dependency. */
final class StackFrames {
  /** The most lines from one frame to the next: Python prints the source and a caret line. */
  private static final int MAX_FRAME_DISTANCE = 3;

  /** Rejects most lines before the slower frame patterns run. */
  private static final Pattern FILE_LOCATION = Pattern.compile("\\.[a-z]++:\\d");

  private static final Pattern TRACE_HEADER =
      Pattern.compile("Caused by:|Traceback \\(|^goroutine |(Error|Exception)(:|$)");

  private static final Pattern LIBRARY_DIRECTORY =
      Pattern.compile(
          "(^|/)(node_modules|site-packages|dist-packages|vendor|\\.cargo|\\.rustup|rustc|pkg/mod"
              + "|lib/python[0-9.]*)/|^(node:|<)");

  /** A project may itself have such a name, so a file in the workspace overrides this. */
  private static final Pattern LIBRARY_NAME =
      Pattern.compile(
          "^(java|javax|jakarta|jdk|sun|com/sun|kotlinx?|scala|groovy|junit|reactor|worker"
              + "|org/(junit|opentest4j|testng|assertj|hamcrest|mockito|apache|gradle|codehaus"
              + "|springframework|hibernate|eclipse)|net/bytebuddy|com/(fasterxml|google|zaxxer)"
              + "|io/netty|internal|library)/"
              + "|/src/(runtime|testing|reflect|sync|net|internal)/[\\w/]+\\.(go|s)$"
              + "|/go(lang)?[-0-9.]*/src/\\w+/|^_testmain");

  /** A frame's syntax, and how many lines before and after it belong to it. */
  private enum FrameSyntax {
    JVM(
        "\\bat (?:[^\\s(/]*+/){0,2}(?<type>[^\\s(/]++)(?:/[^\\s(]++)?\\((?<path>[\\w$-]+\\.\\w+):\\d+\\)",
        0,
        0),
    PYTHON("^\\W*File \"(?<path>[^\"]+)\", line \\d+", 0, 1),
    PYTEST("^(?<path>\\S+\\.py):\\d+: (in |\\w*$)", 0, 1),
    RUST("^\\s+at (?<path>.+\\.rs):\\d+", 1, 0),
    NODE("^\\s*(?:at|\u276f) (?:[^(]*\\(|async |\\S+ )?(?<path>[^()]+):\\d+:\\d+", 0, 0),
    GO("^\\s+(?<path>\\S[^:]*(?::/[^:]*)?\\.(?:go|s)):\\d+( \\+0x.*)?$", 1, 0);

    private final Pattern pattern;
    private final int linesBefore;
    private final int linesAfter;

    FrameSyntax(String regex, int linesBefore, int linesAfter) {
      this.pattern = Pattern.compile(regex);
      this.linesBefore = linesBefore;
      this.linesAfter = linesAfter;
    }
  }

  /** Log lines from {@code start} to {@code end}, exclusive. */
  record LineRange(int start, int end) {}

  private record ParsedFrame(FrameSyntax syntax, String path, int lineIndex) {
    LineRange getLines() {
      return new LineRange(
          Math.max(0, lineIndex - syntax.linesBefore), lineIndex + 1 + syntax.linesAfter);
    }
  }

  /** {@code depth} counts the trace's selected frames that are nearer to the failure. */
  private record RankedFrame(boolean isExternal, int depth, List<LineRange> lines) {}

  private final List<String> lines;
  private final List<List<ParsedFrame>> traces = new ArrayList<>();

  StackFrames(List<String> lines) {
    this.lines = lines;
    int previousIndex = -MAX_FRAME_DISTANCE - 1;
    for (int index = 0; index < lines.size(); index++) {
      Optional<ParsedFrame> frame = parseFrame(lines.get(index), index);
      boolean continuesTrace = index - previousIndex <= MAX_FRAME_DISTANCE;
      if (frame.isPresent()) {
        if (!continuesTrace) {
          traces.add(new ArrayList<>());
        }
        traces.getLast().add(frame.get());
        previousIndex = index;
      } else if (continuesTrace && TRACE_HEADER.matcher(lines.get(index)).find()) {
        previousIndex = -MAX_FRAME_DISTANCE - 1;
      }
    }
  }

  boolean isEmpty() {
    return traces.isEmpty();
  }

  /**
   * The lines of each distinct project frame, most useful first: frames in {@code workspaceFiles}
   * precede others, and the innermost frame of every trace precedes the second of any. The
   * innermost comes with the line that names the exception.
   *
   * @param workspaceFiles paths relative to the workspace root
   */
  List<List<LineRange>> rankProjectFrames(List<String> workspaceFiles) {
    Map<String, List<String>> filesByName =
        workspaceFiles.stream().collect(groupingBy(StackFrames::getFileName));
    List<RankedFrame> ranked = new ArrayList<>();
    Set<String> seenLines = new HashSet<>();
    for (List<ParsedFrame> trace : traces) {
      FrameSyntax syntax = trace.getFirst().syntax();
      boolean isInnermostLast = syntax == FrameSyntax.PYTHON || syntax == FrameSyntax.PYTEST;
      int exceptionIndex = findExceptionLine(trace);
      int workspaceDepth = 0;
      int externalDepth = 0;
      for (ParsedFrame frame : isInnermostLast ? trace.reversed() : trace) {
        String path = frame.path();
        if (frame.syntax() != FrameSyntax.JVM && LIBRARY_DIRECTORY.matcher(path).find()) {
          continue;
        }
        boolean isInWorkspace =
            filesByName.getOrDefault(getFileName(path), List.of()).stream()
                .anyMatch(file -> ("/" + file).endsWith("/" + path) || path.endsWith("/" + file));
        if ((isInWorkspace || !LIBRARY_NAME.matcher(path).find())
            && seenLines.add(lines.get(frame.lineIndex()).strip())) {
          int depth = isInWorkspace ? workspaceDepth++ : externalDepth++;
          ranked.add(
              new RankedFrame(
                  !isInWorkspace,
                  depth,
                  depth == 0
                      ? List.of(new LineRange(exceptionIndex, exceptionIndex + 1), frame.getLines())
                      : List.of(frame.getLines())));
        }
      }
    }
    return ranked.stream()
        .sorted(Comparator.comparing(RankedFrame::isExternal).thenComparingInt(RankedFrame::depth))
        .map(RankedFrame::lines)
        .toList();
  }

  /**
   * Python prints the exception after the frames, with less indentation; others print it before.
   */
  private int findExceptionLine(List<ParsedFrame> trace) {
    if (trace.getLast().syntax() != FrameSyntax.PYTHON) {
      return Math.max(0, trace.getFirst().getLines().start() - 1);
    }
    int index = trace.getLast().lineIndex() + 1;
    while (index < lines.size() - 1 && lines.get(index).startsWith("    ")) {
      index++;
    }
    return index;
  }

  private static Optional<ParsedFrame> parseFrame(String line, int lineIndex) {
    if (!line.contains("\", line ") && !FILE_LOCATION.matcher(line).find()) {
      return Optional.empty();
    }
    for (FrameSyntax syntax : FrameSyntax.values()) {
      Matcher matcher = syntax.pattern.matcher(line);
      if (matcher.find()) {
        String path = matcher.group("path").replace('\\', '/');
        if (syntax == FrameSyntax.JVM) {
          // "shop.Till.total" and "Till.java" give "shop/Till.java".
          path = matcher.group("type").replaceFirst("[^.]*\\.[^.]*$", "").replace('.', '/') + path;
        }
        return Optional.of(
            new ParsedFrame(syntax, path.startsWith("./") ? path.substring(2) : path, lineIndex));
      }
    }
    return Optional.empty();
  }

  private static String getFileName(String path) {
    return StringUtils.substringAfterLast("/" + path, '/');
  }
}
