package dev.countersign.analysis.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.analysis.shell.ParsedScript.SyntaxError;
import dev.countersign.analysis.shell.ShellWord.Certainty;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParsedScriptTest {
  private final Path directory;

  ParsedScriptTest(@TempDir Path directory) {
    this.directory = directory;
  }

  @Test
  void hereDocumentEndsOnlyAtItsExactDelimiter() throws IOException {
    ParsedScript script =
        analyzeScript(
            "cat <<'EOF' > a.py\n    EOF = 'end'\nEOF_MARK = 1\nEOF \n\tEOF\nrm a\nEOF\nls");
    assertThat(getCommands(script)).containsExactly("cat", "ls");
    assertThat(script.unreadableReason()).isEmpty();
  }

  @Test
  void hereDocumentsOfOneLineAreReadInOrder() throws IOException {
    assertThat(getCommands(analyzeScript("a <<A | b <<'B' && c\nB\n$(d)\nA\n$(e)\nB\nf")))
        .containsExactly("d", "a", "b", "c", "f");
  }

  @Test
  void continuationLineFormsOrHidesAnUnquotedDelimiter() throws IOException {
    assertThat(getCommands(analyzeScript("cat <<EOF\nEO\\\nF\nls"))).containsExactly("cat", "ls");
    assertThat(getCommands(analyzeScript("cat <<EOF\na\\\nEOF\nls"))).containsExactly("cat");
    assertThat(getCommands(analyzeScript("cat <<'EOF'\na\\\nEOF\nls")))
        .containsExactly("cat", "ls");
  }

  @Test
  void delimiterLengthAndDocumentCountAreUnlimited() throws IOException {
    for (int length = 1000; length < 1030; length++) {
      ParsedScript script = analyzeScript("cat <<%1$s\nx\n%1$s\nls".formatted("E".repeat(length)));
      assertThat(getCommands(script)).containsExactly("cat", "ls");
    }
    ParsedScript script = analyzeScript("cat <<'EOF'\ncout << total << endl;\nEOF\n".repeat(300));
    assertThat(getCommands(script)).hasSize(300).containsOnly("cat");
    assertThat(script.unreadableReason()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {" <<E", " <<'END'", " <<E\n"})
  void commandBeforeManyUnterminatedHereDocumentsIsReported(String operator) throws IOException {
    assertThat(getCommands(analyzeScript("npm publish\ncat" + operator.repeat(140))))
        .contains("npm publish");
  }

  @Test
  void quotedCatOfAHereDocumentIsAKnownWord() throws IOException {
    ParsedScript script =
        analyzeScript("git commit -m \"$(cat <<'EOF'\nIt's 1) $x *\n\nBody\n\nEOF\n)\"");
    assertThat(script.invocations().getLast().words())
        .endsWith(ShellWord.of("It's 1) $x *\n\nBody"));
    assertThat(List.of(script.uncertain(), script.opaque(), script.simple())).containsOnly(false);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ls $(cat <<'E'\na b\nE\n)",
        "ls \"$(cat <<E\n$x\nE\n)\"",
        "ls \"$(cat a <<'E'\na\nE\n)\"",
        "ls \"$(cat 3<<'E'\na\nE\n)\"",
        "ls \"$(cat <<'E' | rev\na\nE\n)\"",
        "cat() { :; }; ls \"$(cat <<'E'\na\nE\n)\"",
        "PATH=.; ls \"$(cat <<'E'\na\nE\n)\""
      })
  void otherSubstitutionsAreNotKnown(String source) throws IOException {
    assertThat(analyzeScript(source).invocations().getLast().words().getLast().certainty())
        .isNotEqualTo(Certainty.KNOWN);
  }

  @Test
  void syntaxErrorReportsWhetherEarlierLinesRun() throws IOException {
    assertThat(analyzeScript("# comment\nls; fi").syntaxError())
        .contains(new SyntaxError("syntax error at line 2: unexpected token 'fi'", false));
    assertThat(analyzeScript("ls\necho 'a").syntaxError())
        .contains(
            new SyntaxError(
                "syntax error at line 2: unexpected end of input, expected a closing '", true));
  }

  @Test
  void commandsAroundASyntaxErrorAreStillReported() throws IOException {
    ParsedScript script = analyzeScript("a\nb; if c; then ) d\ne");
    assertThat(getCommands(script)).containsExactly("a", "b", "c", "d", "e");
    assertThat(script.unreadableReason()).isPresent();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "shopt -s extglob\nls !(a)",
        "a=(;)\nls",
        "echo `fi`",
        "cat <<E\n$(fi)\nE",
        "cat <<$(a)\nb\n$(a)",
        "echo $(cat <<E)\na\nE",
        "echo $(cat <<E\nE ls)",
        "echo \"${x:-'$(ls)'}\"",
        "echo $(time { ls; })",
        "case a in a) for x\nin a; do ls; done;; esac",
        "echo $(cat <<E\nE\nuniq a; b)",
        "echo $((ls $(case a in (a) ;; esac)))",
        "echo $((ls #(\n)))",
        "echo $((ls `: )` `: (`))",
        "echo &>/dev/null touch a",
        "ls |&\ntime ls",
        "echo ${ ls; }"
      })
  void ambiguousScriptIsUnreadableAndNotASyntaxError(String source) throws IOException {
    ParsedScript script = analyzeScript(source);
    assertThat(script.unreadableReason()).isPresent();
    assertThat(script.syntaxError()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "( ",
        "{ ",
        "$(",
        "\"$(",
        "<(",
        "${x:-",
        "$((",
        "[[ $( ",
        "a[$(",
        "a=($(",
        "if ",
        "f() { ",
        "case a in a) ",
        "coproc $(",
        " $(cat <<EOF ",
        "cat <<E\n$("
      })
  void deepNestingExceedsTheAnalysisLimit(String openingToken) {
    assertThatThrownBy(() -> analyzeScript(openingToken.repeat(5_000)))
        .isInstanceOf(InvalidProposalException.class)
        .hasMessageContaining("exceeds the analysis limit");
  }

  @Test
  void nestingUpToTheLimitIsAnalyzed() throws IOException {
    int depth = ParseContext.MAX_DEPTH;
    ParsedScript script = analyzeScript("echo \"$(".repeat(depth) + "ls" + ")\"".repeat(depth));
    assertThat(getCommands(script)).hasSize(depth + 1).startsWith("ls");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a && ", "a | ", "a; ", "! ", "time "})
  void longChainDoesNotCountAsNesting(String link) throws IOException {
    assertThat(getCommands(analyzeScript(link.repeat(5_000) + "ls"))).endsWith("ls");
  }

  @ParameterizedTest
  @ValueSource(strings = {"*", "*?", "[a]*"})
  void longestGlobDoesNotOverflowTheStack(String unit) throws IOException {
    Files.createFile(directory.resolve("a".repeat(200)));
    assertThat(analyzeScript("ls " + unit.repeat(4_096 / unit.length())).hasGlobs()).isTrue();
  }

  private ParsedScript analyzeScript(String source) throws IOException {
    WorkspaceView view = WorkspaceView.ofRealFileSystem(new Workspace(directory, directory));
    return ParsedScript.parseCommandLine(source, directory, directory, view, new ParseBudget());
  }

  private static List<String> getCommands(ParsedScript script) {
    return script.invocations().stream()
        .map(command ->
            command.words().stream().map(ShellWord::text).collect(Collectors.joining(" ")))
        .toList();
  }
}
