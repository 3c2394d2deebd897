package dev.countersign.ui.palette;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.ui.kit.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javafx.scene.input.KeyCombination;
import org.junit.jupiter.api.Test;

/** Compares the table of commands with the keys that the views bind, and with the manual. */
class CommandTest {
  private static final Pattern SHORTCUT_LITERAL =
      Pattern.compile("\"((?:Shortcut|Ctrl|Alt)\\+[^\"]+|(?:Shift\\+)?F[0-9]+)\"");

  @Test
  void everyShortcutThatAViewBindsIsInTheTable() throws IOException {
    assertThat(
            SHORTCUT_LITERAL
                .matcher(readViewSources())
                .results()
                .map(match -> match.group(1))
                .distinct())
        .as("shortcuts that need an entry in Command and in docs/settings.md")
        .isNotEmpty()
        .isSubsetOf(
            Stream.of(Command.values()).flatMap(command -> command.getKeys().stream()).toList());
  }

  @Test
  void everyCommandIsBoundByAView() throws IOException {
    String sources = readViewSources();
    Set<Command> screenCommands = EnumSet.range(Command.SHOW_WORK, Command.SHOW_SETTINGS);
    assertThat(EnumSet.complementOf(EnumSet.copyOf(screenCommands)))
        .filteredOn(command ->
            !sources.contains("Command." + command.name())
                && (command.getKeys().isEmpty()
                    || !command.getKeys().stream()
                        .allMatch(keys -> sources.contains('"' + keys + '"'))))
        .isEmpty();
  }

  @Test
  void noShortcutHasTwoCommands() {
    assertThat(
            Stream.of(Command.values())
                .flatMap(command -> command.getKeys().stream())
                .map(KeyCombination::valueOf))
        .doesNotHaveDuplicates();
  }

  @Test
  void manualListsEveryShortcut() throws IOException {
    assertThat(Files.readString(Path.of("docs/settings.md")))
        .contains(
            Stream.of(Command.values())
                .filter(command -> !command.getKeys().isEmpty())
                .map(command ->
                    "| %s | %s |\n"
                        .formatted(
                            String.join(" or ", command.formatKeys()).replace("Cmd", "Ctrl"),
                            command.getTitle()))
                .collect(joining()));
  }

  private static String readViewSources() throws IOException {
    var sources = new StringBuilder();
    try (Stream<Path> paths = Files.walk(Path.of("src/main/java/dev/countersign/ui"))) {
      for (Path file :
          paths
              .filter(path -> Files.isRegularFile(path) && !path.endsWith("Command.java"))
              .toList()) {
        sources.append(Files.readString(file));
      }
    }
    return sources.toString();
  }
}
