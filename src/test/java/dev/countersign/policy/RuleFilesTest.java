package dev.countersign.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.countersign.action.Permission;
import dev.countersign.action.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RuleFilesTest {
  private static final String BASELINE_YAML =
      """
      profile: careful
      scope:
        deny: ["büro/**"]
      permissions:
        delete: never
        network: yes
      rules:
        - deny: {command: "npm publish"}
      """;

  @TempDir Path root;

  static Stream<Arguments> listEquivalentEncodings() {
    return Stream.of(
        argumentSet("plain", BASELINE_YAML.getBytes(UTF_8)),
        argumentSet("byte-order mark", ("\uFEFF" + BASELINE_YAML).getBytes(UTF_8)),
        argumentSet("UTF-16", ("\uFEFF" + BASELINE_YAML.replace("\n", "\r\n")).getBytes(UTF_16LE)),
        createUtf8Case("CRLF", BASELINE_YAML.replace("\n", "\r\n")),
        createUtf8Case("CR", BASELINE_YAML.replace("\n", "\r")),
        createUtf8Case("no final newline", BASELINE_YAML.strip()),
        createUtf8Case(
            "comments and blank lines", "# Ours\n" + BASELINE_YAML.replace("\n", "  # why\n\n")),
        createUtf8Case("tabs at line ends", BASELINE_YAML.replace("\n", "\t\n")),
        createUtf8Case("document marks", "---\n" + BASELINE_YAML + "...\n"),
        createUtf8Case(
            "letter case",
            BASELINE_YAML
                .replace("careful", "Careful")
                .replace("never", "NEVER")
                .replace("yes", "YES")),
        createUtf8Case(
            "allow and deny as levels",
            BASELINE_YAML.replace("never", "deny").replace("yes", "Allow")),
        createUtf8Case("one string for a list", BASELINE_YAML.replace("[\"büro/**\"]", "büro/**")),
        createUtf8Case("one rule for a list", BASELINE_YAML.replace("- deny", "deny")),
        createUtf8Case("block lists", BASELINE_YAML.replace("[\"büro/**\"]", "\n  - 'büro/**'")),
        createUtf8Case(
            "spaces in a command", BASELINE_YAML.replace("npm publish", " npm   publish ")),
        createUtf8Case("empty sections", BASELINE_YAML + "zones:\nsecrets: []\nlimits: {}\n"));
  }

  private static Arguments createUtf8Case(String name, String text) {
    return argumentSet(name, text.getBytes(UTF_8));
  }

  @ParameterizedTest
  @MethodSource("listEquivalentEncodings")
  void equivalentFilesParseIdentically(byte[] bytes) throws IOException {
    Policy policy = readRuleFiles(bytes).parsePolicy();
    assertThat(policy.getProfile()).isEqualTo(Profile.CAREFUL);
    assertThat(policy.getLevel(Permission.DELETE)).isEqualTo(Verdict.DENY);
    assertThat(policy.getLevel(Permission.NETWORK)).isEqualTo(Verdict.ALLOW);
    assertThat(policy.getDenyScopes()).flatMap(PathPatterns::lines).containsExactly("büro/**");
    assertThat(policy.getRules()).map(Rule::getName).containsExactly("rules.deny: npm publish");
  }

  @Test
  void workspaceHashIgnoresOnlyLineEndingsAndByteOrderMark() throws IOException {
    String hash = readRuleFiles(BASELINE_YAML.getBytes(UTF_8)).computeWorkspaceHash();
    assertThat(
            readRuleFiles(("\uFEFF" + BASELINE_YAML.replace("\n", "\r\n")).getBytes(UTF_8))
                .computeWorkspaceHash())
        .isEqualTo(hash);
    assertThat(
            readRuleFiles(BASELINE_YAML.replace("never", "ask").getBytes(UTF_8))
                .computeWorkspaceHash())
        .isNotEqualTo(hash);
  }

  static Stream<Arguments> listInvalidFiles() {
    return Stream.of(
        arguments("version: 1\nprofile: \"\\x", 2, "backslash"),
        arguments("permisions: {}", 1, "Did you mean \"permissions\"?"),
        arguments("scope:\n  allow: src\n  denny: infra", 3, "Did you mean \"deny\"?"),
        arguments("Profile: careful", 1, "Did you mean \"profile\"?"),
        arguments("profile: careful\nprofile: offline", 2, "first on line 1"),
        arguments("profile: carefull", 1, "Did you mean \"careful\"?"),
        arguments("profile:", 1, "Choose from: balanced"),
        arguments("permissions:\n  delete: no", 2, "Choose from: yes, ask, never"),
        arguments("permissions: [delete]", 1, "must be a mapping of keys to values"),
        arguments("just text", 1, "must be a mapping of keys to values"),
        arguments("version: 1\nprofile:\u00A0careful\nscope: {}", 2, "no-break space"),
        arguments("acceptance:\n  required_check:", 2, "Give it a value"),
        arguments("version: 2", 1, "must be 1"),
        arguments("scope:\n\tdeny: x", 2, "Indent with spaces"),
        arguments("scope:\n  deny: *.pem", 2, "put quotes around"),
        arguments("scope:\n  deny:\n    - !keep", 3, "Put quotes around it"),
        arguments("scope:\n  deny: [[a]]", 2, "a single string"),
        arguments("scope:\n  deny: true", 2, "put quotes around it"),
        arguments("scope:\n  deny: infra\\prod", 2, "Separate directories with /"),
        arguments("scope:\n  deny: a/**, b/**", 2, "Write a list"),
        arguments("scope:\n  deny: a/**,b/**", 2, "Write a list"),
        arguments("scope:\n  deny:\n    a/**\n    b/**", 2, "Write a list"),
        arguments("scope:\n  deny: '*.{a,b}'", 2, "Write a list"),
        arguments("scope:\n  deny:\n    -infra/**", 2, "space after a list's dash"),
        arguments("scope:\n  deny: [“infra/**”]", 2, "Use straight ones"),
        arguments("scope:\n  deny: [infra/**\u00A0]", 2, "<U+00A0>"),
        arguments("scope:\n  deny: ../other", 2, "matches no path"),
        arguments("secrets: '" + "*a".repeat(30) + "'", 1, "at most four"),
        arguments("secrets: " + "a".repeat(100_000), 1, "Shorten it"),
        arguments("rules:\n  - because: x", 2, "exactly one of allow, ask and deny"),
        arguments(
            "rules:\n  - deny: {command: a}\n    ask: {command: b}",
            2,
            "exactly one of allow, ask and deny"),
        arguments("rules:\n  - deny: npm publish", 2, "must be a mapping of keys to values"),
        arguments("rules:\n  - deny: {command: a, host: b}", 2, "exactly one of command, host"),
        arguments("rules:\n  - deny: {command: 'npm *'}", 2, "leading words"),
        arguments("rules:\n  - deny: {command: CI=1 npm test}", 2, "leading words"),
        arguments("rules:\n  - deny: {command: 'npm publish, git push'}", 2, "write a list"),
        arguments(
            "rules:\n  - allow: {host: 'https://a.example.com/'}", 2, "such as docs.example.com"),
        arguments(
            "rules:\n  - allow: {host: 'a.example.com:99999'}", 2, "such as docs.example.com"),
        arguments("production:\n  markers: ['live*']", 2, "whole words"),
        arguments("sandbox:\n  services: [db.example.com:5432]", 2, "such as localhost:5432"),
        arguments("sandbox:\n  env: [A=1]", 2, "without values"),
        arguments("limits:\n  max_steps: 0", 2, "whole number from 1"),
        arguments("budget:\n  daily_eur_cap: 5,00", 2, "such as 5.00"),
        arguments("budget:\n  prices:\n    m: {input: 1}", 3, "both input and output"),
        arguments("profile: careful\n---\nprofile: offline", 2, "Remove the ---"),
        arguments("profile: careful\n# \u0007", 2, "U+0007"),
        arguments("\nrules: " + "[".repeat(100_000), 2, "nested more than"),
        arguments("#".repeat(300_000), 1, "at most 256 KiB"),
        arguments("a: &a [x]\nb: [" + "*a, ".repeat(1_000) + "]", 1, "aliases"),
        arguments("rules: &a [*a]", 1, "must be a mapping of keys to values"));
  }

  @ParameterizedTest(name = "{index}: {2}")
  @MethodSource("listInvalidFiles")
  void errorNamesFileLineAndFix(String text, int line, String expectedMessage) {
    assertThatThrownBy(() -> readRuleFiles(text.getBytes(UTF_8)).parsePolicy())
        .isInstanceOf(PolicyException.class)
        .hasMessageStartingWith("constraints.yaml:" + line + ": ")
        .hasMessageContaining(expectedMessage);
  }

  @Test
  void rejectsUnsupportedEncoding() {
    assertThatThrownBy(() -> readRuleFiles(BASELINE_YAML.getBytes(ISO_8859_1)))
        .hasMessageContaining("Save it as UTF-8");
  }

  @Test
  void unreadableFileNeverFallsBackToDefaults() throws IOException {
    assertThat(readRuleFiles().parsePolicy().getProfile()).isEqualTo(Profile.BALANCED);
    Files.writeString(root.resolve("constraints.yml"), BASELINE_YAML);
    assertThatThrownBy(this::readRuleFiles).hasMessageContaining("rename this file");
    Files.createSymbolicLink(root.resolve("constraints.yaml"), Path.of("gone"));
    assertThatThrownBy(this::readRuleFiles)
        .hasMessageStartingWith("constraints.yaml:1: must be a regular file");
  }

  @Test
  void overrideAcceptsOnlyScopeRulesAndReason() throws IOException {
    Files.writeString(
        Files.createDirectories(root.resolve(RuleFiles.OVERRIDES)).resolve("a.yaml"),
        "because: x\nprofile: balanced\n");
    assertThatThrownBy(() -> readRuleFiles().parsePolicy())
        .hasMessageStartingWith(".countersign/overrides/a.yaml:2: ")
        .hasMessageEndingWith("scope, rules, because.");
  }

  @Test
  void basePolicyErrorNamesBasePolicyFile() throws IOException {
    Files.writeString(root.resolve(RuleFiles.BASE), "\nprofil: careful\n");
    assertThatThrownBy(() -> readRuleFiles().parsePolicy())
        .hasMessageStartingWith("policy.yaml:2: ");
  }

  private RuleFiles readRuleFiles(byte[] bytes) throws IOException {
    Files.write(root.resolve(RuleFiles.CONSTRAINTS), bytes);
    return readRuleFiles();
  }

  private RuleFiles readRuleFiles() {
    return RuleFiles.read(root, root.resolve(RuleFiles.BASE));
  }
}
