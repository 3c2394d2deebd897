package dev.countersign.ui.picker;

import static java.util.Objects.requireNonNull;

import dev.countersign.action.TextSanitizer;
import dev.countersign.policy.Budget;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import javafx.beans.binding.Bindings;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;

/** Prompts for the price of a cloud model, which is required to enforce a daily cap. */
public final class PriceDialog {
  private static final Pattern AMOUNT_PATTERN =
      Pattern.compile("[0-9]{1,6}(\\.[0-9]{1,6}|,[0-9]{1,2})?");

  @FXML private Label titleLabel;
  @FXML private TextField inputPriceField;
  @FXML private TextField outputPriceField;
  @FXML private Button cancelButton;
  @FXML private Button selectButton;

  private PriceDialog() {}

  /**
   * Shows the dialog.
   *
   * @param callback receives the price, or an empty value if the dialog is cancelled
   */
  public static void show(
      DialogHost dialogHost, String model, Consumer<Optional<Budget.ModelPrice>> callback) {
    var dialog = new PriceDialog();
    Parent view = FxmlViews.load("price-dialog.fxml", dialog);
    var enteredPrice = new AtomicReference<Optional<Budget.ModelPrice>>(Optional.empty());
    dialog.titleLabel.setText(UiMessages.get("price.title", TextSanitizer.sanitizeLine(model)));
    dialog
        .selectButton
        .disableProperty()
        .bind(
            Bindings.createBooleanBinding(
                () -> dialog.parsePrice().isEmpty(),
                dialog.inputPriceField.textProperty(),
                dialog.outputPriceField.textProperty()));
    dialog.selectButton.setOnAction(_ -> {
      enteredPrice.set(dialog.parsePrice());
      dialogHost.close();
    });
    dialog.inputPriceField.setOnAction(_ -> dialog.outputPriceField.requestFocus());
    dialog.outputPriceField.setOnAction(_ -> dialog.selectButton.fire());
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    dialogHost.show(view);
    view.parentProperty().subscribe((_, _) -> callback.accept(requireNonNull(enteredPrice.get())));
  }

  private Optional<Budget.ModelPrice> parsePrice() {
    return parseAmount(inputPriceField)
        .flatMap(inputPrice ->
            parseAmount(outputPriceField)
                .map(outputPrice -> new Budget.ModelPrice(inputPrice, outputPrice)));
  }

  private static Optional<Double> parseAmount(TextField field) {
    return Optional.of(field.getText().strip())
        .filter(AMOUNT_PATTERN.asMatchPredicate())
        .map(text -> Double.parseDouble(text.replace(',', '.')));
  }
}
