package dev.countersign.app.rules;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import dev.countersign.action.Verdict;
import dev.countersign.app.error.UsageException;
import dev.countersign.policy.RuleFiles;
import dev.countersign.secrets.SecretRedactor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Translates the permissions of a Claude Code settings file. A translation never allows more than
 * its source.
 */
public final class ClaudeSettingsImporter {
  private static final Pattern ENTRY = Pattern.compile("(?s)([^()]++)(?:\\((.*)\\))?");

  /**
   * The result of an import.
   *
   * @param sources the entry from which each proposal was translated
   * @param skipped each entry that was not imported, with the reason
   */
  public record ImportResult(SequencedMap<RuleProposal, String> sources, List<String> skipped) {
    public List<RuleProposal> listProposals() {
      return List.copyOf(sources.keySet());
    }
  }

  private record Entry(Verdict verdict, String tool, String specifier) {
    /** Returns whether this restriction may apply to something that {@code allowEntry} allows. */
    boolean mayOverlap(Entry allowEntry) {
      String program = getProgram();
      return tool.contains("*")
          || (tool.equals(allowEntry.tool())
              && (!tool.equals("Bash")
                  || !program.matches("[\\w./-]+")
                  || program.equals(allowEntry.getProgram())));
    }

    private String getProgram() {
      return specifier.split("[\\s:]", 2)[0];
    }
  }

  /** An entry has no equivalent rule. The message is the reason. */
  private static final class UntranslatableException extends Exception {
    private static final long serialVersionUID = 1L;

    UntranslatableException(String reason) {
      super(reason);
    }
  }

  private final SecretRedactor redactor;
  private final SequencedMap<RuleProposal, String> sources = new LinkedHashMap<>();
  private final List<String> skipped = new ArrayList<>();
  private final List<Entry> skippedRestrictions = new ArrayList<>();

  private ClaudeSettingsImporter(SecretRedactor redactor) {
    this.redactor = redactor;
  }

  /**
   * Reads and translates {@code file}. Throws {@link UsageException} if it is not a settings file.
   */
  public static ImportResult importFile(Path file) {
    String text =
        RuleFiles.readText(file, file.toString())
            .orElseThrow(() -> new UsageException(file + " does not exist."));
    JsonNode settings;
    try {
      settings = Json.MAPPER.readTree(text);
    } catch (JacksonException e) {
      // The parser's message can quote a credential.
      throw new UsageException(
          file
              + " is not valid JSON"
              + (e.getLocation() == null ? "." : ": line=" + e.getLocation().getLineNr()));
    }
    if (!settings.isObject()
        || (settings.has("permissions") && !settings.path("permissions").isObject())) {
      throw new UsageException(file + " must be a JSON object in which permissions is an object.");
    }
    var redactor = new SecretRedactor();
    settings
        .path("env")
        .forEachEntry((name, value) ->
            redactor.registerEnvironment(Map.of(name, value.isString() ? value.asString("") : "")));
    return new ClaudeSettingsImporter(redactor).translateSettings(settings, file);
  }

  private ImportResult translateSettings(JsonNode settings, Path file) {
    JsonNode permissions = settings.path("permissions");
    for (Verdict verdict : List.of(Verdict.DENY, Verdict.ASK, Verdict.ALLOW)) {
      String key = EnumNames.of(verdict);
      JsonNode entries = permissions.path(key);
      if (!entries.isMissingNode()
          && (!entries.isArray() || !entries.valueStream().allMatch(JsonNode::isString))) {
        throw new UsageException(file + ": permissions." + key + " must be an array of strings.");
      }
      for (int index = 0; index < entries.size(); index++) {
        importEntry(verdict, entries.path(index).asString("").strip(), index);
      }
    }
    Stream.concat(
            permissions.propertyNames().stream()
                .filter(key -> !Set.of("allow", "ask", "deny").contains(key))
                .map(key -> "permissions." + key),
            settings.propertyNames().stream()
                .filter(key -> !Set.of("permissions", "$schema").contains(key)))
        .forEach(key -> skipped.add(redactor.redactText(key) + ": it is a setting, not a rule"));
    return new ImportResult(sources, skipped);
  }

