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
 * The triggers of one view. Each holds all of its code, so that no application's update depends on
 * finding a routine of ours.
 *
 * @param imaged the columns that a journal needs; null if there is no journal
 */
record ViewTriggerBuilder(String sync, GtmTableView view, @Nullable List<GtmViewColumn> imaged) {
  static final int TAG_LENGTH = 8;

  static String digest(String text, int length) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8))
        .toString()
        .replace("-", "")
        .substring(32 - length);
  }

  /** The start of the names of a sync's triggers. A name has at most 28 characters. */
  static String prefix(String sync) {
    return "tw" + digest(sync, 10);
  }

  /** Tells the entries whose keys are this view's. */
  String tag() {
    return digest(view.name() + view.root().code(), TAG_LENGTH);
  }

  /** Tells the images that have what is wanted now. */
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

  /** As {@code $ZTRIGGER} takes them, by name. A name tells all that its trigger does. */
  Map<String, String> triggers() {
    Map<GlobalNodePattern, Boolean> own = new LinkedHashMap<>();
    view.nodes().forEach(node -> addWithAncestors(node, own));
    List<String> definitions = new ArrayList<>();
    own.forEach(
        (target, holds) -> definitions.add(definition(target, holds, hits(target), imageTag())));
    // A change to what only a column without history reads is none of the journal's.
    Map<Boolean, Map<GlobalNodePattern, Boolean>> read = new TreeMap<>();
    for (GtmViewColumn column : view.columns()) {
      for (GlobalNodePattern top :
          column.computed().map(GtmViewColumn.Computed::reads).orElse(List.of())) {
        Map<GlobalNodePattern, Boolean> targets =
            read.computeIfAbsent(
                imaged != null && imaged.contains(column), unused -> new LinkedHashMap<>());
        // A trigger is for one depth alone.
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

  /** A KILL fires only the triggers of its own node, and none of those under it. */
  private static void addWithAncestors(
      GlobalNodePattern node, Map<GlobalNodePattern, Boolean> holdsValue) {
    IntStream.range(0, node.depth())
        .forEach(depth -> holdsValue.putIfAbsent(node.upTo(depth), false));
    holdsValue.put(node, true);
  }

  /** Code for the list of the view's nodes that an update to a target changes. */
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
    String updated = target.spelled(index -> "s" + index);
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
      // Those have triggers of their own.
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
