package dev.countersign.analysis.shell;

import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The analysis result of a command line.
 *
 * @param unreadableReason the reason why the result may be incomplete, if any
 * @param syntaxError present only if bash certainly rejects the text, which also makes it
 *     unreadable
 * @param opaque it uses shell features that can execute or write more than the result lists
 * @param uncertain it has an expansion whose value is known only at run time
 * @param hasGlobs it has globs, which were matched against the files before execution
 * @param simple it is one command of literal words, which needs no shell
 */
public record ParsedScript(
    List<CommandInvocation> invocations,
    List<PathAccess> pathAccesses,
    Optional<String> unreadableReason,
    Optional<SyntaxError> syntaxError,
    boolean opaque,
    boolean uncertain,
    boolean hasGlobs,
    boolean simple) {

  /**
   * An error at which bash stops.
   *
   * @param message names the line and the unexpected token
   * @param followsCommands if true, complete lines precede the error and bash runs them first; if
   *     false, nothing runs
   */
  public record SyntaxError(String message, boolean followsCommands) {}

  /** A path that the shell itself opens or enters. */
  public record PathAccess(AccessMode mode, ShellWord path, @Nullable Path directory) {}

  /** How the shell accesses a path. */
  public enum AccessMode {
    READ,
    WRITE,
    ENTER
  }

  /**
   * Parses and analyzes {@code line} as bash would run it in the given working directory.
   *
   * @throws dev.countersign.action.InvalidProposalException if it exceeds an analysis limit, which
   *     is never reported as a syntax error
   */
  public static ParsedScript parseCommandLine(
      String line, @Nullable Path directory, Path home, WorkspaceView view, ParseBudget budget)
      throws IOException {
    return new SyntaxTreeWalker(home, view, budget).analyzeScript(line, directory);
  }
}
