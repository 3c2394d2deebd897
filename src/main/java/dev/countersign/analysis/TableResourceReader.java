package dev.countersign.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/**
 * Reads the lines of a table resource, without comments. An indented line continues the previous
 * line.
 */
final class TableResourceReader {
  private TableResourceReader() {}

  static List<String> readLines(String name) {
    try (InputStream input =
        requireNonNull(TableResourceReader.class.getResourceAsStream(name), name)) {
      return new String(input.readAllBytes(), UTF_8)
          .replace("\n  ", " ")
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
