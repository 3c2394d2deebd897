package dev.countersign.agent.acp;

import dev.countersign.action.Effect;
import dev.countersign.action.FieldDigest;
import dev.countersign.agent.proxy.ModelProxy;
import dev.countersign.agent.proxy.ModelRoute;
import dev.countersign.gateway.external.AgentLaunchSpec;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Routes an agent's API key providers through the model proxy, with one route for each base URL.
 */
final class ProxiedSignIn {
  /** A dummy key is the same in each turn, because Codex stores it in its private home. */
  private static final String DUMMY_KEY_SALT = UUID.randomUUID().toString();

  private final AgentLaunchSpec spec;
  private final ProviderReader reader;
  private final Map<String, List<ConfiguredProvider>> providersByUrl = new LinkedHashMap<>();
  private final Map<String, String> dummyKeys = new HashMap<>();
  private boolean hasDirectProviders;

  private ProxiedSignIn(AgentLaunchSpec spec, AcpAgentPreset.ProxySettings proxy) {
    this.spec = spec;
    reader = new ProviderReader(proxy, new AgentSettings(spec));
    Set<String> keys = reader.listKeys();
    Set<String> directKeys = new HashSet<>();
    for (ConfiguredProvider provider : reader.listProviders()) {
      if (provider.canBeProxied()) {
        providersByUrl.computeIfAbsent(provider.baseUrl(), _ -> new ArrayList<>()).add(provider);
        keys.addAll(provider.keys());
      } else {
        hasDirectProviders = true;
        directKeys.addAll(provider.keys());
      }
    }
    keys.removeAll(directKeys);
    keys.forEach(key ->
        dummyKeys.put(
            key, "countersign-" + FieldDigest.of(List.of(DUMMY_KEY_SALT, key)).substring(0, 32)));
  }

  /** Returns an empty value if no provider can be proxied. {@code spec} holds the real keys. */
  static Optional<ProxiedSignIn> findSignIn(AcpAgentPreset preset, AgentLaunchSpec spec) {
    return Optional.ofNullable(preset.proxy())
        .map(proxy -> new ProxiedSignIn(spec, proxy))
        .filter(signIn -> !signIn.providersByUrl.isEmpty());
  }

  List<ModelRoute> listRoutes() {
    List<ModelRoute> routes = new ArrayList<>();
    providersByUrl.forEach((url, providers) -> {
      Map<String, String> realKeys = new HashMap<>();
      providers.stream()
          .flatMap(provider -> provider.keys().stream())
          .forEach(key -> {
            realKeys.put(dummyKeys.getOrDefault(key, key), key);
            // A short key is not replaced in files.
            if (key.length() < ModelRoute.MIN_SECRET_LENGTH) {
              realKeys.put(key, key);
            }
          });
      routes.add(new ModelRoute(URI.create(url), realKeys));
    });
    return routes;
  }

  /** Returns the launch parameters with dummy keys, the proxy's URLs and no unused token. */
  AgentLaunchSpec createLaunchSpec(int proxyPort) {
    AgentSettings settings = reader.settings();
    int routeIndex = 0;
    for (List<ConfiguredProvider> providers : providersByUrl.values()) {
      String url = ModelProxy.formatRouteUrl(proxyPort, routeIndex++);
      providers.forEach(provider -> provider.redirector().accept(url));
    }
    settings.removeEntries(reader.proxy().unused());
    Set<String> secretValues = new HashSet<>(spec.secretValues());
    dummyKeys.keySet().stream()
        .filter(key -> key.length() >= ModelRoute.MIN_SECRET_LENGTH)
        .forEach(secretValues::add);
    List<Effect.NetworkEffect> proxiedHosts =
        listRoutes().stream().map(ModelRoute::getDestination).distinct().toList();
    return new AgentLaunchSpec(
        spec.title(),
        spec.commandLine(),
        settings.getFixedVariables(),
        settings.buildInheritedVariables(dummyKeys),
        spec.stateDirectories(),
        settings.buildFiles(dummyKeys),
        secretValues,
        Stream.concat(
                proxiedHosts.stream(), spec.modelHosts().stream().filter(_ -> hasDirectProviders))
            .distinct()
            .toList(),
        Stream.concat(
                spec.optionalHosts().stream(),
                proxiedHosts.stream()
                    .filter(_ -> !hasDirectProviders)
                    .map(Effect.NetworkEffect::host))
            .toList(),
        Optional.of(new AgentLaunchSpec.ProxyAccess(proxyPort, proxiedHosts, !hasDirectProviders)));
  }
}
