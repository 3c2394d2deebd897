package dev.countersign.analysis;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.ProgramSpec.Trait;
import dev.countersign.analysis.shell.ParseBudget;
import dev.countersign.analysis.shell.ShellWord;
import dev.countersign.platform.PortablePaths;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.net.URL;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.SystemUtils;
import org.jspecify.annotations.Nullable;

/** Derives file and network effects from the arguments of one simple command. */
final class OperandAnalyzer {
  private static final Pattern REMOTE = Pattern.compile("((?:[^/:@]+@)?[^/:@]+):.*");
  private static final Pattern SOCKET = Pattern.compile("/dev/(?:tcp|udp)/([^/]+)/([^/]+)");
  private static final Pattern SANDBOX_SYSTEM_PATH = Pattern.compile("/|/(etc|proc|dev)(/.*)?");
  private static final int MAX_PATH_LENGTH = 4096;

  private final FileEffectAnalyzer fileAnalyzer;
  private final EffectAccumulator accumulator;
  private final ParseBudget budget;
  private @Nullable Path directory;
  private boolean recursive;
  private boolean followsLinks;

  OperandAnalyzer(
      FileEffectAnalyzer fileAnalyzer,
      EffectAccumulator accumulator,
      ParseBudget budget,
      @Nullable Path directory) {
    this.budget = budget;
    this.fileAnalyzer = fileAnalyzer;
    this.accumulator = accumulator;
    this.directory = directory;
  }

  /** Returns the working directory after options such as -C, or null if it is unknown. */
  @Nullable Path getDirectory() {
    return directory;
  }

  /** Treats later directory reads as recursive. */
  OperandAnalyzer enableRecursion() {
    recursive = true;
    return this;
  }

  void addOptions(ProgramTable.ResolvedCommand resolved) throws IOException {
    recursive =
        resolved.program().hasTrait(Trait.RECURSIVE) || resolved.hasOption(OptionCategory.RECURSES);
    followsLinks = resolved.program().hasTrait(Trait.FOLLOWS_LINKS);
    checkScripts(resolved.program(), resolved.arguments().values(ArgumentRole.SCRIPT));
    for (ParsedArguments.OptionValue value : resolved.arguments().values()) {
      if (!resolved
          .program()
          .getOptions(OptionCategory.TARGET_DIRECTORY)
          .contains(value.option())) {
        addOperand(value.role(), value.word());
      }
    }
  }

  void addOperands(ProgramTable.ResolvedCommand resolved) throws IOException {
    ProgramSpec program = resolved.program();
    List<ArgumentRole> roles =
        program.operands().isEmpty() ? List.of(ArgumentRole.UNKNOWN) : program.operands();

    List<ShellWord> operands = resolved.getOperands();
    if (roles.getFirst() == ArgumentRole.REMOTE
        && operands.size() > 1
        && !REMOTE.matcher(operands.getLast().text()).matches()) {
      addOperand(ArgumentRole.DIRECTORY, operands.getLast());
    }
    if (roles.getFirst() == ArgumentRole.SCRIPT && roles.size() > 1) {
      boolean scriptInOption =
          !resolved.arguments().values(ArgumentRole.SCRIPT).isEmpty()
              || resolved.arguments().hasOption("-f", "--file", "--from-file", "--files");
      roles = scriptInOption ? roles.subList(1, roles.size()) : roles;
    }

    if (Set.of(ArgumentRole.COPY, ArgumentRole.MOVE, ArgumentRole.LINK)
        .contains(roles.getFirst())) {
      accumulator.requireExecute();
      new CopyMoveAnalyzer(fileAnalyzer, this).addEffects(roles.getFirst(), resolved);
      return;
    }
    for (int index = 0; index < operands.size(); index++) {
      ArgumentRole role = roles.get(Math.min(index, roles.size() - 1));
      if (role == ArgumentRole.SCRIPT) {
        checkScripts(program, List.of(operands.get(index)));
      }
      addOperand(
          resolved.hasOption(OptionCategory.IN_PLACE)
                  && (role == ArgumentRole.READ || role == ArgumentRole.UNKNOWN)
              ? ArgumentRole.WRITE
              : role,
          operands.get(index));
    }
    if (recursive && operands.size() < roles.size()) {
      addOperand(roles.getLast(), ShellWord.of("."));
    }
  }

  private void checkScripts(ProgramSpec program, List<ShellWord> scripts) {
    if (!program.language().isEmpty()
        && !scripts.stream()
            .allMatch(
                script -> ReadOnlyScriptDetector.isReadOnly(program.language(), script.text()))) {
      accumulator.requireExecute();
    }
  }

