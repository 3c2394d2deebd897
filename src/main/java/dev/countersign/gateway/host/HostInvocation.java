package dev.countersign.gateway.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.HostProcessRunner;
import dev.countersign.sandbox.ProcessResult;
import dev.countersign.sandbox.ShimChannel;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs programs on the host for one shim call. Closing it deletes their inputs and outputs. */
final class HostInvocation implements AutoCloseable {
  /** The arguments are passed as positional parameters, so the shell never parses them. */
  private static final String REDIRECTING_SCRIPT =
      "exec \"$@\" <\"$0/stdin\" >\"$0/stdout\" 2>\"$0/stderr\"";

  private static final List<String> CREDENTIAL_FILES =
      List.of(
          ".config/gh/hosts.yml",
          ".config/glab-cli/config.yml",
          ".git-credentials",
          ".docker/config.json",
          ".kube/config",
          ".aws/credentials");

  @SuppressWarnings("ArrayRecordComponent") // Results are never compared or modified.
  record Result(int exitCode, byte[] standardOutput, byte[] standardError) {
    String getText() {
      return new String(standardOutput, UTF_8);
    }
  }

  private final TaskContext context;
  private final Path temporaryDirectory;

  HostInvocation(TaskContext context) throws IOException {
    this.context = context;
    this.temporaryDirectory = Files.createTempDirectory(context.stage().getDirectory(), "host-");
  }

  /** Returns a new empty directory that is deleted on close. */
  Path createDirectory() throws IOException {
    return Files.createTempDirectory(temporaryDirectory, "");
  }

  /**
   * Git, also as a child of the program, runs no hooks and ignores a bare repository that it
   * discovers.
   */
  Result runProgram(
      Path directory,
      String name,
      List<String> arguments,
      Map<String, String> variables,
      byte[] input)
      throws IOException, InterruptedException {
    Path program =
        context
            .host()
            .findProgram(name, context.workspace().getRoot())
            .orElseThrow(() -> new InvalidProposalException(name + " is not installed."));
    Map<String, String> environment = new HashMap<>(variables);
    environment.put(
        "GIT_CONFIG_PARAMETERS",
        "'core.hooksPath=/dev/null' 'core.fsmonitor=false' 'safe.bareRepository=explicit'");
    Files.write(temporaryDirectory.resolve("stdin"), input);
    ProcessResult result =
        new HostProcessRunner(context.host(), directory)
            .runProgram(
                Path.of("/bin/sh"),
                Stream.concat(
                        Stream.of(
                            "-c",
                            REDIRECTING_SCRIPT,
                            temporaryDirectory.toString(),
                            program.toString()),
                        arguments.stream())
                    .toList(),
                environment,
                new CommandWatchdog(
                    context.authorizer().getEvaluator().getPolicy().getLimits().commandTimeout(),
                    _ -> {}));
    if (result.killed()) {
      throw new InvalidProposalException(name + " timed out on the host.");
    }
    return new Result(result.exitCode(), readOutput("stdout"), readOutput("stderr"));
  }

  private byte[] readOutput(String name) throws IOException {
    Path file = temporaryDirectory.resolve(name);
    if (Files.size(file) > ShimChannel.MAX_DATA_BYTES) {
      throw new InvalidProposalException(
          "The program ran, but its "
              + name
              + " exceeds the limit: maxBytes="
              + ShimChannel.MAX_DATA_BYTES);
    }
    return Files.readAllBytes(file);
  }

  /** Sends the output of {@code result} into the sandbox, with secrets masked. */
  void printResult(Result result, ShimChannel channel) throws IOException {
    CREDENTIAL_FILES.forEach(
        file -> context.redactor().registerFile(context.host().home().resolve(file)));
    channel.printOutput(maskSecrets(result.standardOutput()), maskSecrets(result.standardError()));
  }

  /** Output without a secret keeps its bytes, so that binary data stays intact. */
  private byte[] maskSecrets(byte[] output) {
    String text = new String(output, UTF_8);
    String masked = context.redactor().redactText(text);
    return masked.equals(text) ? output : masked.getBytes(UTF_8);
  }

  @Override
  public void close() throws IOException {
    FileTrees.deleteRecursively(temporaryDirectory);
  }
}
