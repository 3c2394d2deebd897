package dev.countersign.gateway.command;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.gateway.file.ExternalFileAccess;
import dev.countersign.sandbox.ConnectionAuthorizer;
import dev.countersign.sandbox.SandboxRequest;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.stage.CommandLayer;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Builds the sandbox requests of commands, the required check and external agents. */
public final class SandboxRequestFactory {
  private final Stage stage;
  private final HiddenPathResolver hiddenPathResolver;
  private final SandboxResourceAuthorizer resourceAuthorizer;
  private final ShimServer shimServer;

  public SandboxRequestFactory(
      Stage stage,
      HiddenPathResolver hiddenPathResolver,
      SandboxResourceAuthorizer resourceAuthorizer,
      ShimServer shimServer) {
    this.shimServer = shimServer;
    this.stage = stage;
    this.hiddenPathResolver = hiddenPathResolver;
    this.resourceAuthorizer = resourceAuthorizer;
  }

  /**
   * A request that is ready to run.
   *
   * @param hiddenPaths the workspace-relative paths that are hidden from the process
   */
  public record PreparedRequest(SandboxRequest request, List<String> hiddenPaths) {}

  /**
   * Starts a request that has {@code resources}, no network access and every other secret hidden.
   */
  public Builder createBuilder(
      String command, CommandLayer layer, SandboxResourceAuthorizer.GrantedResources resources) {
    return new Builder(command, layer, resources);
  }

  /** Returns the restorer of what is masked from the process of {@code prepared}. */
  public MaskedContentRestorer createRestorer(PreparedRequest prepared, SecretRedactor redactor) {
    return new MaskedContentRestorer(
        stage.getBlobStore(),
        redactor,
        new HiddenFileCopies(
            hiddenPathResolver, prepared.request().layer(), prepared.hiddenPaths()));
  }

  /** Collects the access that was authorized for one process. */
  public final class Builder {
    private final String command;
    private final CommandLayer layer;
    private final SandboxResourceAuthorizer.GrantedResources resources;
    private final List<FileEffect> approvedFiles = new ArrayList<>();
    private final List<String> visibleSecrets;
    private final List<SandboxRequest.BindMount> mounts = new ArrayList<>();
    private final List<Path> hiddenExternalPaths = new ArrayList<>();
    private final Map<String, String> environment;
    private final Set<Integer> ports = new HashSet<>();
    private Optional<ConnectionAuthorizer> connectionAuthorizer = Optional.empty();

    private Builder(
        String command, CommandLayer layer, SandboxResourceAuthorizer.GrantedResources resources) {
      this.command = command;
      this.layer = layer;
      this.resources = resources;
      this.visibleSecrets = new ArrayList<>(resources.secrets());
      this.environment = new HashMap<>(resources.environment());
    }

    /**
     * Makes the approved {@code files} accessible; {@code externalAccess} mounts those outside the
     * workspace.
     */
    Builder addApprovedFiles(List<FileEffect> files, ExternalFileAccess externalAccess) {
      approvedFiles.addAll(files);
      hiddenExternalPaths.addAll(externalAccess.getHiddenPaths());
      return addMounts(externalAccess.getMounts());
    }

    Builder addVisibleSecrets(List<String> paths) {
      visibleSecrets.addAll(paths);
      return this;
    }

    public Builder addMounts(List<SandboxRequest.BindMount> additionalMounts) {
      mounts.addAll(additionalMounts);
      return this;
    }

    /** Mounts the shims, whose calls reach {@code authorizer} once the network is enabled. */
    public Builder enableShims(ActionConnectionAuthorizer authorizer) throws IOException {
      authorizer.setShimServer(shimServer);
      return addMounts(shimServer.getMount().stream().toList());
    }

    public Builder addEnvironment(Map<String, String> variables) {
      environment.putAll(variables);
      return this;
    }

    /**
     * Sends connections to {@code authorizer}, and forwards {@code hostPorts} and the policy's
     * service ports.
     */
    public Builder enableNetwork(ConnectionAuthorizer authorizer, Collection<Integer> hostPorts) {
      connectionAuthorizer = Optional.of(authorizer);
      ports.addAll(resourceAuthorizer.getServicePorts());
      ports.addAll(hostPorts);
      return this;
    }

    /** Returns the names by which the command refers to its approved files. */
    private List<Path> listLinkedPaths() {
      return approvedFiles.stream()
          .flatMap(file -> file.aliases().stream())
          .filter(name -> name.startsWith("/"))
          .map(Path::of)
          .toList();
    }

    /** Resolves the hidden paths, which may run git on the layer. */
    public PreparedRequest buildRequest() throws IOException, InterruptedException {
      List<String> hiddenPaths =
          hiddenPathResolver.resolveHiddenPaths(layer, approvedFiles, visibleSecrets);
      OutsideReadAuthorizer.OutsideView outside =
          resourceAuthorizer
              .getOutsideReads()
              .buildView(
                  resources.outsidePaths(),
                  layer,
                  approvedFiles.stream()
                      .map(file -> stage.getWorkspace().getRoot().resolve(file.path()))
                      .toList());
      // A later mount covers an earlier one, so the command's own approvals follow the directories.
      mounts.addAll(0, outside.mounts());
      outside.hiddenPaths().stream()
          .filter(path -> hiddenExternalPaths.stream().noneMatch(path::startsWith))
          .toList()
          .forEach(hiddenExternalPaths::add);
      OutsideReadAuthorizer.substituteSettings(layer, hiddenExternalPaths);
      // The check must not depend on files that the agent left in /tmp.
      Optional<Path> tmpDirectory =
          layer.isCheck() ? Optional.empty() : stage.getView().findBackingPath(WorkspaceView.TMP);
      return new PreparedRequest(
          new SandboxRequest(
              command,
              layer,
              tmpDirectory,
              Stream.concat(mounts.stream(), resources.binds().stream()).toList(),
              Stream.concat(
                      hiddenExternalPaths.stream(),
                      hiddenPaths.stream().map(stage.getWorkspace().getRoot()::resolve))
                  .toList(),
              Map.copyOf(environment),
              connectionAuthorizer,
              Set.copyOf(ports),
              Stream.concat(listLinkedPaths().stream(), outside.linkedPaths().stream()).toList(),
              resourceAuthorizer.getLimits()),
          hiddenPaths);
    }
  }
}
