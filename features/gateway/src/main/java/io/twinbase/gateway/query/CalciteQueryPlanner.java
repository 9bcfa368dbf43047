package io.twinbase.gateway.query;

import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.value.CalciteValueWrapper;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.adapter.enumerable.EnumerableAggregate;
import org.apache.calcite.adapter.enumerable.EnumerableCalc;
import org.apache.calcite.adapter.enumerable.EnumerableConvention;
import org.apache.calcite.adapter.enumerable.EnumerableInterpretable;
import org.apache.calcite.adapter.enumerable.EnumerableLimitRule;
import org.apache.calcite.adapter.enumerable.EnumerableLimitSortRule;
import org.apache.calcite.adapter.enumerable.EnumerableRel;
import org.apache.calcite.adapter.enumerable.EnumerableRules;
import org.apache.calcite.adapter.enumerable.EnumerableSort;
import org.apache.calcite.config.CalciteConnectionConfig;
import org.apache.calcite.config.CalciteConnectionProperty;
import org.apache.calcite.config.Lex;
import org.apache.calcite.config.NullCollation;
import org.apache.calcite.jdbc.CalciteSchema;
import org.apache.calcite.jdbc.JavaTypeFactoryImpl;
import org.apache.calcite.plan.ConventionTraitDef;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.RelOptCostImpl;
import org.apache.calcite.plan.RelOptRule;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.plan.volcano.VolcanoPlanner;
import org.apache.calcite.prepare.CalciteCatalogReader;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.logical.LogicalFilter;
import org.apache.calcite.rel.logical.LogicalJoin;
import org.apache.calcite.rel.logical.LogicalSort;
import org.apache.calcite.rel.rules.CoreRules;
import org.apache.calcite.rel.rules.JoinToCorrelateRule;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.runtime.Bindable;
import org.apache.calcite.schema.impl.AbstractSchema;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.parser.babel.SqlBabelParserImpl;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.validate.SqlConformance;
import org.apache.calcite.sql.validate.SqlConformanceEnum;
import org.apache.calcite.sql.validate.SqlDelegatingConformance;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.sql2rel.SqlToRelConverter;
import org.apache.calcite.sql2rel.StandardConvertletTable;

/**
 * Compiles a query into executable code with Calcite. Tables are joined in the order in which the
 * query names them, and the rows of each further table are looked up for the rows before it.
 */
final class CalciteQueryPlanner {
  private static final SqlConformance MYSQL =
      new SqlDelegatingConformance(SqlConformanceEnum.MYSQL_5) {
        @Override
        public boolean isNonStrictGroupBy() {
          return true;
        }
      };
  private static final SqlParser.Config GRAMMAR =
      SqlParser.config()
          .withLex(Lex.MYSQL)
          .withParserFactory(SqlBabelParserImpl.FACTORY)
          .withConformance(MYSQL)
          .withIdentifierMaxLength(1000);
  private static final RelOptRule LOOK_UP =
      JoinToCorrelateRule.Config.DEFAULT
          .withOperandSupplier(
              join ->
                  join.operand(LogicalJoin.class)
                      .predicate(CalciteQueryPlanner::endsInATable)
                      .anyInputs())
          .toRule();
  private static final RelOptRule TOP =
      EnumerableLimitSortRule.Config.DEFAULT
          .withOperandSupplier(
              sort ->
                  sort.operand(LogicalSort.class).predicate(CalciteQueryPlanner::isTop).anyInputs())
          .toRule();
  private static final RelOptRule LIMIT =
      EnumerableLimitRule.Config.DEFAULT
          .withOperandSupplier(
              sort -> sort.operand(Sort.class).predicate(each -> !isTop(each)).anyInputs())
          .toRule();
  private static final List<List<RelOptRule>> STAGES =
      List.of(
          List.of(
              CoreRules.FILTER_SUB_QUERY_TO_CORRELATE,
              CoreRules.PROJECT_SUB_QUERY_TO_CORRELATE,
              CoreRules.JOIN_SUB_QUERY_TO_CORRELATE),
          List.of(
              CoreRules.FILTER_INTO_JOIN,
              CoreRules.JOIN_CONDITION_PUSH,
              CoreRules.FILTER_CORRELATE,
              CoreRules.FILTER_PROJECT_TRANSPOSE,
              CoreRules.FILTER_MERGE),
          List.of(LOOK_UP),
          List.of(CoreRules.FILTER_MERGE));

  private final JavaTypeFactoryImpl types =
      new JavaTypeFactoryImpl() {
        @Override
        public Type getJavaClass(RelDataType type) {
          return type.getSqlTypeName() == SqlTypeName.ANY
              ? CalciteValueWrapper.class
              : super.getJavaClass(type);
        }
      };
  private final VolcanoPlanner volcano = new VolcanoPlanner();
  private final CalciteOperatorRegistry operators = new CalciteOperatorRegistry();
  private final List<TableScanNode.ScanDescriptor> sites = new ArrayList<>();

  /**
   * A compiled query. {@code buffersRows} is true if the plan keeps rows in memory to sort, group
   * or join them.
   */
  record Plan(
      Bindable<?> code,
      List<CalciteOperatorRegistry.OperatorImplementation> operators,
      List<TableScanNode.ScanDescriptor> scans,
      boolean buffersRows) {}

  /** Everything that a plan depends on, which makes it the key of the plan cache. */
  record PlanKey(String query, String database, Map<String, List<String>> tables) {}

