package dev.countersign.cli;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Decision;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Grant;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.action.ShellQuoting;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.ErrorMessages;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.PolicyDryRun;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "check",
    description = "Says what the rules would decide, and runs nothing.",
    footer = "%nExample: countersign check -- git push")
final class CheckCommand implements Callable<Integer> {
  private final CliContext cliContext;

  /** Accumulates the assumed grants. */
  private @Nullable PolicyDryRun currentDryRun;

  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  @Option(
      names = "--json",
      description = "Decide each tool call on standard input, one JSON object a line.")
  private boolean json;

  @Option(
      names = "--assume-grants",
      description =
          "With --json, decide each line as if the grants offered for earlier lines were accepted.")
  private boolean assumeGrants;

  @Option(names = "--unconfined", description = "Decide as if there were no sandbox.")
  private boolean unconfined;

  @Option(names = "--agent", paramLabel = "NAME", description = "Decide for this model or agent.")
  private String agent = "";

  @Parameters(
      paramLabel = "COMMAND",
      description = "A command line in quotes, or a command's words.")
  private List<String> commandArguments = new ArrayList<>();

  CheckCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    if (!json && commandArguments.isEmpty()) {
      throw new UsageException("Give a command after --, or use --json.");
    }
    if (assumeGrants && !json) {
      throw new UsageException("--assume-grants requires --json.");
    }
    try (Countersign app = cliContext.openApplication()) {
      PolicyDryRun dryRun = workspaceOption.openWorkspace(app).createDryRun(!unconfined, agent);
      if (commandArguments.isEmpty()) {
        for (String line = cliContext.in().readLine();
            line != null;
            line = cliContext.in().readLine()) {
          cliContext.out().println(decideJsonLine(dryRun, line));
        }
        return 0;
      }
      // Multiple arguments were already split by the user's shell, so each is quoted.
      String command =
          commandArguments.size() == 1
              ? commandArguments.getFirst()
              : commandArguments.stream().map(ShellQuoting::quoteWord).collect(joining(" "));
      ObjectNode arguments = Json.createObject().put("command", command);
      if (json) {
        cliContext
            .out()
            .println(
                decideJsonLine(
                    dryRun,
                    Json.createObject()
                        .put("tool", "run_command")
                        .set("arguments", arguments)
                        .toString()));
      } else {
        printDecision(dryRun, arguments);
      }
      return 0;
    }
  }

  private ObjectNode decideJsonLine(PolicyDryRun initialDryRun, String line) {
    PolicyDryRun dryRun = Objects.requireNonNullElse(currentDryRun, initialDryRun);
    try {
      JsonNode call = Json.MAPPER.readTree(line.replaceFirst("^\uFEFF", ""));
      Decision decision =
          dryRun.decideToolCall(call.path("tool").asString(""), call.path("arguments"));
      if (assumeGrants) {
        currentDryRun = dryRun.assumeOfferedGrants(decision);
      }
      return Json.createObject()
          .put("decision", EnumNames.of(decision.computeVerdict()))
          .put("rule", decision.findRuleId())
          .put("why", decision.formatExplanation())
          .set(
              "effects",
              Json.MAPPER
                  .createArrayNode()
                  .addAll(decision.listEffects().stream().map(Json::toTree).toList()));
    } catch (IOException | RuntimeException e) {
      String error =
          e instanceof JacksonException parseFailure
              ? "Not JSON: " + parseFailure.getOriginalMessage()
              : e instanceof InvalidProposalException invalid
                  ? invalid.getMessage()
                  : ErrorMessages.describeFailure(e);
      return Json.createObject()
          .put("decision", "deny")
          .put("rule", "invalid")
          .put("error", error)
          .set("effects", Json.MAPPER.createArrayNode());
    }
  }

  private void printDecision(PolicyDryRun dryRun, JsonNode arguments) throws IOException {
    try {
      Decision decision = dryRun.decideToolCall("run_command", arguments);
      cliContext.printLine(
          EnumNames.of(decision.computeVerdict()) + "  (" + decision.findRuleId() + ")");
      for (EffectDecision effectDecision : decision.effectDecisions()) {
        cliContext.printLine(
            "  %-5s  %s"
                .formatted(
                    EnumNames.of(effectDecision.verdict()),
                    TextSanitizer.sanitizeLine(effectDecision.effect().describe())));
        cliContext.printLine(
            "         " + effectDecision.rule() + ": " + effectDecision.explanation());
      }
      if (decision.computeVerdict() == Verdict.ASK && !decision.listOfferedGrants().isEmpty()) {
        cliContext.printLine(
            "Allow for workspace would store: "
                + decision.listOfferedGrants().stream()
                    .map(Grant::describe)
                    .collect(joining("; ")));
      }
    } catch (InvalidProposalException e) {
      cliContext.printLine("deny  (invalid)\n  " + e.getMessage());
    }
  }
}
