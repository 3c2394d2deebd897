package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class McpConfigParserTest {
  private static List<McpServerConfig> parseYaml(String text) {
    return McpConfigParser.parseYaml(YamlValue.parse("constraints.yaml", text));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          t: {command: node server.js}     | must list a program
          t: {command: [a], url: b}        | needs either command
          t: {url: b, env: {A: c}}         | needs either command
          a__b: {command: [a]}             | must be named
          """)
  void rejectsAnInvalidEntry(String text, String expectedMessage) {
    assertThatThrownBy(() -> parseYaml(text)).hasMessageContaining(expectedMessage);
  }

  @Test
  void expandsVariablesOnceAndNamesAMissingOne() {
    McpServerConfig server = parseYaml("t: {command: ['${A}', '${B:-x}']}").getFirst();
    assertThat(server.expandVariables(Map.of("A", "$1${B}")).command())
        .containsExactly("$1${B}", "x");
    assertThatThrownBy(() -> server.expandVariables(Map.of()))
        .hasMessage("the variable A is not set");
  }

  @Test
  void reportsInvalidJsonWithoutQuotingIt() {
    List<String> errors = new ArrayList<>();
    assertThat(McpConfigParser.parseJson("{\n\"a\": token}", errors::add)).isEmpty();
    assertThat(errors).containsExactly(".mcp.json is not valid JSON: line=2");
  }
}
