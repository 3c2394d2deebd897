package dev.countersign.workspace.file;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.file.Path;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The line that a command reads in place of a hidden file. It has no effect on a program that loads
 * the file, and identifies the source of any output that was copied from it.
 */
public final class HiddenFileMarker {
  /** The only entry of a hidden directory. It contains the directory's marker. */
  public static final String DIRECTORY_ENTRY = ".countersign-hidden";

  static final String PREFIX = "COUNTERSIGN_HIDDEN_";
  static final int HASH_LENGTH = 12;

  private HiddenFileMarker() {}

  /** Returns the identifier in the marker of the absolute {@code hiddenPath}. */
  public static String computeId(Path hiddenPath) {
    return PREFIX + DigestUtils.sha256Hex(hiddenPath.toString()).substring(0, HASH_LENGTH);
  }

  /** Returns the marker in the syntax of {@code hiddenPath}, without a line terminator. */
  public static byte[] formatMarker(Path hiddenPath) {
    String name = String.valueOf(hiddenPath.getFileName());
    String template =
        switch (name.substring(name.lastIndexOf('.') + 1)) {
          case "json" -> "{ \"%s\": null }";
          case "xml", "config", "plist", "html", "md", "vue", "svelte" ->
              name.equals("config") ? "# %s" : "<!-- %s -->";
          case "java",
              "kt",
              "kts",
              "scala",
              "groovy",
              "gradle",
              "js",
              "mjs",
              "cjs",
              "jsx",
              "ts",
              "mts",
              "cts",
              "tsx",
              "go",
              "rs",
              "c",
              "h",
              "cc",
              "cpp",
              "hpp",
              "cs",
              "swift",
              "dart",
              "css",
              "scss" ->
              "/* %s */";
          case "php" -> "<?php /* %s */";
          case "sql", "lua", "hs" -> "-- %s";
          // A comment would break "env $(cat .env)", and strict loaders reject an unknown key only
          // if it has a value.
          default -> name.matches("\\.env.*|.*\\.env") ? "%s=" : "# %s";
        };
    return template.formatted(computeId(hiddenPath)).getBytes(US_ASCII);
  }
}
