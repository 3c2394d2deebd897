package dev.countersign.agent.acp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.countersign.action.Effect;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.TaskHaltedException;
import dev.countersign.action.TaskOutcome;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.workspace.file.RelativePaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;

/** Loads an agent's current credentials and settings, and extracts its API keys and model hosts. */
public record AgentCredentialLoader(AcpAgentPreset preset, HostEnvironment hostEnvironment) {
  private static final int MAX_FILE_BYTES = 16 * 1024 * 1024;
  private static final Pattern COMMENT = Pattern.compile("(?m)^[ \\t]*#.*");
  private static final Pattern NAMED_VARIABLE =
      Pattern.compile("(?:env_?[kK]ey\"? *[=:] *[\"']|\\{env:)(\\w+)");
  private static final Pattern BASE_URL =
      Pattern.compile("(?i)base_?url\"? *[=:] *[\"']?(https?://[^\\s\"']+)");

  /** Requires a digit, which distinguishes a key from a variable name. */
  private static final Pattern KEY =
      Pattern.compile(
          "(?i)(?:key|token|secret|password|access|refresh)\"? *[=:] *[\"']?(?:Bearer )?((?=[a-z_.+/=~-]*[0-9])\\w[\\w.+/=~-]{15,})");

  /** Returns the names of the preset's variables and files that exist. */
  public List<String> listCredentialSources() {
    return Stream.concat(
            preset.variables().stream()
                .filter(name -> !hostEnvironment.environment().getOrDefault(name, "").isEmpty()),
            preset.files().keySet().stream()
                .map(this::resolveSource)
                .filter(Files::isRegularFile)
                .map(this::formatPath))
        .toList();
  }

  /** Returns the names of the MCP servers that are left out of the copied settings. */
  List<String> listMcpServers() throws IOException {
    List<String> names = new ArrayList<>();
    for (String file : preset.files().keySet()) {
      if (Files.isRegularFile(resolveSource(file))) {
        readSettingsFile(resolveSource(file), names::addAll);
      }
    }
    return names;
  }

  private String getTarget(String file) {
    return preset.files().get(file) + "/" + RelativePaths.getFileName(file);
  }

  /** Returns the location of the user's {@code file}, which a home variable may override. */
  private Path resolveSource(String file) {
    String target = getTarget(file);
    for (Map.Entry<String, String> variable : preset.homeVariables().entrySet()) {
      String directory = hostEnvironment.environment().getOrDefault(variable.getKey(), "");
      String prefix = variable.getValue().isEmpty() ? "" : variable.getValue() + "/";
      if (!directory.isEmpty() && target.startsWith(prefix)) {
        return Path.of(directory, target.substring(prefix.length())).toAbsolutePath();
      }
    }
    return hostEnvironment.home().resolve(file);
  }

  private String formatPath(Path file) {
    Path home = hostEnvironment.home();
    return file.startsWith(home) ? "~/" + home.relativize(file) : file.toString();
  }

  /** Points each home variable that the user has set at the private copy. */
  private Map<String, String> buildFixedVariables() {
    Map<String, String> variables = new TreeMap<>(preset.fixedVariables());
    preset
        .homeVariables()
        .forEach((name, directory) -> {
          if (hostEnvironment.environment().containsKey(name)) {
            variables.put(name, "~/" + directory);
          }
        });
    return variables;
  }

