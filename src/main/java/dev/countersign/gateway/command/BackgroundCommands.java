package dev.countersign.gateway.command;

import dev.countersign.action.BackgroundCommand;
import dev.countersign.action.Effect;
import dev.countersign.action.EffectFlag;
import dev.countersign.action.HistoryWriter;
import dev.countersign.action.HostAddresses;
import dev.countersign.action.InvalidProposalException;
import dev.countersign.action.PathLocation;
import dev.countersign.action.SessionEvent;
import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.analysis.EffectAnalysis;
import dev.countersign.approval.Authorizer;
import dev.countersign.gateway.tool.ExecutionPlan;
import dev.countersign.gateway.tool.TaskEventEmitter;
import dev.countersign.gateway.tool.ToolResult;
import dev.countersign.sandbox.CommandWatchdog;
import dev.countersign.sandbox.ListeningPorts;
import dev.countersign.sandbox.ProcessResult;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The background commands of one task. Only {@link #listCommands} is thread-safe. */
public final class BackgroundCommands {
  private static final int MAX_RUNNING_COUNT = 8;
  private static final Duration STARTUP_OUTPUT_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration OUTPUT_TIMEOUT = Duration.ofSeconds(10);

  private static final class Entry {
    final String id;
    final LongLivedProcess running;
    final StageCopyVersion copyVersion;
    final BackgroundCommandMonitor monitor;
    final BackgroundOutput output;
    final Set<String> reportedNotes = new HashSet<>();

    /** Null until the process has been closed. */
    @Nullable String exitStatus;

    boolean failed;

    Entry(
        BackgroundCommandMonitor monitor, LongLivedProcess running, StageCopyVersion copyVersion) {
      this.id = monitor.getId();
      this.monitor = monitor;
      this.output = monitor.attachProcess(running.process());
      this.running = running;
      this.copyVersion = copyVersion;
    }
  }

  private final LongLivedProcessLauncher launcher;
  private final Authorizer authorizer;
  private final OutputSummarizer summarizer;
  private final HistoryWriter historyWriter;
  private final TaskEventEmitter eventEmitter;
  private final List<BackgroundCommandMonitor> monitors = new CopyOnWriteArrayList<>();
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private final List<String> pendingNotes = new ArrayList<>();

  public BackgroundCommands(
      LongLivedProcessLauncher launcher,
      Authorizer authorizer,
      OutputSummarizer summarizer,
      HistoryWriter historyWriter,
      TaskEventEmitter eventEmitter) {
    this.historyWriter = historyWriter;
    this.eventEmitter = eventEmitter;
    this.launcher = launcher;
    this.authorizer = authorizer;
    this.summarizer = summarizer;
  }

  public ExecutionPlan createPlan(String command, EffectAnalysis analysis) {
    if (analysis.hasFlag(EffectFlag.REAL_WORLD)
        || authorizer.accessesSecret(analysis)
        || analysis.getEffects(Effect.FileEffect.class).stream()
            .anyMatch(file -> file.location() == PathLocation.OUTSIDE)) {
      throw new InvalidProposalException(
          "A command with background=true cannot run a host program, or name a secret file or a path outside the workspace. Run that part in the foreground.");
    }
    if (listRunningEntries().size() >= MAX_RUNNING_COUNT) {
      throw new InvalidProposalException(
          MAX_RUNNING_COUNT + " background commands are running. Call stop_command first.");
    }
    return (_, _) -> startCommand(command, analysis);
  }

  private ToolResult startCommand(String command, EffectAnalysis analysis)
      throws IOException, InterruptedException {
    var copyVersion = new StageCopyVersion(launcher.stage());
    LongLivedProcess running;
    try {
      running =
          launcher.startProcess(
              command,
              "exec 2>&1 </dev/null; " + command,
              CommandExecutor.executesCode(analysis)
                  ? launcher.resourceAuthorizer().authorizeResources(command)
                  : SandboxResourceAuthorizer.GrantedResources.NONE,
              new CommandWatchdog(Duration.ZERO, _ -> {}),
              analysis.getEffects(Effect.NetworkEffect.class));
    } catch (IOException | InterruptedException | RuntimeException e) {
      copyVersion.close();
      throw e;
    }
    var monitor =
        new BackgroundCommandMonitor(
            "bg" + (entries.size() + 1),
            command,
            launcher.sandbox(),
            historyWriter,
            eventEmitter::redactOutput);
    var entry = new Entry(monitor, running, copyVersion);
    entries.put(entry.id, entry);
    monitors.add(monitor);
    pendingNotes.add(
        entry.id
            + " runs on a copy of the files as they are now, until your turn ends. What it writes outside /tmp is discarded.");
    return reportOutput(entry, STARTUP_OUTPUT_TIMEOUT);
  }

  /** Returns the output of the command {@code id} since the previous call, and its status. */
  public ToolResult readOutput(String id) throws IOException, InterruptedException {
    return reportOutput(findEntry(id), OUTPUT_TIMEOUT);
  }

  public ToolResult stopCommand(String id) throws IOException, InterruptedException {
    Entry entry = findEntry(id);
    if (entry.running.process().isAlive()) {
      closeEntry(entry, "stopped");
    }
    return reportOutput(entry, STARTUP_OUTPUT_TIMEOUT);
  }

  /** Stops every command, even if one cannot be cleaned up. */
  public void stopCommands() throws IOException {
    List<Exception> failures = new ArrayList<>();
    for (Entry entry : entries.values()) {
      if (entry.exitStatus == null) {
        pendingNotes.add(entry.id + " was stopped before the check and the review.");
        try {
          closeEntry(entry, "stopped");
        } catch (IOException e) {
          failures.add(e);
        }
      }
    }
    if (!failures.isEmpty()) {
      throw new IOException("Stopping a background command failed", failures.getFirst());
    }
  }

  /** Returns the commands in the order in which they started. */
  public List<BackgroundCommand> listCommands() {
    return List.copyOf(monitors);
  }

  /**
   * Starts the commands that the developer has opened in a browser, on the current files. Close the
   * result before a check or the agent runs.
   */
  public Closeable restartOpenedCommands() throws InterruptedException {
    List<Closeable> processes = new ArrayList<>();
    Closeable stopProcesses = () -> IOUtils.close(processes.toArray(Closeable[]::new));
    try {
      for (Entry entry : entries.values()) {
        if (entry.monitor.isOpened()) {
          historyWriter.record(new SessionEvent.CommandRestarted(entry.monitor.getCommand()));
          try {
            LongLivedProcess restarted = entry.running.restarter().restartProcess();
            processes.add(restarted);
            entry.monitor.attachProcess(restarted.process());
          } catch (IOException e) {
            eventEmitter.emitNotice(
                entry.monitor.getCommand() + " could not be restarted: " + e.getMessage());
          }
        }
      }
    } catch (InterruptedException | RuntimeException e) {
      IOUtils.closeQuietly(stopProcesses);
      throw e;
    }
    return stopProcesses;
  }

  /** Closes the host ports that the developer has opened. */
  public void closePorts() throws IOException {
    IOUtils.close(
        monitors.stream().<Closeable>map(monitor -> monitor::closePorts).toArray(Closeable[]::new));
  }

  /** Returns the notes that the model has not received, each preceded by a line break. */
  public String drainNotes() {
    for (Entry entry : entries.values()) {
      List<String> notes = new ArrayList<>(entry.running.connections().getRefusals());
      if (entry.exitStatus == null && !entry.running.process().isAlive()) {
        notes.add(
            (entry.monitor.wasStoppedByDeveloper() ? "The developer stopped it." : "It has exited.")
                + " Call read_output for its output.");
      } else if (entry.exitStatus == null && entry.copyVersion.isOutdated()) {
        notes.add(
            "Its copy of the files is out of date. Stop it and start it again to use the current files.");
      }
      notes.stream()
          .filter(entry.reportedNotes::add)
          .forEach(note -> pendingNotes.add(entry.id + ": " + note));
    }
    String text = pendingNotes.isEmpty() ? "" : "\n" + String.join("\n", pendingNotes);
    pendingNotes.clear();
    return text;
  }

  /**
   * Removes the connections that stay on the sandbox's loopback interface, so that they raise no
   * card and their ports are not forwarded to the host. A port that nothing listens on yet belongs
   * to a background command that is still starting.
   */
  public EffectAnalysis removeSandboxConnections(EffectAnalysis analysis) {
    List<Entry> runningEntries = listRunningEntries();
    if (runningEntries.isEmpty()
        || !authorizer.getEvaluator().getContext().confined()
        || analysis.hasFlag(EffectFlag.REAL_WORLD)) {
      return analysis;
    }
    Set<Integer> hostPorts = new HashSet<>(ListeningPorts.listPorts(ProcessHandle.current()));
    hostPorts.removeAll(runningEntries.getFirst().running.process().listListeningPorts());
    return new EffectAnalysis(
        analysis.effects().stream()
            .filter(effect ->
                !(effect instanceof Effect.NetworkEffect connection
                    && HostAddresses.isLocalHost(connection.host())
                    && !hostPorts.contains(connection.port())))
            .toList(),
        analysis.directArguments());
  }

  private ToolResult reportOutput(Entry entry, Duration timeout)
      throws IOException, InterruptedException {
    String output = entry.output.drainLines(timeout);
    if (entry.exitStatus == null
        && (!entry.running.process().isAlive() || entry.output.hasEnded())) {
      ProcessResult result = entry.running.process().awaitTermination();
      output += entry.output.drainLines(STARTUP_OUTPUT_TIMEOUT) + result.output();
      entry.failed = !result.isSuccessful();
      closeEntry(entry, result.describeExit());
    }
    String status = entry.id + ": " + (entry.exitStatus == null ? "running" : entry.exitStatus);
    return new ToolResult(
        entry.failed ? TaskEvent.Status.FAILED : TaskEvent.Status.DONE,
        summarizer
            .summarizeOutput(
                new ProcessResult(0, TextSanitizer.stripEscapeSequences(output), false), true)
            .appendNote("[" + status + "]")
            .output()
            .stripTrailing(),
        status);
  }

  private static void closeEntry(Entry entry, String exitStatus) throws IOException {
    entry.exitStatus = exitStatus;
    entry.monitor.updatePorts();
    try (entry.copyVersion) {
      entry.running.close();
    }
  }

  private List<Entry> listRunningEntries() {
    return entries.values().stream().filter(entry -> entry.running.process().isAlive()).toList();
  }

  private Entry findEntry(String id) {
    Entry entry = entries.get(id);
    if (entry == null) {
      throw new InvalidProposalException(
          "No background command has id=\"%s\". This task has started: %s."
              .formatted(id, entries.keySet()));
    }
    return entry;
  }
}
