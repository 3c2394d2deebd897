package dev.countersign.action;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.countersign.testing.TestImages;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;

class ImageAttachmentTest {
  @Test
  void scalesLargeImageToTheEdgeLimit() throws Exception {
    ImageAttachment image = ImageAttachment.fromBytes(TestImages.createFile("jpeg", 4000, 100));
    BufferedImage decoded = ImageIO.read(new ByteArrayInputStream(image.decodeData()));
    assertThat(image.mediaType()).isEqualTo("image/jpeg");
    assertThat(List.of(decoded.getWidth(), decoded.getHeight())).containsExactly(2000, 50);
  }

  @Test
  void sendsOnlyThePixelsOfAFile() throws Exception {
    var file = new ByteArrayOutputStream();
    file.write(TestImages.createFile("gif", 4, 4));
    file.write("password=hunter2".getBytes(UTF_8));
    ImageAttachment image = ImageAttachment.fromBytes(file.toByteArray());
    assertThat(image.mediaType()).isEqualTo("image/png");
    assertThat(new String(image.decodeData(), UTF_8)).doesNotContain("hunter2");
  }

  @Test
  void namesTheCauseOfARefusal() {
    byte[] png = TestImages.createFile("png", 4, 4);
    assertThatThrownBy(() -> ImageAttachment.fromBytes("text".getBytes(UTF_8)))
        .hasMessageContaining("not a PNG");
    assertThatThrownBy(() -> ImageAttachment.fromBytes(Arrays.copyOf(png, 40)))
        .hasMessageContaining("cannot be decoded");
    assertThatThrownBy(() -> ImageAttachment.fromBytes(new byte[20_000_001]))
        .hasMessageContaining("20,000,001 bytes");
    ByteBuffer.wrap(png).putInt(16, 30_000).putInt(20, 30_000);
    assertThatThrownBy(() -> ImageAttachment.fromBytes(png))
        .hasMessageContaining("900,000,000 pixels");
  }
}
