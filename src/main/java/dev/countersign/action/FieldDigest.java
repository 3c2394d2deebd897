package dev.countersign.action;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;

/** Computes an unambiguous hash of a list of strings. */
public final class FieldDigest {
  private FieldDigest() {}

  /**
   * Returns the hexadecimal SHA-256 over each field's UTF-8 length, a colon and its UTF-8 bytes.
   */
  public static String of(List<String> fields) {
    MessageDigest digest = DigestUtils.getSha256Digest();
    for (String field : fields) {
      byte[] bytes = field.getBytes(UTF_8);
      digest.update((bytes.length + ":").getBytes(UTF_8));
      digest.update(bytes);
    }
    return HexFormat.of().formatHex(digest.digest());
  }
}
