package dev.countersign.policy;

import dev.countersign.action.Effect;
import dev.countersign.action.EnumNames;
import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.policy.RuleLayer.Source;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/** Parses one rule file into a layer. Unknown keys and values are errors. */
final class RuleLayerParser {
  static final List<String> KEYS =
      List.of(
          "version",
          "profile",
          "scope",
          "zones",
          "permissions",
          "rules",
          "secrets",
          "production",
          "agents",
          "sandbox",
          "limits",
          "budget",
          "acceptance",
          "checks",
          "mcp");
  private static final List<String> OVERRIDE_KEYS = List.of("scope", "rules", "because");

  /** Another agent's permission syntax, such as Read(./.env) or Bash(git push:*). */
  private static final Pattern TOOL_SPECIFIER =
      Pattern.compile(
          "(?:Read|Edit|MultiEdit|NotebookEdit|Write|Glob|Grep|Bash|PowerShell|Shell|ShellTool|run_shell_command|WebFetch)\\((?:domain:)?(.*?)(?::\\*| \\*)?\\)");

  private RuleLayerParser() {}

  static RuleLayer parseLayer(Source source, String file, String text) {
    Function<String, YamlValue> rootFields =
        YamlValue.parse(file, text).asFields(source == Source.OVERRIDE ? OVERRIDE_KEYS : KEYS);
    if (rootFields.apply("version").mapIfPresent(YamlValue::asPositiveInt).orElse(1) != 1) {
      throw rootFields
          .apply("version")
          .createError("must be 1. A higher one needs a newer Countersign.");
    }
    String defaultReason = rootFields.apply("because").mapIfPresent(YamlValue::asString).orElse("");
    Function<String, YamlValue> zones = rootFields.apply("zones").asFields("system", "state");
    Function<String, YamlValue> production =
        rootFields.apply("production").asFields("markers", "hosts");
    Function<String, YamlValue> acceptance =
        rootFields.apply("acceptance").asFields("required_check", "merge", "test_validation");
    return new RuleLayer(
        source,
        rootFields
            .apply("profile")
            .mapIfPresent(value ->
                EnumNames.parse(Profile.class, value.asKeyword(EnumNames.listNames(Profile.class)))
                    .orElseThrow()),
        parseEnumMap(
            rootFields.apply("permissions"), Permission.class, RuleLayerParser::parseLevel),
        parseScope(rootFields.apply("scope")),
        parseStringMap(
            rootFields.apply("agents"),
            agent -> parseScope(agent.asFields("scope").apply("scope"))),
        parsePatterns(zones.apply("system")),
        parsePatterns(zones.apply("state")),
        parsePatterns(rootFields.apply("secrets")),
        rootFields.apply("rules").asList().stream()
            .flatMap(rule -> parseRules(rule, defaultReason))
            .toList(),
        production.apply("markers").asList().stream().map(RuleLayerParser::parseMarker).toList(),
        production.apply("hosts").asList().stream().map(RuleLayerParser::parseHost).toList(),
        parseSandboxResources(rootFields.apply("sandbox")),
        parseEnumMap(rootFields.apply("limits"), TaskLimits.Key.class, YamlValue::asPositiveInt),
        parseBudget(rootFields.apply("budget"), source == Source.BASE),
        acceptance.apply("required_check").mapIfPresent(YamlValue::asString),
        acceptance
            .apply("merge")
            .mapIfPresent(merge -> merge.asKeyword(List.of("pull_request_only")))
            .isPresent(),
        acceptance
            .apply("test_validation")
            .mapIfPresent(value ->
                value.asKeyword(List.of("on_request", "before_review")).equals("before_review")),
        parseStringMap(rootFields.apply("checks"), YamlValue::asString),
        McpConfigParser.parseYaml(rootFields.apply("mcp")));
  }

  private static <K extends Enum<K>, V> Map<K, V> parseEnumMap(
      YamlValue mapping, Class<K> keys, Function<YamlValue, V> reader) {
    Function<String, YamlValue> fields = mapping.asFields(EnumNames.listNames(keys));
    Map<K, V> values = new EnumMap<>(keys);
    for (K key : keys.getEnumConstants()) {
      fields
          .apply(EnumNames.of(key))
          .mapIfPresent(reader)
          .ifPresent(value -> values.put(key, value));
    }
    return values;
  }

  private static <V> Map<String, V> parseStringMap(
      YamlValue mapping, Function<YamlValue, V> reader) {
    Map<String, V> values = new LinkedHashMap<>();
    mapping.asMap().forEach((name, value) -> values.put(name, reader.apply(value)));
    return values;
  }

  private static Verdict parseLevel(YamlValue value) {
    return switch (value.asKeyword(List.of("yes", "ask", "never", "allow", "deny"))) {
      case "yes", "allow" -> Verdict.ALLOW;
      case "ask" -> Verdict.ASK;
      default -> Verdict.DENY;
    };
  }

