package io.twinbase.spi;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys of a table or collection, a page at a time. It holds nothing open between pages. */
public interface KeyScan {
  /** Up to {@code limit} more keys; none at the end. It has one even while records keep coming. */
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

    /** For one that may give fewer at any time, and none only at the end. */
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
