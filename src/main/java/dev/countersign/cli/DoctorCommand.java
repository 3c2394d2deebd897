package dev.countersign.cli;

import dev.countersign.app.Countersign;
import dev.countersign.app.SandboxState;
import dev.countersign.app.session.AgentConfig;
import dev.countersign.app.session.CheckDiagnosis;
import dev.countersign.app.session.LocalModelDiscovery;
import dev.countersign.app.session.ModelConfig;
import dev.countersign.app.session.SystemKeyring;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.model.ModelProvider;
import dev.countersign.policy.RuleFiles;
import dev.countersign.task.CancellationToken;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description =
        "Reports on the sandbox, model servers, agents and the keyring, each with its fix. With -C, also runs the required check in the sandbox and proposes the settings that it lacks.",
    footer = "%nExample: countersign doctor -C shop")
final class DoctorCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  DoctorCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Countersign app = cliContext.openApplication()) {
      printRow("Data", app.getHost().data().toString());
      SandboxState sandbox = SandboxState.runSelfTest(app.getHost(), app.getWorkspaces());
      Optional<String> unavailableReason = sandbox.unavailableReason();
      printRow(
          "Sandbox",
          unavailableReason
              .map(reason -> "off, so commands run in a copy, unconfined, and ask first. " + reason)
              .orElse(
                  sandbox.usesOverlays()
                      ? "on: bubblewrap with an overlay, and a proxy for the network"
                      : "on: bubblewrap around a copy of the workspace. An overlay would be faster: it needs bubblewrap 0.11, Linux 5.11 and a data directory on a local disk."));
      printRow(
          "Limits",
          "enforced by sampling each command: "
              + String.join(", ", SandboxState.listEnforcedLimits()));
      printRow("Proxy", SandboxState.describeProxy(app.getHost()));
      List<LocalModelDiscovery.DiscoveredServer> servers =
          LocalModelDiscovery.discoverServers(app.getHost()).toList();
      servers.forEach(server ->
          printRow(
              server.product(),
              server.server().url()
                  + " has "
                  + (server.models().isEmpty()
                      ? "no models yet"
                      : String.join(", ", server.models()))));
      if (servers.isEmpty()) {
        printRow(
            "Models",
            "Neither Ollama nor LM Studio answers. Start one (\"ollama serve\"), or point OLLAMA_HOST at yours.");
      }
      for (AgentConfig.DetectedAgent agent : app.getAgentConfigs().detectAgents()) {
        printRow(
            "Agent",
            agent.name()
                + ": "
                + (!agent.installHint().isEmpty()
                    ? agent.installHint()
                    : agent.settings().isEmpty()
                        ? "installed, with no sign-in or settings that Countersign can pass on. Sign in with "
                            + agent.title()
                            + " itself."
                        : "installed; a card will offer it "
                            + String.join(", ", agent.settings())));
      }
      printRow(
          "Keyring",
          SystemKeyring.findUnavailableReason(app.getHost())
              .orElse("available; \"countersign key\" stores a key in it"));
      for (ModelProvider provider : List.of(ModelProvider.OPENAI, ModelProvider.ANTHROPIC)) {
        boolean isSet =
            !cliContext.environment().getOrDefault(provider.getKeyVariable(), "").isEmpty();
        printRow(
            "Key",
            provider.getKeyVariable()
                + (isSet ? " is set" : " is not set")
                + (app.getModelConfigs()
                        .hasStoredKey(ModelConfig.createDefault(provider, app.getHost()))
                    ? "; the keyring has one"
                    : ""));
      }
      boolean checkPassed = workspaceOption.getDirectory().isEmpty() || diagnoseCheck(app);
      return unavailableReason.isPresent() || !checkPassed ? 1 : 0;
    }
  }

  /** Returns false if the check failed or could not run. */
  private boolean diagnoseCheck(Countersign app) throws IOException {
    WorkspaceService workspace = workspaceOption.openWorkspace(app);
    var rules = workspace.loadPolicy();
    if (rules.policy().getCheckCommand().isEmpty()) {
      printRow("Check", "no check is required. \"countersign init\" writes rules with one.");
      return rules.policy().getRequiredCheck().isEmpty();
    }
    if (!rules.isTrusted()) {
      printRow("Check", "not run, because these rules are not trusted. Run: countersign trust");
      return false;
    }
    var frontend = new TextFrontend(cliContext);
    frontend.startReadingInput(_ -> {});
    CheckDiagnosis diagnosis =
        CheckDiagnosis.runCheck(
            app.createSessionService(workspace), frontend, frontend, new CancellationToken());
    printRow(
        "Check",
        diagnosis.passed()
            ? "passed in the sandbox"
            : "failed in the sandbox: " + diagnosis.summary());
    if (!diagnosis.missingSettings().isEmpty()) {
      cliContext.printLine(
          "Add this to "
              + RuleFiles.CONSTRAINTS
              + ", then run: countersign trust\n\n"
              + diagnosis.renderYaml());
    }
    return diagnosis.passed();
  }

  private void printRow(String subject, String text) {
    cliContext.printLine("%-10s %s".formatted(subject, text));
  }
}
