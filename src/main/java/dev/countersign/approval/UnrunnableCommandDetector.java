package dev.countersign.approval;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.analysis.EffectAnalysis;
import java.util.Optional;
import java.util.Set;

/** Detects commands that would fail even if they were approved, so that they raise no card. */
final class UnrunnableCommandDetector {
  /** Each needs the setuid bit, which has no effect in the sandbox. */
  private static final Set<String> SETUID_PROGRAMS = Set.of("sudo", "doas", "pkexec", "su");

  private UnrunnableCommandDetector() {}

  /** Returns the error message for the agent, if a command in {@code analysis} cannot run. */
  static Optional<String> findError(EffectAnalysis analysis, boolean confined) {
    for (Effect.CommandEffect command : analysis.getEffects(Effect.CommandEffect.class)) {
      String program = command.programs().getFirst();
      if (command.hasFlag(EffectFlag.SYNTAX_ERROR)) {
        return Optional.of(
            "Nothing was run, because bash reports a syntax error: " + command.words().getFirst());
      }
      if (confined
          && SETUID_PROGRAMS.contains(program)
          && command.programs().stream().noneMatch(name -> name.startsWith("./"))) {
        return Optional.of(
            "Nothing was run, because "
                + program
                + " cannot gain privileges in the sandbox. Run the command without it, or ask the developer.");
      }
    }
    return Optional.empty();
  }
}
