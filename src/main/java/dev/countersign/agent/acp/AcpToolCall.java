package dev.countersign.agent.acp;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.Json;
import dev.countersign.action.Proposal;
import dev.countersign.action.ShellQuoting;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The merged state of all updates to one ACP tool call. */
final class AcpToolCall {
  private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|z|da)?sh");

  private static final Set<String> EFFECT_FREE_TOOLS =
      Set.of(
          "Skill",
          "skill",
          "activate_skill",
          "TodoWrite",
          "todo_write",
          "write_todos",
          "Agent",
          "agent",
          "invoke_agent");
  private static final int MAX_OUTPUT_LENGTH = 1_000_000;

  private final ObjectNode fields = Json.createObject();
  private final StringBuilder terminalOutput = new StringBuilder();
  private final Path root;
  private final UnaryOperator<String> pathMapper;

  /**
   * Creates an empty call.
   *
   * @param pathMapper maps the agent's paths to paths in the workspace at {@code root}
   */
  AcpToolCall(Path root, UnaryOperator<String> pathMapper) {
    this.root = root;
    this.pathMapper = pathMapper;
  }

  /**
   * Overwrites the fields present in {@code update}. Diffs are retained until replaced, since a
   * permission request may omit them.
   */
  void mergeUpdate(JsonNode update) {
    update.forEachEntry((name, value) -> {
      if (!value.isNull()) {
        fields.set(name, value);
      }
    });
    terminalOutput.append(
        terminalOutput.length() < MAX_OUTPUT_LENGTH
            ? update.at("/_meta/terminal_output_delta/data").asString("")
            : "");
    List<JsonNode> diffs =
        update
            .path("content")
            .valueStream()
            .filter(item -> item.path("type").asString("").equals("diff"))
            .toList();
    if (!diffs.isEmpty()) {
      fields.putArray("diffs").addAll(diffs);
    }
  }

  String getStatus() {
    return fields.path("status").asString("");
  }

  String getKind() {
    return fields.path("kind").asString("other");
  }

  String getTitle() {
    return pathMapper.apply(fields.path("title").asString("a tool"));
  }

  /**
   * Tests whether the tool only loads a skill, keeps notes or starts a subagent, whose calls ask.
   */
  boolean isEffectFree() {
    // Gemini CLI reports the tool's name only as the prefix of the call's id.
    String toolName =
        fields
            .at("/_meta/toolName")
            .asString(
                fields
                    .at("/_meta/claudeCode/toolName")
                    .asString(
                        StringUtils.substringBefore(fields.path("toolCallId").asString(""), "__")));
    return EFFECT_FREE_TOOLS.contains(toolName) && toProposals().isEmpty();
  }

  String getInput() {
    return fields.path("rawInput").isEmpty() ? "" : fields.path("rawInput").toString();
  }

  /** Returns the agent's stated reason, or an empty string. */
  String getReason() {
    return findInputField("description", "justification", "reason").orElse("");
  }

  String getOutput() {
    String contentText =
        fields
            .path("content")
            .valueStream()
            .map(item -> item.at("/content/text").asString(""))
            .filter(text -> !text.isEmpty())
            .collect(joining("\n"));
    return contentText.isEmpty() ? terminalOutput.toString() : contentText;
  }

  /** Returns whether the call contains the real workspace's root path. */
  boolean referencesWorkspaceRoot() {
    return Pattern.compile(Pattern.quote(root.toString()) + "(?![\\w.-])")
        .matcher(
            fields.path("title").asString("")
                + fields.path("rawInput").path("command")
                + fields.path("locations")
                + fields.path("diffs").findValues("path"))
        .find();
  }

  /** Returns the equivalent proposals, or an empty list for an unrecognized call. */
  List<Proposal> toProposals() {
    return switch (getKind()) {
      case "execute" -> getCommandLine().<Proposal>map(Proposal.RunCommand::new).stream().toList();
      case "edit", "delete", "move" ->
          fields.has("diffs")
              ? fields.path("diffs").valueStream().map(this::parseDiff).toList()
              : streamPaths()
                  .<Proposal>map(path ->
                      getKind().equals("delete")
                          ? new Proposal.DeleteFile(path)
                          : new Proposal.EditFile(path, "", ""))
                  .toList();
      case "read", "search" ->
          streamPaths()
              .<Proposal>map(path -> new Proposal.ReadFile(path, 1, Integer.MAX_VALUE))
              .toList();
      case "fetch" -> findInputField("url").<Proposal>map(Proposal.FetchUrl::new).stream().toList();
      default -> List.of();
    };
  }

  private Proposal parseDiff(JsonNode diff) {
    String path = toRelativePath(diff.path("path").asString(""));
    String oldText = diff.path("oldText").asString("");
    String text = diff.path("newText").asString("");
    if (text.isEmpty()
        && (getKind().equals("delete") || diff.at("/_meta/kind").asString("").equals("delete"))) {
      return new Proposal.DeleteFile(path);
    }
    return oldText.isEmpty()
        ? new Proposal.WriteFile(path, text)
        : new Proposal.EditFile(path, oldText, text);
  }

  private Optional<String> getCommandLine() {
    JsonNode command = fields.path("rawInput").path("command");
    List<String> arguments = command.valueStream().map(node -> node.asString("")).toList();
    String line =
        arguments.isEmpty()
            ? findInputField("command", "cmd").orElse(fields.path("title").asString(""))
            : arguments.size() == 3
                    && SHELL.matcher(arguments.getFirst()).matches()
                    && arguments.get(1).matches("-l?c")
                ? arguments.getLast()
                : arguments.stream().map(ShellQuoting::quoteWord).collect(joining(" "));
    String cdPrefix =
        findInputField("cwd", "workdir", "directory", "dir_path")
            .map(this::toRelativePath)
            .filter(directory -> !directory.equals("."))
            .map(directory -> "cd " + ShellQuoting.quoteWord(directory) + " && ")
            .orElse("");
    return line.isBlank() ? Optional.empty() : Optional.of(cdPrefix + pathMapper.apply(line));
  }

  private Stream<String> streamPaths() {
    List<String> locationPaths = fields.path("locations").findValuesAsString("path");
    return (locationPaths.isEmpty()
            ? findInputField("file_path", "filePath", "filepath", "path").stream()
            : locationPaths.stream())
        .map(this::toRelativePath)
        .distinct();
  }

  private String toRelativePath(String agentPath) {
    String path = pathMapper.apply(agentPath);
    return path.equals(root.toString())
        ? "."
        : path.startsWith(root + "/")
            ? path.substring(root.toString().length()).replaceFirst("^/+", "")
            : path;
  }

  private Optional<String> findInputField(String... names) {
    return Stream.of(names)
        .map(fields.path("rawInput")::path)
        .filter(JsonNode::isString)
        .map(node -> node.asString(""))
        .filter(text -> !text.isBlank())
        .findFirst();
  }
}
