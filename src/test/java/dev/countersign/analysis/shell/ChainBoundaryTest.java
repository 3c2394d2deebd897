package dev.countersign.analysis.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ChainBoundaryTest {
  private static List<String> listRemainders(String line) {
    return ChainBoundary.listBoundaries(line).stream()
        .map(boundary -> boundary.operator() + line.substring(boundary.nextStart()))
        .toList();
  }

  @Test
  void findsOnlyTopLevelOperators() {
    assertThat(listRemainders("a ';' | b && (c; d) ||\n e # f; g\nh;"))
        .containsExactly("&&(c; d) ||\n e # f; g\nh;", "||e # f; g\nh;", ";h;");
  }

  @Test
  void keepsAHereDocumentWithItsCommand() {
    assertThat(listRemainders("a <<END && b\nx; y\nEND\nc")).containsExactly(";c");
  }

  @Test
  void stopsAtABackgroundJobOrASyntaxError() {
    assertThat(listRemainders("a; b && c & d; e")).containsExactly(";b && c & d; e");
    assertThat(listRemainders("a; b; )")).isEmpty();
  }
}
