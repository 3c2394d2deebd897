package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.ProgramSpec.Trait;
import dev.countersign.analysis.shell.CommandInvocation;
import dev.countersign.analysis.shell.ShellWord;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Classifies the invocation of a program that uses the developer's sign-in: whether a shim serves
 * it, and whether the grant for the program's read-only forms covers it. Options are matched
 * against an allowlist, so an unknown option is never read-only.
 */
record HostFormAnalyzer(
    FileEffectAnalyzer fileAnalyzer,
    ProgramTable.ResolvedCommand resolved,
    EffectAccumulator accumulator) {
  private static final Pattern JQ_ENVIRONMENT = Pattern.compile("(?<![.\\w\"])env\\b|ENV");
  private static final Pattern SAFE_HEADER =
      Pattern.compile("(?i)(Accept|X-GitHub-Api-Version):[^\\r\\n]*");
  private static final Pattern KUBERNETES_SECRET = Pattern.compile("(?i)(.*,)?secrets?([,./].*)?");
  private static final Pattern FETCH_SOURCE = Pattern.compile("[^:+]+");

  /** Returns the target of the read-only grant, or empty if that grant does not apply. */
  Optional<String> classifyInvocation(CommandInvocation invocation, @Nullable Path directory)
      throws IOException {
    if (!resolved.program().hasTrait(Trait.SHIMMED)) {
      return Optional.empty();
    }
    String program = resolved.names().getFirst();
    boolean usesShim =
        fileAnalyzer.getEvaluator().getContext().confined()
            && invocation.words().getFirst().text().equals(program)
            && !resolved.inferredFromName();
    if (program.equals("git")) {
      classifyGit(usesShim, directory);
      return Optional.empty();
    }
    if (usesShim) {
      accumulator.flags.add(EffectFlag.SHIM);
    }
    List<ShellWord> words = invocation.words().subList(1, invocation.words().size());
    List<String> endpoints =
        new HostEndpointResolver(fileAnalyzer, resolved, words).listEndpoints();
    accumulator.targets.addAll(endpoints);
    // A shim decides again on the real arguments, so a computed argument can be deferred,
    // unless it selects the environment.
    if (endpoints.size() != 1
        || hasModifiedEnvironment(invocation)
        || !isReadOnly(words)
        || (!program.matches("gh|glab")
            && !resolved.arguments().values(ArgumentRole.UNKNOWN).stream()
                .allMatch(ShellWord::isKnown))
        || !(usesShim || words.stream().allMatch(ShellWord::isKnown))) {
      return Optional.empty();
    }
    accumulator.targets.removeIf(Effect.CommandEffect.COMPUTED::equals);
    accumulator.flags.remove(EffectFlag.DOCKER);
    accumulator.flags.addAll(Set.of(EffectFlag.HOST_READ, EffectFlag.REMOTE_ONLY));
    return Optional.of("read-only " + program + " commands for " + endpoints.getFirst());
  }

  /** Only a configured remote of the workspace's repository is read with the sign-in. */
  private void classifyGit(boolean usesShim, @Nullable Path directory) throws IOException {
    String subcommand = resolved.subcommand().getFirst();
    if (!usesShim) {
      return;
    }
    if (subcommand.equals("push")) {
      accumulator.flags.add(EffectFlag.SHIM);
      return;
    }
    List<ShellWord> operands = resolved.getOperands();
    if (!accumulator.usesConfiguredRemote || !isInWorkspaceRepository(directory)) {
      return;
    }
    accumulator.flags.addAll(Set.of(EffectFlag.REAL_WORLD, EffectFlag.SHIM));
    // With several remotes, --all contacts hosts that the effects do not list.
    boolean updatesOnlyTrackingRefs =
        hasOnlyAllowedOptions()
            && (!resolved.arguments().hasOption("--all")
                || fileAnalyzer.getView().getWorkspace().getRepository().countRemotes() == 1)
            && !accumulator.flags.contains(EffectFlag.LOOKALIKE)
            && operands.stream().allMatch(word -> FETCH_SOURCE.matcher(word.text()).matches());
    if (updatesOnlyTrackingRefs) {
      accumulator.flags.add(EffectFlag.REMOTE_ONLY);
      accumulator.flags.addAll(subcommand.equals("pull") ? Set.of() : Set.of(EffectFlag.HOST_READ));
      return;
    }
    accumulator.permissions.add(Permission.GIT_HISTORY);
    accumulator.flags.add(EffectFlag.UNCERTAIN);
    if (accumulator.flags.contains(EffectFlag.LOOKALIKE)) {
      accumulator.flags.add(EffectFlag.RECONFIGURES);
    }
    if (operands.stream().anyMatch(word -> word.text().startsWith("+"))
        || resolved.arguments().hasOption("-f", "--force", "--prune-tags", "-P")) {
      accumulator.flags.add(EffectFlag.DESTRUCTIVE);
    }
  }

  private boolean isInWorkspaceRepository(@Nullable Path directory) throws IOException {
    WorkspaceView view = fileAnalyzer.getView();
    Path root = view.getWorkspace().getRoot();
    Path current = directory == null ? null : view.resolvePath(directory, true);
    while (current != null
        && current.startsWith(root)
        && !current.equals(root)
        && view.stat(current.resolve(".git")).isEmpty()) {
      current = current.getParent();
    }
    return root.equals(current);
  }

  /** Disabling the pager changes nothing, since a host command has no terminal. */
  private boolean hasModifiedEnvironment(CommandInvocation invocation) {
    boolean onlyDisablesPager =
        accumulator.flags.contains(EffectFlag.SHIM)
            && !invocation.assignments().isEmpty()
            && invocation.assignments().entrySet().stream()
                .allMatch(assignment ->
                    assignment.getKey().matches("(GH_|AWS_)?PAGER")
                        && assignment.getValue().isKnown()
                        && assignment.getValue().text().matches("(cat)?"));
    return accumulator.flags.contains(EffectFlag.LOOKALIKE) && !onlyDisablesPager;
  }

  private boolean isReadOnly(List<ShellWord> words) {
    return resolved.program().hasTrait(Trait.READ_ONLY_FORM)
        && startsWithSubcommand(words)
        && hasOnlyAllowedOptions()
        && listValues("-q", "--jq").noneMatch(JQ_ENVIRONMENT.asPredicate())
        && switch (resolved.names().getFirst()) {
          case "gh", "glab" -> !resolved.subcommand().contains("api") || isReadOnlyRequest();
          case "kubectl", "oc" ->
              resolved.getOperands().stream()
                      .noneMatch(word -> KUBERNETES_SECRET.matcher(word.text()).matches())
                  && listValues("-o", "--output").noneMatch(format -> format.contains("-file"));
          // The AWS CLI replaces such an argument with the file's content.
          case "aws" -> words.stream().noneMatch(word -> word.text().matches("(?s).*fileb?://.*"));
          default -> true;
        };
  }

  /** Any other leading option could make the program select a different subcommand. */
  private boolean startsWithSubcommand(List<ShellWord> words) {
    int index = 0;
    while (index < words.size()
        && words
            .get(index)
            .text()
            .matches("(-n|--(namespace|context|kube-context|profile|region))(=.*)?")) {
      index += words.get(index).text().contains("=") ? 1 : 2;
    }
    return words.stream()
        .skip(index)
        .limit(resolved.subcommand().size())
        .map(ShellWord::text)
        .toList()
        .equals(resolved.subcommand());
  }

  /** A value that looks like an option is one if the preceding option takes no value. */
  private boolean hasOnlyAllowedOptions() {
    ParsedArguments arguments = resolved.arguments();
    return resolved
            .program()
            .getOptions(OptionCategory.READ_OPTIONS)
            .containsAll(arguments.options())
        && arguments.separatorIndex() < 0
        && arguments.values().stream().noneMatch(value -> value.word().text().matches("-\\S*"));
  }

  /** A field makes the request a POST, unless the method is given. GraphQL queries use POST. */
  private boolean isReadOnlyRequest() {
    List<String> fields = listValues("-f", "--raw-field", "-F", "--field").toList();
    List<String> methods = listValues("-X", "--method").toList();
    boolean isGraphQl =
        resolved.getOperands().stream().map(ShellWord::text).toList().equals(List.of("graphql"));
    return listValues("-H", "--header").allMatch(SAFE_HEADER.asMatchPredicate())
        && listValues("-F", "--field").noneMatch(field -> field.contains("=@"))
        && fields.stream()
            .noneMatch(field -> field.contains("mutation") || field.startsWith("_method"))
        && methods.stream().allMatch(method -> method.matches("(?i)GET|HEAD"))
        && (isGraphQl || fields.isEmpty() || !methods.isEmpty())
        && resolved.getOperands().stream().noneMatch(word -> word.text().startsWith("http://"));
  }

  private Stream<String> listValues(String... options) {
    return resolved.arguments().values().stream()
        .filter(value -> List.of(options).contains(value.option()))
        .map(value -> value.word().text());
  }
}
