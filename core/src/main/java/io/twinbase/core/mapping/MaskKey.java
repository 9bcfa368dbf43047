package io.twinbase.core.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The secret key of {@code mask: hash}. Any thread may use it. */
public final class MaskKey {
  private static final String ALGORITHM = "HmacSHA256";
  private static final int DIGEST_BYTES = 16;

  private final Mac mac;

  public MaskKey(String secret) {
    try {
      mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM has " + ALGORITHM, e);
    }
  }

  /** The first half of a text's HMAC, in hexadecimal. */
  synchronized String digest(String text) {
    return HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8)), 0, DIGEST_BYTES);
  }

  /** A fingerprint, by which the ledger notices that the key has changed. */
  @Override
  public String toString() {
    return digest("The fingerprint of this key");
  }
}
