package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.Permission;
import dev.countersign.analysis.shell.ShellWord;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.git.GitRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Derives the effects of git that depend on its operands and on the repository. */
final class GitEffectAnalyzer {
  private static final Set<String> SAFE_GLOBAL_OPTIONS =
      Set.of("--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs", "--version");
  private static final Set<String> LISTING_OPTIONS =
      splitOptions(
          "-a -r -v -n -i --all --remotes --verbose --show-current --sort --format --color --no-color");

  /** With one of these options, an operand of branch or tag is a filter and creates no ref. */
  private static final Set<String> FILTER_OPTIONS =
      splitOptions("-l --list --contains --no-contains --merged --no-merged --points-at");

  private static final Set<String> CONFIG_READ_OPTIONS =
      splitOptions(
          "--get --get-all --get-regexp --list -l --local --global --show-origin --show-scope --name-only --bool");
  private static final Set<String> BRANCH_MOVING_SUBCOMMANDS =
      Set.of("commit", "merge", "rebase", "cherry-pick", "revert", "am");

  /** These reach a remote or write what a publish omits, so they run on the real repository. */
  private static final Set<String> HOST_SUBCOMMANDS =
      splitOptions(
          "push pull remote config worktree sparse-checkout send-email maintenance gc prune repack replace");

  private static final Pattern SAFE_CONFIG_SETTING =
      Pattern.compile("user\\.(name|email)=.*|color\\.[\\w.]+=.*|core\\.quotepath=.*");
  private static final Pattern FILE_NAME = Pattern.compile(".*(\\.[A-Za-z]\\w*|/)");
  private static final Pattern PATHSPEC = Pattern.compile(":.*|[^*?\\[]*+[*?\\[].*");

  private final FileEffectAnalyzer fileAnalyzer;
  private final GitRepository git;
  private final EffectAccumulator accumulator;
  private final OperandAnalyzer operandAnalyzer;

  GitEffectAnalyzer(
      FileEffectAnalyzer fileAnalyzer,
      EffectAccumulator accumulator,
      OperandAnalyzer operandAnalyzer) {
    this.fileAnalyzer = fileAnalyzer;
    this.git = fileAnalyzer.getView().getWorkspace().getRepository();
    this.accumulator = accumulator;
    this.operandAnalyzer = operandAnalyzer;
  }