  void addOperand(ArgumentRole role, ShellWord word) throws IOException {
    switch (role) {
      case TEXT, SCRIPT, PROGRAM, SHELL_TEXT, COPY, MOVE, LINK -> {}
      case TARGET -> accumulator.addTarget(word);
      case URL -> addConnection(word, 80);
      case HOST -> addConnection(word, 22);
      case REMOTE -> {
        Matcher remote = REMOTE.matcher(word.text());
        if (remote.matches()) {
          addConnection(word.text().contains("://") ? word : word.withText(remote.group(1)), 22);
          accumulator.flags.add(EffectFlag.REAL_WORLD);
          accumulator.permissions.add(Permission.EXTERNAL_CONTROL);
        } else {
          addOperand(ArgumentRole.UNKNOWN, word);
        }
      }
      case DATA -> {
        if (word.text().matches("([\\w-]*=?)[@<].+")) {
          addOperand(
              ArgumentRole.READ,
              word.withText(
                  word.text().replaceFirst("^[\\w-]*=?[@<]", "").replaceFirst(";.*", "")));
        }
      }
      case REVISION -> addRevision(word);
      case CHDIR -> {
        addOperand(ArgumentRole.LIST, word);
        directory = resolvePath(word).orElse(null);
      }
      case READ, LIST, WRITE, DELETE, DIRECTORY, UNKNOWN -> addPathOperand(role, word);
    }
  }

  private void addRevision(ShellWord word) throws IOException {
    String text = word.text();
    ShellWord name =
        text.contains(":")
            ? word.withText(text.substring(text.lastIndexOf(':') + 1).replaceFirst("^/", ""))
            : word;
    addOperand(ArgumentRole.READ, name);
    Path path = resolvePath(name).orElse(null);
    // An operand that is not an existing file is a commit or pathspec, and may read any file.
    if (recursive
        && path != null
        && (text.contains(":")
            || fileAnalyzer
                .getView()
                .stat(fileAnalyzer.getView().resolvePath(path, true))
                .isEmpty())) {
      addRead(
          fileAnalyzer.analyzeAccess(
              FileAccess.READ, fileAnalyzer.getView().getWorkspace().getRoot()));
    }
  }

  private void addPathOperand(ArgumentRole role, ShellWord word) throws IOException {
    if (role == ArgumentRole.WRITE
        || role == ArgumentRole.DELETE
        || role == ArgumentRole.DIRECTORY) {
      if (!word.text().equals("/dev/null") || !word.isKnown()) {
        accumulator.requireExecute();
      }
    }
    Matcher socket = SOCKET.matcher(word.text());
    Path path = resolvePath(word).orElse(null);
    if (socket.matches()) {
      addConnection(word.withText(socket.group(1) + ":" + socket.group(2)), 0);
    } else if (path != null && !word.text().equals("-")) {
      switch (role) {
        case READ -> addRead(fileAnalyzer.analyzeAccess(FileAccess.READ, path));
        case LIST -> addListing(fileAnalyzer.analyzeAccess(FileAccess.READ, path));
        case DELETE ->
            addDeletion(
                word.text().endsWith("/") ? fileAnalyzer.getView().resolvePath(path, true) : path,
                false);
        case WRITE, DIRECTORY ->
            addWrite(
                fileAnalyzer.analyzeAccess(FileAccess.WRITE, path), role == ArgumentRole.DIRECTORY);
        default -> addUnknownOperand(word, path);
      }
    }
  }

  Optional<Path> resolvePath(ShellWord word) {
    budget.consumeUnits(
        word.text().length() > MAX_PATH_LENGTH
            ? 0
            : word.text().chars().filter(character -> character == '/').count() / 4);
    boolean isValidPath =
        word.hasText()
            && word.text().length() <= MAX_PATH_LENGTH
            && !(SystemUtils.IS_OS_WINDOWS && word.text().startsWith("/dev/"));
    if (isValidPath && (directory != null || word.text().startsWith("/"))) {
      try {
        return Optional.of(
            PortablePaths.resolvePath(
                requireNonNullElse(directory, fileAnalyzer.getView().getWorkspace().getRoot()),
                word.text()));
      } catch (InvalidPathException e) {
        // On Windows, a word with a colon or asterisk is not a valid path.
        // Not logged: this is normal control flow.
      }
    }
    accumulator.flags.add(EffectFlag.UNCERTAIN);
    return Optional.empty();
  }

  void addRead(FileEffect file) throws IOException {
    accumulator.effects.add(file);
    if (recursive
        && !fileAnalyzer.getEvaluator().getContext().confined()
        && mayContainSecrets(file)) {
      accumulator.flags.add(EffectFlag.SWEEPS_SECRETS);
    }
  }

