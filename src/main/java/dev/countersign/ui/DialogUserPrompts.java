package dev.countersign.ui;

import dev.countersign.app.Countersign;
import dev.countersign.app.session.AgentFactory;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.Budget;
import dev.countersign.ui.kit.ConfirmDialog;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.ScreenContext;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.picker.AgentPicker;
import dev.countersign.ui.picker.PriceDialog;
import dev.countersign.ui.trust.TrustDialog;
import dev.countersign.ui.work.UserPrompts;
import java.util.Optional;
import java.util.function.Consumer;

/** Implements {@link UserPrompts} with modal dialogs. */
record DialogUserPrompts(Countersign app, DialogHost dialogHost) implements UserPrompts {
  @Override
  public void requestTrust(WorkspaceService workspace, Runnable callback) {
    // The check's proposals change neither the trust nor anything else in the status bar.
    TrustDialog.show(
        new ScreenContext(app, dialogHost, () -> Optional.of(workspace.getRoot()), () -> {}),
        workspace,
        callback);
  }

  @Override
  public void selectAgent(Consumer<AgentFactory> callback) {
    AgentPicker.show(dialogHost, app, callback);
  }

  @Override
  public void requestPrice(String model, Consumer<Optional<Budget.ModelPrice>> callback) {
    PriceDialog.show(dialogHost, model, callback);
  }

  @Override
  public void confirmDiscard(int files, Runnable callback) {
    ConfirmDialog.show(
        dialogHost,
        UiMessages.get("discard.title"),
        UiMessages.get("discard.text", files),
        UiMessages.get("review.discard"),
        callback);
  }
}
