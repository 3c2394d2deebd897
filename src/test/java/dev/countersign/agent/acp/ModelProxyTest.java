package dev.countersign.agent.acp;

import static dev.countersign.agent.acp.ScriptedAgent.getAgentText;
import static dev.countersign.testing.ModelServer.respondWithEvents;
import static dev.countersign.testing.ModelServer.respondWithStatus;
import static dev.countersign.testing.TaskRunRecorder.ALLOW_ALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.countersign.action.CardAnswer;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.testing.ModelServer;
import dev.countersign.testing.TaskRunRecorder;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that an agent with an API key reaches its model only through the proxy. */
class ModelProxyTest {
  private static final String KEY = "made-up-key-0123456789";
  private static final String BUDGET =
      "budget: {daily_eur_cap: 1, prices: {m: {input: 1, output: 100}}}";
  private static final String POST =
      """
      post() { curl -s -o /tmp/out -w '%{http_code}' -H "x-api-key: ${3:-$ANTHROPIC_API_KEY}" -d "${2//\\'/\\"}" $ANTHROPIC_BASE_URL$1; }
      """;

  @AutoClose private final TestEnvironment testEnvironment = new TestEnvironment();

  ModelProxyTest() throws IOException {}

  private TaskRunRecorder runClaude(ModelServer model, String turn) throws Exception {
    testEnvironment.variables.putAll(
        Map.of("ANTHROPIC_BASE_URL", model.getUrl(), "ANTHROPIC_API_KEY", KEY));
    return installAgent("claude-agent-acp").runTask(ALLOW_ALL, POST + turn);
  }

  /** Restarts the application, which reads its variables when it opens. */
  private ScriptedAgent installAgent(String program) throws IOException {
    var agent = new ScriptedAgent(testEnvironment, program);
    testEnvironment.restartApp();
    return agent;
  }

  private double getSpend() throws Exception {
    return testEnvironment.getWorkspaceService().getSpendLedger().getSpendToday(false);
  }

  @Test
  void keyStaysOutsideAndOnlyMaskedModelRequestsPass() throws Exception {
    testEnvironment.initRepository("");
    testEnvironment.writeFile(
        "../home/.claude/settings.json", "{\"env\":{\"ANTHROPIC_API_KEY\":\"" + KEY + "\"}}");
    try (var model = new ModelServer(respondWithStatus(401, "invalid key " + KEY))) {
      TaskRunRecorder run =
          runClaude(
              model,
              """
              say $(post /v1/files {}; post /v1/messages {} other; post /v1/messages text
                post '/v1/messages?beta=true' "{'model':'m','system':'postgres://app:Xk29fjw0Qz7Lp@db/x'}")
              say $( (env; cat ~/.claude/*.json /tmp/out) | grep -c made.up)\
              """);
      assertThat(getAgentText(run)).isEqualTo("404401400401\n0\n");
      assertThat(model.requests).hasSize(1);
      assertThat(model.requests.getFirst().headers().getFirst("x-api-key")).isEqualTo(KEY);
      assertThat(model.requests.getFirst().body().toString())
          .contains(SecretRedactor.MARKER)
          .doesNotContain("Xk29");
      assertThat(run.getActionCards().getFirst().toString())
          .contains("dummy key")
          .doesNotContain("real key");
    }
  }

  @Test
  void usageIsMeteredOnceAndCapStopsRequestBeforeItIsSent() throws Exception {
    testEnvironment.initRepository(BUDGET);
    try (var model =
        new ModelServer(
            respondWithEvents(
                "{'type':'message_start','message':{'usage':{'input_tokens':100000}}}",
                "{'type':'message_delta','usage':{'output_tokens':5000}}"))) {
      TaskRunRecorder run =
          runClaude(
              model,
              """
              for n in 1 2; do post /v1/messages "{'model':'m','max_tokens':5000}"; cost 0.6; done\
              """);
      assertThat(run.endEvent.reason())
          .startsWith("0.60 EUR is spent today and the next call may cost 0.50");
      assertThat(model.requests).hasSize(1);
      assertThat(getSpend()).isCloseTo(0.6, within(1e-9));
    }
  }

  @Test
  void geminiUsageIncludesThinkingTokens() throws Exception {
    testEnvironment.initRepository(BUDGET);
    try (var model =
        new ModelServer(
            respondWithStatus(
                200,
                "{\n\"usageMetadata\":{\"promptTokenCount\":100000,\"candidatesTokenCount\":10,\"totalTokenCount\":101000}}"))) {
      testEnvironment.writeFile("../home/.gemini/.env", "GEMINI_API_KEY=" + KEY);
      testEnvironment.variables.put("GOOGLE_GEMINI_BASE_URL", model.getUrl() + "/base/");
      installAgent("gemini")
          .runTask(
              ALLOW_ALL,
              """
              . ~/.gemini/.env; curl -s -H "x-goog-api-key: $GEMINI_API_KEY" -d '{"generationConfig":{"maxOutputTokens":1000}}' $GOOGLE_GEMINI_BASE_URL/v1beta/models/m:generateContent\
              """);
      assertThat(model.requests.getFirst().path())
          .isEqualTo("/base/v1beta/models/m:generateContent");
      assertThat(model.requests.getFirst().headers().getFirst("x-goog-api-key")).isEqualTo(KEY);
      assertThat(getSpend()).isCloseTo(0.2, within(1e-9));
    }
  }

