package dev.countersign.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.Json;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Runs a parser on mutations of valid input, and reports each distinct failure with its shortest
 * input. Classes named {@code *Fuzz} run only on request; see AGENTS.md.
 */
public final class Fuzzer {
  /** Throws unless the parser accepts the input or rejects it with an error message. */
  public interface FuzzTarget {
    void parseInput(String input) throws Exception;
  }

  private static final long TIMEOUT_SECONDS = 10;
  private static final int MAX_LENGTH = 200_000;
  private static final int MAX_SHRINKS = 300;
  private static final List<String> EDGE_CASE_TOKENS =
      List.of(
          "\0",
          "\r",
          "\n",
          "\t",
          " ",
          "\"",
          "'",
          "\\",
          "\uFEFF",
          "\u00A0",
          "\u2028",
          "\uD800",
          "\uD83D\uDE00",
          "é",
          "\u0130",
          "-1",
          "0",
          "2147483648",
          "99999999999999999999",
          "1e999",
          "null",
          "{",
          "}",
          "[",
          "]",
          ":",
          ",");

  private final long seed = Long.getLong("fuzz.seed", 1);
  private final Random random = new Random(seed);
  private final List<String> samples;
  private final List<String> tokens;

  /**
   * Creates a fuzzer.
   *
   * @param tokens tokens of the parsed language, separated by two spaces
   */
  public Fuzzer(List<String> samples, String tokens) {
    this.samples = samples;
    this.tokens =
        Stream.concat(EDGE_CASE_TOKENS.stream(), Stream.of(tokens.split(" {2}"))).toList();
  }

  public void fuzzTarget(String name, FuzzTarget target) throws InterruptedException {
    Map<String, String> inputsByFailure = new TreeMap<>();
    long deadlineNanos =
        System.nanoTime() + TimeUnit.SECONDS.toNanos(Long.getLong("fuzz.seconds", 30));
    int runCount = 0;
    // A parser that timed out cannot be interrupted, so a timeout ends the run.
    for (;
        System.nanoTime() < deadlineNanos && !inputsByFailure.containsKey("a hang");
        runCount++) {
      String input = runCount < samples.size() ? samples.get(runCount) : generateMutation();
      String failure = findFailure(target, input);
      if (!failure.isEmpty()
          && input.length() < inputsByFailure.getOrDefault(failure, input + " ").length()) {
        inputsByFailure.put(
            failure, failure.equals("a hang") ? input : shrinkInput(target, input, failure));
      }
    }
    System.out.printf("%s: %d inputs, seed %d%n", name, runCount, seed);
    assertThat(
            inputsByFailure.entrySet().stream()
                .map(entry ->
                    "%n%s, on %d characters: %s"
                        .formatted(
                            entry.getKey(),
                            entry.getValue().length(),
                            Json.toTree(
                                org.apache.commons.lang3.StringUtils.abbreviateMiddle(
                                    entry.getValue(), " ... ", 400)))))
        .isEmpty();
  }

  private String generateMutation() {
    var text = new StringBuilder(chooseRandom(samples));
    for (int editCount = 1 + random.nextInt(4); editCount > 0; editCount--) {
      int startIndex = random.nextInt(text.length() + 1);
      int endIndex = Math.min(text.length(), startIndex + random.nextInt(12));
      String otherSample = chooseRandom(samples);
      int spliceIndex = random.nextInt(otherSample.length() + 1);
      switch (random.nextInt(40) == 0 ? -1 : random.nextInt(7)) {
        case -1 ->
            text.insert(
                startIndex,
                (random.nextBoolean() ? text.substring(startIndex, endIndex) : chooseRandom(tokens))
                    .repeat(1 << random.nextInt(16)));
        case 0 -> text.delete(startIndex, endIndex);
        case 1 -> text.setLength(startIndex);
        case 2 ->
            text.insert(
                startIndex,
                otherSample,
                spliceIndex,
                Math.min(otherSample.length(), spliceIndex + random.nextInt(60)));
        case 3 -> text.replace(startIndex, endIndex, chooseRandom(tokens));
        case 4 -> text.insert(startIndex, (char) random.nextInt(128));
        default -> text.insert(startIndex, chooseRandom(tokens));
      }
      text.setLength(Math.min(text.length(), MAX_LENGTH));
    }
    return text.toString();
  }

  private String chooseRandom(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static String shrinkInput(FuzzTarget target, String input, String failure)
      throws InterruptedException {
    String shortest = input;
    int attemptCount = 0;
    for (int size = shortest.length() / 2; size > 0; size /= 2) {
      for (int offset = 0; offset + size <= shortest.length() && attemptCount++ < MAX_SHRINKS; ) {
        String shorter = shortest.substring(0, offset) + shortest.substring(offset + size);
        if (findFailure(target, shorter).equals(failure)) {
          shortest = shorter;
        } else {
          offset += size;
        }
      }
    }
    return shortest;
  }

  /**
   * Returns the exception type and location, an assertion's first line, or an empty string on
   * success.
   */
  private static String findFailure(FuzzTarget target, String input) throws InterruptedException {
    var task =
        new FutureTask<>(() -> {
          target.parseInput(input);
          return "";
        });
    Thread.ofPlatform().daemon().start(task);
    try {
      return task.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      return "a hang";
    } catch (ExecutionException e) {
      Throwable cause = e.getCause();
      return cause instanceof AssertionError
          ? cause.getMessage().strip().lines().findFirst().orElse("an assertion")
          : cause.getClass().getName()
              + Arrays.stream(cause.getStackTrace())
                  .filter(frame -> frame.getClassName().startsWith("dev.countersign"))
                  .findFirst()
                  .map(frame -> " at " + frame)
                  .orElse("");
    }
  }
}
