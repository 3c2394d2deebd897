package dev.countersign.cli;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.app.error.ErrorMessages;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Predicate;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/**
 * The root of the command line. Exit codes: 0 done, 1 did not succeed, 2 bad usage or
 * configuration.
 */
@Command(
    name = "countersign",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = MainCommand.BuiltVersion.class,
    description =
        "Supervises a coding agent: it works on a staged copy, and nothing lands without you. With no command, opens the window.",
    footer = {"%nExample: countersign demo", "Example: countersign run --help"})
public final class MainCommand implements Callable<Integer> {
  private static final Map<String, Function<CliContext, Object>> COMMANDS = new LinkedHashMap<>();

  static {
    COMMANDS.put("open", OpenCommand::new);
    COMMANDS.put("demo", DemoCommand::new);
    COMMANDS.put("init", InitCommand::new);
    COMMANDS.put("trust", TrustCommand::new);
    COMMANDS.put("run", RunCommand::new);
    COMMANDS.put("steps", StepsCommand::new);
    COMMANDS.put("rewind", RewindCommand::new);
    COMMANDS.put("check", CheckCommand::new);
    COMMANDS.put("undo", UndoCommand::new);
    COMMANDS.put("restore", RestoreCommand::new);
    COMMANDS.put("audit", AuditCommand::new);
    COMMANDS.put("policy", PolicyCommand::new);
    COMMANDS.put("hook", HookCommand::new);
    COMMANDS.put("key", KeyCommand::new);
    COMMANDS.put("doctor", DoctorCommand::new);
    COMMANDS.put("completion", CompletionCommand::new);
  }

  private final CliContext cliContext;

  private MainCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  /** Builds the command line with the subcommands whose names match the predicate. */
  static CommandLine buildCommandLine(CliContext cliContext, Predicate<String> isIncluded) {
    var commandLine = new CommandLine(new MainCommand(cliContext));
    COMMANDS.forEach((name, command) -> {
      if (isIncluded.test(name)) {
        commandLine.addSubcommand(name, command.apply(cliContext));
      }
    });
    return commandLine.setCaseInsensitiveEnumValuesAllowed(true).setExpandAtFiles(false);
  }

  /** Predicts, before {@code arguments} are parsed, whether the window will open. */
  public static boolean opensWindow(String... arguments) {
    return (arguments.length == 0 || Set.of("open", "demo").contains(arguments[0]))
        && Collections.disjoint(List.of(arguments), List.of("-h", "--help", "-V", "--version"));
  }

  public static int executeCommand(CliContext cliContext, String... arguments) {
    // Building a subcommand is slow, so only the named one is built.
    boolean namesSubcommand = arguments.length > 0 && COMMANDS.containsKey(arguments[0]);
    return buildCommandLine(cliContext, name -> !namesSubcommand || name.equals(arguments[0]))
        .setOut(cliContext.out())
        .setErr(cliContext.err())
        .setExecutionExceptionHandler((failure, _, _) -> {
          cliContext.printWarning(ErrorMessages.describeFailure(failure));
          return ErrorMessages.isUsageError(failure) ? 2 : 1;
        })
        .execute(arguments);
  }

  @Override
  public Integer call() throws IOException {
    return new OpenCommand(cliContext).call();
  }

  static final class BuiltVersion implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "countersign "
            + requireNonNullElse(
                MainCommand.class.getPackage().getImplementationVersion(), "(not packaged)")
      };
    }
  }
}
