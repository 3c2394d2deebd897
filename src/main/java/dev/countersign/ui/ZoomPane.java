package dev.countersign.ui;

import javafx.scene.Parent;
import javafx.scene.layout.Region;
import javafx.scene.transform.Scale;

/**
 * Scales its content to the selected font size. Rows, icons and padding grow with the text, so no
 * size clips it.
 */
final class ZoomPane extends Region {
  private final Parent content;
  private final Scale scale = new Scale();

  ZoomPane(Parent content) {
    this.content = content;
    content.getTransforms().add(scale);
    getChildren().add(content);
  }

  void setFactor(double factor) {
    scale.setX(factor);
    scale.setY(factor);
    requestLayout();
  }

  @Override
  protected void layoutChildren() {
    content.resizeRelocate(0, 0, getWidth() / scale.getX(), getHeight() / scale.getY());
  }
}
