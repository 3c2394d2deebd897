package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.ParsedScript.PathAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Accumulates the components of a {@link ParsedScript}. */
final class ParsedScriptBuilder {
  final List<CommandInvocation> invocations = new ArrayList<>();
  final List<PathAccess> pathAccesses = new ArrayList<>();
  private Optional<String> unreadableReason = Optional.empty();
  private boolean opaque;
  private boolean uncertain;
  private boolean hasGlobs;
  private boolean functionDefined;
  private Optional<ParsedScript.SyntaxError> syntaxError = Optional.empty();

  void markFunctionDefined() {
    functionDefined = true;
  }

  boolean hasFunctionDefinition() {
    return functionDefined;
  }

  void setSyntaxError(ParsedScript.SyntaxError error) {
    syntaxError = Optional.of(error);
  }

  void markOpaque() {
    opaque = true;
  }

  void markUncertain() {
    uncertain = true;
  }

  void markHasGlobs() {
    hasGlobs = true;
  }

  void markUnreadable(String reason) {
    unreadableReason = unreadableReason.or(() -> Optional.of(reason));
  }

  ParsedScript buildScript(boolean isSingleCommand) {
    boolean simple =
        isSingleCommand
            && invocations.size() == 1
            && invocations.getFirst().assignments().isEmpty()
            && pathAccesses.isEmpty()
            && !uncertain
            && !opaque
            && unreadableReason.isEmpty();
    return new ParsedScript(
        invocations,
        pathAccesses,
        unreadableReason,
        syntaxError,
        opaque,
        uncertain,
        hasGlobs,
        simple);
  }
}
