package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.ShellWord.Certainty;
import dev.countersign.analysis.shell.WordPart.AnsiCString;
import dev.countersign.analysis.shell.WordPart.ArraySubscript;
import dev.countersign.analysis.shell.WordPart.CommandSubstitution;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import dev.countersign.analysis.shell.WordPart.LocaleMarker;
import dev.countersign.analysis.shell.WordPart.OpaqueExpansion;
import dev.countersign.analysis.shell.WordPart.ParameterReference;
import dev.countersign.analysis.shell.WordPart.ProcessSubstitution;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Expands words statically, without executing anything. */
final class WordExpander {
  /** Visits the commands of a substitution. */
  interface SubstitutionVisitor {
    void visitBody(CommandNode body, @Nullable Path directory) throws IOException;
  }

  private static final Pattern DELIMITED_EXIT_STATUS = Pattern.compile("([^0/]*[ =:])?0( [^0/]*)?");
  private static final Pattern ANSI_C_ESCAPE =
      Pattern.compile("\\\\(?:(?:x|u00)([1-7]\\p{XDigit})|(1[0-7]{2}|0?[4-7][0-7])|(.))");

  private final Path home;
  private final PatternExpander patternExpander;
  private final Map<String, ShellWord> variables;
  private final ParsedScriptBuilder scriptBuilder;
  private final ParseBudget budget;
  private final SubstitutionVisitor substitutions;

  WordExpander(
      Path home,
      WorkspaceView view,
      Map<String, ShellWord> variables,
      ParsedScriptBuilder scriptBuilder,
      ParseBudget budget,
      SubstitutionVisitor substitutions) {
    this.home = home;
    this.patternExpander = new PatternExpander(view, budget);
    this.variables = variables;
    this.scriptBuilder = scriptBuilder;
    this.budget = budget;
    this.substitutions = substitutions;
  }

  /** A word under construction. */
  private static final class WordBuilder {
    final StringBuilder pattern = new StringBuilder();
    Certainty certainty = Certainty.KNOWN;
    boolean containsExitStatus;
    boolean onlyPrinted;

    void limitCertainty(Certainty limit) {
      certainty = limit.compareTo(certainty) > 0 ? limit : certainty;
    }
  }

  /** Applies brace, tilde, parameter and glob expansion to {@code nodes}. */
  List<ShellWord> expandWords(List<WordNode> nodes, @Nullable Path directory) throws IOException {
    return expandNodes(nodes, directory, false);
  }

  /** Like {@link #expandWords}, for a program and its arguments. */
  List<ShellWord> expandCommand(List<WordNode> nodes, @Nullable Path directory) throws IOException {
    return expandNodes(nodes, directory, true);
  }

  private List<ShellWord> expandNodes(
      List<WordNode> nodes, @Nullable Path directory, boolean isCommand) throws IOException {
    List<ShellWord> words = new ArrayList<>();
    for (WordNode node : nodes) {
      var builder = new WordBuilder();
      builder.onlyPrinted =
          isCommand && !words.isEmpty() && words.getFirst().equals(ShellWord.of("echo"));
      appendParts(node.parts(), builder, directory);
      words.addAll(buildWords(builder, directory));
    }
    if (!words.stream().allMatch(ShellWord::isKnown)) {
      scriptBuilder.markUncertain();
    }
    return words;
  }

  /** Expands the value of an assignment, which is not subject to splitting or globbing. */
  ShellWord expandValue(List<WordPart> parts, @Nullable Path directory) throws IOException {
    var builder = new WordBuilder();
    appendParts(parts, builder, directory);
    budget.consumeUnits(1 + builder.pattern.length() / 256);
    return builder.certainty == Certainty.UNKNOWN
        ? ShellWord.COMPUTED
        : new ShellWord(
            PatternExpander.unescapePattern(expandTilde(builder.pattern.toString())),
            builder.certainty);
  }

  private List<ShellWord> buildWords(WordBuilder builder, @Nullable Path directory)
      throws IOException {
    // An exit status could complete a file name unless it is delimited.
    if (builder.containsExitStatus && !DELIMITED_EXIT_STATUS.matcher(builder.pattern).matches()) {
      builder.limitCertainty(Certainty.GUESSED);
    }
    budget.consumeUnits(1 + builder.pattern.length() / 256);
    List<String> patterns =
        builder.certainty == Certainty.UNKNOWN
            ? null
            : PatternExpander.expandBraces(builder.pattern.toString()).orElse(null);
    if (patterns == null) {
      return List.of(ShellWord.COMPUTED);
    }
    List<ShellWord> words = new ArrayList<>();
    for (String pattern : patterns) {
      String tildeExpanded = expandTilde(pattern);
      budget.consumeUnits(patterns.size() > 1 ? 1 + pattern.length() / 256 : 0);
      if (PatternExpander.isGlob(tildeExpanded)) {
        scriptBuilder.markHasGlobs();
      }
      Optional<List<String>> names =
          tildeExpanded.startsWith("~")
              ? Optional.empty()
              : patternExpander.expandGlob(tildeExpanded, directory);
      if (names.isEmpty()) {
        words.add(ShellWord.COMPUTED);
      } else if (!pattern.isEmpty() || patterns.size() == 1) {
        names.get().forEach(name -> words.add(new ShellWord(name, builder.certainty)));
      }
    }
    return List.copyOf(words);
  }

