package dev.countersign.ui;

import dev.countersign.action.TextSanitizer;
import dev.countersign.app.DesktopNotifier;
import dev.countersign.ui.card.CardQueue;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.UiMessages;
import dev.countersign.ui.work.TaskTabsViewModel;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableValue;
import javafx.collections.ListChangeListener;
import javafx.stage.Stage;

/**
 * Announces a pending card in the window title and, if the window is unfocused, in a desktop
 * notification.
 */
final class PendingCardNotifier {
  private PendingCardNotifier() {}

  static void attachToWindow(
      Stage stage,
      TaskTabsViewModel taskTabs,
      DesktopNotifier notifier,
      ObservableValue<Boolean> enabled) {
    Consumer<String> sendNotification =
        message -> {
          if (enabled.getValue()) {
            Thread.startVirtualThread(() -> notifier.showNotification(message));
          }
        };
    ObservableValue<Optional<String>> workspaceName =
        taskTabs.currentTaskProperty().flatMap(task -> task.getStatus().workspaceNameProperty());
    stage
        .titleProperty()
        .bind(
            Bindings.createStringBinding(
                () ->
                    (taskTabs.getPendingCards().isEmpty() && taskTabs.getPausedTasks().isEmpty()
                            ? ""
                            : UiMessages.get("title.waiting") + " \u2013 ")
                        + workspaceName.getValue().map(name -> name + " \u2013 ").orElse("")
                        + "Countersign",
                taskTabs.getPendingCards(),
                taskTabs.getPausedTasks(),
                workspaceName));
    taskTabs
        .getPausedTasks()
        .addListener(
            (ListChangeListener<TaskTabsViewModel.PausedTask>)
                change -> {
                  if (change.next() && change.wasAdded() && !stage.isFocused()) {
                    String message =
                        ControlFactory.abbreviateToFirstLine(
                            change.getAddedSubList().getFirst().reason());
                    sendNotification.accept(message);
                  }
                });
    taskTabs
        .getPendingCards()
        .addListener(
            (ListChangeListener<CardQueue.PendingCard>)
                change -> {
                  CardQueue.PendingCard card =
                      change.next() && change.wasAdded()
                          ? change.getAddedSubList().getFirst()
                          : null;
                  // Notify only for the first pending card of each presenter.
                  if (card != null
                      && !stage.isFocused()
                      && taskTabs.getPendingCards().stream()
                              .filter(other -> other.getPresenter().equals(card.getPresenter()))
                              .count()
                          == 1) {
                    if (taskTabs.getPendingCards().size() == 1) {
                      taskTabs.showNextCard();
                    }
                    String message =
                        TextSanitizer.sanitizeLine(
                            UiMessages.get(
                                "title.notification", card.getOrigin(), card.getTitle()));
                    sendNotification.accept(message);
                  }
                });
  }
}
