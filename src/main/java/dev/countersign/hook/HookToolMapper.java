package dev.countersign.hook;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.Permission;
import dev.countersign.action.Proposal;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Maps each agent's tools to proposals. An unlisted tool needs {@code external_control}. */
final class HookToolMapper {
  /**
   * Tools that store the agent's notes, prompt the developer, or start subagents whose calls are
   * also hooked. Codex concatenates a tool's namespace and name with no separator.
   */
  private static final Map<HookAgentType, Set<String>> EFFECT_FREE_TOOLS =
      Map.of(
          HookAgentType.CLAUDE,
              splitNames(
                  "Agent Task ListAgents TodoWrite TaskCreate TaskGet TaskUpdate TaskList TaskOutput TaskStop BashOutput KillShell AskUserQuestion EnterPlanMode ExitPlanMode ToolSearch Skill ReportFindings ScheduleWakeup StructuredOutput CronList ReadNotifications ProposeGoal"),
          HookAgentType.CODEX,
              splitNames(
                  "update_plan request_user_input tool_search list_agent_models spawn_agent send_input wait_agent close_agent resume_agent send_message_to_user_async request_user_input_async clockcurr_time clocksleep collaborationlist_agents collaborationwait_agent collaborationspawn_agent collaborationsend_message collaborationfollowup_task collaborationinterrupt_agent collaborationclose_agent message_userrequest_user_input multi_agent_v1spawn_agent multi_agent_v1send_input multi_agent_v1wait_agent multi_agent_v1close_agent multi_agent_v1resume_agent goalscreate_goal goalsget_goal goalsupdate_goal"),
          HookAgentType.GEMINI,
              splitNames(
                  "write_todos update_topic ask_user enter_plan_mode exit_plan_mode invoke_agent complete_task activate_skill get_internal_docs list_background_processes read_background_output tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize"));

  private static final Pattern WILDCARD = Pattern.compile("[*?\\[{(!\\\\]");
  private static final Pattern ESCAPES_DIRECTORY =
      Pattern.compile("\\.\\.|[{,(|][/~]|\\\\|\\{[^}]*\\.[,}]\\.");
  private static final Pattern PATH_KEY =
      Pattern.compile(
          "(?i).*(paths?|files?|file_?names?|dir|directory|folder|source|destination|target)");
  private static final Pattern ENVIRONMENT_KEY =
      Pattern.compile(
          "(?i)(.*[_-])?(env|environment|stage|context|namespace|cluster|host|database|profile)");
  private static final Pattern CODE_KEY =
      Pattern.compile("(?i)command|cmd|script|script_?path|code");

  private HookToolMapper() {}

  private static Set<String> splitNames(String list) {
    return Set.of(list.split(" "));
  }

  /**
   * Maps {@code request}.
   *
   * @throws InvalidProposalException if a known tool lacks a required argument
   */
  static ParsedToolCall mapRequest(HookRequest request) {
    if (request.remote() || request.input().hasNonNull("isolation")) {
      return mapUnknownTool(request);
    }
    if (requireNonNull(EFFECT_FREE_TOOLS.get(request.agent())).contains(request.tool())) {
      return ParsedToolCall.of(List.of());
    }
    return switch (request.agent()) {
      case CLAUDE -> mapClaudeTool(request);
      case CODEX -> mapCodexTool(request);
      case GEMINI -> mapGeminiTool(request);
    };
  }

  private static ParsedToolCall mapClaudeTool(HookRequest request) {
    return switch (request.tool()) {
      case "Bash" -> mapCommand(request.getRequiredArgument("command"), "");
      case "Monitor" ->
          request.input().has("ws")
              ? mapUnknownTool(request)
              : mapCommand(request.getRequiredArgument("command"), "");
      case "Read" -> ParsedToolCall.of(createRead(request.getRequiredArgument("file_path")));
      case "Write" ->
          ParsedToolCall.of(
              new Proposal.WriteFile(
                  request.getRequiredArgument("file_path"),
                  request.getRequiredArgument("content")));
      case "Edit" ->
          ParsedToolCall.of(createEdit(request.getRequiredArgument("file_path"), request.input()));
      case "MultiEdit" ->
          request.input().path("edits").isEmpty()
              ? mapUnknownTool(request)
              : ParsedToolCall.of(
                  request
                      .input()
                      .path("edits")
                      .valueStream()
                      .map(editNode ->
                          createEdit(request.getRequiredArgument("file_path"), editNode))
                      .toList());
      case "NotebookEdit" ->
          ParsedToolCall.of(
              new Proposal.EditFile(
                  request.getRequiredArgument("notebook_path"),
                  "",
                  request.getOptionalArgument("new_source")));
      case "Glob" ->
          mapGlob(
              request, request.getOptionalArgument("path"), request.getRequiredArgument("pattern"));
      case "Grep" ->
          mapSearch(
              request, request.getOptionalArgument("path"), request.getOptionalArgument("glob"));
      case "WebFetch" -> mapFetch(List.of(request.getRequiredArgument("url")));
      case "WebSearch" -> mapWebSearch(request);
      default -> mapUnknownTool(request);
    };
  }

