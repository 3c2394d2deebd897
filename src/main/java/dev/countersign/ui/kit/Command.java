package dev.countersign.ui.kit;

import dev.countersign.action.EnumNames;
import java.util.List;
import org.apache.commons.lang3.SystemUtils;

/**
 * The table of commands, from which the palette and the shortcut list are built. {@code
 * CommandTest} fails if a view binds a shortcut that is missing here, or if the manual differs.
 */
public enum Command {
  SHOW_PALETTE(Group.WINDOW, false, "Shortcut+K", "Shortcut+Shift+P"),
  SHOW_SHORTCUTS(Group.WINDOW, true, "F1", "Shortcut+Slash"),
  SHOW_WORK(Group.WINDOW, true, "Shortcut+1"),
  SHOW_HISTORY(Group.WINDOW, true, "Shortcut+2"),
  SHOW_RULES(Group.WINDOW, true, "Shortcut+3"),
  SHOW_TRUST(Group.WINDOW, true, "Shortcut+4"),
  SHOW_SETTINGS(Group.WINDOW, true, "Shortcut+5", "Shortcut+Comma"),
  INCREASE_FONT_SIZE(Group.WINDOW, true, "Shortcut+Equals"),
  DECREASE_FONT_SIZE(Group.WINDOW, true, "Shortcut+Minus"),
  RESET_FONT_SIZE(Group.WINDOW, true, "Shortcut+0"),
  USE_LIGHT_THEME(Group.WINDOW, true),
  USE_DARK_THEME(Group.WINDOW, true),
  USE_SYSTEM_THEME(Group.WINDOW, true),

  NEW_TASK(Group.TASKS, true, "Shortcut+T"),
  FOCUS_DRAFT(Group.TASKS, true, "Shortcut+L"),
  SEND_MESSAGE(Group.TASKS, false, "Shortcut+Enter"),
  NEXT_TASK(Group.TASKS, true, "Shortcut+Page Down"),
  PREVIOUS_TASK(Group.TASKS, true, "Shortcut+Page Up"),
  NEXT_WAITING_TASK(Group.TASKS, true, "Shortcut+J"),
  OPEN_WORKSPACE(Group.TASKS, true),
  SELECT_MODEL(Group.TASKS, true),
  USE_ASK_MODE(Group.TASKS, true),
  USE_PLAN_MODE(Group.TASKS, true),
  USE_EDIT_MODE(Group.TASKS, true),
  STOP_TASK(Group.TASKS, true),
  RESUME_TASK(Group.TASKS, true),
  CLOSE_TASK(Group.TASKS, true),

  // Not in the palette: it covers the card, which may be replaced while it is open.
  ALLOW_ONCE(Group.CARDS, false, "Shortcut+Shift+O"),
  ALLOW_FOR_WORKSPACE(Group.CARDS, false, "Shortcut+Shift+W"),
  DENY(Group.CARDS, false, "Shortcut+Shift+D"),
  FOCUS_NOTE(Group.CARDS, false, "Shortcut+Shift+N"),
  PUBLISH(Group.CARDS, false, "Shortcut+Shift+Y"),

  NEXT_CHANGE(Group.REVIEW, true, "F7"),
  PREVIOUS_CHANGE(Group.REVIEW, true, "Shift+F7"),
  TOGGLE_ACCEPTED(Group.REVIEW, false, "Space"),
  COMMENT_ON_LINE(Group.REVIEW, false, "Enter"),
  NEXT_FILE(Group.REVIEW, true, "Shortcut+Down"),
  PREVIOUS_FILE(Group.REVIEW, true, "Shortcut+Up"),
  MARK_FILE_VIEWED(Group.REVIEW, true, "V"),
  MARK_HUNK_VIEWED(Group.REVIEW, false, "Shift+V"),
  TOGGLE_SINCE_REVIEW(Group.REVIEW, true, "R"),
  EDIT_STAGED_FILE(Group.REVIEW, true, "E"),
  SHOW_HUNK_STEP(Group.REVIEW, false, "S"),
  OPEN_IN_IDE(Group.REVIEW, true, "F4"),
  COPY_OLD_LINES(Group.REVIEW, false, "Shortcut+Shift+C"),
  SEND_COMMENTS(Group.REVIEW, true),
  RUN_CHECK(Group.REVIEW, true),
  MERGE_CONFLICTS(Group.REVIEW, true),
  DISCARD_STAGE(Group.REVIEW, true),
  COMMIT(Group.REVIEW, true),
  UNDO_PUBLISH(Group.REVIEW, true),

  FIND(Group.VIEWS, true, "Shortcut+F"),
  SELECT_ALL(Group.VIEWS, false, "Shortcut+A"),
  COPY(Group.VIEWS, false, "Shortcut+C"),
  REFRESH(Group.VIEWS, true, "F5"),
  SAVE(Group.VIEWS, true, "Shortcut+S"),
  LEAVE_EDITOR(Group.VIEWS, false, "Ctrl+Tab"),
  CLOSE_DIALOG(Group.VIEWS, false, "Esc");

  /** A section of the shortcut list. */
  public enum Group {
    WINDOW,
    TASKS,
    CARDS,
    REVIEW,
    VIEWS
  }

  private final Group group;
  private final boolean inPalette;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> keys;

  Command(Group group, boolean inPalette, String... keys) {
    this.group = group;
    this.inPalette = inPalette;
    this.keys = List.of(keys);
  }

  public Group getGroup() {
    return group;
  }

  public boolean isInPalette() {
    return inPalette;
  }

  /** Returns the shortcuts in the syntax of {@link KeyCombination#valueOf}, the main one first. */
  public List<String> getKeys() {
    return keys;
  }

  public String getTitle() {
    return UiMessages.get("command." + EnumNames.of(this));
  }

  /** Returns the shortcuts as this platform's keyboards label them. */
  public List<String> formatKeys() {
    return keys.stream()
        .map(name ->
            name.replace("Shortcut", SystemUtils.IS_OS_MAC ? "Cmd" : "Ctrl")
                .replace("Slash", "/")
                .replace("Comma", ",")
                .replace("Equals", "=")
                .replace("Minus", "-"))
        .toList();
  }
}
