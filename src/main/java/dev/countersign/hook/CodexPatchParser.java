package dev.countersign.hook;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Proposal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses Codex's patch format. Every line that Codex could parse as a file header is parsed as one;
 * an unrecognized header rejects the whole patch.
 */
final class CodexPatchParser {
  private static final String WHITESPACE = "\\p{IsWhite_Space}";
  private static final Pattern HEADER =
      Pattern.compile(
          WHITESPACE + "*+\\*\\*\\* (Add File|Update File|Delete File|Move to): (.*)",
          Pattern.DOTALL);
  private static final Pattern DELIMITER =
      Pattern.compile(
          WHITESPACE + "*+\\*\\*\\* (Begin Patch|End Patch|End of File)" + WHITESPACE + "*+");
  private static final Pattern PADDED_OR_EMPTY =
      Pattern.compile("^" + WHITESPACE + "|" + WHITESPACE + "$|^$");
  private static final Pattern HERE_DOCUMENT =
      Pattern.compile("apply_patch +<<'(\\w+)'\n(.*)\n\\1\n?", Pattern.DOTALL);

  private final List<Proposal> proposals = new ArrayList<>();
  private final StringBuilder oldText = new StringBuilder();
  private final StringBuilder newText = new StringBuilder();
  private String action = "";
  private String path = "";

  private CodexPatchParser() {}

  /**
   * Returns the patch text if {@code command} is only {@code apply_patch} with a literal
   * here-document.
   */
  static Optional<String> extractPatch(String command) {
    Matcher matcher = HERE_DOCUMENT.matcher(command);
    return matcher.matches()
            && matcher.group(2).lines().noneMatch(line -> line.strip().startsWith(matcher.group(1)))
        ? Optional.of(matcher.group(2))
        : Optional.empty();
  }

  static List<Proposal> parsePatch(String text) {
    var parser = new CodexPatchParser();
    for (String line : text.split("\r?\n")) {
      parser.parseLine(line);
    }
    parser.endHunk(true);
    if (parser.proposals.isEmpty()) {
      throw new InvalidProposalException("The patch names no file.");
    }
    return parser.proposals;
  }

  private void parseLine(String line) {
    Matcher header = HEADER.matcher(line);
    if (header.matches()) {
      beginSection(header.group(1), header.group(2));
    } else if (line.startsWith("@@")) {
      endHunk(false);
    } else if (DELIMITER.matcher(line).matches()) {
      endHunk(false);
    } else if (line.startsWith("***") || (path.isEmpty() && line.contains("***"))) {
      throw new InvalidProposalException("This line of the patch is not understood: " + line);
    } else {
      String content = line.substring(Math.min(1, line.length())) + "\n";
      oldText.append(line.startsWith("+") ? "" : content);
      newText.append(line.startsWith("-") ? "" : content);
    }
  }

  private void beginSection(String nextAction, String nextPath) {
    if (PADDED_OR_EMPTY.matcher(nextPath).find()) {
      throw new InvalidProposalException(
          "Write the path \"" + nextPath + "\" in the patch without spaces around it.");
    }
    if (nextAction.equals("Move to") && !path.isEmpty()) {
      proposals.add(new Proposal.ReadFile(path, 1, Integer.MAX_VALUE));
      proposals.add(new Proposal.DeleteFile(path));
    } else {
      endHunk(true);
    }
    action = nextAction;
    path = nextPath;
  }

  /**
   * Emits the proposal for the current hunk.
   *
   * @param endsFile if true, a file section with no lines also yields a proposal
   */
  private void endHunk(boolean endsFile) {
    boolean lacksProposal =
        proposals.isEmpty()
            || !proposals.getLast().subject().equals(path)
            || !proposals.getLast().verb().equals(getVerb());
    if (!path.isEmpty()
        && (!oldText.isEmpty() || !newText.isEmpty() || (endsFile && lacksProposal))) {
      proposals.add(
          switch (getVerb()) {
            case "write" -> new Proposal.WriteFile(path, newText.toString());
            case "delete" -> new Proposal.DeleteFile(path);
            default -> new Proposal.EditFile(path, oldText.toString(), newText.toString());
          });
    }
    oldText.setLength(0);
    newText.setLength(0);
  }

  private String getVerb() {
    return action.equals("Add File") ? "write" : action.equals("Delete File") ? "delete" : "edit";
  }
}
