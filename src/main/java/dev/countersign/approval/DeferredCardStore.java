package dev.countersign.approval;

import dev.countersign.action.Decision;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectDecision;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.PathLocation;
import dev.countersign.policy.PathZones;
import dev.countersign.policy.PolicyEvaluator;
import dev.countersign.secrets.SecretRedactor;
import dev.countersign.workspace.file.StoredJson;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The requests whose cards are deferred. They are stored with the stage, so no restart skips a
 * card.
 */
public record DeferredCardStore(Stage stage, SecretRedactor redactor) {
  private static final int FORMAT = 1;

  record StoredEntries(int format, List<Entry> entries) {}

  /**
   * The {@code paths} of one deferred request, with the command and the agent's reason for its
   * card.
   */
  public record Entry(List<String> paths, @Nullable String command, String reason) {}

  /** Returns the entries, oldest first. No path is in two of them. */
  public List<Entry> listEntries() throws IOException {
    return Files.exists(getFile())
        ? StoredJson.read(getFile(), StoredEntries.class, FORMAT).entries()
        : List.of();
  }

  public void removePaths(Collection<String> paths) throws IOException {
    StoredJson.writeAtomically(getFile(), new StoredEntries(FORMAT, listEntriesWithout(paths)));
  }

  /**
   * Stores {@code request} if every effect that needs approval stays on the stage.
   *
   * @return false if the card must be shown now
   */
  boolean tryDefer(AuthorizationRequest request, Decision decision, PolicyEvaluator evaluator) {
    PathZones zones = evaluator.getPolicy().getZones();
    Set<String> paths = new LinkedHashSet<>();
    for (EffectDecision pending : decision.listPendingApprovals()) {
      if (!(pending.effect() instanceof Effect.FileEffect file)
          || !file.isModification()
          || file.location() != PathLocation.WORKSPACE
          || zones.isSecret(file)
          || zones.isOverride(file)) {
        return false;
      }
      paths.add(file.path());
    }
    if (decision.listEffects().stream()
        .anyMatch(effect ->
            effect instanceof Effect.ExecutionEffect
                && (effect.hasFlag(EffectFlag.REAL_WORLD) || !evaluator.getContext().confined()))) {
      return false;
    }
    try {
      List<Entry> entries = listEntriesWithout(paths);
      String command = request.command();
      entries.add(
          new Entry(
              List.copyOf(paths),
              command == null ? null : redactor.redactText(command),
              redactor.redactText(request.reason())));
      StoredJson.writeAtomically(getFile(), new StoredEntries(FORMAT, entries));
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<Entry> listEntriesWithout(Collection<String> paths) throws IOException {
    Set<String> excluded = Set.copyOf(paths);
    List<Entry> entries = new ArrayList<>();
    for (Entry entry : listEntries()) {
      List<String> retained =
          entry.paths().stream().filter(path -> !excluded.contains(path)).toList();
      if (!retained.isEmpty()) {
        entries.add(new Entry(retained, entry.command(), entry.reason()));
      }
    }
    return entries;
  }

  private Path getFile() {
    return stage.getDirectory().resolve("deferred.json");
  }
}
