package dev.countersign.gateway.builtin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.gateway.file.ContextFileReader;
import dev.countersign.gateway.tool.TaskContext;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** Finds the skills of a trusted workspace and of the user. The first of each name is used. */
public final class SkillLoader {
  /**
   * One {@code SKILL.md}, with its secrets masked.
   *
   * @param directory relative to the workspace root if {@code isInWorkspace}, otherwise absolute
   */
  public record Skill(
      String name, String description, String body, String directory, boolean isInWorkspace) {}

  static final String FILE_NAME = "SKILL.md";
  private static final List<String> DIRECTORIES =
      List.of(".agents/skills", ".claude/skills", ".gemini/skills");
  private static final int MAX_FILE_BYTES = 200_000;
  private static final int MAX_DESCRIPTION_LENGTH = 1_024;
  private static final Pattern FRONT_MATTER =
      Pattern.compile("(?s)\\A\\uFEFF?---[ \\t]*\\R(.*?)\\R---[ \\t]*(?:\\R|\\z)");

  /** Published skills often have an unquoted colon in a value, which YAML rejects. */
  private static final Pattern UNQUOTED_COLON =
      Pattern.compile("(?m)^([\\w-]+): ++(?![\"'>|{])(?=.*: )");

  private final TaskContext context;
  private final ContextFileReader workspaceReader;
  private final Consumer<String> noticeListener;
  private final Map<String, Skill> skillsByName = new LinkedHashMap<>();

  private SkillLoader(TaskContext context, Consumer<String> noticeListener) {
    this.context = context;
    this.noticeListener = noticeListener;
    this.workspaceReader =
        new ContextFileReader(
            context.stage(), context.fileAnalyzer(), context.authorizer(), context.redactor());
  }

  /** {@code noticeListener} receives the reason for each skill that cannot be loaded. */
  public static List<Skill> loadSkills(TaskContext context, Consumer<String> noticeListener) {
    var loader = new SkillLoader(context, noticeListener);
    if (context.authorizer().getEvaluator().getContext().trusted()) {
      DIRECTORIES.forEach(
          name -> loader.loadDirectory(context.workspace().getRoot().resolve(name), name, true));
    }
    for (String name : DIRECTORIES) {
      Path directory = context.host().home().resolve(name);
      if (!directory.startsWith(context.workspace().getRoot())) {
        loader.loadDirectory(directory, directory.toString(), false);
      }
    }
    return List.copyOf(loader.skillsByName.values());
  }

  private void loadDirectory(Path parent, String parentName, boolean isInWorkspace) {
    List<Path> entries;
    try {
      entries =
          Files.isDirectory(parent)
              ? FileTrees.listEntries(parent).stream().sorted().toList()
              : List.of();
    } catch (IOException e) {
      noticeListener.accept("The skills in " + parentName + " were not loaded: " + e);
      return;
    }
    for (Path entry : entries) {
      if (Files.isRegularFile(entry.resolve(FILE_NAME))) {
        String directory = parentName + "/" + entry.getFileName();
        try {
          String text =
              isInWorkspace
                  ? readWorkspaceFile(directory + "/" + FILE_NAME)
                  : readUserFile(entry.resolve(FILE_NAME));
          Skill skill = parseSkill(text, directory, isInWorkspace);
          skillsByName.putIfAbsent(skill.name(), skill);
        } catch (IOException e) {
          noticeListener.accept(
              "The skill " + directory + " was not loaded: " + e.getMessage() + ".");
        }
      }
    }
  }

  /** Reads the published version, so that an agent's unreviewed text never becomes a skill. */
  private String readWorkspaceFile(String path) throws IOException {
    return workspaceReader
        .readUnstaged(path)
        .orElseThrow(() ->
            new IOException(
                "it is not a text file in the workspace, within the size limit, that may be read without approval"))
        .text();
  }

  private String readUserFile(Path file) throws IOException {
    if (Files.size(file) > MAX_FILE_BYTES) {
      throw new IOException("it is larger than " + MAX_FILE_BYTES + " bytes");
    }
    return context.redactor().redactText(new String(Files.readAllBytes(file), UTF_8));
  }

  private static Skill parseSkill(String text, String directory, boolean isInWorkspace)
      throws IOException {
    Matcher frontMatter = FRONT_MATTER.matcher(text);
    if (!frontMatter.find()) {
      throw new IOException("it does not start with YAML front matter");
    }
    Map<?, ?> fields;
    try {
      String yaml = UNQUOTED_COLON.matcher(frontMatter.group(1)).replaceAll("$1: >-\n  ");
      fields =
          new Load(LoadSettings.builder().build()).loadFromString(yaml) instanceof Map<?, ?> map
              ? map
              : Map.of();
    } catch (YamlEngineException e) {
      throw new IOException("its front matter is not valid YAML", e);
    }
    String name =
        fields.get("name") instanceof String value
            ? value
            : StringUtils.substringAfterLast(directory, "/");
    if (!name.matches("[\\p{L}\\p{N}][\\p{L}\\p{N} _.:-]{0,63}")) {
      throw new IOException("name must be at most 64 letters, digits and hyphens");
    }
    if (!(fields.get("description") instanceof String description) || description.isBlank()) {
      throw new IOException("it has no description");
    }
    return new Skill(
        name,
        StringUtils.abbreviate(StringUtils.normalizeSpace(description), MAX_DESCRIPTION_LENGTH),
        text.substring(frontMatter.end()).strip(),
        directory,
        isInWorkspace);
  }
}
