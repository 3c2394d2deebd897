package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.ParsedScript.AccessMode;
import dev.countersign.analysis.shell.ParsedScript.PathAccess;
import dev.countersign.analysis.shell.RedirectionNode.HereDocument;
import dev.countersign.analysis.shell.RedirectionNode.WordRedirection;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Records the files that redirections open, and the expansions in here-documents. */
record RedirectionAnalyzer(WordExpander wordExpander, ParsedScriptBuilder scriptBuilder) {

  void addAll(List<RedirectionNode> redirections, @Nullable Path directory) throws IOException {
    for (RedirectionNode redirection : redirections) {
      // In {name}>file the shell assigns to the variable, and evaluates any subscript.
      WordNode descriptor = redirection.descriptor().orElse(null);
      if (descriptor != null && descriptor.source().startsWith("{")) {
        scriptBuilder.markOpaque();
        wordExpander.expandValue(descriptor.parts(), directory);
      }
      switch (redirection) {
        case HereDocument document -> addHereDocument(document, directory);
        case WordRedirection other -> addWordRedirection(other, directory);
      }
    }
  }

  private void addWordRedirection(WordRedirection redirection, @Nullable Path directory)
      throws IOException {
    String operator = redirection.operator();
    // A file that was opened for reading can be written through /dev/stdout once it is an output.
    if (operator.equals("<&")
        || (operator.equals("<") && redirection.descriptor().isPresent())
        || (operator.equals(">&") && !redirection.target().source().matches("[12-]|/dev/null"))) {
      scriptBuilder.markOpaque();
    }
    for (ShellWord target : wordExpander.expandWords(List.of(redirection.target()), directory)) {
      if (operator.equals("<<<")
          || (operator.endsWith("&") && target.text().matches("[0-9]+-?|-"))) {
        continue;
      }
      if (operator.contains("<")) {
        scriptBuilder.pathAccesses.add(new PathAccess(AccessMode.READ, target, directory));
      }
      if (operator.contains(">")) {
        scriptBuilder.pathAccesses.add(new PathAccess(AccessMode.WRITE, target, directory));
      }
    }
  }

  private void addHereDocument(HereDocument document, @Nullable Path directory) throws IOException {
    scriptBuilder.pathAccesses.add(
        new PathAccess(AccessMode.READ, ShellWord.of("/dev/stdin"), directory));
    List<WordPart> expansions =
        document.body().stream().filter(part -> !(part instanceof LiteralText)).toList();
    if (!expansions.isEmpty()) {
      scriptBuilder.markUncertain();
      wordExpander.expandValue(expansions, directory);
    }
  }
}
