package dev.countersign.analysis;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.FileAccess;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Permission;
import dev.countersign.analysis.ProgramSpec.OptionCategory;
import dev.countersign.analysis.shell.CommandInvocation;
import dev.countersign.analysis.shell.ParseBudget;
import dev.countersign.analysis.shell.ParsedScript;
import dev.countersign.analysis.shell.ShellWord;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.SystemUtils;
import org.jspecify.annotations.Nullable;

/** Derives the effects of one command line, including its nested commands. */
final class CommandEffectAnalyzer {
  private static final int MAX_NESTING = 12;

  private static final Pattern HARMLESS_VARIABLE =
      Pattern.compile("TZ|LANG|LANGUAGE|LC_\\w+|NO_COLOR|COLUMNS|CI");

  private final FileEffectAnalyzer fileAnalyzer;
  private final String commandLine;
  private final Set<Effect> effects = new LinkedHashSet<>();
  private final ParseBudget budget = new ParseBudget();
  private int commandCount;
  private boolean hasGlobs;
  private boolean followsSwitch;

  /**
   * The context of a nested command.
   *
   * @param requiresExactGrant it runs through a shell or interpreter, so a grant covers only the
   *     exact command line
   * @param executionCovered its parent already requires the execute permission
   */
  private record NestingContext(int depth, boolean requiresExactGrant, boolean executionCovered) {}

  CommandEffectAnalyzer(FileEffectAnalyzer fileAnalyzer, String commandLine) {
    this.fileAnalyzer = fileAnalyzer;
    this.commandLine = commandLine;
  }

  EffectAnalysis analyzeCommandLine() throws IOException {
    ParsedScript script =
        analyzeScript(
            commandLine,
            fileAnalyzer.getView().getWorkspace().getRoot(),
            Map.of(),
            new NestingContext(0, false, false));
    if (hasGlobs
        && !fileAnalyzer.getEvaluator().getContext().confined()
        && effects.stream().anyMatch(CommandEffectAnalyzer::isFileWrite)) {
      var shellEffects = new EffectAccumulator();
      shellEffects.flags.add(EffectFlag.UNCERTAIN);
      addShellEffect(shellEffects, "a pattern may match a file that the line itself makes");
    }
    if (SystemUtils.IS_OS_WINDOWS && !fileAnalyzer.getEvaluator().getContext().confined()) {
      var shellEffects = new EffectAccumulator();
      shellEffects.flags.add(EffectFlag.UNCERTAIN);
      addShellEffect(shellEffects, "on Windows it may take a path otherwise than it is shown");
    }
    boolean needsNoShell = script.simple() && commandCount == 1;
    return new EffectAnalysis(
        List.copyOf(effects),
        needsNoShell
            ? script.invocations().getFirst().words().stream().map(ShellWord::text).toList()
            : List.of());
  }

  private ParsedScript analyzeScript(
      String text,
      @Nullable Path directory,
      Map<String, ShellWord> inheritedVariables,
      NestingContext nesting)
      throws IOException {
    checkNestingDepth(nesting);
    budget.consumeUnits(4 + text.length() / 64);
    ParsedScript script =
        ParsedScript.parseCommandLine(
            text,
            directory,
            fileAnalyzer.getHostEnvironment().home(),
            fileAnalyzer.getView(),
            budget);
    hasGlobs |= script.hasGlobs();
    for (CommandInvocation invocation : script.invocations()) {
      Map<String, ShellWord> variables = new HashMap<>(inheritedVariables);
      variables.putAll(invocation.variables());
      analyzeInvocation(
          new CommandInvocation(
              invocation.words(), invocation.assignments(), variables, invocation.directory()),
          nesting);
    }
    var shellEffects = new EffectAccumulator();
    for (ParsedScript.PathAccess access : script.pathAccesses()) {
      ArgumentRole role =
          switch (access.mode()) {
            case READ -> ArgumentRole.READ;
            case WRITE -> ArgumentRole.WRITE;
            case ENTER -> ArgumentRole.LIST;
          };
      var accumulator = new EffectAccumulator();
      new OperandAnalyzer(fileAnalyzer, accumulator, budget, access.directory())
          .enableRecursion()
          .addOperand(
              role,
              access.path().text().equals("-") ? access.path().withText("./-") : access.path());
      // A redirection to a known file requires only the write permission.
      if (accumulator.effects.isEmpty()
          || accumulator.effects.getFirst() instanceof Effect.NetworkEffect) {
        shellEffects.permissions.addAll(accumulator.permissions);
      }
      shellEffects.flags.addAll(accumulator.flags);
      shellEffects.effects.addAll(accumulator.effects);
    }
    if (script.opaque() || script.unreadableReason().isPresent()) {
      shellEffects.requireExecute();
    }
    shellEffects.flags.addAll(script.uncertain() ? Set.of(EffectFlag.UNCERTAIN) : Set.of());
    shellEffects.flags.addAll(
        script.unreadableReason().isPresent() ? Set.of(EffectFlag.UNREADABLE) : Set.of());
    Optional<String> syntaxError =
        script
            .syntaxError()
            .filter(_ -> nesting.depth() == 0)
            .map(ParsedScript.SyntaxError::message);
    syntaxError.ifPresent(_ -> shellEffects.flags.add(EffectFlag.SYNTAX_ERROR));
    if (shellEffects.permissions.size() > 1
        || !shellEffects.flags.isEmpty()
        || script.invocations().stream().allMatch(invocation -> invocation.words().isEmpty())) {
      addShellEffect(
          shellEffects, syntaxError.or(script::unreadableReason).orElse("its own features"));
    }
    addEffects(shellEffects.effects);
    return script;
  }

