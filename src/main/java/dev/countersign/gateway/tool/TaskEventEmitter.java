package dev.countersign.gateway.tool;

import dev.countersign.action.TaskEvent;
import dev.countersign.action.TextSanitizer;
import dev.countersign.secrets.SecretRedactor;
import java.util.function.Consumer;

/** Numbers a task's steps and emits its events with secrets redacted. */
public final class TaskEventEmitter {
  private final Consumer<TaskEvent> listener;
  private final SecretRedactor redactor;
  private final StringBuilder pendingText = new StringBuilder();
  private int stepCount;

  public TaskEventEmitter(Consumer<TaskEvent> listener, SecretRedactor redactor) {
    this.listener = listener;
    this.redactor = redactor;
  }

  public void emitEvent(TaskEvent event) {
    listener.accept(event);
  }

  public void emitNotice(String text) {
    emitEvent(new TaskEvent.Notice(redactor.redactText(text)));
  }

  /**
   * Buffers {@code chunk} up to the last white space, because a partial secret cannot be redacted.
   */
  public void emitReplyChunk(String chunk) {
    pendingText.append(chunk);
    int end = Math.max(pendingText.lastIndexOf(" "), pendingText.lastIndexOf("\n")) + 1;
    if (end > 0) {
      emitEvent(new TaskEvent.Text(redactor.redactText(pendingText.substring(0, end))));
      pendingText.delete(0, end);
    }
  }

  public void flushReply() {
    if (!pendingText.isEmpty()) {
      emitEvent(new TaskEvent.Text(redactor.redactText(pendingText.toString())));
      pendingText.setLength(0);
    }
  }

  public int beginStep(String verb, String subject) {
    emitEvent(new TaskEvent.Step(++stepCount, verb, redactor.redactText(subject)));
    return stepCount;
  }

  public void emitOutput(int step, String text) {
    emitEvent(createOutput(step, text));
  }

  /** Drops the colors of text that contains a secret, because a sequence could split the secret. */
  private TaskEvent.Output createOutput(int step, String text) {
    String plainText = TextSanitizer.stripEscapeSequences(text);
    String redactedText = redactor.redactText(plainText);
    return new TaskEvent.Output(
        step, redactedText, redactedText.equals(plainText) ? text : redactedText);
  }

  /** Masks {@code text} as {@link #emitOutput} does, for output that belongs to no step. */
  public String redactOutput(String text) {
    return createOutput(0, text).styledText();
  }

  public void endStep(int step, TaskEvent.Status status, String detail) {
    emitEvent(new TaskEvent.Result(step, status, redactor.redactText(detail)));
  }
}
