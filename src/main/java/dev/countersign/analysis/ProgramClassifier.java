package dev.countersign.analysis;

import dev.countersign.action.EffectFlag;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.ProgramSpec.Trait;
import dev.countersign.analysis.shell.CommandInvocation;
import dev.countersign.analysis.shell.ShellWord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Derives permissions and flags from a program's location, specification and options. */
final class ProgramClassifier {
  private final FileEffectAnalyzer fileAnalyzer;

  ProgramClassifier(FileEffectAnalyzer fileAnalyzer) {
    this.fileAnalyzer = fileAnalyzer;
  }

  /**
   * Returns the path of a program that is not installed, relative to the workspace root if inside
   * it. Empty if the program is installed, its path is unknown or its environment is modified.
   */
  Optional<String> resolveLocalProgram(
      CommandInvocation invocation, EffectAccumulator accumulator, OperandAnalyzer operandAnalyzer)
      throws IOException {
    ShellWord programWord = invocation.words().getFirst();
    if (!programWord.text().contains("/") || isInstalled(programWord.text())) {
      return Optional.empty();
    }
    boolean environmentModified = !accumulator.flags.add(EffectFlag.LOOKALIKE);
    accumulator.requireExecute();
    operandAnalyzer.addOperand(ArgumentRole.UNKNOWN, programWord);
    Path path = operandAnalyzer.resolvePath(programWord).orElse(null);
    if (environmentModified || path == null) {
      return Optional.empty();
    }
    Path realPath = fileAnalyzer.getView().resolvePath(path, false);
    return Optional.of(
        fileAnalyzer
            .getView()
            .getWorkspace()
            .relativize(realPath)
            .map(relativePath -> "./" + relativePath)
            .orElse(realPath.toString()));
  }

  static void classifyProgram(
      ProgramTable.ResolvedCommand resolved,
      List<ShellWord> words,
      EffectAccumulator accumulator,
      boolean classificationDeferred) {
    ProgramSpec program = resolved.program();
    accumulator.permissions.addAll(program.permissions());
    accumulator.flags.addAll(program.flags());
    boolean uncertain =
        !words.stream().allMatch(ShellWord::isKnown)
            || resolved.arguments().ambiguous()
            || (program.hasTrait(Trait.READER)
                && program.wrappedCommandIndex() < 0
                && !program.hasTrait(Trait.SHELL)
                && resolved.arguments().mayContainUnparsedOption(program));
    if (uncertain || resolved.hasOption(OptionCategory.UNKNOWN_READS)) {
      accumulator.flags.add(EffectFlag.UNCERTAIN);
    }
    if ((!program.hasTrait(Trait.READER) && !classificationDeferred)
        || resolved.inferredFromName()
        || resolved.hasOption(OptionCategory.SIDE_EFFECTS)
        || resolved.hasOption(OptionCategory.IN_PLACE)
        || (uncertain && program.mayHaveSideEffects())) {
      accumulator.requireExecute();
    }
    if (resolved.hasOption(OptionCategory.DESTROYS)) {
      accumulator.flags.add(EffectFlag.DESTRUCTIVE);
    }
    if (program.hasTrait(Trait.INTERPRETER) || program.hasTrait(Trait.SHELL)) {
      accumulator.flags.add(EffectFlag.INTERPRETS);
    }
  }

  private boolean isInstalled(String programPath) {
    Path directory = Path.of(programPath).getParent();
    return (directory != null
            && directory.isAbsolute()
            && !directory.startsWith(fileAnalyzer.getView().getWorkspace().getRoot())
            && fileAnalyzer.getHostEnvironment().getSearchPath().contains(directory))
        || Path.of("/bin").equals(directory)
        || Path.of("/usr/bin").equals(directory);
  }
}
