package dev.countersign.cli;

import dev.countersign.app.Countersign;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.hook.HookInstaller;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Installs and removes hooks. {@link HookClient} handles calls from agents before the command line
 * is parsed.
 */
@Command(
    name = "hook",
    description =
        "Puts an agent that runs in your terminal under the same rules, cards and history.",
    customSynopsis = {
      "countersign hook install|uninstall [AGENT...]",
      "       countersign hook claude|codex|gemini [--deadline SECONDS]"
    },
    footer = {
      "%nThe second form is what the agent runs, with its tool call on standard input.",
      "%nExample: countersign hook install claude"
    })
final class HookCommand implements Callable<Integer> {
  private static final String AGENT_DESCRIPTION =
      "claude, codex or gemini; by default each that has settings here.";

  private final CliContext cliContext;

  HookCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() {
    throw new UsageException(
        "Specify install, uninstall, or the calling agent: claude, codex or gemini.");
  }

  @Command(
      description = "Shows the change to the agent's settings, and makes it.",
      footer = "%nExample: countersign hook install claude codex")
  int install(
      @Parameters(paramLabel = "AGENT", description = AGENT_DESCRIPTION)
          @Nullable List<String> agents,
      @Option(
              names = "--http",
              description =
                  "For Claude Code 2.1.295 or later: call the console directly. It is quicker, but every tool is blocked while no console runs.")
          boolean http,
      @Option(names = "--yes", description = "Do not ask.") boolean yes)
      throws IOException {
    // On macOS and Windows the launcher is jpackage's own.
    String launcher =
        System.getProperty(HookInstaller.LAUNCHER, System.getProperty("jpackage.app-path"));
    if (launcher == null) {
      throw new UsageException(
          "Run this through the countersign launcher, whose path the hook needs.");
    }
    try (Countersign app = cliContext.openApplication()) {
      var installer = app.createHookInstaller();
      List<String> names =
          selectAgents(agents == null && http ? List.of("claude") : agents, installer);
      List<HookInstaller.SettingsEdit> edits = new ArrayList<>();
      for (String name : names) {
        edits.add(installer.planInstall(name, http, Path.of(launcher)));
      }
      if (!applyEdits(edits, yes, "The hook is already in ")) {
        return 1;
      }
      cliContext.printLine(
          "Restart the agent. In a directory that you have not trusted (countersign trust), it can now only read.");
      if (names.contains("codex")) {
        cliContext.printLine(
            "Codex skips a new or changed hook until you trust it: start codex and enter /hooks.");
      }
      return 0;
    }
  }

  @Command(
      description = "Shows what will be taken out of the agent's settings, and takes it out.",
      footer = "%nExample: countersign hook uninstall gemini")
  int uninstall(
      @Parameters(paramLabel = "AGENT", description = AGENT_DESCRIPTION)
          @Nullable List<String> agents,
      @Option(names = "--yes", description = "Do not ask.") boolean yes)
      throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      var installer = app.createHookInstaller();
      List<HookInstaller.SettingsEdit> edits = new ArrayList<>();
      for (String name : selectAgents(agents, installer)) {
        edits.add(installer.planUninstall(name));
      }
      return applyEdits(edits, yes, "There is no hook of Countersign's in ") ? 0 : 1;
    }
  }

  private static List<String> selectAgents(
      @Nullable List<String> requestedAgents, HookInstaller installer) {
    List<String> names =
        requestedAgents == null
            ? installer.listConfiguredAgents()
            : requestedAgents.stream().distinct().toList();
    if (names.isEmpty()) {
      throw new UsageException("No agent has settings here. Name one: claude, codex or gemini.");
    }
    return names;
  }

  private boolean applyEdits(
      List<HookInstaller.SettingsEdit> edits, boolean yes, String unchangedMessage)
      throws IOException {
    for (HookInstaller.SettingsEdit edit : edits) {
      cliContext.printLine(
          edit.hasChanges()
              ? edit.getFile() + "\n" + edit.formatPatch()
              : unchangedMessage + edit.getFile() + ".");
    }
    if (!yes
        && edits.stream().anyMatch(HookInstaller.SettingsEdit::hasChanges)
        && !cliContext.requestConfirmation("Make this change?")) {
      return false;
    }
    for (HookInstaller.SettingsEdit edit : edits) {
      edit.applyEdit();
      if (edit.hasChanges()) {
        cliContext.printLine("Changed " + edit.getFile() + ".");
      }
    }
    return true;
  }
}
