package dev.countersign.gateway.external;

import dev.countersign.action.Effect;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The launch parameters of an external agent.
 *
 * @param commandLine the program's absolute path and its arguments
 * @param fixedVariables variables that Countersign sets; {@code ~/} expands to the agent's home
 *     directory
 * @param inheritedVariables the user's variables that authenticate or configure the agent
 * @param stateDirectories the agent's state directories, relative to the home directory
 * @param secretValues the secret values in the variables and files
 * @param optionalHosts hosts that the agent works without, each a domain or a first label and
 *     {@code .*}; they are refused without a card unless one of its tools is running
 * @param proxy empty if the agent connects to all of {@code modelHosts} directly
 */
public record AgentLaunchSpec(
    String title,
    List<String> commandLine,
    Map<String, String> fixedVariables,
    Map<String, String> inheritedVariables,
    List<String> stateDirectories,
    List<ConfigFile> configFiles,
    Set<String> secretValues,
    List<Effect.NetworkEffect> modelHosts,
    List<String> optionalHosts,
    Optional<ProxyAccess> proxy) {
  /**
   * The model proxy's loopback {@code port}, which replaces direct access to {@code hosts}.
   *
   * @param coversAllProviders false if the agent has another sign-in, which is not proxied
   */
  public record ProxyAccess(
      int port, List<Effect.NetworkEffect> hosts, boolean coversAllProviders) {}

  public boolean isFullyProxied() {
    return proxy.filter(ProxyAccess::coversAllProviders).isPresent();
  }

  public boolean isProxied(Effect.RemoteModelEffect model) {
    return proxy.stream()
        .flatMap(access -> access.hosts().stream())
        .anyMatch(host -> host.address().equals(model.address()));
  }

  /**
   * A credential or settings file.
   *
   * @param source the user's file, as shown on a card; empty if Countersign generates it
   * @param target a direct child of a state directory
   */
  public record ConfigFile(String source, String target, String text) {}

  /** Omits the secret values. */
  @Override
  public String toString() {
    return title;
  }
}
