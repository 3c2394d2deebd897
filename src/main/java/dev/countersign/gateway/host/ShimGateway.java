package dev.countersign.gateway.host;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Proposal;
import dev.countersign.action.ShellQuoting;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.ShimPrograms;
import dev.countersign.approval.AuthorizationPipeline;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.gateway.command.ShimServer;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.sandbox.ShimChannel;
import dev.countersign.workspace.Workspace;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Authorizes the calls of a task's shims, and runs the approved ones on the host. */
public final class ShimGateway implements ShimServer {
  /**
   * Variables that select what a program acts on. They are decided with the call, and passed on.
   */
  private static final Map<String, List<String>> FORWARDED_VARIABLES =
      Map.of(
          "gh", List.of("GH_REPO", "GH_HOST"),
          "glab", List.of("GITLAB_HOST"),
          "docker",
              List.of(
                  "DOCKER_CONTEXT",
                  "DOCKER_BUILDKIT",
                  "DOCKER_DEFAULT_PLATFORM",
                  "COMPOSE_PROJECT_NAME",
                  "COMPOSE_PROFILES"),
          "aws", List.of("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION"),
          "gcloud", List.of("CLOUDSDK_CORE_PROJECT"));

  /** With one of these variables, a process supplies its own credential or endpoint. */
  private static final Map<String, List<String>> OWN_ACCESS_VARIABLES =
      Map.of(
          "gh", List.of("GH_TOKEN", "GITHUB_TOKEN", "GH_CONFIG_DIR"),
          "glab", List.of("GITLAB_TOKEN"),
          "docker", List.of("DOCKER_HOST"),
          "kubectl", List.of("KUBECONFIG"),
          "oc", List.of("KUBECONFIG"),
          "helm", List.of("KUBECONFIG"),
          "aws", List.of("AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL"));

  private final TaskContext context;
  private final HistoryWriter historyWriter;
  private final AuthorizationPipeline pipeline;
  private final ReentrantLock decisionLock = new ReentrantLock();
  private SandboxRequest.@Nullable BindMount mount;

  public ShimGateway(TaskContext context, HistoryWriter historyWriter) {
    this.context = context;
    this.historyWriter = historyWriter;
    this.pipeline = new AuthorizationPipeline(context.authorizer());
  }

  @Override
  public synchronized Optional<SandboxRequest.BindMount> getMount() throws IOException {
    if (mount == null && context.sandbox().getCapabilities().isConfined()) {
      mount = ShimDirectory.createMount(context.stage(), context.host());
    }
    return Optional.ofNullable(mount);
  }

  @Override
  public boolean serveCall(ShimChannel channel, Caller caller)
      throws IOException, InterruptedException {
    try (var _ = ActionId.create().openScope();
        var invocation = new HostInvocation(context)) {
      return dispatchCall(channel.readCall(), channel, caller, invocation);
    } catch (InvalidProposalException | InvalidPathException e) {
      String message = context.redactor().redactText("countersign: " + e.getMessage() + "\n");
      channel.printOutput(new byte[0], message.getBytes(StandardCharsets.UTF_8));
      channel.exitShim(1);
      return false;
    }
  }

