package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.AgentSettings.collectStrings;

import dev.countersign.action.Json;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the model providers in an agent's settings, in that agent's format. */
record ProviderReader(AcpAgentPreset.ProxySettings proxy, AgentSettings settings) {
  /** Where an agent's providers are defined. */
  enum Format {
    /** One provider, in variables. */
    VARIABLES,
    CODEX,
    OPENCODE,
    QWEN
  }

  private static final String CODEX_AUTH_FILE = ".codex/auth.json";
  private static final String OPENCODE_VARIABLE = "OPENCODE_CONFIG_CONTENT";
  private static final Map<String, String> OPENCODE_URL_VARIABLES =
      Map.of("openai", "OPENAI_BASE_URL", "anthropic", "ANTHROPIC_BASE_URL");
  private static final Pattern OPENCODE_REFERENCE = Pattern.compile("\\{env:(\\w+)}");
  private static final Map<String, String> QWEN_KEY_VARIABLES =
      Map.of(
          "openai", "OPENAI_API_KEY", "anthropic", "ANTHROPIC_API_KEY", "gemini", "GEMINI_API_KEY");

  /** Returns an empty list if the agent would not use an API key. */
  List<ConfiguredProvider> listProviders() {
    if (!proxy.otherSignIn().isEmpty() && settings.containsPattern(proxy.otherSignIn())) {
      return List.of();
    }
    return switch (proxy.format()) {
      case VARIABLES -> readVariables();
      case CODEX -> readCodex();
      case OPENCODE -> readOpenCode();
      case QWEN -> readQwen();
    };
  }

  /** Returns the model keys in the settings, including those of providers that are not in use. */
  Set<String> listKeys() {
    Set<String> keys = settings.findValues(proxy.keys());
    if (proxy.format() == Format.CODEX) {
      getCodexConfig()
          .path("model_providers")
          .forEach(provider -> keys.addAll(findCodexKeys(provider)));
    }
    return keys;
  }

  private List<ConfiguredProvider> readVariables() {
    Set<String> keys = settings.findValues(proxy.keys());
    Set<String> urls = settings.findValues(proxy.urls());
    if (keys.isEmpty()) {
      return List.of();
    }
    return List.of(
        new ConfiguredProvider(
            urls.size() > 1 ? "" : urls.stream().findFirst().orElse(proxy.defaultUrl()),
            keys,
            url -> settings.setVariable(proxy.urls().getFirst(), url)));
  }

  private ObjectNode getCodexConfig() {
    return settings.getDocument(".codex/config.toml");
  }

  private Set<String> findCodexKeys(JsonNode provider) {
    Set<String> keys = settings.findValues(collectStrings(provider.path("env_key")));
    keys.addAll(collectStrings(provider.path("experimental_bearer_token")));
    return keys;
  }

  /** Codex uses only the selected provider, and prefers a ChatGPT sign-in to a key variable. */
  private List<ConfiguredProvider> readCodex() {
    ObjectNode config = getCodexConfig();
    String id =
        config
            .path("profiles")
            .path(config.path("profile").asString(""))
            .path("model_provider")
            .asString(config.path("model_provider").asString("openai"));
    JsonNode provider = config.path("model_providers").path(id);
    Set<String> keys = findCodexKeys(provider);
    if (!id.equals("openai") && !provider.path("requires_openai_auth").asBoolean(false)) {
      settings.removeEntries(List.of(CODEX_AUTH_FILE));
    } else if (keys.isEmpty()) {
      ObjectNode auth = settings.getDocument(CODEX_AUTH_FILE);
      boolean usesStoredKey =
          auth.path("auth_mode")
              .asString(auth.hasNonNull("OPENAI_API_KEY") ? "apikey" : "")
              .equalsIgnoreCase("apikey");
      keys = settings.findValues(proxy.keys());
      if (keys.isEmpty() || (auth.hasNonNull("tokens") && !usesStoredKey)) {
        return List.of();
      }
    }
    if (id.equals("openai")) {
      return List.of(
          new ConfiguredProvider(
              config.path("openai_base_url").asString(proxy.defaultUrl()),
              keys,
              url -> config.put("openai_base_url", url)));
    }
    // With these settings, Codex computes the credential or signs the request itself.
    return provider instanceof ObjectNode entry && !entry.has("auth") && !entry.has("aws")
        ? List.of(
            new ConfiguredProvider(
                entry.path("base_url").asString(proxy.defaultUrl()),
                keys,
                url -> entry.put("base_url", url)))
        : List.of();
  }

