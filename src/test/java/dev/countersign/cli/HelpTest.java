package dev.countersign.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.StringWriter;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HelpTest {
  private final StringWriter out = new StringWriter();
  private final CliContext cliContext =
      new CliContext(
          new BufferedReader(Reader.nullReader()),
          new PrintWriter(out, true),
          new PrintWriter(out, true),
          Map.of(),
          false,
          _ -> {});

  private CommandLine buildRootCommand() {
    return MainCommand.buildCommandLine(cliContext, _ -> true);
  }

  static Stream<String> listExamples(CommandLine command) {
    return Stream.of(command.getCommandSpec().usageMessage().footer())
        .flatMap(text -> text.replace("%n", "\n").lines())
        .filter(line -> line.startsWith("Example: "))
        .map(line -> line.substring("Example: ".length()));
  }

  static Stream<CommandLine> listCommandsRecursively(CommandLine command) {
    return Stream.concat(
        Stream.of(command),
        command.getSubcommands().values().stream().flatMap(HelpTest::listCommandsRecursively));
  }

  @Test
  void everyCommandHasAnExampleOfItself() {
    assertThat(listCommandsRecursively(buildRootCommand()))
        .allSatisfy(command ->
            assertThat(listExamples(command))
                .anyMatch(example -> example.startsWith(command.getCommandSpec().qualifiedName())));
  }

  @Test
  void bashCompletesCommandsAndOptions() throws Exception {
    assertThat(MainCommand.executeCommand(cliContext, "completion")).isZero();
    assertThat(listCompletions("countersign ho")).containsExactly("hook");
    assertThat(listCompletions("countersign hook install --ht")).containsExactly("--http");
  }

  private List<String> listCompletions(String line) throws IOException {
    Process bash = new ProcessBuilder("bash", "-s", line).start();
    try (Writer script = bash.outputWriter(UTF_8)) {
      script.write(
          out
              + "COMP_LINE=$1 COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_countersign; printf '%s\\n' ${COMPREPLY[@]}\n");
    }
    return bash.inputReader(UTF_8).readAllLines();
  }
}
