package dev.countersign.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Checks each node of the published schema against the parser. JSON input is valid YAML. */
class RuleFileSchemaTest {
  private static JsonNode schema;

  @BeforeAll
  static void readSchema() throws IOException {
    schema = Json.MAPPER.readTree(Path.of("docs/constraints.schema.json").toFile());
  }

  @Test
  void parserAcceptsExactlyTheSchemaKeysAndValues() {
    assertParserMatches(schema, UnaryOperator.identity());
  }

  @Test
  void schemaDefaultsMatchParserDefaults() {
    TaskLimits limits = parsePolicy(Json.createObject()).getLimits();
    assertThat(EnumNames.listNames(TaskLimits.Key.class))
        .map(key -> schema.at("/properties/limits/properties/" + key + "/default").asLong(0))
        .containsExactly(
            (long) limits.maxSteps(),
            limits.commandTimeout().toSeconds(),
            limits.maxFileBytes() / 1024,
            (long) limits.maxFilesChanged(),
            limits.commandMemoryBytes() >> 20,
            limits.commandDiskBytes() >> 20,
            (long) limits.commandProcesses());
  }

  /**
   * Checks {@code schemaNode} recursively.
   *
   * @param file wraps a value of {@code schemaNode} in a complete rule file
   */
  private static void assertParserMatches(JsonNode schemaNode, UnaryOperator<JsonNode> file) {
    if (schemaNode.has("$ref")) {
      assertParserMatches(resolveReference(schemaNode), file);
    } else if (schemaNode.has("anyOf")) {
      schemaNode.get("anyOf").forEach(choice -> assertParserMatches(choice, file));
    } else if (schemaNode.has("items")) {
      assertParserMatches(schemaNode.get("items"), item -> file.apply(Json.toTree(List.of(item))));
    } else if (schemaNode.has("properties")) {
      assertThat(schemaNode.get("additionalProperties").asBoolean(true)).isFalse();
      assertThat(listSuggestedValues(file.apply(Json.createObject().put("unheard_of", 1))))
          .containsExactlyInAnyOrderElementsOf(
              schemaNode.get("properties").propertyStream().map(Map.Entry::getKey).toList());
      schemaNode
          .get("properties")
          .forEachEntry((key, propertySchema) ->
              assertParserMatches(
                  propertySchema,
                  value -> file.apply(createRequiredSiblings(schemaNode, key).set(key, value))));
    } else if (schemaNode.has("additionalProperties")) {
      assertParserMatches(
          schemaNode.get("additionalProperties"),
          value -> file.apply(Json.createObject().set("name", value)));
    } else {
      List<JsonNode> values = listSampleValues(schemaNode);
      assertThat(values).as("values for %s", schemaNode).isNotEmpty();
      values.forEach(value ->
          assertThatCode(() -> parsePolicy(file.apply(value)))
              .as("%s", file.apply(value))
              .doesNotThrowAnyException());
      assertThatThrownBy(() -> parsePolicy(file.apply(Json.createObject().put("a", 1))))
          .isInstanceOf(PolicyException.class);
      if (schemaNode.has("enum")) {
        assertThat(listSuggestedValues(file.apply(StringNode.valueOf("unheard_of"))))
            .containsExactlyInAnyOrderElementsOf(
                values.stream().map(node -> node.asString("")).toList());
      }
    }
  }

  /** Returns an object with the sibling keys that the schema requires with {@code key}. */
  private static ObjectNode createRequiredSiblings(JsonNode schemaNode, String key) {
    ObjectNode object = Json.createObject();
    Stream.of(schemaNode.path("required"), schemaNode.path("dependentRequired").path(key))
        .flatMap(JsonNode::valueStream)
        .forEach(name ->
            object.set(
                name.asString(""),
                listSampleValues(
                        resolveReference(schemaNode.get("properties").get(name.asString(""))))
                    .getFirst()));
    if (schemaNode.has("oneOf")
        && schemaNode
            .get("oneOf")
            .valueStream()
            .noneMatch(choice -> choice.at("/required/0").asString("").equals(key))) {
      object.putObject("deny").put("command", "npm");
    }
    return object;
  }

  private static JsonNode resolveReference(JsonNode reference) {
    return schema.requiredAt(reference.get("$ref").asString("").substring(1));
  }

  private static List<JsonNode> listSampleValues(JsonNode schemaNode) {
    return schemaNode.has("const")
        ? List.of(schemaNode.get("const"))
        : schemaNode.path(schemaNode.has("enum") ? "enum" : "examples").valueStream().toList();
  }

  /** Returns the allowed values listed in the parser's error message for {@code file}. */
  private static List<String> listSuggestedValues(JsonNode file) {
    String errorMessage =
        assertThatThrownBy(() -> parsePolicy(file))
            .hasMessageContaining("Choose from: ")
            .actual()
            .getMessage();
    return List.of(errorMessage.replaceAll(".*Choose from: |\\.$", "").split(", "));
  }

  private static Policy parsePolicy(JsonNode file) {
    return new RuleFiles("", new TreeMap<>())
        .withFile(RuleFiles.CONSTRAINTS, file.toString())
        .parsePolicy();
  }
}
