package dev.countersign.workspace.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.DeflaterOutputStream;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.util.QuotedString;
import org.eclipse.jgit.util.io.BinaryHunkOutputStream;

/** Writes byte-exact patches for {@code git apply}, including modes, links and binary files. */
public record GitPatch(OutputStream out) {
  /** One version of a file. {@code mode} is the git file mode, or 0 for an absent file. */
  public record FileContent(ByteBuffer bytes, int mode) {
    private static final FileContent NONE = new FileContent(ByteBuffer.allocate(0), 0);

    private boolean isLink() {
      return FileMode.SYMLINK.equals(mode);
    }
  }

  public void writeChange(String path, FileContent before, FileContent after) throws IOException {
    if (before.mode() != 0 && after.mode() != 0 && before.isLink() != after.isLink()) {
      writeChange(path, before, FileContent.NONE);
      writeChange(path, FileContent.NONE, after);
      return;
    }
    byte[] oldBytes = before.bytes().array();
    byte[] newBytes = after.bytes().array();
    boolean sameBytes = Arrays.equals(oldBytes, newBytes);
    if (sameBytes && before.mode() == after.mode()) {
      return;
    }
    String oldName = QuotedString.GIT_PATH.quote("a/" + path);
    String newName = QuotedString.GIT_PATH.quote("b/" + path);
    writeLine("diff --git " + oldName + " " + newName);
    if (before.mode() != after.mode()) {
      writeLine(
          before.mode() == 0
              ? "new file mode %o".formatted(after.mode())
              : after.mode() == 0
                  ? "deleted file mode %o".formatted(before.mode())
                  : "old mode %o\nnew mode %o".formatted(before.mode(), after.mode()));
    }
    writeLine("index " + computeBlobId(before, oldBytes) + ".." + computeBlobId(after, newBytes));
    if (LineDiff.isBinary(oldBytes) || LineDiff.isBinary(newBytes)) {
      writeLine("GIT binary patch\nliteral " + newBytes.length);
      var encoded = new ByteArrayOutputStream();
      try (var deflater = new DeflaterOutputStream(new BinaryHunkOutputStream(encoded))) {
        deflater.write(newBytes);
      }
      writeLine(encoded.toString(UTF_8));
    } else if (!sameBytes) {
      // The tab terminates a name that contains spaces.
      writeLine("--- " + (before.mode() == 0 ? "/dev/null" : oldName + "\t"));
      writeLine("+++ " + (after.mode() == 0 ? "/dev/null" : newName + "\t"));
      var left = new RawText(oldBytes);
      var right = new RawText(newBytes);
      try (var formatter = new DiffFormatter(out)) {
        formatter.format(
            new AnchoredDiff().diff(RawTextComparator.DEFAULT, left, right), left, right);
      }
    }
  }

  private static String computeBlobId(FileContent side, byte[] bytes) {
    try (var hasher = new ObjectInserter.Formatter()) {
      return (side.mode() == 0 ? ObjectId.zeroId() : hasher.idFor(Constants.OBJ_BLOB, bytes))
          .name();
    }
  }

  private void writeLine(String text) throws IOException {
    out.write((text + "\n").getBytes(UTF_8));
  }
}
