package dev.countersign.app.publish;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitMessageProposerTest {
  private static final List<String> PATHS = List.of("src/Visit.java", "pom.xml");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Can you please fix `Visit.java`? It fails. | Fix Visit.java
          Upgrade Flyway to 11.8.2. | Upgrade Flyway to 11.8.2
          Add a status to visits (scheduled, arrived, done or cancelled) and show it on the owner page | Add a status to visits (scheduled, arrived, done or cancelled)
          Add a status to the visits of every pet in the clinic (scheduled, arrived, done or cancelled) | Add a status to the visits of every pet in the clinic
          The build fails on Java 25. | Update Visit.java, pom.xml
          Go. | Update Visit.java, pom.xml
          '' | Update Visit.java, pom.xml
          """)
  void subjectIsAWholeClauseOfTheRequest(String request, String expected) {
    assertThat(CommitMessageProposer.proposeMessage(request, "Done.", PATHS))
        .isEqualTo(expected + "\n\n- src/Visit.java\n- pom.xml");
  }

  @Test
  void subjectOfAProblemReportComesFromTheSummary() {
    assertThat(
            CommitMessageProposer.proposeMessage(
                "The build fails.", "I've removed the unused import. It compiles now.", PATHS))
        .startsWith("Remove the unused import\n\n");
  }

  @Test
  void bodyIsTheSummaryAsWrappedPlainText() {
    String summary =
        """
        ## Summary

        Added a **status** to `Visit`, which the owner page displays beside the date of each visit.

        - A migration
        - A test

        | a | b |
        |---|---|

        ```java
        int unused;
        ```

        Shall I go on?
        """;
    assertThat(CommitMessageProposer.proposeMessage("Add a status", summary, PATHS))
        .isEqualTo(
            """
            Add a status

            Added a status to Visit, which the owner page displays beside the date
            of each visit.

            - A migration
            - A test\
            """);
  }
}
