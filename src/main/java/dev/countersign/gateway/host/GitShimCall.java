package dev.countersign.gateway.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.ShellQuoting;
import dev.countersign.sandbox.ShimChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A shim call of git push, fetch, pull or ls-remote. The transfer runs on the real repository, and
 * the refs that it moved are then copied into the sandbox. The merge of a pull runs in the sandbox.
 */
final class GitShimCall {
  private static final String REF_FORMAT =
      "--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname)%(end)";
  private static final Pattern FETCH_OPTION =
      Pattern.compile("-[qvpt]|--(quiet|verbose|prune|tags|no-tags|all|unshallow|depth=\\d+)");

  private final HostInvocation invocation;
  private final ShimChannel channel;
  private final Path directory;
  private final List<String> globalOptions;
  private final List<String> command;

  GitShimCall(
      HostInvocation invocation, ShimChannel channel, Path directory, List<String> arguments) {
    this.invocation = invocation;
    this.channel = channel;
    this.directory = directory;
    int index = HostGitArguments.findSubcommandIndex(arguments);
    if (index >= arguments.size() || !arguments.get(index).matches("push|fetch|pull|ls-remote")) {
      throw new InvalidProposalException(
          "Only git push, fetch, pull and ls-remote run on the host.");
    }
    this.globalOptions = arguments.subList(0, index);
    this.command = arguments.subList(index, arguments.size());
  }

  /**
   * Tests whether the sandbox's repository also exists on the host. One that a test created does
   * not.
   */
  boolean usesRealRepository(Path workspaceRoot) throws IOException {
    return channel
        .captureText(formatSandboxCommand("rev-parse", "--show-toplevel") + " 2>/dev/null")
        .map(text -> Path.of(text.stripTrailing()))
        .filter(root ->
            (root.startsWith(workspaceRoot) || workspaceRoot.startsWith(root))
                && Files.exists(root.resolve(".git")))
        .isPresent();
  }

  /** Tests whether a branch, a tag or HEAD differs between the sandbox and the real repository. */
  boolean hasUnpublishedRefs() throws IOException, InterruptedException {
    for (String[] query :
        List.of(
            new String[] {"for-each-ref", REF_FORMAT, "refs/heads", "refs/tags"},
            new String[] {"rev-parse", "HEAD", "--symbolic-full-name", "HEAD"})) {
      if (!channel
          .captureText(formatSandboxCommand(query) + " 2>/dev/null; true")
          .equals(Optional.of(queryHost("", query).getText()))) {
        return true;
      }
    }
    return false;
  }

  /** Runs the command and ends the shim; returns the exit code of the part that ran on the host. */
  int runCommand() throws IOException, InterruptedException {
    boolean isPull = command.getFirst().equals("pull");
    Map<String, String> refsBefore = parseRefs(queryHost("", "for-each-ref", REF_FORMAT).getText());
    Path commonDirectory = queryHostPath("--git-common-dir");
    List<String> transfer =
        HostGitArguments.addHookOptions(
            isPull ? buildFetchCommand() : command, commonDirectory, invocation.createDirectory());
    HostInvocation.Result result =
        invocation.runProgram(
            directory,
            "git",
            Stream.concat(globalOptions.stream(), transfer.stream()).toList(),
            Map.of(),
            new byte[0]);
    invocation.printResult(result, channel);
    Path fetchHeadFile = queryHostPath("--git-dir").resolve("FETCH_HEAD");
    String fetchHead =
        command.getFirst().matches("fetch|pull")
                && result.exitCode() == 0
                && Files.isRegularFile(fetchHeadFile)
            ? new String(Files.readAllBytes(fetchHeadFile), UTF_8)
            : "";
    if (!command.getFirst().equals("ls-remote")) {
      copyRefsToSandbox(refsBefore, fetchHead);
    }
    if (isPull && result.exitCode() == 0) {
      channel.runInSandbox(buildLocalPull(fetchHead));
    } else {
      channel.exitShim(result.exitCode());
    }
    return result.exitCode();
  }

  private List<String> buildFetchCommand() {
    return Stream.concat(
            Stream.of("fetch"),
            command.stream()
                .skip(1)
                .filter(word -> isOperand(word) || FETCH_OPTION.matcher(word).matches()))
        .toList();
  }

  private boolean isOperand(String word) {
    int index = command.indexOf(word);
    return !word.startsWith("-")
        && !command.get(Math.max(0, index - 1)).matches("-[sX]|--strategy(-option)?");
  }

