package dev.countersign.model;

import dev.countersign.action.HostAddresses;
import dev.countersign.model.ModelException.Billing;
import dev.countersign.model.ModelException.Kind;
import dev.countersign.platform.NetworkSettings;
import java.io.IOException;
import java.net.URI;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * A model behind an HTTP server. When the server rejects a request for a parameter that has an
 * alternative, the client switches to it for the rest of its lifetime and resends.
 */
abstract sealed class HttpChatModel implements ChatModel
    permits AnthropicMessagesClient, OllamaClient, OpenAiChatClient {
  private static final int OLLAMA_PORT = 11_434;
  private static final int MAX_ADAPTATIONS = 8;
  private static final Set<Kind> REQUEST_ERRORS =
      EnumSet.of(Kind.REJECTED, Kind.TOO_LONG, Kind.NO_TOOLS);
  private static final Pattern INVALID_REASONING =
      Pattern.compile(
          "(?i)invalid\\W+signature\\W+in\\W+thinking|invalid_encrypted_content"
              + "|thinking\\W+blocks.{0,60}cannot be modified|item with id\\W+rs_");

  /** The errors of OpenAI, DeepSeek, OpenRouter, LM Studio, llama.cpp, vLLM and Ollama. */
  private static final Pattern IMAGES_UNSUPPORTED =
      Pattern.compile(
          "(?i)image_url is only supported|unknown variant\\W+image_url|support (image|vision|multimodal)|image inputs? (is|are) not supported|not a multimodal model|missing data required for image");

  final URI server;
  final String name;
  final ModelHttpClient httpClient;
  final OutputLimit outputLimit = new OutputLimit();
  private final Set<ReplayItem> rejectedItems = new HashSet<>();
  private volatile boolean acceptsImages;

  HttpChatModel(URI server, String name, ModelHttpClient httpClient) {
    this.server = server;
    this.name = name;
    this.httpClient = httpClient;
    this.acceptsImages = !ModelCatalog.isTextOnly(name);
  }

  @Override
  public final String getName() {
    return name;
  }

  @Override
  public final Optional<URI> getServerUri() {
    return Optional.of(server);
  }

  @Override
  public final int getOutputLimit() {
    return outputLimit.getModelTokens();
  }

  @Override
  public final boolean acceptsImages() {
    return acceptsImages;
  }

  final void setAcceptsImages(boolean value) {
    acceptsImages = value;
  }

  /** Ollama also serves the other protocols, and forwards its cloud models through them. */
  @Override
  public ModelInfo fetchInfo() throws ModelException, InterruptedException {
    Optional<URI> forwardedTo = OllamaClient.findCloudHostByTag(name);
    if (server.getPort() == OLLAMA_PORT) {
      ChatModel nativeClient =
          ModelProvider.OLLAMA.createModel(
              server.resolve("/"), Map.of(), name, Integer.MAX_VALUE, httpClient.getEnvironment());
      forwardedTo = nativeClient.fetchInfo().forwardedTo();
      acceptsImages = nativeClient.acceptsImages();
    }
    Optional<ModelCatalog.Entry> entry = ModelCatalog.findEntry(server.getHost(), name);
    return new ModelInfo(
        applyLimits(
            entry.map(ModelCatalog.Entry::maxInputTokens).orElse(0),
            entry.map(ModelCatalog.Entry::maxOutputTokens).orElse(0)),
        forwardedTo);
  }

  @Override
  public final void prepareConnection() throws IOException, ModelException, InterruptedException {
    ModelHttpClient.getClient(NetworkSettings.of(httpClient.getEnvironment(), server));
    if (HostAddresses.isLocalHost(String.valueOf(server.getHost()))) {
      fetchInfo();
    }
  }

  /** Sets the output limit and returns the context size. Zero stands for an unknown value. */
  final OptionalInt applyLimits(int maxInputTokens, int maxOutputTokens) {
    if (maxOutputTokens > 0) {
      // A model without a separate output limit lists its whole context as that limit.
      outputLimit.setModelTokens(
          maxInputTokens > 1 ? Math.min(maxOutputTokens, maxInputTokens / 2) : maxOutputTokens);
    }
    return maxInputTokens > 0 ? OptionalInt.of(maxInputTokens) : OptionalInt.empty();
  }

  @Override
  public final ChatResponse sendChat(ChatRequest prompt, Consumer<String> listener)
      throws ModelException, InterruptedException {
    return sendChat(prompt, listener, _ -> {});
  }

  @Override
  public final ChatResponse sendChat(
      ChatRequest prompt, Consumer<String> textListener, Consumer<String> noticeListener)
      throws ModelException, InterruptedException {
    for (int adaptationCount = 0; ; adaptationCount++) {
      try {
        return sendPrompt(
            ImageLimits.omitExcessImages(removeRejectedItems(prompt), acceptsImages),
            outputLimit.computeTokens(prompt),
            new ChatResponseBuilder(
                getProtocol(), server.getAuthority(), textListener, noticeListener));
      } catch (ModelException e) {
        boolean adapted =
            adaptationCount < MAX_ADAPTATIONS
                && e.getBilling() == Billing.NONE
                && (rejectImages(e, prompt, noticeListener)
                    || ((REQUEST_ERRORS.contains(e.getKind()) || e.getHttpStatus() == 501)
                        && (outputLimit.lowerAfter(e, prompt)
                            || rejectReplayItems(e, prompt, noticeListener)
                            || adaptRequest(e, noticeListener))));
        if (!adapted) {
          throw e;
        }
      }
    }
  }

  /** The protocol that the next {@link #sendPrompt} uses. */
  abstract Protocol getProtocol();

  abstract ChatResponse sendPrompt(
      ChatRequest prompt, int maxOutputTokens, ChatResponseBuilder responseBuilder)
      throws ModelException, InterruptedException;

  /** Returns true if later requests differ in a way that avoids {@code error}. */
  boolean adaptRequest(ModelException error, Consumer<String> noticeListener) {
    return false;
  }

  /** Without this, one rejected image would fail every later request of the conversation. */
  private boolean rejectImages(
      ModelException error, ChatRequest prompt, Consumer<String> noticeListener) {
    if (!acceptsImages
        || prompt.messages().stream().allMatch(message -> message.images().isEmpty())
        || !IMAGES_UNSUPPORTED.matcher(error.getErrorBody()).find()) {
      return false;
    }
    acceptsImages = false;
    noticeListener.accept(name + " does not accept images, so they are omitted.");
    return true;
  }

  /** Signed or encrypted reasoning becomes invalid with another key or another server. */
  private boolean rejectReplayItems(
      ModelException error, ChatRequest prompt, Consumer<String> noticeListener) {
    int previousCount = rejectedItems.size();
    if (INVALID_REASONING.matcher(error.getErrorBody()).find()) {
      for (ChatMessage message : prompt.messages()) {
        if (message instanceof ChatMessage.Assistant assistant) {
          rejectedItems.addAll(assistant.replayItems());
        }
      }
    }
    if (rejectedItems.size() == previousCount) {
      return false;
    }
    noticeListener.accept(
        server.getAuthority() + " rejected the model's earlier reasoning, so it is omitted.");
    return true;
  }

  private ChatRequest removeRejectedItems(ChatRequest prompt) {
    if (rejectedItems.isEmpty()) {
      return prompt;
    }
    return prompt.withMessages(
        prompt.messages().stream()
            .map(message ->
                message instanceof ChatMessage.Assistant assistant
                        && rejectedItems.containsAll(assistant.replayItems())
                    ? new ChatMessage.Assistant(assistant.text(), List.of(), assistant.calls())
                    : message)
            .toList());
  }
}
