package dev.countersign.app.session;

import dev.countersign.action.HostAddresses;
import dev.countersign.action.Json;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.app.error.UsageException;
import dev.countersign.model.ChatModel;
import dev.countersign.model.ModelException;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.store.PreferenceStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Stores the selected model and its API key, and connects to model servers. */
public final class ModelConfigService {
  private static final int MIN_CONTEXT_TOKENS = 2_048;
  private static final int MIN_REDACTED_KEY_LENGTH = 8;
  private static final String PREFERENCE_KEY = "model";
  private static final String KEY_PREFERENCE_PREFIX = "keyring ";

  private final HostEnvironment host;
  private final PreferenceStore preferences;

  public ModelConfigService(HostEnvironment host, PreferenceStore preferences) {
    this.host = host;
    this.preferences = preferences;
  }

  public Optional<ModelConfig> loadSelection() {
    return preferences
        .get(PREFERENCE_KEY)
        .map(json -> Json.MAPPER.readValue(json, ModelConfig.class));
  }

  /** Stores {@code config} as the selection, and clears any selected external agent. */
  public void saveSelection(ModelConfig config) {
    preferences.put(PREFERENCE_KEY, Json.toTree(config).toString());
    preferences.put(AgentConfigService.PREFERENCE_KEY, "");
  }

  public ChatModel connectModel(ModelConfig config) {
    if (config.name().isBlank()) {
      throw new UsageException("Name a model.");
    }
    if (config.contextTokens() < MIN_CONTEXT_TOKENS) {
      throw new UsageException(
          "The context size must be at least "
              + MIN_CONTEXT_TOKENS
              + " tokens, but is "
              + config.contextTokens()
              + ".");
    }
    return config
        .provider()
        .createModel(
            config.parseServerUri(),
            buildHeaders(config),
            config.name().strip(),
            config.contextTokens(),
            host.environment());
  }

  public List<String> listModels(ModelConfig config) throws ModelException, InterruptedException {
    return config
        .provider()
        .listModels(config.parseServerUri(), buildHeaders(config), host.environment());
  }

  /** Stores {@code apiKey} in the system keyring, under the server address of {@code config}. */
  public void storeKey(ModelConfig config, String apiKey) {
    if (apiKey.isBlank()) {
      throw new UsageException("No key was given.");
    }
    SystemKeyring.storeKey(host, config.formatOrigin(), validateKey(apiKey));
    preferences.put(getKeyPreference(config), "kept");
  }

  public void removeKey(ModelConfig config) {
    removeKey(config.formatOrigin());
  }

  /** Removes the key of {@code server}, which is an element of {@link #listKeyServers}. */
  public void removeKey(String server) {
    SystemKeyring.removeKey(host, server);
    preferences.put(KEY_PREFERENCE_PREFIX + server, "");
  }

  /** Returns the origin of each server that has a stored key, without opening the keyring. */
  public List<String> listKeyServers() {
    return preferences.listNames(KEY_PREFERENCE_PREFIX).stream()
        .map(name -> name.substring(KEY_PREFERENCE_PREFIX.length()))
        .toList();
  }

  /**
   * Reads a preference instead of the keyring, because opening the keyring can prompt for a
   * password.
   */
  public boolean hasStoredKey(ModelConfig config) {
    return !preferences.get(getKeyPreference(config)).orElse("").isEmpty();
  }

  private static String getKeyPreference(ModelConfig config) {
    return KEY_PREFERENCE_PREFIX + config.formatOrigin();
  }

  /**
   * A key stored for this server takes precedence over the environment variable, which may be for
   * another server.
   */
  private String loadKey(ModelConfig config) {
    return hasStoredKey(config)
        ? SystemKeyring.findKey(host, config.formatOrigin())
            .map(ModelConfigService::validateKey)
            .orElseThrow(() ->
                new UsageException(
                    "The keyring did not return the key for "
                        + config.formatOrigin()
                        + ". Unlock it, or store the key again."))
        : validateKey(host.environment().getOrDefault(config.provider().getKeyVariable(), ""));
  }

  /** Omits the key and custom headers if they would cross the internet unencrypted. */
  private Map<String, String> buildHeaders(ModelConfig config) {
    String apiKey = loadKey(config);
    boolean isProtected =
        config.formatOrigin().startsWith("https")
            || HostAddresses.isOnPrivateNetwork(
                EffectAnalysis.parseDestination(config.url().strip()).host());
    try {
      return isProtected
          ? config.provider().buildHeaders(apiKey, host.environment())
          : config.provider().buildHeaders("", Map.of());
    } catch (IllegalArgumentException e) {
      throw new UsageException(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Returns {@code apiKey} without surrounding white space, and registers it for redaction in the
   * log.
   */
  private static String validateKey(String apiKey) {
    if (!apiKey.strip().matches("[!-~]*")) {
      throw new UsageException("The API key contains white space or non-ASCII characters.");
    }
    if (apiKey.strip().length() >= MIN_REDACTED_KEY_LENGTH) {
      SecretRedactor.PROCESS_WIDE.addValue(apiKey.strip());
    }
    return apiKey.strip();
  }
}