  private String expandTilde(String pattern) {
    boolean tilde =
        (pattern.equals("~") || pattern.startsWith("~/")) && !variables.containsKey("HOME");
    return tilde ? PatternExpander.escapePattern(home.toString()) + pattern.substring(1) : pattern;
  }

  private void appendParts(List<WordPart> parts, WordBuilder builder, @Nullable Path directory)
      throws IOException {
    budget.consumeUnits(parts.size() / 4);
    for (WordPart part : parts) {
      switch (part) {
        case LiteralText(String text, boolean quoted) ->
            builder.pattern.append(quoted ? PatternExpander.escapePattern(text) : text);
        case AnsiCString(String content) -> {
          if (content.replaceAll("\\\\[nt]", "").contains("\\")) {
            builder.limitCertainty(Certainty.GUESSED);
            scriptBuilder.markOpaque();
          }
          builder.pattern.append(PatternExpander.escapePattern(decodeAnsiCString(content)));
        }
        case LocaleMarker _ -> {
          builder.limitCertainty(Certainty.GUESSED);
          scriptBuilder.markOpaque();
        }
        case ParameterReference parameter -> appendParameter(parameter, builder, directory);
        case CommandSubstitution substitution ->
            appendSubstitution(substitution, builder, directory);
        case ProcessSubstitution(CommandNode body, boolean input) -> {
          builder.pattern.append("/dev/fd/63");
          builder.limitCertainty(input ? Certainty.KNOWN : Certainty.UNKNOWN);
          substitutions.visitBody(body, directory);
        }
        case ArraySubscript(List<WordPart> nested) -> appendOpaque(nested, builder, directory);
        case OpaqueExpansion(List<WordPart> nested) -> appendOpaque(nested, builder, directory);
      }
    }
  }

  private void appendOpaque(List<WordPart> nested, WordBuilder builder, @Nullable Path directory)
      throws IOException {
    scriptBuilder.markOpaque();
    builder.limitCertainty(Certainty.UNKNOWN);
    expandValue(nested, directory);
  }

  private void appendSubstitution(
      CommandSubstitution substitution, WordBuilder builder, @Nullable Path directory)
      throws IOException {
    Optional<String> literal =
        LiteralSubstitution.getValue(substitution.body()).filter(_ -> substitution.quoted());
    if (literal.isPresent()) {
      // A function or another PATH may replace cat.
      if (scriptBuilder.hasFunctionDefinition() || variables.containsKey("PATH")) {
        builder.limitCertainty(Certainty.GUESSED);
      }
      builder.pattern.append(PatternExpander.escapePattern(literal.get()));
    } else if (substitution.quoted() && builder.onlyPrinted) {
      // The commands in the body are analyzed, and their output is only printed.
      builder.pattern.append(ShellWord.COMPUTED.text());
    } else {
      builder.limitCertainty(Certainty.UNKNOWN);
    }
    substitutions.visitBody(substitution.body(), directory);
  }

  private void appendParameter(
      ParameterReference parameter, WordBuilder builder, @Nullable Path directory) {
    String name = parameter.name();
    ShellWord value = variables.get(name);
    if (value != null) {
      builder.limitCertainty(Certainty.GUESSED);
    } else if (name.equals("?")) {
      value = ShellWord.of("0");
      builder.containsExitStatus = true;
    } else {
      Path path = name.equals("HOME") ? home : name.equals("PWD") ? directory : null;
      value =
          path == null || (!parameter.quoted() && path.toString().matches(".*[\\s*?\\[].*"))
              ? ShellWord.COMPUTED
              : ShellWord.of(path.toString());
    }
    builder.limitCertainty(value.certainty());
    budget.consumeUnits(value.text().length() / 256);
    builder.pattern.append(PatternExpander.escapePattern(value.text()));
  }

  /** Decodes the ASCII escapes in the content of {@code $'...'}. */
  private static String decodeAnsiCString(String text) {
    return ANSI_C_ESCAPE
        .matcher(text)
        .replaceAll(escape ->
            Matcher.quoteReplacement(
                escape.group(3) != null
                    ? escape.group(3).replace('n', '\n').replace('t', '\t')
                    : Character.toString(
                        escape.group(1) != null
                            ? Integer.parseInt(escape.group(1), 16)
                            : Integer.parseInt(escape.group(2), 8))));
  }
}