  private List<ConfiguredProvider> readQwen() {
    ObjectNode config = settings.getDocument(".qwen/settings.json");
    List<ConfiguredProvider> providers = new ArrayList<>();
    config
        .path("modelProviders")
        .forEachEntry((id, models) -> {
          String protocol = config.path("providerProtocol").path(id).asString(id);
          for (JsonNode model : models) {
            String keyVariable =
                model.path("envKey").asString(QWEN_KEY_VARIABLES.getOrDefault(protocol, ""));
            Set<String> keys = settings.findValues(List.of(keyVariable));
            providers.add(
                model instanceof ObjectNode entry && QWEN_KEY_VARIABLES.containsKey(protocol)
                    ? new ConfiguredProvider(
                        entry.path("baseUrl").asString(""),
                        keys,
                        url -> redirectQwenModel(config, entry, url))
                    : ConfiguredProvider.createDirect(keys));
          }
        });
    // Without a base URL of its own, the default key is used only by the entries above.
    for (ConfiguredProvider provider : readVariables()) {
      if (providers.isEmpty() || !settings.findValues(proxy.urls()).isEmpty()) {
        providers.add(
            new ConfiguredProvider(
                provider.baseUrl(),
                provider.keys(),
                provider
                    .redirector()
                    .andThen(url -> {
                      if (config.at("/security/auth") instanceof ObjectNode auth
                          && auth.has("baseUrl")) {
                        auth.put("baseUrl", url);
                      }
                    })));
      }
    }
    return providers;
  }

  /** The selected model refers to its entry by the base URL. */
  private static void redirectQwenModel(ObjectNode config, ObjectNode entry, String url) {
    if (config.get("model") instanceof ObjectNode selected
        && selected.path("baseUrl").equals(entry.path("baseUrl"))) {
      selected.put("baseUrl", url);
    }
    entry.put("baseUrl", url);
  }

  private List<ConfiguredProvider> readOpenCode() {
    ObjectNode inlineConfig;
    try {
      inlineConfig =
          AgentSettings.LENIENT_MAPPER.readValue(
              settings.findInheritedVariable(OPENCODE_VARIABLE).orElse("{}"), ObjectNode.class);
    } catch (JacksonException _) {
      // OpenCode substitutes references before it parses the text, and reports real errors.
      return List.of();
    }
    List<ObjectNode> configs =
        List.of(
            settings.getDocument(".config/opencode/opencode.json"),
            settings.getDocument(".config/opencode/opencode.jsonc"),
            inlineConfig);
    ObjectNode auth = settings.getDocument(".local/share/opencode/auth.json");
    Set<String> ids = new LinkedHashSet<>(auth.propertyNames());
    configs.forEach(config -> ids.addAll(config.path("provider").propertyNames()));
    proxy
        .providers()
        .forEach((id, known) -> {
          if (settings.findInheritedVariable(known.keyVariable()).isPresent()) {
            ids.add(id);
          }
        });
    List<ConfiguredProvider> providers = new ArrayList<>();
    for (String id : ids) {
      ObjectNode options = Json.createObject();
      AcpAgentPreset.KnownProvider known =
          proxy.providers().getOrDefault(id, new AcpAgentPreset.KnownProvider("", ""));
      String defaultUrl =
          settings
              .findInheritedVariable(OPENCODE_URL_VARIABLES.getOrDefault(id, ""))
              .filter(url -> !url.isBlank())
              .orElse(known.baseUrl());
      for (ObjectNode config : configs) {
        defaultUrl = config.path("provider").path(id).path("api").asString(defaultUrl);
        config.path("provider").path(id).path("options").forEachEntry(options::set);
      }
      Set<String> keys = settings.findValues(List.of(known.keyVariable()));
      keys.addAll(collectStrings(auth.path(id).path("key")));
      String configuredKey = expandReferences(options.path("apiKey").asString(""));
      if (!configuredKey.isEmpty()) {
        keys.add(configuredKey);
      }
      providers.add(
          !auth.path(id).path("type").asString("api").equals("api")
                  || configuredKey.contains("{file:")
              ? ConfiguredProvider.createDirect(keys)
              : new ConfiguredProvider(
                  expandReferences(options.path("baseURL").asString(defaultUrl)),
                  keys,
                  url -> redirectOpenCodeProvider(configs, id, url)));
    }
    return List.copyOf(providers);
  }

  private String expandReferences(String text) {
    return OPENCODE_REFERENCE
        .matcher(text)
        .replaceAll(reference ->
            Matcher.quoteReplacement(
                settings.findInheritedVariable(reference.group(1)).orElse("")));
  }

  /** {@code configs} are in the order of increasing precedence, and the last is the variable's. */
  private void redirectOpenCodeProvider(List<ObjectNode> configs, String id, String url) {
    ObjectNode config =
        configs.reversed().stream()
            .filter(candidate -> candidate.path("provider").has(id))
            .findFirst()
            .orElse(configs.getFirst());
    config
        .withObjectProperty("provider")
        .withObjectProperty(id)
        .withObjectProperty("options")
        .put("baseURL", url);
    if (!configs.getLast().isEmpty()) {
      settings.setVariable(OPENCODE_VARIABLE, configs.getLast().toString());
    }
  }
}
