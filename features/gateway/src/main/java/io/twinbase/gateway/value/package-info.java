/**
 * MySQL's values, with its rules for comparison, conversion, arithmetic and functions. Queries on
 * switched tables use these rules to return what the SQL store would. Read {@link
 * io.twinbase.gateway.value.GatewayExpressionOperand} first.
 */
package io.twinbase.gateway.value;
