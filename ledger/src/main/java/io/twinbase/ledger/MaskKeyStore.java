package io.twinbase.ledger;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;

/** The random key that a ledger generates and keeps for hashed fields. */
public final class MaskKeyStore {
  private static final String MASK_KEY = "mask_key";
  private static final int KEY_BYTES = 32;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final LedgerConnection db;

  MaskKeyStore(LedgerConnection db) {
    this.db = db;
  }

  /**
   * The key of hashed fields, which is generated when first needed. The ledger commits before any
   * store is written, so no hash outlives its key. A reader of a ledger that has no key yet gets a
   * temporary one.
   */
  public String maskKey() {
    return stored().orElseGet(this::generate);
  }

  private Optional<String> stored() {
    return db.awaitsUpgrade()
        ? Optional.empty()
        : db.one("SELECT secret FROM secrets WHERE name = ?", row -> row.getString(1), MASK_KEY);
  }

  /** The partitions of a split ledger share the table, and the first one's key counts. */
  private String generate() {
    byte[] bytes = new byte[KEY_BYTES];
    RANDOM.nextBytes(bytes);
    String fresh = HexFormat.of().formatHex(bytes);
    if (!db.isWriter()) {
      return fresh;
    }
    db.update("INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO NOTHING", MASK_KEY, fresh);
    return stored().orElseThrow();
  }
}
