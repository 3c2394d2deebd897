package dev.countersign.ui.text;

import dev.countersign.action.TextSanitizer;
import java.util.function.Supplier;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/**
 * A run of text with one style.
 *
 * @param styleClasses CSS classes, separated by spaces
 * @param action runs on a click, or on Enter at the caret
 * @param nodeFactory creates a node that is displayed instead of {@code text}, which is still
 *     copied
 */
public record RichSpan(
    String text,
    String styleClasses,
    @Nullable Runnable action,
    @Nullable Supplier<Region> nodeFactory) {
  /** Sanitizes {@code text}, so that no span can contain a control character. */
  public static RichSpan of(String text, String styleClasses) {
    return new RichSpan(TextSanitizer.sanitizeLine(text), styleClasses, null, null);
  }

  public RichSpan withAction(Runnable newAction) {
    return new RichSpan(text, styleClasses + " actionable", newAction, null);
  }
}
