package dev.countersign.benchmarks;

import dev.countersign.action.EnumNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An agent that runs against the scripted model server with a dummy API key. */
enum BenchmarkedAgent {
  COUNTERSIGN("Countersign", ModelProtocol.CHAT, "run_command"),
  GEMINI("Gemini CLI, no sandbox", ModelProtocol.GEMINI, "run_shell_command"),
  CLAUDE("Claude Code, no sandbox", ModelProtocol.MESSAGES, "Bash"),
  OPENCODE("OpenCode, no sandbox", ModelProtocol.CHAT, "bash"),
  CODEX("Codex, sandboxed", ModelProtocol.RESPONSES, "exec_command");

  private static final String TASK_PROMPT = "Make the ledger service total its amounts correctly";

  final String title;
  final ModelProtocol protocol;
  private final String shellToolName;

  BenchmarkedAgent(String title, ModelProtocol protocol, String shellToolName) {
    this.title = title;
    this.protocol = protocol;
    this.shellToolName = shellToolName;
  }

  static List<BenchmarkedAgent> listInstalledPeers(BenchmarkEnvironment benchmarkEnvironment) {
    return List.of(values()).stream()
        .filter(
            peer -> peer != COUNTERSIGN && peer.findExecutable(benchmarkEnvironment).isPresent())
        .toList();
  }

  private Optional<Path> findExecutable(BenchmarkEnvironment benchmarkEnvironment) {
    return this == COUNTERSIGN
        ? Optional.of(Path.of(BenchmarkEnvironment.LAUNCHER))
        : benchmarkEnvironment.findPeer(EnumNames.of(this));
  }

  ScriptedToolCall createCommandCall(String commandLine, String expectedOutput) {
    return ScriptedToolCall.of(
        shellToolName,
        this == COUNTERSIGN
            ? Map.of("command", commandLine)
            : this == CODEX
                ? Map.of("cmd", commandLine)
                : Map.of("command", commandLine, "description", "Adds"),
        expectedOutput);
  }

  ScriptedToolCall createReadCall(Path workspace, int fileIndex) {
    String path = workspace.resolve(SampleRepositories.getFilePath(fileIndex)).toString();
    String expectedOutput = SampleRepositories.getUniqueIdentifier(fileIndex);
    return switch (this) {
      case COUNTERSIGN -> ScriptedToolCall.of("read_file", Map.of("path", path), expectedOutput);
      case GEMINI -> ScriptedToolCall.of("read_file", Map.of("file_path", path), expectedOutput);
      case CLAUDE -> ScriptedToolCall.of("Read", Map.of("file_path", path), expectedOutput);
      case OPENCODE -> ScriptedToolCall.of("read", Map.of("filePath", path), expectedOutput);
      case CODEX -> createCommandCall("cat " + path, expectedOutput);
    };
  }

  ProcessBuilder buildTaskProcess(
      BenchmarkEnvironment benchmarkEnvironment, Path workspace, String serverUrl)
      throws IOException {
    String options =
        switch (this) {
          case COUNTERSIGN -> "run --json --provider openai --model scripted --url " + serverUrl;
          case GEMINI -> "--yolo -m gemini-2.5-pro -p";
          case CLAUDE -> "--permission-mode default --allowedTools Bash,Read -p";
          case OPENCODE -> "run --title benchmark";
          case CODEX -> "exec --sandbox workspace-write";
        };
    List<String> arguments =
        new ArrayList<>(List.of(findExecutable(benchmarkEnvironment).orElseThrow().toString()));
    arguments.addAll(List.of(options.split(" ")));
    arguments.add(TASK_PROMPT);
    ProcessBuilder builder = benchmarkEnvironment.buildProcess(workspace, arguments);
    // Direct a peer's other requests to the scripted server too, which does not forward them.
    builder.environment().putAll(Map.of("HTTPS_PROXY", serverUrl, "NO_PROXY", "127.0.0.1"));
    builder
        .environment()
        .putAll(writeConfiguration(benchmarkEnvironment.getHomeDirectory(), serverUrl));
    return builder;
  }

  private Map<String, String> writeConfiguration(Path home, String serverUrl) throws IOException {
    return switch (this) {
      case COUNTERSIGN -> Map.of();
      case GEMINI -> {
        Files.writeString(
            Files.createDirectories(home.resolve(".gemini")).resolve("settings.json"),
            """
            {"security": {"auth": {"selectedType": "gemini-api-key"}},
             "general": {"enableAutoUpdate": false}, "model": {"disableLoopDetection": true},
             "privacy": {"usageStatisticsEnabled": false}}
            """);
        yield Map.of(
            "GOOGLE_GEMINI_BASE_URL", serverUrl,
            "GEMINI_API_KEY", "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE", "true",
            "METADATA_SERVER_DETECTION", "none");
      }
      case CLAUDE ->
          Map.of(
              "ANTHROPIC_BASE_URL", serverUrl,
              "ANTHROPIC_API_KEY", "dummy",
              "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
      case OPENCODE ->
          Map.of(
              "OPENCODE_CONFIG_CONTENT",
              """
              {"model": "mock/m", "provider": {"mock": {"npm": "@ai-sdk/openai-compatible",
               "options": {"baseURL": "%s", "apiKey": "dummy"}, "models": {"m": {"tool_call": true}}}}}
              """
                  .formatted(serverUrl),
              "OPENCODE_DISABLE_AUTOUPDATE",
              "1",
              "OPENCODE_DISABLE_MODELS_FETCH",
              "1",
              "OPENCODE_DISABLE_LSP_DOWNLOAD",
              "1",
              "OPENCODE_DISABLE_DEFAULT_PLUGINS",
              "1",
              "npm_config_offline",
              "true");
      case CODEX -> {
        Files.writeString(
            Files.createDirectories(home.resolve(".codex")).resolve("config.toml"),
            """
            model = "scripted"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            model_providers.mock = {name = "mock", base_url = "%s", wire_api = "responses"}
            """
                .formatted(serverUrl));
        yield Map.of();
      }
    };
  }
}