  /**
   * Pulling from the repository itself applies git's own choice of merge, rebase or fast-forward.
   */
  private List<String> buildLocalPull(String fetchHead) throws IOException, InterruptedException {
    List<String> operands = command.stream().skip(1).filter(this::isOperand).toList();
    List<String> sources;
    if (operands.size() > 1) {
      Map<String, String> refs =
          parseRefs(queryHost("", "for-each-ref", REF_FORMAT, "refs/remotes").getText());
      String trackingRef = "refs/remotes/" + operands.get(0) + "/" + operands.get(1);
      sources =
          operands.size() == 2 && refs.containsKey(trackingRef)
              ? List.of(trackingRef)
              : fetchHead
                  .lines()
                  .filter(line -> line.contains("\t\t"))
                  .map(line -> line.substring(0, line.indexOf('\t')))
                  .toList();
    } else {
      sources =
          channel
              .captureText(formatSandboxCommand("rev-parse", "--symbolic-full-name", "@{upstream}"))
              .stream()
              .map(String::strip)
              .toList();
    }
    if (sources.isEmpty()) {
      throw new InvalidProposalException(
          "There is no upstream branch to merge. Name the remote and the branch.");
    }
    Stream<String> options =
        command.stream()
            .skip(1)
            .filter(word ->
                !isOperand(word)
                    && (word.matches("-q|--quiet") || !FETCH_OPTION.matcher(word).matches()));
    return Stream.of(
            globalOptions.stream(), Stream.of("pull"), options, Stream.of("."), sources.stream())
        .flatMap(words -> words)
        .toList();
  }

  /**
   * A running process need not see changes to the real repository, which is a lower layer or the
   * source of a copy.
   */
  private void copyRefsToSandbox(Map<String, String> refsBefore, String fetchHead)
      throws IOException, InterruptedException {
    Map<String, String> hostRefs = parseRefs(queryHost("", "for-each-ref", REF_FORMAT).getText());
    Map<String, String> sandboxRefs =
        parseRefs(
            channel
                .captureText(formatSandboxCommand("for-each-ref", REF_FORMAT) + " 2>/dev/null")
                .orElse(""));
    var updates = new StringBuilder();
    Set<String> tips = new TreeSet<>();
    fetchHead.lines().forEach(line -> tips.add(line.replaceFirst("\t.*", "")));
    Set<String> names = new TreeSet<>(hostRefs.keySet());
    names.addAll(refsBefore.keySet());
    for (String name : names) {
      String value = hostRefs.get(name);
      boolean isMoved =
          name.startsWith("refs/remotes/") || !Objects.equals(value, refsBefore.get(name));
      if (isMoved && !Objects.equals(value, sandboxRefs.get(name))) {
        updates
            .append(value == null ? "delete " + name : "update " + name + " " + value)
            .append('\n');
      }
      if (value != null && !value.equals(refsBefore.get(name))) {
        tips.add(value);
      }
    }
    String tipLines = tips.stream().map(tip -> tip + "\n").collect(Collectors.joining());
    boolean isCopied =
        (tips.isEmpty()
                || channel.pipeData(
                    tipLines.getBytes(UTF_8),
                    formatSandboxCommand(
                            "rev-list", "--objects", "--quiet", "--stdin", "--not", "--branches")
                        + " 2>/dev/null")
                || copyObjects(tipLines, refsBefore.values()))
            && (updates.isEmpty()
                || channel.pipeData(
                    updates.toString().getBytes(UTF_8),
                    formatSandboxCommand("update-ref", "--stdin")))
            && (fetchHead.isEmpty() || copyFetchHead(fetchHead));
    if (!isCopied) {
      throw new InvalidProposalException(
          "git "
              + command.getFirst()
              + " ran, but its refs are visible only from the next command on.");
    }
  }

  private boolean copyObjects(String tipLines, Collection<String> knownTips)
      throws IOException, InterruptedException {
    String revisions =
        tipLines + knownTips.stream().map(tip -> "^" + tip + "\n").collect(Collectors.joining());
    HostInvocation.Result pack =
        queryHost(revisions, "pack-objects", "--revs", "--stdout", "--quiet");
    return pack.exitCode() == 0
        && channel.pipeData(
            pack.standardOutput(), formatSandboxCommand("index-pack", "--stdin") + " >/dev/null");
  }

  /** Git omits credentials from the URLs in FETCH_HEAD. */
  private boolean copyFetchHead(String fetchHead) throws IOException {
    String file =
        "\"$( " + formatSandboxCommand("rev-parse", "--absolute-git-dir") + ")/FETCH_HEAD\"";
    return channel.captureText("cat " + file + " 2>/dev/null").equals(Optional.of(fetchHead))
        || channel.pipeData(fetchHead.getBytes(UTF_8), "cat >" + file);
  }

  private static Map<String, String> parseRefs(String listing) {
    return listing
        .lines()
        .map(line -> line.split(" ", 2))
        .filter(fields -> fields.length == 2)
        .collect(Collectors.toMap(fields -> fields[0], fields -> fields[1], (first, _) -> first));
  }

  private Path queryHostPath(String option) throws IOException, InterruptedException {
    return Path.of(
        queryHost("", "rev-parse", "--path-format=absolute", option).getText().stripTrailing());
  }

  private HostInvocation.Result queryHost(String input, String... arguments)
      throws IOException, InterruptedException {
    return invocation.runProgram(
        directory,
        "git",
        Stream.concat(globalOptions.stream(), Stream.of(arguments)).toList(),
        Map.of(),
        input.getBytes(UTF_8));
  }

  private String formatSandboxCommand(String... arguments) {
    return "(program=git; run_in_sandbox "
        + ShellQuoting.quoteWords(
            Stream.concat(globalOptions.stream(), Stream.of(arguments)).toList())
        + ")";
  }
}
