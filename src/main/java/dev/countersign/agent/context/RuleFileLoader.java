package dev.countersign.agent.context;

import dev.countersign.gateway.file.ContextFileReader;
import dev.countersign.gateway.file.ContextFileReader.SourceFile;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;

/**
 * Reads the rule files of a directory and the files that they import with {@code @path}. One
 * instance returns each file once, under whichever name it is reached first.
 */
final class RuleFileLoader {
  private static final String AGENTS_FILE = "AGENTS.md";
  private static final String OVERRIDE_FILE = "AGENTS.override.md";
  private static final String CLAUDE_FILE = "CLAUDE.md";
  private static final int MAX_IMPORT_DEPTH = 4;
  private static final Pattern IMPORT = Pattern.compile("(?<![^\\s(\\uFEFF])@(\\S++)");

  private final ContextFileReader sources;
  private final TaskEventEmitter timeline;
  private final Set<String> visitedPaths = new HashSet<>();

  RuleFileLoader(ContextFileReader sources, TaskEventEmitter timeline) {
    this.sources = sources;
    this.timeline = timeline;
  }

  static boolean isRuleFile(String path) {
    return Set.of(AGENTS_FILE, OVERRIDE_FILE, CLAUDE_FILE)
        .contains(RelativePaths.getFileName(path));
  }

  /** Returns the non-blank rule files of {@code directory}, each followed by its imports. */
  List<SourceFile> loadDirectory(String directory) throws IOException, InterruptedException {
    List<SourceFile> files = new ArrayList<>();
    loadEntry(directory, OVERRIDE_FILE, files);
    if (files.isEmpty()) {
      loadEntry(directory, AGENTS_FILE, files);
    }
    loadEntry(directory, CLAUDE_FILE, files);
    if (directory.isEmpty()) {
      loadFile(".claude/" + CLAUDE_FILE, 0, files);
    }
    return files;
  }

  /** Resolving a path examines each of its ancestors, so it is done only for an existing entry. */
  private void loadEntry(String directory, String name, List<SourceFile> files)
      throws IOException, InterruptedException {
    String path = RelativePaths.join(directory, name);
    if (sources.entryExists(path)) {
      loadFile(path, 0, files);
    }
  }

  private void loadFile(String path, int importDepth, List<SourceFile> files)
      throws IOException, InterruptedException {
    Optional<String> resolvedPath = sources.resolvePath(path);
    if (resolvedPath.isEmpty()) {
      reportSkippedFile(path, "it does not resolve to a path inside the workspace");
      return;
    }
    if (!sources.pathExists(path) || visitedPaths.contains(resolvedPath.get())) {
      return;
    }
    if (importDepth > MAX_IMPORT_DEPTH) {
      reportSkippedFile(path, "its import depth exceeds " + MAX_IMPORT_DEPTH);
      return;
    }
    visitedPaths.add(resolvedPath.get());
    // An agent can edit an imported file, and its unreviewed text must not become a rule.
    SourceFile file = sources.readUnstaged(path).orElse(null);
    if (file == null || !sources.authorizeReads(List.of(path))) {
      reportSkippedFile(
          path,
          "it is not a published text file within the size limit that may be read without approval");
      return;
    }
    if (file.text().isBlank()) {
      return;
    }
    files.add(file);
    for (String target : findImports(file.text())) {
      loadFile(
          target.startsWith("/") || target.startsWith("~/")
              ? target
              : RelativePaths.join(
                  RelativePaths.getParent(resolvedPath.get()), target.replaceFirst("^\\./", "")),
          importDepth + 1,
          files);
    }
  }

  private void reportSkippedFile(String path, String reason) {
    timeline.emitNotice("The rule file " + path + " was not sent to the model: " + reason + ".");
  }

  /** Returns the {@code @path} targets outside code spans and code blocks, in document order. */
  private static List<String> findImports(String markdown) {
    if (!IMPORT.matcher(markdown).find()) {
      return List.of();
    }
    List<String> targets = new ArrayList<>();
    Deque<Node> pendingNodes = new ArrayDeque<>(List.of(Parser.builder().build().parse(markdown)));
    while (!pendingNodes.isEmpty()) {
      Node node = pendingNodes.pop();
      if (node instanceof Text text) {
        IMPORT
            .matcher(text.getLiteral())
            .results()
            .map(match -> StringUtils.stripEnd(match.group(1), ".,;:!?)"))
            .filter(target -> !target.isEmpty())
            .forEach(targets::add);
      }
      for (Node child = node.getLastChild(); child != null; child = child.getPrevious()) {
        pendingNodes.push(child);
      }
    }
    return List.copyOf(targets);
  }
}
