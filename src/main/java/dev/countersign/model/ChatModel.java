package dev.countersign.model;

import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** A model that can call tools. An interrupt cancels a request at any moment. */
public interface ChatModel {
  /** The output limit of a model whose own limit is unknown. */
  int DEFAULT_OUTPUT_LIMIT = 32_000;

  String getName();

  /** The maximum number of output tokens per reply, as known after {@link #fetchInfo}. */
  default int getOutputLimit() {
    return DEFAULT_OUTPUT_LIMIT;
  }

  /** False if {@link #fetchInfo} or a rejected request has shown that the model takes only text. */
  default boolean acceptsImages() {
    return true;
  }

  /** The model's server, or empty for a model in this process. */
  Optional<URI> getServerUri();

  /** Fetches the model's metadata without sending task data. */
  ModelInfo fetchInfo() throws ModelException, InterruptedException;

  /** Sends {@code prompt} and streams the reply's text to {@code listener}. */
  ChatResponse sendChat(ChatRequest prompt, Consumer<String> listener)
      throws ModelException, InterruptedException;

  /** Also reports stalls and changed request options to {@code noticeListener}, on this thread. */
  default ChatResponse sendChat(
      ChatRequest prompt, Consumer<String> textListener, Consumer<String> noticeListener)
      throws ModelException, InterruptedException {
    return sendChat(prompt, textListener);
  }

  /**
   * Model metadata.
   *
   * @param contextTokens the size that requests will set, or else the model's input limit if known
   * @param forwardedTo the upstream host, if the server only forwards requests
   * @param mustLoad the server has not loaded the model, so the first reply will be slow
   */
  record ModelInfo(
      OptionalInt contextTokens, Optional<URI> forwardedTo, boolean lacksTools, boolean mustLoad) {
    public static final ModelInfo UNKNOWN = new ModelInfo(OptionalInt.empty(), Optional.empty());

    ModelInfo(OptionalInt contextTokens, Optional<URI> forwardedTo) {
      this(contextTokens, forwardedTo, false, false);
    }
  }

  /**
   * Does the slow part of a first request in advance. Only a server on this machine is contacted,
   * because another needs authorization.
   */
  default void prepareConnection() throws IOException, ModelException, InterruptedException {}
}
