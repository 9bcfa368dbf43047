package io.twinbase.spi;

import io.twinbase.core.value.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys of a table or collection, a page at a time. It holds nothing open between pages. */
public interface KeyScan {
  /** Up to {@code limit} more keys; none at the end. */
  List<Key> next(int limit);

  /** A scan of a store that can list the keys after a given one. */
  static KeyScan paged(@Nullable Key start, Pager pager) {
    return new KeyScan() {
      private @Nullable Key after = start;

      @Override
      public List<Key> next(int limit) {
        List<Key> page = pager.keysAfter(after, limit);
        if (!page.isEmpty()) {
          after = page.get(page.size() - 1);
        }
        return page;
      }
    };
  }

  /** Lists one page. */
  interface Pager {
    List<Key> keysAfter(@Nullable Key after, int limit);
  }
}
