package dev.countersign.analysis.shell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.analysis.shell.CommandNode.CommandList;
import dev.countersign.analysis.shell.CommandNode.SimpleCommand;
import dev.countersign.analysis.shell.RedirectionNode.HereDocument;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares the parser with the installed bash on generated scripts. For a longer search set {@code
 * -Dbash.seed} and {@code -Dbash.scripts}.
 */
class BashDifferentialTest {
  private static final int SCRIPT_COUNT = Integer.getInteger("bash.scripts", 400);

  /** Prints its arguments to the original standard output, from any substitution or pipe. */
  private static final String MARK_FUNCTION =
      "exec 9>&1 >/dev/null; mark() { printf '%s\\0' \"$*\" >&9; }\n";

  private static final List<String> OPERATORS = List.of("<<", "<<-", "<< ", "<<- ");
  private static final List<String> DELIMITERS =
      List.of(
          "EOF", "'EOF'", "\"EOF\"", "\\EOF", "E'O'F", "EOF''", "$'EOF'", "EO\\\nF", "'\tEOF'",
          "''");
  private static final List<String> BODY_LINES =
      List.of(
          "",
          "text",
          " EOF",
          "EOF ",
          "\tEOF",
          "EOF_MARK = 1",
          "EOF;",
          "EOF\r",
          "eof",
          "EO\\",
          "F",
          "\\",
          "\\\\",
          "a\\\\\\",
          "\t\tindented",
          "\t\\",
          "\\$x \\` \\\" \\n",
          "it's \"",
          "# (",
          "a)",
          "5$ é",
          "cat <<EOF");

  private final ScriptGenerator generator = new ScriptGenerator(Long.getLong("bash.seed", 1));
  private final Path directory;

  BashDifferentialTest(@TempDir Path directory) {
    this.directory = directory;
  }

  @Test
  void acceptsAndRejectsTheSameScriptsAsBash() throws Exception {
    List<String> mismatches = new ArrayList<>();
    int acceptedCount = 0;
    int rejectedCount = 0;
    for (int index = 0; index < SCRIPT_COUNT; index++) {
      String source = generator.generateScript();
      var context = new ParseContext(new ParseBudget());
      boolean accepted = new ScriptParser(source, context).parseScript().syntaxError().isEmpty();
      if (context.getAmbiguity().isEmpty()) {
        acceptedCount += accepted ? 1 : 0;
        rejectedCount += accepted ? 0 : 1;
        if (accepted != BashProcess.acceptsSyntax(source)) {
          mismatches.add("accepted=" + accepted + ": " + source);
        }
      }
    }
    assertThat(mismatches).isEmpty();
    assertThat(List.of(acceptedCount, rejectedCount)).allMatch(count -> count > SCRIPT_COUNT / 5);
  }

  @Test
  void reportsEveryCommandThatBashRuns() throws Exception {
    List<String> mismatches = new ArrayList<>();
    int executedCount = 0;
    for (int index = 0; index < SCRIPT_COUNT; index++) {
      String source = generator.generateScript();
      ParsedScript script = analyzeScript(source);
      if (script.unreadableReason().isPresent() && script.syntaxError().isEmpty()) {
        continue;
      }
      boolean runsNothing =
          script.syntaxError().filter(error -> !error.followsCommands()).isPresent();
      String output = BashProcess.runScript(MARK_FUNCTION + source, directory);
      for (String marker : StringUtils.split(output, '\0')) {
        executedCount++;
        if (runsNothing || !reportsMarker(script, marker)) {
          mismatches.add("marker=" + marker + ": " + source);
        }
      }
    }
    assertThat(mismatches).isEmpty();
    assertThat(executedCount).isGreaterThan(SCRIPT_COUNT / 2);
  }

  @Test
  void readsTheSameHereDocumentBodiesAsBash() throws Exception {
    int comparedCount = 0;
    for (int index = 0; index < SCRIPT_COUNT; index++) {
      String source = generateHereDocument();
      var context = new ParseContext(new ParseBudget());
      CommandNode root = new ScriptParser(source, context).parseScript().commands();
      CommandNode first = root instanceof CommandList list ? list.commands().getFirst() : root;
      var document = (HereDocument) ((SimpleCommand) first).redirections().getFirst();
      if (document.body().stream().allMatch(LiteralText.class::isInstance)) {
        comparedCount++;
        String body =
            document.body().stream()
                .map(part -> ((LiteralText) part).text())
                .collect(Collectors.joining());
        // The exit keeps the lines after an early delimiter from running.
        String script = "run() { command cat; exit; }\n" + source.replaceFirst("cat", "run");
        assertThat(body).as(source).isEqualTo(BashProcess.runScript(script, directory));
      }
    }
    assertThat(comparedCount).isGreaterThan(SCRIPT_COUNT / 2);
  }

  @Test
  void computesTheSameLiteralSubstitutionsAsBash() throws Exception {
    int comparedCount = 0;
    for (int index = 0; index < SCRIPT_COUNT; index++) {
      String source = "printf %s \"$(" + generateHereDocument() + ")\"";
      ParsedScript script = analyzeScript(source);
      if (script.unreadableReason().isEmpty() && !script.uncertain()) {
        comparedCount++;
        assertThat(script.invocations().getLast().words().getLast())
            .as(source)
            .isEqualTo(ShellWord.of(BashProcess.runScript(source, directory)));
      }
    }
    assertThat(comparedCount).isGreaterThan(SCRIPT_COUNT / 4);
  }

  private String generateHereDocument() {
    var source = new StringBuilder("cat ");
    source.append(generator.pickElement(OPERATORS)).append(generator.pickElement(DELIMITERS));
    for (int lineIndex = 0; lineIndex < 4; lineIndex++) {
      source.append('\n').append(generator.pickElement(BODY_LINES));
    }
    return source.append("\nEOF\n").toString();
  }

  /** A word that is not known matches any value. */
  private static boolean reportsMarker(ParsedScript script, String marker) {
    return script.invocations().stream()
        .map(CommandInvocation::words)
        .filter(words -> !words.isEmpty())
        .filter(words -> !words.getFirst().isKnown() || words.getFirst().text().equals("mark"))
        .anyMatch(words ->
            !words.stream().allMatch(ShellWord::isKnown)
                || words.stream()
                    .skip(1)
                    .map(ShellWord::text)
                    .collect(Collectors.joining(" "))
                    .equals(marker));
  }

  private ParsedScript analyzeScript(String source) throws IOException {
    return ParsedScript.parseCommandLine(
        source,
        directory,
        directory,
        WorkspaceView.ofRealFileSystem(new Workspace(directory, directory)),
        new ParseBudget());
  }
}