  /** Compiles the query. A planner can be used for only one plan. */
  Plan plan(PlanKey planKey) {
    volcano.addRelTraitDef(ConventionTraitDef.INSTANCE);
    Stream.of(
            EnumerableRules.ENUMERABLE_CALC_RULE,
            EnumerableRules.ENUMERABLE_JOIN_RULE,
            EnumerableRules.ENUMERABLE_CORRELATE_RULE,
            EnumerableRules.ENUMERABLE_AGGREGATE_RULE,
            EnumerableRules.ENUMERABLE_SORT_RULE,
            EnumerableRules.ENUMERABLE_UNION_RULE,
            EnumerableRules.ENUMERABLE_INTERSECT_RULE,
            EnumerableRules.ENUMERABLE_MINUS_RULE,
            EnumerableRules.ENUMERABLE_VALUES_RULE,
            TOP,
            LIMIT)
        .forEach(volcano::addRule);
    RelNode logical = relationOf(planKey);
    for (List<RelOptRule> stage : STAGES) {
      logical = apply(stage, logical);
    }
    logical =
        apply(
            List.of(CoreRules.FILTER_TO_CALC, CoreRules.PROJECT_TO_CALC, CoreRules.CALC_MERGE),
            withScanNodes(logical));
    volcano.setRoot(
        volcano.changeTraits(
            logical, logical.getCluster().traitSetOf(EnumerableConvention.INSTANCE)));
    RelNode best = volcano.findBestExp();
    // This final projection makes the plan return each row as an array.
    EnumerableRel root = EnumerableCalc.create(best, RexProgram.createIdentity(best.getRowType()));
    return new Plan(
        EnumerableInterpretable.toBindable(new HashMap<>(), null, root, EnumerableRel.Prefer.ARRAY),
        operators.steps,
        sites,
        holds(best));
  }

  private RelNode relationOf(PlanKey planKey) {
    CalciteSchema root = CalciteSchema.createRootSchema(false, false);
    CalciteSchema database = root.add(planKey.database(), new AbstractSchema());
    planKey
        .tables()
        .forEach(
            (name, columns) ->
                database.add(
                    name,
                    new AbstractTable() {
                      @Override
                      public RelDataType getRowType(RelDataTypeFactory factory) {
                        return factory.createStructType(
                            Collections.nCopies(
                                columns.size(),
                                CalciteOperatorRegistry.nullable(factory, SqlTypeName.ANY)),
                            columns);
                      }
                    }));
    CalciteCatalogReader catalog =
        new CalciteCatalogReader(
            root,
            List.of(planKey.database()),
            types,
            CalciteConnectionConfig.DEFAULT.set(CalciteConnectionProperty.CASE_SENSITIVE, "false"));
    SqlValidator validator =
        SqlValidatorUtil.newValidator(
            SqlStdOperatorTable.instance(),
            catalog,
            types,
            SqlValidator.Config.DEFAULT
                .withConformance(MYSQL)
                .withIdentifierExpansion(true)
                .withTypeCoercionEnabled(false)
                .withDefaultNullCollation(NullCollation.LOW));
    SqlNode query =
        new QueryClauseRewriter(
                operators,
                planKey.tables().values().stream()
                    .flatMap(List::stream)
                    .map(name -> name.toLowerCase(Locale.ROOT))
                    .collect(Collectors.toSet()))
            .query(parse(planKey.query()));
    return new SqlToRelConverter(
            null,
            validator,
            catalog,
            RelOptCluster.create(volcano, new RexBuilder(types)),
            StandardConvertletTable.INSTANCE,
            SqlToRelConverter.config().withExpand(false))
        .convertQuery(query, true, true)
        .project();
  }

  private static SqlNode parse(String query) {
    try {
      return SqlParser.create(query, GRAMMAR).parseQuery();
    } catch (SqlParseException e) {
      throw GatewayStatementException.unsupported(
          "the syntax "
              + Optional.ofNullable(e.getMessage())
                  .map(Pattern.compile("\"(.+?)\"")::matcher)
                  .filter(Matcher::find)
                  .map(found -> "near '" + found.group(1) + "'")
                  .orElse("of this statement"));
    }
  }

  private static RelNode apply(List<RelOptRule> rules, RelNode relation) {
    HepPlanner planner =
        new HepPlanner(
            HepProgram.builder().addRuleCollection(rules).build(),
            null,
            true,
            null,
            RelOptCostImpl.FACTORY);
    planner.setRoot(relation);
    return planner.findBestExp();
  }

  private static boolean endsInATable(Join join) {
    RelNode right = join.getRight().stripped();
    return (right instanceof LogicalFilter filter ? filter.getInput().stripped() : right)
            instanceof TableScan
        && join.getVariablesSet().isEmpty();
  }

  private static boolean isTop(Sort sort) {
    return sort.fetch != null && !sort.getCollation().getFieldCollations().isEmpty();
  }

  private RelNode withScanNodes(RelNode node) {
    if (node instanceof TableScan) {
      return new TableScanNode(node, List.of(), sites);
    }
    return node.copy(
        node.getTraitSet(),
        node instanceof LogicalFilter filter && filter.getInput() instanceof TableScan scan
            ? List.of(
                new TableScanNode(scan, RelOptUtil.conjunctions(filter.getCondition()), sites))
            : node.getInputs().stream().map(this::withScanNodes).toList());
  }

  private static boolean holds(RelNode node) {
    return node instanceof EnumerableSort
        || node instanceof Join
        || (node instanceof SetOp set && !set.all)
        || (node instanceof EnumerableAggregate aggregate && aggregate.getGroupCount() > 0)
        || node.getInputs().stream().anyMatch(CalciteQueryPlanner::holds);
  }
}