  private static WriteScope parseScope(YamlValue scope) {
    Function<String, YamlValue> fields = scope.asFields("allow", "deny");
    YamlValue allow = fields.apply("allow");
    // An empty allow list allows nothing, while an absent one allows everything.
    return new WriteScope(
        allow.isPresent() && allow.asList().isEmpty()
            ? new PathPatterns(List.of("!*"))
            : parsePatterns(allow),
        parsePatterns(fields.apply("deny")));
  }

  private static PathPatterns parsePatterns(YamlValue list) {
    return new PathPatterns(list.asList().stream().map(RuleLayerParser::parsePattern).toList());
  }

  /** Rejects patterns that git accepts but that can never match. */
  private static String parsePattern(YamlValue item) {
    rejectToolSpecifier(item);
    String pattern = item.asName().replaceFirst("^(!?)\\./", "$1/");
    if (pattern.matches("!?(\\$(HOME|PWD|\\w*_(DIR|ROOT))|\\$\\{\\w+}|%\\w+%)/.*")) {
      throw item.createError(
          "has a variable in \""
              + pattern
              + "\", which is not expanded. Write \""
              + pattern
                  .replaceFirst("\\$\\{?HOME}?|%USERPROFILE%", "~")
                  .replaceFirst("^(!?)[$%][^/]*", "$1")
              + "\".");
    }
    if (pattern.matches(".*\\\\(\\w|\\*\\*).*")) {
      throw item.createError(
          "has a backslash in \"" + pattern + "\". Separate directories with /.");
    }
    if (pattern.matches(".*\\{.*,.*}.*")
        || pattern.matches(".*(\\S, |\\*[,;]|(\\*\\*|/) +)\\S.*")) {
      throw item.createError(
          "has several patterns in \"" + pattern + "\". Write a list, as in [\"a/**\", \"b/**\"].");
    }
    if (pattern.startsWith("-")) {
      throw item.createError("has \"" + pattern + "\". Put a space after a list's dash.");
    }
    // Matching time grows with each wildcard, and rule files are parsed before they are trusted.
    if (pattern.matches("(.*/)?(?:[^/*]*+\\*++){5}.*|(?:(?>.*?\\*\\*)){5}.*")) {
      throw item.createError(
          "has too many wildcards in \""
              + pattern
              + "\". Use at most four in a name, and four **.");
    }
    if (pattern.contains("\n")
        || pattern.contains("//")
        || pattern.matches("(.*/)?\\.\\.?(/.*)?")
        || pattern.equals("/")
        || new FastIgnoreRule(pattern).isEmpty()) {
      throw item.createError(
          "has \""
              + pattern
              + "\", which matches no path. Patterns follow .gitignore and start at the workspace; ** is everything.");
    }
    return pattern;
  }

  private static void rejectToolSpecifier(YamlValue item) {
    Matcher specifier = TOOL_SPECIFIER.matcher(item.asName());
    if (specifier.matches()) {
      throw item.createError(
          "has \""
              + item.asString()
              + "\", which is another agent's syntax and matches nothing. Write \""
              + specifier.group(1)
              + "\".");
    }
  }

  private static String parseMarker(YamlValue item) {
    if (!item.asName().matches("[\\p{L}\\p{N}]+([^\\p{L}\\p{N}]+[\\p{L}\\p{N}]+)*")) {
      throw item.createError("must be whole words, such as live, not \"" + item.asString() + "\"");
    }
    return item.asString();
  }

  private static HostRuleMatcher parseHost(YamlValue item) {
    rejectToolSpecifier(item);
    return HostRuleMatcher.parse(item.asName())
        .orElseThrow(() ->
            item.createError(
                "must be a host such as docs.example.com, *.example.com or example.com:8443, not \""
                    + item.asString()
                    + "\""));
  }

  private static Stream<Rule> parseRules(YamlValue entry, String defaultReason) {
    Function<String, YamlValue> fields =
        entry.asFields("allow", "ask", "deny", "because", "examples", "not_examples");
    List<Verdict> verdicts =
        Arrays.stream(Verdict.values())
            .filter(verdict -> fields.apply(EnumNames.of(verdict)).isPresent())
            .toList();
    if (verdicts.size() != 1) {
      throw entry.createError(
          "needs exactly one of allow, ask and deny in each entry, as in: - deny: {command: \"npm publish\"}");
    }
    String reason = fields.apply("because").mapIfPresent(YamlValue::asString).orElse(defaultReason);
    List<String> examples = fields.apply("examples").asStrings();
    List<String> notExamples = fields.apply("not_examples").asStrings();
    return parseMatchers(fields.apply(EnumNames.of(verdicts.getFirst()))).stream()
        .map(matcher ->
            new Rule(
                verdicts.getFirst(), matcher, reason, examples, notExamples, entry.getLocation()));
  }

