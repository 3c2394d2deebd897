package dev.countersign.cli;

import dev.countersign.app.Countersign;
import dev.countersign.app.rules.RuleFileTemplate;
import dev.countersign.app.workspace.WorkspaceService;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "init",
    description = "Writes a starting constraints.yaml for the build system it finds.",
    footer = "%nExample: countersign init -C shop")
final class InitCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final WorkspaceOption workspaceOption = new WorkspaceOption();

  InitCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      WorkspaceService workspaceService = workspaceOption.openWorkspace(app);
      RuleFileTemplate rules = RuleFileTemplate.detectTemplate(workspaceService);
      cliContext.printLine(
          "Wrote "
              + rules.writeRuleFile(workspaceService)
              + (rules.checkCommand().isEmpty()
                  ? ", with no required check: no build system was found."
                  : " for "
                      + rules.buildSystem()
                      + ", with the required check "
                      + rules.checkCommand()
                      + "."));
      cliContext.printLine("Read it, then run: countersign trust");
      return 0;
    }
  }
}
