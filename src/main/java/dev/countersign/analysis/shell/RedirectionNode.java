package dev.countersign.analysis.shell;

import java.util.List;
import java.util.Optional;

/** A redirection in the syntax tree. */
sealed interface RedirectionNode {
  /** The number or <code>{name}</code> before the operator. */
  Optional<WordNode> descriptor();

  /** Any redirection but a here-document. */
  record WordRedirection(Optional<WordNode> descriptor, String operator, WordNode target)
      implements RedirectionNode {}

  /** {@code body} is filled when the parser reaches the end of the operator's line. */
  record HereDocument(Optional<WordNode> descriptor, List<WordPart> body)
      implements RedirectionNode {}
}
