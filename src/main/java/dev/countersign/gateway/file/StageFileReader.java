package dev.countersign.gateway.file;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.diff.DecodedText;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.apache.commons.lang3.StringUtils;

/** Reads files and lists directories through the stage. */
public final class StageFileReader {
  private static final int MAX_CHARACTERS = 40_000;
  private static final int MAX_ENTRY_COUNT = 400;

  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Policy policy;
  private final SecretRedactor redactor;
  private final HostEnvironment host;

  /** For each partially read file, the indexes of the lines that were not returned. */
  private final Map<String, BitSet> unreadLinesByPath = new HashMap<>();

  public StageFileReader(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Policy policy,
      SecretRedactor redactor,
      HostEnvironment host) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.policy = policy;
    this.redactor = redactor;
    this.host = host;
  }

  /** Returns the number of unread lines of a partially read file; 0 for any other. */
  int countUnreadLines(String path) {
    return unreadLinesByPath.getOrDefault(path, new BitSet()).cardinality();
  }

  /** Reads a regular file that is within {@code limits.max_file_kb}. */
  byte[] readBytes(FileEffect file) throws IOException {
    Path path = fileAnalyzer.getAbsolutePath(file);
    BasicFileAttributes entry =
        stage
            .getView()
            .stat(path)
            .orElseThrow(() -> new InvalidProposalException(file.path() + " does not exist."));
    if (!entry.isRegularFile() || path.startsWith("/proc")) {
      throw new InvalidProposalException(
          file.path() + (entry.isDirectory() ? " is a directory." : " is not a regular file."));
    }
    if (entry.size() > policy.getLimits().maxFileBytes()) {
      throw new InvalidProposalException(
          file.path()
              + " is larger than limits.max_file_kb ("
              + policy.getLimits().maxFileBytes() / 1024
              + ").");
    }
    byte[] bytes = readSanitizedContent(path, stage.getView().findBackingPath(path).orElseThrow());
    if (policy.getZones().isSecret(file)) {
      redactor.registerText(DecodedText.decode(bytes).text());
    } else if (!DecodedText.isBinary(bytes)) {
      // A range of lines, or an edit, can separate a value from its key.
      redactor.registerContent(file.path(), DecodedText.decode(bytes).text());
    }
    return bytes;
  }

  /**
   * Reads {@code backingFile}. If {@code path} is a git configuration file, credentials in remote
   * URLs are removed.
   */
  public static byte[] readSanitizedContent(Path path, Path backingFile) throws IOException {
    byte[] bytes = Files.readAllBytes(backingFile);
    return GitConfigSanitizer.isConfigFile(path)
        ? GitConfigSanitizer.removeCredentials(bytes)
        : bytes;
  }

  public ToolResult readFile(Proposal.ReadFile proposal, FileEffect file) throws IOException {
    if (file.isInWorkspace()) {
      stage.recordRead(file.path());
    }
    byte[] bytes = readBytes(file);
    if (DecodedText.isBinary(bytes)) {
      throw new InvalidProposalException(
          file.path()
              + " is binary ("
              + bytes.length
              + " bytes), or its encoding is UTF-16 without a byte-order mark.");
    }
    DecodedText decoded = DecodedText.decode(bytes);
    List<String> lines = decoded.text().lines().toList();
    var omittedLines = new BitSet();
    if (file.path().endsWith(".ipynb")) {
      NotebookText notebook = NotebookText.parse(decoded.text());
      // A range that lies entirely within an omitted output asks for that output.
      if (proposal.from() == 1
          || notebook.omittedLines().nextClearBit(proposal.from() - 1) < proposal.to()) {
        lines = notebook.lines();
        omittedLines = notebook.omittedLines();
      }
    }
    return readLines(
        proposal,
        file,
        lines,
        omittedLines,
        decoded.describeEncoding(bytes).map(note -> "[" + note + "]\n").orElse(""));
  }

  /**
   * Returns the requested lines, up to the character limit.
   *
   * @param omittedLines the indexes of lines that are incomplete in {@code lines}
   * @param header precedes the lines
   */
  private ToolResult readLines(
      Proposal.ReadFile proposal,
      FileEffect file,
      List<String> lines,
      BitSet omittedLines,
      String header) {
    var text = new StringBuilder();
    int startIndex = Math.min(proposal.from() - 1, lines.size());
    int endIndex = startIndex;
    for (;
        endIndex < Math.min(proposal.to(), lines.size())
            && (endIndex == startIndex
                || text.length() + lines.get(endIndex).length() < MAX_CHARACTERS);
        endIndex++) {
      if (!omittedLines.get(endIndex) || !lines.get(endIndex).isEmpty()) {
        text.append(lines.get(endIndex)).append('\n');
      }
    }
    stage.getUnreadLines().recordSentText(text.toString());
    boolean isTruncated = text.length() > MAX_CHARACTERS;
    boolean isComplete = startIndex == 0 && endIndex == lines.size() && !isTruncated;
    BitSet unreadLines =
        unreadLinesByPath.computeIfAbsent(
            file.path(),
            _ -> {
              var allSelected = new BitSet();
              allSelected.set(0, lines.size());
              return allSelected;
            });
    unreadLines.clear(
        startIndex, isTruncated ? startIndex : isComplete ? Integer.MAX_VALUE : endIndex);
    unreadLines.or(omittedLines);
    if (isComplete) {
      return ToolResult.ofSuccess(
          header + (lines.isEmpty() ? "(empty file)" : text),
          lines.size() + (lines.size() == 1 ? " line" : " lines"));
    }
    String range = "lines " + (startIndex + 1) + " to " + endIndex + " of " + lines.size();
    return ToolResult.ofSuccess(
        header
            + (isTruncated
                ? StringUtils.left(redactor.redactText(text.toString()), MAX_CHARACTERS / 2)
                    + "[line truncated]\n"
                : text)
            + "["
            + range
            + "; use from_line and to_line for others]",
        range);
  }

  public ToolResult listDirectory(FileEffect directory) throws IOException {
    Path start = requireExistingPath(directory);
    List<Path> files = directory.isInWorkspace() ? listVisibleFiles(start) : List.of();
    List<String> names = new ArrayList<>();
    boolean isRecursive = directory.isInWorkspace() && files.size() <= MAX_ENTRY_COUNT;
    for (Path entry : isRecursive ? files : stage.getView().listDirectory(start)) {
      names.add(
          formatPath(entry) + (!isRecursive && stage.getView().isDirectory(entry) ? "/" : ""));
    }
    String footer =
        names.size() > MAX_ENTRY_COUNT
            ? "\n[and " + (names.size() - MAX_ENTRY_COUNT) + " more]"
            : isRecursive ? "" : "\n[one level only; list a subdirectory for its entries]";
    return ToolResult.ofSuccess(
        names.isEmpty()
            ? "(empty directory)"
            : names.stream().limit(MAX_ENTRY_COUNT).collect(joining("\n")) + footer,
        names.size() + (names.size() == 1 ? " entry" : " entries"));
  }

  Path requireExistingPath(FileEffect file) throws IOException {
    Path path = fileAnalyzer.getAbsolutePath(file);
    if (stage.getView().stat(path).isEmpty()) {
      throw new InvalidProposalException(file.path() + " does not exist.");
    }
    return path;
  }

  private List<Path> listVisibleFiles(Path start) throws IOException {
    BiPredicate<Path, Boolean> isVisible = createVisibilityFilter(start);
    return stage
        .getView()
        .listFiles(start, directory -> isVisible.test(directory, true), MAX_ENTRY_COUNT + 1)
        .stream()
        .filter(file -> isVisible.test(file, false))
        .toList();
  }

  /**
   * Returns a predicate of a path and whether it is a directory, which is true if listings and
   * searches include it. An ignored directory is entered only if {@code start} is ignored.
   */
  public BiPredicate<Path, Boolean> createVisibilityFilter(Path start) {
    boolean allSelected = isScratch(start, true);
    return (path, isDirectory) ->
        isDirectory
            ? !path.endsWith(".git")
                && !crossesBoundary(start, path)
                && (allSelected || !isScratch(path, true))
            : allSelected || path.equals(start) || !isScratch(path, false);
  }

  /**
   * The private /tmp contains real directories, and a program directory may contain Countersign's
   * data.
   */
  private boolean crossesBoundary(Path start, Path directory) {
    return stage.getView().isPrivate(start) != stage.getView().isPrivate(directory)
        || directory.equals(host.data())
        || (!directory.equals(start) && directory.equals(host.home()));
  }

  boolean isScratch(Path path, boolean isDirectory) {
    return stage
        .getWorkspace()
        .relativize(path)
        .filter(relative ->
            !relative.isEmpty()
                && !stage.containsPath(relative)
                && stage.getWorkspace().isScratch(relative, isDirectory))
        .isPresent();
  }

  public String formatPath(Path path) {
    return stage.getWorkspace().relativize(path).orElse(path.toString());
  }
}
