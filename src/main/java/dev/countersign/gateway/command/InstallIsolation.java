package dev.countersign.gateway.command;

import dev.countersign.action.Effect.CommandEffect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.analysis.shell.ChainBoundary;
import dev.countersign.workspace.OutputDirectories;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Separates an install, which the required check may use, from commands that could patch it. */
public final class InstallIsolation {
  public static final String EXCLUSION_NOTE =
      "The required check will not see the packages installed here, because another command could have changed them. If it needs them, delete the dependency directory, then run the install as a separate command.";

  private static final String CREATE_ENVIRONMENT =
      "(python[\\d.]* -m venv|uv venv|virtualenv|venv)( .*)?";

  private static final Pattern LEADING_CD = Pattern.compile("\\s*(cd +[\\w./@-]+) *&&");

  private static final Pattern ACTIVATION =
      Pattern.compile("(?<=^|[;&\\n])\\s*((?:source|\\.) +[\\w./@-]*bin/activate) *(?=&&|[;\\n])");

  /** Matches text that may set shell state, which a second shell would not inherit. */
  private static final Pattern SHELL_STATE =
      Pattern.compile(
          "[$`{(]|(^|[;&|\\n])\\s*(\\w+\\+?=|(cd|pushd|popd|source|\\.|export|declare|typeset|readonly|read|set|unset|shopt|umask|ulimit|alias|trap|eval|exec|exit|if|for|while|until|case)(\\s|;|$))");

  private InstallIsolation() {}

  /**
   * A command line that runs as two processes.
   *
   * @param prologue repeats the leading {@code cd} and the activation of a virtual environment
   * @param remainder the text after {@code install}, starting with its operator
   * @param requiresSuccess true if nothing in {@code remainder} runs after a failed install
   */
  record SplitLine(String install, String prologue, String remainder, boolean requiresSuccess) {
    String formatRemainder(boolean installSucceeded) {
      return prologue + installSucceeded + " " + remainder;
    }
  }

  /** Splits {@code command} after its isolated installs, if all later commands install nothing. */
  static Optional<SplitLine> splitAfterInstall(
      String command, EffectAnalysis analysis, FileEffectAnalyzer fileAnalyzer) throws IOException {
    if (!populatesDependencies(analysis) || isIsolatedInstall(analysis)) {
      return Optional.empty();
    }
    Matcher leadingCd = LEADING_CD.matcher(command);
    boolean changesDirectory = leadingCd.lookingAt();
    List<ChainBoundary> boundaries = ChainBoundary.listBoundaries(command);
    for (int index = changesDirectory ? 1 : 0; index < boundaries.size(); index++) {
      ChainBoundary boundary = boundaries.get(index);
      String prefix = command.substring(0, boundary.previousEnd());
      String commands = prefix.substring(changesDirectory ? leadingCd.end() : 0) + ";";
      if (SHELL_STATE.matcher(ACTIVATION.matcher(commands).replaceAll("")).find()) {
        break;
      }
      EffectAnalysis prefixAnalysis =
          EffectAnalysis.of(new Proposal.RunCommand(prefix), fileAnalyzer);
      if (countInstalls(prefixAnalysis) == countInstalls(analysis)) {
        return isIsolatedInstall(prefixAnalysis)
            ? Optional.of(
                new SplitLine(
                    prefix,
                    (changesDirectory ? leadingCd.group(1) + "; " : "")
                        + ACTIVATION
                            .matcher(commands)
                            .results()
                            .map(match -> match.group(1) + "; ")
                            .collect(Collectors.joining()),
                    boundary.operator() + " " + command.substring(boundary.nextStart()),
                    boundaries.stream().skip(index).allMatch(next -> next.operator().equals("&&"))
                        && !command.substring(boundary.nextStart()).matches("(?s).*[;\\n].*")))
            : Optional.empty();
      }
    }
    return Optional.empty();
  }

  /** Tests whether {@code analysis} has an install and nothing else that could change packages. */
  static boolean isIsolatedInstall(EffectAnalysis analysis) {
    return populatesDependencies(analysis)
        && !writesDependencyByName(analysis)
        && analysis.getEffects(CommandEffect.class).stream()
            .allMatch(effect ->
                isInstall(effect)
                    || preparesVirtualEnvironment(effect)
                    || !(effect.requiredPermissions().contains(Permission.EXECUTE)
                        || effect.hasFlag(EffectFlag.UNREADABLE)));
  }

  /** Tests whether {@code analysis} writes to a dependency directory by name. */
  private static boolean writesDependencyByName(EffectAnalysis analysis) {
    return analysis.getEffects(FileEffect.class).stream()
        .anyMatch(file ->
            file.access() == FileAccess.WRITE
                && file.location() == PathLocation.SCRATCH
                && RelativePaths.getAncestors(file.path() + "/").stream()
                    .map(RelativePaths::getFileName)
                    .anyMatch(OutputDirectories::isDependencyDirectory));
  }

  /** Tests whether {@code analysis} installs packages or creates a virtual environment. */
  public static boolean populatesDependencies(EffectAnalysis analysis) {
    return countInstalls(analysis) > 0;
  }

  /** Returns the install in {@code command}, if it can run again without repeating an edit. */
  public static Optional<String> findRepeatableInstall(
      String command, FileEffectAnalyzer fileAnalyzer) throws IOException {
    String install =
        splitAfterInstall(
                command,
                EffectAnalysis.of(new Proposal.RunCommand(command), fileAnalyzer),
                fileAnalyzer)
            .map(SplitLine::install)
            .orElse(command);
    EffectAnalysis analysis = EffectAnalysis.of(new Proposal.RunCommand(install), fileAnalyzer);
    boolean editsFiles =
        analysis.getEffects(FileEffect.class).stream()
            .anyMatch(file -> file.isModification() && file.location() == PathLocation.WORKSPACE);
    return isIsolatedInstall(analysis) && !editsFiles ? Optional.of(install) : Optional.empty();
  }

  private static long countInstalls(EffectAnalysis analysis) {
    return analysis.getEffects(CommandEffect.class).stream()
        .filter(InstallIsolation::isInstall)
        .count();
  }

  private static boolean isInstall(CommandEffect effect) {
    return effect.requiredPermissions().contains(Permission.DEPENDENCIES)
        || effect.describe().matches(CREATE_ENVIRONMENT);
  }

  private static boolean preparesVirtualEnvironment(CommandEffect effect) {
    return effect.describe().matches("python[\\d.]* -m pip .*|(source|\\.) \\S*bin/activate");
  }
}
