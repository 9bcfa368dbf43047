package io.twinbase.config;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.FieldBinder.Use;
import io.twinbase.core.mapping.Binding;
import io.twinbase.core.mapping.Form;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Binds one embed. One that goes {@code through} a link table becomes two nodes: the links, and
 * flattened into each the row that it points at.
 *
 * @param parentKeyed whether the key of the parent's row follows from its path
 * @param readOnly whether it lies under a row that is pointed at
 */
record EmbedBinder(NodeBinder parent, EmbedSpec spec, boolean parentKeyed, boolean readOnly) {
  private static final String VALUE = "value";

  Node bind() {
    Names.path(spec.name());
    EmbedSpec through = spec.through();
    if (through != null) {
      return linked(through);
    }
    Table found = parent.context.table(spec.table());
    List<String> given = Names.columns(found, spec.shape().rows().key());
    Joins.Found joined =
        Joins.find(
            spec,
            parent.table,
            found.key().isEmpty() && !given.isEmpty() ? found.keyedBy(given) : found,
            join -> true);
    Word value = spec.value();
    Shape shape =
        value == null
            ? spec.shape()
            : spec.shape().withFields(List.of(FieldSpec.plain(spec.name(), value)), false);
    // One plain value is a flattened field under the embed's name.
    boolean flat = spec.flatten() || value != null;
    Word name = spec.name().saying(flat ? EmbedSpec.flat(spec.name().text()) : spec.name().text());
    if (joined.kind() == Node.Kind.POINTED_AT) {
      requireNoOrder();
      return pointedAt(
          parent,
          name,
          parent.context.keyed(spec.table(), found, joined.join().columns()),
          joined,
          shape,
          flat,
          List.of());
    }
    List<String> placed = placed(found, joined, shape);
    boolean single =
        found.isUnique(placed)
            || (!given.isEmpty() && placed.containsAll(given))
            || (spec.flatten()
                && (placed.size() > joined.join().columns().size()
                    || shape.rows().where() != null));
    if (single) {
      requireNoOrder();
      Table table = parent.context.keyed(spec.table(), found, given.isEmpty() ? placed : given);
      return rows(
          name,
          table,
          new Joins.Found(Node.Kind.CHILD, joined.join()),
          shape,
          flat ? Form.Style.FLAT : Form.Style.OBJECT,
          flat ? List.of() : given.isEmpty() ? table.key() : given);
    } else if (spec.flatten()) {
      throw spec.name()
          .problem(
              "Many rows of "
                  + found.name()
                  + " can point at one of "
                  + parent.table.name()
                  + ", so they cannot be flattened.",
              "Pick one with 'match', or if there is never more than one, add 'key: ["
                  + String.join(", ", placed)
                  + "]'.");
    } else if (value != null) {
      List<String> column = List.of(Names.column(found, value).name());
      Table table =
          parent.context.keyed(spec.table(), found, given.isEmpty() ? both(placed, column) : given);
      return rows(
          spec.name(),
          table,
          joined,
          shape.withFields(List.of(FieldSpec.plain(value.saying(VALUE), value)), false),
          Form.Style.VALUE,
          column);
    }
    Table table =
        parent.context.keyed(spec.table(), found, given.isEmpty() ? given : both(placed, given));
    return rows(
        name, table, joined, shape, Form.Style.OBJECT, given.isEmpty() ? table.key() : given);
  }

  private void requireNoOrder() {
    Word order = spec.order();
    if (order != null) {
      throw order.problem(
          "'" + spec.name().text() + "' is one row, so it has no order.", "Remove 'order'.");
    }
  }

  /** The columns whose values an embedded row has from its place. */
  private static List<String> placed(Table table, Joins.Found joined, Shape shape) {
    return both(
        joined.join().columns(),
        Names.columns(table, shape.rows().match().stream().map(Map.Entry::getKey).toList()));
  }

  private static List<String> both(List<String> some, List<String> more) {
    return Stream.concat(some.stream(), more.stream()).distinct().toList();
  }

  private Node rows(
      Word name,
      Table table,
      Joins.Found joined,
      Shape shape,
      Form.Style style,
      List<String> identifying) {
    NodeBinder binder =
        new NodeBinder(parent.context, name, table, shape, parent.conflicts, readOnly);
    List<String> placed = placed(table, joined, shape);
    List<String> key = identifying.stream().filter(column -> !placed.contains(column)).toList();
    Form form =
        new Form(
            style,
            identity(table, joined, placed, key, style, style == Form.Style.VALUE),
            order(table, key, shape),
            Form.Link.NONE,
            spec.elementId());
    return binder.node(
        joined,
        form,
        binder.key(key, false),
        fields(binder, joined, shape, form, key),
        binder.embeds(form.identity() == Form.Identity.TABLE_KEY, readOnly),
        orderColumns(form));
  }

