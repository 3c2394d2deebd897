package dev.countersign.secrets;

import static dev.countersign.testing.FakeModel.callReadFile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColoredSecretTest {
  private static final String PASSWORD = "q7Vz91LkP3xw8R";

  /** The formats of structlog, jq, tput and grep. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "\033[36mpassword\033[0m=\033[35m%s\033[0m\n",
        "\033[34;1m\"password\"\033[0m\033[1;39m: \033[0m\033[0;32m\"%s\"\033[0m\n",
        "\033[1mpassword\033(B\033[m=%s\n",
        "db.\033[01;31m\033[Kpassword\033[m\033[K=%s"
      })
  void masksOnlyTheValueAndRestoresIt(String template) {
    var redactor = new SecretRedactor();
    String text = template.formatted(PASSWORD);

    String masked = redactor.redactText(text);

    assertThat(masked.replaceFirst("\\[masked-secret:\\w{10}]", "%s")).isEqualTo(template);
    assertThat(redactor.redactText(masked)).isEqualTo(masked);
    assertThat(redactor.restorePlaceholders(masked, text)).isEqualTo(text);
  }

  @Test
  void masksAKnownValueThatAColorSplits() {
    var redactor = new SecretRedactor();
    redactor.addValue(PASSWORD);

    assertThat(redactor.redactText("a q7V\033[31mz91\033[0mLkP3xw8R b"))
        .matches("a \\[masked-secret:\\w{10}] b");
  }

  @Test
  void aColoredLogFileIsMaskedForTheModel() throws Exception {
    try (var environment = new TestEnvironment()) {
      TaskRunRecorder run =
          environment
              .initRepository(
                  "", "server.log", "\033[36mpassword\033[0m=\033[35m" + PASSWORD + "\033[0m\n")
              .runTask(TaskRunRecorder.DENY_ALL, callReadFile("server.log"));

      assertThat(run.getModelInput()).doesNotContain(PASSWORD);
      assertThat(run.getToolResults().getFirst()).contains(SecretRedactor.MARKER);
    }
  }
}