  private boolean dispatchCall(
      ShimChannel.Call call, ShimChannel channel, Caller caller, HostInvocation invocation)
      throws IOException, InterruptedException {
    if (!ShimPrograms.listNames().contains(call.program())) {
      throw new InvalidProposalException("The program has no shim: " + call.program());
    }
    Path root = context.workspace().getRoot();
    Path sandboxDirectory =
        context.stage().getView().resolvePath(root.resolve(call.directory()), true);
    Path directory = findHostDirectory(sandboxDirectory, invocation);
    Map<String, String> variables = readVariables(channel, FORWARDED_VARIABLES, call);
    var action =
        new ShimCallAction(
            context, historyWriter, caller, formatCommandLine(call, sandboxDirectory, variables));
    Optional<Effect.CommandEffect> effect =
        action.deriveEffects().getEffects(Effect.CommandEffect.class).stream()
            .filter(command ->
                command.hasFlag(EffectFlag.SHIM) && command.hasFlag(EffectFlag.REAL_WORLD))
            .findFirst();
    GitShimCall git =
        call.program().equals("git")
            ? new GitShimCall(invocation, channel, directory, call.arguments())
            : null;
    if (effect.isEmpty()
        || (git != null && !git.usesRealRepository(root))
        || !readVariables(channel, OWN_ACCESS_VARIABLES, call).isEmpty()
        || (call.program().equals("docker")
            && !action.isApproved(effect.get())
            && channel.captureOutput("test -S /var/run/docker.sock").isPresent())) {
      channel.runInSandbox(call.arguments());
      return false;
    }
    if (context.authorizer().evaluateEffects(List.of(effect.get())).computeVerdict()
        == Verdict.DENY) {
      authorizeCall(action, caller);
    }
    boolean usesWorkspace = !effect.get().hasFlag(EffectFlag.REMOTE_ONLY);
    var validator = new ShimCallValidator(context.stage(), channel, call);
    validator.requireForwardedVariables(variables.keySet(), context.host().environment());
    validator.requireNoPlaceholderInArguments();
    if (usesWorkspace && git == null) {
      validator.requireNoScratchInput(sandboxDirectory);
      requirePublishedFiles(
          call,
          channel,
          caller,
          directory.equals(sandboxDirectory),
          action.isApproved(effect.get()));
    }
    // The call's own global options can execute code, so they are used only after the
    // authorization.
    if (usesWorkspace
        && call.program().matches("git|gh|glab")
        && !context.workspace().getRepository().getBranch().isEmpty()
        && new GitShimCall(invocation, channel, root, List.of("-C", root.toString(), "push"))
            .hasUnpublishedRefs()) {
      throw createUnpublishedError(call);
    }
    authorizeCall(action, caller);
    if (git != null && usesWorkspace && git.hasUnpublishedRefs()) {
      throw createUnpublishedError(call);
    }
    int exitCode =
        git != null
            ? git.runCommand()
            : runProgram(call, channel, invocation, directory, variables);
    historyWriter.record(
        ActionEvent.Completed.of(
            new Proposal.RunCommand("").verb(),
            exitCode == 0 ? ActionEvent.Status.DONE : ActionEvent.Status.FAILED,
            call.program() + " on the host: exit code " + exitCode));
    return true;
  }

  private void authorizeCall(ShimCallAction action, Caller caller)
      throws IOException, InterruptedException {
    decisionLock.lockInterruptibly();
    caller.watchdog().pauseTimer();
    try {
      if (pipeline.authorizeAction(action) instanceof AuthorizationResult.Refused refused) {
        throw new InvalidProposalException(refused.reason());
      }
    } finally {
      caller.watchdog().resumeTimer();
      decisionLock.unlock();
    }
  }

  /**
   * Returns the nearest real ancestor in the workspace, or an empty directory for a private one.
   */
  private Path findHostDirectory(Path sandboxDirectory, HostInvocation invocation)
      throws IOException {
    if (context.fileAnalyzer().analyzeAccess(FileAccess.READ, sandboxDirectory).location()
        == PathLocation.PRIVATE) {
      return invocation.createDirectory();
    }
    Path directory = sandboxDirectory;
    while (!Files.isDirectory(directory) || !directory.toRealPath().equals(directory)) {
      directory = Objects.requireNonNull(directory.getParent());
    }
    return directory;
  }

  private static Map<String, String> readVariables(
      ShimChannel channel, Map<String, List<String>> namesByProgram, ShimChannel.Call call)
      throws IOException {
    List<String> names = namesByProgram.getOrDefault(call.program(), List.of());
    Map<String, String> variables = new TreeMap<>();
    if (!names.isEmpty()) {
      String command =
          names.stream()
              .map(name -> " \"$" + name + "\"")
              .collect(Collectors.joining("", "printf '%s\\0'", ""));
      String[] values = channel.captureText(command).orElse("").split("\0", -1);
      for (int index = 0; index < Math.min(names.size(), values.length); index++) {
        variables.put(names.get(index), values[index]);
      }
    }
    variables.values().removeIf(String::isEmpty);
    return variables;
  }