  private Form.Identity identity(
      Table table,
      Joins.Found joined,
      List<String> placed,
      List<String> key,
      Form.Style style,
      boolean mayRepeat) {
    if (style != Form.Style.FLAT
        && both(placed, key).containsAll(table.key())
        && table.key().containsAll(key)
        && (parentKeyed || Collections.disjoint(joined.join().columns(), table.key()))) {
      return Form.Identity.TABLE_KEY;
    }
    return mayRepeat && !table.isUnique(both(placed, key))
        ? Form.Identity.COUNTED
        : Form.Identity.OWN;
  }

  private Form.@Nullable Order order(Table table, List<String> key, Shape shape) {
    Word order = spec.order();
    if (order == null) {
      return null;
    }
    Column column = Names.column(table, order);
    boolean numbered =
        column.type() instanceof ColumnType.Whole
            && !column.generated()
            && !column.automatic()
            && !key.contains(column.name());
    Shape.Allowed allowed = shape.rows().allowed();
    return new Form.Order(
        column,
        numbered,
        numbered && (allowed == null || allowed.operations().contains(Operation.UPDATE)));
  }

  private static List<String> orderColumns(Form form) {
    return Stream.ofNullable(form.order()).map(order -> order.column().name()).toList();
  }

  private static List<Binding> fields(
      NodeBinder binder, Joins.Found joined, Shape shape, Form form, List<String> key) {
    for (FieldSpec field : shape.fields()) {
      String column = Names.column(binder.table, field.column()).name();
      if (joined.join().columns().contains(column) && field.role() != Binding.Role.DERIVED) {
        throw field
            .column()
            .problem(
                "Column "
                    + column
                    + " points at the parent, so an embedded row does not repeat it.",
                "Remove the field, or make it 'read_only'.");
      }
    }
    Form.Order order = form.order();
    boolean flat = form.style() == Form.Style.FLAT;
    return binder.fields(
        column -> {
          if (key.contains(column)) {
            return Use.IDENTITY;
          } else if (joined.join().columns().contains(column)
              || binder.selection.match().has(column)
              || (order != null && order.numbered() && order.column().name().equals(column))) {
            return Use.UNSHOWN;
          }
          return !binder.table.key().contains(column)
              ? binder.use(column, Use.UNSHOWN)
              : flat ? Use.FIXED_UNSHOWN : Use.FIXED;
        });
  }

  private Node pointedAt(
      NodeBinder from,
      Word name,
      Table table,
      Joins.Found joined,
      Shape shape,
      boolean flat,
      List<String> more) {
    Shape.Allowed allowed = shape.rows().allowed();
    boolean derived = readOnly || allowed == null || allowed.operations().isEmpty();
    if (allowed != null
        && !allowed.operations().isEmpty()
        && (readOnly || allowed.operations().contains(Operation.DELETE))) {
      throw allowed
          .at()
          .problem(
              readOnly
                  ? "What lies under a row that is pointed at cannot be written."
                  : "Other rows may point at the same row of "
                      + table.name()
                      + ", so no document may delete it.",
              readOnly ? "Remove 'allow'." : "Allow only 'update', 'insert' or both.");
    } else if (derived && !from.context.showsDerived() && spec.through() == null) {
      throw spec.name()
          .problem(
              "'"
                  + spec.name().text()
                  + "' is a row pointed at, which is read-only, and this mapping only writes"
                  + " tables.",
              "Remove the embed.");
    }
    NodeBinder binder = new NodeBinder(from.context, name, table, shape, from.conflicts, derived);
    List<Binding> fields =
        binder.fields(
            column ->
                joined.join().columns().contains(column) || table.key().contains(column)
                    ? (flat ? Use.FIXED_UNSHOWN : Use.FIXED)
                    : binder.use(column, Use.UNSHOWN));
    return binder.node(
        joined,
        new Form(
            flat ? Form.Style.FLAT : Form.Style.OBJECT,
            Form.Identity.OWN,
            null,
            Form.Link.NONE,
            spec.elementId()),
        List.of(),
        fields,
        binder.embeds(false, true),
        more);
  }

