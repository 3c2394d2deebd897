package dev.countersign.ui;

import static dev.countersign.testing.FakeModel.callRunCommand;
import static dev.countersign.testing.FakeModel.callTool;
import static dev.countersign.testing.FakeModel.callWriteFile;
import static dev.countersign.testing.FakeModel.replyText;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.ImageAttachment;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.testing.FakeModel;
import dev.countersign.testing.TestImages;
import dev.countersign.ui.text.RichLine;
import dev.countersign.ui.text.RichTextView;
import dev.countersign.workspace.file.FileTrees;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.Node;
import javafx.scene.control.TextArea;
import javafx.scene.image.Image;
import javafx.scene.input.Clipboard;
import javafx.scene.input.DataFormat;
import javafx.scene.input.KeyCode;
import javafx.scene.input.MouseButton;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Tests attachments, background commands, rewind links and selection on the Work screen. */
class ConversationWindowTest extends WorkWindowFixture {
  private static final String SERVER =
      """
      use IO::Socket::INET;
      my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:18124", Listen => 5, ReuseAddr => 1);
      print STDERR "listening with ", "password=", "Zx81-kkq0-77aa\\n";
      while (my $client = $listener->accept) {
        while (<$client>) { last if /^\\r$/ }
        print $client "HTTP/1.0 200 OK\\r\\n\\r\\nfiles: ", join(",", glob("*.txt"));
      }
      """;

  ConversationWindowTest() throws IOException {}

  private void pasteContent(DataFormat format, Object value) {
    robot.interact(() -> {
      Clipboard.getSystemClipboard().setContent(Map.of(format, value));
      robot.lookup("#draftArea").query().requestFocus();
    });
    robot.push(KeyCode.SHORTCUT, KeyCode.V);
  }

  private static Image createImage() {
    return new Image(new ByteArrayInputStream(TestImages.createFile("png", 30, 20)));
  }

  private List<String> listAbandonedLines() {
    return robot.lookup("#timeline").<RichTextView>query().getLines().stream()
        .filter(line -> line.styleClasses().contains("abandoned"))
        .map(RichLine::getText)
        .toList();
  }

  private void dragAcross(String query, double y) {
    Bounds bounds = robot.bounds(robot.lookup(query).<Node>query()).query();
    var mouse = robot.robotContext().getMouseRobot();
    mouse.moveNoWait(new Point2D(bounds.getMinX() + 1, bounds.getMinY() + y));
    robot.press(MouseButton.PRIMARY);
    mouse.moveNoWait(new Point2D(bounds.getMinX() + 80, bounds.getMinY() + y));
    robot.release(MouseButton.PRIMARY);
  }

  @Test
  void pastedImageAndFileReachTheModel() throws Exception {
    testEnvironment.initRepository("", "my notes.txt", "attached content\n");
    var model = new FakeModel(replyText("Ready."), replyText("Seen."));
    openWindow(model);
    waitForText("There is no change to review.");
    pasteContent(DataFormat.IMAGE, createImage());
    clickControl(".remove-image");
    waitForDraft("");
    pasteContent(DataFormat.IMAGE, createImage());
    waitUntil("the thumbnail", () -> robot.lookup(".thumbnail").tryQuery().isPresent());
    pasteContent(
        DataFormat.FILES, List.of(testEnvironment.workspaceRoot.resolve("my notes.txt").toFile()));
    waitUntil(
        "the mention",
        () ->
            robot
                .lookup("#draftArea")
                .queryTextInputControl()
                .getText()
                .contains("@\"my notes.txt\""));
    clickControl("#sendButton");
    waitForText("Seen.");
    waitUntil(
        "the sent image", () -> robot.lookup("#timeline .image-preview").tryQuery().isPresent());
    assertThat(model.requests.getLast().messages().getLast())
        .satisfies(message -> {
          assertThat(message.images())
              .extracting(ImageAttachment::mediaType)
              .containsExactly("image/png");
          assertThat(message.text()).contains("attached content");
        });
  }