  private static ParsedToolCall mapCodexTool(HookRequest request) {
    return switch (request.tool()) {
      case "Bash" -> {
        String line = request.getRequiredArgument("command");
        // Codex applies such a command as a patch and never passes it to a shell.
        yield CodexPatchParser.extractPatch(line)
            .map(patch -> ParsedToolCall.of(CodexPatchParser.parsePatch(patch)))
            .orElseGet(() -> mapCommand(line, ""));
      }
      case "apply_patch" ->
          ParsedToolCall.of(CodexPatchParser.parsePatch(request.getRequiredArgument("command")));
      case "view_image" -> ParsedToolCall.of(createRead(request.getRequiredArgument("path")));
      default -> mapUnknownTool(request);
    };
  }

  private static ParsedToolCall mapGeminiTool(HookRequest request) {
    return switch (request.tool()) {
      case "run_shell_command" ->
          mapCommand(
              request.getRequiredArgument("command"), request.getOptionalArgument("dir_path"));
      case "read_file" -> ParsedToolCall.of(createRead(request.getRequiredArgument("file_path")));
      case "read_many_files" -> mapReadManyFiles(request);
      case "write_file" ->
          ParsedToolCall.of(
              new Proposal.WriteFile(
                  request.getRequiredArgument("file_path"),
                  request.getRequiredArgument("content")));
      case "replace" ->
          ParsedToolCall.of(createEdit(request.getRequiredArgument("file_path"), request.input()));
      case "list_directory" ->
          ParsedToolCall.of(new Proposal.ListFiles(request.getRequiredArgument("dir_path")));
      case "glob" ->
          mapGlob(
              request,
              request.getOptionalArgument("dir_path"),
              request.getRequiredArgument("pattern"));
      case "grep_search", "search_file_content" ->
          mapSearch(
              request,
              request.getOptionalArgument("dir_path"),
              request.getOptionalArgument("include_pattern")
                  + request.getOptionalArgument("include")
                  + (request.input().path("no_ignore").asBoolean(false)
                      ? " with ignored files"
                      : ""));
      case "web_fetch" -> {
        List<String> urls =
            Stream.of(
                    (request.getOptionalArgument("url")
                            + " "
                            + request.getOptionalArgument("prompt"))
                        .split("[\\p{IsWhite_Space}\\x{FEFF}]+"))
                .filter(word -> word.contains("://"))
                .toList();
        yield urls.isEmpty() ? mapUnknownTool(request) : mapFetch(urls);
      }
      case "google_web_search" -> mapWebSearch(request);
      default -> mapUnknownTool(request);
    };
  }

  private static ParsedToolCall mapCommand(String line, String directory) {
    return new ParsedToolCall(
        List.of(new Proposal.RunCommand(line)), List.of(), List.of(), line, directory);
  }

  private static Proposal createRead(String path) {
    return new Proposal.ReadFile(path, 1, Integer.MAX_VALUE);
  }

  private static Proposal createEdit(String path, JsonNode edit) {
    return new Proposal.EditFile(
        path,
        HookRequest.getRequiredString(edit, "old_string"),
        HookRequest.getRequiredString(edit, "new_string"));
  }

  private static ParsedToolCall mapFetch(List<String> urls) {
    return ParsedToolCall.of(urls.stream().map(Proposal.FetchUrl::new).toList())
        .withDisplayCommand("GET " + String.join(" ", urls));
  }

  private static ParsedToolCall mapGlob(HookRequest request, String directory, String pattern) {
    return findLiteralPrefix(pattern)
        .map(base ->
            ParsedToolCall.of(
                new Proposal.ListFiles(
                    directory.isEmpty() || base.matches("[/~].*") ? base : directory + "/" + base)))
        .orElseGet(() -> mapUnanalyzableTool(request));
  }

