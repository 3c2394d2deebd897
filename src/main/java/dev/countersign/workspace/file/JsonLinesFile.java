package dev.countersign.workspace.file;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** An append-only file with one JSON record per line, for a single writer. */
public record JsonLinesFile<T>(Path file, Class<T> type) {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder().disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES).build();

  /** Returns the records. An unterminated last line, which a crash leaves, is ignored. */
  public List<T> readRecords() throws IOException {
    byte[] bytes = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
    List<T> records = new ArrayList<>();
    for (int start = 0, end = 0; end < bytes.length; end++) {
      if (bytes[end] == '\n') {
        try {
          records.add(MAPPER.readValue(bytes, start, end - start, type));
        } catch (JacksonException e) {
          throw new IOException(
              file + " is damaged at line " + (records.size() + 1) + ": " + e.getOriginalMessage(),
              e);
        }
        start = end + 1;
      }
    }
    return records;
  }

  /** Appends {@code value} after the last complete line. */
  public void appendRecord(T value) throws IOException {
    byte[] json = MAPPER.writeValueAsBytes(value);
    byte[] line = Arrays.copyOf(json, json.length + 1);
    line[json.length] = '\n';
    if (Files.notExists(file)) {
      Files.createDirectories(file.getParent());
      FileTrees.createOwnerOnlyFile(file);
    }
    // Unlike a channel, this class is not closed when the thread is interrupted.
    try (var output = new RandomAccessFile(file.toFile(), "rw")) {
      long end = output.length();
      for (; end > 0; end--) {
        output.seek(end - 1);
        if (output.read() == '\n') {
          break;
        }
      }
      output.setLength(end);
      output.seek(end);
      output.write(line);
    }
  }
}
