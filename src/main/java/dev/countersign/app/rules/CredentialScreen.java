package dev.countersign.app.rules;

import dev.countersign.secrets.SecretRedactor;
import java.util.regex.Pattern;

/**
 * Detects text that may contain a credential. It errs towards true, because a rule file is
 * committed.
 */
final class CredentialScreen {
  private static final Pattern CREDENTIAL =
      Pattern.compile(
          "(?i)\\b(bearer|basic)\\s+\\S{6}|://[^/\\s]*@|(key|token|secret|passw(or)?d|pwd|credential|auth(orization)?|cookie)[\"']?\\s*(=|:(?!\\*))\\s*\\S"
              + "|--?[\\w-]{0,30}(key|token|secret|password)\\s+[^\\s*]|\\s(-u|--user)\\s*\\S{1,100}:[^*]|(mysql|mariadb|sshpass|login).{0,200}\\s-p\\s*[^\\s*:]");

  private CredentialScreen() {}

  static boolean mayContainCredential(String text, SecretRedactor redactor) {
    return CREDENTIAL.matcher(text).find() || !redactor.redactText(text).equals(text);
  }
}
