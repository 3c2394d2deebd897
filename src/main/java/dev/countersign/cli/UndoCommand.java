package dev.countersign.cli;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.publish.UndoPlan;
import dev.countersign.app.workspace.WorkspaceService;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "undo",
    description = "Reverses the last publish, and touches nothing else.",
    footer = "%nExample: countersign undo -C shop")
final class UndoCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  @Option(names = "--yes", description = "Do not ask.")
  private boolean yes;

  UndoCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
      Optional<UndoPlan> plan = UndoPlan.of(workspaceService);
      if (plan.isEmpty()) {
        cliContext.printWarning(
            "There is no publish to undo in " + workspaceService.getRoot() + ".");
        return 1;
      }
      for (UndoPlan.AffectedPath change : plan.get().listAffectedPaths()) {
        cliContext.printLine(
            "  "
                + (change.existedBefore() ? "restore " : "remove  ")
                + TextSanitizer.sanitizeLine(change.path()));
      }
      plan.get()
          .describeRefMoves()
          .forEach(move -> cliContext.printLine("  move    " + TextSanitizer.sanitizeLine(move)));
      if (!yes && !cliContext.requestConfirmation("Undo this publish?")) {
        return 1;
      }
      plan.get().applyUndo();
      cliContext.printLine("Undone.");
      return 0;
    }
  }
}
