package io.twinbase.mongodb;

import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ExpiryRule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;

/**
 * Detects the ways in which MongoDB removes documents by itself. A change stream reports each such
 * removal as an ordinary delete. @see <a
 * href="https://www.mongodb.com/docs/manual/core/index-ttl/">TTL indexes</a>
 */
final class MongoExpiryRuleReader {
  private static final String TTL = "expireAfterSeconds";

  private MongoExpiryRuleReader() {}

  /**
   * Returns a collection's expiry rules. {@code options} are the collection's options from {@code
   * listCollections}.
   */
  static List<ExpiryRule> of(BsonDocument options, List<BsonDocument> indexes) {
    List<ExpiryRule> rules = new ArrayList<>();
    for (BsonDocument index : indexes) {
      BsonDocument key = index.getDocument("key");
      // The server ignores the option on a compound index.
      if (index.isNumber(TTL) && key.size() == 1 && !key.containsKey(DocumentStore.ID)) {
        rules.add(
            ExpiryRule.byDate(
                "the TTL index " + index.getString("name").getValue(),
                key.getFirstKey(),
                lifetime(index)));
      }
    }
    if (options.isNumber(TTL)) {
      rules.add(ExpiryRule.of("the clustered collection's " + TTL, ExpiryRule.Evidence.NONE));
    }
    if (options.getBoolean("capped", BsonBoolean.FALSE).getValue()) {
      rules.add(ExpiryRule.of("the capped collection's size limit", ExpiryRule.Evidence.NONE));
    }
    return rules;
  }

  private static Duration lifetime(BsonDocument index) {
    return Duration.ofSeconds(Math.min(index.getNumber(TTL).longValue(), Integer.MAX_VALUE));
  }
}
