package dev.countersign.agent.acp;

import dev.countersign.agent.context.AttachmentLoader;
import dev.countersign.task.AgentDriver;
import java.io.IOException;
import tools.jackson.databind.node.ArrayNode;

/** Adds the attachments of the developer's message to the next prompt of an external agent. */
final class AcpAttachments {
  /** The agent's context size is unknown, and it can read a larger file itself. */
  private static final int MAX_CHARACTERS = 100_000;

  private final AttachmentLoader loader;
  private String pendingMessage = "";

  AcpAttachments(AttachmentLoader loader) {
    this.loader = loader;
  }

  void setPendingMessage(String message) {
    pendingMessage = message;
  }

  /**
   * Appends the content blocks of the pending message. Call it after the handshake, which tells
   * {@code acceptsImages}.
   */
  void appendBlocks(ArrayNode prompt, boolean acceptsImages, AgentDriver.DriverContext context)
      throws IOException, InterruptedException {
    String message = pendingMessage;
    pendingMessage = "";
    loader
        .loadAttachments(message, MAX_CHARACTERS, acceptsImages, context)
        .ifPresent(attachments -> {
          attachments
              .images()
              .forEach(image ->
                  prompt
                      .addObject()
                      .put("type", "image")
                      .put("mimeType", image.mediaType())
                      .put("data", image.data()));
          prompt.addObject().put("type", "text").put("text", attachments.text());
        });
  }
}
