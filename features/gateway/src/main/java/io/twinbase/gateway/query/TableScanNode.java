package io.twinbase.gateway.query;

import static java.util.Objects.requireNonNull;

import io.twinbase.spi.GatewayDocumentQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.calcite.DataContext;
import org.apache.calcite.adapter.enumerable.EnumerableConvention;
import org.apache.calcite.adapter.enumerable.EnumerableRel;
import org.apache.calcite.adapter.enumerable.EnumerableRelImplementor;
import org.apache.calcite.adapter.enumerable.JavaRowFormat;
import org.apache.calcite.adapter.enumerable.PhysTypeImpl;
import org.apache.calcite.adapter.enumerable.RexToLixTranslator;
import org.apache.calcite.linq4j.tree.BlockBuilder;
import org.apache.calcite.linq4j.tree.Expression;
import org.apache.calcite.rel.AbstractRelNode;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgramBuilder;
import org.apache.calcite.rex.RexUtil;

/**
 * The plan node that reads one table, with the bounds on its columns that can be pushed down. The
 * filter stays above this node, so the source may return extra rows.
 */
final class TableScanNode extends AbstractRelNode implements EnumerableRel {
  private static final Map<String, GatewayDocumentQuery.Relation> RELATIONS =
      Map.of(
          "=",
          GatewayDocumentQuery.Relation.AMONG,
          "IN",
          GatewayDocumentQuery.Relation.AMONG,
          "<",
          GatewayDocumentQuery.Relation.AT_MOST,
          "<=",
          GatewayDocumentQuery.Relation.AT_MOST,
          ">",
          GatewayDocumentQuery.Relation.AT_LEAST,
          ">=",
          GatewayDocumentQuery.Relation.AT_LEAST);

  private final int number;
  private final List<RexNode> operands = new ArrayList<>();

  /** Describes a scan to the execution of its plan. Each slot receives one operand. */
  record ScanDescriptor(String table, List<BoundSlot> slots) {}

  /** A bound on one column. If {@code varies} is true, its value comes from another table's row. */
  record BoundSlot(int column, GatewayDocumentQuery.Relation relation, boolean varies) {}

  /** Creates the node, and appends its descriptor to {@code sites}. */
  TableScanNode(RelNode scan, List<RexNode> conditions, List<ScanDescriptor> sites) {
    super(scan.getCluster(), scan.getCluster().traitSetOf(EnumerableConvention.INSTANCE));
    rowType = scan.getRowType();
    List<BoundSlot> slots = new ArrayList<>();
    conditions.forEach(condition -> bind(condition, slots));
    List<String> name = requireNonNull(scan.getTable()).getQualifiedName();
    number = sites.size();
    sites.add(new ScanDescriptor(name.get(name.size() - 1), slots));
  }

  private void bind(RexNode condition, List<BoundSlot> slots) {
    RexNode inner =
        condition instanceof RexCall truth
                && truth.getOperator().getName().equals(CalciteOperatorRegistry.TRUTH)
            ? truth.getOperands().get(0)
            : condition;
    if (!(inner instanceof RexCall call) || call.getOperands().size() != 2) {
      return;
    }
    String name = call.getOperator().getName();
    for (int side = 0; side < (name.equals("IN") ? 1 : 2); side++) {
      GatewayDocumentQuery.Relation relation =
          RELATIONS.get(
              side == 0
                  ? name
                  : name.contains("<") ? name.replace('<', '>') : name.replace('>', '<'));
      RexNode other = call.getOperands().get(1 - side);
      if (relation != null
          && call.getOperands().get(side) instanceof RexInputRef column
          && !RexUtil.containsInputRef(other)) {
        slots.add(new BoundSlot(column.getIndex(), relation, RexUtil.containsCorrelation(other)));
        operands.add(other);
      }
    }
  }

  @Override
  public RelWriter explainTerms(RelWriter writer) {
    return super.explainTerms(writer).item("site", number);
  }

  @Override
  public Result implement(EnumerableRelImplementor implementor, Prefer prefer) {
    BlockBuilder code = new BlockBuilder();
    RexProgramBuilder program =
        new RexProgramBuilder(
            getCluster().getTypeFactory().builder().build(), getCluster().getRexBuilder());
    operands.forEach(operand -> program.addProject(operand, null));
    List<Expression> values =
        RexToLixTranslator.translateProjects(
            program.getProgram(),
            implementor.getTypeFactory(),
            implementor.getConformance(),
            code,
            null,
            null,
            DataContext.ROOT,
            (block, index, type) -> {
              throw new IllegalStateException("No operand has an input");
            },
            implementor::getCorrelVariableGetter);
    code.add(QueryExecutionContext.code("fetch", number, values));
    return implementor.result(
        PhysTypeImpl.of(implementor.getTypeFactory(), getRowType(), JavaRowFormat.ARRAY),
        code.toBlock());
  }
}
