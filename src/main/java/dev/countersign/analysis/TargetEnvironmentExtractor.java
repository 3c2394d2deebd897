package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.analysis.ProgramSpec.Trait;
import dev.countersign.analysis.shell.CommandInvocation;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Extracts the arguments and variables that identify the environment a command targets. */
final class TargetEnvironmentExtractor {
  private static final Pattern ENVIRONMENT_VARIABLE_NAME =
      Pattern.compile(
          "(.*_)?(ENV|ENVIRONMENT|STAGE|STACK|PROFILES?(_ACTIVE)?|CONTEXT|NAMESPACE|CLUSTER|WORKSPACE|PROJECT|SETTINGS_MODULE|URL|URI|DSN|ADDR)"
              + "|.*(HOST|DATABASE)|KUBECONFIG|PGSERVICE|TF_VAR_.*");

  private TargetEnvironmentExtractor() {}

  /**
   * Adds the targets to {@code accumulator}.
   *
   * @param directory the workspace-relative working directory
   */
  static void collectTargets(
      ProgramTable.ResolvedCommand resolved,
      CommandInvocation invocation,
      Optional<String> directory,
      EffectAccumulator accumulator) {
    boolean accessesExternalSystem = resolved.program().hasTrait(Trait.TARGETS_ENVIRONMENT);
    if (accessesExternalSystem) {
      ParsedArguments arguments = resolved.arguments();
      accumulator.targets.add(resolved.names().getFirst());
      directory.filter(path -> !path.isEmpty()).ifPresent(accumulator.targets::add);
      for (String option : arguments.options()) {
        accumulator.targets.add(option);
        // A short option's value may be attached, as in -nprod.
        if (option.matches("-\\w.+")) {
          accumulator.targets.add(option.substring(2));
        }
      }
      // Arguments with spaces are skipped as free text, except connection strings.
      Stream.concat(arguments.operands().stream(), arguments.values(ArgumentRole.UNKNOWN).stream())
          .filter(word -> !word.text().contains(" ") || word.text().matches("(?s)[\\w ]+=.*"))
          .forEach(accumulator::addTarget);
    }
    if (accessesExternalSystem
        || accumulator.flags.contains(EffectFlag.DOCKER)
        || accumulator.effects.stream().anyMatch(Effect.NetworkEffect.class::isInstance)) {
      invocation
          .getEnvironment()
          .forEach((name, value) -> {
            if (ENVIRONMENT_VARIABLE_NAME.matcher(name).matches()) {
              accumulator.addTarget(value);
            }
          });
    }
  }
}
