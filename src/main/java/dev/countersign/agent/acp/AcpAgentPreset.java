package dev.countersign.agent.acp;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.countersign.action.Json;
import dev.countersign.policy.RuleFiles;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One agent's entry in {@code agents.json}. Paths are relative to the home directory.
 *
 * @param npmPackage the npm package that provides its program
 * @param signInInstructions sign-in instructions for the user
 * @param mode the session mode in which it requests permission before acting, or empty
 * @param extraInstructions agent-specific text appended to the common instructions
 * @param fixedVariables environment variables that enable permission requests and disable updates
 *     and telemetry
 * @param generatedFiles generated settings files, for settings that have no environment variable
 * @param variables the names of the user's environment variables to pass to it
 * @param stateDirectories its state directories, which are replaced by private ones
 * @param homeVariables the variables that relocate its files, each mapped to the directory that it
 *     replaces
 * @param files its credential and settings files, each mapped to the directory of its copy
 * @param omittedKeys top-level keys to remove from the copies
 * @param refreshTokens keys of single-use tokens, whose use from a copy would sign the user out
 * @param hosts its model hosts, each mapped to a pattern that selects it in the settings; an empty
 *     pattern marks the default
 */
public record AcpAgentPreset(
    String name,
    String title,
    List<String> command,
    @JsonProperty("install") String npmPackage,
    @JsonProperty("signIn") String signInInstructions,
    String mode,
    @JsonProperty("briefing") String extraInstructions,
    boolean reportsCost,
    @JsonProperty("switches") Map<String, String> fixedVariables,
    @JsonProperty("imposed") Map<String, JsonNode> generatedFiles,
    List<String> variables,
    @JsonProperty("folders") List<String> stateDirectories,
    Map<String, String> homeVariables,
    Map<String, String> files,
    @JsonProperty("omitted") List<String> omittedKeys,
    List<String> refreshTokens,
    Map<String, String> hosts,
    List<String> quietHosts,
    AgentMcpSettings mcp,
    @Nullable ProxySettings proxy) {
  /**
   * How the agent is directed to the model proxy. A name in {@code urls} or {@code keys} is a
   * variable or, with a leading slash, a JSON pointer into its settings.
   *
   * @param urls where the base URL is set; the first is the variable that receives the proxy's URL
   * @param defaultUrl the base URL if none is set; empty if it is not known
   * @param unused the variables, top-level keys and files that an API key makes unnecessary
   * @param otherSignIn a pattern for settings under which the agent may not use the key or the URL;
   *     empty if there is none
   * @param providers the agent's built-in providers, by id
   */
  record ProxySettings(
      ProviderReader.Format format,
      List<String> urls,
      String defaultUrl,
      List<String> keys,
      List<String> unused,
      String otherSignIn,
      Map<String, KnownProvider> providers) {}

  /** A provider whose base URL is built into the agent. */
  record KnownProvider(String baseUrl, String keyVariable) {}

  public static final List<AcpAgentPreset> ALL = loadPresets();

  private static List<AcpAgentPreset> loadPresets() {
    try (InputStream input =
        requireNonNull(AcpAgentPreset.class.getResourceAsStream("agents.json"))) {
      return List.of(Json.MAPPER.readValue(input, AcpAgentPreset[].class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Optional<AcpAgentPreset> findByName(String name) {
    return ALL.stream().filter(preset -> preset.name.equalsIgnoreCase(name)).findFirst();
  }

  /**
   * Returns the preset for the program of {@code command}, or a preset with no credentials if there
   * is none.
   */
  public static AcpAgentPreset forCommand(List<String> command) {
    String program = RelativePaths.getFileName(command.getFirst());
    return ALL.stream()
        .filter(preset -> preset.command.getFirst().equals(program))
        .findFirst()
        .orElseGet(() ->
            new AcpAgentPreset(
                program,
                program,
                command,
                "",
                "Countersign gives an agent that it does not know no sign-in. Pass its key by sandbox.env in "
                    + RuleFiles.CONSTRAINTS
                    + ".",
                "",
                "",
                false,
                Map.of(),
                Map.of(),
                List.of(),
                List.of(),
                Map.of(),
                Map.of(),
                List.of(),
                List.of(),
                Map.of(),
                List.of(),
                AgentMcpSettings.NONE,
                null));
  }

  public String formatNotInstalledMessage(String program) {
    return program
        + " is not installed"
        + (program.contains("/") ? "." : ", or not on PATH.")
        + (npmPackage.isEmpty() ? "" : " Install it with: npm install -g " + npmPackage);
  }
}
