package dev.countersign.action;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * The typed content of one history entry.
 *
 * <p>To add a kind, declare a record in one of the permitted interfaces and annotate it with {@link
 * Kind}. Its components are the stored detail keys, so they can be added but not renamed. A
 * component that an older entry lacks is read as empty. A component named {@code summary} is stored
 * in the summary column only.
 */
public sealed interface HistoryEvent
    permits ActionEvent, SessionEvent, WorkspaceEvent, HistoryEvent.Unknown {
  /** The value of the {@code kind} column for the annotated record. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.TYPE)
  @interface Kind {
    String value();
  }

  /** Returns the text to display in lists. Readers must not parse it. */
  String summary();

  /** Returns the paths that the history's path filter matches. */
  default List<String> listPaths() {
    return List.of();
  }

  /** An event that stores a diff. */
  interface WithPatch {
    /** A unified diff, redacted and possibly truncated; empty if nothing changed. */
    String patch();
  }

  /** An entry that cannot be decoded: a later version wrote it, or its details are corrupt. */
  record Unknown(String kind, String summary, JsonNode details) implements HistoryEvent {}
}
