package dev.countersign;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.countersign.app.Countersign;
import dev.countersign.model.ModelProvider;
import dev.countersign.platform.HostEnvironment;
import dev.countersign.policy.Budget;
import dev.countersign.policy.EffectivePolicy;
import dev.countersign.policy.Policy;
import dev.countersign.policy.PolicyException;
import dev.countersign.policy.Profile;
import dev.countersign.policy.RuleFiles;
import dev.countersign.sandbox.SandboxBackend;
import dev.countersign.store.ProgressListener;
import dev.countersign.store.history.HashChainVerifier;
import dev.countersign.store.history.HistoryEntry;
import dev.countersign.store.history.HistoryFilter;
import dev.countersign.store.history.HistoryStore;
import dev.countersign.store.history.SearchFacets;
import dev.countersign.store.history.TaskSummary;
import dev.countersign.store.spend.DailySpend;
import dev.countersign.store.trust.GrantStore;
import dev.countersign.store.trust.WorkspaceTrustStore;
import dev.countersign.task.CancellationToken;
import dev.countersign.workspace.diff.ByteStrings;
import dev.countersign.workspace.diff.DiffRow;
import dev.countersign.workspace.diff.LineDiff;
import dev.countersign.workspace.diff.ThreeWayMerge;
import dev.countersign.workspace.diff.WordDiff;
import dev.countersign.workspace.file.RelativePaths;
import dev.countersign.workspace.publish.PublishFileOperations;
import dev.countersign.workspace.stage.Checkpoint;
import dev.countersign.workspace.stage.CheckpointException;
import dev.countersign.workspace.stage.Stage;
import dev.countersign.workspace.stage.StageStore;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  private static final String ROOT_PACKAGE = "dev.countersign";
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(location -> location.contains(getMainLocation()))
          .importPackages(ROOT_PACKAGE);

  /** A layer may import only the layers before it. The empty name is the package of Main. */
  private static final List<String> LAYERS =
      List.of(
          "action",
          "platform",
          "workspace",
          "secrets",
          "logging",
          "model",
          "policy",
          "store",
          "analysis",
          "sandbox",
          "approval",
          "gateway",
          "task",
          "agent",
          "hook",
          "app",
          "ui",
          "cli",
          "",
          "aot");

  /**
   * The values and pure functions outside app and action that ui and cli may use. An entry includes
   * its nested types.
   */
  private static final List<Class<?>> FRONTEND_VALUE_TYPES =
      List.of(
          ModelProvider.class,
          HostEnvironment.class,
          Budget.class,
          EffectivePolicy.class,
          Policy.class,
          PolicyException.class,
          Profile.class,
          RuleFiles.class,
          ProgressListener.class,
          HashChainVerifier.VerificationResult.class,
          HistoryEntry.class,
          HistoryFilter.class,
          HistoryStore.Head.class,
          SearchFacets.class,
          TaskSummary.class,
          DailySpend.class,
          GrantStore.StoredGrant.class,
          WorkspaceTrustStore.State.class,
          CancellationToken.class,
          ByteStrings.class,
          DiffRow.class,
          LineDiff.class,
          ThreeWayMerge.class,
          WordDiff.class,
          RelativePaths.class,
          StageStore.StageSummary.class,
          Checkpoint.class,
          Checkpoint.Kind.class,
          CheckpointException.class,
          StageStore.State.class);

  @Test
  void everyPackageBelongsToALayer() {
    assertThat(CLASSES.stream().map(ArchitectureTest::getLayer).distinct())
        .containsExactlyInAnyOrderElementsOf(LAYERS);
  }

  @Test
  void layersImportOnlyEarlierLayers() {
    assertThat(
            findDependencies((origin, target) ->
                LAYERS.indexOf(getLayer(target)) > LAYERS.indexOf(getLayer(origin))))
        .isEmpty();
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void nothingImportsAot() {
    assertThat(
            findDependencies((origin, target) ->
                getLayer(target).equals("aot") && !getLayer(origin).equals("aot")))
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ui", "cli"})
  void frontendsImportOnlyAppActionAndListedValueTypes(String frontend) {
    assertThat(
            findDependencies((origin, target) ->
                getLayer(origin).equals(frontend)
                    && !List.of(frontend, "app", "action").contains(getLayer(target))
                    && !isListedValueType(target)))
        .isEmpty();
  }

  @Test
  void servicesDoNotDependOnTheCompositionRoot() {
    assertThat(
            findDependencies((origin, target) ->
                target.isEquivalentTo(Countersign.class)
                    && origin.getPackageName().matches(".*\\.app\\.(?!demo).*")))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "javafx.., ui aot",
    "picocli.., cli",
    "java.sql.., store",
    "org.sqlite.., store app",
    "org.eclipse.jgit.., workspace policy",
    "com.github.javakeyring.., app"
  })
  void librariesAreConfinedToTheirLayers(String library, String layers) {
    noClasses()
        .that()
        .resideOutsideOfPackages(toPackagePatterns(layers.split(" ")))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(CLASSES);
  }

  @Test
  void uiDoesNotUseJackson() {
    noClasses()
        .that()
        .resideInAnyPackage(toPackagePatterns("ui"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("tools.jackson..", "com.fasterxml.jackson..")
        .check(CLASSES);
  }

  @Test
  void driversAndFrontendsCannotStartAProcessOrAccessTheStage() {
    noClasses()
        .that()
        .resideInAnyPackage(toPackagePatterns("agent", "ui", "cli", "model"))
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(
            ProcessBuilder.class, SandboxBackend.class, Stage.class, PublishFileOperations.class)
        .check(CLASSES);
  }

  /**
   * Returns each dependency within the product that matches {@code filter}, as "origin -> target".
   */
  private static List<String> findDependencies(BiPredicate<JavaClass, JavaClass> filter) {
    return CLASSES.stream()
        .flatMap(origin ->
            origin.getDirectDependenciesFromSelf().stream()
                .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                .filter(target ->
                    target.getName().startsWith(ROOT_PACKAGE + ".") && filter.test(origin, target))
                .map(target -> origin.getName() + " -> " + target.getName()))
        .distinct()
        .sorted()
        .toList();
  }

  private static boolean isListedValueType(JavaClass type) {
    return FRONTEND_VALUE_TYPES.stream().anyMatch(type::isEquivalentTo)
        || type.getEnclosingClass().filter(ArchitectureTest::isListedValueType).isPresent();
  }

  private static String getLayer(JavaClass type) {
    String[] segments = type.getPackageName().split("\\.");
    return segments.length > 2 ? segments[2] : "";
  }

  private static String getMainLocation() {
    return Main.class.getProtectionDomain().getCodeSource().getLocation().getPath();
  }

  private static String[] toPackagePatterns(String... layers) {
    return Arrays.stream(layers)
        .map(layer -> ROOT_PACKAGE + "." + layer + "..")
        .toArray(String[]::new);
  }
}
