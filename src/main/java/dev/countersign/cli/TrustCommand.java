package dev.countersign.cli;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.error.UsageException;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.store.trust.GrantStore;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "trust",
    description =
        "Trusts the directory and its present rules, or lists and revokes what was allowed.",
    footer = {"%nExample: countersign trust", "Example: countersign trust --grants"})
final class TrustCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  @Option(names = "--yes", description = "Do not ask.")
  private boolean yes;

  @Option(names = "--revoke", description = "Withdraw trust, and with it every grant.")
  private boolean revoke;

  @Option(names = "--grants", description = "List the grants.")
  private boolean listsGrants;

  @Option(names = "--revoke-grant", paramLabel = "NUMBER", description = "Revoke one grant.")
  private @Nullable Long revokedGrantId;

  TrustCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
      if (revoke) {
        workspaceService.revokeTrust();
        cliContext.printLine(workspaceService.getRoot() + " is no longer trusted.");
      } else if (revokedGrantId != null) {
        long grantId = revokedGrantId;
        GrantStore.StoredGrant stored =
            workspaceService.listGrants(Optional.empty()).stream()
                .map(WorkspaceService.GrantStatus::stored)
                .filter(candidate -> candidate.id() == grantId)
                .findFirst()
                .orElseThrow(() ->
                    new UsageException(
                        "This workspace has no grant " + grantId + ". List them with --grants."));
        workspaceService.revokeGrant(stored);
        cliContext.printLine("Revoked: " + stored.grant().describe());
      } else if (listsGrants) {
        printGrants(workspaceService);
      } else {
        return trustWorkspace(workspaceService) ? 0 : 1;
      }
      return 0;
    }
  }

  private void printGrants(WorkspaceService workspaceService) throws IOException {
    List<WorkspaceService.GrantStatus> grants =
        workspaceService.listGrants(Optional.of(workspaceService.loadPolicy()));
    if (grants.isEmpty()) {
      cliContext.printLine("This workspace has no grants.");
    }
    for (WorkspaceService.GrantStatus status : grants) {
      cliContext.printLine(
          "%4d  %s  (used %d times%s)"
              .formatted(
                  status.stored().id(),
                  TextSanitizer.sanitizeLine(status.stored().grant().describe()),
                  status.stored().useCount(),
                  status.overriddenBy().map(rule -> "; overridden by " + rule).orElse("")));
    }
  }

  private boolean trustWorkspace(WorkspaceService workspaceService) throws IOException {
    PolicySnapshot rules = workspaceService.loadPolicy();
    if (!yes) {
      rules
          .formatSummary()
          .forEach(line -> cliContext.printLine("  " + TextSanitizer.sanitizeLine(line)));
      if (rules.isTrusted()) {
        cliContext.printLine(workspaceService.getRoot() + " is already trusted with these rules.");
        return true;
      }
      cliContext.printLine("\n" + workspaceService.diffAgainstTrustedRules(rules));
      if (!cliContext.requestConfirmation(
          "Trust "
              + TextSanitizer.sanitizeLine(workspaceService.getRoot().toString())
              + " with these rules?")) {
        return false;
      }
    }
    workspaceService.trustRules(rules);
    cliContext.printLine(workspaceService.getRoot() + " is trusted.");
    return true;
  }
}
