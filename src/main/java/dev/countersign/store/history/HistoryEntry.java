package dev.countersign.store.history;

import dev.countersign.action.FieldDigest;
import dev.countersign.action.Json;
import dev.countersign.store.StoreException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/**
 * One row of the hash chain. The component names are the keys of the JSON export.
 *
 * @param task the task id, or empty for an entry outside a task
 * @param details a JSON object
 * @param previous the hash of the preceding entry, in any workspace
 */
public record HistoryEntry(
    long seq,
    String at,
    String workspace,
    String task,
    String kind,
    String summary,
    String details,
    String previous,
    String hash) {

  static HistoryEntry fromRow(ResultSet row) throws SQLException {
    return new HistoryEntry(
        row.getLong("seq"),
        row.getString("at"),
        row.getString("workspace"),
        row.getString("task"),
        row.getString("kind"),
        row.getString("summary"),
        row.getString("details"),
        row.getString("previous"),
        row.getString("hash"));
  }

  String computeHash() {
    return FieldDigest.of(
        List.of(Long.toString(seq), at, workspace, task, kind, summary, details, previous));
  }

  HistoryEntry withComputedHash() {
    return new HistoryEntry(
        seq, at, workspace, task, kind, summary, details, previous, computeHash());
  }

  public JsonNode parseDetails() {
    try {
      return Json.MAPPER.readTree(details);
    } catch (JacksonException e) {
      throw new StoreException(
          "history entry " + seq + " is damaged: " + e.getOriginalMessage(), e);
    }
  }

  /** Returns the parsed details, or a string node with their text if they are not valid JSON. */
  public JsonNode parseDetailsOrText() {
    try {
      return parseDetails();
    } catch (StoreException e) {
      return StringNode.valueOf(details);
    }
  }
}
