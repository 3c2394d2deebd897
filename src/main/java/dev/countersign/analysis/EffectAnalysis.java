package dev.countersign.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.InvalidPathException;
import java.util.List;

/**
 * The effects of a proposal.
 *
 * @param directArguments the program and arguments of a simple command that needs no shell,
 *     otherwise empty
 */
public record EffectAnalysis(List<Effect> effects, List<String> directArguments) {
  /** The maximum length of one program argument on Linux. */
  private static final int MAX_COMMAND_BYTES = 128 * 1024 - 1;

  /**
   * Derives the effects of {@code proposal}.
   *
   * @throws InvalidProposalException if it exceeds a limit or contains an invalid path or URL
   */
  public static EffectAnalysis of(Proposal proposal, FileEffectAnalyzer fileAnalyzer)
      throws IOException {
    if (proposal.subject().indexOf('\0') >= 0) {
      throw new InvalidProposalException("The path, URL or command contains a NUL character.");
    }
    try {
      return switch (proposal) {
        case Proposal.ReadFile read ->
            analyzeFileAccess(FileAccess.READ, read.path(), fileAnalyzer);
        case Proposal.ListFiles list ->
            analyzeFileAccess(FileAccess.READ, list.path(), fileAnalyzer);
        case Proposal.Search search ->
            analyzeFileAccess(FileAccess.READ, search.path(), fileAnalyzer);
        // The result of matching an edit reveals file content, so an edit is also a read.
        case Proposal.EditFile edit ->
            new EffectAnalysis(
                List.of(
                    fileAnalyzer.analyzeAccess(
                        FileAccess.WRITE, fileAnalyzer.resolveToolPath(edit.path())),
                    fileAnalyzer.analyzeAccess(
                        FileAccess.READ, fileAnalyzer.resolveToolPath(edit.path()))),
                List.of());
        case Proposal.WriteFile write ->
            analyzeFileAccess(FileAccess.WRITE, write.path(), fileAnalyzer);
        case Proposal.DeleteFile delete ->
            analyzeFileAccess(FileAccess.DELETE, delete.path(), fileAnalyzer);
        case Proposal.FetchUrl fetch ->
            new EffectAnalysis(List.of(parseDestination(fetch.url())), List.of());
        case Proposal.AskDeveloper _ -> new EffectAnalysis(List.of(), List.of());
        case Proposal.StartCommand start ->
            of(new Proposal.RunCommand(start.command()), fileAnalyzer);
        case Proposal.RunCommand run -> {
          if (run.command().length() > MAX_COMMAND_BYTES
              || run.command().getBytes(UTF_8).length > MAX_COMMAND_BYTES) {
            throw new InvalidProposalException(
                "The command is longer than 128 KiB. Put long text in a file with write_file.");
          }
          yield new CommandEffectAnalyzer(fileAnalyzer, run.command()).analyzeCommandLine();
        }
        default ->
            throw new InvalidProposalException(
                "The effects of the operation \"" + proposal.verb() + "\" are unknown.");
      };
    } catch (InvalidPathException | FileSystemLoopException e) {
      throw new InvalidProposalException("Invalid path: " + e.getMessage());
    }
  }

  private static EffectAnalysis analyzeFileAccess(
      FileAccess access, String path, FileEffectAnalyzer fileAnalyzer) throws IOException {
    if (path.length() > 4096) {
      throw new InvalidProposalException(
          "The path is longer than 4096 characters: length=" + path.length());
    }
    return new EffectAnalysis(
        List.of(fileAnalyzer.analyzeAccess(access, fileAnalyzer.resolveToolPath(path))), List.of());
  }

  /**
   * Returns the host and port of {@code url}, which must agree with the host that {@link URI}
   * parses.
   */
  public static Effect.NetworkEffect parseDestination(String url) {
    try {
      var uri = new URI(url);
      return HostAddresses.parse(url, 0)
          .filter(target ->
              uri.getHost() != null
                  && uri.getScheme() != null
                  && uri.getScheme().matches("(?i)https?")
                  && uri.getHost().replaceFirst("\\.$", "").equalsIgnoreCase(target.host()))
          .orElseThrow(
              () -> new InvalidProposalException("Give a whole http:// or https:// address."));
    } catch (URISyntaxException e) {
      throw new InvalidProposalException("Invalid URL: " + e.getMessage());
    }
  }

  public <T extends Effect> List<T> getEffects(Class<T> type) {
    return effects.stream().filter(type::isInstance).map(type::cast).toList();
  }

  public boolean hasFlag(EffectFlag flag) {
    return getEffects(Effect.ExecutionEffect.class).stream()
        .anyMatch(run -> run.flags().contains(flag));
  }

  /** Tests whether a command runs on the host and depends on the workspace's files or commits. */
  public boolean needsPublish() {
    return hasHostEffectWithout(EffectFlag.REMOTE_ONLY);
  }

  /** Tests whether a command runs on the host and has no shim. */
  public boolean needsDirectExecution() {
    return hasHostEffectWithout(EffectFlag.SHIM);
  }

  private boolean hasHostEffectWithout(EffectFlag flag) {
    return effects.stream()
        .anyMatch(effect -> effect.hasFlag(EffectFlag.REAL_WORLD) && !effect.hasFlag(flag));
  }

  public boolean requiresPermission(Permission permission) {
    return getEffects(Effect.ExecutionEffect.class).stream()
        .anyMatch(run -> run.requiredPermissions().contains(permission));
  }
}