  private void addShellEffect(EffectAccumulator accumulator, String description) {
    effects.add(
        new Effect.CommandEffect(
            List.of("the shell:"),
            List.of(description),
            List.of(),
            accumulator.permissions,
            accumulator.flags,
            List.of(),
            commandLine));
  }

  private static boolean isFileWrite(Effect effect) {
    return effect instanceof Effect.FileEffect file
        && file.access() == FileAccess.WRITE
        && file.location() != PathLocation.PRIVATE;
  }

  private static void checkNestingDepth(NestingContext nesting) {
    if (nesting.depth() > MAX_NESTING) {
      throw ParseBudget.createLimitError("nested command depth", MAX_NESTING);
    }
  }

  private void analyzeInvocation(CommandInvocation invocation, NestingContext nesting)
      throws IOException {
    checkNestingDepth(nesting);
    List<ShellWord> words = invocation.words();
    budget.consumeUnits(1 + words.size());
    var accumulator = new EffectAccumulator();
    // A standalone lower-case assignment is local to the script; any other may affect programs.
    boolean environmentModified =
        !invocation.assignments().keySet().stream()
            .allMatch(name ->
                HARMLESS_VARIABLE.matcher(name).matches()
                    || (words.isEmpty() && name.matches("(?!.*_proxy)[a-z][a-z0-9_]*")));
    if (environmentModified) {
      accumulator.requireExecute();
      accumulator.flags.add(EffectFlag.LOOKALIKE);
    }
    if (words.isEmpty()) {
      if (environmentModified) {
        addShellEffect(accumulator, "sets " + String.join(", ", invocation.assignments().keySet()));
      }
      return;
    }
    commandCount++;
    if (!words.getFirst().isKnown()) {
      accumulator.requireExecute();
      accumulator.flags.add(EffectFlag.UNREADABLE);
    }
    if (words.getFirst().hasText()) {
      analyzeProgram(invocation, accumulator, nesting);
    } else {
      addShellEffect(accumulator, "the program's name is computed");
    }
  }

