package dev.countersign.gateway.external;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Effect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.PathLocation;
import dev.countersign.action.ShellQuoting;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.command.CommandWriteAuthorizer;
import dev.countersign.gateway.command.SandboxRequestFactory;
import dev.countersign.gateway.command.SandboxResourceAuthorizer;
import dev.countersign.gateway.file.WriteValidator;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.Policy;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.SavedFileDetector;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Authorizes and starts the process of an external agent. */
public final class AgentLauncher {
  private final Stage stage;
  private final FileEffectAnalyzer fileAnalyzer;
  private final Authorizer authorizer;
  private final Policy policy;
  private final SecretRedactor redactor;
  private final HostEnvironment host;
  private final SandboxBackend sandbox;
  private final SandboxRequestFactory requestFactory;
  private final SandboxResourceAuthorizer resourceAuthorizer;
  private final WriteValidator validator;
  private final CommandWriteAuthorizer.Factory writeAuthorizerFactory;

  public AgentLauncher(
      Stage stage,
      FileEffectAnalyzer fileAnalyzer,
      Authorizer authorizer,
      Policy policy,
      SecretRedactor redactor,
      HostEnvironment host,
      SandboxBackend sandbox,
      SandboxRequestFactory requestFactory,
      SandboxResourceAuthorizer resourceAuthorizer,
      WriteValidator validator,
      CommandWriteAuthorizer.Factory writeAuthorizerFactory) {
    this.stage = stage;
    this.fileAnalyzer = fileAnalyzer;
    this.authorizer = authorizer;
    this.policy = policy;
    this.redactor = redactor;
    this.host = host;
    this.sandbox = sandbox;
    this.requestFactory = requestFactory;
    this.resourceAuthorizer = resourceAuthorizer;
    this.validator = validator;
    this.writeAuthorizerFactory = writeAuthorizerFactory;
  }

  /** See {@link AgentLaunchAuthorizer}. Returns the approved model endpoints. */
  public List<Effect.RemoteModelEffect> authorizeLaunch(AgentLaunchSpec spec)
      throws InterruptedException {
    return new AgentLaunchAuthorizer(authorizer, redactor, sandbox.getCapabilities())
        .authorizeLaunch(spec);
  }

  /** Starts the agent on a new layer. {@code models} is the result of {@link #authorizeLaunch}. */
  public AgentProcess startAgent(
      AgentLaunchSpec spec,
      AgentHomeDirectory privateHome,
      List<Effect.RemoteModelEffect> models,
      List<Integer> servicePorts)
      throws IOException, InterruptedException {
    Path home =
        sandbox.getCapabilities().isolatesFileSystem() ? host.home() : privateHome.getDirectory();
    var connections =
        new AgentConnectionAuthorizer(
            resourceAuthorizer.createConnectionAuthorizer(
                spec.title() + ", or a command that it runs",
                "",
                new CommandWatchdog(policy.getLimits().commandTimeout(), _ -> {}),
                List.of()),
            spec.optionalHosts(),
            Stream.concat(
                    models.stream().filter(model -> !spec.isProxied(model)),
                    Stream.concat(
                            spec.proxy().stream().map(AgentLaunchSpec.ProxyAccess::port),
                            servicePorts.stream())
                        .map(port -> new Effect.RemoteModelEffect("127.0.0.1:" + port, true)))
                .toList());
    SandboxResourceAuthorizer.GrantedResources resources =
        resourceAuthorizer.authorizeResources(spec.title());
    List<SandboxRequest.BindMount> binds = new ArrayList<>(privateHome.prepareMounts(spec));
    String command = buildCommandLine(spec, binds);
    var saveDetector =
        new SavedFileDetector(stage.getWorkspace(), fileAnalyzer::isHidden, stage.getDirectory());
    CommandLayer layer = stage.createCommandLayer();
    try {
      SandboxRequestFactory.PreparedRequest prepared =
          requestFactory
              .createBuilder(command, layer, resources)
              .addMounts(binds)
              .addEnvironment(buildEnvironment(spec, home))
              .enableShims(connections.getDelegate())
              .enableNetwork(connections, connections.getModelPorts())
              .buildRequest();
      return new AgentProcess(
          stage,
          fileAnalyzer,
          policy,
          redactor,
          sandbox.getCapabilities(),
          spec.stateDirectories().stream().map(home::resolve).toList(),
          connections,
          new AgentWriteAuthorizer(
              stage,
              fileAnalyzer,
              authorizer,
              policy,
              validator,
              writeAuthorizerFactory,
              spec,
              requestFactory.createRestorer(prepared, redactor)),
          saveDetector,
          layer,
          sandbox.start(prepared.request()));
    } catch (IOException | InterruptedException | RuntimeException e) {
      try (layer;
          saveDetector) {
        throw e;
      }
    }
  }

  private static Map<String, String> buildEnvironment(AgentLaunchSpec spec, Path home) {
    Map<String, String> environment = new HashMap<>(spec.inheritedVariables());
    spec.fixedVariables()
        .forEach((name, value) ->
            environment.put(name, value.startsWith("~/") ? home + value.substring(1) : value));
    environment.putAll(Map.of("HOME", home.toString(), "SHELL", "/bin/bash"));
    return environment;
  }

  /**
   * Builds the command line, and adds to {@code binds} the files in it that the sandbox would not
   * contain.
   */
  private String buildCommandLine(AgentLaunchSpec spec, List<SandboxRequest.BindMount> binds)
      throws IOException {
    List<String> arguments = new ArrayList<>();
    for (String argument : spec.commandLine()) {
      String sandboxArgument = argument;
      if (sandbox.getCapabilities().isolatesFileSystem()
          && argument.startsWith("/")
          && Files.isRegularFile(Path.of(argument))) {
        Path realPath = Path.of(argument).toRealPath();
        PathLocation location = fileAnalyzer.analyzeAccess(FileAccess.READ, realPath).location();
        sandboxArgument = realPath.toString();
        if (location == PathLocation.OUTSIDE || location == PathLocation.PRIVATE) {
          // A Node.js program needs its sibling packages.
          int nodeModulesIndex = sandboxArgument.indexOf("/node_modules/");
          Path source =
              nodeModulesIndex < 0
                  ? realPath
                  : Path.of(sandboxArgument.substring(0, nodeModulesIndex), "node_modules");
          binds.add(new SandboxRequest.BindMount(source, Path.of("/run/agent" + source), false));
          sandboxArgument = "/run/agent" + realPath;
        } else if (location == PathLocation.PROGRAMS && isInToolchainDirectory(Path.of(argument))) {
          sandboxArgument = argument;
        }
      }
      arguments.add(ShellQuoting.quoteWord(sandboxArgument));
    }
    return "exec " + String.join(" ", arguments);
  }

  /**
   * A version manager's shim selects the program by its own name, so the symlink is not resolved.
   */
  private boolean isInToolchainDirectory(Path link) throws IOException {
    return fileAnalyzer.analyzeAccess(FileAccess.READ, requireNonNull(link.getParent())).location()
        == PathLocation.PROGRAMS;
  }
}