  private String formatCommandLine(
      ShimChannel.Call call, Path directory, Map<String, String> variables) {
    var line = new StringBuilder();
    if (!directory.equals(context.workspace().getRoot())) {
      line.append("cd ").append(ShellQuoting.quoteWord(directory.toString())).append(" && ");
    }
    variables.forEach((name, value) ->
        line.append(name).append('=').append(ShellQuoting.quoteWord(value)).append(' '));
    return line.append(call.program())
        .append(' ')
        .append(ShellQuoting.quoteWords(call.arguments()))
        .toString()
        .strip();
  }

  /**
   * The program reads the real workspace, so it must not run while the sandbox shows other files.
   */
  private void requirePublishedFiles(
      ShimChannel.Call call,
      ShimChannel channel,
      Caller caller,
      boolean hasRealDirectory,
      boolean followsPublish)
      throws IOException {
    Workspace workspace = context.workspace();
    String findCommand =
        "find %s -name .git -prune -o -name node_modules -prune -o -type f -newermt %s -print0 2>/dev/null; true"
            .formatted(ShellQuoting.quoteWord(workspace.getRoot().toString()), caller.startTime());
    boolean hasUnstagedWrites =
        Stream.of(channel.captureText(findCommand).orElse("").split("\0", -1))
            .filter(path -> !path.isEmpty())
            .flatMap(path -> workspace.relativize(Path.of(path)).stream())
            .anyMatch(path -> !workspace.isScratch(path, false));
    if (!hasRealDirectory
        || hasUnstagedWrites
        || (!followsPublish && context.stage().hasChanges())) {
      throw createUnpublishedError(call);
    }
  }

  private static InvalidProposalException createUnpublishedError(ShimChannel.Call call) {
    return new InvalidProposalException(
        call.program()
            + " did not run. It acts on the real workspace, which lacks the sandbox's latest files or commits."
            + " Run it in the project at the top level of a command line, not in the script, subshell or loop that made them, so that the developer reviews them first.");
  }

  private int runProgram(
      ShimChannel.Call call,
      ShimChannel channel,
      HostInvocation invocation,
      Path directory,
      Map<String, String> variables)
      throws IOException, InterruptedException {
    var validator = new ShimCallValidator(context.stage(), channel, call);
    List<String> arguments = new ArrayList<>(call.arguments());
    // An input file is read in the sandbox, so the program gets the bytes that the command line
    // sees.
    for (ShimPrograms.InputFile file :
        ShimPrograms.listInputFiles(call.program(), call.arguments())) {
      String quotedPath = ShellQuoting.quoteWord(file.path());
      if (!file.path().startsWith("/")
          && channel.captureOutput("test -d " + quotedPath).isPresent()) {
        continue;
      }
      byte[] content =
          channel
              .captureOutput("cat -- " + quotedPath)
              .orElseThrow(() ->
                  new InvalidProposalException("The input file cannot be read: " + file.path()));
      String argument = arguments.get(file.index());
      Path copy =
          Files.write(
              invocation.createDirectory().resolve("input"),
              validator.requireNoPlaceholder(content));
      arguments.set(
          file.index(), argument.substring(0, argument.length() - file.path().length()) + copy);
    }
    byte[] input =
        readsStandardInput(call)
            ? validator.requireNoPlaceholder(
                channel
                    .captureOutput("cat")
                    .orElseThrow(
                        () -> new InvalidProposalException("Standard input cannot be read.")))
            : new byte[0];
    HostInvocation.Result result =
        invocation.runProgram(directory, call.program(), arguments, variables, input);
    invocation.printResult(result, channel);
    channel.exitShim(result.exitCode());
    return result.exitCode();
  }

  /**
   * Input is forwarded only on request, because it may belong to an enclosing {@code while read}
   * loop.
   */
  private static boolean readsStandardInput(ShimChannel.Call call) {
    List<String> arguments = call.arguments();
    return arguments.stream()
            .anyMatch(argument ->
                argument.matches("(.*[=@]|-f)?(-|/dev/stdin)|--(password-stdin|with-token|stdin)"))
        || (arguments.contains("compose")
            && !Collections.disjoint(arguments, List.of("exec", "run")))
        || (call.program().matches("gh|glab")
            ? arguments.contains("set")
                && !Collections.disjoint(arguments, List.of("secret", "variable"))
            : arguments.stream()
                .anyMatch(argument -> argument.matches("-t?it?|--interactive|load")));
  }
}
