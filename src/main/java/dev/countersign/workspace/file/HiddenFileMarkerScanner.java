package dev.countersign.workspace.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.compress.archivers.ArchiveInputStream;
import org.apache.commons.compress.archivers.ArchiveStreamFactory;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.io.input.BoundedInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds each {@link HiddenFileMarker} in a file, including inside archives and compressed data. */
public final class HiddenFileMarkerScanner {
  private static final Logger LOGGER = LoggerFactory.getLogger(HiddenFileMarkerScanner.class);
  private static final Pattern MARKER_ID =
      Pattern.compile(
          HiddenFileMarker.PREFIX + "\\p{XDigit}{" + HiddenFileMarker.HASH_LENGTH + "}");
  private static final int MAX_DEPTH = 4;
  private static final int HEADER_BYTES = 8192;
  private static final int MAX_EXTRACTED_BYTES = 128 << 20;
  private static final int DECODER_MEMORY_LIMIT_KB = 128 << 10;

  private final Set<String> markerIds = new HashSet<>();
  private long remainingBytes = MAX_EXTRACTED_BYTES;

  private HiddenFileMarkerScanner() {}

  /** Returns the identifiers of the markers that {@code change} adds. */
  public static Set<String> findAddedMarkers(PathChange change, BlobStore blobs)
      throws IOException {
    Set<String> addedIds = findMarkers(change.after(), blobs);
    if (!addedIds.isEmpty()) {
      addedIds.removeAll(findMarkers(change.before(), blobs));
    }
    return addedIds;
  }

  public static boolean containsMarker(byte[] content) throws IOException {
    var scanner = new HiddenFileMarkerScanner();
    scanner.scanContent(new ByteArrayInputStream(content), 0);
    return !scanner.markerIds.isEmpty();
  }

  private static Set<String> findMarkers(FileVersion version, BlobStore blobs) throws IOException {
    var scanner = new HiddenFileMarkerScanner();
    if (version.kind() == FileVersion.Kind.FILE && !version.hash().isEmpty()) {
      try (InputStream content = Files.newInputStream(blobs.getBlobPath(version))) {
        scanner.scanContent(content, 0);
      }
    }
    return scanner.markerIds;
  }

  private void scanContent(InputStream content, int depth) throws IOException {
    var scanned = new PatternScanningStream(content, MARKER_ID, markerIds::add);
    var buffered = new BufferedInputStream(scanned);
    buffered.mark(HEADER_BYTES);
    byte[] header = buffered.readNBytes(HEADER_BYTES);
    buffered.reset();
    String text = new String(header, ISO_8859_1);
    // The NUL test keeps the decoders' classes unloaded for text; a short bzip2 stream may have no
    // NUL.
    if (depth < MAX_DEPTH && (text.indexOf('\0') >= 0 || text.startsWith("BZh"))) {
      try {
        scanContainer(buffered, header, depth + 1);
      } catch (IOException | RuntimeException e) {
        LOGGER.trace("The content is not a readable archive or compressed stream", e);
      }
    }
    scanned.scanRemainder();
  }

  private void scanContainer(InputStream content, byte[] header, int depth) throws IOException {
    if (ZipArchiveInputStream.matches(header, header.length)
        || TarArchiveInputStream.matches(header, header.length)) {
      try (ArchiveInputStream<?> archive =
          ArchiveStreamFactory.DEFAULT.createArchiveInputStream(content)) {
        while (remainingBytes > 0 && archive.getNextEntry() != null) {
          scanExtracted(archive, depth);
        }
      }
    } else {
      try (InputStream extracted =
          new CompressorStreamFactory(true, DECODER_MEMORY_LIMIT_KB)
              .createCompressorInputStream(content)) {
        scanExtracted(extracted, depth);
      }
    }
  }

  private void scanExtracted(InputStream extracted, int depth) throws IOException {
    BoundedInputStream bounded =
        BoundedInputStream.builder()
            .setInputStream(extracted)
            .setMaxCount(Math.max(0, remainingBytes))
            .get();
    try {
      scanContent(bounded, depth);
    } finally {
      remainingBytes -= bounded.getCount();
    }
  }
}
