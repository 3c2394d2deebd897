package dev.countersign.secrets;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A set of secret values, searched for in one pass whatever their number. */
final class KnownValues {
  static final int MIN_LENGTH = 4;
  private static final int MAX_LOOKUP_LENGTH = 256;

  private final NavigableSet<String> lookupKeys = new TreeSet<>();

  /** Values longer than the lookup length, by their lookup key. */
  private final Map<String, List<String>> longValues = new HashMap<>();

  private final BitSet prefixHashes = new BitSet();

  private final ReadWriteLock lock = new ReentrantReadWriteLock();

  void addValue(String value) {
    lock.writeLock().lock();
    try {
      insertValue(value);
    } finally {
      lock.writeLock().unlock();
    }
  }

  private void insertValue(String value) {
    if (value.length() < MIN_LENGTH) {
      return;
    }
    String key = value.substring(0, Math.min(value.length(), MAX_LOOKUP_LENGTH));
    lookupKeys.add(key);
    prefixHashes.set(hashPrefix(value, 0));
    if (key.length() < value.length()) {
      List<String> values = longValues.computeIfAbsent(key, _ -> new ArrayList<>());
      if (!values.contains(value)) {
        values.add(value);
      }
    }
  }

  /** Finds the longest value at each index. A plain word or number matches only as a whole word. */
  List<SecretSpan> findSpans(String text) {
    lock.readLock().lock();
    try {
      return scanText(text);
    } finally {
      lock.readLock().unlock();
    }
  }

  private List<SecretSpan> scanText(String text) {
    List<SecretSpan> spans = new ArrayList<>();
    int index = lookupKeys.isEmpty() ? text.length() : 0;
    while (index <= text.length() - MIN_LENGTH) {
      int length = prefixHashes.get(hashPrefix(text, index)) ? findLongestMatch(text, index) : 0;
      if (length > 0 && !isPartOfWord(text, index, index + length)) {
        spans.add(new SecretSpan(index, index + length));
        index += length;
      } else {
        index++;
      }
    }
    return spans;
  }

  private int findLongestMatch(String text, int start) {
    String window = text.substring(start, Math.min(text.length(), start + MAX_LOOKUP_LENGTH));
    for (String key = lookupKeys.floor(window); key != null; key = lookupKeys.floor(window)) {
      if (window.startsWith(key)) {
        return longValues.getOrDefault(key, List.of()).stream()
            .filter(value -> text.startsWith(value, start))
            .mapToInt(String::length)
            .max()
            .orElse(key.length());
      }
      int commonLength = 0;
      while (key.charAt(commonLength) == window.charAt(commonLength)) {
        commonLength++;
      }
      window = window.substring(0, commonLength);
    }
    return 0;
  }

  private static boolean isPartOfWord(String text, int start, int end) {
    if (end - start > 16
        || !((start > 0 && Character.isLetterOrDigit(text.charAt(start - 1)))
            || (end < text.length() && Character.isLetterOrDigit(text.charAt(end))))) {
      return false;
    }
    ValueClassifier.Shape shape = ValueClassifier.getShape(text.substring(start, end));
    return shape == ValueClassifier.Shape.WORDS || shape == ValueClassifier.Shape.DIGITS;
  }

  private static int hashPrefix(String text, int start) {
    int hash = 0;
    for (int index = start; index < start + MIN_LENGTH; index++) {
      hash = hash * 131 + text.charAt(index);
    }
    return hash & 0xfffff;
  }
}
