package dev.countersign.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.CardBuilder;
import java.io.BufferedReader;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextFrontendBisectionTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void bisectionIsOfferedOnlyAfterFailedCheck(boolean checkFailed) throws Exception {
    var output = new StringWriter();
    var writer = new PrintWriter(output, true);
    var frontend =
        new TextFrontend(
            new CliContext(
                new BufferedReader(new StringReader("f\nd\n")),
                writer,
                writer,
                Map.of(),
                false,
                _ -> {}));
    frontend.startReadingInput(_ -> {});
    CardAnswer answer =
        frontend.requestAnswer(
            new CardBuilder(Card.Kind.PUBLISH, "Publish the change", "publish")
                .setNeedsReason(checkFailed)
                .build("1"));
    assertThat(answer).isEqualTo(checkFailed ? CardAnswer.ofBisectionRequest() : CardAnswer.DENY);
    assertThat(output.toString().contains("[f] Find the failing step")).isEqualTo(checkFailed);
  }
}
