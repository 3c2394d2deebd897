package dev.countersign.workspace.diff;

/**
 * The whole lines of two versions from their first to their last difference, with equal context.
 */
record ChangedRegion(String before, String after) {

  /** Retains at least {@code contextLength} unchanged characters on each side, where they exist. */
  static ChangedRegion of(String before, String after, int contextLength) {
    int commonLength = Math.min(before.length(), after.length());
    int prefixLength = 0;
    while (prefixLength < commonLength
        && before.charAt(prefixLength) == after.charAt(prefixLength)) {
      prefixLength++;
    }
    int suffixLength = 0;
    while (suffixLength < commonLength - prefixLength
        && before.charAt(before.length() - 1 - suffixLength)
            == after.charAt(after.length() - 1 - suffixLength)) {
      suffixLength++;
    }
    int start = before.lastIndexOf('\n', prefixLength - contextLength - 1) + 1;
    int lineEnd = before.indexOf('\n', before.length() - suffixLength + contextLength);
    int droppedLength = lineEnd < 0 ? 0 : before.length() - lineEnd - 1;
    return new ChangedRegion(
        before.substring(start, before.length() - droppedLength),
        after.substring(start, after.length() - droppedLength));
  }
}