  private Node linked(EmbedSpec through) {
    if (spec.flatten()) {
      throw spec.name()
          .problem(
              "A link table gives many rows, so they cannot be flattened.", "Remove 'flatten'.");
    }
    Table links = parent.context.table(through.table());
    Joins.Found toParent =
        Joins.find(through, parent.table, links, found -> found.kind() != Node.Kind.POINTED_AT);
    Table far = parent.context.table(spec.table());
    Joins.Found toFar = Joins.findPointedAt(spec, links, far, toParent.join().columns());
    far = parent.context.keyed(spec.table(), far, toFar.join().columns());
    List<String> pointers = toFar.join().parentColumns();
    List<String> placed = placed(links, toParent, through.shape());
    List<String> given = Names.columns(links, through.shape().rows().key());
    Table table =
        parent.context.keyed(
            through.table(), links, given.isEmpty() ? both(placed, pointers) : given);

    Word value = spec.value();
    Column shown = value == null ? null : Names.column(far, value);
    Column lookedUp =
        shown == null || toFar.join().columns().equals(List.of(shown.name())) ? null : shown;
    Shape linkShape = linkShape(through.shape(), far, toFar.join());
    Word order = spec.order();
    Column farOrder =
        order == null || Names.find(table, order.text()).isPresent()
            ? null
            : Names.column(far, order);
    Form.Style style = value == null ? Form.Style.OBJECT : Form.Style.VALUE;
    Form form =
        new Form(
            style,
            lookedUp == null
                ? identity(table, toParent, placed, pointers, style, true)
                : Form.Identity.COUNTED,
            farOrder == null
                ? order(table, pointers, linkShape)
                : new Form.Order(Form.borrowed(farOrder), false, false),
            lookedUp == null ? Form.Link.BY_KEY : Form.Link.BY_VALUE,
            spec.elementId());

    NodeBinder binder =
        new NodeBinder(
            parent.context,
            spec.name(),
            table,
            linkShape,
            requireNonNullElse(spec.shape().merging().conflicts(), parent.conflicts),
            readOnly);
    Node target =
        pointedAt(
            binder,
            spec.name().saying(EmbedSpec.flat(spec.table().text())),
            far,
            toFar,
            farShape(far, toFar.join()),
            true,
            Stream.of(lookedUp, farOrder).flatMap(Stream::ofNullable).map(Column::name).toList());
    List<Binding> key =
        lookedUp == null
            ? binder.key(pointers, false)
            : List.of(new Binding(Form.borrowed(lookedUp), List.of(VALUE), Binding.Role.WRITABLE));
    return binder.node(
        new Joins.Found(Node.Kind.CHILDREN, toParent.join()),
        form,
        key,
        fields(binder, toParent, linkShape, form, pointers),
        List.of(target),
        orderColumns(form));
  }

  /**
   * The link's own fields, and its pointers under the names of the key that they point at. Adding
   * and removing are up to {@code allow}.
   */
  private Shape linkShape(Shape own, Table far, Node.Join join) {
    List<FieldSpec> fields = new ArrayList<>();
    for (int i = 0; i < join.columns().size(); i++) {
      String key = join.columns().get(i);
      Word pointer = spec.name().saying(join.parentColumns().get(i));
      fields.add(
          spec.shape().fields().stream()
              .filter(field -> Names.column(far, field.column()).name().equals(key))
              .findFirst()
              .orElse(
                  FieldSpec.plain(
                      pointer.saying(
                          spec.value() == null
                              ? parent.context.naming().fieldOf(far.column(key))
                              : VALUE),
                      pointer))
              .of(pointer));
    }
    fields.addAll(own.fields());
    Shape.Allowed allowed = spec.shape().rows().allowed();
    return own.withFields(fields, false)
        .with(
            own.rows()
                .allowing(
                    allowed == null || allowed.operations().isEmpty()
                        ? allowed
                        : new Shape.Allowed(
                            allowed.at(),
                            Stream.concat(
                                    allowed.operations().stream(), Stream.of(Operation.UPDATE))
                                .collect(Collectors.toSet()))));
  }

  private Shape farShape(Table far, Node.Join join) {
    Shape shape = spec.shape();
    Shape.Allowed allowed = shape.rows().allowed();
    boolean updates = allowed != null && allowed.operations().contains(Operation.UPDATE);
    boolean shows = spec.value() == null && (updates || parent.context.showsDerived());
    return shape
        .withFields(
            shape.fields().stream()
                .filter(
                    field ->
                        shows && !join.columns().contains(Names.column(far, field.column()).name()))
                .toList(),
            shows && shape.others())
        .with(
            shape
                .rows()
                .allowing(
                    allowed != null && updates
                        ? new Shape.Allowed(allowed.at(), Set.of(Operation.UPDATE))
                        : null));
  }
}