  private boolean mayContainSecrets(FileEffect file) throws IOException {
    return file.isInWorkspace()
        ? Stream.concat(
                fileAnalyzer.listHiddenPaths().stream(),
                followsLinks ? fileAnalyzer.listLinks().stream() : Stream.empty())
            .anyMatch(secret ->
                !secret.equals(file.path()) && RelativePaths.isWithin(secret, file.path()))
        : file.location() == PathLocation.OUTSIDE
            && fileAnalyzer.getView().isDirectory(fileAnalyzer.getAbsolutePath(file));
  }

  void addWrite(FileEffect file, boolean isDirectory) throws IOException {
    Path realPath = fileAnalyzer.getAbsolutePath(file);
    if (!file.isInWorkspace() || !(isDirectory || fileAnalyzer.getView().isDirectory(realPath))) {
      addModification(file);
      return;
    }
    accumulator.effects.add(FileEffectAnalyzer.withFlag(file, EffectFlag.DISPOSABLE));
    // A pattern such as infra/** matches a directory's contents but not the directory itself.
    if (!file.path().isEmpty()) {
      accumulator.effects.add(
          FileEffectAnalyzer.withFlag(
              fileAnalyzer.analyzeAccess(
                  FileAccess.WRITE, realPath.resolve(SystemUtils.IS_OS_WINDOWS ? "\u2026" : "*")),
              EffectFlag.DISPOSABLE));
    }
  }

  /**
   * Adds a write that should restore the real file. If it writes anything else, that is decided
   * afterwards.
   */
  void addRestoredFile(ShellWord word) throws IOException {
    addModification(
        FileEffectAnalyzer.withFlag(
            fileAnalyzer.analyzeAccess(FileAccess.WRITE, resolvePath(word).orElseThrow()),
            EffectFlag.DISPOSABLE));
  }

  void addDeletion(Path path, boolean isRename) throws IOException {
    for (FileEffect file : fileAnalyzer.analyzeDeletion(path)) {
      addModification(isRename ? FileEffectAnalyzer.withFlag(file, EffectFlag.RENAMED) : file);
    }
  }

  /** A hidden file is visible to a command that names it, so modifying it is also a read. */
  private void addModification(FileEffect file) throws IOException {
    budget.consumeUnits(3);
    accumulator.effects.add(file);
    var readEffect =
        new FileEffect(
            FileAccess.READ,
            file.path(),
            file.aliases(),
            file.location(),
            file.kinds(),
            file.flags());
    if (fileAnalyzer.getEvaluator().isHidden(readEffect)
        && fileAnalyzer.getView().stat(fileAnalyzer.getAbsolutePath(file)).isPresent()) {
      accumulator.effects.add(readEffect);
    }
  }

  /** Listing is an effect only outside the workspace, since a secret file's name is not secret. */
  private void addListing(FileEffect file) {
    if (!file.isInWorkspace() && !isSandboxSystemPath(file)) {
      accumulator.effects.add(file);
    }
  }

  /**
   * Every sandbox has its own version of these paths, so listing them mounts nothing from the host.
   */
  private boolean isSandboxSystemPath(FileEffect file) {
    return fileAnalyzer.getEvaluator().getContext().confined()
        && file.location() == PathLocation.OUTSIDE
        && SANDBOX_SYSTEM_PATH.matcher(file.path()).matches()
        && !fileAnalyzer.getEvaluator().isHidden(file);
  }

  private void addUnknownOperand(ShellWord word, Path path) throws IOException {
    if (word.text().length() > 1 && !word.text().contains("\n")) {
      FileEffect file = fileAnalyzer.analyzeAccess(FileAccess.READ, path);
      boolean isProtected =
          file.location() == PathLocation.OUTSIDE || fileAnalyzer.getEvaluator().isHidden(file);
      if (file.location() == PathLocation.OWN_DATA
          || (isProtected
              && fileAnalyzer.getView().stat(fileAnalyzer.getAbsolutePath(file)).isPresent())) {
        accumulator.effects.add(file);
      }
    }
  }

  void addConnection(ShellWord address, int defaultPort) {
    accumulator.requireExecute();
    Optional<Effect.NetworkEffect> target =
        address.hasText() ? HostAddresses.parse(address.text(), defaultPort) : Optional.empty();
    target.ifPresent(accumulator.effects::add);
    if (target.isEmpty() || !address.isKnown()) {
      accumulator.permissions.add(Permission.NETWORK);
    }
  }
}
