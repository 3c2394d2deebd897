package dev.countersign.workspace.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** Reads and writes JSON files that declare a {@code format} version. */
public final class StoredJson {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .build();

  private StoredJson() {}

  public static byte[] serialize(Object value) throws IOException {
    return MAPPER.writeValueAsBytes(value);
  }

  /** Parses {@code file}, and throws unless its version is {@code expectedFormat}. */
  public static <T> T read(Path file, Class<T> type, int expectedFormat) throws IOException {
    return parse(file, Files.readAllBytes(file), type, expectedFormat, expectedFormat);
  }

  /** Parses {@code json}, a part of {@code file} that declares no version. */
  public static <T> T parse(Path file, byte[] json, Class<T> type) throws IOException {
    try {
      return MAPPER.readValue(json, type);
    } catch (JacksonException e) {
      throw new DamagedFileException(file, e.getOriginalMessage());
    }
  }

  /**
   * Parses {@code json}, a part of {@code file}, and throws unless its version is within the range.
   */
  public static <T> T parse(Path file, byte[] json, Class<T> type, int minFormat, int maxFormat)
      throws IOException {
    try {
      JsonNode stored = MAPPER.readTree(json);
      if (stored.path("format").asInt(0) < 1) {
        throw new DamagedFileException(file, "it has no format version");
      }
      if (stored.path("format").asInt(0) < minFormat
          || stored.path("format").asInt(0) > maxFormat) {
        throw new IOException(
            file
                + " is damaged or from a newer Countersign; it was left untouched (format="
                + stored.path("format").asInt(0)
                + ", expected "
                + maxFormat
                + ")");
      }
      return MAPPER.treeToValue(stored, type);
    } catch (JacksonException e) {
      throw new DamagedFileException(file, e.getOriginalMessage());
    }
  }

  /** Replaces {@code file} durably and atomically. */
  public static void writeAtomically(Path file, Object value) throws IOException {
    Path temporaryFile =
        Files.write(file.resolveSibling(file.getFileName() + ".new"), serialize(value));
    FileTrees.sync(temporaryFile);
    FileTrees.moveAtomically(temporaryFile, file);
  }
}
