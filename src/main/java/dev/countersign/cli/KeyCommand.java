package dev.countersign.cli;

import static java.util.Objects.requireNonNullElse;

import dev.countersign.app.Countersign;
import dev.countersign.app.session.ModelConfig;
import java.io.Console;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "key",
    description =
        "Keeps a server's API key in the system keyring. The key is read from standard input.",
    footer = "%nExample: countersign key --provider anthropic")
final class KeyCommand implements Callable<Integer> {
  private final CliContext cliContext;
  @Mixin private final ServerOptions serverOptions = new ServerOptions();

  @Option(names = "--remove", description = "Take the key out again.")
  private boolean remove;

  KeyCommand(CliContext cliContext) {
    this.cliContext = cliContext;
  }

  @Override
  public Integer call() throws IOException {
    try (Countersign app = cliContext.openApplication()) {
      ModelConfig config =
          serverOptions.createModelConfig(app, "", ModelConfig.DEFAULT_CONTEXT_TOKENS);
      if (remove) {
        app.getModelConfigs().removeKey(config);
      } else {
        Optional<Console> console =
            Optional.ofNullable(System.console()).filter(_ -> cliContext.interactive());
        app.getModelConfigs()
            .storeKey(
                config,
                console.isPresent()
                    ? new String(
                        requireNonNullElse(console.get().readPassword("Key: "), new char[0]))
                    : requireNonNullElse(cliContext.in().readLine(), ""));
      }
      cliContext.printLine(
          "The key for " + config.url() + (remove ? " is removed." : " is in the keyring."));
      return 0;
    }
  }
}
