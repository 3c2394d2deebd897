package dev.countersign.gateway.file;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.FakeModel.callReadFile;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.secrets.SecretRedactor;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.diff.LineDiff;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileToolsTest {
  private static final String NOTEBOOK =
      """
      {"cells": [
       {"source": ["plot(sales)"], "outputs": [
        {"data": {"image/png": "%s", "text/plain": ["<Figure>"]}},
        {"text": [
      %s"last row"]}]},
       {"attachments": {"a.png": {"image/png": "%1$s"}},
        "source": ["margin = 0.42"]}]}
      """
          .formatted("QUJD".repeat(20_000), "\"a row of output\",\n".repeat(3_000));

  private final TestEnvironment fixture = new TestEnvironment();

  FileToolsTest() throws IOException {}

  @AfterEach
  void closeEnvironment() throws IOException {
    fixture.close();
  }

  private Path writeFile(String path, String text, Charset charset) throws IOException {
    return Files.writeString(fixture.writeFile(path, ""), text, charset);
  }

  private List<String> runSteps(FakeModel.ResponseStep... steps) throws Exception {
    return fixture.runTask(ALLOW_ALL, steps).getToolResults();
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-16LE, UTF-16LE, true, Größe der Bestellung",
    "UTF-16BE, UTF-16BE, true, 订单的总金额",
    "GBK, GB18030, false, 订单的总金额，单位是分",
    "Shift_JIS, Shift_JIS, false, 注文の合計金額を表示する",
    "windows-1251, windows-1251, false, Общая сумма заказа в копейках",
    "ISO-8859-1, windows-1252, false, Köln"
  })
  void readsSearchesAndEditsOtherEncodings(
      Charset charset, String expectedName, boolean hasByteOrderMark, String comment)
      throws Exception {
    String text = (hasByteOrderMark ? "\uFEFF" : "") + "// " + comment + "\r\nint total = 1;\r\n";
    Path file = writeFile("a.c", text, charset);
    fixture.initRepository("");
    List<String> results =
        runSteps(
            callReadFile("a.c"),
            callTool("search", "pattern", "^// " + comment + "|total"),
            callEditFile("a.c", comment + "\nint total", comment + "\nlong total"));
    assertThat(results.get(0)).contains(expectedName, "\n// " + comment + "\nint total = 1;\n");
    assertThat(results.get(1)).contains("a.c:1: // " + comment, "a.c:2: int total = 1;");
    assertThat(results.get(2)).contains("+1");
    assertThat(file).hasBinaryContent(text.replace("int", "long").getBytes(charset));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-32LE"})
  void theDiffShowsUtf16AsTextAndRejectsHunksInThatEncoding(Charset charset) throws IOException {
    byte[] before = "\uFEFFa\r\nb\r\nü\r\n".getBytes(charset);
    var diff = new LineDiff(before, "\uFEFFA\r\nb\r\nÜ\r\n".getBytes(charset));
    assertThat(diff.describeInvisibleChange()).isEmpty();
    assertThat(diff.formatPatch()).contains("-ü\n+Ü\n");
    assertThat(diff.revertHunks(Set.of(0))).isEqualTo("\uFEFFa\r\nb\r\nÜ\r\n".getBytes(charset));
    assertThat(new LineDiff(new byte[0], before).countAddedLines()).isEqualTo(3);
  }

  @Test
  void detectsSecretsAndTheRedactionMarkerInUtf16() throws Exception {
    fixture.initRepository("");
    writeFile(".env", "\uFEFFAPI_TOKEN=canary-12345\r\n", UTF_16LE);
    Path file = writeFile("a.ini", "\uFEFFcopy=canary-12345\r\n", UTF_16LE);
    List<String> results =
        runSteps(
            callReadFile("a.ini"),
            callWriteFile("a.ini", "copy=" + SecretRedactor.MARKER + "0123456789]\n"));
    assertThat(results.getFirst()).contains("copy=" + SecretRedactor.MARKER);
    assertThat(results.getLast()).contains("in place of a real value");
    assertThat(file).content(UTF_16LE).contains("canary-12345");
  }

  @Test
  void aSearchReportsWhatItSkipped() throws Exception {
    fixture.initRepository(
        "limits: {max_file_kb: 1}", "rows.csv", "needle\n".repeat(200), "a.bin", "\0needle");
    fixture.writeFile("target/out.txt", "needle");
    fixture.writeFile(".env", "needle");
    Files.createSymbolicLink(fixture.workspaceRoot.resolve("link"), Path.of("rows.csv"));
    List<String> results =
        runSteps(
            callTool("search", "pattern", "needle"),
            callTool("search", "pattern", "needle", "path", "rows.csv"));
    assertThat(results.getFirst())
        .startsWith("No line matches.")
        .contains(
            "max_file_kb; use grep): rows.csv]",
            "(binary): a.bin]",
            "(symbolic links): link]",
            "search it): target]",
            "[skipped 1 (hidden by the rules)]")
        .doesNotContain(".env");
    assertThat(results.getLast()).contains("max_file_kb; use grep): rows.csv]");
  }

  @Test
  void aSearchShowsAMatchDeepInALongLine() throws Exception {
    fixture.initRepository("", "a.js", "x;".repeat(5_000) + "needle()" + "y;".repeat(5_000));
    assertThat(runSteps(callTool("search", "pattern", "needle")).getFirst())
        .contains("x;needle()y;")
        .hasSizeLessThan(400);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", ""})
  void aNotebookIsReadWithoutItsLargeOutputsAndKeepsThem(String lineEnding) throws Exception {
    String notebook = NOTEBOOK.replace("\n", lineEnding);
    fixture.initRepository("", "a.ipynb", notebook);
    List<String> results =
        runSteps(
            callReadFile("a.ipynb"),
            callWriteFile("a.ipynb", "{}"),
            callEditFile("a.ipynb", "0.42", "0.5"));
    assertThat(results.get(0))
        .contains("plot(sales)", "[image/png omitted: 80002", "<Figure>", "margin = 0.42")
        .hasSizeLessThan(600);
    assertThat(results.get(1)).contains("that you have not read");
    assertThat(fixture.readFile("a.ipynb")).isEqualTo(notebook.replace("0.42", "0.5"));
  }

  @Test
  void anOmittedOutputIsReadByItsLineNumbers() throws Exception {
    fixture.initRepository("", "a.ipynb", NOTEBOOK);
    List<String> results =
        runSteps(
            callReadFile("a.ipynb"),
            callTool("read_file", "path", "a.ipynb", "from_line", "3004", "to_line", "3005"));
    assertThat(results.getFirst()).contains("lines 4 to 3005]");
    assertThat(results.getLast()).startsWith("\"a row of output\",\n\"last row\"");
  }
}
