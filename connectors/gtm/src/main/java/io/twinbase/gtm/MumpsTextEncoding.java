package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Optional;

/**
 * How the application spells text. To M a string is bytes, and all through this package such a
 * <em>raw</em> string is a Java string with a character for each byte.
 */
record MumpsTextEncoding(Charset charset) {
  /** Throws {@link ValueMismatchException} for a character that the set lacks. */
  String raw(String text) {
    try {
      return ISO_8859_1.decode(charset.newEncoder().encode(CharBuffer.wrap(text))).toString();
    } catch (CharacterCodingException e) {
      throw new ValueMismatchException(
          Values.brief(new Value.Text(text)) + " has a character that " + charset + " lacks");
    }
  }

  /** Empty for bytes that are no text in this set. */
  Optional<String> text(String raw) {
    try {
      return Optional.of(
          charset.newDecoder().decode(ByteBuffer.wrap(raw.getBytes(ISO_8859_1))).toString());
    } catch (CharacterCodingException e) {
      return Optional.empty();
    }
  }

  /** For people: as text, or else with an escape for each byte beyond ASCII. */
  String shown(String raw) {
    return text(raw)
        .orElseGet(
            () ->
                raw.chars()
                    .mapToObj(c -> c < 0x80 ? Character.toString(c) : "\\x%02X".formatted(c))
                    .collect(joining()));
  }
}
