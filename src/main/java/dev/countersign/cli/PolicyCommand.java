package dev.countersign.cli;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import dev.countersign.action.TextSanitizer;
import dev.countersign.action.Verdict;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.rules.ClaudeSettingsImporter;
import dev.countersign.app.rules.PolicyReports;
import dev.countersign.app.rules.RulePreview;
import dev.countersign.app.rules.RuleProposal;
import dev.countersign.app.rules.RuleSuggester;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.EffectivePolicy;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.ProgressListener;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "policy",
    description =
        "Shows the rules, and tries them against the workspace's past and its directories.",
    footer = "%nExample: countersign policy show")
final class PolicyCommand {
  private final CliContext cliContext;

  PolicyCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Command(
      description =
          "Decides the workspace's history again, and lists what would change. The rules need not be trusted.",
      footer = "%nExample: countersign policy replay draft.yaml")
  int replay(
      @Mixin WorkspaceOption workspaceOption,
      @Parameters(
              arity = "0..1",
              paramLabel = "FILE",
              description = "A draft to try in place of constraints.yaml.")
          @Nullable Path draft,
      @Option(names = "--json", description = "Print one JSON object for each difference.")
          boolean json)
      throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
      PolicySnapshot rules = workspaceService.loadPolicy();
      if (draft != null) {
        String text =
            RuleFiles.readText(draft, draft.toString())
                .orElseThrow(() -> new UsageException(draft + " does not exist."));
        rules = workspaceService.loadPolicy(rules.files().withFile(RuleFiles.CONSTRAINTS, text));
      }
      PolicyReports.ReplayResult replay =
          app.createPolicyReports(workspaceService, rules).replayDecisions(ProgressListener.NONE);
      for (PolicyReports.DecisionDifference difference : replay.differences()) {
        if (json) {
          cliContext.out().println(Json.toTree(difference));
        } else {
          cliContext.printLine(
              "#%d  %s  %s (%s) -> %s (%s)%n    %s"
                  .formatted(
                      difference.seq(),
                      LocalDate.ofInstant(Instant.parse(difference.at()), ZoneId.systemDefault()),
                      EnumNames.of(difference.was()),
                      difference.wasRule(),
                      EnumNames.of(difference.now()),
                      difference.nowRule(),
                      TextSanitizer.sanitizeLine(difference.explanation())));
        }
      }
      (json ? cliContext.err() : cliContext.out())
          .println(
              replay.differences().size()
                  + " of "
                  + replay.decisions()
                  + " past decisions would change.");
      return 0;
    }
  }

  @Command(
      description =
          "Prints the rules as YES, ASK and NEVER, and the zones, each entry with its source.",
      footer = "%nExample: countersign policy show")
  int show(@Mixin WorkspaceOption workspaceOption) throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      PolicySnapshot rules = workspaceOption.openWorkspace(app).loadPolicy();
      if (!rules.isTrusted()) {
        cliContext.printWarning(
            "These rules are not trusted. Until they are, an agent can only read.");
      }
      var effective = new EffectivePolicy(rules.files());
      printSection("YES", effective.listVerdictEntries(Verdict.ALLOW));
      printSection("ASK", effective.listVerdictEntries(Verdict.ASK));
      printSection("NEVER", effective.listVerdictEntries(Verdict.DENY));
      for (EffectivePolicy.Zone zone : EffectivePolicy.Zone.values()) {
        printSection("Zone: " + EnumNames.of(zone), effective.listZoneEntries(zone));
      }
      printSection("Settings", effective.listSettingEntries());
      return 0;
    }
  }

  private void printSection(String title, List<EffectivePolicy.Entry> entries) {
    if (!entries.isEmpty()) {
      cliContext.printLine(title);
      entries.forEach(entry ->
          cliContext.printLine(
              TextSanitizer.sanitizeLine(
                  "  %-50s  %s"
                      .formatted((entry.text() + " " + entry.value()).strip(), entry.source()))));
    }
  }

  @Command(
      description = "Lists the top-level directories that no scope entry covers.",
      footer = "%nExample: countersign policy coverage")
  int coverage(@Mixin WorkspaceOption workspaceOption) throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
      List<String> uncovered =
          app.createPolicyReports(workspaceService, workspaceService.loadPolicy())
              .listUncoveredDirectories();
      uncovered.forEach(name -> cliContext.printLine(TextSanitizer.sanitizeLine(name)));
      if (uncovered.isEmpty()) {
        cliContext.printWarning("A scope entry covers every top-level directory.");
      }
      return 0;
    }
  }

  @Command(
      description =
          "Proposes rules from repeated answers, each with the past decisions that it would change. Writes nothing.",
      footer = "%nExample: countersign policy suggest")
  int suggest(@Mixin WorkspaceOption workspaceOption) throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      Map<RuleProposal, List<String>> comments = new LinkedHashMap<>();
      for (RuleSuggester.Suggestion suggestion :
          new RuleSuggester(createReports(app, workspaceOption)).suggestRules()) {
        comments.put(
            suggestion.proposal(),
            Stream.concat(
                    Stream.of(
                        (suggestion.proposal().verdict() == Verdict.ALLOW ? "Allowed " : "Denied ")
                            + suggestion.answerCount()
                            + " times."),
                    formatPreview(suggestion.differences()))
                .toList());
      }
      if (comments.isEmpty()) {
        cliContext.printWarning(
            "No request has had the same answer twice that a new rule would decide.");
      }
      cliContext
          .out()
          .print(
              RuleProposal.formatRuleFile(
                  List.copyOf(comments.keySet()),
                  proposal -> comments.getOrDefault(proposal, List.of())));
      cliContext.out().flush();
      return 0;
    }
  }

  @Command(
      name = "import",
      description =
          "Prints the rules equivalent to a Claude Code settings file, and lists each entry that it cannot express. Writes nothing.",
      footer = "%nExample: countersign policy import .claude/settings.json")
  int importSettings(
      @Mixin WorkspaceOption workspaceOption,
      @Parameters(paramLabel = "FILE", description = "A settings.json of Claude Code.") Path file)
      throws IOException {
    ClaudeSettingsImporter.ImportResult result = ClaudeSettingsImporter.importFile(file);
    try (Countersign app = cliContext.openApplication()) {
      List<PolicyReports.DecisionDifference> differences =
          new RulePreview(createReports(app, workspaceOption))
              .listDifferences(result.listProposals());
      cliContext
          .out()
          .print(
              RuleProposal.formatRuleFile(
                  result.listProposals(),
                  proposal -> List.of("From " + result.sources().get(proposal))));
      Stream.concat(
              result.skipped().stream().map(entry -> "Not imported: " + entry),
              formatPreview(differences))
          .map(RuleProposal::formatComment)
          .forEach(cliContext.out()::print);
      cliContext.out().flush();
      return 0;
    }
  }

  private static PolicyReports createReports(Countersign app, WorkspaceOption workspaceOption)
      throws IOException {
    WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
    return app.createPolicyReports(workspaceService, workspaceService.loadPolicy());
  }

  private static Stream<String> formatPreview(List<PolicyReports.DecisionDifference> differences) {
    return Stream.concat(
        Stream.of("Past decisions that would change: " + differences.size()),
        differences.stream()
            .map(difference ->
                "  #%d  %s -> %s  %s"
                    .formatted(
                        difference.seq(),
                        EnumNames.of(difference.was()),
                        EnumNames.of(difference.now()),
                        difference.explanation())));
  }
}
