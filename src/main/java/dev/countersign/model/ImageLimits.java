package dev.countersign.model;

import dev.countersign.action.ImageAttachment;
import java.util.ArrayList;
import java.util.List;

/** Keeps the images of a request within the limits that all providers share. */
final class ImageLimits {

  private static final long MAX_TOTAL_CHARACTERS = 18_000_000;

  private ImageLimits() {}

  /** Retains the latest images that fit, and tells the model of each one that is omitted. */
  static ChatRequest omitExcessImages(ChatRequest prompt, boolean acceptsImages) {
    List<ChatMessage> messages = new ArrayList<>();
    int imageCount = 0;
    long characterCount = 0;
    for (ChatMessage message : prompt.messages().reversed()) {
      List<ImageAttachment> retained = new ArrayList<>();
      for (ImageAttachment image : message.images()) {
        imageCount++;
        characterCount += image.data().length();
        if (acceptsImages
            && imageCount <= ImageAttachment.MAX_COUNT
            && characterCount <= MAX_TOTAL_CHARACTERS) {
          retained.add(image);
        }
      }
      int omittedCount = message.images().size() - retained.size();
      messages.add(
          omittedCount == 0
              ? message
              : message.withInput(
                  "%s\n[%d image(s) omitted: %s]"
                      .formatted(
                          message.text(),
                          omittedCount,
                          acceptsImages
                              ? "the request has too many"
                              : "this model accepts only text"),
                  retained));
    }
    return prompt.withMessages(messages.reversed());
  }
}
