package dev.countersign.ui.diff;

import dev.countersign.action.FileChange;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import javafx.beans.binding.Bindings;
import javafx.scene.control.Label;
import javafx.scene.image.Image;
import javafx.scene.image.ImageView;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.FileImageInputStream;
import org.jspecify.annotations.Nullable;

/** Displays the old and the new version of an image side by side. */
final class ImageComparison extends HBox {
  private static final Pattern IMAGE_PATH = Pattern.compile("(?is).*\\.(png|jpe?g|gif|bmp)");

  /** A small file can declare a huge bitmap, so the size is checked before decoding. */
  private static final long MAX_PIXELS = 25_000_000;

  /** One version. If {@code image} is null, {@code caption} has the reason. */
  private record ImageVersion(boolean old, String caption, @Nullable Image image) {}

  private final BackgroundTask loadTask = new BackgroundTask();

  ImageComparison() {
    setId("imageComparison");
    getStyleClass().add("image-comparison");
    setMinSize(0, 0);
  }

  static boolean isImagePath(String path) {
    return IMAGE_PATH.matcher(path).matches();
  }

  void showFile(FileChange file) {
    getChildren().clear();
    loadTask.run(
        () -> {
          List<ImageVersion> versions = new ArrayList<>();
          if (file.before() != null) {
            versions.add(loadVersion(file.before(), true));
          }
          if (file.after() != null) {
            versions.add(loadVersion(file.after(), false));
          }
          return versions;
        },
        versions ->
            getChildren().setAll(versions.stream().map(ImageComparison::createPane).toList()));
  }

  private static ImageVersion loadVersion(Path file, boolean old) {
    var unreadable = new ImageVersion(old, UiMessages.get("image.unreadable"), null);
    try (var header = new FileImageInputStream(file.toFile());
        InputStream content = Files.newInputStream(file)) {
      Iterator<ImageReader> readers = ImageIO.getImageReaders(header);
      if (!readers.hasNext()) {
        return unreadable;
      }
      ImageReader reader = readers.next();
      reader.setInput(header);
      int width = reader.getWidth(0);
      int height = reader.getHeight(0);
      reader.dispose();
      if ((long) width * height > MAX_PIXELS) {
        return new ImageVersion(
            old, UiMessages.get("image.tooLarge", width, height, MAX_PIXELS / 1_000_000), null);
      }
      var image = new Image(content);
      return image.isError()
          ? unreadable
          : new ImageVersion(
              old, UiMessages.get("image.size", width, height, Files.size(file)), image);
    } catch (IOException | IndexOutOfBoundsException | IllegalArgumentException malformedImage) {
      return unreadable;
    }
  }

  private static VBox createPane(ImageVersion version) {
    Label title =
        FxmlViews.createLabel(
            UiMessages.get(version.old() ? "image.before" : "image.after"),
            "strong",
            version.old() ? "count-removed" : "count-added");
    var frame = new StackPane();
    frame.getStyleClass().add("image-frame");
    frame.setMinSize(0, 0);
    frame.setPrefSize(0, 0);
    Image image = version.image();
    if (image != null) {
      var view = new ImageView(image);
      view.setPreserveRatio(true);
      view.setAccessibleText(title.getText());
      view.fitWidthProperty().bind(Bindings.min(frame.widthProperty(), image.getWidth()));
      view.fitHeightProperty().bind(Bindings.min(frame.heightProperty(), image.getHeight()));
      frame.getChildren().add(view);
    }
    var pane = new VBox(4, title, FxmlViews.createLabel(version.caption(), "muted"), frame);
    pane.setPrefWidth(0);
    VBox.setVgrow(frame, Priority.ALWAYS);
    setHgrow(pane, Priority.ALWAYS);
    return pane;
  }
}
