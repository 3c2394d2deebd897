package dev.countersign.app.session;

import dev.countersign.action.ImageAttachment;
import dev.countersign.agent.context.PastedImageStore;
import dev.countersign.app.error.UsageException;
import dev.countersign.platform.HostEnvironment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;

/** Turns pasted images and dropped files into the mentions that attach them to a message. */
public record DraftAttachmentService(HostEnvironment host, Path workspace) {
  /** Returns the mentions of pasted images in {@code draft}. */
  public static List<String> listImageMentions(String draft) {
    return PastedImageStore.listImageIds(draft).stream()
        .map(PastedImageStore::formatMention)
        .toList();
  }

  public static String formatPathMention(String path) {
    return "@" + (path.contains(" ") ? '"' + path + '"' : path);
  }

  /** Stores {@code image} and returns its mention. */
  public String attachImage(ImageAttachment image) throws IOException {
    return PastedImageStore.formatMention(getImageStore().saveImage(image));
  }

  /**
   * Returns the mention of {@code file}. A workspace file is named by its path, so that the read
   * rules apply to it.
   *
   * @throws UsageException if it is outside the workspace and not an image that can be sent
   */
  public String attachFile(Path file) throws IOException {
    Path realPath = file.toRealPath();
    Optional<Path> workspacePath =
        Stream.of(file.toAbsolutePath().normalize(), realPath)
            .filter(path -> path.startsWith(workspace))
            .findFirst();
    if (workspacePath.isPresent()) {
      return formatPathMention(
          FilenameUtils.separatorsToUnix(workspace.relativize(workspacePath.get()).toString()));
    }
    String refusal =
        file.getFileName()
            + " was not attached. Only an image can come from outside the workspace, and ";
    if (!Files.isRegularFile(realPath)) {
      throw new UsageException(refusal + "it is not a regular file.");
    }
    try {
      return attachImage(ImageAttachment.fromFile(realPath));
    } catch (ImageAttachment.InvalidImageException e) {
      throw new UsageException(refusal + e.getMessage() + ".");
    }
  }

  public Optional<ImageAttachment> findImage(String mention) throws IOException {
    return getImageStore().findImage(PastedImageStore.listImageIds(mention).getFirst());
  }

  private PastedImageStore getImageStore() {
    return new PastedImageStore(host.getDataDirectory());
  }
}