  private static List<Rule.RuleMatcher> parseMatchers(YamlValue matcherValue) {
    Function<String, YamlValue> fields = matcherValue.asFields("command", "host", "read", "write");
    Set<String> providedKeys = matcherValue.asMap().keySet();
    if (providedKeys.size() != 1
        || fields.apply(providedKeys.iterator().next()).asList().isEmpty()) {
      throw matcherValue.createError(
          "needs exactly one of command, host, read and write, with a value");
    }
    String kind = providedKeys.iterator().next();
    YamlValue value = fields.apply(kind);
    return switch (kind) {
      case "command" ->
          value.asList().stream().<Rule.RuleMatcher>map(RuleLayerParser::parseCommand).toList();
      case "host" ->
          value.asList().stream().<Rule.RuleMatcher>map(RuleLayerParser::parseHost).toList();
      default -> List.of(new PathRuleMatcher(kind.equals("write"), parsePatterns(value)));
    };
  }

  private static CommandRuleMatcher parseCommand(YamlValue item) {
    rejectToolSpecifier(item);
    if (item.asString().matches("mcp__\\S+(\\s.*|__\\*?)")) {
      throw item.createError(
          "has \""
              + item.asString()
              + "\", which matches no tool. Write \""
              + item.asString().replaceFirst("\\s.*|__\\*?$", "")
              + "\" for a server's tools, or mcp__SERVER__TOOL for one.");
    }
    if (item.asName().matches("(?s).*[|&;<>*'\"`$].*|\\w+=.*|-.*|.*\\S, .*")) {
      throw item.createError(
          "must be a program and its leading words, such as \"npm publish\", with no quotes, wildcards, variables or operators. For several, write a list.");
    }
    return CommandRuleMatcher.parse(item.asString());
  }

  private static List<Effect.SandboxResourceEffect> parseSandboxResources(YamlValue sandbox) {
    Function<String, YamlValue> fields =
        sandbox.asFields(List.of("services", "env", "secrets", "docker", "read"));
    List<Effect.SandboxResourceEffect> resources = new ArrayList<>();
    for (YamlValue service : fields.apply("services").asList()) {
      String port = service.asString().replaceFirst("^(localhost|127\\.0\\.0\\.1):", "");
      if (!port.matches("[0-9]{4,5}")
          || Integer.parseInt(port) < 1024
          || Integer.parseInt(port) > 65_535) {
        throw service.createError(
            "must be a port from 1024 up on this machine, such as localhost:5432, not \""
                + service.asString()
                + "\"");
      }
      resources.add(
          new Effect.SandboxResourceEffect(
              Effect.SandboxResourceType.SERVICES, "localhost:" + Integer.parseInt(port)));
    }
    for (YamlValue variable : fields.apply("env").asList()) {
      if (!variable.asString().matches("[A-Za-z_][A-Za-z0-9_]*")) {
        throw variable.createError(
            "must name variables, without values, not \"" + variable.asString() + "\"");
      }
      resources.add(
          new Effect.SandboxResourceEffect(Effect.SandboxResourceType.ENV, variable.asString()));
    }
    fields
        .apply("secrets")
        .asList()
        .forEach(secret ->
            resources.add(
                new Effect.SandboxResourceEffect(
                    Effect.SandboxResourceType.SECRETS, parsePattern(secret))));
    for (YamlValue directory : fields.apply("read").asList()) {
      String path = directory.asName();
      if (path.matches("(?s)[~/]+|~[^/].*|.*[*?$\\\\\\x00].*")) {
        throw directory.createError(
            "must name a directory or file, such as ~/fixtures or ../shared, without wildcards or variables and not the whole home directory, not \""
                + path
                + "\"");
      }
      resources.add(new Effect.SandboxResourceEffect(Effect.SandboxResourceType.READ, path));
    }
    if (fields.apply("docker").mapIfPresent(YamlValue::asBoolean).orElse(false)) {
      resources.add(
          new Effect.SandboxResourceEffect(
              Effect.SandboxResourceType.DOCKER, "/var/run/docker.sock"));
    }
    return resources;
  }

  private static Budget parseBudget(YamlValue budget, boolean allWorkspaces) {
    Function<String, YamlValue> fields = budget.asFields("daily_eur_cap", "on_exceeded", "prices");
    boolean asksWhenExceeded =
        fields
            .apply("on_exceeded")
            .mapIfPresent(value -> value.asKeyword(List.of("stop", "ask")))
            .orElse("stop")
            .equals("ask");
    return new Budget(
        fields
            .apply("daily_eur_cap")
            .mapIfPresent(
                cap -> new Budget.DailyCap(cap.asDecimal(), allWorkspaces, asksWhenExceeded))
            .stream()
            .toList(),
        parseStringMap(
            fields.apply("prices"),
            price -> {
              Function<String, YamlValue> priceFields =
                  price.asFields("input", "output", "cache_read", "cache_write");
              if (!price.asMap().keySet().containsAll(List.of("input", "output"))) {
                throw price.createError(
                    "needs both input and output, in euros for a million tokens");
              }
              return new Budget.ModelPrice(
                  priceFields.apply("input").asDecimal(),
                  priceFields.apply("output").asDecimal(),
                  priceFields.apply("cache_read").mapIfPresent(YamlValue::asDecimal),
                  priceFields.apply("cache_write").mapIfPresent(YamlValue::asDecimal));
            }));
  }
}
