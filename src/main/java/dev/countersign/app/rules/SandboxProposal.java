package dev.countersign.app.rules;

import dev.countersign.action.Json;
import dev.countersign.app.session.CheckDiagnosis;
import dev.countersign.policy.RuleTextEditor;
import dev.countersign.store.ProgressListener;
import java.io.IOException;
import java.util.List;

/**
 * An entry that could be added to the {@code sandbox} section of a rule file.
 *
 * @param value one item of the list at {@code key}, or {@code true} for {@code docker}
 */
public record SandboxProposal(String key, String value) {
  private static final String DOCKER_KEY = "docker";

  public static List<SandboxProposal> listProposals(CheckDiagnosis diagnosis) {
    return diagnosis.missingSettings().stream()
        .map(setting -> new SandboxProposal(setting.key(), setting.value()))
        .toList();
  }

  /** Whether the entry concerns a secret file or the Docker socket. */
  public boolean isSensitive() {
    return key.equals(DOCKER_KEY) || key.equals("secrets");
  }

  /** Adds {@code proposals} to {@code draft} and saves it. Rules that were trusted stay trusted. */
  public static void saveProposals(RuleFileDraft draft, List<SandboxProposal> proposals)
      throws IOException {
    String text = draft.getText();
    draft.parsePolicy(text);
    for (SandboxProposal proposal : proposals) {
      List<String> keys = List.of("sandbox", proposal.key());
      text =
          proposal.key().equals(DOCKER_KEY)
              ? RuleTextEditor.setScalar(text, keys, "true")
              : RuleTextEditor.appendEntry(text, keys, proposal.formatValue());
    }
    draft.saveFile(draft.previewSave(text, ProgressListener.NONE));
  }

  private String formatValue() {
    return value.matches("[1-9][0-9]{0,4}") ? value : Json.toTree(value).toString();
  }
}
