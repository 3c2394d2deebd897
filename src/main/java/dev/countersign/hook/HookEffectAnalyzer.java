package dev.countersign.hook;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import dev.countersign.action.ShellQuoting;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.policy.PolicyEvaluator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Derives the effects of a hooked tool call with {@link EffectAnalysis}, on the real file system.
 */
record HookEffectAnalyzer(
    HookRequest request,
    FileEffectAnalyzer files,
    PolicyEvaluator evaluator,
    HookConfigGuard guard) {
  List<Effect> deriveEffects(ParsedToolCall toolCall) throws IOException {
    Set<Effect> effects = new LinkedHashSet<>(toolCall.extraEffects());
    for (Proposal proposal : toolCall.proposals()) {
      if (proposal instanceof Proposal.FetchUrl) {
        effects.addAll(analyzeProposal(proposal));
        continue;
      }
      for (Path path :
          resolvePathVariants(
              proposal instanceof Proposal.RunCommand
                  ? toolCall.directory()
                  : getTargetPath(proposal))) {
        effects.addAll(analyzeAtPath(path, proposal));
      }
      // A link may have had another target when the agent resolved it.
      for (String resolvedPath : request.resolvedPaths()) {
        effects.addAll(analyzeAtPath(request.directory().resolve(resolvedPath), proposal));
      }
    }
    for (String rawPath : toolCall.mentionedPaths()) {
      for (Path path : resolvePathVariants(rawPath)) {
        FileEffect read = files.analyzeAccess(FileAccess.READ, path);
        if (guard.isProtected(files.getAbsolutePath(read))) {
          effects.add(files.analyzeAccess(FileAccess.WRITE, path));
        } else if (read.location() == PathLocation.OWN_DATA || evaluator.isHidden(read)) {
          effects.add(read);
        }
      }
    }
    return guard.reclassifyEffects(List.copyOf(effects), files);
  }

  List<Path> resolvePathVariants(String rawPath) {
    return PathVariants.of(request, guard.home(), rawPath);
  }

  private static String getTargetPath(Proposal proposal) {
    return proposal instanceof Proposal.Search search ? search.path() : proposal.subject();
  }

  private List<Effect> analyzeAtPath(Path path, Proposal proposal) throws IOException {
    String name = path.toString();
    return switch (proposal) {
      case Proposal.RunCommand(String line) -> analyzeCommand(path, line);
      case Proposal.Search search -> analyzeSearch(path, search.pattern());
      case Proposal.EditFile edit -> {
        if (request.agent() == HookAgentType.GEMINI
            && !edit.old().isEmpty()
            && resolvePathVariants(edit.path()).stream().noneMatch(Files::exists)) {
          // Gemini would search for another file with that name.
          throw new InvalidProposalException(
              edit.path() + " does not exist. Give the file's whole path.");
        }
        yield analyzeProposal(new Proposal.EditFile(name, "", ""));
      }
      case Proposal.WriteFile _ -> analyzeProposal(new Proposal.WriteFile(name, ""));
      case Proposal.DeleteFile _ -> analyzeProposal(new Proposal.DeleteFile(name));
      default -> analyzeProposal(new Proposal.ListFiles(name));
    };
  }

  /**
   * Prefixes {@code line} with a cd to {@code directory}, so that a grant applies only in that
   * directory.
   */
  private List<Effect> analyzeCommand(Path directory, String line) throws IOException {
    Path realPath = files.getView().resolvePath(directory, true);
    String cdTarget =
        files
            .getView()
            .getWorkspace()
            .relativize(realPath)
            .map(relativePath -> relativePath.isEmpty() ? "" : "./" + relativePath)
            .orElse(realPath.toString());
    return analyzeProposal(
        new Proposal.RunCommand(
            cdTarget.isEmpty() ? line : "cd " + ShellQuoting.quoteWord(cdTarget) + "\n" + line));
  }

  /** An agent's search does not skip secret files, so it is analyzed as a recursive grep. */
  private List<Effect> analyzeSearch(Path path, String filter) throws IOException {
    FileEffect read = files.analyzeAccess(FileAccess.READ, path);
    if (analyzeProposal(
            new Proposal.RunCommand("grep -r x " + ShellQuoting.quoteWord(path.toString())))
        .stream()
        .noneMatch(effect -> effect.hasFlag(EffectFlag.SWEEPS_SECRETS))) {
      return List.of(read);
    }
    String scope =
        (read.path().isEmpty() ? "." : read.path()) + (filter.isEmpty() ? "" : " (" + filter + ")");
    return List.of(
        read,
        new Effect.ExternalToolEffect(
            request.tool(),
            "over a secret in " + scope,
            Set.of(Permission.READ),
            Set.of(EffectFlag.SWEEPS_SECRETS),
            List.of(),
            "a search of " + scope));
  }

  private List<Effect> analyzeProposal(Proposal proposal) throws IOException {
    return EffectAnalysis.of(proposal, files).effects();
  }
}
