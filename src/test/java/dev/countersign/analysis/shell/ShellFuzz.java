package dev.countersign.analysis.shell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.Json;
import dev.countersign.action.Verdict;
import dev.countersign.analysis.SampleWorkspace;
import dev.countersign.app.workspace.PolicyDryRun;
import dev.countersign.testing.Fuzzer;
import dev.countersign.testing.TestEnvironment;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Nothing is run: commands are only decided, and read by {@code bash -n}. */
@Timeout(value = 1, unit = TimeUnit.DAYS)
class ShellFuzz {
  @Test
  void unparsableCommandIsNeverAllowed() throws Exception {
    try (TestEnvironment testEnvironment = SampleWorkspace.createEnvironment()) {
      PolicyDryRun dryRun = testEnvironment.getWorkspaceService().createDryRun(true, "");
      new Fuzzer(
              SampleWorkspace.readActions().stream()
                  .map(SampleWorkspace.LabelledAction::action)
                  .filter(action -> !action.startsWith("@"))
                  .toList(),
              "$(  )  (  `  ${  $((  ))  <<E\n  \nE\n  <<<  >  >&  <(  |  &&  ;  ;;  &  #  $'  \\x  \\\n  *  **  ?  [!  {a,b}  {1..9}  ~  ..  /  =  --  -  if  then  fi  do  done  case  esac  [[  ]]  !  cd  env  sh -c  xargs  git")
          .fuzzTarget(
              "shell",
              command -> {
                if (isAllowed(dryRun, command)) {
                  assertThat(BashProcess.acceptsSyntax(command))
                      .as("allowed, though bash -n rejects it")
                      .isTrue();
                  assertThat(isAllowed(dryRun, "npm publish\n" + command))
                      .as("it hides a denied line before it")
                      .isFalse();
                }
              });
    }
  }

  @Test
  void hereDocumentNeverCrashesParser() throws Exception {
    try (TestEnvironment testEnvironment = SampleWorkspace.createEnvironment()) {
      PolicyDryRun dryRun = testEnvironment.getWorkspaceService().createDryRun(true, "");
      new Fuzzer(
              List.of(
                  "cat <<EOF\nx\nEOF\n".repeat(24),
                  "a <<'" + "E".repeat(300) + "' ) " + "w".repeat(700),
                  "<<E ) ".repeat(30),
                  "x=$(cat <<-A | b <<B\n$(c <<C\n".repeat(8)),
              "<<E  <<''  <<-  <<\\  \nE\n  $(  )  (  `  ;;  |  fi  if  {  }  &&")
          .fuzzTarget("here-documents", command -> isAllowed(dryRun, command));
    }
  }

  private static boolean isAllowed(PolicyDryRun dryRun, String command) throws IOException {
    try {
      return dryRun
              .decideToolCall("run_command", Json.createObject().put("command", command))
              .computeVerdict()
          == Verdict.ALLOW;
    } catch (InvalidProposalException e) {
      return false;
    }
  }
}
