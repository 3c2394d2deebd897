package dev.countersign.app.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import dev.countersign.policy.RuleFiles;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.testing.TestEnvironment;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RuleFileDraftTest {
  @AutoClose private final TestEnvironment environment = new TestEnvironment();
  private final Path file = environment.workspaceRoot.resolve("constraints.yaml");

  RuleFileDraftTest() throws IOException {}

  private RuleFileDraft openDraft() throws IOException {
    return environment
        .getApp()
        .openRuleFile(environment.getWorkspaceService(), RuleFiles.CONSTRAINTS);
  }

  private static void saveDraft(RuleFileDraft draft, String text) throws IOException {
    draft.saveFile(draft.previewSave(text, ProgressListener.NONE));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void uneditedLinesKeepTheirBytes(Charset encoding) throws Exception {
    Files.write(
        file,
        "\uFEFF# grüße  \r\nversion: 1\nprofile: careful\r\n# no final newline".getBytes(encoding));
    FileTrees.setMode(file, 0640);
    environment.trustWorkspace();
    RuleFileDraft draft = openDraft();
    assertThat(draft.getText())
        .isEqualTo("# grüße  \nversion: 1\nprofile: careful\n# no final newline");
    saveDraft(draft, draft.getText().replace("careful", "offline\nsecrets: [a]"));
    assertThat(file)
        .hasBinaryContent(
            "\uFEFF# grüße  \r\nversion: 1\nprofile: offline\r\nsecrets: [a]\r\n# no final newline"
                .getBytes(encoding));
    assertThat(FileTrees.getMode(file)).isEqualTo(0640);
    assertThat(environment.getWorkspaceService().loadPolicy().isTrusted()).isTrue();
    assertThat(environment.getWorkspaceService().findLastPublish()).isEmpty();
  }

  @Test
  void editorBufferRoundTrips() {
    var random = new Random(6);
    for (int iteration = 0; iteration < 2000; iteration++) {
      byte[] originalBytes = generateText(random, "a", "b", "\r\n", "\n").getBytes(UTF_8);
      String editedText = generateText(random, "a", "b", "\n");
      var text = new EditorBuffer(originalBytes);
      assertThat(text.encodeEditedText(text.getEditorText())).isEqualTo(originalBytes);
      assertThat(new EditorBuffer(text.encodeEditedText(editedText)).getEditorText())
          .isEqualTo(editedText);
    }
  }

  private static String generateText(Random random, String... fragments) {
    return random
        .ints(random.nextInt(10), 0, fragments.length)
        .mapToObj(index -> fragments[index])
        .collect(joining());
  }

  @Test
  void concurrentlyModifiedFileIsNotOverwritten() throws Exception {
    for (String externalContent : List.of("profile: careful\n", "profile: offline\n")) {
      RuleFileDraft draft = openDraft();
      RuleFileDraft.Preview preview = draft.previewSave("version: 1\n", ProgressListener.NONE);
      Files.writeString(file, externalContent);
      assertThatThrownBy(() -> draft.saveFile(preview)).hasMessageContaining("changed on disk");
      assertThat(file).hasContent(externalContent);
    }
  }

  @Test
  void saveDoesNotTrustUnreviewedChanges() throws Exception {
    environment
        .initRepository("profile: careful\n")
        .writeFile("constraints.yaml", "permissions: {network: yes}\n");
    saveDraft(openDraft(), "permissions: {network: yes}\n# mine\n");
    assertThat(environment.getWorkspaceService().loadPolicy().state())
        .isEqualTo(WorkspaceTrustStore.State.RULES_CHANGED);

    environment.trustWorkspace();
    RuleFileDraft draft = openDraft();
    RuleFileDraft.Preview preview = draft.previewSave("version: 1\n", ProgressListener.NONE);
    environment.writeFile(".countersign/overrides/a.yaml", "rules: [{allow: {host: '*'}}]\n");
    draft.saveFile(preview);
    assertThat(environment.getWorkspaceService().loadPolicy().state())
        .isEqualTo(WorkspaceTrustStore.State.RULES_CHANGED);

    environment.trustWorkspace();
    draft = openDraft();
    preview = draft.previewSave("version: 1 # again\n", ProgressListener.NONE);
    environment.getWorkspaceService().revokeTrust();
    draft.saveFile(preview);
    assertThat(environment.getWorkspaceService().loadPolicy().state())
        .isEqualTo(WorkspaceTrustStore.State.UNTRUSTED);
  }

  @Test
  void savePreservesSymlinksAndMakesTheBaseFileOwnerOnly() throws Exception {
    Path shared =
        Files.writeString(environment.tempDirectory.resolve("shared.yaml"), "version: 1\n");
    Files.createSymbolicLink(file, shared);
    saveDraft(openDraft(), "profile: careful\n");
    assertThat(file).isSymbolicLink();
    assertThat(shared).hasContent("profile: careful\n");
    saveDraft(
        environment.getApp().openRuleFile(environment.getWorkspaceService(), RuleFiles.BASE),
        "permissions: {delete: never}\n");
    assertThat(FileTrees.getMode(environment.dataDirectory.resolve(RuleFiles.BASE)))
        .isEqualTo(0600);
    assertThat(environment.getWorkspaceService().loadPolicy().policy().getLevel(Permission.DELETE))
        .isEqualTo(Verdict.DENY);
  }

  @Test
  void invalidRulesCannotBeSaved() throws Exception {
    RuleFileDraft draft = openDraft();
    assertThatThrownBy(() -> saveDraft(draft, "#".repeat(300_000)))
        .hasMessageContaining("at most 256 KiB");
    assertThatThrownBy(() -> saveDraft(draft, "rules: [{deny: {command: a}, examples: [b]}]"))
        .hasMessageContaining("its example");
    assertThat(file).doesNotExist();
  }
}