  private void analyzeProgram(
      CommandInvocation invocation, EffectAccumulator accumulator, NestingContext nesting)
      throws IOException {
    var operandAnalyzer =
        new OperandAnalyzer(fileAnalyzer, accumulator, budget, invocation.directory());
    ShellWord programWord = invocation.words().getFirst();
    Optional<String> localProgramPath =
        new ProgramClassifier(fileAnalyzer)
            .resolveLocalProgram(invocation, accumulator, operandAnalyzer);
    String name = RelativePaths.getFileName(programWord.text());
    if (fileAnalyzer.getView().getWorkspace().isCaseInsensitive()) {
      name = name.toLowerCase(Locale.ROOT);
    }
    List<ShellWord> arguments = invocation.words().subList(1, invocation.words().size());
    GitEffectAnalyzer git =
        name.equals("git") || name.equals("git.exe")
            ? new GitEffectAnalyzer(fileAnalyzer, accumulator, operandAnalyzer)
            : null;
    ProgramTable.ResolvedCommand resolved =
        ProgramTable.resolveCommand(
            name, git == null ? arguments : git.consumeGlobalOptions(arguments));
    ProgramClassifier.classifyProgram(
        resolved, arguments, accumulator, git != null && resolved.subcommand().isEmpty());
    operandAnalyzer.addOptions(resolved);
    var nestedCommands = new NestedCommandExtractor(resolved, accumulator, operandAnalyzer, budget);
    nestedCommands.extractShellText();
    if (git == null) {
      nestedCommands.extractCommands(invocation);
    } else {
      git.addEffects(resolved, followsSwitch);
      followsSwitch |=
          resolved.subcommand().contains("switch") || resolved.subcommand().contains("checkout");
      git.expandAlias(resolved).ifPresent(nestedCommands::addAlias);
    }

    TargetEnvironmentExtractor.collectTargets(
        resolved,
        invocation,
        Optional.ofNullable(operandAnalyzer.getDirectory())
            .flatMap(fileAnalyzer.getView().getWorkspace()::relativize),
        accumulator);
    Optional<String> readGrantTarget =
        new HostFormAnalyzer(fileAnalyzer, resolved, accumulator)
            .classifyInvocation(invocation, operandAnalyzer.getDirectory());
    if ((accumulator.flags.contains(EffectFlag.REAL_WORLD)
            || accumulator.permissions.contains(Permission.GIT_HISTORY))
        && resolved.hasOption(OptionCategory.SIDE_EFFECTS)) {
      accumulator.flags.add(EffectFlag.RECONFIGURES);
    }
    if (nesting.executionCovered()) {
      accumulator.permissions.remove(Permission.EXECUTE);
    }
    effects.add(
        new Effect.CommandEffect(
            Stream.concat(resolved.names().stream(), localProgramPath.stream()).distinct().toList(),
            listRuleArguments(invocation),
            resolved.listRuleOperands(),
            accumulator.permissions,
            accumulator.flags,
            accumulator.targets,
            readGrantTarget.orElse(
                nesting.requiresExactGrant() || !invocation.assignments().isEmpty()
                    ? commandLine
                    : CommandGrantTarget.of(resolved, accumulator, localProgramPath)
                        .orElse(commandLine))));
    addEffects(accumulator.effects);
    int depth = nesting.depth() + 1;
    boolean requiresExactGrant =
        nesting.requiresExactGrant() || accumulator.flags.contains(EffectFlag.INTERPRETS);
    for (CommandInvocation wrapped : nestedCommands.getCommands()) {
      analyzeInvocation(
          wrapped, new NestingContext(depth, requiresExactGrant, nestedCommands.coversExecution()));
    }
    for (String text : nestedCommands.getScripts()) {
      analyzeScript(
          text,
          operandAnalyzer.getDirectory(),
          invocation.getEnvironment(),
          new NestingContext(depth, true, false));
    }
  }

  /**
   * Returns the arguments for rule matching. A guessed word adds a computed argument, since it may
   * have any value.
   */
  private static List<String> listRuleArguments(CommandInvocation invocation) {
    List<String> words =
        new ArrayList<>(invocation.words().stream().skip(1).map(ShellWord::text).toList());
    if (invocation.words().stream()
        .anyMatch(word -> word.certainty() == ShellWord.Certainty.GUESSED)) {
      words.add(Effect.CommandEffect.COMPUTED);
    }
    return words;
  }

  /**
   * Adds {@code newEffects}, except sandbox loopback connections to a configured service or to a
   * server that the command line may have started.
   */
  private void addEffects(List<Effect> newEffects) {
    for (Effect effect : newEffects) {
      boolean isSandboxLoopback =
          effect instanceof Effect.NetworkEffect connection
              && fileAnalyzer.getEvaluator().getContext().confined()
              && HostAddresses.isLocalHost(connection.host())
              && (mayStartServer()
                  || fileAnalyzer
                      .getEvaluator()
                      .getPolicy()
                      .getSandboxResources()
                      .contains(
                          new Effect.SandboxResourceEffect(
                              Effect.SandboxResourceType.SERVICES,
                              "localhost:" + connection.port())));
      if (!isSandboxLoopback) {
        effects.add(effect);
      }
    }
  }

  private boolean mayStartServer() {
    return effects.stream()
            .anyMatch(effect ->
                effect instanceof Effect.CommandEffect command
                    && command.requiredPermissions().contains(Permission.EXECUTE)
                    && !Set.of("curl", "wget", "the shell:")
                        .contains(command.programs().getFirst()))
        && effects.stream().filter(Effect.CommandEffect.class::isInstance).count() > 1;
  }
}
