package io.twinbase.spi;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lists the keys of a table or collection, a page at a time. It holds nothing open between pages.
 */
public interface KeyScan {
  /**
   * Returns up to {@code limit} more keys, or an empty list at the end. The scan ends even if
   * records keep being inserted.
   */
  List<Key> next(int limit);

  /** A scan of a store that can list the keys after a given one. */
  static KeyScan paged(@Nullable Key start, Pager pager) {
    return new KeyScan() {
      private @Nullable Key after = start;
      private boolean ended;

      @Override
      public List<Key> next(int limit) {
        List<Key> page = ended ? List.of() : pager.keysAfter(after, limit);
        ended = page.size() < limit;
        if (!page.isEmpty()) {
          after = page.get(page.size() - 1);
        }
        return page;
      }
    };
  }

  /** Lists one page, which is full unless it is the last. */
  interface Pager {
    List<Key> keysAfter(@Nullable Key after, int limit);

    /**
     * Adapts a pager that may return a short page at any time, and returns an empty page only at
     * the end.
     */
    static Pager filling(Pager some) {
      return (after, limit) -> {
        List<Key> page = new ArrayList<>();
        for (List<Key> more = some.keysAfter(after, limit);
            page.addAll(more) && page.size() < limit; ) {
          more = some.keysAfter(page.get(page.size() - 1), limit - page.size());
        }
        return page;
      };
    }
  }
}
