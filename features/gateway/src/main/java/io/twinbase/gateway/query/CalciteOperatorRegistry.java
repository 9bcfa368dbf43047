package io.twinbase.gateway.query;

import static java.util.Objects.requireNonNull;

import io.twinbase.gateway.value.GatewayExpressionOperand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.calcite.adapter.enumerable.CallImplementor;
import org.apache.calcite.adapter.enumerable.NullPolicy;
import org.apache.calcite.adapter.enumerable.RexImpTable;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.schema.FunctionParameter;
import org.apache.calcite.schema.ImplementableFunction;
import org.apache.calcite.schema.impl.AggregateFunctionImpl;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlCallBinding;
import org.apache.calcite.sql.SqlIdentifier;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlOperandCountRange;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.type.SqlOperandCountRanges;
import org.apache.calcite.sql.type.SqlReturnTypeInference;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.validate.SqlUserDefinedAggFunction;
import org.apache.calcite.sql.validate.SqlUserDefinedFunction;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorScope;
import org.apache.calcite.util.Optionality;

/**
 * Registers the operators of one plan with Calcite. Each operator has the type ANY and compiles to
 * one call on a {@link QueryExecutionContext}, so Calcite applies none of its own type checks,
 * conversions or constant folding.
 */
final class CalciteOperatorRegistry {
  static final String TRUTH = "truth";
  private static final SqlReturnTypeInference ANY =
      binding -> nullable(binding.getTypeFactory(), SqlTypeName.ANY);

  /** The implementation of each operator, indexed by the number that the generated code passes. */
  final List<OperatorImplementation> steps = new ArrayList<>();

  private final Map<String, SqlOperator> byName = new HashMap<>();

  /** Computes an operator's result when the plan runs. */
  interface OperatorImplementation {
    GatewayExpressionOperand apply(
        List<GatewayExpressionOperand> arguments, QueryExecutionContext execution);
  }

  static RelDataType nullable(RelDataTypeFactory types, SqlTypeName name) {
    return types.createTypeWithNullability(types.createSqlType(name), true);
  }

  /**
   * Returns a call of the named operator, registering it on first use. Operators with the same name
   * must have the same behavior.
   */
  SqlNode call(String name, OperatorImplementation step, List<SqlNode> operands) {
    return byName
        .computeIfAbsent(
            name,
            unused -> {
              steps.add(step);
              return new ScalarOperator(name, steps.size() - 1);
            })
        .createCall(SqlParserPos.ZERO, operands);
  }

  /** Converts a MySQL value to a boolean of Calcite's own type. */
  SqlNode truth(SqlNode value) {
    return call(TRUTH, (of, execution) -> of.get(0), List.of(value));
  }

  static SqlNode aggregate(SqlNode value, SqlNode kind) {
    return new AggregateOperator().createCall(SqlParserPos.ZERO, value, kind);
  }

  private static RelDataType derive(
      SqlValidator validator, SqlValidatorScope scope, SqlCall call, SqlTypeName type) {
    call.getOperandList().forEach(operand -> validator.deriveType(scope, operand));
    return nullable(validator.getTypeFactory(), type);
  }

  private static SqlTypeName typeOf(String name) {
    return name.equals(TRUTH) ? SqlTypeName.BOOLEAN : SqlTypeName.ANY;
  }

  private static final class ScalarOperator extends SqlUserDefinedFunction {
    ScalarOperator(String name, int number) {
      super(
          new SqlIdentifier(name, SqlParserPos.ZERO),
          SqlKind.OTHER_FUNCTION,
          binding -> nullable(binding.getTypeFactory(), typeOf(name)),
          null,
          null,
          new CallGenerator(name.equals(TRUTH) ? "test" : "call", number));
    }

    @Override
    public RelDataType deriveType(SqlValidator validator, SqlValidatorScope scope, SqlCall call) {
      return derive(validator, scope, call, typeOf(getName()));
    }

    @Override
    public SqlOperandCountRange getOperandCountRange() {
      return SqlOperandCountRanges.any();
    }

    @Override
    public boolean checkOperandTypes(SqlCallBinding binding, boolean mayThrow) {
      return true;
    }
  }

  private record CallGenerator(String method, int number) implements ImplementableFunction {
    @Override
    public List<FunctionParameter> getParameters() {
      return List.of();
    }

    @Override
    public CallImplementor getImplementor() {
      return RexImpTable.createImplementor(
          (translator, call, operands) -> QueryExecutionContext.code(method, number, operands),
          NullPolicy.NONE,
          false);
    }
  }

  private static final class AggregateOperator extends SqlUserDefinedAggFunction {
    AggregateOperator() {
      super(
          new SqlIdentifier("fold", SqlParserPos.ZERO),
          SqlKind.OTHER_FUNCTION,
          ANY,
          null,
          null,
          requireNonNull(AggregateFunctionImpl.create(AggregateAccumulator.class)),
          false,
          false,
          Optionality.FORBIDDEN);
    }

    @Override
    public RelDataType deriveType(SqlValidator validator, SqlValidatorScope scope, SqlCall call) {
      return derive(validator, scope, call, SqlTypeName.ANY);
    }

    @Override
    public SqlOperandCountRange getOperandCountRange() {
      return SqlOperandCountRanges.any();
    }

    @Override
    public boolean checkOperandTypes(SqlCallBinding binding, boolean mayThrow) {
      return true;
    }
  }
}
