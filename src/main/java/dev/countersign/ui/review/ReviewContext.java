package dev.countersign.ui.review;

import dev.countersign.action.ReviewAction;
import dev.countersign.app.history.HistoryStep;
import dev.countersign.app.settings.IdeLauncher;
import dev.countersign.app.workspace.WorkspaceService;
import java.util.List;
import javafx.beans.binding.BooleanBinding;
import javafx.beans.value.ObservableValue;

/** The task operations that the review depends on. */
public interface ReviewContext {
  BooleanBinding runningProperty();

  /** Whether the rules require a check before a publish. */
  ObservableValue<Boolean> requiresCheckProperty();

  /** Applies {@code revisions} to the stage and resumes the review. Rejections are retained. */
  void applyRevisions(List<ReviewAction> revisions);

  /** Sends the draft and the comments to the agent. */
  void sendDraft();

  void discardStage();

  /** Reads the stage's history steps. Must not be called on the UI thread. */
  List<HistoryStep> getSteps();

  WorkspaceService getWorkspace();

  /** Whether another open task of the workspace is running or has staged changes. */
  boolean hasUnpublishedSibling();

  IdeLauncher createIdeLauncher();

  void showNotice(String text);
}
