package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.FileChange;
import dev.countersign.action.Proposal;
import dev.countersign.approval.FileChangeFactory;
import dev.countersign.gateway.file.TextEditApplier;
import dev.countersign.workspace.diff.ByteStrings;
import dev.countersign.workspace.file.FileTrees;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes the before and after files of a tool call's diffs to a directory that exists while its
 * card is pending.
 */
final class HookDiffPreview implements Closeable {
  /** The git mode of both sides; file tools never change a mode. */
  private static final int REGULAR_FILE_MODE = 0100644;

  private final Path directory;
  private final HookEffectAnalyzer analyzer;
  private int fileCount;

  /** Takes ownership of {@code directory}, which is created on demand. */
  HookDiffPreview(Path directory, HookEffectAnalyzer analyzer) {
    this.directory = directory;
    this.analyzer = analyzer;
  }

  List<FileChange> previewChanges(ParsedToolCall toolCall) throws IOException {
    Map<String, List<Proposal>> byPath = new LinkedHashMap<>();
    for (Proposal proposal : toolCall.proposals()) {
      if (proposal instanceof Proposal.EditFile
          || proposal instanceof Proposal.WriteFile
          || proposal instanceof Proposal.DeleteFile) {
        byPath.computeIfAbsent(proposal.subject(), _ -> new ArrayList<>()).add(proposal);
      }
    }
    List<FileChange> changes = new ArrayList<>();
    for (List<Proposal> proposals : byPath.values()) {
      changes.add(
          previewFile(
              analyzer
                  .files()
                  .analyzeAccess(
                      FileAccess.WRITE,
                      analyzer.resolvePathVariants(proposals.getFirst().subject()).getFirst()),
              proposals));
    }
    return changes;
  }

  /** Decodes content as ISO-8859-1, so that unedited lines keep their bytes in any encoding. */
  private FileChange previewFile(FileEffect file, List<Proposal> proposals) throws IOException {
    Path realPath = analyzer.files().getAbsolutePath(file);
    boolean exists = Files.exists(realPath);
    boolean readable =
        Files.isRegularFile(realPath)
            && Files.isReadable(realPath)
            && Files.size(realPath) <= analyzer.evaluator().getPolicy().getLimits().maxFileBytes();
    String before = readable ? Files.readString(realPath, ISO_8859_1) : exists ? "" : null;
    String after = before;
    for (Proposal fileProposal : proposals) {
      if (fileProposal instanceof Proposal.EditFile edit) {
        after = predictEdit(after, edit);
        if (after == null) {
          return previewFragments(file.path(), proposals);
        }
      } else {
        after =
            fileProposal instanceof Proposal.WriteFile write
                ? ByteStrings.of(write.content())
                : null;
      }
    }
    return createFileChange(
        file.path(),
        before,
        after,
        exists && !readable ? List.of("The current content is not shown") : List.of());
  }

  /** Returns the edited text, or null if the agent would use its own fuzzy matching. */
  private @Nullable String predictEdit(@Nullable String text, Proposal.EditFile edit) {
    if (text == null) {
      return edit.old().isEmpty() && analyzer.request().agent() != HookAgentType.CODEX
          ? ByteStrings.of(edit.replacement())
          : null;
    }
    // Agents other than Codex either replace every match or fail.
    TextEditApplier.MatchMode mode =
        analyzer.request().agent() == HookAgentType.CODEX
            ? TextEditApplier.MatchMode.REQUIRE_UNIQUE
            : TextEditApplier.MatchMode.REPLACE_ALL;
    return TextEditApplier.predictReplacement(
            text.getBytes(ISO_8859_1), edit.old(), edit.replacement(), mode)
        .map(bytes -> new String(bytes, ISO_8859_1))
        .orElse(null);
  }

  private FileChange previewFragments(String path, List<Proposal> proposals) throws IOException {
    var oldText = new StringBuilder();
    var newText = new StringBuilder();
    for (Proposal fileProposal : proposals) {
      if (fileProposal instanceof Proposal.EditFile edit) {
        oldText.append(edit.old());
        newText.append(edit.replacement());
      } else if (fileProposal instanceof Proposal.WriteFile write) {
        newText.append(write.content());
      }
    }
    return createFileChange(
        path,
        ByteStrings.of(oldText.toString()),
        ByteStrings.of(newText.toString()),
        List.of("Only the edited text is shown: the agent will locate it in the file"));
  }

  private FileChange createFileChange(
      String path, @Nullable String oldText, @Nullable String newText, List<String> notes)
      throws IOException {
    // Deleting a nonexistent file is still shown as a deletion.
    String before = oldText == null && newText == null ? "" : oldText;
    return FileChangeFactory.compareFiles(
        path,
        writePreviewFile(before),
        writePreviewFile(newText),
        before == null ? 0 : REGULAR_FILE_MODE,
        newText == null ? 0 : REGULAR_FILE_MODE,
        notes);
  }

  private @Nullable Path writePreviewFile(@Nullable String text) throws IOException {
    return text == null
        ? null
        : Files.writeString(
            Files.createDirectories(directory).resolve(String.valueOf(++fileCount)),
            text,
            ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    FileTrees.deleteRecursively(directory);
  }
}
