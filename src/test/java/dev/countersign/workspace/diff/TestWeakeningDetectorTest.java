package dev.countersign.workspace.diff;

import static dev.countersign.testing.FakeModel.callEditFile;
import static dev.countersign.testing.TaskRunRecorder.DENY_ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Card;
import dev.countersign.action.FileChange;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TestWeakeningDetectorTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '~',
      quoteCharacter = '`',
      textBlock =
          """
          ATest.java ~ @Test void a() {}       ~ void a() {}                  ~ Removes a test
          ATest.java ~ assertEquals(1, a);     ~ // assertEquals(1, a);       ~ Removes an assertion
          ATest.java ~ assertEquals(1, a);     ~ assertEquals(2, a);          ~ Changes an assertion
          ATest.java ~ assertEquals(1, a);     ~ assertEquals( 1,a );         ~
          a.test.js.snap ~ 1                   ~ 2                            ~ Changes the expected output of an assertion
          ATest.java ~ void a() {}             ~ @Disabled void a() {}        ~ Disables a test
          a.test.js  ~ x = 1                   ~ it.skip('adds', () => {})    ~ Disables a test
          test_a.py  ~ def test_total(): run() ~ def total(): run()           ~ Removes a test
          A.java     ~ run();                  ~ try { run(); } catch (E e) {} ~ Suppresses errors or warnings
          A.java     ~ @SuppressWarnings run() ~ run()                        ~
          test.sh    ~ make test               ~ make test || true            ~ Suppresses errors or warnings
          notes.md   ~ x                       ~ Never use @Disabled.         ~
          """)
  void flagsRemovedTestsAndSuppressedErrors(String path, String before, String after, String note)
      throws IOException {
    assertThat(
            TestWeakeningDetector.detectWeakening(
                path,
                Files.writeString(directory.resolve("before"), before),
                Files.writeString(directory.resolve("after"), after)))
        .isEqualTo(Stream.ofNullable(note).toList());
  }

  @Test
  void flagsAChangedExpectationOnAContinuationLine() throws IOException {
    Path before =
        Files.writeString(
            directory.resolve("before"), "assertThat(a)\n  .isEqualTo(\n1);\nrun(1);");
    Path after = directory.resolve("after");
    assertThat(
            TestWeakeningDetector.detectWeakening(
                "ATest.java",
                before,
                Files.writeString(after, "assertThat(a)\n  .isEqualTo(\n2);\nrun(1);")))
        .containsExactly("Changes an assertion");
    assertThat(
            TestWeakeningDetector.detectWeakening(
                "ATest.java",
                before,
                Files.writeString(after, "assertThat(a).isEqualTo(1);\nrun(2);")))
        .isEmpty();
  }

  @Test
  void theReviewShowsTheFlag() throws Exception {
    try (var environment = new TestEnvironment()) {
      Card review =
          environment
              .initRepository("", "test_a.py", "def test_a():\n    assert a() == 1\n")
              .runTask(DENY_ALL, callEditFile("test_a.py", "assert a() == 1", "a()"))
              .getPublishCard();
      assertThat(review.files())
          .flatExtracting(FileChange::notes)
          .containsExactly("Removes an assertion");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 10_000})
  void flagsAChangeInALargeFileWhoseFirstLineAlsoChanges(int precedingLineCount)
      throws IOException {
    String text =
        "first\n"
            + "run(1);\n".repeat(precedingLineCount)
            + "assertThat(a)\n  .isEqualTo(1);\n"
            + "run(2);\n".repeat(10_000);
    assertThat(
            TestWeakeningDetector.detectWeakening(
                "ATest.java",
                Files.writeString(directory.resolve("before"), text),
                Files.writeString(
                    directory.resolve("after"),
                    text.replace("first", "second").replace("To(1)", "To(2)"))))
        .containsExactly("Changes an assertion");
  }

  @Test
  void onlyTheChangedLinesOfALargeFileAndTheirContextAreExamined() {
    String lines = "item,12,blue\n".repeat(20_000);
    assertThat(ChangedRegion.of(lines + "old\n" + lines, lines + "newer\n" + lines, 10))
        .isEqualTo(
            new ChangedRegion(
                "item,12,blue\nold\nitem,12,blue\n", "item,12,blue\nnewer\nitem,12,blue\n"));
  }

  @Test
  void examinesADeletedFileThatStartsWithAnEmptyLine() throws IOException {
    assertThat(
            TestWeakeningDetector.detectWeakening(
                "test_a.py",
                Files.writeString(directory.resolve("before"), "\ndef test_a(): run()\n"),
                null))
        .containsExactly("Removes a test");
  }
}
