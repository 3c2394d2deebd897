package dev.countersign.gateway.external;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.Verdict;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.AuthorizationResult;
import dev.countersign.approval.Authorizer;
import dev.countersign.sandbox.SandboxCapabilities;
import dev.countersign.secrets.SecretRedactor;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Authorizes the launch of an external agent. Each decision lasts for the task. */
public final class AgentLaunchAuthorizer {
  private static final String CONFINED_NOTICE =
      "It runs in the sandbox, on the stage. It may read, edit and run commands there without asking. What it wrote is judged after each turn.";
  private static final String UNCONFINED_NOTICE =
      """
      There is no sandbox on this machine.
      Enforced: it starts in a copy of the workspace, without your secret files and variables. What it writes in that copy is judged, checked and reviewed. What it asks is decided by your rules.
      Not enforced: anything that it does without asking. It can read and change all your files, the real workspace included, and reach any host.\
      """;

  private final Authorizer authorizer;
  private final SecretRedactor redactor;
  private final SandboxCapabilities capabilities;

  public AgentLaunchAuthorizer(
      Authorizer authorizer, SecretRedactor redactor, SandboxCapabilities capabilities) {
    this.authorizer = authorizer;
    this.redactor = redactor;
    this.capabilities = capabilities;
  }

  /**
   * Authorizes the launch, the credentials and the model hosts, and returns those hosts.
   *
   * @throws TaskHaltedException if any of them is refused
   */
  public List<Effect.RemoteModelEffect> authorizeLaunch(AgentLaunchSpec spec)
      throws InterruptedException {
    String title = spec.title();
    String command = String.join(" ", spec.commandLine());
    spec.secretValues().forEach(redactor::addValue);
    requireAuthorization(
        AuthorizationRequest.createInternal(
            "Start " + title + (capabilities.isConfined() ? "" : " with no sandbox"),
            List.of(new Effect.AgentLaunchEffect(title, command)),
            command,
            capabilities.isConfined() ? CONFINED_NOTICE : UNCONFINED_NOTICE));
    requireAuthorization(
        AuthorizationRequest.createInternal(
            "Give " + title + " its sign-in and settings",
            Stream.concat(
                    spec.configFiles().stream()
                        .filter(file -> !file.source().isEmpty())
                        .map(file ->
                            new Effect.SandboxResourceEffect(
                                Effect.SandboxResourceType.SECRETS, file.source())),
                    spec.inheritedVariables().keySet().stream()
                        .sorted()
                        .map(name ->
                            new Effect.SandboxResourceEffect(Effect.SandboxResourceType.ENV, name)))
                .toList(),
            null,
            describeSignIn(spec)));
    List<Effect.RemoteModelEffect> modelHosts =
        spec.modelHosts().stream()
            .map(host ->
                new Effect.RemoteModelEffect(
                    host.address(), HostAddresses.isOnPrivateNetwork(host.host())))
            .toList();
    List<Effect.RemoteModelEffect> permittedHosts =
        modelHosts.stream()
            .filter(
                host -> authorizer.evaluateEffects(List.of(host)).computeVerdict() != Verdict.DENY)
            .toList();
    requireAuthorization(
        AuthorizationRequest.createInternal(
            "Let " + title + " reach its model",
            permittedHosts.isEmpty() ? modelHosts : permittedHosts,
            null,
            title
                + " sends the task, the files that it reads and command output there"
                + describeRouting(spec)));
    return permittedHosts;
  }

  private static String describeRouting(AgentLaunchSpec spec) {
    String proxied = "through Countersign's proxy, which masks secrets and enforces the cap";
    if (spec.isFullyProxied()) {
      return ", " + proxied + ".";
    }
    return spec.proxy().isEmpty()
        ? ", unmasked. Its commands can connect there too."
        : ". Requests to "
            + formatProxiedHosts(spec)
            + " go "
            + proxied
            + ". Those to other hosts are unmasked, and its commands can connect there too.";
  }

  private static String formatProxiedHosts(AgentLaunchSpec spec) {
    return spec.proxy().orElseThrow().hosts().stream()
        .map(Effect.NetworkEffect::address)
        .collect(Collectors.joining(", "));
  }

  private static String describeSignIn(AgentLaunchSpec spec) {
    String sourcesWithSecrets =
        Stream.concat(
                spec.configFiles().stream().map(file -> Map.entry(file.source(), file.text())),
                spec.inheritedVariables().entrySet().stream())
            .filter(source -> spec.secretValues().stream().anyMatch(source.getValue()::contains))
            .map(Map.Entry::getKey)
            .sorted()
            .collect(Collectors.joining(", "));
    return spec.title()
        + " and the commands that it runs get a private copy of these. Nothing is ever copied back. "
        + (spec.isFullyProxied()
            ? "The model's API key is replaced by a dummy key, and stays in Countersign's proxy."
            : spec.proxy().isPresent()
                ? "Only "
                    + formatProxiedHosts(spec)
                    + " is proxied, so the keys and access tokens of its other providers are the real ones."
                : "This sign-in is not proxied, so its keys and access tokens are the real ones.")
        + (sourcesWithSecrets.isEmpty()
            ? ""
            : " They can read a real key or token in: " + sourcesWithSecrets + ".");
  }

  private void requireAuthorization(AuthorizationRequest request) throws InterruptedException {
    if (authorizer.authorizeForTask(request) instanceof AuthorizationResult.Refused refused) {
      throw new TaskHaltedException(
          TaskOutcome.DENIED, "The agent was not started. " + refused.reason());
    }
  }
}