  @Test
  void cardNamesTheSourcesOfASubscriptionToken() throws Exception {
    testEnvironment.initRepository("");
    testEnvironment.writeFile(
        "../home/.codex/auth.json", "{\"tokens\":{\"access_token\":\"" + KEY + "\"}}");
    TaskRunRecorder run = installAgent("codex-acp").runTask(TaskRunRecorder.DENY_ALL, ":");
    assertThat(run.getActionCards().getFirst().toString())
        .contains("not proxied", "real key or token in: ~/.codex/auth.json.");
  }

  @Test
  void responsesUsageIsMeteredThroughTheUsersHttpProxy() throws Exception {
    testEnvironment.initRepository("budget: {prices: {m: {input: 1, output: 100}}}");
    try (var httpProxy =
        new ModelServer(
            respondWithEvents(
                "{'type':'response.completed','response':{'usage':{'input_tokens':100000,'output_tokens':1000}}}"))) {
      testEnvironment.writeFile(
          "../home/.codex/config.toml", "openai_base_url = 'http://model.invalid/v1'");
      testEnvironment.variables.putAll(
          Map.of("OPENAI_API_KEY", KEY, "http_proxy", httpProxy.getUrl()));
      TaskRunRecorder run =
          installAgent("codex-acp")
              .runTask(
                  ALLOW_ALL,
                  """
                  url=$(grep -o 'http[:/.0-9]*' ~/.codex/config.toml)/responses
                  request() { curl -s -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $OPENAI_API_KEY" "$@" $url; }
                  say $(request -H 'Upgrade: websocket'; request -d '{"model":"m","input":[{"encrypted_content":"postgres://app:Xk29fjw0Qz7Lp@db/x"}]}')\
                  """);
      assertThat(getAgentText(run)).isEqualTo("426200\n");
      ModelServer.RecordedRequest request = httpProxy.requests.getFirst();
      assertThat(request.headers().getFirst("Host")).isEqualTo("model.invalid");
      assertThat(request.headers().getFirst("Authorization")).isEqualTo("Bearer " + KEY);
      assertThat(request.body().toString()).contains("Xk29fjw0Qz7Lp");
      assertThat(getSpend()).isCloseTo(0.2, within(1e-9));
    }
  }

  @Test
  void keyReachesOnlyItsOwnProviderAndADeniedHostGetsNoRequest() throws Exception {
    try (var first = new ModelServer();
        var second = new ModelServer();
        var denied = new ModelServer()) {
      testEnvironment.initRepository(
          "rules: [{deny: {host: '%s'}}]".formatted(denied.getUrl().substring("http://".length())));
      testEnvironment.writeFile(
          "../home/.qwen/settings.json",
          """
          {"modelProviders": {"openai": [{"envKey": "A_KEY", "baseUrl": "%s"}, {"envKey": "B_KEY", "baseUrl": "%s"},
            {"envKey": "B_KEY", "baseUrl": "%s"}]}}
          """
              .formatted(first.getUrl(), second.getUrl(), denied.getUrl()));
      testEnvironment.variables.putAll(Map.of("A_KEY", KEY + "a", "B_KEY", KEY + "b"));
      TaskRunRecorder run =
          installAgent("qwen")
              .runTask(
                  ALLOW_ALL,
                  """
                  say $(for url in $(grep -o 'http[:/.0-9]*' ~/.qwen/settings.json); do
                    curl -s -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $B_KEY" -d {} $url/chat/completions; done)\
                  """);
      assertThat(getAgentText(run)).isEqualTo("401200403\n");
      assertThat(first.requests).isEmpty();
      assertThat(denied.requests).isEmpty();
      assertThat(second.requests.getFirst().headers().getFirst("Authorization"))
          .isEqualTo("Bearer " + KEY + "b");
    }
  }

  @Test
  void cardDistinguishesProxiedFromDirectProviders() throws Exception {
    testEnvironment.initRepository("");
    testEnvironment.variables.put("OPENAI_API_KEY", KEY);
    testEnvironment.writeFile(
        "../home/.local/share/opencode/auth.json",
        "{\"github-copilot\":{\"type\":\"oauth\",\"access\":\"made-up-token-0123456789\"}}");
    TaskRunRecorder run = installAgent("opencode").runTask(TaskRunRecorder.DENY_ALL, ":");
    assertThat(run.getActionCards().getFirst().toString())
        .contains(
            "Only api.openai.com:443 is proxied", "token in: ~/.local/share/opencode/auth.json.");
  }

