package dev.countersign.app.session;

import dev.countersign.app.workspace.PolicySnapshot;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.sandbox.bubblewrap.BubblewrapBackend;
import dev.countersign.store.trust.WorkspaceTrustStore;
import java.io.IOException;
import java.util.Optional;

/** Reports the trust and sandbox limitations under which a task starts. */
final class TaskStartNotices {
  private TaskStartNotices() {}

  static void emitNotices(
      TaskEventEmitter eventEmitter,
      PolicySnapshot rules,
      SandboxBackend sandbox,
      Optional<String> sandboxUnavailableReason)
      throws IOException {
    if (!rules.isTrusted()) {
      eventEmitter.emitNotice(
          (rules.state() == WorkspaceTrustStore.State.UNTRUSTED
                  ? "This directory is not trusted"
                  : "The rules have changed since you trusted them")
              + ", so the agent can only read.");
    }
    sandboxUnavailableReason.ifPresent(reason ->
        eventEmitter.emitNotice(
            "There is no sandbox. Commands run in a copy of the workspace, where nothing keeps them from your files or the network, so all that does more than read asks first. "
                + reason));
    if (sandbox instanceof BubblewrapBackend bubblewrap) {
      bubblewrap
          .findCopyReason()
          .ifPresent(reason ->
              eventEmitter.emitNotice(
                  "Commands run on a copy of the workspace, which is slower, because "
                      + reason
                      + "."));
    }
  }
}
