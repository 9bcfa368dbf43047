package io.twinbase.gtm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the trigger definitions for one view. Each trigger contains all of its code, so that the
 * application's updates never depend on finding a Twinbase routine.
 *
 * @param imaged the columns that a journal needs, or null if there is no journal
 */
record GtmViewTriggerBuilder(String sync, GtmTableView view, @Nullable List<GtmViewColumn> imaged) {
  static final int TAG_LENGTH = 8;

  static String digest(String text, int length) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8))
        .toString()
        .replace("-", "")
        .substring(32 - length);
  }

  /** Returns the prefix of a sync's trigger names. A trigger name has at most 28 characters. */
  static String prefix(String sync) {
    return "tw" + digest(sync, 10);
  }

  /** Returns the tag that identifies the log entries with this view's keys. */
  String tag() {
    return digest(view.name() + view.root().code(), TAG_LENGTH);
  }

  /**
   * Returns the tag that identifies row images with the nodes and expressions that are needed now.
   */
  String imageTag() {
    return imaged == null
        ? ""
        : digest(
            view.nodes().stream().map(GlobalNodePattern::code).toList() + expressions().toString(),
            TAG_LENGTH);
  }

  private List<String> expressions() {
    return Stream.ofNullable(imaged)
        .flatMap(List::stream)
        .flatMap(column -> column.computed().stream())
        .map(GtmViewColumn.Computed::code)
        .toList();
  }

  /**
   * Returns the trigger definitions by name, in the form that {@code $ZTRIGGER} takes. A name
   * includes a digest of the definition, so a changed trigger gets a new name.
   */
  Map<String, String> triggers() {
    Map<GlobalNodePattern, Boolean> own = new LinkedHashMap<>();
    view.nodes().forEach(node -> addWithAncestors(node, own));
    List<String> definitions = new ArrayList<>();
    own.forEach(
        (target, holds) -> definitions.add(definition(target, holds, hits(target), imageTag())));
    // Group by history, because the journal ignores changes to nodes that only columns without
    // history read.
    Map<Boolean, Map<GlobalNodePattern, Boolean>> read = new TreeMap<>();
    for (GtmViewColumn column : view.columns()) {
      for (GlobalNodePattern top :
          column.computed().map(GtmViewColumn.Computed::reads).orElse(List.of())) {
        Map<GlobalNodePattern, Boolean> targets =
            read.computeIfAbsent(
                imaged != null && imaged.contains(column), unused -> new LinkedHashMap<>());
        // A trigger matches only one depth, so each depth needs its own trigger.
        IntStream.rangeClosed(0, GlobalNodePattern.MOST_SUBSCRIPTS - top.depth())
            .forEach(
                more ->
                    addWithAncestors(
                        top.under(Collections.nCopies(more, GlobalNodePattern.ANY)), targets));
      }
    }
    read.forEach(
        (history, targets) ->
            targets.forEach(
                (target, holds) ->
                    definitions.add(definition(target, holds, "\"\"", history ? imageTag() : ""))));
    Map<String, String> named = new LinkedHashMap<>();
    for (String definition : definitions) {
      String name = prefix(sync) + digest(view.definition() + definition, 16);
      named.put(name, definition.replaceFirst(" -xecute=<<\n", " -name=" + name + "$0"));
    }
    return named;
  }

  /**
   * Adds a node and its ancestors, because a KILL fires only the triggers of the killed node and
   * not those of its descendants.
   */
  private static void addWithAncestors(
      GlobalNodePattern node, Map<GlobalNodePattern, Boolean> holdsValue) {
    IntStream.range(0, node.depth())
        .forEach(depth -> holdsValue.putIfAbsent(node.upTo(depth), false));
    holdsValue.put(node, true);
  }

  /** Returns M code that lists which of the view's nodes an update of the target changes. */
  private String hits(GlobalNodePattern target) {
    return "$select($ztriggerop=\"K\":"
        + numbers(target::covers)
        + ",1:"
        + numbers(target::equals)
        + ")";
  }

  private String numbers(Predicate<GlobalNodePattern> picked) {
    return IntStream.range(0, view.nodes().size())
        .filter(node -> picked.test(view.nodes().get(node)))
        .mapToObj(node -> (node + 1) + ",")
        .collect(joining("", "\",", "\""));
  }

  private String definition(
      GlobalNodePattern target, boolean holdsValue, String hits, String image) {
    List<Integer> bound =
        view.keyNames().stream()
            .map(target.variables()::indexOf)
            .takeWhile(place -> place >= 0)
            .toList();
    String updated = target.format(index -> "s" + index);
    List<String> expressions = image.isEmpty() ? List.of() : expressions();
    List<String> lines = new ArrayList<>();
    lines.add(
        "+"
            + target.asPattern(index -> "s" + index + "=*")
            + " -commands="
            + (holdsValue ? "SET,KILL,ZKILL" : "KILL")
            + " -xecute=<<");
    lines.add(
        " set sync="
            + quoted(sync)
            + ",view="
            + quoted(tag())
            + ",image="
            + quoted(image)
            + ",target="
            + quoted(updated)
            + ",hit="
            + hits);
    lines.add(
        " set bound="
            + bound.size()
            + ",keys="
            + view.keyNames().size()
            + ",nodes="
            + view.nodes().size()
            + ",computed="
            + expressions.size());
    IntStream.range(0, bound.size())
        .forEach(key -> lines.add(" set k(" + (key + 1) + ")=s" + bound.get(key)));
    for (int key = bound.size(); key < view.keyNames().size(); key++) {
      GlobalNodePattern level = view.levels().get(key);
      lines.add(
          " set i="
              + (key + 1)
              + ",level(i)="
              + quoted(level.code())
              + ",parent(i)="
              + quoted(level.upTo(level.depth() - 1).code())
              + ",depth(i)="
              + level.depth());
    }
    IntStream.range(0, expressions.size())
        .forEach(i -> lines.add(" set expression(" + (i + 1) + ")=" + quoted(expressions.get(i))));
    if (hits.equals("\"\"") && bound.size() == view.keyNames().size()) {
      // Skip a SET of one of the view's own nodes, because those nodes have their own triggers.
      view.nodes().stream()
          .filter(node -> node.global().equals(target.global()) && node.depth() == target.depth())
          .forEach(
              node ->
                  lines.add(
                      " quit:$ztriggerop=\"S\"&($name("
                          + updated
                          + ")=$name("
                          + node.code()
                          + "))"));
    }
    lines.addAll(List.of(" do changed", " quit", "look ;"));
    for (int node = 0; node < view.nodes().size(); node++) {
      lines.add(
          " set:$data(%1$s)#2 v(%2$d)=%1$s".formatted(view.nodes().get(node).code(), node + 1));
    }
    return String.join("\n", lines) + "\n quit\n" + MumpsRoutineSources.TRIGGER;
  }

  private static String quoted(String raw) {
    return '"' + raw.replace("\"", "\"\"") + '"';
  }
}
