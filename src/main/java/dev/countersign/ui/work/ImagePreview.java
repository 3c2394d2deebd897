package dev.countersign.ui.work;

import dev.countersign.app.session.DraftAttachmentService;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.io.ByteArrayInputStream;
import javafx.geometry.Pos;
import javafx.scene.image.Image;
import javafx.scene.image.ImageView;
import javafx.scene.layout.HBox;

/** Displays a pasted image at a fixed height, which does not change when the image has loaded. */
final class ImagePreview extends HBox {
  private static final double MAX_ASPECT_RATIO = 2.5;

  ImagePreview(WorkViewModel viewModel, String mention, double height) {
    var imageView = new ImageView();
    imageView.setAccessibleText(mention);
    getChildren().add(imageView);
    getStyleClass().add("image-preview");
    setAlignment(Pos.CENTER_LEFT);
    setMinHeight(height);
    DraftAttachmentService service = viewModel.createAttachmentService();
    viewModel.runInBackground(
        () ->
            service
                .findImage(mention)
                .map(image ->
                    new Image(
                        new ByteArrayInputStream(image.decodeData()),
                        MAX_ASPECT_RATIO * height,
                        height,
                        true,
                        true)),
        image ->
            image.ifPresentOrElse(
                imageView::setImage,
                () ->
                    getChildren()
                        .setAll(
                            FxmlViews.createLabel(UiMessages.get("work.imageExpired"), "muted"))));
  }
}
