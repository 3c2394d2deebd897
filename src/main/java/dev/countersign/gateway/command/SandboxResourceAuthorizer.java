package dev.countersign.gateway.command;

import dev.countersign.action.Effect;
import dev.countersign.action.Effect.SandboxResourceType;
import dev.countersign.action.HostAddresses;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.AuthorizationRequest;
import dev.countersign.approval.Authorizer;
import dev.countersign.approval.SecretLoader;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.PathPatterns;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.CommandLimits;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Authorizes the policy's {@code sandbox} entries on first use. Each decision lasts for the task.
 */
public final class SandboxResourceAuthorizer {
  private final Workspace workspace;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final Policy policy;
  private final SecretRedactor redactor;
  private final HostEnvironment host;
  private final HiddenPathResolver hiddenPathResolver;
  private final OutsideReadAuthorizer outsideReads;

  public SandboxResourceAuthorizer(
      Workspace workspace,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      SecretRedactor redactor,
      HostEnvironment host,
      HiddenPathResolver hiddenPathResolver) {
    this.workspace = workspace;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.policy = policy;
    this.redactor = redactor;
    this.host = host;
    this.hiddenPathResolver = hiddenPathResolver;
    this.outsideReads =
        new OutsideReadAuthorizer(fileAnalyzer, authorizer, redactor, host, hiddenPathResolver);
  }

  /**
   * The resources granted to a command. {@code secrets} contains the restricted paths that it may
   * read.
   */
  public record GrantedResources(
      Map<String, String> environment,
      List<SandboxRequest.BindMount> binds,
      List<String> secrets,
      OutsideReadAuthorizer.GrantedPaths outsidePaths) {
    static final GrantedResources NONE = ofPaths(OutsideReadAuthorizer.GrantedPaths.NONE);

    public static GrantedResources ofEnvironment(Map<String, String> environment) {
      return new GrantedResources(
          environment, List.of(), List.of(), OutsideReadAuthorizer.GrantedPaths.NONE);
    }

    private static GrantedResources ofPaths(OutsideReadAuthorizer.GrantedPaths paths) {
      return new GrantedResources(Map.of(), List.of(), List.of(), paths);
    }
  }

  /** Authorizes every entry except services, which are authorized on their first connection. */
  public GrantedResources authorizeResources(String command)
      throws IOException, InterruptedException {
    OutsideReadAuthorizer.GrantedPaths outsidePaths =
        outsideReads.authorizePaths(policy.getSandboxResources(), command);
    if (policy.getSandboxResources().isEmpty()) {
      return GrantedResources.ofPaths(outsidePaths);
    }
    var resources =
        new GrantedResources(
            authorizeVariables(command),
            authorizeDockerSocket(command),
            authorizeSecrets(hiddenPathResolver.listRestrictedPaths(), command),
            outsidePaths);
    // A secret file that was saved while a card was pending must also be hidden.
    SecretLoader.rescanWorkspace(fileAnalyzer, redactor);
    return resources;
  }

  /**
   * Creates the authorizer for the connections of one action.
   *
   * @param command null if the action is not a command, in which case no service entry applies
   * @param approved the connections that the action's own authorization covers
   */
  public ActionConnectionAuthorizer createConnectionAuthorizer(
      @Nullable String command,
      String reason,
      CommandWatchdog watchdog,
      List<Effect.NetworkEffect> approved) {
    return new ActionConnectionAuthorizer(authorizer, this, command, reason, watchdog, approved);
  }

  /** Authorizes the resources of a command that runs no project code: only git needs any. */
  GrantedResources authorizeReadOnlyResources(String command, List<Effect.CommandEffect> commands)
      throws IOException, InterruptedException {
    return commands.stream().anyMatch(effect -> effect.programs().contains("git"))
        ? GrantedResources.ofPaths(
            new OutsideReadAuthorizer.GrantedPaths(
                outsideReads.authorizeRepository(command), List.of()))
        : GrantedResources.NONE;
  }

  OutsideReadAuthorizer getOutsideReads() {
    return outsideReads;
  }

  /**
   * Returns notes that name the settings that the failed {@code result} of {@code request} lacked.
   */
  List<String> listFailureNotes(ProcessResult result, SandboxRequest request) throws IOException {
    return new FailureAdvisor(
            fileAnalyzer, host, hiddenPathResolver.sandbox().getCapabilities().isConfined())
        .listNotes(result, request);
  }

  HostEnvironment getHost() {
    return host;
  }

  CommandLimits getLimits() {
    return CommandLimits.of(policy.getLimits());
  }

  Set<Integer> getServicePorts() {
    return listResources(SandboxResourceType.SERVICES).stream()
        .map(service -> Integer.parseInt(service.name().replaceFirst(".*:", "")))
        .collect(Collectors.toSet());
  }

  /** Returns the policy's service entry that matches {@code connection}. */
  Optional<Effect.SandboxResourceEffect> findService(Effect.NetworkEffect connection) {
    return Optional.of(
            new Effect.SandboxResourceEffect(
                SandboxResourceType.SERVICES, "localhost:" + connection.port()))
        .filter(service ->
            HostAddresses.isLocalHost(connection.host())
                && listResources(SandboxResourceType.SERVICES).contains(service));
  }

  private Map<String, String> authorizeVariables(String command) throws InterruptedException {
    Map<String, String> variables = new HashMap<>();
    for (Effect.SandboxResourceEffect variable : listResources(SandboxResourceType.ENV)) {
      String value = host.environment().get(variable.name());
      if (value != null && authorizeResource(variable, command)) {
        variables.put(variable.name(), value);
      }
    }
    return variables;
  }

  /**
   * Returns the {@code restrictedPaths} that are granted, never including one that the policy
   * denies reading.
   */
  private List<String> authorizeSecrets(List<String> restrictedPaths, String command)
      throws IOException, InterruptedException {
    List<String> visiblePaths = new ArrayList<>();
    for (Effect.SandboxResourceEffect secret : listResources(SandboxResourceType.SECRETS)) {
      var pattern = new PathPatterns(List.of(secret.name()));
      List<String> matching = new ArrayList<>();
      for (String path : restrictedPaths) {
        if (pattern.matchesByLastPattern(path)
            && !hiddenPathResolver.isReadDenied(workspace.getRoot().resolve(path))) {
          matching.add(path);
        }
      }
      if (!matching.isEmpty() && authorizeResource(secret, command)) {
        visiblePaths.addAll(matching);
      }
    }
    return visiblePaths;
  }

  private List<SandboxRequest.BindMount> authorizeDockerSocket(String command)
      throws IOException, InterruptedException {
    for (Effect.SandboxResourceEffect docker : listResources(SandboxResourceType.DOCKER)) {
      Path socket =
          Path.of(
              host.environment()
                  .getOrDefault("DOCKER_HOST", docker.name())
                  .replaceFirst("^unix://", ""));
      if (Files.exists(socket) && authorizeResource(docker, command)) {
        return List.of(
            new SandboxRequest.BindMount(socket.toRealPath(), Path.of(docker.name()), true));
      }
    }
    return List.of();
  }

  boolean authorizeResource(Effect.SandboxResourceEffect resource, String command)
      throws InterruptedException {
    return authorizer.authorizeForTask(AuthorizationRequest.of(resource, command, "")).isAllowed();
  }

  private List<Effect.SandboxResourceEffect> listResources(SandboxResourceType type) {
    return policy.getSandboxResources().stream()
        .filter(entry -> entry.resourceType() == type)
        .toList();
  }
}