  private void importEntry(Verdict verdict, String text, int index) {
    Matcher matcher = ENTRY.matcher(text);
    Entry entry =
        matcher.matches()
            ? new Entry(
                verdict, matcher.group(1), Objects.requireNonNullElse(matcher.group(2), "").strip())
            : new Entry(verdict, "", "");
    boolean isConfidential = CredentialScreen.mayContainCredential(text, redactor);
    String label = EnumNames.of(verdict) + (isConfidential ? " entry " + (index + 1) : " " + text);
    try {
      if (isConfidential) {
        throw new UntranslatableException("it may contain a secret");
      }
      if (verdict == Verdict.ALLOW
          && skippedRestrictions.stream().anyMatch(restriction -> restriction.mayOverlap(entry))) {
        throw new UntranslatableException("an ask or deny entry that limits it was not imported");
      }
      RuleProposal proposal = translateEntry(entry);
      if (!proposal.isValid()) {
        throw new UntranslatableException(
            "a " + proposal.kind() + " rule cannot express this pattern");
      }
      sources.putIfAbsent(proposal, label);
    } catch (UntranslatableException e) {
      skipped.add(label + ": " + e.getMessage());
      if (verdict != Verdict.ALLOW) {
        skippedRestrictions.add(entry);
      }
    }
  }

  private static RuleProposal translateEntry(Entry entry) throws UntranslatableException {
    if (entry.tool().startsWith("mcp__") && entry.specifier().isEmpty()) {
      return new RuleProposal(entry.verdict(), "command", entry.tool().replaceFirst("__\\*$", ""));
    }
    return switch (entry.tool()) {
      case "Bash" -> translateCommand(entry);
      case "WebFetch" -> translateDomain(entry);
      case "Read" -> translatePath(entry, "read");
      case "Edit", "Write", "MultiEdit", "NotebookEdit" -> translatePath(entry, "write");
      default -> throw new UntranslatableException("no rule matches this tool");
    };
  }

  private static RuleProposal translateCommand(Entry entry) throws UntranslatableException {
    boolean isAllow = entry.verdict() == Verdict.ALLOW;
    String prefix = entry.specifier().replaceFirst(isAllow ? "[: ]\\*$" : "[: ]?\\*$", "");
    if (prefix.isBlank() || prefix.equals("*")) {
      throw new UntranslatableException("it covers every command; set permissions.execute instead");
    }
    if (isAllow && !entry.specifier().contains("*")) {
      throw new UntranslatableException(
          "it allows one exact command, and a rule would allow further arguments");
    }
    return new RuleProposal(entry.verdict(), "command", prefix);
  }

  private static RuleProposal translateDomain(Entry entry) throws UntranslatableException {
    if (!entry.specifier().startsWith("domain:") || entry.specifier().equals("domain:*")) {
      throw new UntranslatableException("it names no domain; set permissions.network instead");
    }
    if (entry.verdict() == Verdict.ALLOW) {
      throw new UntranslatableException(
          "a host rule would also let commands send data to that host");
    }
    return new RuleProposal(
        entry.verdict(), "host", entry.specifier().substring("domain:".length()));
  }

  private static RuleProposal translatePath(Entry entry, String kind)
      throws UntranslatableException {
    String pattern = entry.specifier().isEmpty() ? "**" : entry.specifier();
    if (entry.verdict() == Verdict.ALLOW && kind.equals("write")) {
      throw new UntranslatableException(
          "a write rule would also allow deletions, and edits on the stage need no rule");
    }
    if (entry.verdict() == Verdict.ALLOW && !pattern.startsWith("~/")) {
      throw new UntranslatableException(
          pattern.startsWith("//")
              ? "an allow rule reaches outside the workspace only below ~/"
              : "reads in the workspace need no rule, and one would also open its secrets");
    }
    if (pattern.startsWith("!")) {
      throw new UntranslatableException("it is an exception to another entry");
    }
    return new RuleProposal(entry.verdict(), kind, pattern.replaceFirst("^(//|\\./)", "/"));
  }
}
