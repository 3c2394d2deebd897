package dev.countersign.workspace.file;

import static dev.countersign.testing.ResourceUsage.measureOperation;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeFileTest {
  private static final int FILE_BYTES = 4 << 20;

  @TempDir private Path directory;

  /** Hashes {@code file} until its timestamp is old enough for the hash to be cached. */
  private static void waitUntilCached(Path file) throws IOException {
    while (FileHashCache.findHash(file).isEmpty()) {
      FileVersion.of(file);
    }
  }

  @Test
  void anUnchangedFileIsNotReadAgainAndARewriteIsDetected() throws Exception {
    Path file = Files.write(directory.resolve("a"), new byte[FILE_BYTES]);
    var blobs = new BlobStore(directory.resolve("blobs"));
    FileVersion original = blobs.capture(file);
    waitUntilCached(file);
    assertThat(measureOperation(() -> blobs.capture(file)).readBytes()).isLessThan(FILE_BYTES);

    FileTime modified = Files.getLastModifiedTime(file);
    Files.write(file, new byte[] {1}, StandardOpenOption.WRITE);
    Files.setLastModifiedTime(file, modified);
    assertThat(blobs.capture(file)).isNotEqualTo(original);
  }

  @Test
  void verificationDetectsAWriteThroughAMemoryMapping() throws IOException {
    Path file = Files.write(directory.resolve("a"), new byte[FILE_BYTES]);
    var blobs = new BlobStore(directory.resolve("blobs"));
    try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      ByteBuffer mapping =
          channel.map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES).put(0, (byte) 1);
      FileVersion original = blobs.capture(file);
      waitUntilCached(file);
      assertThat(blobs.readVerifiedVersion(file, original)).isEqualTo(original);
      // The page is already dirty, so this write updates no timestamp.
      mapping.put(1, (byte) 1);
      assertThat(blobs.readVerifiedVersion(file, original)).isNotEqualTo(original);
    }
  }

  @Test
  void aPatternIsFoundAcrossEveryChunkBoundary() throws IOException {
    byte[] bytes = "....marker....".getBytes(UTF_8);
    for (int boundary = 0; boundary <= bytes.length; boundary++) {
      Set<String> matches = new HashSet<>();
      var stream =
          new PatternScanningStream(
              new ByteArrayInputStream(bytes), Pattern.compile("marker"), matches::add);
      assertThat(stream.readNBytes(boundary)).hasSize(boundary);
      stream.scanRemainder();
      assertThat(matches).containsExactly("marker");
    }
  }
}
