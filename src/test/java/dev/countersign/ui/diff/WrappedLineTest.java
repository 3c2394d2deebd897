package dev.countersign.ui.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class WrappedLineTest {
  private static final List<String> FRAGMENTS =
      List.of(" ", "    ", "word", "call(", "x".repeat(70), "漢字", "😀", ", ");

  @Test
  void segmentsFitTheirRowAndCoverEveryCharacter() {
    var random = new Random(1);
    for (int iteration = 0; iteration < 500; iteration++) {
      var text = new StringBuilder();
      random
          .ints(random.nextInt(40), 0, FRAGMENTS.size())
          .mapToObj(FRAGMENTS::get)
          .forEach(text::append);
      int columnCount = random.nextInt(20, 90);
      var line = new WrappedLine(text.toString(), columnCount - 10, columnCount, true);
      var joined = new StringBuilder();
      for (int index = 0; index < line.getSegmentCount(); index++) {
        String segment = text.substring(line.getStart(index), line.getEnd(index));
        assertThat(
                line.getIndent(index)
                    + segment.codePoints().map(point -> point > '~' ? 2 : 1).sum())
            .isLessThanOrEqualTo(index == 0 ? columnCount - 10 : columnCount);
        assertThat(segment.codePoints())
            .allMatch(point -> Character.getType(point) != Character.SURROGATE);
        joined.append(segment);
      }
      assertThat(joined).hasToString(text.toString());
    }
  }
}
