package dev.countersign.hook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The release number of an agent's program. */
public record AgentVersion(int major, int minor, int patch) {
  /**
   * The oldest Codex that is known to report a command's {@code workdir} as the hook's {@code cwd}.
   */
  private static final AgentVersion MIN_CODEX = new AgentVersion(0, 177, 4);

  private static final Pattern VERSION =
      Pattern.compile("\\b([0-9]{1,9})\\.([0-9]{1,9})\\.([0-9]{1,9})\\b");
  private static final String TRANSCRIPT_KEY = "\"cli_version\"";
  private static final int TRANSCRIPT_HEADER_BYTES = 16 * 1024;

  /** Returns the first version in {@code text}. */
  public static Optional<AgentVersion> parse(String text) {
    Matcher matcher = VERSION.matcher(text);
    return matcher.find()
        ? Optional.of(
            new AgentVersion(
                Integer.parseInt(matcher.group(1)),
                Integer.parseInt(matcher.group(2)),
                Integer.parseInt(matcher.group(3))))
        : Optional.empty();
  }

  /** Returns the version in the {@code session_meta} record that begins a Codex transcript. */
  static Optional<AgentVersion> readFromCodexTranscript(Path transcript) throws IOException {
    if (!Files.isRegularFile(transcript)) {
      return Optional.empty();
    }
    try (InputStream bytes = Files.newInputStream(transcript)) {
      String header = new String(bytes.readNBytes(TRANSCRIPT_HEADER_BYTES), UTF_8);
      int keyIndex = header.indexOf(TRANSCRIPT_KEY);
      return keyIndex < 0 ? Optional.empty() : parse(header.substring(keyIndex));
    }
  }

  public boolean isAtLeast(AgentVersion other) {
    return Arrays.compare(
            new int[] {major, minor, patch}, new int[] {other.major, other.minor, other.patch})
        >= 0;
  }

  /** Returns why this version of Codex cannot be supervised by a hook, if it cannot. */
  public Optional<String> findCodexIncompatibility() {
    return isAtLeast(MIN_CODEX)
        ? Optional.empty()
        : Optional.of(
            "Codex "
                + this
                + " may omit a command's working directory (workdir) from the hook's input, so path rules cannot be enforced. Upgrade to "
                + MIN_CODEX
                + " or later, and start a new session.");
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + patch;
  }
}
