package dev.countersign.gateway.file;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.countersign.workspace.Workspace;
import dev.countersign.workspace.WorkspaceScanner;
import dev.countersign.workspace.regex.RegexPrefilter;
import dev.countersign.workspace.stage.WorkspaceView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The fast path of a search omits only the files that the full path would neither match nor report.
 */
class ScannedDirectoryFilterTest {
  @TempDir private Path directory;
  private Path source;
  private WorkspaceView view;
  private ScannedDirectoryFilter filter;

  @BeforeEach
  void scanWorkspace() throws IOException {
    source = Files.createDirectories(directory.toRealPath().resolve("shop/src"));
    for (String name : List.of("other", "grows", "rewritten", "secret", "linkTarget")) {
      Files.writeString(source.resolve(name), "no match");
    }
    Files.writeString(source.resolve("match"), "total = 42");
    Files.writeString(source.resolve("utf16"), "\u4e2d\u6587", UTF_16);
    Files.writeString(source.resolve("binary"), "a\0b");
    Files.writeString(source.resolve("large"), "x".repeat(101));
    Files.createFile(source.resolve("empty"));
    Files.createDirectory(source.resolve("nested"));
    Files.createSymbolicLink(source.resolve("link"), Path.of("other"));
    var workspace = new Workspace(source.getParent(), directory);
    var scanner =
        new WorkspaceScanner(
            workspace,
            "src/secret"::equals,
            InstantSource.offset(InstantSource.system(), Duration.ofMinutes(1)));
    scanner.scanWorkspace();
    view = WorkspaceView.ofRealFileSystem(workspace);
    filter =
        new ScannedDirectoryFilter(
            view,
            scanner,
            new RegexPrefilter(Pattern.compile("\\d{2}")),
            Set.of("src/linkTarget"),
            100);
  }

  @Test
  void omitsOnlyVisibleTextFilesWithoutAMatch() throws IOException {
    Files.writeString(source.resolve("grows"), "no match, until 42");
    Files.writeString(source.resolve("rewritten"), "match 42");
    assertThat(filter.filterDirectory(view.findEntry(source).orElseThrow()).orElseThrow())
        .extracting(entry -> entry.path().getFileName().toString())
        .containsExactly(
            "binary",
            "grows",
            "large",
            "link",
            "linkTarget",
            "match",
            "nested",
            "rewritten",
            "secret",
            "utf16");
  }

  @Test
  void declinesADirectoryThatChangedAfterTheScan() throws IOException {
    Files.writeString(source.resolve("added"), "42");
    Files.setLastModifiedTime(source, FileTime.fromMillis(0));
    assertThat(filter.filterDirectory(view.findEntry(source).orElseThrow())).isEmpty();
  }
}
