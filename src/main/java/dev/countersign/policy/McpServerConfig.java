package dev.countersign.policy;

import dev.countersign.action.ShellQuoting;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One MCP server. Either {@code command} or {@code url} is empty.
 *
 * @param values the environment of a local server, or the HTTP headers of a remote one
 */
public record McpServerConfig(
    String name, List<String> command, String url, SortedMap<String, String> values) {
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{([A-Za-z_]\\w*+)(?::-([^}]*+))?}");

  public boolean isLocal() {
    return url.isEmpty();
  }

  /** Returns the prefix of the server's tool names, by which a rule names the server. */
  public String getQualifiedName() {
    return "mcp__" + name;
  }

  /** Returns the command line or the URL. */
  public String describeEndpoint() {
    return isLocal() ? ShellQuoting.quoteWords(command) : url;
  }

  /** Returns the names in the {@code ${VAR}} references. */
  public List<String> listVariables() {
    return Stream.of(command, List.of(url), values.values())
        .flatMap(texts -> texts.stream().flatMap(text -> VARIABLE.matcher(text).results()))
        .map(reference -> reference.group(1))
        .distinct()
        .toList();
  }

  /**
   * Replaces each {@code ${VAR}} and {@code ${VAR:-default}}.
   *
   * @throws IllegalArgumentException if a variable has no value and no default
   */
  public McpServerConfig expandVariables(Map<String, String> variables) {
    Function<MatchResult, String> resolver =
        reference -> {
          String value = variables.get(reference.group(1));
          if (reference.group(2) != null && (value == null || value.isEmpty())) {
            value = reference.group(2);
          }
          if (value == null) {
            throw new IllegalArgumentException(
                "the variable " + reference.group(1) + " is not set");
          }
          return Matcher.quoteReplacement(value);
        };
    UnaryOperator<String> expander = text -> VARIABLE.matcher(text).replaceAll(resolver);
    SortedMap<String, String> expandedValues = new TreeMap<>(values);
    expandedValues.replaceAll((_, value) -> expander.apply(value));
    return new McpServerConfig(
        name,
        command.stream().map(expander).toList(),
        expander.apply(url),
        Collections.unmodifiableSortedMap(expandedValues));
  }
}