  private static ParsedToolCall mapSearch(HookRequest request, String path, String filter) {
    return filter.startsWith("/") || ESCAPES_DIRECTORY.matcher(filter).find()
        ? mapUnanalyzableTool(request)
        : ParsedToolCall.of(new Proposal.Search(filter.strip(), path))
            .withDisplayCommand(formatToolCall(request));
  }

  private static ParsedToolCall mapReadManyFiles(HookRequest request) {
    List<String> patterns =
        Stream.of("include", "paths")
            .flatMap(name -> getStrings(request.input().path(name)))
            .toList();
    if (patterns.isEmpty()
        || patterns.stream().anyMatch(pattern -> findLiteralPrefix(pattern).isEmpty())) {
      return mapUnanalyzableTool(request);
    }
    List<Proposal> searches = new ArrayList<>();
    for (String pattern : patterns) {
      String base = findLiteralPrefix(pattern).orElseThrow();
      searches.add(new Proposal.Search(pattern, base));
      // Gemini matches case-insensitively, so ".ENV" matches ".env".
      String lowercaseBase = base.toLowerCase(Locale.ROOT);
      if (!lowercaseBase.equals(base) && Files.exists(request.directory().resolve(lowercaseBase))) {
        searches.add(new Proposal.Search(pattern, lowercaseBase));
      }
    }
    return ParsedToolCall.of(searches).withDisplayCommand(formatToolCall(request));
  }

  /**
   * Returns the prefix of {@code pattern} before its first wildcard, or empty if a match could be
   * outside that prefix.
   */
  private static Optional<String> findLiteralPrefix(String pattern) {
    Matcher wildcard = WILDCARD.matcher(pattern);
    if (!wildcard.find()) {
      return Optional.of(pattern);
    }
    int end = pattern.lastIndexOf('/', wildcard.start()) + 1;
    return ESCAPES_DIRECTORY.matcher(pattern.substring(end)).find()
        ? Optional.empty()
        : Optional.of(pattern.substring(0, end));
  }

  private static ParsedToolCall mapWebSearch(HookRequest request) {
    var effect =
        new Effect.ExternalToolEffect(
            request.tool(), "", Set.of(Permission.NETWORK), Set.of(), List.of(), "a web search");
    return new ParsedToolCall(List.of(), List.of(effect), List.of(), formatToolCall(request), "");
  }

  /**
   * A grant covers every call of a tool, so none is offered for a tool that takes code as an
   * argument.
   */
  private static ParsedToolCall mapUnknownTool(HookRequest request) {
    return findStringsByKey(request.input(), CODE_KEY).findAny().isPresent()
        ? mapUnanalyzableTool(request)
        : mapExternalTool(request, EffectFlag.UNCERTAIN);
  }

  private static ParsedToolCall mapUnanalyzableTool(HookRequest request) {
    return mapExternalTool(request, EffectFlag.UNREADABLE);
  }

  private static ParsedToolCall mapExternalTool(HookRequest request, EffectFlag flag) {
    List<String> targets =
        Stream.concat(
                Stream.of(request.tool()),
                findStringsByKey(request.input(), ENVIRONMENT_KEY)
                    .filter(value -> !value.contains(" ")))
            .toList();
    var effect =
        new Effect.ExternalToolEffect(
            request.tool(),
            "",
            Set.of(Permission.EXTERNAL_CONTROL),
            Set.of(flag),
            targets,
            request.tool());
    List<String> paths =
        findStringsByKey(request.input(), PATH_KEY)
            .filter(path -> path.matches("[^\\x00\\n]{1,1000}"))
            .toList();
    return new ParsedToolCall(List.of(), List.of(effect), paths, formatToolCall(request), "");
  }

  /** Returns the strings under each key that matches {@code keyPattern}, at any depth. */
  private static Stream<String> findStringsByKey(JsonNode node, Pattern keyPattern) {
    return Stream.concat(
        node.propertyStream()
            .filter(entry -> keyPattern.matcher(entry.getKey()).matches())
            .flatMap(entry -> getStrings(entry.getValue())),
        node.valueStream().flatMap(child -> findStringsByKey(child, keyPattern)));
  }

  private static Stream<String> getStrings(JsonNode node) {
    return (node.isArray() ? node.valueStream() : Stream.of(node))
        .filter(JsonNode::isString)
        .map(element -> element.asString(""));
  }

  private static String formatToolCall(HookRequest request) {
    return (request.tool() + " " + request.input()).strip();
  }
}
