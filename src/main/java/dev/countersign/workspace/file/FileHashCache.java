package dev.countersign.workspace.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The SHA-256 hashes of large files, each valid while the file's {@link FileStat} is unchanged. A
 * write through a memory mapping may leave the attributes unchanged, so a caller that is about to
 * destroy a file must also compare its content.
 */
final class FileHashCache {
  /** Smaller files are hashed at every request. */
  static final long MIN_CACHED_BYTES = 256 * 1024;

  private static final int MAX_ENTRY_COUNT = 4096;

  /** Several ticks of the clock that file systems take their timestamps from. */
  private static final Duration RACY_INTERVAL = Duration.ofMillis(50);

  /** For a file system whose timestamps are whole seconds. */
  private static final Duration COARSE_RACY_INTERVAL = Duration.ofSeconds(3);

  private static final int BUFFER_BYTES = 64 * 1024;

  private record CachedHash(FileStat stat, String hash) {}

  /** Reads the file and returns its hash. */
  interface HashFunction {
    String computeHash() throws IOException;
  }

  private static final Map<Path, CachedHash> HASHES = new ConcurrentHashMap<>();

  private FileHashCache() {}

  static Optional<String> findHash(Path file) throws IOException {
    CachedHash cached = HASHES.get(file);
    return cached != null && cached.stat().equals(FileStat.of(file))
        ? Optional.of(cached.hash())
        : Optional.empty();
  }

  /**
   * Calls {@code function}, and caches its result if any later write would change the attributes.
   */
  static String computeAndCache(Path file, long size, HashFunction function) throws IOException {
    if (size < MIN_CACHED_BYTES) {
      return function.computeHash();
    }
    Instant start = Instant.now();
    FileStat stat = FileStat.of(file);
    String hash = function.computeHash();
    Instant changeTime = stat.changeTime().toInstant();
    if (changeTime
        .plus(
            changeTime.equals(changeTime.truncatedTo(ChronoUnit.SECONDS))
                ? COARSE_RACY_INTERVAL
                : RACY_INTERVAL)
        .isBefore(start)) {
      putHash(file, stat, hash);
    }
    return hash;
  }

  /** Caches the hash of a blob that this process has just written, and that nothing rewrites. */
  static void registerBlob(Path blob, long size, String hash) throws IOException {
    if (size >= MIN_CACHED_BYTES) {
      putHash(blob, FileStat.of(blob), hash);
    }
  }

  static void invalidateHash(Path file) {
    HASHES.remove(file);
  }

  /** Reads {@code file} once, and also writes its bytes to {@code copy}. */
  static String hashFile(Path file, long size, OutputStream copy) throws IOException {
    MessageDigest digest = DigestUtils.getSha256Digest();
    byte[] buffer = new byte[Math.clamp(size, 512, BUFFER_BYTES)];
    try (InputStream bytes = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      for (int count; (count = bytes.read(buffer)) >= 0; ) {
        digest.update(buffer, 0, count);
        copy.write(buffer, 0, count);
      }
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  private static void putHash(Path file, FileStat stat, String hash) {
    if (HASHES.size() >= MAX_ENTRY_COUNT) {
      HASHES.clear();
    }
    HASHES.put(file, new CachedHash(stat, hash));
  }
}
