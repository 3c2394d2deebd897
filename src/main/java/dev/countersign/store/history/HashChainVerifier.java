package dev.countersign.store.history;

import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HistoryStore.Head;
import java.util.Iterator;
import java.util.Optional;

/** Verifies that no history entry was modified or removed, including at the end. */
public record HashChainVerifier(HistoryStore history) {
  /**
   * The result of verifying the chain.
   *
   * @param lastValidHead the last entry up to which the chain is valid
   * @param errorMessage empty if the whole chain is valid
   */
  public record VerificationResult(Optional<Head> lastValidHead, Optional<String> errorMessage) {
    public long countValidEntries() {
      return lastValidHead.map(Head::seq).orElse(0L);
    }
  }

  public VerificationResult verifyChain() {
    return verifyChain(Optional.empty(), ProgressListener.NONE);
  }

  /**
   * Verifies entries up to the first invalid one.
   *
   * @param expectedHead an earlier head, stored externally, that the chain must contain
   */
  public VerificationResult verifyChain(Optional<Head> expectedHead, ProgressListener progress) {
    long expectedCount = Math.max(history.readHighestSeq(), expectedHead.map(Head::seq).orElse(0L));
    Optional<Head> lastValidHead = Optional.empty();
    long seq = 0;
    for (Iterator<HistoryEntry> entries = history.streamEntries(Optional.empty()).iterator();
        entries.hasNext(); ) {
      HistoryEntry entry = entries.next();
      progress.reportProgress(seq++, expectedCount);
      var head = new Head(seq, entry.hash());
      String defect =
          entry.seq() != seq
              ? "is missing"
              : !entry.previous().equals(lastValidHead.map(Head::hash).orElse(""))
                      || !entry.hash().equals(entry.computeHash())
                  ? "was altered"
                  : expectedHead
                          .filter(other -> other.seq() == head.seq() && !other.equals(head))
                          .isPresent()
                      ? "or one before it was rewritten"
                      : "";
      if (!defect.isEmpty()) {
        return new VerificationResult(lastValidHead, Optional.of("entry " + seq + " " + defect));
      }
      lastValidHead = Optional.of(head);
    }
    return new VerificationResult(
        lastValidHead,
        seq < expectedCount
            ? Optional.of("the entries after " + seq + " were cut off")
            : Optional.empty());
  }
}
