package dev.countersign.app;

import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.FileAccess;
import dev.countersign.action.Json;
import dev.countersign.action.PathLocation;
import dev.countersign.action.Verdict;
import dev.countersign.model.ModelProvider;
import dev.countersign.workspace.git.GitRepository;
import java.util.List;
import java.util.Set;
import org.sqlite.SQLiteConfig;

/**
 * Initializes libraries on a background thread while the arguments are parsed. Nothing waits for
 * it, and it accesses no user file.
 */
public final class LibraryPreloader {
  private LibraryPreloader() {}

  /**
   * Starts the thread.
   *
   * @param preloadsModelClient true if a model request follows immediately
   */
  public static void startPreloading(boolean preloadsModelClient) {
    Thread.ofPlatform()
        .daemon()
        .name("preload")
        .start(() -> {
          var _ = new SQLiteConfig();
          GitRepository.preload();
          if (preloadsModelClient) {
            Json.toTree(
                new EffectDecision(
                    new Effect.FileEffect(
                        FileAccess.READ, "", List.of(), PathLocation.WORKSPACE, Set.of(), Set.of()),
                    Verdict.DENY,
                    "",
                    "",
                    List.of()));
            ModelProvider.preloadHttpClient();
          }
        });
  }
}
