package dev.countersign.ui.kit;

import java.text.MessageFormat;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ListResourceBundle;
import java.util.Locale;
import java.util.ResourceBundle;
import java.util.stream.Stream;

/** Reads interface text from the resource bundles. */
public final class UiMessages {
  static final ResourceBundle BUNDLE = new CombinedBundle();

  /** Combines the message files, because an FXML loader takes one bundle. */
  private static final class CombinedBundle extends ListResourceBundle {
    @Override
    protected Object[][] getContents() {
      return Stream.of("window", "work", "review", "history", "rules")
          .map(name -> ResourceBundle.getBundle("dev.countersign.ui.messages." + name))
          .flatMap(bundle ->
              bundle.keySet().stream().map(key -> new Object[] {key, bundle.getString(key)}))
          .toArray(Object[][]::new);
    }
  }

  private UiMessages() {}

  public static String get(String key, Object... arguments) {
    return arguments.length == 0
        ? BUNDLE.getString(key)
        : MessageFormat.format(BUNDLE.getString(key), arguments);
  }

  /** Formats {@code timestamp} in the local time zone. */
  public static String formatTimestamp(Instant timestamp) {
    return DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT)
        .format(timestamp.atZone(ZoneId.systemDefault()));
  }
}
