package dev.countersign.gateway.external;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.countersign.action.Effect.FileEffect;
import dev.countersign.action.FileAccess;
import dev.countersign.action.Proposal;
import dev.countersign.analysis.FileEffectAnalyzer;
import dev.countersign.gateway.file.TextEditApplier;
import dev.countersign.policy.Policy;
import dev.countersign.workspace.file.BlobStore;
import dev.countersign.workspace.file.FileVersion;
import dev.countersign.workspace.file.PathChange;
import dev.countersign.workspace.stage.Stage;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Computes the result of the edits that an external agent requests. */
record EditPredictor(Stage stage, FileEffectAnalyzer fileAnalyzer, Policy policy) {
  /** {@code expectedVersions} holds each file's version after the turn's earlier approved edits. */
  List<PathChange> predictEdits(List<Proposal> proposals, Map<String, FileVersion> expectedVersions)
      throws IOException {
    Map<String, PathChange> edits = new LinkedHashMap<>();
    BlobStore blobs = stage.getBlobStore();
    for (Proposal proposal : proposals) {
      if (!(proposal instanceof Proposal.EditFile || proposal instanceof Proposal.WriteFile)) {
        continue;
      }
      FileEffect file =
          fileAnalyzer.analyzeAccess(
              FileAccess.WRITE, fileAnalyzer.resolveToolPath(proposal.subject()));
      if (!file.isInWorkspace()
          || stage
              .getView()
              .stat(fileAnalyzer.getAbsolutePath(file))
              .filter(entry -> entry.size() > policy.getLimits().maxFileBytes())
              .isPresent()) {
        return List.of();
      }
      PathChange earlier = edits.get(file.path());
      FileVersion before = earlier != null ? earlier.after() : expectedVersions.get(file.path());
      before = before != null ? before : stage.captureCurrentVersion(file.path());
      Optional<byte[]> bytes =
          proposal instanceof Proposal.EditFile edit
              ? TextEditApplier.predictReplacement(
                  blobs.read(before),
                  edit.old(),
                  edit.replacement(),
                  TextEditApplier.MatchMode.REQUIRE_UNIQUE)
              : Optional.of(((Proposal.WriteFile) proposal).content().getBytes(UTF_8));
      if (bytes.isEmpty()) {
        return List.of();
      }
      edits.put(
          file.path(),
          new PathChange(
              file.path(),
              earlier != null ? earlier.before() : before,
              blobs.put(bytes.get(), blobs.selectFileMode(before))));
    }
    return List.copyOf(edits.values());
  }
}
