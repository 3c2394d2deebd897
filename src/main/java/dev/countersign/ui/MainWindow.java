package dev.countersign.ui;

import static java.util.Objects.requireNonNull;

import dev.countersign.app.DesktopNotifier;
import dev.countersign.app.WindowOptions;
import dev.countersign.app.settings.SettingsStore;
import dev.countersign.ui.kit.BackgroundTask;
import dev.countersign.ui.kit.DialogHost;
import dev.countersign.ui.kit.FxmlViews;
import dev.countersign.ui.settings.SettingsViewModel;
import dev.countersign.ui.work.TaskTabsController;
import dev.countersign.ui.work.TaskTabsViewModel;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.geometry.Rectangle2D;
import javafx.scene.Scene;
import javafx.scene.image.Image;
import javafx.stage.DirectoryChooser;
import javafx.stage.Screen;
import javafx.stage.Stage;

/** The application window and its lifecycle. */
public final class MainWindow {
  private static final double TITLE_BAR_HEIGHT = 40;
  private static final String POPUP_STYLESHEET_PREFIX =
      "data:text/css,.context-menu,.tooltip,.combo-box-popup%3E.list-view%7B-fx-font-size:";
  private static final Duration CLEANUP_TIMEOUT = Duration.ofMillis(500);

  private final TaskTabsViewModel taskTabs;
  private final DemoWindow demo = new DemoWindow();
  private final DialogHost dialogHost = new DialogHost();
  private final SettingsViewModel settings;
  private final boolean ownsSettings;

  /**
   * Builds the scene and shows {@code stage}.
   *
   * @param directoryChooser prompts the user for a workspace directory
   */
  public MainWindow(Stage stage, WindowOptions options, Supplier<Optional<Path>> directoryChooser) {
    this(stage, options, directoryChooser, Optional.empty());
  }

  /**
   * @param sharedSettings the settings of the window that opened this one
   */
  MainWindow(
      Stage stage,
      WindowOptions options,
      Supplier<Optional<Path>> directoryChooser,
      Optional<SettingsViewModel> sharedSettings) {
    ownsSettings = sharedSettings.isEmpty();
    settings =
        sharedSettings.orElseGet(() ->
            new SettingsViewModel(
                options.app().getSettings(), dialogHost.getNoticeBar()::showFailure));
    settings.themeProperty().subscribe(JavaFxRuntime::setTheme);
    taskTabs =
        new TaskTabsViewModel(options.app(), new DialogUserPrompts(options.app(), dialogHost));
    var navigation =
        new TaskTabsController.NavigationActions(
            directoryChooser, () -> demo.show(options.app().getHost().environment(), settings));
    demo.errorMessageProperty()
        .subscribe((_, errorMessage) ->
            Optional.of(errorMessage)
                .filter(message -> !message.isEmpty())
                .ifPresent(taskTabs.currentTaskProperty().get()::showNotice));
    var controller =
        new MainWindowController(options.app(), dialogHost, taskTabs, navigation, settings);
    var zoomPane =
        new ZoomPane(dialogHost.wrapContent(FxmlViews.load("main-window.fxml", controller)));
    controller.createCommands().bindKeys(zoomPane);
    Rectangle2D screenBounds = Screen.getPrimary().getVisualBounds();
    var scene =
        new Scene(
            zoomPane,
            Math.min(1360, screenBounds.getWidth()),
            Math.min(840, screenBounds.getHeight() - TITLE_BAR_HEIGHT));
    scene
        .getStylesheets()
        .addAll(
            Stream.of("countersign.css", "review.css", "work.css", "data-screens.css")
                .map(name -> requireNonNull(MainWindow.class.getResource(name)).toExternalForm())
                .toList());
    stage.setScene(scene);
    settings
        .fontSizeProperty()
        .subscribe(fontSize -> {
          double factor = (double) fontSize / SettingsStore.DEFAULT_FONT_SIZE;
          zoomPane.setFactor(factor);
          stage.setMinWidth(Math.min(1000 * factor, screenBounds.getWidth()));
          stage.setMinHeight(Math.min(620 * factor, screenBounds.getHeight() - TITLE_BAR_HEIGHT));
          // A popup is a window of its own, which the zoom does not reach.
          scene.getStylesheets().removeIf(url -> url.startsWith(POPUP_STYLESHEET_PREFIX));
          if (fontSize != SettingsStore.DEFAULT_FONT_SIZE) {
            scene.getStylesheets().add(POPUP_STYLESHEET_PREFIX + fontSize + "px%7D");
          }
        });
    PendingCardNotifier.attachToWindow(
        stage,
        taskTabs,
        new DesktopNotifier(options.app().getHost()),
        settings.notificationsEnabledProperty());
    stage.show();
    stage
        .getIcons()
        .add(new Image(requireNonNull(MainWindow.class.getResource("icon.png")).toExternalForm()));
    taskTabs.start(options);
  }

  /**
   * Stops every task and waits for it; stages remain on disk. Must not be called on the UI thread.
   */
  public void shutDown() {
    taskTabs.shutDown();
    demo.shutDown();
    if (ownsSettings) {
      settings.shutDown();
    }
  }

  /** Logs and displays what event handlers throw. Must be called on the UI thread. */
  void installExceptionHandler() {
    Thread.currentThread()
        .setUncaughtExceptionHandler((_, failure) -> handleUncaughtException(failure));
  }

  private void handleUncaughtException(Throwable failure) {
    // On a signal, JavaFX's shutdown hook stops the renderer, which rejects the remaining frames.
    if (!(failure instanceof RejectedExecutionException && isRuntimeShuttingDown())) {
      String message = BackgroundTask.formatError(failure);
      // The exception may come from a layout pass, during which the scene must not change.
      Platform.runLater(() -> dialogHost.getNoticeBar().showFailure(message));
    }
  }

  /** Shutdown hooks start in any order, so a flag that ours sets could be set too late. */
  private static boolean isRuntimeShuttingDown() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException shutdownInProgress) {
      return true;
    }
  }

  /** Opens the window and blocks until it is closed. */
  public static void open(WindowOptions options) {
    JavaFxRuntime.awaitStartup();
    System.setErr(new RejectedFrameFilter(System.err, MainWindow::isRuntimeShuttingDown));
    var windowFuture = new CompletableFuture<MainWindow>();
    var closedFuture = new CompletableFuture<Boolean>();
    Platform.runLater(() -> {
      try {
        var stage = new Stage();
        stage.setOnHidden(_ -> closedFuture.complete(true));
        var mainWindow =
            new MainWindow(
                stage,
                options,
                () ->
                    Optional.ofNullable(new DirectoryChooser().showDialog(stage))
                        .map(File::toPath));
        mainWindow.installExceptionHandler();
        windowFuture.complete(mainWindow);
      } catch (RuntimeException e) {
        windowFuture.completeExceptionally(e);
      }
    });
    MainWindow window = windowFuture.join();
    // On a signal, stop the tasks and give the caller CLEANUP_TIMEOUT to release its resources.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> {
              if (closedFuture.complete(true)) {
                window.shutDown();
                LockSupport.parkNanos(CLEANUP_TIMEOUT.toNanos());
              }
            }));
    closedFuture.join();
    window.shutDown();
  }
}
