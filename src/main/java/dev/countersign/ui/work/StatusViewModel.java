package dev.countersign.ui.work;

import dev.countersign.action.EnumNames;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.app.Countersign;
import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.app.workspace.WorkspaceService;
import dev.countersign.policy.Budget;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.UiMessages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** The status bar state: workspace, trust, profile, model and today's spend. */
public final class StatusViewModel {
  private record Snapshot(boolean trusted, String trust, String spend, boolean requiresCheck) {}

  private final Countersign app;

  private final BackgroundTask loadTask = new BackgroundTask();
  private final ObjectProperty<Optional<String>> workspaceName =
      new SimpleObjectProperty<>(Optional.empty());
  private final StringProperty path = new SimpleStringProperty("");
  private final StringProperty trust = new SimpleStringProperty("");
  private final BooleanProperty trusted = new SimpleBooleanProperty();

  private final BooleanProperty requiresCheck = new SimpleBooleanProperty();
  private final StringProperty modelName = new SimpleStringProperty("");
  private final StringProperty model = new SimpleStringProperty("");
  private final StringProperty spend = new SimpleStringProperty("");
  private final ObservableList<Path> recentWorkspaces = FXCollections.observableArrayList();
  private @Nullable WorkspaceService workspace;

  StatusViewModel(Countersign app) {
    this.app = app;

    loadTask
        .errorMessageProperty()
        .subscribe(errorMessage -> {
          if (!errorMessage.isEmpty()) {
            trusted.set(false);
            trust.set(UiMessages.get("status.invalidRules"));
          }
        });
    loadRecentWorkspaces();
  }

  public ReadOnlyObjectProperty<Optional<String>> workspaceNameProperty() {
    return workspaceName;
  }

  public ReadOnlyStringProperty pathProperty() {
    return path;
  }

  public ReadOnlyStringProperty trustProperty() {
    return trust;
  }

  public ReadOnlyBooleanProperty trustedProperty() {
    return trusted;
  }

  ReadOnlyBooleanProperty requiresCheckProperty() {
    return requiresCheck;
  }

  public Optional<Path> getWorkspaceRoot() {
    return Optional.ofNullable(workspace).map(WorkspaceService::getRoot);
  }

  public ReadOnlyStringProperty modelProperty() {
    return model;
  }

  public ReadOnlyStringProperty spendProperty() {
    return spend;
  }

  ReadOnlyStringProperty modelNameProperty() {
    return modelName;
  }

  /** The root directories of the trusted workspaces. */
  ObservableList<Path> getRecentWorkspaces() {
    return recentWorkspaces;
  }

  void setWorkspace(WorkspaceService newWorkspace) {
    workspace = newWorkspace;
    workspaceName.set(Optional.of(TextSanitizer.sanitizeLine(newWorkspace.getName())));
    path.set(TextSanitizer.sanitizeLine(newWorkspace.getRoot().toString()));
    refresh();
  }

  void setModelName(String name) {
    modelName.set(TextSanitizer.sanitizeLine(name));
    model.set(modelName.get());
  }

  public void refresh() {
    loadRecentWorkspaces();
    WorkspaceService currentWorkspace = workspace;
    if (currentWorkspace != null) {
      loadTask.run(
          () -> readSnapshot(currentWorkspace),
          snapshot -> {
            trusted.set(snapshot.trusted());
            trust.set(snapshot.trust());
            spend.set(snapshot.spend());
            requiresCheck.set(snapshot.requiresCheck());
          });
    }
  }

  private static Snapshot readSnapshot(WorkspaceService workspace) throws IOException {
    PolicySnapshot rules = workspace.loadPolicy();
    Optional<Budget.DailyCap> cap = rules.policy().getBudget().findLowestCap();
    double spentEuros =
        workspace.getSpendToday(cap.filter(Budget.DailyCap::allWorkspaces).isPresent());
    return new Snapshot(
        rules.isTrusted(),
        UiMessages.get("trust." + EnumNames.of(rules.state()))
            + ", "
            + EnumNames.of(rules.policy().getProfile()),
        cap.map(lowest -> UiMessages.get("status.spendOfCap", spentEuros, lowest.euros()))
            .orElse(spentEuros > 0 ? UiMessages.get("status.spend", spentEuros) : ""),
        rules.policy().getRequiredCheck().isPresent());
  }

  private void loadRecentWorkspaces() {
    new BackgroundTask()
        .run(
            () ->
                app.getWorkspaces().listTrustedWorkspaces().stream()
                    .map(WorkspaceService::getRoot)
                    .filter(Files::isDirectory)
                    .toList(),
            recentWorkspaces::setAll);
  }

  void handleEvent(TaskEvent event) {
    if (event instanceof TaskEvent.Started started) {
      model.set(TextSanitizer.sanitizeLine(started.model()));
    } else if (event instanceof TaskEvent.End
        || (event instanceof TaskEvent.Step
            && !spend.get().isEmpty()
            && !loadTask.busyProperty().get())) {
      refresh();
    }
  }
}
