package dev.countersign.analysis;

import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.analysis.shell.ShellWord;
import dev.countersign.workspace.git.GitRepository;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;

/** Resolves the remote and destination branches of git's network subcommands. */
record GitRemoteResolver(
    GitRepository git,
    String branch,
    EffectAccumulator accumulator,
    OperandAnalyzer operandAnalyzer) {

  void addEffects(String subcommand, ProgramTable.ResolvedCommand resolved) throws IOException {
    List<ShellWord> words = resolved.getOperands();
    boolean isPush = subcommand.equals("push");

    ShellWord name =
        resolved.arguments().values(ArgumentRole.TARGET).stream()
            .findFirst()
            .orElse(
                !words.isEmpty()
                    ? words.getFirst()
                    : ShellWord.of(
                        (isPush
                                ? git.getConfigValue("branch", branch, "pushRemote")
                                    .or(() -> git.getConfigValue("remote", null, "pushDefault"))
                                : Optional.<String>empty())
                            .or(() -> git.getConfigValue("branch", branch, "remote"))
                            .orElse("origin")));
    Optional<String> configuredUrl =
        (isPush ? git.getConfigValue("remote", name.text(), "pushurl") : Optional.<String>empty())
            .or(() -> git.getConfigValue("remote", name.text(), "url"));
    ShellWord url = configuredUrl.map(name::withText).orElse(name);
    accumulator.usesConfiguredRemote = configuredUrl.isPresent();
    accumulator.grantQualifiers.add(name.text().replaceFirst("//[^/]*@", "//"));
    if (isPush && name.isKnown() && name.text().matches("[\\w-]+")) {
      accumulator.addTarget(name);
    }
    if (url.text().matches("(?!file:)[\\w+]+://.*")) {
      operandAnalyzer.addConnection(url, 443);
    } else if (url.text().matches("[^/:]+:(?!//).*")) {
      operandAnalyzer.addConnection(url.withText(url.text().replaceFirst(":.*", "")), 22);
    } else if (configuredUrl.isEmpty()) {
      operandAnalyzer.addOperand(
          ArgumentRole.UNKNOWN, url.withText(url.text().replaceFirst("^file://", "")));
      accumulator.permissions.addAll(isPush ? Set.of() : Set.of(Permission.NETWORK));
      // A repository given by path runs its own hooks outside the sandbox.
      if (accumulator.permissions.contains(Permission.GIT_HISTORY)
          && !words.isEmpty()
          && !name.text().equals("origin")) {
        accumulator.flags.add(EffectFlag.RECONFIGURES);
      }
    }
    if (subcommand.equals("pull")
        && words.size() > 1
        && !words.get(1).text().equals(branch)
        && git.getDefaultBranches().contains(branch)) {
      accumulator.flags.add(EffectFlag.DEFAULT_BRANCH);
    }
    if (isPush) {
      analyzePush(words.stream().skip(1).toList(), name, resolved);
    }
  }

  private void analyzePush(
      List<ShellWord> refspecs, ShellWord remote, ProgramTable.ResolvedCommand resolved)
      throws IOException {

    List<String> destinations = new ArrayList<>();
    for (ShellWord refspec : refspecs) {
      if (refspec.text().startsWith("+") || refspec.text().startsWith(":")) {
        accumulator.flags.add(EffectFlag.DESTRUCTIVE);
      }
      destinations.add(
          refspec.hasText()
              ? refspec
                  .text()
                  .replaceFirst("^\\+?(.*:)?(refs/)?(heads/)?", "")
                  .replaceFirst("^(HEAD|@)$", Matcher.quoteReplacement(branch))
              : "*");
    }
    if (refspecs.isEmpty() && !resolved.arguments().hasOption("--tags")) {
      destinations.add(branch);
    }
    // These push modes can update a remote branch with a different name.
    String pushMode = git.getConfigValue("push", null, "default").orElse("simple");
    if (pushMode.equals("upstream") || pushMode.equals("tracking")) {
      List.copyOf(destinations)
          .forEach(localBranch ->
              git.getConfigValue("branch", localBranch, "merge")
                  .ifPresent(upstream -> destinations.add(upstream.replace("refs/heads/", ""))));
    }
    boolean mayPushAnyBranch =
        resolved.arguments().hasOption("--all", "--branches", "--mirror")
            || resolved.arguments().ambiguous()
            || (refspecs.isEmpty() && pushMode.equals("matching"))
            || git.getConfigValue("remote", remote.text(), "push").isPresent()
            || destinations.stream().anyMatch(name -> name.isEmpty() || name.contains("*"));
    if (mayPushAnyBranch || !Collections.disjoint(destinations, git.getDefaultBranches())) {
      accumulator.flags.add(EffectFlag.DEFAULT_BRANCH);
    }
  }
}
