package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.merge.MergeAlgorithm;
import org.eclipse.jgit.merge.MergeChunk;
import org.eclipse.jgit.merge.MergeResult;

/** A line-based three-way merge. Its strings are {@link ByteStrings}. */
public record ThreeWayMerge(List<MergeRegion> regions) {
  /** A range of lines. Unless it is conflicting, all three strings are the merged lines. */
  public record MergeRegion(boolean conflicting, String base, String ours, String theirs) {}

  /** Returns empty if any input is binary. */
  public static Optional<ThreeWayMerge> of(byte[] base, byte[] ours, byte[] theirs) {
    if (Stream.of(base, ours, theirs).anyMatch(LineDiff::isBinary)) {
      return Optional.empty();
    }
    MergeResult<RawText> result =
        new MergeAlgorithm()
            .merge(
                RawTextComparator.DEFAULT,
                new RawText(base),
                new RawText(ours),
                new RawText(theirs));
    List<MergeRegion> regions = new ArrayList<>();
    String ourLines = "";
    String baseLines = "";
    for (MergeChunk chunk : result) {
      String lines =
          LineDiff.extractLines(
              result.getSequences().get(chunk.getSequenceIndex()),
              chunk.getBegin(),
              chunk.getEnd());
      switch (chunk.getConflictState()) {
        case NO_CONFLICT -> regions.add(new MergeRegion(false, lines, lines, lines));
        case FIRST_CONFLICTING_RANGE -> ourLines = lines;
        case BASE_CONFLICTING_RANGE -> baseLines = lines;
        case NEXT_CONFLICTING_RANGE ->
            regions.add(new MergeRegion(true, baseLines, ourLines, lines));
      }
    }
    return Optional.of(new ThreeWayMerge(regions));
  }

  /** Returns the merged content, or empty if there is a conflict. */
  public Optional<byte[]> getCleanResult() {
    return regions.stream().anyMatch(MergeRegion::conflicting)
        ? Optional.empty()
        : Optional.of(resolveConflicts(Set.of(), Set.of()));
  }

  /**
   * {@code ours} and {@code theirs} contain the zero-based conflict indexes in which that side is
   * retained.
   */
  public byte[] resolveConflicts(Set<Integer> ours, Set<Integer> theirs) {
    var merged = new StringBuilder();
    int conflictIndex = 0;
    for (MergeRegion region : regions) {
      LineDiff.appendLines(
          merged, !region.conflicting() || ours.contains(conflictIndex) ? region.ours() : "");
      if (region.conflicting() && theirs.contains(conflictIndex++)) {
        LineDiff.appendLines(merged, region.theirs());
      }
    }
    return merged.toString().getBytes(ISO_8859_1);
  }
}
