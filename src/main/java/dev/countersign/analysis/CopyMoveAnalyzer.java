package dev.countersign.analysis;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.shell.ShellWord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Derives the effects of cp, mv, ln and similar programs, whose last operand is the destination.
 */
record CopyMoveAnalyzer(FileEffectAnalyzer fileAnalyzer, OperandAnalyzer operandAnalyzer) {
  void addEffects(ArgumentRole role, ProgramTable.ResolvedCommand resolved) throws IOException {
    List<ShellWord> words = resolved.getOperands();
    Optional<ShellWord> targetDirectory =
        resolved.arguments().values().stream()
            .filter(value ->
                resolved
                    .program()
                    .getOptions(OptionCategory.TARGET_DIRECTORY)
                    .contains(value.option()))
            .map(ParsedArguments.OptionValue::word)
            .findFirst();
    if (words.isEmpty()) {
      return;
    }
    boolean allOperandsAreSources = targetDirectory.isPresent() || words.size() == 1;
    ShellWord destinationWord =
        targetDirectory.orElse(allOperandsAreSources ? ShellWord.of(".") : words.getLast());
    Path destination = operandAnalyzer.resolvePath(destinationWord).orElse(null);
    boolean destinationIsDirectory =
        destination != null
            && !resolved.arguments().hasOption("-T", "--no-target-directory")
            && (allOperandsAreSources
                || words.size() > 2
                || destinationWord.text().endsWith("/")
                || fileAnalyzer
                    .getView()
                    .isDirectory(fileAnalyzer.getView().resolvePath(destination, true)));
    for (ShellWord operand : allOperandsAreSources ? words : words.subList(0, words.size() - 1)) {
      Path source = operandAnalyzer.resolvePath(operand).orElse(null);
      Path target =
          destination != null && destinationIsDirectory
              ? destination.resolve(source == null ? "." : String.valueOf(source.getFileName()))
              : destination;
      FileEffect writeEffect =
          target == null
              ? null
              : fileAnalyzer.analyzeAccess(FileAccess.WRITE, target, role == ArgumentRole.COPY);
      Path realSource =
          source == null || role == ArgumentRole.LINK
              ? null
              : fileAnalyzer.getView().resolvePath(source, role == ArgumentRole.COPY);
      boolean isDirectory = realSource != null && fileAnalyzer.getView().isDirectory(realSource);
      if (writeEffect != null) {
        operandAnalyzer.addWrite(writeEffect, isDirectory);
      }
      if (source != null && role == ArgumentRole.COPY) {
        operandAnalyzer.addRead(fileAnalyzer.analyzeAccess(FileAccess.READ, source));
      } else if (source != null && role == ArgumentRole.MOVE) {
        operandAnalyzer.addDeletion(
            source, writeEffect != null && writeEffect.location() == PathLocation.WORKSPACE);
      }
      for (Path file :
          realSource != null && isDirectory && target != null
              ? fileAnalyzer.listFilesBelow(realSource)
              : List.<Path>of()) {
        if (!fileAnalyzer.isHidden(file)) {
          operandAnalyzer.addWrite(
              fileAnalyzer.analyzeAccess(
                  FileAccess.WRITE,
                  requireNonNull(target).resolve(requireNonNull(realSource).relativize(file))),
              false);
        }
      }
    }
  }
}
