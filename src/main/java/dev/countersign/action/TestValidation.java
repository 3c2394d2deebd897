package dev.countersign.action;

import java.util.ArrayList;
import java.util.List;

/**
 * The results of the required check on each half of a change that is split by test paths.
 *
 * @param testsWithoutChange the result with only the test files changed
 * @param originalTestsWithChange the result with only the other files changed
 * @param baselineFailed if true, the check fails with no file changed, so a failure of the tests
 *     proves nothing
 */
public record TestValidation(
    CheckStatus testsWithoutChange, CheckStatus originalTestsWithChange, boolean baselineFailed) {
  /** The description of a result with {@code baselineFailed}. */
  public static final String BASELINE_FAILED =
      "The check fails without the change, but also without the new tests.";

  public static final TestValidation NOT_RUN =
      new TestValidation(CheckStatus.NOT_RUN, CheckStatus.NOT_RUN, false);

  /** Returns one sentence for each result that is known. */
  public List<String> describeResults() {
    List<String> sentences = new ArrayList<>();
    if (testsWithoutChange == CheckStatus.PASSED) {
      sentences.add("The new tests also pass without the change, so they do not test it.");
    } else if (testsWithoutChange == CheckStatus.FAILED) {
      sentences.add(baselineFailed ? BASELINE_FAILED : "The new tests fail without the change.");
    }
    if (originalTestsWithChange != CheckStatus.NOT_RUN) {
      sentences.add(
          "The original tests "
              + (originalTestsWithChange == CheckStatus.PASSED ? "pass" : "fail")
              + " with the change.");
    }
    return sentences;
  }
}
