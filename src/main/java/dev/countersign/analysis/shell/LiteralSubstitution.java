package dev.countersign.analysis.shell;

import dev.countersign.analysis.shell.CommandNode.SimpleCommand;
import dev.countersign.analysis.shell.RedirectionNode.HereDocument;
import dev.countersign.analysis.shell.WordPart.LiteralText;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** Evaluates {@code $(cat <<'EOF' ...)}, the idiom for a multi-line argument. */
final class LiteralSubstitution {
  private LiteralSubstitution() {}

  /** Returns the substitution's value, if {@code body} only prints a literal here-document. */
  static Optional<String> getValue(CommandNode body) {
    if (body instanceof SimpleCommand(var assignments, var words, var redirections)
        && assignments.isEmpty()
        && words.size() == 1
        && words.getFirst().source().equals("cat")
        && redirections.size() == 1
        && redirections.getFirst() instanceof HereDocument(var descriptor, var parts)
        && descriptor.isEmpty()
        && parts.size() == 1
        && parts.getFirst() instanceof LiteralText literal) {
      return Optional.of(StringUtils.stripEnd(literal.text(), "\n"));
    }
    return Optional.empty();
  }
}
