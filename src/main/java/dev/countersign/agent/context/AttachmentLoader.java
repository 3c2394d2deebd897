package dev.countersign.agent.context;

import dev.countersign.action.ImageAttachment;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.gateway.file.ContextFileReader;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.model.ChatMessage;
import dev.countersign.task.AgentDriver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/** Loads what a message mentions: {@code @path}, {@code @"path with spaces"} and pasted images. */
public record AttachmentLoader(ContextFileReader sources, PastedImageStore pastedImages) {
  private static final Pattern MENTION =
      Pattern.compile("(?<!\\S)@(?:\"([^\"\\n]+)\"|(\\S*[^\\s.,;:!?)]))");
  private static final Pattern IMAGE_PATH =
      Pattern.compile("(?i).*\\.(png|jpe?g|gif|webp|bmp|tiff?)");
  private static final int MAX_MENTION_COUNT = 50;

  public static AttachmentLoader of(TaskContext taskContext) {
    return new AttachmentLoader(
        new ContextFileReader(
            taskContext.stage(),
            taskContext.fileAnalyzer(),
            taskContext.authorizer(),
            taskContext.redactor()),
        new PastedImageStore(taskContext.host().getDataDirectory()));
  }

  /**
   * Returns the attachments as a message that precedes {@code message}; empty if there are none.
   *
   * @param maxCharacters the limit on the masked text of all files
   * @throws TaskHaltedException if a pasted image cannot be sent, because the message depends on it
   */
  public Optional<ChatMessage.User> loadAttachments(
      String message, long maxCharacters, boolean acceptsImages, AgentDriver.DriverContext context)
      throws IOException, InterruptedException {
    Map<String, ImageAttachment> images = loadPastedImages(message, acceptsImages);
    var text = new StringBuilder();
    for (String path : listMentionedPaths(message)) {
      Optional<String> errorMessage =
          IMAGE_PATH.matcher(path).matches()
              ? attachImage(path, acceptsImages, images)
              : attachText(path, maxCharacters, text);
      if (errorMessage.isPresent()) {
        context.eventEmitter().emitNotice(path + " was not attached: " + errorMessage.get() + ".");
      } else if (!images.containsKey(path)) {
        emitStep(path, context);
      }
    }
    images.forEach((name, image) -> {
      context
          .historyWriter()
          .record(
              new SessionEvent.ImageAttached(
                  name, image.mediaType(), DigestUtils.sha256Hex(image.decodeData())));
      emitStep(name, context);
    });
    if (!images.isEmpty()) {
      text.append("The attached images, in order: ").append(String.join(", ", images.keySet()));
    }
    return text.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new ChatMessage.User(
                PromptContextBuilder.delimitData(text.toString()), List.copyOf(images.values())));
  }

  /** Halts the task if {@code message} has a pasted image. */
  public static void requireNoPastedImage(String message) {
    if (!PastedImageStore.listImageIds(message).isEmpty()) {
      throw createHalt(
          "this model or agent does not accept images. Choose another, or remove the image");
    }
  }

  private Map<String, ImageAttachment> loadPastedImages(String message, boolean acceptsImages)
      throws IOException {
    if (!acceptsImages) {
      requireNoPastedImage(message);
    }
    List<String> ids = PastedImageStore.listImageIds(message);
    if (ids.size() > ImageAttachment.MAX_COUNT) {
      throw createHalt(
          "it has %d images, and the limit is %d".formatted(ids.size(), ImageAttachment.MAX_COUNT));
    }
    Map<String, ImageAttachment> images = new LinkedHashMap<>();
    for (String id : ids) {
      images.put(
          "image:" + id,
          pastedImages
              .findImage(id)
              .orElseThrow(
                  () -> createHalt("image:" + id + " is no longer stored. Paste it again")));
    }
    return images;
  }

  private static TaskHaltedException createHalt(String reason) {
    return new TaskHaltedException(TaskOutcome.FAILED, "The message was not sent: " + reason + ".");
  }

  /** Omits mentions that are not files, such as an annotation or a user name. */
  private List<String> listMentionedPaths(String message) throws IOException {
    List<String> paths = new ArrayList<>();
    for (String mention :
        MENTION
            .matcher(message)
            .results()
            .map(match -> Objects.requireNonNullElse(match.group(1), match.group(2)))
            .distinct()
            .limit(MAX_MENTION_COUNT)
            .toList()) {
      if (sources.resolvePath(mention).isPresent() && sources.pathExists(mention)) {
        paths.add(mention);
      }
    }
    return paths;
  }

  /** Appends the file to {@code text}, or returns the reason why it cannot. */
  private Optional<String> attachText(String path, long maxCharacters, StringBuilder text)
      throws IOException, InterruptedException {
    Optional<ContextFileReader.SourceFile> file =
        sources
            .readSource(path)
            .filter(source -> text.length() + source.text().length() <= maxCharacters);
    if (file.isEmpty() || !sources.authorizeReads(List.of(path))) {
      return Optional.of(
          "it is not a text file that the rules allow to be read without a card, or it is too large for the context");
    }
    text.append("=== ").append(path).append(" ===\n").append(file.get().text()).append("\n\n");
    return Optional.empty();
  }

  /** Adds the file to {@code images}, or returns the reason why it cannot. */
  private Optional<String> attachImage(
      String path, boolean acceptsImages, Map<String, ImageAttachment> images)
      throws IOException, InterruptedException {
    if (!acceptsImages) {
      return Optional.of("this model or agent does not accept images");
    }
    if (images.size() == ImageAttachment.MAX_COUNT) {
      return Optional.of("a message can have " + ImageAttachment.MAX_COUNT + " images");
    }
    try {
      Optional<ImageAttachment> image = sources.readImage(path);
      if (image.isEmpty() || !sources.authorizeReads(List.of(path))) {
        return Optional.of(
            "the rules do not allow it to be read without a card, or it exceeds limits.max_file_kb");
      }
      images.put(path, image.get());
      return Optional.empty();
    } catch (ImageAttachment.InvalidImageException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static void emitStep(String name, AgentDriver.DriverContext context) {
    context
        .eventEmitter()
        .endStep(context.eventEmitter().beginStep("attach", name), TaskEvent.Status.DONE, "");
  }
}
