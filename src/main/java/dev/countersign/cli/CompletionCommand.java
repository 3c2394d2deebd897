package dev.countersign.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Prints the script that completes commands and options in bash and zsh.",
    footer =
        "%nExample: countersign completion%nLoad it from your shell's start-up file with: source <(countersign completion)")
final class CompletionCommand implements Runnable {
  private final CliContext cliContext;

  CompletionCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public void run() {
    cliContext
        .out()
        .println(
            AutoComplete.bash("countersign", MainCommand.buildCommandLine(cliContext, _ -> true)));
  }
}