  @Test
  void textOnlyModelRefusesAnImageBeforeItIsSent() throws Exception {
    testEnvironment.initRepository("");
    var model = new FakeModel(replyText("Ready."));
    model.acceptsImages = false;
    openWindow(model);
    waitForText("There is no change to review.");
    pasteContent(
        DataFormat.FILES,
        List.of(
            Files.writeString(testEnvironment.homeDirectory.resolve("outside.txt"), "text")
                .toFile()));
    waitForText("outside.txt was not attached");
    pasteContent(DataFormat.IMAGE, createImage());
    waitForText("This model does not accept images");
    assertThat(robot.lookup("#sendButton").query().isDisabled()).isTrue();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void serverIsListedOpenedDuringTheReviewAndClosedWithTheTask() throws Exception {
    Path addressFile = testEnvironment.tempDirectory.resolve("address");
    Path browser =
        Files.createDirectory(testEnvironment.tempDirectory.resolve("browser")).resolve("xdg-open");
    FileTrees.setMode(
        Files.writeString(
            browser, "#!/bin/sh\necho $1 > %1$s.tmp; mv %1$s.tmp %1$s\n".formatted(addressFile)),
        0755);
    testEnvironment.variables.merge(
        "PATH", browser.getParent().toString(), (system, own) -> own + ":" + system);
    testEnvironment.initRepository("", "server.pl", SERVER, "a.txt", "a\n");
    openWindow(
        new FakeModel(
            callTool("run_command", "command", "perl server.pl", "background", "true"),
            callRunCommand(
                "curl -s --retry 20 --retry-connrefused --retry-delay 1 localhost:18124 > b.txt"),
            replyText("Done.")));
    waitForText("Publish the change");
    clickControl("#background-open");
    waitUntil("the browser", () -> Files.exists(addressFile));
    URI address = URI.create(Files.readString(addressFile).strip());
    assertThat(address.getHost()).isEqualTo("127.0.0.1");
    try (var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      HttpRequest request = HttpRequest.newBuilder(address).build();
      assertThat(client.send(request, HttpResponse.BodyHandlers.ofString()).body())
          .isEqualTo("files: a.txt,b.txt");
      clickControl("#backgroundPane .hyperlink");
      waitUntil(
          "the masked output",
          () ->
              robot
                  .lookup("#consoleOutput")
                  .<RichTextView>tryQuery()
                  .filter(view ->
                      view.getText().contains("listening with") && !view.getText().contains("Zx81"))
                  .isPresent());
      clickControl("#background-stop");
      waitUntil("the stopped command", () -> robot.lookup("#background-stop").query().isDisabled());
      assertThatThrownBy(() -> client.send(request, HttpResponse.BodyHandlers.ofString()))
          .isInstanceOf(IOException.class);
      clickControl("#publishButton");
      waitForText("Published one file.");
      assertThatThrownBy(() -> client.send(request, HttpResponse.BodyHandlers.ofString()))
          .isInstanceOf(ConnectException.class);
    }
    assertThat(
            app.getHistoryStore()
                .listTaskEntries(
                    app.getHistoryStore()
                        .findLatestTaskEntry(testEnvironment.workspaceRoot)
                        .orElseThrow()
                        .task()))
        .extracting(HistoryEntry::summary)
        .contains(
            "Opened port 18124 at " + address + " for perl server.pl",
            "Restarted for the review: perl server.pl");
  }

  @Test
  void rewindLinksMarkWhatTheyAbandon() throws Exception {
    testEnvironment.initRepository("");
    openWindow(
        new FakeModel(
            callWriteFile("a.txt", "a\n"),
            replyText("Wrote a."),
            callWriteFile("b.txt", "b\n"),
            replyText("Wrote b.")));
    waitForText("Publish the change");
    enterText("#draftArea", "Also b.");
    clickControl("#sendButton");
    waitForText("Wrote b.");
    waitUntil(
        "both links",
        () ->
            Collections.frequency(getVisibleTexts(), "Rewind and edit") == 2
                && getVisibleTexts().stream().filter(text -> text.endsWith("Rewind")).count() == 2);
    activateLink("Rewind and edit");
    waitForDraft("Also b.");
    waitUntil(
        "the abandoned turn",
        () ->
            listAbandonedLines().containsAll(List.of("Also b.", "Wrote b."))
                && !listAbandonedLines().contains("Wrote a."));
    activateLink("Restore");
    waitUntil(
        "the restored step",
        () ->
            !listAbandonedLines().contains("Also b.") && listAbandonedLines().contains("Wrote b."));
  }

  @Test
  void newTaskTakesTypingAndTabLeavesTheConversation() throws Exception {
    testEnvironment.initRepository("");
    openWindow(new FakeModel(replyText("Ready.")));
    waitForText("There is no change to review.");
    pressKeys("#timeline", KeyCode.TAB);
    waitUntil("the focus in the draft", () -> robot.lookup("#draftArea").query().isFocused());
    pressKeys("#timeline", KeyCode.SHIFT, KeyCode.TAB);
    waitUntil(
        "the focus above the conversation",
        () -> robot.lookup("#consoleToggle").query().isFocused());
    robot.push(KeyCode.SHORTCUT, KeyCode.T);
    waitUntil(
        "the focus in the new draft",
        () ->
            !getVisibleTexts().contains("Ready.")
                && stage.getScene().getFocusOwner() instanceof TextArea);
    robot.type(KeyCode.A);
    waitForDraft("a");
  }

  @Test
  void cardTextIsSelectedAndCopied() throws Exception {
    testEnvironment.initRepository("", "a.txt", "a\n");
    openWindow(new FakeModel(callRunCommand("rm a.txt # the old notes")));
    waitUntil(
        "the card",
        () ->
            robot
                .lookup("#denyButton")
                .tryQuery()
                .filter(button -> !button.isDisabled())
                .isPresent());
    dragAcross("#commandLabel", 16);
    robot.push(KeyCode.SHORTCUT, KeyCode.C);
    waitUntil(
        "a part of the command",
        () -> String.valueOf(Clipboard.getSystemClipboard().getString()).matches("rm a\\.t.{0,6}"));
    pressKeys("#card #bodyScrollPane", KeyCode.SHORTCUT, KeyCode.C);
    waitForClipboard("Network: none\nCredentials: none\nDestructive: yes");
  }
}
