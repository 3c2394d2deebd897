package dev.countersign.agent.acp;

import dev.countersign.action.Json;
import dev.countersign.agent.proxy.ModelRoute;
import dev.countersign.gateway.external.AgentLaunchSpec;
import dev.countersign.gateway.external.AgentLaunchSpec.ConfigFile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** An editable copy of an agent's variables and files. A file is identified by its target path. */
final class AgentSettings {
  static final ObjectMapper LENIENT_MAPPER =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .build();

  private final Map<String, String> inheritedVariables;
  private final Map<String, String> fixedVariables;
  private final Map<String, ConfigFile> files = new LinkedHashMap<>();
  private final Map<String, ObjectNode> documents = new LinkedHashMap<>();

  AgentSettings(AgentLaunchSpec spec) {
    inheritedVariables = new TreeMap<>(spec.inheritedVariables());
    fixedVariables = new TreeMap<>(spec.fixedVariables());
    for (ConfigFile file : spec.configFiles()) {
      files.put(file.target(), file);
      if (findMapper(file.target()).map(mapper -> mapper.readTree(file.text())).orElse(null)
          instanceof ObjectNode document) {
        documents.put(file.target(), document);
      }
    }
  }

  /** Returns an empty value unless {@code path} is a JSON or TOML file. */
  static Optional<ObjectMapper> findMapper(String path) {
    return path.endsWith(".toml")
        ? Optional.of(new TomlMapper())
        : Optional.of(LENIENT_MAPPER).filter(_ -> path.matches(".*\\.jsonc?"));
  }

  /** Returns the file's editable content. A file that does not exist is created if it is edited. */
  ObjectNode getDocument(String target) {
    return documents.computeIfAbsent(target, _ -> Json.createObject());
  }

  Optional<String> findInheritedVariable(String name) {
    return Optional.ofNullable(inheritedVariables.get(name));
  }

  /**
   * Returns the values of {@code names}, each a variable or, with a leading slash, a JSON pointer.
   * A variable may also be set in a {@code .env} file or in the {@code env} object of a document.
   */
  Set<String> findValues(Collection<String> names) {
    Set<String> values = new LinkedHashSet<>();
    for (String name : names) {
      values.add(inheritedVariables.getOrDefault(name, "").strip());
      documents
          .values()
          .forEach(document ->
              values.add(document.at(name.startsWith("/") ? name : "/env/" + name).asString("")));
      for (ConfigFile file : listDotenvFiles()) {
        matchAssignments(name, file.text()).results().forEach(match -> values.add(match.group(2)));
      }
    }
    values.removeIf(value -> value.isEmpty() || value.startsWith("$"));
    return values;
  }

  private List<ConfigFile> listDotenvFiles() {
    return files.values().stream().filter(file -> file.target().endsWith("/.env")).toList();
  }

  /** Group 2 is the value, and group 1 is the text before it. */
  private static Matcher matchAssignments(String name, String text) {
    return Pattern.compile(
            "(?m)^([\\uFEFF \\t]*(?:export +)?"
                + Pattern.quote(name)
                + "[ \\t]*=[ \\t]*[\"']?)([^\\s\"'#]+)")
        .matcher(text);
  }

  /** Tests whether {@code regex} occurs in a file other than the agent's instructions. */
  boolean containsPattern(String regex) {
    return Pattern.compile(regex)
        .matcher(
            files.values().stream()
                .filter(file -> !file.target().endsWith(".md"))
                .map(ConfigFile::text)
                .collect(Collectors.joining("\n")))
        .find();
  }

  /** Sets {@code name} in the environment, and in each file that defines it. */
  void setVariable(String name, String value) {
    (inheritedVariables.containsKey(name) ? inheritedVariables : fixedVariables).put(name, value);
    for (ObjectNode document : documents.values()) {
      if (document.get("env") instanceof ObjectNode variables && variables.has(name)) {
        variables.put(name, value);
      }
    }
    for (ConfigFile file : listDotenvFiles()) {
      setText(
          file,
          matchAssignments(name, file.text()).replaceAll("$1" + Matcher.quoteReplacement(value)));
    }
  }

  private void setText(ConfigFile file, String text) {
    files.put(file.target(), new ConfigFile(file.source(), file.target(), text));
  }

  /** Removes the variables, top-level keys and files that have one of {@code names}. */
  void removeEntries(List<String> names) {
    inheritedVariables.keySet().removeAll(names);
    files.keySet().removeAll(names);
    documents.keySet().removeAll(names);
    documents.values().forEach(document -> document.remove(names));
  }

  /** Returns the variables with each key of {@code dummyKeys} replaced by its value. */
  Map<String, String> buildInheritedVariables(Map<String, String> dummyKeys) {
    Map<String, String> variables = new TreeMap<>(inheritedVariables);
    variables.replaceAll((name, value) ->
        name.matches(".*(KEY|TOKEN)") && dummyKeys.containsKey(value.strip())
            ? dummyKeys.get(value.strip())
            : replaceKeys(value, dummyKeys));
    return variables;
  }

  Map<String, String> getFixedVariables() {
    return fixedVariables;
  }

  /** Returns the files with each key of {@code dummyKeys} replaced by its value. */
  List<ConfigFile> buildFiles(Map<String, String> dummyKeys) {
    documents.forEach((target, document) -> {
      if (files.containsKey(target) || !document.isEmpty()) {
        setText(
            files.getOrDefault(target, new ConfigFile("", target, "")),
            findMapper(target).orElseThrow().writeValueAsString(document));
      }
    });
    List<ConfigFile> result = new ArrayList<>();
    files
        .values()
        .forEach(file ->
            result.add(
                new ConfigFile(file.source(), file.target(), replaceKeys(file.text(), dummyKeys))));
    return result;
  }

  private static String replaceKeys(String text, Map<String, String> dummyKeys) {
    String result = text;
    for (Map.Entry<String, String> key : dummyKeys.entrySet()) {
      if (key.getKey().length() >= ModelRoute.MIN_SECRET_LENGTH) {
        result = result.replace(key.getKey(), key.getValue());
      }
    }
    return result;
  }

  /** Returns the non-empty strings of {@code nodes}. */
  static Set<String> collectStrings(JsonNode... nodes) {
    return Stream.of(nodes)
        .map(node -> node.asString(""))
        .filter(text -> !text.isEmpty())
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
