package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RuleTextEditorTest {
  private static String appendScope(String text) {
    return RuleTextEditor.appendEntry(text, List.of("scope", "allow"), "\"x\"");
  }

  @Test
  void entryIsAddedOnceInEachYamlStyle() {
    Map.of(
            "# c", "# c\nscope:\n  allow:\n    - \"x\"\n",
            "version: 1 # \uD83D\uDE00\n",
                "version: 1 # \uD83D\uDE00\nscope:\n  allow:\n    - \"x\"\n",
            "scope: {deny: [a]}\n", "scope: {allow: [\"x\"], deny: [a]}\n",
            "scope: {allow: [a]}\n", "scope: {allow: [\"x\", a]}\n",
            "scope: # c\nversion: 1\n", "scope: {allow: [\"x\"]} # c\nversion: 1\n",
            "scope:\n  allow: a,b # c\n", "scope:\n  allow: [\"a,b\", \"x\"] # c\n",
            "scope:\n allow:\n - a # c\n# d\nversion: 1\n",
                "scope:\n allow:\n - a # c\n - \"x\"\n# d\nversion: 1\n")
        .forEach((text, expected) -> {
          assertThat(appendScope(text)).isEqualTo(expected);
          assertThat(appendScope(expected)).isEqualTo(expected);
        });
  }

  @Test
  void anchoredListIsRefused() {
    assertThatThrownBy(() -> appendScope("scope:\n  deny: &paths [a]\n  allow: *paths\n"))
        .isInstanceOf(PolicyException.class)
        .hasMessageContaining("anchor");
  }
}
