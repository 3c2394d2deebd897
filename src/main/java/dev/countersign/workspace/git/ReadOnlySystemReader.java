package dev.countersign.workspace.git;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.ConfigConstants;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.jspecify.annotations.Nullable;

/**
 * Prevents JGit's side effects: by default it runs git to find the system config, and writes probe
 * files into each repository to measure the timestamp resolution.
 */
final class ReadOnlySystemReader extends SystemReader.Delegate {
  private static final Duration MAX_TIMESTAMP_RESOLUTION = Duration.ofSeconds(2);

  private ReadOnlySystemReader() {
    super(SystemReader.getInstance());
  }

  static synchronized void install() {
    if (!(SystemReader.getInstance() instanceof ReadOnlySystemReader)) {
      SystemReader.setInstance(new ReadOnlySystemReader());
      // These classes initialize each other, so loading them from two threads could deadlock.
      var _ = SystemReader.getInstance().openJGitConfig(null, FS.DETECTED);
    }
  }

  @Override
  public FileBasedConfig openUserConfig(@Nullable Config parent, FS fs) {
    return new EmptyConfig(parent, fs);
  }

  @Override
  public FileBasedConfig openSystemConfig(@Nullable Config parent, FS fs) {
    return new EmptyConfig(parent, fs);
  }

  @Override
  public FileBasedConfig openJGitConfig(@Nullable Config parent, FS fs) {
    return new EmptyConfig(parent, fs);
  }

  private static final class EmptyConfig extends FileBasedConfig {
    EmptyConfig(@Nullable Config parent, FS fs) {
      super(parent, null, fs);
    }

    @Override
    public void load() {}

    @Override
    public void save() {}

    @Override
    public boolean isOutdated() {
      return false;
    }

    @Override
    public long getTimeUnit(
        String section, String subsection, String name, long defaultValue, TimeUnit unit) {
      return section.equals(ConfigConstants.CONFIG_FILESYSTEM_SECTION)
          ? unit.convert(MAX_TIMESTAMP_RESOLUTION)
          : defaultValue;
    }
  }
}