  /** Analyzes the global options and returns {@code words} from the subcommand onward. */
  List<ShellWord> consumeGlobalOptions(List<ShellWord> words) throws IOException {
    int index = 0;
    for (; index < words.size() && words.get(index).text().startsWith("-"); index++) {
      String option = words.get(index).text();
      boolean hasValue =
          Set.of("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
                  .contains(option)
              && index + 1 < words.size();
      ShellWord value = hasValue ? words.get(++index) : ShellWord.COMPUTED;
      if (option.equals("-C")) {
        operandAnalyzer.addOperand(ArgumentRole.CHDIR, value);
      }
      if (value.text().regionMatches(true, 0, "alias.", 0, 6)
          || option.startsWith("--config-env")) {
        accumulator.flags.add(EffectFlag.UNREADABLE);
      }
      if (!SAFE_GLOBAL_OPTIONS.contains(option)
          && !option.equals("-C")
          && !(option.equals("-c") && SAFE_CONFIG_SETTING.matcher(value.text()).matches())) {
        accumulator.requireExecute();
        accumulator.flags.add(EffectFlag.LOOKALIKE);
      }
    }
    return words.subList(index, words.size());
  }

  /**
   * Adds the effects of {@code resolved}. If {@code followsSwitch}, the current branch is unknown.
   */
  void addEffects(ProgramTable.ResolvedCommand resolved, boolean followsSwitch) throws IOException {
    ParsedArguments arguments = resolved.arguments();
    List<ShellWord> words = resolved.getOperands();
    String subcommand = resolved.subcommand().isEmpty() ? "" : resolved.subcommand().getFirst();
    switch (subcommand) {
      case "branch", "tag" -> {
        boolean isListing =
            arguments.options().stream()
                    .allMatch(option ->
                        LISTING_OPTIONS.contains(option) || FILTER_OPTIONS.contains(option))
                && (words.isEmpty() || !Collections.disjoint(arguments.options(), FILTER_OPTIONS));
        requireHistoryUnless(isListing && arguments.separatorIndex() < 0);
      }
      case "config" -> {
        boolean isReadOnly =
            CONFIG_READ_OPTIONS.containsAll(arguments.options())
                && (arguments.options().stream().anyMatch(option -> option.startsWith("--get"))
                    || (!words.isEmpty() && words.getFirst().text().matches("get|list"))
                    || (words.size() <= 1
                        && words.stream().allMatch(word -> word.text().contains("."))));
        requireHistoryUnless(isReadOnly);
        accumulator.flags.addAll(isReadOnly ? Set.of() : Set.of(EffectFlag.RECONFIGURES));
      }
      case "symbolic-ref" -> {
        boolean isReadOnly =
            words.size() == 1
                && splitOptions("--short -q --quiet").containsAll(arguments.options());
        requireHistoryUnless(isReadOnly);
        accumulator.flags.addAll(isReadOnly ? Set.of() : Set.of(EffectFlag.RECONFIGURES));
      }
      case "sparse-checkout" ->
          requireHistoryUnless(words.isEmpty() || words.getFirst().text().equals("list"));
      case "checkout", "reset", "restore" -> analyzeCheckout(subcommand, resolved);
      case "push", "pull", "fetch", "ls-remote", "clone" ->
          new GitRemoteResolver(git, getBranch(followsSwitch), accumulator, operandAnalyzer)
              .addEffects(subcommand, resolved);
      case "" -> {
        if (words.isEmpty() && arguments.options().isEmpty()) {
          return;
        }
        accumulator.requireExecute();
      }
      default -> operandAnalyzer.addOperands(resolved);
    }
    if (isInPrivateDirectory()) {
      accumulator.permissions.remove(Permission.GIT_HISTORY);
      accumulator.flags.removeAll(
          Set.of(EffectFlag.RECONFIGURES, EffectFlag.DESTRUCTIVE, EffectFlag.DEFAULT_BRANCH));
    } else if (accumulator.permissions.contains(Permission.GIT_HISTORY)) {
      addHistoryFlags(subcommand, resolved, followsSwitch);
    } else if (!fileAnalyzer.getEvaluator().getContext().confined()) {
      if (Set.of("checkout", "restore", "clean").contains(subcommand)
          && !arguments.hasOption("-n", "--dry-run")) {
        accumulator.flags.add(EffectFlag.DISCARDS_WORK);
      }
      // Even git status runs programs named in the repository's configuration.
      if (isInAnotherRepository()) {
        accumulator.requireExecute();
        accumulator.flags.add(EffectFlag.LOOKALIKE);
      }
    }
  }

  /** Returns the expansion of the subcommand if it is a configured git alias. */
  Optional<String> expandAlias(ProgramTable.ResolvedCommand resolved) {
    return resolved.getOperands().stream()
        .findFirst()
        .filter(name -> resolved.subcommand().isEmpty() && name.text().matches("[\\w-]+"))
        .flatMap(name -> git.getConfigValue("alias", null, name.text()))
        .map(text -> text.startsWith("!") ? text.substring(1) : "git " + text);
  }

  private static Set<String> splitOptions(String text) {
    return Set.of(text.split(" "));
  }

  /**
   * Returns HEAD if the branch {@code isUnknown} in a sandbox. A commit is then evaluated after it
   * has run, and a push when its shim is called.
   */
  private String getBranch(boolean isUnknown) throws IOException {
    return isUnknown && fileAnalyzer.getEvaluator().getContext().confined()
        ? "HEAD"
        : fileAnalyzer.getView().getBranch();
  }

  private void requireHistoryUnless(boolean isReadOnly) {
    if (!isReadOnly) {
      accumulator.requireExecute();
      accumulator.permissions.add(Permission.GIT_HISTORY);
    }
  }

  /**
   * What such a command does to the workspace's repository anyway is evaluated after it has run.
   */
  private boolean isInPrivateDirectory() throws IOException {
    Path directory = operandAnalyzer.getDirectory();
    return directory != null
        && fileAnalyzer.getEvaluator().getContext().confined()
        && fileAnalyzer.getView().isPrivate(fileAnalyzer.getView().resolvePath(directory, true));
  }

  private void addHistoryFlags(
      String subcommand, ProgramTable.ResolvedCommand resolved, boolean followsSwitch)
      throws IOException {
    boolean confined = fileAnalyzer.getEvaluator().getContext().confined();
    if (confined
        && subcommand.matches("rebase|merge|cherry-pick|revert")
        && resolved.arguments().options().equals(List.of("--continue"))) {
      accumulator.flags.remove(EffectFlag.DESTRUCTIVE);
      accumulator.continuesOperation = true;
    }
    boolean runsOnHost = HOST_SUBCOMMANDS.contains(subcommand);
    if (runsOnHost) {
      accumulator.flags.add(EffectFlag.REAL_WORLD);
    }
    // Outside the sandbox, configuration overrides and other repositories can execute code.
    if ((runsOnHost || !confined)
        && (accumulator.flags.contains(EffectFlag.LOOKALIKE) || isInAnotherRepository())) {
      accumulator.flags.add(EffectFlag.RECONFIGURES);
    }
    // With two operands, rebase moves the branch named by the second.
    String movedBranch =
        subcommand.equals("rebase") && resolved.getOperands().size() > 1
            ? resolved.getOperands().getLast().text()
            : getBranch(followsSwitch || isInAnotherRepository());
    if (BRANCH_MOVING_SUBCOMMANDS.contains(subcommand)
        && !resolved.arguments().hasOption("--abort")
        && git.getDefaultBranches().contains(movedBranch)) {
      accumulator.flags.add(EffectFlag.DEFAULT_BRANCH);
    }
    if (accumulator.flags.contains(EffectFlag.DESTRUCTIVE)
        && Set.of("reset", "checkout", "switch").contains(subcommand)
        && !git.listUncommittedPaths().isEmpty()) {
      accumulator.flags.add(EffectFlag.DISCARDS_WORK);
    }
  }

  private boolean isInAnotherRepository() throws IOException {
    Path directory = operandAnalyzer.getDirectory();
    Workspace workspace = fileAnalyzer.getView().getWorkspace();
    Optional<String> path =
        directory == null
            ? Optional.empty()
            : workspace.relativize(fileAnalyzer.getView().resolvePath(directory, true));
    return path.isEmpty()
        || (!path.get().isEmpty()
            && RelativePaths.getAncestors(path.get() + "/.").stream()
                .anyMatch(ancestor ->
                    Stream.of(".git", "HEAD")
                            .anyMatch(name ->
                                Files.exists(workspace.getRoot().resolve(ancestor).resolve(name)))
                        || RelativePaths.getFileName(ancestor).equals(".git")));
  }

  /** Analyzes checkout, reset or restore, which need git_history unless they name paths. */
  private void analyzeCheckout(String subcommand, ProgramTable.ResolvedCommand resolved)
      throws IOException {
    accumulator.requireExecute();
    List<ShellWord> words = resolved.getOperands();
    int separatorIndex = resolved.arguments().separatorIndex() - 1;
    boolean switchesBranch =
        resolved
            .arguments()
            .hasAnyOption(
                splitOptions("-b -B --orphan --detach --track -t --hard --soft --merge --keep"));
    int firstPathIndex =
        separatorIndex >= 0
            ? separatorIndex
            : subcommand.equals("restore") || (!words.isEmpty() && isPath(words.getFirst()))
                ? 0
                : 1;
    if (!subcommand.equals("restore") && (switchesBranch || firstPathIndex >= words.size())) {
      requireHistoryUnless(false);
      // These options can overwrite uncommitted changes.
      if (subcommand.equals("checkout")
          && resolved.arguments().hasOption("--merge", "--pathspec-from-file", "-p", "--patch")) {
        accumulator.flags.add(EffectFlag.DESTRUCTIVE);
      }
      return;
    }
    accumulator.flags.remove(EffectFlag.DESTRUCTIVE);
    boolean indexOnly =
        subcommand.equals("reset")
            || (resolved.arguments().hasOption("--staged", "-S")
                && !resolved.arguments().hasOption("--worktree", "-W"));
    for (ShellWord path :
        indexOnly
            ? List.<ShellWord>of()
            : words.subList(Math.min(firstPathIndex, words.size()), words.size())) {
      if (firstPathIndex == 0
          && !resolved.arguments().hasOption("--source", "-s")
          && restoresOnlyStagedWork(path)) {
        operandAnalyzer.addRestoredFile(path);
        continue;
      }
      // Files that match a pathspec are evaluated after they are written.
      operandAnalyzer.addOperand(
          PATHSPEC.matcher(path.text()).matches() ? ArgumentRole.DIRECTORY : ArgumentRole.WRITE,
          path);
    }
  }

  /**
   * Returns whether {@code word} names a workspace file in which the developer has no uncommitted
   * work.
   */
  private boolean restoresOnlyStagedWork(ShellWord word) throws IOException {
    if (!fileAnalyzer.getEvaluator().getContext().confined()
        || !word.isKnown()
        || PATHSPEC.matcher(word.text()).matches()) {
      return false;
    }
    Optional<Path> path = operandAnalyzer.resolvePath(word);
    if (path.isEmpty()
        || fileAnalyzer
            .getView()
            .isDirectory(fileAnalyzer.getView().resolvePath(path.get(), true))) {
      return false;
    }
    Effect.FileEffect file = fileAnalyzer.analyzeAccess(FileAccess.WRITE, path.get());
    Path realPath = fileAnalyzer.getAbsolutePath(file);
    return file.isInWorkspace()
        && (Files.notExists(realPath)
            ? !git.isTracked(file.path())
            : git.resolveHead().isPresent() && git.getObjects().isCommitted(file.path(), realPath));
  }

  private boolean isPath(ShellWord word) throws IOException {
    if (!word.hasText() || git.hasBranchOrTag(word.text())) {
      return !word.hasText();
    }
    if (FILE_NAME.matcher(word.text()).matches()
        || PATHSPEC.matcher(word.text()).matches()
        || git.isTracked(word.text())) {
      return true;
    }
    Optional<Path> path =
        operandAnalyzer.getDirectory() == null
            ? Optional.empty()
            : operandAnalyzer.resolvePath(word);
    return path.isPresent()
        && fileAnalyzer
            .getView()
            .stat(fileAnalyzer.getView().resolvePath(path.get(), true))
            .isPresent();
  }
}
