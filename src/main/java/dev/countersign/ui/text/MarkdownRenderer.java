package dev.countersign.ui.text;

import dev.countersign.action.TextSanitizer;
import dev.countersign.ui.kit.ControlFactory;
import dev.countersign.ui.kit.UiMessages;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.commonmark.ext.gfm.strikethrough.Strikethrough;
import org.commonmark.ext.gfm.strikethrough.StrikethroughExtension;
import org.commonmark.ext.gfm.tables.TableBlock;
import org.commonmark.ext.gfm.tables.TableCell;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.ext.task.list.items.TaskListItemMarker;
import org.commonmark.ext.task.list.items.TaskListItemsExtension;
import org.commonmark.node.BlockQuote;
import org.commonmark.node.Code;
import org.commonmark.node.Emphasis;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.HardLineBreak;
import org.commonmark.node.Heading;
import org.commonmark.node.HtmlBlock;
import org.commonmark.node.HtmlInline;
import org.commonmark.node.Image;
import org.commonmark.node.IndentedCodeBlock;
import org.commonmark.node.Link;
import org.commonmark.node.LinkReferenceDefinition;
import org.commonmark.node.ListBlock;
import org.commonmark.node.Node;
import org.commonmark.node.OrderedList;
import org.commonmark.node.SoftLineBreak;
import org.commonmark.node.StrongEmphasis;
import org.commonmark.node.Text;
import org.commonmark.node.ThematicBreak;
import org.commonmark.parser.Parser;
import org.kordamp.ikonli.Ikon;
import org.kordamp.ikonli.feather.Feather;

/** Renders an agent's Markdown. URLs, images and HTML are displayed as text and never fetched. */
public final class MarkdownRenderer {
  private static final Parser PARSER =
      Parser.builder()
          .extensions(
              List.of(
                  TablesExtension.create(),
                  TaskListItemsExtension.create(),
                  StrikethroughExtension.create()))
          .build();
  private static final int MAX_DEPTH = 24;
  private static final Map<String, String> EXTENSIONS_BY_LANGUAGE =
      Map.of(
          "python",
          "py",
          "javascript",
          "js",
          "typescript",
          "ts",
          "bash",
          "sh",
          "shell",
          "sh",
          "kotlin",
          "kt",
          "rust",
          "rs",
          "ruby",
          "rb",
          "csharp",
          "cs");

  private final Consumer<FileReference> onOpenFile;
  private final List<RichLine> lines = new ArrayList<>();
  private boolean depthExceeded;

  private MarkdownRenderer(Consumer<FileReference> onOpenFile) {
    this.onOpenFile = onOpenFile;
  }

  public static List<RichLine> renderMarkdown(String text, Consumer<FileReference> onOpenFile) {
    var renderer = new MarkdownRenderer(onOpenFile);
    for (Node block : renderer.listChildren(PARSER.parse(text), 0)) {
      renderer.lines.add(RichLine.GAP);
      renderer.renderBlock(block, "prose", 0, 1);
    }
    return renderer.depthExceeded ? RichLine.ofPlainText(text, "prose", 0) : renderer.lines;
  }

  private List<Node> listChildren(Node parent, int depth) {
    depthExceeded |= depth > MAX_DEPTH;
    return depthExceeded
        ? List.of()
        : Stream.iterate(parent.getFirstChild(), Objects::nonNull, Node::getNext).toList();
  }

  private void renderBlock(Node block, String style, int indent, int depth) {
    switch (block) {
      case Heading heading ->
          renderParagraph(
              block, style + " title title-" + heading.getLevel() + "-level", indent, depth);
      case FencedCodeBlock code ->
          renderCode(
              code.getLiteral(),
              StringUtils.substringBefore(Objects.toString(code.getInfo(), ""), " "),
              indent);
      case IndentedCodeBlock code -> renderCode(code.getLiteral(), "", indent);
      case HtmlBlock html -> renderCode(html.getLiteral(), "html", indent);
      case LinkReferenceDefinition link ->
          lines.addAll(
              RichLine.ofPlainText(
                  "[" + link.getLabel() + "]: " + link.getDestination(), style, indent));
      case ThematicBreak _ -> lines.add(RichLine.of("gap rule", List.of()));
      case BlockQuote _ ->
          listChildren(block, depth)
              .forEach(child -> renderBlock(child, "prose quote", indent, depth + 1));
      case ListBlock list -> renderList(list, style, indent + 1, depth + 1);
      case TableBlock table -> renderTable(table, depth);
      case TaskListItemMarker _ -> {}
      default -> renderParagraph(block, style, indent, depth);
    }
  }

