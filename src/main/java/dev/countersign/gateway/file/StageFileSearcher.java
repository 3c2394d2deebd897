package dev.countersign.gateway.file;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.file.SkippedPaths.SkipReason;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.policy.TaskLimits;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.ParallelTreeWalker;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.regex.RegexPrefilter;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/** Searches the files that a listing would include, except hidden ones. */
public record StageFileSearcher(
    Stage stage,
    FileEffectAnalyzer fileAnalyzer,
    TaskLimits limits,
    SecretRedactor redactor,
    StageFileReader reader) {
  private static final int MAX_MATCHES = 100;
  private static final int MAX_MATCH_LENGTH = 300;
  private static final Pattern BARE_CARRIAGE_RETURN = Pattern.compile("\\r(?!\\n)");
  private static final Path PROC_DIRECTORY = Path.of("/proc");
  private static final Duration SEARCH_TIMEOUT = Duration.ofSeconds(20);

  public ToolResult searchFiles(Proposal.Search proposal, FileEffect start)
      throws IOException, InterruptedException {
    Path root = reader.requireExistingPath(start);
    if (!start.isInWorkspace()
        && stage.getView().isDirectory(root)
        && start.location() == PathLocation.OUTSIDE) {
      throw new InvalidProposalException("Outside the workspace, search takes one file.");
    }
    var search = new SearchOperation(root, compilePattern(proposal.pattern()));
    ParallelTreeWalker.<WorkspaceView.ViewEntry, List<WorkspaceView.ViewEntry>>walkTree(
        stage.getView().findEntry(root).orElseThrow(),
        search::findCandidates,
        search::collectMatches);
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return search.buildResult();
  }

  /**
   * One search. Candidates are filtered in parallel and then read in order on the task's thread.
   */
  private final class SearchOperation {
    private final Path root;
    private final Pattern pattern;
    private final RegexPrefilter prefilter;
    private final ScannedDirectoryFilter directoryFilter;
    private final BiPredicate<Path, Boolean> isVisible;
    private final Set<Path> hiddenPaths;
    private final long maxFileBytes = limits.maxFileBytes();
    private final Thread taskThread = Thread.currentThread();
    private final long deadline = System.nanoTime() + SEARCH_TIMEOUT.toNanos();
    private final SortedMap<Path, List<String>> matches = new TreeMap<>();
    private final SkippedPaths skipped = new SkippedPaths();
    private int matchCount;

    SearchOperation(Path root, Pattern pattern) throws IOException {
      this.root = root;
      this.pattern = pattern;
      prefilter = new RegexPrefilter(pattern);
      isVisible = reader.createVisibilityFilter(root);
      hiddenPaths =
          fileAnalyzer.listHiddenPaths().stream()
              .map(stage.getWorkspace().getRoot()::resolve)
              .collect(Collectors.toSet());
      directoryFilter =
          new ScannedDirectoryFilter(
              stage.getView(),
              fileAnalyzer.getScanner(),
              prefilter,
              Set.copyOf(fileAnalyzer.listHiddenPaths()),
              maxFileBytes);
    }

    List<WorkspaceView.ViewEntry> findCandidates(
        WorkspaceView.ViewEntry start, List<WorkspaceView.ViewEntry> subdirectories)
        throws IOException {
      Path directory = start.path();
      if (!start.attributes().isDirectory()) {
        return isSearchable(start) ? List.of(start) : List.of();
      }
      if (hiddenPaths.contains(directory)
          || (directory.equals(root) && hiddenPaths.stream().anyMatch(root::startsWith))) {
        skipped.addPath(SkipReason.SECRET, directory);
        return List.of();
      }
      if (!isVisible.test(directory, true)) {
        if (!directory.endsWith(".git") && reader.isScratch(directory, true)) {
          skipped.addPath(SkipReason.IGNORED, directory);
        }
        return List.of();
      }
      List<WorkspaceView.ViewEntry> entries = listEntries(start);
      List<WorkspaceView.ViewEntry> candidates = new ArrayList<>();
      for (WorkspaceView.ViewEntry entry : entries) {
        if (entry.attributes().isDirectory()) {
          subdirectories.add(entry);
        } else if (hiddenPaths.contains(entry.path())) {
          skipped.addPath(SkipReason.SECRET, entry.path());
        } else if (isSearchable(entry) && mayMatch(entry)) {
          candidates.add(entry);
        }
      }
      return List.copyOf(candidates);
    }

    /** Returns the children of {@code directory}. Text files that cannot match may be omitted. */
    private List<WorkspaceView.ViewEntry> listEntries(WorkspaceView.ViewEntry directory)
        throws IOException {
      Optional<List<WorkspaceView.ViewEntry>> filtered = directoryFilter.filterDirectory(directory);
      if (filtered.isPresent()) {
        return filtered.get();
      }
      List<WorkspaceView.ViewEntry> entries = stage.getView().listChildren(directory);
      if (entries.isEmpty() && !Files.isReadable(directory.backingPath())) {
        skipped.addPath(SkipReason.UNREADABLE, directory.path());
      }
      return entries;
    }

    private boolean isSearchable(WorkspaceView.ViewEntry file) {
      if (file.attributes().isSymbolicLink()) {
        skipped.addPath(SkipReason.SYMBOLIC_LINK, file.path());
      } else if (!file.attributes().isRegularFile() || file.path().startsWith(PROC_DIRECTORY)) {
        skipped.addPath(SkipReason.UNREADABLE, file.path());
      } else if (file.attributes().size() > maxFileBytes) {
        skipped.addPath(SkipReason.TOO_LARGE, file.path());
      } else {
        return true;
      }
      return false;
    }

    private boolean mayMatch(WorkspaceView.ViewEntry file) throws IOException {
      byte[] bytes = readContent(file);
      try {
        // Staged files and dependency directories are not in hiddenPaths. That query and the ignore
        // rules are slow, so they run last.
        if (bytes.length == 0
            || !(DecodedText.isUtf16Or32(bytes) || prefilter.mayMatch(bytes, bytes.length))
            || fileAnalyzer.isHidden(file.path())) {
          return false;
        }
        if (!isVisible.test(file.path(), false)) {
          skipped.addPath(SkipReason.IGNORED, file.path());
          return false;
        }
        return createMatcher(decodeText(bytes)).find();
      } catch (StackOverflowError e) {
        // The task's thread has a much larger stack, so the file is matched again there.
        return true;
      }
    }

    /** Empty for a binary or unreadable file, which is recorded as skipped. */
    private byte[] readContent(WorkspaceView.ViewEntry file) throws IOException {
      try {
        byte[] bytes = StageFileReader.readSanitizedContent(file.path(), file.backingPath());
        if (!DecodedText.isBinary(bytes)) {
          return bytes;
        }
        skipped.addPath(SkipReason.BINARY, file.path());
      } catch (IOException e) {
        skipped.addPath(SkipReason.UNREADABLE, file.path());
      }
      return new byte[0];
    }

    private Matcher createMatcher(String text) {
      return pattern.matcher(new DeadlineCharSequence(text, deadline, taskThread));
    }

    boolean collectMatches(List<WorkspaceView.ViewEntry> candidates) throws IOException {
      for (WorkspaceView.ViewEntry file : candidates) {
        byte[] bytes = matchCount < MAX_MATCHES ? readContent(file) : new byte[0];
        if (bytes.length > 0) {
          String text = decodeText(bytes);
          redactor.registerContent(reader.formatPath(file.path()), text);
          List<String> lines =
              formatMatchingLines(file.path(), text, createMatcher(text), MAX_MATCHES - matchCount);
          matches.put(file.path(), lines);
          matchCount += lines.size();
        }
      }
      return matchCount < MAX_MATCHES && !taskThread.isInterrupted();
    }

    ToolResult buildResult() {
      String lines = matches.values().stream().flatMap(List::stream).collect(joining("\n"));
      String report =
          skipped.formatReport(
              path -> path.equals(root) || !fileAnalyzer.isHidden(path), reader::formatPath);
      return matchCount >= MAX_MATCHES
          ? ToolResult.ofSuccess(
              lines + "\n[more may match; narrow the pattern or the path]" + report,
              MAX_MATCHES + " or more matches")
          : ToolResult.ofSuccess(
              (matchCount == 0 ? "No line matches." : lines) + report,
              matchCount + (matchCount == 1 ? " match" : " matches"));
    }
  }

  /** A bare carriage return ends a line, as it does for {@code read_file}. */
  private static String decodeText(byte[] bytes) {
    String text = DecodedText.decode(bytes).text();
    return text.indexOf('\r') < 0 ? text : BARE_CARRIAGE_RETURN.matcher(text).replaceAll("\n");
  }

  private List<String> formatMatchingLines(Path file, String text, Matcher matcher, int limit) {
    List<String> matches = new ArrayList<>();
    int lineNumber = 1;
    int countedLength = 0;
    try {
      for (int from = 0; from < text.length() && matches.size() < limit && matcher.find(from); ) {
        int start = text.lastIndexOf('\n', matcher.start() - 1) + 1;
        int end =
            text.indexOf('\n', matcher.start()) < 0
                ? text.length()
                : text.indexOf('\n', matcher.start());
        lineNumber +=
            (int)
                text.substring(countedLength, start)
                    .chars()
                    .filter(character -> character == '\n')
                    .count();
        countedLength = start;
        String line = redactor.redactText(text.substring(start, end)).stripTrailing();
        // Masking shifts columns, so the excerpt of a long line is located by the masked prefix.
        int column =
            line.length() <= MAX_MATCH_LENGTH
                ? 0
                : redactor.redactText(text.substring(start, matcher.start())).length();
        matches.add(
            reader.formatPath(file)
                + ":"
                + lineNumber
                + ": "
                + StringUtils.abbreviate(line, column - MAX_MATCH_LENGTH / 3, MAX_MATCH_LENGTH));
        from = end + 1;
      }
    } catch (StackOverflowError e) {
      throw new InvalidProposalException(
          "The pattern is too complex for " + reader.formatPath(file) + ". Simplify it.");
    }
    return matches;
  }

  /** Text that aborts a catastrophically backtracking match at a deadline. */
  private static final class DeadlineCharSequence implements CharSequence {
    private final String text;
    private final long deadline;
    private final Thread taskThread;
    private int readCount;

    DeadlineCharSequence(String text, long deadline, Thread taskThread) {
      this.taskThread = taskThread;
      this.text = text;
      this.deadline = deadline;
    }

    @Override
    public char charAt(int index) {
      if ((++readCount & 0xfffff) == 0
          && (System.nanoTime() > deadline || taskThread.isInterrupted())) {
        throw new InvalidProposalException(
            "The search took too long: timeout="
                + SEARCH_TIMEOUT.toSeconds()
                + " s. Simplify the pattern or narrow the path.");
      }
      return text.charAt(index);
    }

    @Override
    public int length() {
      return text.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return text.subSequence(start, end);
    }

    @Override
    public String toString() {
      return text;
    }
  }

  static Pattern compilePattern(String pattern) {
    try {
      return Pattern.compile(pattern, Pattern.MULTILINE);
    } catch (PatternSyntaxException e) {
      // Models often pass literal code, such as "total(".
      return Pattern.compile(pattern, Pattern.LITERAL);
    }
  }
}
