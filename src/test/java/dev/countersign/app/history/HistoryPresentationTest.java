package dev.countersign.app.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.ActionEvent;
import dev.countersign.action.ActionId;
import dev.countersign.action.ApprovalEvent;
import dev.countersign.action.Card;
import dev.countersign.action.CardAnswer;
import dev.countersign.action.HistoryEvent;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.Json;
import dev.countersign.action.RecordedChange;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskOutcome;
import dev.countersign.action.Verdict;
import dev.countersign.action.WriteEvent;
import dev.countersign.store.Database;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.commonmark.node.AbstractVisitor;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class HistoryPresentationTest {
  @TempDir private Path directory;
  @AutoClose private Database database;
  private HistoryStore history;
  private HistoryWriter historyWriter;

  @BeforeEach
  void openDatabase() {
    database = new Database(directory.resolve("countersign.db"));
    history = new HistoryStore(database);
    historyWriter = history.createWriter(Path.of("/shop"), "t", text -> text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "=1+1|'=1+1",
        "+1|'+1",
        "-1|'-1",
        "@SUM(A1)|'@SUM(A1)",
        "~  =1~|'  =1",
        "~\t=1~|'\t'=1",
        "a;=1|a;'=1",
        "a;\"=1|a;'\"\"=1",
        "a\",=1|a\"\",=1",
        "~a\r\n=1~|a<U+000D><U+000A>=1",
        "\uFF1D1|'\uFF1D1",
        "git push -f|git push -f"
      })
  void noCellIsAFormula(String summary, String cell) throws IOException {
    historyWriter.record(new HistoryEvent.Unknown("note", summary, Json.createObject()));
    var csv = new StringBuilder();
    ExportFormat.CSV.writeEntries(history, HistoryFilter.ALL, csv, ProgressListener.NONE);
    assertThat(csv.toString())
        .startsWith("\uFEFFseq,")
        .hasLineCount(2)
        .endsWith(",\"" + cell + "\",\"" + history.findHead().orElseThrow().hash() + "\"\r\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "`EVIL`",
        "``` \n# EVIL\n```",
        "<img src=EVIL>",
        "![EVIL](http://a.example/x)",
        "@EVIL #1",
        "\n\n- EVIL\n",
        "a\r# EVIL",
        "EVIL\\",
        "` ``EVIL",
        "~~~\nEVIL\u202E"
      })
  void theReportContainsUntrustedTextOnlyAsCode(String untrustedText) {
    historyWriter.record(new SessionEvent.TaskStarted(untrustedText, untrustedText, untrustedText));
    historyWriter.record(
        ActionEvent.Proposed.ofToolCall(
            "run", "x", "", Json.createObject().put("command", untrustedText), ""));
    historyWriter.record(ActionEvent.Completed.of("run", ActionEvent.Status.DONE, untrustedText));
    historyWriter.record(
        new ApprovalEvent.Decided(
            untrustedText,
            untrustedText,
            untrustedText,
            Verdict.DENY,
            untrustedText,
            Optional.empty(),
            List.of()));
    historyWriter.record(
        new HistoryEvent.Unknown(
            "card",
            untrustedText,
            Json.createObject()
                .put("id", "c1")
                .put("kind", "action")
                .put("title", untrustedText)
                .put("command", untrustedText)));
    historyWriter.record(
        new ApprovalEvent.Answered(
            "c1", ApprovalEvent.Answer.AGENT, untrustedText, Optional.empty(), untrustedText));
    var version = new RecordedChange.Version("file", "", 0);
    historyWriter.record(
        new WriteEvent.Publish(
            untrustedText,
            false,
            untrustedText,
            "",
            List.of(new RecordedChange(untrustedText, version, version))));
    historyWriter.record(ActionEvent.Completed.of("publish", ActionEvent.Status.DONE));
    historyWriter.record(new SessionEvent.Replied(untrustedText));
    historyWriter.record(new SessionEvent.TaskEnded(TaskOutcome.FAILED, untrustedText, ""));

    String report =
        EvidenceReport.of(
            TaskHistory.of(history, "t").orElseThrow(), history.createVerifier().verifyChain());
    org.commonmark.node.Node parsed = Parser.builder().build().parse(report);
    var prose = new StringBuilder();
    parsed.accept(
        new AbstractVisitor() {
          @Override
          public void visit(Text text) {
            prose.append(text.getLiteral());
          }
        });
    assertThat(report.split("EVIL", -1)).hasSizeGreaterThan(15);
    assertThat(prose)
        .contains("Published unverified", "The chain was valid")
        .doesNotContain("EVIL", "`");
    assertThat(HtmlRenderer.builder().build().render(parsed))
        .doesNotContain("<img", "<a ", "\u202E");
  }

  @Test
  void aRemovedLineIsNotParsedAsAFileHeader() {
    assertThat(
            PatchFormatter.parsePatch(
                "--- a/x\n+++ b/x\n@@ -7 +7,2 @@\n--- a/y\n+++ b/y\n+z\n--- a/w\n+++ /dev/null\n@@ -1,9 +0,0 @@\n-cut short"))
        .extracting(line -> line.style() + line.label() + " " + line.text())
        .containsExactly(
            "FILE x",
            "REMOVED7 -- a/y",
            "ADDED7 ++ b/y",
            "ADDED8 z",
            "FILE w",
            "REMOVED1 cut short");
  }

  @Test
  void detailsOfAnUnknownKindAreFormattedByStructure() throws IOException {
    assertThat(
            EntryDetailsFormatter.of(
                Json.MAPPER.readTree(
                    """
                    {"log": "a\\nb", "leftOut": ["x", {"p": "y", "n": 2}], "deep": {"is_new": true}, "none": null,
                     "rulings": [{"verdict": "ask", "rule": "r", "why": "w", "effect": {"effect": "teleport"}}]}\
                    """)))
        .extracting(DetailLine::toPlainText)
        .containsExactly(
            "Left out: x",
            "  y, 2",
            "Deep is new: yes",
            "Log",
            "a",
            "b",
            "Effects",
            "ask: teleport \u2013 r: w");
  }

  @Test
  void entriesWithoutActionIdsAreGroupedOnlyWhereTheOrderIsUnambiguous() {
    historyWriter.record(new HistoryEvent.Unknown("proposal", "run ls", Json.createObject()));
    historyWriter.record(
        new HistoryEvent.Unknown(
            "decision", "", Json.createObject().put("decision", "allow").put("rule", "r")));
    historyWriter.record(new HistoryEvent.Unknown("proposal", "write a", Json.createObject()));
    historyWriter.record(
        new HistoryEvent.Unknown(
            "decision", "", Json.createObject().put("decision", "allow").put("rule", "r")));
    historyWriter.record(
        new HistoryEvent.Unknown(
            "result", "Write: left to the agent", Json.createObject().put("status", "allowed")));
    historyWriter.record(
        new HistoryEvent.Unknown("proposal", "edit b", Json.createObject().put("asked", false)));
    historyWriter.record(
        new HistoryEvent.Unknown(
            "decision", "about c", Json.createObject().put("decision", "deny").put("rule", "s")));
    historyWriter.record(
        new HistoryEvent.Unknown(
            "result", "c was dropped", Json.createObject().put("status", "refused")));
    historyWriter.record(new HistoryEvent.Unknown("novel", "something new", Json.createObject()));
    assertThat(TaskHistory.of(history, "t").orElseThrow().steps())
        .extracting(step -> step.getVerb() + "|" + step.getSubject() + "|" + step.formatResult())
        .containsExactly(
            "run|ls|allow by r",
            "write|a|left to the agent",
            "edit|b|without asking",
            "decision|about c|deny by s",
            "result|c was dropped|",
            "novel|something new|");
  }

  @Test
  void overlappingActionsGetTheirOwnDecisionsAnswersAndResults() {
    ActionId unit = ActionId.create();
    ActionId lint = ActionId.create();
    recordInAction(
        unit, ActionEvent.Proposed.ofToolCall("run", "make unit", "", Json.createObject(), ""));
    recordInAction(
        lint, ActionEvent.Proposed.ofToolCall("run", "make lint", "", Json.createObject(), ""));
    recordInAction(unit, new ApprovalEvent.CardShown(createCard("action", "unit.txt")));
    recordInAction(lint, new ApprovalEvent.CardShown(createCard("action", "lint.txt")));
    recordInAction(
        unit, ApprovalEvent.Answered.of(createCard("action", "unit.txt"), CardAnswer.DENY, true));
    recordInAction(
        lint,
        ApprovalEvent.Answered.of(
            createCard("action", "lint.txt"), new CardAnswer(CardAnswer.Choice.ONCE, ""), true));
    recordInAction(unit, ActionEvent.Completed.of("run", ActionEvent.Status.FAILED));
    recordInAction(lint, ActionEvent.Completed.of("run", ActionEvent.Status.DONE));

    assertThat(TaskHistory.of(history, "t").orElseThrow().steps())
        .extracting(step -> step.getSubject() + "|" + step.formatResult())
        .containsExactly(
            "make unit|failed",
            "make lint|done",
            "unit.txt|Denied by a person",
            "lint.txt|Allowed once by a person");
    assertThat(history.computeFacets(history.listTaskEntries("t").get(4)).paths())
        .containsExactly("unit.txt");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DENY", "REQUEST_CHANGES"})
  void aRequestForChangesIsNotADenial(CardAnswer.Choice choice) {
    Card card = createCard("publish", "a.txt");
    historyWriter.record(new ApprovalEvent.CardShown(card));
    historyWriter.record(
        ApprovalEvent.Answered.of(card, new CardAnswer(choice, "Add a test."), true));

    HistoryStep step = TaskHistory.of(history, "t").orElseThrow().steps().getFirst();
    assertThat(step.formatResult()).isEqualTo("Changes requested by a person");
    assertThat(step.getNote()).isEqualTo("Add a test.");
    assertThat(history.computeFacets(history.listTaskEntries("t").getLast()).decision()).isEmpty();
  }

  @Test
  void anExternalToolsInputIsDisplayedAsFields() {
    historyWriter.record(ActionEvent.Proposed.ofExternalTool("lookup", "{\"city\": \"Oslo\"}"));
    assertThat(EntryDetailsFormatter.of(history.listTaskEntries("t").getFirst()))
        .extracting(DetailLine::toPlainText)
        .containsExactly("Tool: use", "Input city: Oslo");
  }

  private void recordInAction(ActionId actionId, HistoryEvent event) {
    try (var _ = actionId.openScope()) {
      historyWriter.record(event);
    }
  }

  private static Card createCard(String kind, String path) {
    ObjectNode fields = Json.createObject().put("id", "c1").put("kind", kind).put("title", "Title");
    List.of("network", "credentials", "grants", "files").forEach(fields::putArray);
    fields.putArray("paths").add(path);
    return Json.MAPPER.treeToValue(fields, Card.class);
  }
}
