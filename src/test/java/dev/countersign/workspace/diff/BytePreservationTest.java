package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Diff operations preserve all unaffected bytes. */
class BytePreservationTest {
  private static byte[] toBytes(String text) {
    return text.getBytes(ISO_8859_1);
  }

  private static byte[] generateText(Random random) {
    String ending = random.nextBoolean() ? "\n" : "\r\n";
    return toBytes(
        random
                .ints(random.nextInt(12), 0, 6)
                .mapToObj(word -> "lin\u00e9 " + word)
                .collect(joining(ending))
            + (random.nextBoolean() ? ending : ""));
  }

  @Test
  void rejectingNoHunkGivesTheNewBytesAndRejectingAllGivesTheOld() {
    var random = new Random(7);
    for (int round = 0; round < 2000; round++) {
      byte[] old = generateText(random);
      byte[] changed = generateText(random);
      var diff = new LineDiff(old, changed);
      assertThat(diff.revertHunks(Set.of())).isEqualTo(changed);
      if (diff.countHunks() > 0) {
        assertThat(
                diff.revertHunks(
                    IntStream.range(0, diff.countHunks()).boxed().collect(Collectors.toSet())))
            .isEqualTo(old);
      }
    }
  }

  @Test
  void rejectingAHunkRevertsOnlyThatHunk() {
    var diff =
        new LineDiff(
            toBytes("\u00ef\u00bb\u00bfa\r\nb\u00e9\r\nc\r\nd"),
            toBytes("\u00ef\u00bb\u00bfA\r\nb\u00e9\r\nc\r\nD"));
    assertThat(diff.revertHunks(Set.of(0)))
        .isEqualTo(toBytes("\u00ef\u00bb\u00bfa\r\nb\u00e9\r\nc\r\nD"));
  }

  @Test
  void lineEditPreservesLineEndingsControlsAndNonUtf8Bytes() {
    byte[] file = toBytes("caf\u00e9\r\n\fpage\r\nold\r\nlast");
    String displayedText = "caf\uFFFD\npage\nold\nlast";
    assertThat(LineEdit.applyEdit(file, displayedText, displayedText.replace("old", "new\nmore")))
        .hasValueSatisfying(edited ->
            assertThat(edited).isEqualTo(toBytes("caf\u00e9\r\n\fpage\r\nnew\r\nmore\r\nlast")));
    assertThat(LineEdit.applyEdit(file, displayedText, "x" + displayedText))
        .as("a line that cannot be written back")
        .isEmpty();
  }

  @Test
  void conflictResolvesToEitherSideOrBoth() {
    ThreeWayMerge merge =
        ThreeWayMerge.of(
                toBytes("a\nb\nc\nd\ne"),
                toBytes("A\nb\nc\nd\nmine"),
                toBytes("a\nb\nC\nd\ntheirs"))
            .orElseThrow();
    assertThat(merge.getCleanResult()).isEmpty();
    assertThat(merge.regions())
        .filteredOn(ThreeWayMerge.MergeRegion::conflicting)
        .containsExactly(new ThreeWayMerge.MergeRegion(true, "e", "mine", "theirs"));
    assertThat(merge.resolveConflicts(Set.of(0), Set.of())).isEqualTo(toBytes("A\nb\nC\nd\nmine"));
    assertThat(merge.resolveConflicts(Set.of(), Set.of(0)))
        .isEqualTo(toBytes("A\nb\nC\nd\ntheirs"));
    assertThat(merge.resolveConflicts(Set.of(0), Set.of(0)))
        .isEqualTo(toBytes("A\nb\nC\nd\nmine\ntheirs"));
  }

  @Test
  void asciiWidthCountsTabsAndIgnoresTheLineEnding() {
    List<DiffRow.SourceLine> lines =
        new LineDiff(new byte[0], "\tab\r\n\tabc\néé\na\rb\n\nlast".getBytes(UTF_8))
            .getLines(false);
    assertThat(lines)
        .map(line -> line.isAsciiWithin(6))
        .containsExactly(true, false, false, false, true, true);
  }
}
