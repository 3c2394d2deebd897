package dev.countersign.workspace.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Pairs removed files with added files, one to one: first by identical content, then by similarity.
 * A file over a size or comparison limit is paired only by identical content.
 */
final class RenameDetector {
  private static final long MAX_COMPARISONS = 250_000;
  private static final long MAX_FILE_BYTES = 1024 * 1024;

  /** The fraction of the larger file that both files must exceed in common, as in git. */
  private static final double SIMILARITY_THRESHOLD = 0.5;

  /** Up to this line count one edit can change most lines, so tokens are compared instead. */
  private static final int MAX_SHORT_FILE_LINES = 4;

  private static final Pattern TOKEN = Pattern.compile("\\w+|\\S");

  private record ContentKey(FileVersion.Kind kind, String hash) {
    static ContentKey of(FileVersion version) {
      return new ContentKey(version.kind(), version.hash());
    }
  }

  private record Candidate(PathChange source, PathChange target, double similarity) {}

  /** A weighted multiset of lines or tokens. */
  private record Histogram(Map<String, Integer> weights, int totalWeight) {
    static Histogram of(Map<String, Integer> weights) {
      return new Histogram(weights, weights.values().stream().mapToInt(Integer::intValue).sum());
    }

    double computeSimilarity(Histogram other) {
      int sharedWeight = 0;
      for (var entry : weights.entrySet()) {
        sharedWeight += Math.min(entry.getValue(), other.weights.getOrDefault(entry.getKey(), 0));
      }
      return (double) sharedWeight / Math.max(1, Math.max(totalWeight, other.totalWeight));
    }
  }

  /** Lines are weighted by length. {@code tokens} is empty unless the file is short. */
  private record Fingerprint(Histogram lines, Histogram tokens) {
    double computeSimilarity(Fingerprint other) {
      return Math.max(lines.computeSimilarity(other.lines), tokens.computeSimilarity(other.tokens));
    }
  }

  private final BlobStore blobs;

  /** The similarity of each pair compared so far, by source hash and then by target hash. */
  private final Map<String, Map<String, Double>> similarities = new HashMap<>();

  private int similarityCount;

  RenameDetector(BlobStore blobs) {
    this.blobs = blobs;
  }

  /** Returns the target path of each rename in {@code changes}, keyed by its source path. */
  synchronized Map<String, String> detectRenames(List<PathChange> changes) throws IOException {
    Map<ContentKey, Deque<PathChange>> sourcesByContent = new LinkedHashMap<>();
    for (PathChange change : changes) {
      if (change.before().exists() && !change.after().exists()) {
        sourcesByContent
            .computeIfAbsent(ContentKey.of(change.before()), _ -> new ArrayDeque<>())
            .add(change);
      }
    }
    if (sourcesByContent.isEmpty()) {
      return Map.of();
    }
    Map<String, String> renames = new LinkedHashMap<>();
    List<PathChange> targets = new ArrayList<>();
    for (PathChange change : changes) {
      if (!change.before().exists() && change.after().exists()) {
        Deque<PathChange> identical = sourcesByContent.get(ContentKey.of(change.after()));
        if (identical == null || identical.isEmpty()) {
          targets.add(change);
        } else {
          renames.put(identical.remove().path(), change.path());
        }
      }
    }
    List<PathChange> sources = sourcesByContent.values().stream().flatMap(Deque::stream).toList();
    Set<String> pairedTargets = new HashSet<>();
    for (Candidate candidate : rankCandidates(sources, targets)) {
      if (!renames.containsKey(candidate.source().path())
          && pairedTargets.add(candidate.target().path())) {
        renames.put(candidate.source().path(), candidate.target().path());
      }
    }
    return Collections.unmodifiableMap(renames);
  }

  /** Returns the pairs above the threshold, most similar first. */
  private List<Candidate> rankCandidates(List<PathChange> sources, List<PathChange> targets)
      throws IOException {
    long comparisonCount = (long) sources.size() * targets.size();
    List<Candidate> candidates = new ArrayList<>();
    if (comparisonCount == 0 || comparisonCount > MAX_COMPARISONS) {
      return candidates;
    }
    if (similarityCount > 2 * MAX_COMPARISONS) {
      similarities.clear();
      similarityCount = 0;
    }
    Map<String, Fingerprint> fingerprints = new HashMap<>();
    for (PathChange source : sources) {
      Map<String, Double> similaritiesByTarget =
          similarities.computeIfAbsent(source.before().hash(), _ -> new HashMap<>());
      for (PathChange target : targets) {
        if (source.before().kind() != FileVersion.Kind.FILE
            || target.after().kind() != FileVersion.Kind.FILE) {
          continue;
        }
        Double similarity = similaritiesByTarget.get(target.after().hash());
        if (similarity == null) {
          similarity =
              getFingerprint(source.before(), fingerprints)
                  .computeSimilarity(getFingerprint(target.after(), fingerprints));
          similaritiesByTarget.put(target.after().hash(), similarity);
          similarityCount++;
        }
        if (similarity > SIMILARITY_THRESHOLD) {
          candidates.add(new Candidate(source, target, similarity));
        }
      }
    }
    candidates.sort(Comparator.comparingDouble(Candidate::similarity).reversed());
    return candidates;
  }

  /** A file over the size limit has an empty fingerprint, which resembles no other. */
  private Fingerprint getFingerprint(FileVersion version, Map<String, Fingerprint> cache)
      throws IOException {
    Fingerprint fingerprint = cache.get(version.hash());
    if (fingerprint == null) {
      String content =
          Files.size(blobs.getBlobPath(version)) > MAX_FILE_BYTES
              ? ""
              : new String(blobs.read(version), ISO_8859_1);
      List<String> lines =
          content.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
      Map<String, Integer> lineWeights = new HashMap<>();
      lines.forEach(line -> lineWeights.merge(line, line.length(), Integer::sum));
      Stream<String> tokens =
          lines.size() > MAX_SHORT_FILE_LINES
              ? Stream.empty()
              : TOKEN.matcher(content).results().map(MatchResult::group);
      fingerprint =
          new Fingerprint(
              Histogram.of(lineWeights),
              Histogram.of(tokens.collect(Collectors.toMap(token -> token, _ -> 1, Integer::sum))));
      cache.put(version.hash(), fingerprint);
    }
    return fingerprint;
  }
}