  AgentLaunchSpec createLaunchSpec(List<String> command) throws IOException {
    List<AgentLaunchSpec.ConfigFile> files = new ArrayList<>();
    for (String file : preset.files().keySet()) {
      Path source = resolveSource(file);
      if (Files.isRegularFile(source)) {
        files.add(
            new AgentLaunchSpec.ConfigFile(
                formatPath(source), getTarget(file), readSettingsFile(source, _ -> {})));
      }
    }
    String settings =
        files.stream()
            .filter(file -> !file.source().endsWith(".md"))
            .map(file -> COMMENT.matcher(file.text()).replaceAll(""))
            .collect(joining("\n"));
    preset
        .generatedFiles()
        .forEach((target, content) ->
            files.add(new AgentLaunchSpec.ConfigFile("", target, content.toString())));
    Map<String, String> variables = new TreeMap<>();
    Stream.concat(preset.variables().stream(), findFirstGroups(NAMED_VARIABLE, settings))
        .forEach(name -> variables.put(name, hostEnvironment.environment().getOrDefault(name, "")));
    variables.values().removeIf(String::isEmpty);
    String settingsAndVariables =
        settings
            + variables.entrySet().stream().map(variable -> "\n" + variable).collect(joining());
    return new AgentLaunchSpec(
        preset.title(),
        command,
        buildFixedVariables(),
        variables,
        preset.stateDirectories(),
        files,
        findFirstGroups(KEY, settingsAndVariables).collect(Collectors.toSet()),
        findModelHosts(settingsAndVariables),
        preset.quietHosts(),
        Optional.empty());
  }

  private List<Effect.NetworkEffect> findModelHosts(String settings) {
    List<String> configuredHosts =
        Stream.concat(
                findFirstGroups(BASE_URL, settings),
                filterPresetHosts(hostPattern ->
                    !hostPattern.isEmpty()
                        && Pattern.compile(hostPattern).matcher(settings).find()))
            .toList();
    return (configuredHosts.isEmpty()
            ? filterPresetHosts(String::isEmpty)
            : configuredHosts.stream())
        .flatMap(host -> HostAddresses.parse(host, 443).stream())
        .distinct()
        .toList();
  }

  private Stream<String> filterPresetHosts(Predicate<String> patternFilter) {
    return preset.hosts().entrySet().stream()
        .filter(host -> patternFilter.test(host.getValue()))
        .map(Map.Entry::getKey);
  }

  private static Stream<String> findFirstGroups(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1));
  }

  private String readSettingsFile(Path file, Consumer<Collection<String>> omittedServersListener)
      throws IOException {
    String name = formatPath(file);
    if (!Files.isReadable(file) || Files.size(file) > MAX_FILE_BYTES) {
      throw new TaskHaltedException(
          TaskOutcome.FAILED,
          name
              + " cannot be read or is larger than 16 MiB, so "
              + preset.title()
              + " was not started.");
    }
    byte[] bytes = Files.readAllBytes(file);
    boolean isToml = name.endsWith(".toml");
    ObjectMapper mapper = AgentSettings.findMapper(name).orElse(null);
    if (mapper == null) {
      return new String(bytes, UTF_8);
    }
    try {
      JsonNode tree = mapper.readTree(new String(bytes, UTF_8).replaceFirst("^\uFEFF", ""));
      if (tree instanceof ObjectNode settings) {
        omittedServersListener.accept(settings.path(preset.mcp().serversKey()).propertyNames());
        settings.remove(preset.mcp().serversKey());
        blankRefreshTokens(settings.remove(preset.omittedKeys()));
      }
      return isToml ? mapper.writeValueAsString(tree) : tree.toString();
    } catch (JacksonException e) {
      // The parser's message is omitted because it quotes file content.
      throw new TaskHaltedException(
          TaskOutcome.FAILED,
          name
              + (isToml ? " is not valid TOML" : " is not valid JSON")
              + (e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr())
              + ", so "
              + preset.title()
              + " was not started.");
    }
  }

  /** Clears refresh tokens, except one equal to the access token, which does not rotate. */
  private void blankRefreshTokens(JsonNode node) {
    for (String key : preset.refreshTokens()) {
      JsonNode token = node.path(key);
      if (node instanceof ObjectNode parent
          && token.isString()
          && parent.valueStream().filter(token::equals).count() == 1) {
        parent.put(key, "");
      }
    }
    node.forEach(this::blankRefreshTokens);
  }
}
