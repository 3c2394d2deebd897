package dev.countersign.ui.rules;

import dev.countersign.app.Countersign;
import dev.countersign.app.rules.RuleFileDraft;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.PolicyException;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.CancellableTask;
import dev.countersign.ui.kit.ControlFactory;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javafx.beans.binding.Bindings;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** The rule file being edited, validated as the user types. */
final class EditorViewModel {
  /**
   * The result of validating {@code text}.
   *
   * @param line the line of the error in this file, or 0 if there is none or it is in another file
   */
  record ValidationResult(
      String text, Optional<PolicySnapshot> rules, int line, String errorMessage) {
    static final ValidationResult EMPTY = new ValidationResult("", Optional.empty(), 0, "");
  }

  private final Countersign app;
  final ObjectProperty<Optional<RuleFileDraft>> draft =
      new SimpleObjectProperty<>(Optional.empty());
  final StringProperty text = new SimpleStringProperty("");
  final ObjectProperty<ValidationResult> validation =
      new SimpleObjectProperty<>(ValidationResult.EMPTY);
  final BooleanBinding edited =
      Bindings.createBooleanBinding(
          () ->
              draft.get().filter(openDraft -> !openDraft.getText().equals(text.get())).isPresent(),
          draft,
          text);
  final BooleanBinding valid =
      Bindings.createBooleanBinding(
          () -> validation.get().rules().isPresent() && validation.get().text().equals(text.get()),
          validation,
          text);
  final BooleanBinding canSave = edited.and(valid);
  final CancellableTask openTask = new CancellableTask();
  final CancellableTask validationTask = new CancellableTask();

  EditorViewModel(Countersign app) {
    this.app = app;
    ControlFactory.debounceInput(text, this::startValidation);
  }

  /** Discards any edits and reads the file {@code name} from disk. */
  void openFile(WorkspaceService workspace, String name) {
    closeFile();
    openTask.run(
        _ -> app.openRuleFile(workspace, name),
        loadedDraft -> {
          text.set(loadedDraft.getText());
          draft.set(Optional.of(loadedDraft));
          startValidation();
        });
  }

  void closeFile() {
    draft.set(Optional.empty());
    validation.set(ValidationResult.EMPTY);
  }

  private void startValidation() {
    String currentText = text.get();
    draft
        .get()
        .ifPresent(openDraft ->
            validationTask.run(
                _ -> validateText(openDraft, currentText),
                result ->
                    validation.set(
                        draft.get().equals(Optional.of(openDraft))
                            ? result
                            : ValidationResult.EMPTY)));
  }

  private static ValidationResult validateText(RuleFileDraft draft, String text)
      throws IOException {
    try {
      return new ValidationResult(text, Optional.of(draft.parsePolicy(text)), 0, "");
    } catch (PolicyException e) {
      String message = BackgroundTask.formatError(e);
      Matcher locationMatcher =
          Pattern.compile("(?s)" + Pattern.quote(draft.getName()) + ":([0-9]{1,9}): (.*)")
              .matcher(message);
      return locationMatcher.matches()
          ? new ValidationResult(
              text,
              Optional.empty(),
              Integer.parseInt(locationMatcher.group(1)),
              locationMatcher.group(2))
          : new ValidationResult(text, Optional.empty(), 0, message);
    }
  }
}
