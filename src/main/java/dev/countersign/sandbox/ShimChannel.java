package dev.countersign.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.ShellQuoting;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/**
 * The gateway's end of one shim's connection. The shim evaluates the bash statements that it
 * receives, inside the sandbox. Whatever it sends is untrusted.
 */
public final class ShimChannel {
  /** The port on the sandbox's loopback interface to which shims connect. */
  public static final int PORT = 61_127;

  /** The directory in the sandbox whose {@code bin} contains the shims. */
  public static final Path MOUNT_POINT = Path.of("/run/countersign-shims");

  /** The maximum size of a host command's input or output. */
  public static final int MAX_DATA_BYTES = 64 << 20;

  private static final int MAX_ARGUMENT_COUNT = 10_000;
  private static final int MAX_ARGUMENT_BYTES = 128 << 10;

  /** The invocation that a shim reports. */
  public record Call(String program, String directory, List<String> arguments) {}

  private final InputStream input;
  private final OutputStream output;

  public ShimChannel(InputStream input, OutputStream output) {
    this.input = new BufferedInputStream(input);
    this.output = output;
  }

  public Call readCall() throws IOException {
    String program = readText();
    String directory = readText();
    String count = readText();
    if (!count.matches("[0-9]{1,5}") || Integer.parseInt(count) > MAX_ARGUMENT_COUNT) {
      throw new InvalidProposalException(
          "The argument count must be at most " + MAX_ARGUMENT_COUNT + ".");
    }
    List<String> arguments = new ArrayList<>();
    long totalLength = 0;
    while (arguments.size() < Integer.parseInt(count)) {
      arguments.add(readText());
      totalLength += arguments.getLast().length();
      if (totalLength > MAX_ARGUMENT_BYTES) {
        throw new InvalidProposalException("The arguments are longer than 128 KiB.");
      }
    }
    return new Call(program, directory, arguments);
  }

  /** Runs {@code command} in the sandbox and returns its standard output, or empty if it fails. */
  public Optional<byte[]> captureOutput(String command) throws IOException {
    // One write, since Nagle's algorithm would delay a second one until an acknowledgement.
    sendStatement(
        "shim_data=$({ "
            + command
            + "\n} | base64 -w0; exit \"${PIPESTATUS[0]}\"); printf '%s\\0%s\\0' \"$shim_data\" $? >&9");
    byte[] encoded = readField(MAX_DATA_BYTES / 5 * 7);
    return readText().equals("0")
        ? Optional.of(Base64.getMimeDecoder().decode(encoded))
        : Optional.empty();
  }

  public Optional<String> captureText(String command) throws IOException {
    return captureOutput(command).map(bytes -> new String(bytes, UTF_8));
  }

  /**
   * Runs {@code command} in the sandbox with {@code data} as its input; returns whether it
   * succeeded.
   */
  public boolean pipeData(byte[] data, String command) throws IOException {
    // The rest of the data is drained if command exits early, so that it is not read as a
    // statement.
    sendStatement(
        "head -c "
            + data.length
            + " <&9 | { "
            + command
            + "; status=$?; cat >/dev/null; exit $status; }; printf '%s\\0' $? >&9");
    output.write(data);
    return readText().equals("0");
  }

  /** Makes the shim print {@code standardOutput} and {@code standardError}. */
  public void printOutput(byte[] standardOutput, byte[] standardError) throws IOException {
    if (standardError.length > 0) {
      pipeData(standardError, "cat >&2");
    }
    if (standardOutput.length > 0) {
      pipeData(standardOutput, "cat");
    }
  }

  public void exitShim(int exitCode) throws IOException {
    sendStatement("exit " + exitCode);
  }

  /** Replaces the shim with the installed program, without the developer's sign-in. */
  public void runInSandbox(List<String> arguments) throws IOException {
    sendStatement("run_in_sandbox " + ShellQuoting.quoteWords(arguments));
  }

  private void sendStatement(String statement) throws IOException {
    output.write((statement + "\0").getBytes(UTF_8));
  }

  private String readText() throws IOException {
    return new String(readField(MAX_ARGUMENT_BYTES), UTF_8);
  }

  private byte[] readField(int maxBytes) throws IOException {
    var field = new ByteArrayOutputStream();
    for (int value = input.read(); value != 0; value = input.read()) {
      if (value < 0) {
        throw new EOFException("The shim closed its connection.");
      }
      if (field.size() == maxBytes) {
        throw new InvalidProposalException(
            "A host command's argument or input exceeds the limit: maxBytes=" + maxBytes);
      }
      field.write(value);
    }
    return field.toByteArray();
  }
}
