package dev.countersign.action;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Iterator;
import java.util.Locale;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.MemoryCacheImageInputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/**
 * An image in a format and size that every model provider accepts.
 *
 * @param data the encoded image, in base64
 */
public record ImageAttachment(String mediaType, String data) {
  /** The limit for one request. */
  public static final int MAX_COUNT = 20;

  private static final int MAX_SOURCE_BYTES = 20_000_000;
  private static final long MAX_SOURCE_PIXELS = 50_000_000;

  /** 5 MB in base64, which is the lowest limit of the providers. */
  private static final int MAX_ENCODED_BYTES = 3_750_000;

  /** Providers scale larger images down, or reject a request that has many of them. */
  private static final int MAX_EDGE_PIXELS = 2000;

  /** An image that cannot be sent. The message is a clause that names the cause. */
  public static final class InvalidImageException extends IOException {
    private static final long serialVersionUID = 1L;

    InvalidImageException(String message) {
      super(message);
    }
  }

  /**
   * Converts an image file. It is encoded again, which removes its metadata. A WebP file is
   * unchanged, because the JDK has no decoder for it.
   */
  public static ImageAttachment fromBytes(byte[] bytes) throws InvalidImageException {
    boolean isWebp =
        new String(bytes, 0, Math.min(15, bytes.length), StandardCharsets.ISO_8859_1)
            .matches("(?s)RIFF....WEBPVP8");
    requireAtMost(bytes.length, isWebp ? MAX_ENCODED_BYTES : MAX_SOURCE_BYTES, "bytes");
    if (isWebp) {
      return new ImageAttachment("image/webp", Base64.getEncoder().encodeToString(bytes));
    }
    var input = new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes));
    Iterator<ImageReader> readers = ImageIO.getImageReaders(input);
    if (!readers.hasNext()) {
      throw new InvalidImageException("it is not a PNG, JPEG, GIF, BMP, TIFF or WebP image");
    }
    ImageReader reader = readers.next();
    try {
      reader.setInput(input, true, true);
      requireAtMost((long) reader.getWidth(0) * reader.getHeight(0), MAX_SOURCE_PIXELS, "pixels");
      return encodeImage(reader.read(0), reader.getFormatName().equalsIgnoreCase("jpeg"));
    } catch (InvalidImageException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw new InvalidImageException("it cannot be decoded: " + e.getMessage());
    } finally {
      reader.dispose();
    }
  }

  /** Like {@link #fromBytes}, and refuses an oversized file without reading it. */
  public static ImageAttachment fromFile(Path file) throws IOException {
    requireAtMost(Files.size(file), MAX_SOURCE_BYTES, "bytes");
    return fromBytes(Files.readAllBytes(file));
  }

  /** Converts a bitmap, such as a screenshot on the clipboard. */
  public static ImageAttachment fromPixels(int width, int height, int[] argbPixels)
      throws IOException {
    requireAtMost(argbPixels.length, MAX_SOURCE_PIXELS, "pixels");
    var image = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
    image.setRGB(0, 0, width, height, argbPixels, 0, width);
    return encodeImage(image, false);
  }

  public String formatDataUrl() {
    return "data:" + mediaType + ";base64," + data;
  }

  public byte[] decodeData() {
    return Base64.getDecoder().decode(data);
  }

  @Override
  public String toString() {
    return mediaType + ", " + data.length() / 4 * 3 + " bytes";
  }

  private static ImageAttachment encodeImage(BufferedImage source, boolean isLossy)
      throws IOException {
    double scale =
        Math.min(1, (double) MAX_EDGE_PIXELS / Math.max(source.getWidth(), source.getHeight()));
    var image =
        new BufferedImage(
            Math.max(1, (int) Math.round(source.getWidth() * scale)),
            Math.max(1, (int) Math.round(source.getHeight() * scale)),
            isLossy || !source.getColorModel().hasAlpha()
                ? BufferedImage.TYPE_INT_RGB
                : BufferedImage.TYPE_INT_ARGB);
    Graphics2D graphics = image.createGraphics();
    graphics.setRenderingHint(
        RenderingHints.KEY_INTERPOLATION, RenderingHints.VALUE_INTERPOLATION_BILINEAR);
    graphics.drawImage(
        source, 0, 0, image.getWidth(), image.getHeight(), isLossy ? Color.WHITE : null, null);
    graphics.dispose();
    String format = isLossy ? "jpeg" : "png";
    var bytes = new ByteArrayOutputStream();
    try (var output = new MemoryCacheImageOutputStream(bytes)) {
      ImageIO.write(image, format, output);
    }
    if (!isLossy && bytes.size() > MAX_ENCODED_BYTES) {
      return encodeImage(image, true);
    }
    requireAtMost(bytes.size(), MAX_ENCODED_BYTES, "bytes");
    return new ImageAttachment(
        "image/" + format, Base64.getEncoder().encodeToString(bytes.toByteArray()));
  }

  private static void requireAtMost(long actual, long maximum, String unit)
      throws InvalidImageException {
    if (actual > maximum) {
      throw new InvalidImageException(
          String.format(Locale.ROOT, "it has %,d %s, and the limit is %,d", actual, unit, maximum));
    }
  }
}
