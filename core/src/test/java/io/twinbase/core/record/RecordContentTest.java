package io.twinbase.core.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** A content behaves like a sorted map of rows, whether or not it has needed a map so far. */
final class RecordContentTest {
  private static final RowPath LINE = RowPath.ROOT.child("lines", Key.of(1));
  private static final List<RowPath> PATHS =
      List.of(RowPath.ROOT, RowPath.ROOT, LINE, LINE.child("parts", Key.of(1)));

  private record Version(RecordContent content, SortedMap<RowPath, Row> model) {}

  @Test
  void editsLeaveEarlierContentsAloneAndEqualRowsMakeEqualContents() {
    Random random = new Random(1);
    List<Version> versions =
        new ArrayList<>(List.of(new Version(RecordContent.ABSENT, new TreeMap<>())));
    for (int step = 0; step < 300; step++) {
      versions.add(edited(versions.get(random.nextInt(versions.size())), random));
    }

    for (Version one : versions) {
      assertThat(one.content().rows()).isEqualTo(one.model());
      assertThat(one.content().size()).isEqualTo(one.model().size());
      for (Version other : versions) {
        boolean equal = one.model().equals(other.model());
        assertThat(
                List.of(
                    one.content().equals(other.content()), one.content().sameAs(other.content())))
            .containsOnly(equal);
      }
    }
  }

  private static Version edited(Version version, Random random) {
    RecordContent.Editor editor = version.content().edit();
    SortedMap<RowPath, Row> model = new TreeMap<>(version.model());
    RowPath path = PATHS.get(random.nextInt(PATHS.size()));
    if (random.nextInt(3) == 0) {
      editor.remove(path);
      model.keySet().removeIf(path::contains);
    } else if (path.isRoot() || model.containsKey(path.parent())) {
      Row row = new Row(Map.of("a", new Value.Int(random.nextInt(2))));
      editor.put(path, row);
      model.put(path, row);
    }
    return new Version(editor.done(), model);
  }
}
