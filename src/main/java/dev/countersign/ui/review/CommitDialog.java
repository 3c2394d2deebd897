package dev.countersign.ui.review;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.publish.CommitMessageProposer;
import dev.countersign.app.publish.CommitPlan;
import dev.countersign.app.publish.PostPublishStatus;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.workspace.file.RelativePaths;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.fxml.FXML;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.control.Label;
import javafx.scene.control.TextArea;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;
import org.apache.commons.lang3.StringUtils;

/** Commits the published files to a branch. */
final class CommitDialog {
  private record CommitProposal(CommitPlan plan, String message, boolean pullRequestOnly) {}

  @FXML private Label filesLabel;
  @FXML private Label inseparableFilesLabel;
  @FXML private Label earlierFilesLabel;
  @FXML private TextField branchField;
  @FXML private Label branchWarningLabel;
  @FXML private TextArea messageArea;
  @FXML private CheckBox hooksCheckBox;
  @FXML private Label errorLabel;
  @FXML private Button cancelButton;
  @FXML private Button confirmButton;

  private CommitDialog() {}

  /**
   * Shows the dialog.
   *
   * @param hasUnpublishedSibling whether another task depends on the current branch
   * @param callback receives the output of git
   */
  static void show(
      DialogHost dialogHost,
      WorkspaceService workspace,
      PostPublishStatus publishStatus,
      boolean hasUnpublishedSibling,
      Consumer<String> callback) {
    var dialog = new CommitDialog();
    Parent view = FxmlViews.load("commit-dialog.fxml", dialog);
    var backgroundTask = new BackgroundTask();
    FxmlViews.bindOptionalText(dialog.errorLabel, backgroundTask.errorMessageProperty());

    Stream.of(
            dialog.inseparableFilesLabel,
            dialog.earlierFilesLabel,
            dialog.hooksCheckBox,
            dialog.branchWarningLabel)
        .forEach(control -> FxmlViews.bindVisibility(control, control.textProperty().isNotEmpty()));
    FxmlViews.enableTabTraversal(dialog.messageArea);
    dialog.cancelButton.setOnAction(_ -> dialogHost.close());
    backgroundTask.run(
        () -> {
          String message = CommitMessageProposer.proposeMessage(workspace, publishStatus.publish());
          return new CommitProposal(
              CommitPlan.of(workspace, message.lines().findFirst().orElse("")),
              message,
              workspace.loadPolicy().policy().isPullRequestOnly());
        },
        proposal -> {
          CommitPlan commitPlan = proposal.plan();
          if (dialog.messageArea.getText().isEmpty()) {
            dialog.messageArea.setText(proposal.message());
          }
          dialog.messageArea.requestFocus();
          dialog.populateForm(commitPlan, publishStatus);
          if (hasUnpublishedSibling) {
            if (!proposal.pullRequestOnly()) {
              dialog.branchField.setText(publishStatus.branch());
            }
            dialog.bindBranchWarning(publishStatus.branch());
          }
          dialog
              .confirmButton
              .disableProperty()
              .bind(
                  backgroundTask
                      .busyProperty()
                      .or(dialog.branchField.textProperty().isEmpty())
                      .or(dialog.messageArea.textProperty().isEmpty()));
          dialog.confirmButton.setOnAction(_ -> {
            String branchName = dialog.branchField.getText().strip();
            String commitMessage = dialog.messageArea.getText();
            boolean withHooks = dialog.hooksCheckBox.isSelected();
            backgroundTask.run(
                () -> commitPlan.createCommit(branchName, commitMessage, withHooks),
                gitOutput -> {
                  dialogHost.close();
                  callback.accept(gitOutput);
                });
          });
        });
    ControlFactory.addKeyHandler(view, "Shortcut+Enter", dialog.confirmButton::fire);
    dialogHost.show(view);
  }

  private void bindBranchWarning(String currentBranch) {
    branchWarningLabel
        .textProperty()
        .bind(
            branchField
                .textProperty()
                .map(name ->
                    name.strip().equals(currentBranch)
                        ? ""
                        : TextSanitizer.sanitizeLine(
                            UiMessages.get("commit.branchWarning", currentBranch))));
  }

  private void populateForm(CommitPlan commitPlan, PostPublishStatus publishStatus) {
    Set<String> publishedPaths =
        publishStatus.published().stream()
            .map(status -> status.file().path())
            .collect(Collectors.toSet());
    long earlierCount =
        commitPlan.paths().stream().filter(path -> !publishedPaths.contains(path)).count();
    earlierFilesLabel.setText(
        earlierCount == 0 ? "" : UiMessages.get("commit.earlier", earlierCount));
    filesLabel.setText(
        TextSanitizer.sanitizeLine(
            UiMessages.get(
                "commit.files",
                commitPlan.paths().size(),
                TextSanitizer.abbreviateList(
                    commitPlan.paths().stream().map(RelativePaths::getFileName).toList(), 8))));
    inseparableFilesLabel.setText(
        commitPlan.mixedPaths().isEmpty()
            ? ""
            : TextSanitizer.sanitizeLine(
                UiMessages.get("commit.inseparable", String.join(", ", commitPlan.mixedPaths()))));
    filesLabel.setTooltip(
        new Tooltip(
            TextSanitizer.sanitizeText(
                StringUtils.abbreviate(String.join("\n", commitPlan.paths()), 3_000))));
    branchField.setText(commitPlan.branch());
    hooksCheckBox.setText(
        commitPlan.hooks().isEmpty()
            ? ""
            : UiMessages.get("commit.hooks", String.join(", ", commitPlan.hooks())));
  }
}