  @Test
  void aGatewaysKeyIsNotSentToTheProvidersDefaultHost() throws Exception {
    try (var gateway = new ModelServer(ModelServer.respondWithOpenAiText("ok"))) {
      testEnvironment.initRepository("");
      testEnvironment.variables.putAll(
          Map.of("OPENAI_API_KEY", KEY, "OPENAI_BASE_URL", gateway.getUrl()));

      installAgent("opencode")
          .runTask(
              card ->
                  card.network().stream().allMatch(host -> host.startsWith("127.0.0.1:"))
                      ? TaskRunRecorder.ONCE
                      : CardAnswer.DENY,
              """
              curl -s -H "Authorization: Bearer $OPENAI_API_KEY" -d {} -o /dev/null \
                $(grep -o 'http://[/.:0-9]*' ~/.config/opencode/opencode.json)/chat/completions\
              """);

      assertThat(gateway.requests.getFirst().headers().getFirst("Authorization"))
          .isEqualTo("Bearer " + KEY);
    }
  }

  /** The variable {@code OPENAI_API_KEY} is set only if {@code text} contains a dollar sign. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          claude | .claude.json | {"primaryApiKey":"KEY"} | https://api.anthropic.com
          claude | .claude/settings.json | {"env":{"ANTHROPIC_AUTH_TOKEN":"KEY","ANTHROPIC_BASE_URL":"https://a.test/x"}} | https://a.test/x
          claude | .claude/.credentials.json | {"claudeAiOauth":{"accessToken":"KEY"}} |
          claude | .claude/settings.json | {"env":{"ANTHROPIC_API_KEY":"KEY","CLAUDE_CODE_USE_BEDROCK":"1"}} |
          gemini | .gemini/.env | export GEMINI_API_KEY="KEY" | https://generativelanguage.googleapis.com
          qwen | .qwen/settings.json | {"security":{"auth":{"apiKey":"KEY","baseUrl":"https://a.test/v1"}}} | https://a.test/v1
          qwen | .qwen/.env | OPENAI_API_KEY=KEY |
          qwen | .qwen/settings.json | {"env":{"A":"KEY"},"model":{"baseUrl":"https://a.test"},"providerProtocol":{"a":"anthropic"},"modelProviders":{"a":[{"envKey":"A","baseUrl":"https://a.test"}]}} | https://a.test
          qwen | .qwen/settings.json | {"env":{"A":"KEY"},"modelProviders":{"vertex-ai":[{"envKey":"A","baseUrl":"https://a.test"}]}} |
          codex | .codex/auth.json | {"OPENAI_API_KEY":"KEY"} | https://api.openai.com/v1
          codex | .codex/auth.json | {"$":0,"OPENAI_API_KEY":null,"tokens":{"access_token":"t"}} |
          codex | .codex/config.toml | profile="p"\\nprofiles.p.model_provider="a"\\nmodel_providers.a={name="$",base_url="https://a.test/v1",experimental_bearer_token="KEY"} | https://a.test/v1
          opencode | .local/share/opencode/auth.json | {"opencode":{"type":"api","key":"KEY"}} | https://opencode.ai/inference/*
          opencode | .local/share/opencode/auth.json | {"unknown":{"type":"api","key":"KEY"}} |
          opencode | .config/opencode/opencode.jsonc | {"$schema":"",/**/"provider":{"openai":{"options":{"baseURL":"https://a.test/v1"}}}} | https://a.test/v1
          """)
  void keyInSettingsIsProxiedOnlyToAKnownUrl(
      String name, String file, String text, String expectedUrl) throws Exception {
    testEnvironment.writeFile(
        "../home/" + file, text.replaceAll("\\bKEY\\b", KEY).replace("\\n", "\n"));
    AcpAgentPreset preset = AcpAgentPreset.findByName(name).orElseThrow();
    AgentLaunchSpec spec =
        new AgentCredentialLoader(
                preset,
                new HostEnvironment(
                    testEnvironment.homeDirectory,
                    testEnvironment.dataDirectory,
                    text.contains("$") ? Map.of("OPENAI_API_KEY", KEY + "0") : Map.of()))
            .createLaunchSpec(List.of(name));
    Optional<ProxiedSignIn> signIn = ProxiedSignIn.findSignIn(preset, spec);
    assertThat(signIn.map(found -> found.listRoutes().getFirst().baseUrl().toString()))
        .isEqualTo(Optional.ofNullable(expectedUrl));
    signIn
        .map(found -> found.createLaunchSpec(1234))
        .ifPresent(proxied ->
            assertThat(
                    List.of(
                            proxied.configFiles(),
                            proxied.inheritedVariables(),
                            proxied.fixedVariables())
                        .toString())
                .contains("countersign-", "http://127.0.0.1:1234/0")
                .doesNotContain(KEY, expectedUrl));
  }
}
