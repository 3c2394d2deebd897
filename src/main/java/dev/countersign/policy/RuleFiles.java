package dev.countersign.policy;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.countersign.action.FieldDigest;
import dev.countersign.platform.DataDirectory;
import dev.countersign.policy.RuleLayer.Source;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * A snapshot of the rule files' text.
 *
 * @param base the user's base policy, or empty
 * @param workspace {@code constraints.yaml} and the overrides, by path
 * @param root the workspace that the files were read for; empty for a stored snapshot
 * @param mcpText the text of {@code .mcp.json}, or empty. Trust covers it, but it is never stored,
 *     because it may contain credentials
 */
public record RuleFiles(
    String base,
    SortedMap<String, String> workspace,
    Optional<Path> root,
    @JsonSetter(nulls = Nulls.AS_EMPTY) String mcpText) {
  public static final String MCP = ".mcp.json";
  public static final String CONSTRAINTS = "constraints.yaml";
  public static final String OVERRIDES = ".countersign/overrides";
  public static final String BASE = DataDirectory.BASE_POLICY_NAME;
  private static final int MAX_BYTES = 256 * 1024;

  public RuleFiles(String base, SortedMap<String, String> workspace) {
    this(base, workspace, Optional.empty(), "");
  }

  /**
   * Reads the rule files.
   *
   * @throws PolicyException if a file exists and is unreadable
   */
  public static RuleFiles read(Path root, Path baseFile) {
    SortedMap<String, String> texts = new TreeMap<>();
    readText(root.resolve(CONSTRAINTS), CONSTRAINTS)
        .ifPresent(text -> texts.put(CONSTRAINTS, text));
    if (texts.isEmpty() && Files.exists(root.resolve("constraints.yml"))) {
      throw new PolicyException("constraints.yml:1", "rename this file to " + CONSTRAINTS);
    }
    try (Stream<Path> files = Files.list(root.resolve(OVERRIDES))) {
      for (Path file : files.toList()) {
        String name = OVERRIDES + "/" + file.getFileName();
        if (isOverride(name)) {
          readText(file, name).ifPresent(text -> texts.put(name, text));
        }
      }
    } catch (NoSuchFileException e) {
      // Most workspaces have no overrides.
      // Not logged: this is normal control flow.
    } catch (IOException e) {
      throw new PolicyException(OVERRIDES, "cannot be read (" + e + ")");
    }
    return new RuleFiles(
        readText(baseFile, baseFile.toString()).orElse(""),
        texts,
        Optional.of(root),
        readText(root.resolve(MCP), MCP).orElse(""));
  }

  public static boolean isOverride(String path) {
    return path.matches(Pattern.quote(OVERRIDES) + "/[^/]+\\.ya?ml");
  }

  /** The text of a rule file with LF line endings, or empty if there is no such file. */
  public static Optional<String> readText(Path file, String name) {
    if (Files.notExists(file, NOFOLLOW_LINKS)) {
      return Optional.empty();
    }
    try {
      if (!Files.isRegularFile(file) || Files.size(file) > MAX_BYTES) {
        throw new PolicyException(
            name + ":1", "must be a regular file of at most " + MAX_BYTES / 1024 + " KiB");
      }
      try (Reader reader = new YamlUnicodeReader(Files.newInputStream(file))) {
        return Optional.of(reader.readAllAsString().replace("\r\n", "\n"));
      }
    } catch (CharacterCodingException e) {
      throw new PolicyException(name + ":1", "is not UTF-8 text. Save it as UTF-8.");
    } catch (IOException e) {
      throw new PolicyException(name + ":1", "cannot be read (" + e + ")");
    }
  }

  /** Returns a copy in which the workspace file at {@code path} contains {@code text}. */
  public RuleFiles withFile(String path, String text) {
    SortedMap<String, String> texts = new TreeMap<>(workspace);
    texts.put(path, text);
    return new RuleFiles(base, texts, root, mcpText);
  }

  /** Hashes the workspace's rule files. Trust is recorded for this hash. */
  public String computeWorkspaceHash() {
    return FieldDigest.of(
        Stream.concat(
                workspace.entrySet().stream(),
                mcpText.isEmpty() ? Stream.empty() : Stream.of(Map.entry(MCP, mcpText)))
            .flatMap(file -> Stream.of(file.getKey(), file.getValue()))
            .toList());
  }

  /** Hashes the base policy and the workspace's rule files. */
  public String computeHash() {
    return FieldDigest.of(List.of(base, computeWorkspaceHash()));
  }

  /**
   * Returns the MCP servers by name. A rule file's entry in {@code policy} replaces one in {@code
   * .mcp.json}, whose errors go to {@code errorListener}.
   */
  public List<McpServerConfig> listMcpServers(Policy policy, Consumer<String> errorListener) {
    SortedMap<String, McpServerConfig> servers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Stream.concat(
            McpConfigParser.parseJson(mcpText, errorListener).stream(),
            policy.getMcpServers().stream())
        .forEach(server -> servers.put(server.name(), server));
    return List.copyOf(servers.values());
  }

  /** Parses, validates and merges the files. */
  public Policy parsePolicy() {
    List<RuleLayer> layers =
        new ArrayList<>(List.of(RuleLayerParser.parseLayer(Source.BASE, BASE, base)));
    layers.add(
        RuleLayerParser.parseLayer(
            Source.CONSTRAINTS, CONSTRAINTS, workspace.getOrDefault(CONSTRAINTS, "")));
    workspace.forEach((name, text) -> {
      if (!name.equals(CONSTRAINTS)) {
        layers.add(RuleLayerParser.parseLayer(Source.OVERRIDE, name, text));
      }
    });
    root.map(AbsolutePatternValidator::new)
        .ifPresent(validator -> {
          validator.validateFile(BASE, base);
          workspace.forEach(validator::validateFile);
        });
    return new Policy(layers);
  }
}
