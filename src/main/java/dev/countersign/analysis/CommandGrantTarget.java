package dev.countersign.analysis;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.ProgramSpec.Trait;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Computes the target of a command grant. */
final class CommandGrantTarget {
  private static final Set<EffectFlag> EXACT_GRANT_FLAGS =
      Set.of(EffectFlag.INTERPRETS, EffectFlag.UNCERTAIN, EffectFlag.DESTRUCTIVE);

  private CommandGrantTarget() {}

  /**
   * Returns the program and its subcommand, or empty if the grant must be for the exact command
   * line.
   */
  static Optional<String> of(
      ProgramTable.ResolvedCommand resolved,
      EffectAccumulator accumulator,
      Optional<String> localProgramPath) {
    ProgramSpec program = resolved.program();
    boolean isGit = resolved.names().contains("git");
    if (accumulator.flags.stream().anyMatch(EXACT_GRANT_FLAGS::contains)
        || (accumulator.flags.contains(EffectFlag.LOOKALIKE)
            && (isGit || localProgramPath.isEmpty()))
        || resolved.hasOption(OptionCategory.SIDE_EFFECTS)
        || program.wrappedCommandIndex() >= 0
        || !program.language().isEmpty()
        || (program.hasTrait(Trait.READER)
            && !accumulator.permissions.contains(Permission.GIT_HISTORY))
        || (isGit
            ? resolved.subcommand().isEmpty()
            : program.hasTrait(Trait.TARGETS_ENVIRONMENT)
                || accumulator.flags.contains(EffectFlag.REAL_WORLD))) {
      return Optional.empty();
    }
    return Optional.of(
        Stream.of(
                List.of(localProgramPath.orElse(resolved.names().getFirst())),
                accumulator.continuesOperation ? List.of("commit") : getSubcommand(resolved),
                accumulator.grantQualifiers)
            .flatMap(List::stream)
            .collect(joining(" ")));
  }

  private static List<String> getSubcommand(ProgramTable.ResolvedCommand resolved) {
    List<String> operands = resolved.listRuleOperands();
    if (resolved.program().flags().contains(EffectFlag.GOALS)) {
      return operands;
    }
    if (!resolved.subcommand().isEmpty() || !resolved.program().operands().isEmpty()) {
      return resolved.subcommand();
    }
    int operandCount = 1;
    while (resolved.arguments().mayBeOptionValue(operandCount - 1)) {
      operandCount++;
    }
    return operands.subList(0, Math.min(operandCount, operands.size()));
  }
}
