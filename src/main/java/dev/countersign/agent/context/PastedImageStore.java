package dev.countersign.agent.context;

import dev.countersign.action.ImageAttachment;
import dev.countersign.action.Json;
import dev.countersign.platform.DataDirectory;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Stores pasted images by content hash. A message refers to one as {@code @image:ID}, so it remains
 * plain text in a draft, in the history and as a steering message.
 */
public record PastedImageStore(DataDirectory data) {
  private static final int ID_LENGTH = 12;
  private static final Pattern MENTION =
      Pattern.compile("(?<!\\S)@image:([0-9a-f]{" + ID_LENGTH + "})\\b");
  private static final Duration RETENTION = Duration.ofDays(30);

  /** Returns the distinct image ids that {@code message} mentions. */
  public static List<String> listImageIds(String message) {
    return MENTION.matcher(message).results().map(match -> match.group(1)).distinct().toList();
  }

  public static String formatMention(String id) {
    return "@image:" + id;
  }

  /** Stores {@code image} and returns its id. */
  public String saveImage(ImageAttachment image) throws IOException {
    String id = DigestUtils.sha256Hex(image.decodeData()).substring(0, ID_LENGTH);
    Path temporaryFile =
        Files.createTempFile(Files.createDirectories(data.getPastedImagesDirectory()), "", ".tmp");
    Files.write(temporaryFile, Json.MAPPER.writeValueAsBytes(image));
    Files.move(temporaryFile, resolveFile(id), StandardCopyOption.ATOMIC_MOVE);
    return id;
  }

  public Optional<ImageAttachment> findImage(String id) throws IOException {
    try {
      return Optional.of(
          Json.MAPPER.readValue(Files.readAllBytes(resolveFile(id)), ImageAttachment.class));
    } catch (NoSuchFileException _) {
      return Optional.empty();
    }
  }

  /** A stored conversation contains its own copy of each image that a model received. */
  public void deleteExpiredImages() throws IOException {
    for (Path file : FileTrees.listEntriesOrEmpty(data.getPastedImagesDirectory())) {
      if (Files.getLastModifiedTime(file).toInstant().isBefore(Instant.now().minus(RETENTION))) {
        Files.deleteIfExists(file);
      }
    }
  }

  private Path resolveFile(String id) {
    return data.getPastedImagesDirectory().resolve(id + "-1.json");
  }
}