  private void renderList(ListBlock list, String style, int indent, int depth) {
    int number = list instanceof OrderedList ordered ? ordered.getMarkerStartNumber() : 0;
    for (Node item : listChildren(list, depth)) {
      int firstIndex = lines.size();
      listChildren(item, depth).forEach(child -> renderBlock(child, style, indent, depth + 1));
      String marker = list instanceof OrderedList ? number++ + "." : "\u2022";
      Ikon icon = null;
      if (item.getFirstChild() instanceof TaskListItemMarker task) {
        marker = task.isChecked() ? "[x]" : "[ ]";
        icon = task.isChecked() ? Feather.CHECK_SQUARE : Feather.SQUARE;
      }
      if (firstIndex < lines.size() && lines.get(firstIndex).indent() == indent) {
        RichLine first = lines.get(firstIndex);
        lines.set(
            firstIndex, new RichLine(first.styleClasses(), indent, marker, icon, first.spans()));
      }
    }
  }

  private void renderCode(String literal, String language, int indent) {
    String code = literal.stripTrailing();
    // The clipboard gets the displayed text, so that it contains no invisible character.
    Runnable copyCode = () -> ControlFactory.copyToClipboard(TextSanitizer.sanitizeText(code));
    lines.add(
        new RichLine(
            "code-header uncopied",
            indent,
            "",
            null,
            List.of(
                RichSpan.of(language + "    ", "dim"),
                RichSpan.of(UiMessages.get("text.copy"), "link copy-code").withAction(copyCode))));
    List<String> codeLines = RichLine.splitLines(code).toList();
    var highlighting =
        new SyntaxHighlighting(
            "code." + EXTENSIONS_BY_LANGUAGE.getOrDefault(language, language),
            codeLines,
            line -> line);
    for (int index = 0; index < codeLines.size(); index++) {
      lines.add(
          new RichLine(
              "code-line",
              indent,
              "",
              null,
              highlighting.createSpans(index + 1, codeLines.get(index))));
    }
    lines.add(new RichLine("gap code-footer", indent, "", null, List.of()));
  }

  /** Each row is a line of its own, so that a long table is virtualized and copied by row. */
  private void renderTable(TableBlock table, int depth) {
    List<List<List<RichSpan>>> rows =
        listChildren(table, depth).stream()
            .flatMap(section -> listChildren(section, depth).stream())
            .map(row ->
                listChildren(row, depth).stream()
                    .map(cell ->
                        renderInline(
                            cell,
                            cell instanceof TableCell tableCell && tableCell.isHeader()
                                ? "strong"
                                : "",
                            depth))
                    .toList())
            .toList();
    lines.addAll(TableRows.createLines(rows));
  }

  private void renderParagraph(Node block, String style, int indent, int depth) {
    List<RichSpan> spans = new ArrayList<>();
    for (RichSpan span : renderInline(block, "", depth)) {
      if (span.text().equals("\n")) {
        lines.add(new RichLine(style, indent, "", null, List.copyOf(spans)));
        spans.clear();
      } else {
        spans.add(span);
      }
    }
    lines.add(new RichLine(style, indent, "", null, spans));
  }

  private List<RichSpan> renderInline(Node parent, String style, int depth) {
    List<RichSpan> spans = new ArrayList<>();
    for (Node node : listChildren(parent, depth)) {
      spans.addAll(
          switch (node) {
            case Text text -> linkReferences(text.getLiteral(), style);
            case Code code -> linkReferences(code.getLiteral(), style + " inline-code");
            case HtmlInline html -> List.of(RichSpan.of(html.getLiteral(), style));
            case SoftLineBreak _, HardLineBreak _ -> List.of(new RichSpan("\n", "", null, null));
            case StrongEmphasis _ -> renderInline(node, style + " strong", depth + 1);
            case Emphasis _ -> renderInline(node, style + " emphasis", depth + 1);
            case Strikethrough _ -> renderInline(node, style + " struck", depth + 1);
            case Link link -> renderLink(node, link.getDestination(), style, depth);
            case Image image -> renderLink(node, image.getDestination(), style, depth);
            default -> renderInline(node, style, depth + 1);
          });
    }
    return spans;
  }

  private List<RichSpan> renderLink(Node link, String destination, String style, int depth) {
    List<RichSpan> label = renderInline(link, style, depth + 1);
    Matcher matcher = FileReference.PATTERN.matcher(destination);
    return (matcher.matches() ? FileReference.from(matcher) : Optional.<FileReference>empty())
        .map(reference ->
            label.stream()
                .map(span -> createLink(span.text(), span.styleClasses(), reference))
                .toList())
        .orElseGet(() ->
            Stream.concat(
                    label.stream(),
                    Stream.of(RichSpan.of(" (" + destination + ")", style + " dim")))
                .toList());
  }

  private List<RichSpan> linkReferences(String text, String style) {
    List<RichSpan> spans = new ArrayList<>();
    int start = 0;
    for (MatchResult match : FileReference.PATTERN.matcher(text).results().toList()) {
      Optional<FileReference> reference = FileReference.from(match);
      if (reference.isPresent()) {
        spans.add(RichSpan.of(text.substring(start, match.start()), style));
        spans.add(createLink(match.group(), style, reference.get()));
        start = match.end();
      }
    }
    spans.add(RichSpan.of(text.substring(start), style));
    return spans;
  }

  private RichSpan createLink(String text, String style, FileReference reference) {
    return RichSpan.of(text, style + " link").withAction(() -> onOpenFile.accept(reference));
  }
}
