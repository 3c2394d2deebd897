package dev.countersign.gateway.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.analysis.ShimPrograms;
import dev.countersign.sandbox.ShimChannel;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.OutputDirectories;
import dev.countersign.workspace.file.HiddenFileMarkerScanner;
import dev.countersign.workspace.stage.ScratchFiles;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Refuses a shim call that would act on other inputs on the host than its command line implies. */
record ShimCallValidator(Stage stage, ShimChannel channel, ShimChannel.Call call) {
  private static final Map<String, String> VARIABLE_PREFIXES =
      Map.of(
          "gh", "GH_",
          "glab", "GLAB_|GITLAB_",
          "docker|podman", "DOCKER_|COMPOSE_|BUILDX_|CONTAINER_",
          "kubectl|oc|helm", "KUBECTL_|HELM_",
          "aws", "AWS_",
          "gcloud|gsutil|bq", "CLOUDSDK_",
          "az", "AZURE_",
          "doctl", "DIGITALOCEAN_");

  /** Variables that change only the presentation, or that the sandbox itself sets. */
  private static final Pattern IGNORED_VARIABLE =
      Pattern.compile(".*_(PAGER|DEBUG|TTY|NOTIFIER|PROMPT_DISABLED|CA_BUNDLE|CA_CERTS_FILE)");

  /**
   * Refuses a variable that configures the program, unless the host process gets the same value.
   */
  void requireForwardedVariables(
      Collection<String> forwardedNames, Map<String, String> hostVariables) throws IOException {
    for (Map.Entry<String, String> prefixes : VARIABLE_PREFIXES.entrySet()) {
      if (!call.program().matches(prefixes.getKey())) {
        continue;
      }
      String exportedNames =
          channel
              .captureText("compgen -e")
              .orElseThrow(() ->
                  new InvalidProposalException(
                      call.program() + " did not run, because its variables cannot be read."));
      for (String name : exportedNames.lines().toList()) {
        if (name.matches("(" + prefixes.getValue() + ")\\w+")
            && !forwardedNames.contains(name)
            && !IGNORED_VARIABLE.matcher(name).matches()
            && !channel
                .captureText("printf %s \"$" + name + "\"")
                .orElse("")
                .equals(hostVariables.getOrDefault(name, ""))) {
          throw new InvalidProposalException(
              "%s did not run, because the variable %s is not passed to the host. Use the equivalent option."
                  .formatted(call.program(), name));
        }
      }
    }
  }

  /** Refuses an operand, or a source in a Dockerfile, that is scratch: the host has other bytes. */
  void requireNoScratchInput(Path directory) throws IOException {
    List<String> operands = new ArrayList<>(call.arguments());
    ShimPrograms.listInputFiles(call.program(), call.arguments())
        .forEach(file -> operands.set(file.index(), ""));
    if (call.program().matches("docker|podman") && operands.contains("build")) {
      var inputs = DockerBuildInputs.readInputs(channel, call.arguments(), directory);
      requireNoCopiedBuildOutput(inputs);
      inputs
          .sources()
          .forEach(source ->
              operands.add("./" + directory.relativize(inputs.contextDirectory()) + "/" + source));
    }
    for (String operand : operands) {
      // A pattern stands for its directory.
      String name = operand.replaceFirst("[^/*?]*[*?].*", "");
      // A bare word of docker is a subcommand or an image, even if a directory has that name.
      boolean mayBePath =
          name.contains("/")
              || !call.program().matches("docker|podman")
              || !call.arguments().contains(operand);
      if (mayBePath
          && name.matches("[\\w./][\\w./ -]{0,200}")
          && isStagedScratch(directory.resolve(name).normalize())) {
        throw new InvalidProposalException(
            "%s did not run. %s is ignored output that exists in this form only in the sandbox, and the program would read the real workspace. Ask the developer to run this command."
                .formatted(call.program(), name));
      }
    }
  }

  /**
   * Directories such as {@code .gradle} and {@code __pycache__} are caches, which no image needs.
   */
  private void requireNoCopiedBuildOutput(DockerBuildInputs inputs) throws IOException {
    for (String scratchPath : ScratchFiles.listScratchPaths(stage)) {
      Path path = stage.getWorkspace().getRoot().resolve(scratchPath);
      String name = String.valueOf(path.getFileName());
      if (OutputDirectories.isBuildDirectory(name)
          && !name.matches(".*cache.*|\\.gradle|\\.turbo|coverage")
          && inputs.copiesDirectory(path)) {
        throw new InvalidProposalException(
            "%s did not run. The Dockerfile copies %s, which exists in this form only in the sandbox. If the image does not need it, delete it or list it in .dockerignore. Otherwise ask the developer to run this command."
                .formatted(call.program(), scratchPath));
      }
    }
  }

  private boolean isStagedScratch(Path path) throws IOException {
    Optional<String> relativePath = stage.getWorkspace().relativize(path);
    return relativePath.isPresent()
        && !relativePath.get().isEmpty()
        && stage.getWorkspace().isScratch(relativePath.get(), stage.getView().isDirectory(path))
        && stage
            .getView()
            .findBackingPath(path)
            .filter(backing -> !backing.equals(path))
            .isPresent();
  }

  /** Refuses a masked value, which would replace the real one on the remote system. */
  byte[] requireNoPlaceholder(byte[] input) throws IOException {
    if (HiddenFileMarkerScanner.containsMarker(input)) {
      throw new InvalidProposalException(
          call.program()
              + " did not run, because its input comes from a file that is hidden from commands. Name the file, as in: test -r FILE && COMMAND");
    }
    if (SecretRedactor.countMarkers(input) > 0) {
      throw new InvalidProposalException(
          call.program()
              + " did not run, because its input contains a secret's placeholder in place of the real value.");
    }
    return input;
  }

  void requireNoPlaceholderInArguments() throws IOException {
    requireNoPlaceholder(String.join(" ", call.arguments()).getBytes(UTF_8));
  }
}
