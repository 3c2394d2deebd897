package dev.countersign.store.spend;

import dev.countersign.action.Json;
import dev.countersign.store.Database;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The model cost of one local calendar day.
 *
 * @param euros includes running and interrupted calls at their maximum cost
 */
public record DailySpend(
    String day,
    double euros,
    long callCount,
    long inputTokens,
    long outputTokens,
    List<String> models) {
  /**
   * Returns the last {@code dayCount} days including today, oldest first, with zeros for days
   * without calls.
   */
  public static List<DailySpend> listRecentDays(
      int dayCount, Optional<Path> workspace, Database database) {
    LocalDate today = LocalDate.now(ZoneId.systemDefault());
    LocalDate firstDay = today.minusDays(dayCount - 1L);
    Map<String, DailySpend> spendByDay =
        database
            .query(
                "SELECT day, total(euros), count(*), total(input_tokens), total(output_tokens), json_group_array(DISTINCT model)"
                    + " FROM spend WHERE day >= ?1 AND ?2 IN ('', workspace) GROUP BY day",
                row ->
                    new DailySpend(
                        row.getString(1),
                        row.getDouble(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getLong(5),
                        List.of(Json.MAPPER.readValue(row.getString(6), String[].class))),
                firstDay.toString(),
                workspace.map(Path::toString).orElse(""))
            .stream()
            .collect(Collectors.toMap(DailySpend::day, day -> day));
    return firstDay
        .datesUntil(today.plusDays(1))
        .map(LocalDate::toString)
        .map(day -> spendByDay.getOrDefault(day, new DailySpend(day, 0, 0, 0, 0, List.of())))
        .toList();
  }
}
