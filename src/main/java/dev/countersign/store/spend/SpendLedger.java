package dev.countersign.store.spend;

import dev.countersign.action.TaskUsage;
import dev.countersign.policy.Budget;
import dev.countersign.store.Database;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records one workspace's model calls. A call reserves its maximum cost before it starts and is
 * corrected afterwards, so that neither a crash nor a second process can exceed a cap.
 */
public final class SpendLedger {
  /** The result of a reservation request. */
  public sealed interface Reservation {}

  /** {@code id} is null for a free call, which is inserted only when it ends. */
  public record Reserved(@Nullable Long id, String task, String model) implements Reservation {}

  public record OverCap(Budget.DailyCap cap, double spentEuros) implements Reservation {}

  private final Database database;
  private final Path workspace;

  public SpendLedger(Database database, Path workspace) {
    this.database = database;
    this.workspace = workspace;
  }

  /** Returns the euros spent on the local calendar day, in this workspace or in all. */
  public double getSpendToday(boolean allWorkspaces) {
    return database
        .query(
            "SELECT total(euros) FROM spend WHERE day = ? AND (? OR workspace = ?)",
            row -> row.getDouble(1),
            formatToday(),
            allWorkspaces,
            workspace.toString())
        .getFirst();
  }

  public Reservation reserveCost(
      String task, String model, double maximumEuros, List<Budget.DailyCap> caps) {
    if (maximumEuros <= 0) {
      return new Reserved(null, task, model);
    }
    List<Reservation> reservations = new ArrayList<>();
    database.runInTransaction(() -> {
      caps.stream()
          .sorted(Comparator.comparing(Budget.DailyCap::asksWhenExceeded))
          .map(cap -> new OverCap(cap, getSpendToday(cap.allWorkspaces())))
          .filter(overCap -> overCap.spentEuros() + maximumEuros > overCap.cap().euros())
          .forEach(reservations::add);
      if (reservations.isEmpty()) {
        reservations.addAll(
            database.query(
                "INSERT INTO spend (day, workspace, task, model, euros) VALUES (?, ?, ?, ?, ?) RETURNING id",
                row -> new Reserved(row.getLong(1), task, model),
                formatToday(),
                workspace.toString(),
                task,
                model,
                maximumEuros));
      }
    });
    return reservations.getFirst();
  }

  public void recordActualCost(
      Reserved reservation, long inputTokens, long outputTokens, double euros) {
    Long id = reservation.id();
    if (id == null) {
      database.update(
          "INSERT INTO spend VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
          formatToday(),
          workspace.toString(),
          reservation.task(),
          reservation.model(),
          euros,
          inputTokens,
          outputTokens);
    } else {
      database.update(
          "UPDATE spend SET input_tokens = ?, output_tokens = ?, euros = ? WHERE id = ?",
          inputTokens,
          outputTokens,
          euros,
          id);
    }
  }

  private static String formatToday() {
    return LocalDate.now(ZoneId.systemDefault()).toString();
  }

  /** Sums the calls of {@code task}, including the reservation of one that is still running. */
  public TaskUsage getTaskUsage(String task) {
    return database
        .query(
            "SELECT input_tokens, output_tokens, euros FROM spend WHERE task = ? ORDER BY id",
            row -> new TaskUsage(row.getLong(1), row.getLong(2), row.getDouble(3), row.getLong(1)),
            task)
        .stream()
        .reduce(TaskUsage.NONE, TaskUsage::addUsage);
  }
}
