package dev.countersign.approval;

import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.platform.DataDirectory;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.sandbox.GitConfigSanitizer;
import dev.countersign.secrets.PlaceholderKey;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceScanner;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Path;

/** Loads the secret values that a task or a hook session must redact. */
public final class SecretLoader {
  private static final int MAX_FILES_PER_DIRECTORY = 50;

  private static final int MAX_SETTINGS_FILES = 200;

  private SecretLoader() {}

  /** Creates a redactor for the secrets in the environment variables of {@code host}. */
  public static SecretRedactor createRedactor(HostEnvironment host) {
    var redactor =
        new SecretRedactor(
            () -> PlaceholderKey.loadKey(new DataDirectory(host.data()).getPlaceholderKeyFile()));
    redactor.registerEnvironment(host.environment());
    return redactor;
  }

  /**
   * Rescans the workspace of {@code analyzer}, and adds to {@code redactor} the secrets in its git
   * configuration and in its hidden files and directories.
   */
  public static WorkspaceScanner.ScanResult rescanWorkspace(
      FileEffectAnalyzer analyzer, SecretRedactor redactor) throws IOException {
    Workspace workspace = analyzer.getView().getWorkspace();
    workspace.getRepository().refreshIndex();
    WorkspaceScanner.ScanResult scanResult = analyzer.rescanWorkspace();
    WorkspaceScanner scanner = analyzer.getScanner();
    redactor.setSourceWordFilter(new SourceWordFilter(workspace, scanner));
    analyzer.listSettingsFiles().stream()
        .limit(MAX_SETTINGS_FILES)
        .map(workspace.getRoot()::resolve)
        .forEach(redactor::registerSettingsFile);
    scanner.listUndecodableHiddenFiles().forEach(redactor::registerFile);
    GitConfigSanitizer.listConfigFiles(workspace).forEach(redactor::registerFile);
    WorkspaceView view = WorkspaceView.ofRealFileSystem(workspace);
    for (String hiddenPath : analyzer.listHiddenPaths()) {
      Path start = workspace.getRoot().resolve(hiddenPath);
      view.listFiles(start, _ -> true, MAX_FILES_PER_DIRECTORY).forEach(redactor::registerFile);
    }
    return scanResult;
  }
}
