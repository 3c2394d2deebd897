package dev.countersign.ui.work;

import dev.countersign.action.ImageAttachment;
import dev.countersign.app.session.DraftAttachmentService;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.TextArea;
import javafx.scene.control.Tooltip;
import javafx.scene.image.Image;
import javafx.scene.image.PixelFormat;
import javafx.scene.input.Clipboard;
import javafx.scene.input.DragEvent;
import javafx.scene.input.TransferMode;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Attaches pasted images and dropped files to the draft, and displays the draft's images. */
final class DraftAttachments {
  private static final double THUMBNAIL_HEIGHT = 44;

  private final WorkViewModel viewModel;
  private final TextArea draftArea;
  private final Pane thumbnailPane;
  private final ObservableValue<List<String>> imageMentions;

  DraftAttachments(WorkViewModel viewModel, TextArea draftArea, Pane thumbnailPane) {
    this.viewModel = viewModel;
    this.draftArea = draftArea;
    this.thumbnailPane = thumbnailPane;
    this.imageMentions = viewModel.draftProperty().map(DraftAttachmentService::listImageMentions);
  }

  /** Whether the draft has an image that the selected model does not accept. */
  BooleanBinding createRefusedBinding() {
    return Bindings.createBooleanBinding(
        () -> !viewModel.acceptsImages.get() && !imageMentions.getValue().isEmpty(),
        viewModel.acceptsImages,
        imageMentions);
  }

  void bindControls(Node dropTarget) {
    FxmlViews.bindVisibility(thumbnailPane, Bindings.isNotEmpty(thumbnailPane.getChildren()));
    imageMentions.subscribe(_ -> updateThumbnails());
    viewModel.getStatus().pathProperty().subscribe((_, _) -> updateThumbnails());
    dropTarget.addEventFilter(
        DragEvent.DRAG_OVER,
        drag -> {
          if (drag.getDragboard().hasFiles() || drag.getDragboard().hasImage()) {
            drag.acceptTransferModes(TransferMode.COPY);
            drag.consume();
          }
        });
    dropTarget.addEventFilter(
        DragEvent.DRAG_DROPPED,
        drag -> {
          drag.setDropCompleted(attachContent(drag.getDragboard()));
          drag.consume();
        });
  }

  /** Returns false if {@code content} has neither files nor an image. */
  boolean attachContent(Clipboard content) {
    if (viewModel.findWorkspace().isEmpty()) {
      return false;
    }
    DraftAttachmentService service = viewModel.createAttachmentService();
    if (content.hasFiles()) {
      for (File file : content.getFiles()) {
        viewModel.runInBackground(() -> service.attachFile(file.toPath()), this::insertMention);
      }
      return true;
    }
    // A spreadsheet offers its cells as text and as an image.
    Image image = content.hasString() && !content.hasUrl() ? null : content.getImage();
    if (image == null) {
      return false;
    }
    viewModel.runInBackground(() -> service.attachImage(convertImage(image)), this::insertMention);
    return true;
  }

  private static ImageAttachment convertImage(Image image) throws IOException {
    int width = (int) image.getWidth();
    int height = (int) image.getHeight();
    int[] pixels = new int[width * height];
    image
        .getPixelReader()
        .getPixels(0, 0, width, height, PixelFormat.getIntArgbInstance(), pixels, 0, width);
    return ImageAttachment.fromPixels(width, height, pixels);
  }

  private void insertMention(String mention) {
    int start = draftArea.getSelection().getStart();
    draftArea.replaceSelection(
        (start == 0 || Character.isWhitespace(draftArea.getText().charAt(start - 1)) ? "" : " ")
            + mention
            + " ");
    draftArea.requestFocus();
  }

  private void updateThumbnails() {
    thumbnailPane
        .getChildren()
        .setAll(
            viewModel.findWorkspace().isEmpty()
                ? List.of()
                : imageMentions.getValue().stream().map(this::createThumbnail).toList());
  }

  private Node createThumbnail(String mention) {
    var removeButton = new Button("", new FontIcon(Feather.X));
    removeButton.getStyleClass().addAll("flat", "tool", "remove-image");
    removeButton.setAccessibleText(UiMessages.get("work.removeImage"));
    removeButton.setTooltip(new Tooltip(removeButton.getAccessibleText()));
    removeButton.setOnAction(_ -> {
      draftArea.setText(draftArea.getText().replaceAll(Pattern.quote(mention) + " ?", ""));
      draftArea.requestFocus();
      draftArea.end();
    });
    var thumbnail = new HBox(new ImagePreview(viewModel, mention, THUMBNAIL_HEIGHT), removeButton);
    thumbnail.getStyleClass().add("thumbnail");

    return thumbnail;
  }
}
