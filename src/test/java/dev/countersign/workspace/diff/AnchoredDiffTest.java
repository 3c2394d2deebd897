package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.junit.jupiter.api.Test;

class AnchoredDiffTest {
  @Test
  void editsOfALongFileAreCorrectAndNearlyMinimal() {
    var random = new Random(8);
    for (int round = 0; round < 20; round++) {
      List<String> before =
          IntStream.range(0, 5_000)
              .mapToObj(line -> random.nextInt(4) == 0 ? "}\n" : "line " + line + "\n")
              .toList();
      List<String> after = new ArrayList<>(before);
      int steps = 1 + random.nextInt(600);
      for (int step = 0; step < steps; step++) {
        String moved = after.remove(random.nextInt(after.size()));
        after.add(
            random.nextInt(after.size()),
            random.nextBoolean() ? moved : random.nextBoolean() ? "}\n" : before.get(step));
      }
      EditList edits =
          new AnchoredDiff().diff(RawTextComparator.DEFAULT, toRawText(before), toRawText(after));
      List<String> rebuilt = new ArrayList<>(before);
      for (Edit edit : edits.reversed()) {
        rebuilt.subList(edit.getBeginA(), edit.getEndA()).clear();
        rebuilt.addAll(edit.getBeginA(), after.subList(edit.getBeginB(), edit.getEndB()));
      }
      assertThat(rebuilt).isEqualTo(after);
      assertThat(edits.stream().mapToInt(Edit::getLengthA).sum())
          .isLessThanOrEqualTo(steps + steps / 10);
    }
  }

  private static RawText toRawText(List<String> lines) {
    return new RawText(String.join("", lines).getBytes(UTF_8));
  }
}
