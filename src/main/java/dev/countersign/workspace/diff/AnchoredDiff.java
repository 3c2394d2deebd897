package dev.countersign.workspace.diff;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.HashedSequence;
import org.eclipse.jgit.diff.HashedSequenceComparator;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.LowLevelDiffAlgorithm;
import org.eclipse.jgit.diff.Sequence;
import org.jspecify.annotations.Nullable;

/**
 * Applies JGit's histogram diff, which is slow for thousands of hunks, to short regions. A long
 * file is first split at the lines that are unique in both versions.
 */
final class AnchoredDiff extends LowLevelDiffAlgorithm {
  private static final int LONG_FILE_LINES = 2_000;
  private static final int NOT_UNIQUE = -1;
  private static final int UNSEEN = -2;

  private final HistogramDiff histogram = new HistogramDiff();

  /** A line's index in each version, and its predecessor in the longest increasing subsequence. */
  private static final class Anchor {
    int before = UNSEEN;
    int after = UNSEEN;
    @Nullable Anchor previous;
  }

  @Override
  public <S extends Sequence> void diffNonCommon(
      EditList edits,
      HashedSequenceComparator<S> lines,
      HashedSequence<S> a,
      HashedSequence<S> b,
      Edit region) {
    List<Edit> gaps = new ArrayList<>();
    int endA = region.getEndA();
    int endB = region.getEndB();
    for (Anchor anchor =
            region.getLengthA() < LONG_FILE_LINES ? null : findLastAnchor(lines, a, b, region);
        anchor != null;
        anchor = anchor.previous) {
      gaps.add(new Edit(anchor.before + 1, endA, anchor.after + 1, endB));
      endA = anchor.before;
      endB = anchor.after;
    }
    gaps.add(new Edit(region.getBeginA(), endA, region.getBeginB(), endB));
    for (Edit gap : gaps.reversed()) {
      Edit core = lines.reduceCommonStartEnd(a, b, gap);
      switch (core.getType()) {
        case REPLACE -> histogram.diffNonCommon(edits, lines, a, b, core);
        case INSERT, DELETE -> edits.add(core);
        case EMPTY -> {}
      }
    }
  }

  /** Returns the last anchor of the longest common subsequence of unique lines. */
  private static <S extends Sequence> @Nullable Anchor findLastAnchor(
      HashedSequenceComparator<S> lines, HashedSequence<S> a, HashedSequence<S> b, Edit region) {
    Map<Integer, Anchor> byHash = LinkedHashMap.newLinkedHashMap(region.getLengthA());
    for (int line = region.getBeginA(); line < region.getEndA(); line++) {
      Anchor anchor = byHash.computeIfAbsent(lines.hash(a, line), _ -> new Anchor());
      anchor.before = anchor.before == UNSEEN ? line : NOT_UNIQUE;
    }
    for (int line = region.getBeginB(); line < region.getEndB(); line++) {
      Anchor anchor = byHash.get(lines.hash(b, line));
      if (anchor != null) {
        anchor.after = anchor.after == UNSEEN ? line : NOT_UNIQUE;
      }
    }
    // For each length, the subsequence with the smallest last index.
    List<Anchor> chains = new ArrayList<>();
    Comparator<Anchor> order = Comparator.comparingInt(anchor -> anchor.after);
    for (Anchor anchor : byHash.values()) {
      if (anchor.before >= 0
          && anchor.after >= 0
          && lines.equals(a, anchor.before, b, anchor.after)) {
        int length =
            chains.isEmpty() || chains.getLast().after < anchor.after
                ? chains.size()
                : -Collections.binarySearch(chains, anchor, order) - 1;
        anchor.previous = length == 0 ? null : chains.get(length - 1);
        if (length == chains.size()) {
          chains.add(anchor);
        } else {
          chains.set(length, anchor);
        }
      }
    }
    return chains.isEmpty() ? null : chains.getLast();
  }
}
