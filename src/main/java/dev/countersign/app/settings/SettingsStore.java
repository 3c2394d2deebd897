package dev.countersign.app.settings;

import dev.countersign.app.error.UsageException;
import dev.countersign.store.PreferenceStore;
import org.apache.commons.lang3.EnumUtils;
import org.apache.commons.lang3.math.NumberUtils;

/** Stores the window's settings. Each is a separate preference, so a write affects no other. */
public record SettingsStore(PreferenceStore preferences) {
  public static final int MIN_FONT_SIZE = 11;
  public static final int DEFAULT_FONT_SIZE = 13;
  public static final int MAX_FONT_SIZE = 18;

  private static final String THEME_KEY = "theme";
  private static final String FONT_SIZE_KEY = "font size";
  private static final String NOTIFICATIONS_KEY = "notifications";
  private static final String IDE_COMMAND_KEY = "ide command";

  /** The color theme. {@code SYSTEM} follows the desktop. */
  public enum Theme {
    SYSTEM,
    LIGHT,
    DARK
  }

  public Theme getTheme() {
    return EnumUtils.getEnum(Theme.class, getValue(THEME_KEY), Theme.SYSTEM);
  }

  public void setTheme(Theme theme) {
    preferences.put(THEME_KEY, theme.name());
  }

  /** Returns the size of body text in pixels. */
  public int getFontSize() {
    return Math.clamp(
        NumberUtils.toInt(getValue(FONT_SIZE_KEY), DEFAULT_FONT_SIZE),
        MIN_FONT_SIZE,
        MAX_FONT_SIZE);
  }

  public void setFontSize(int fontSize) {
    if (fontSize < MIN_FONT_SIZE || fontSize > MAX_FONT_SIZE) {
      throw new UsageException(
          "The font size must be from %d to %d, but is %d."
              .formatted(MIN_FONT_SIZE, MAX_FONT_SIZE, fontSize));
    }
    preferences.put(FONT_SIZE_KEY, Integer.toString(fontSize));
  }

  public boolean areNotificationsEnabled() {
    return !getValue(NOTIFICATIONS_KEY).equals("false");
  }

  public void setNotificationsEnabled(boolean enabled) {
    preferences.put(NOTIFICATIONS_KEY, Boolean.toString(enabled));
  }

  /** Returns the configured IDE command, or an empty string if the IDE is detected. */
  public String getIdeCommand() {
    return getValue(IDE_COMMAND_KEY);
  }

  /** {@link IdeLauncher#saveCommand} validates {@code command} first. */
  void setIdeCommand(String command) {
    preferences.put(IDE_COMMAND_KEY, command);
  }

  private String getValue(String key) {
    return preferences.get(key).orElse("");
  }
}
