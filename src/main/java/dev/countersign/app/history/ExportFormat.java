package dev.countersign.app.history;

import static java.util.stream.Collectors.joining;

import dev.countersign.action.EnumNames;
import dev.countersign.action.Json;
import dev.countersign.action.TextSanitizer;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.SearchFacets;
import java.io.IOException;
import java.util.Iterator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.node.ObjectNode;

/** The formats of a history export. */
public enum ExportFormat {
  /** Every field as it is stored. */
  JSONL,
  /** For spreadsheets: omits the details and escapes formulas. */
  CSV;

  /** Excel's limit for a cell is 32,767. */
  private static final int MAX_CELL_LENGTH = 32_000;

  /** Where the list separator is a semicolon or a tab, a cell also begins after each of those. */
  private static final Pattern FORMULA_START =
      Pattern.compile("(?:^|(?<=[;\t]))(?=[ \"]*+[-=+@\t\uFF1D\uFF0B\uFF0D\uFF20])");

  public void writeEntries(
      HistoryStore history, HistoryFilter filter, Appendable out, ProgressListener progress)
      throws IOException {
    long lastSeq = history.findHead().map(HistoryStore.Head::seq).orElse(0L);
    Iterator<HistoryEntry> entries = history.createSearch().findAll(filter, progress).iterator();
    if (this == CSV) {
      // Without the byte-order mark Excel reads the file in the system's legacy encoding.
      out.append("\uFEFFseq,at,workspace,task,kind,decision,by,operation,paths,summary,hash\r\n");
    }
    while (entries.hasNext()) {
      HistoryEntry entry = entries.next();
      progress.reportProgress(entry.seq(), lastSeq);
      out.append(
          this == CSV
              ? formatCsvRow(entry, history.computeFacets(entry)) + "\r\n"
              : formatJson(entry) + "\n");
    }
  }

  public static String formatJson(HistoryEntry entry) {
    return ((ObjectNode) Json.toTree(entry)).set("details", entry.parseDetailsOrText()).toString();
  }

  private static String formatCsvRow(HistoryEntry entry, SearchFacets facets) {
    return Stream.of(
            Long.toString(entry.seq()),
            entry.at(),
            entry.workspace(),
            entry.task(),
            entry.kind(),
            facets.decision().map(EnumNames::of).orElse(""),
            facets.by().map(EnumNames::of).orElse(""),
            facets.operations().stream().map(EnumNames::of).collect(joining(" ")),
            String.join(", ", facets.paths()),
            entry.summary(),
            entry.hash())
        .map(ExportFormat::escapeCell)
        .collect(joining(","));
  }

  private static String escapeCell(String text) {
    String escaped =
        FORMULA_START
            .matcher(StringUtils.abbreviate(TextSanitizer.sanitizeLine(text), MAX_CELL_LENGTH))
            .replaceAll("'");
    return '"' + escaped.replace("\"", "\"\"") + '"';
  }
}
