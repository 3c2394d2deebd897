package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Json;
import dev.countersign.action.ShellQuoting;
import dev.countersign.hook.JsonSourceEditor.Node;
import dev.countersign.platform.HostEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Computes the bytes of an agent's settings file with Countersign's hook added or removed. Performs
 * no I/O.
 */
public final class HookSettings {
  /** The hook timeout written to the settings, which bounds how long a card can wait. */
  private static final int TIMEOUT_SECONDS = 600;

  public static final Duration DEADLINE =
      Duration.ofSeconds(HookAgentType.computeDeadlineSeconds(TIMEOUT_SECONDS));

  /** All three agents treat exit code 2 with a message on stderr as a denial. */
  private static final String DENY_ON_FAILURE_SUFFIX =
      " || sh -c 'echo Countersign could not answer, so the call is refused. >&2; exit 2'";

  private static final Pattern HOOK_COMMAND =
      Pattern.compile(
          "(?s)(.*[/ ])?countersign'? hook (claude|codex|gemini)( --deadline[ =]\\d+)?");

  private final HookAgentType agent;
  private final JsonSourceEditor editor;

  /**
   * Parses {@code bytes}.
   *
   * @throws JacksonException if they are not valid settings for {@code agent}
   */
  public HookSettings(HookAgentType agent, byte[] bytes) throws IOException {
    this.agent = agent;
    boolean isBlank = new String(bytes, UTF_8).replace("\uFEFF", "").isBlank();
    editor =
        new JsonSourceEditor(
            isBlank ? (new String(bytes, UTF_8) + "{}\n").getBytes(UTF_8) : bytes,
            agent == HookAgentType.GEMINI);
    List<Node> containers = findContainers(editor);
    for (int depth = 0; depth < containers.size(); depth++) {
      if (containers.get(depth).kind()
          != (depth < 2 ? JsonToken.START_OBJECT : JsonToken.START_ARRAY)) {
        throw new StreamReadException(
            List.of(
                    "the top-level value must be an object",
                    "\"hooks\" must be an object",
                    "\"" + agent.getEventName() + "\" must be a list")
                .get(depth));
      }
    }
  }

  /** Returns the configuration directory of {@code agent}. */
  public static Path getConfigDirectory(HookAgentType agent, HostEnvironment host) {
    String overridePath =
        host.environment()
            .getOrDefault(
                switch (agent) {
                  case CLAUDE -> "CLAUDE_CONFIG_DIR";
                  case CODEX -> "CODEX_HOME";
                  case GEMINI -> "GEMINI_CLI_HOME";
                },
                "");
    Path baseDirectory =
        overridePath.isEmpty() ? host.home() : Path.of(overridePath).toAbsolutePath();
    return overridePath.isEmpty() || agent == HookAgentType.GEMINI
        ? baseDirectory.resolve("." + agent.getKey())
        : baseDirectory;
  }

  public static Path getSettingsFile(HookAgentType agent, HostEnvironment host) {
    return getConfigDirectory(agent, host)
        .resolve(agent == HookAgentType.CODEX ? "hooks.json" : "settings.json");
  }

  /** Creates the entry that runs {@code launcher} and denies the call if the launcher fails. */
  public static ObjectNode createCommandHook(
      HookAgentType agent, Path launcher, Optional<Path> dataDirectory) {
    boolean isGemini = agent == HookAgentType.GEMINI;
    String command =
        dataDirectory
                .map(directory ->
                    "COUNTERSIGN_HOME=" + ShellQuoting.quoteWord(directory.toString()) + " ")
                .orElse("")
            + ShellQuoting.quoteWord(launcher.toString())
            + " hook "
            + agent.getKey()
            + (isGemini ? " --deadline " + DEADLINE.toSeconds() : "")
            + DENY_ON_FAILURE_SUFFIX;
    ObjectNode hook =
        Json.createObject()
            .put("type", "command")
            .put("command", command)
            .put("timeout", isGemini ? TIMEOUT_SECONDS * 1000 : TIMEOUT_SECONDS);
    return agent == HookAgentType.CLAUDE ? addClaudeSafeguards(hook) : hook;
  }

  /**
   * Makes a call fail if the hook fails, or if a link in its path changes after the hook starts.
   */
  private static ObjectNode addClaudeSafeguards(ObjectNode hook) {
    return hook.put("onFailure", "block").put("bindResolvedPaths", true);
  }

