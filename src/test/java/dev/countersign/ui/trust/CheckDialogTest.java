package dev.countersign.ui.trust;

import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.ui.KeyboardWindowFixture;
import dev.countersign.workspace.file.FileTrees;
import java.io.IOException;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

class CheckDialogTest extends KeyboardWindowFixture {
  private static final String RULES =
      "acceptance: {required_check: tests}\nchecks:\n  tests: sh check.sh # all\n";

  CheckDialogTest() throws IOException {}

  @Test
  void checkIsOfferedAfterTrustAndPassesWithTheProposedSetting() throws Exception {
    testEnvironment.variables.put("SHOP_REGION", "north");
    testEnvironment
        .initRepository(RULES, "check.sh", "set -u\necho \"region $SHOP_REGION\"\n")
        .getWorkspaceService()
        .revokeTrust();
    openWindow();
    clickControl("#acceptButton");
    waitForText("Run its required check, \u201Csh check.sh\u201D");
    clickControl("#acceptOfferButton");
    waitForText("sandbox.env: SHOP_REGION");
    assertControlsHaveAccessibleNames();
    assertThat(testEnvironment.readFile("constraints.yaml")).isEqualTo(RULES);

    pressButton("#addSettingsButton");
    pressButton("#allowOnceButton");
    waitForText("The check passes in the sandbox.");
    waitForText("region north");
    assertThat(testEnvironment.readFile("constraints.yaml"))
        .isEqualTo(RULES + "sandbox:\n  env:\n    - \"SHOP_REGION\"\n");
    assertThat(testEnvironment.getWorkspaceService().loadPolicy().isTrusted()).isTrue();
  }

  @Test
  void trustScreenRunsTheCheckAndClosingTheDialogStopsIt() throws Exception {
    testEnvironment.initRepository(RULES, "check.sh", "echo broken; exit 3\n");
    openWindow();
    clickControl("#trustToggle");
    pressButton("#runCheckButton");
    waitForText("points to no missing setting");
    robot.type(KeyCode.ESCAPE);

    testEnvironment.writeFile("check.sh", "echo started; sleep 600\n");
    pressButton("#runCheckButton");
    waitForText("started");
    robot.type(KeyCode.ESCAPE);
    waitUntil(
        "the end of the check",
        () ->
            FileTrees.listEntries(
                    FileTrees.listEntries(testEnvironment.dataDirectory.resolve("stages"))
                        .getFirst())
                .isEmpty());
  }
}
