package dev.countersign.logging;

import org.jspecify.annotations.Nullable;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPMDCAdapter;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/**
 * Binds SLF4J to {@link ApplicationLog}. It reads no configuration, because every command and hook
 * call pays for its initialization.
 */
public final class LogServiceProvider implements SLF4JServiceProvider {
  @Override
  public ILoggerFactory getLoggerFactory() {
    return FileLogger::new;
  }

  @Override
  public IMarkerFactory getMarkerFactory() {
    return new BasicMarkerFactory();
  }

  @Override
  public MDCAdapter getMDCAdapter() {
    return new NOPMDCAdapter();
  }

  @Override
  public String getRequestedApiVersion() {
    return "2.0";
  }

  @Override
  public void initialize() {}

  /** Libraries log only warnings and errors: their debug records can contain keyring traffic. */
  private static final class FileLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1L;

    FileLogger(String name) {
      this.name = name;
    }

    @Override
    public boolean isTraceEnabled() {
      return false;
    }

    @Override
    public boolean isDebugEnabled() {
      return isInfoEnabled() && ApplicationLog.isDebugEnabled();
    }

    @Override
    public boolean isInfoEnabled() {
      return name.startsWith("dev.countersign.");
    }

    @Override
    public boolean isWarnEnabled() {
      return true;
    }

    @Override
    public boolean isErrorEnabled() {
      return true;
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
      return null;
    }

    @Override
    protected void handleNormalizedLoggingCall(
        Level level,
        @Nullable Marker marker,
        String pattern,
        Object @Nullable [] arguments,
        @Nullable Throwable failure) {
      ApplicationLog.writeRecord(
          level.name(), name, MessageFormatter.basicArrayFormat(pattern, arguments), failure);
    }
  }
}