  public static ObjectNode createHttpHook(HookHttpServer.Address address) {
    ObjectNode hook = Json.createObject().put("type", "http").put("url", address.getUrl());
    hook.putObject("headers").put("Authorization", address.getAuthorizationHeader());
    return addClaudeSafeguards(hook.put("timeout", TIMEOUT_SECONDS));
  }

  /** Returns the key of the setting that disables all hooks, if one is set. */
  public Optional<String> findDisablingKey() throws IOException {
    JsonNode settings = editor.parseValue(editor.getRoot());
    return settings.path("disableAllHooks").asBoolean(false)
        ? Optional.of("disableAllHooks")
        : settings.at("/hooksConfig/enabled").asBoolean(true)
            ? Optional.empty()
            : Optional.of("hooksConfig.enabled");
  }

  /**
   * Returns how many of the hook's containers exist: the root object, "hooks" and the event's
   * array.
   */
  public int getContainerDepth() {
    return findContainers(editor).size();
  }

  public boolean containsHook() throws IOException {
    return !findInstalledHooks(editor).isEmpty();
  }

  /**
   * Returns the file with {@code hook} as Countersign's only hook. It is appended, because Codex
   * identifies hooks by index.
   */
  public byte[] addHook(ObjectNode hook) throws IOException {
    List<HookLocation> installedHooks = findInstalledHooks(editor);
    if (installedHooks.size() == 1
        && installedHooks.getFirst().group().findMember("matcher").isEmpty()) {
      Node existingHook = installedHooks.getFirst().hook();
      return (editor.parseValue(existingHook).equals(hook)
              ? editor
              : editor.replaceValue(existingHook, hook))
          .toBytes();
    }
    JsonSourceEditor edited = removeInstalledHooks();
    List<Node> containers = findContainers(edited);
    ObjectNode group = Json.createObject();
    group.putArray("hooks").add(hook);
    ArrayNode groups = Json.MAPPER.createArrayNode().add(group);
    return (switch (containers.size()) {
          case 1 ->
              edited.appendValue(
                  containers.getLast(),
                  "hooks",
                  Json.createObject().set(agent.getEventName(), groups));
          case 2 -> edited.appendValue(containers.getLast(), agent.getEventName(), groups);
          default -> edited.appendValue(containers.getLast(), "", group);
        })
        .toBytes();
  }

  /**
   * Returns the file without Countersign's hooks.
   *
   * @param originalDepth the number of containers that existed before installation, which are
   *     retained even if empty
   */
  public byte[] removeHooks(int originalDepth) throws IOException {
    JsonSourceEditor edited = removeInstalledHooks();
    for (List<Node> containers = findContainers(edited);
        containers.size() > Math.max(1, originalDepth)
            && edited.isEmptyContainer(containers.getLast());
        containers = findContainers(edited)) {
      edited = edited.removeChild(containers.get(containers.size() - 2), containers.getLast());
    }
    return edited.toBytes();
  }

  private record HookLocation(Node group, Node list, Node hook) {}

  private JsonSourceEditor removeInstalledHooks() throws IOException {
    JsonSourceEditor edited = editor;
    for (List<HookLocation> installedHooks = findInstalledHooks(edited);
        !installedHooks.isEmpty();
        installedHooks = findInstalledHooks(edited)) {
      HookLocation first = installedHooks.getFirst();
      edited =
          first.list().children().size() == 1
              ? edited.removeChild(findContainers(edited).getLast(), first.group())
              : edited.removeChild(first.list(), first.hook());
    }
    return edited;
  }

  private List<Node> findContainers(JsonSourceEditor file) {
    Optional<Node> hooks = file.getRoot().findMember("hooks");
    return Stream.of(
            Optional.of(file.getRoot()),
            hooks,
            hooks.flatMap(events -> events.findMember(agent.getEventName())))
        .flatMap(Optional::stream)
        .toList();
  }

  private List<HookLocation> findInstalledHooks(JsonSourceEditor file) throws IOException {
    List<Node> containers = findContainers(file);
    List<HookLocation> installedHooks = new ArrayList<>();
    for (Node group : containers.size() == 3 ? containers.getLast().children() : List.<Node>of()) {
      for (Node list : group.findMember("hooks").stream().toList()) {
        for (Node hook : list.children()) {
          JsonNode entry = file.parseValue(hook);
          String command = entry.path("command").asString("");
          if (command.endsWith(DENY_ON_FAILURE_SUFFIX)
              || HOOK_COMMAND.matcher(command).matches()
              || entry.path("url").asString("").endsWith(HookHttpServer.PATH)) {
            installedHooks.add(new HookLocation(group, list, hook));
          }
        }
      }
    }
    return installedHooks;
  }
}
