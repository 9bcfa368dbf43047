package io.twinbase.cli;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** For every column type of each SQL store, literals of it. */
final class SqlLiteralGenerator {
  private static final String POINT = "18.0685808 59.3293235";
  private static final String RING = "(0 0, 4 0, 4 4.5, 0 0)";

  private SqlLiteralGenerator() {}

  /** {@code digits} is how fine a second's fraction may be. */
  static Map<String, Arbitrary<String>> postgres(int digits) {
    Map<String, Arbitrary<String>> types = new LinkedHashMap<>();
    types.put("smallint", signed(16));
    types.put("integer", signed(32));
    types.put("bigint", signed(64));
    types.put("oid", unsigned(32));
    types.put("numeric(30,10)", or(decimal(30, 10), "'NaN'"));
    types.put("numeric", or(decimal(30, 4), "'Infinity'", "'-Infinity'", "1.500", "1e-20"));
    types.put("numeric(4,-2)", oneOf("0", "999900", "-100"));
    types.put("real", or(quoted(Arbitraries.integers().map(Float::intBitsToFloat)), "'-Infinity'"));
    types.put("double precision", or(quoted(anyDouble()), "'NaN'", "'Infinity'"));
    types.put("money", decimal(16, 2));
    types.put("boolean", oneOf("true", "false"));
    Stream.of("text", "varchar(12)", "char(12)", "name", "label")
        .forEach(type -> types.put(type, text()));
    types.put("\"char\"", oneOf("'a'"));
    types.put("bytea", hex(9).map(hex -> "'\\x" + hex + "'"));
    types.put(
        "date",
        or(
            quoted(moment(0).map(moment -> moment.substring(0, 10))),
            "'infinity'",
            "'4713-01-01 BC'",
            "'5874897-12-31'"));
    types.put(
        "timestamp",
        or(
            quoted(moment(digits)),
            "'-infinity'",
            "'0001-02-29 12:00 BC'",
            "'294276-12-31 23:59:59'"));
    types.put("timestamptz", quoted(moment(digits).map(moment -> moment + "-03:30")));
    types.put("time", or(quoted(moment(6).map(moment -> moment.substring(11))), "'24:00:00'"));
    types.put("timetz", quoted(moment(6).map(moment -> moment.substring(11) + "+05:45")));
    types.put(
        "interval",
        Combinators.combine(signed(16), signed(16), decimal(12, 6))
            .as("'%s months %s days %s seconds'"::formatted));
    types.put(
        "uuid",
        quoted(Arbitraries.longs().tuple2().map(halves -> new UUID(halves.get1(), halves.get2()))));
    types.put("jsonb", json());
    types.put("json", oneOf("'{\"b\":[1,2.5,null],\"a\":\"é\"}'", "'\"text\"'"));
    types.put("mood", oneOf("'sad'", "'so, so'"));
    types.put("pair", text().map(text -> "ROW(1, " + text + ")"));
    """
    xml | '<a b="1">é</a>'
    inet | '10.0.0.1' | '::1/64'
    cidr | '10.0.0.0/8'
    macaddr | '08:00:2b:01:02:03'
    macaddr8 | '08:00:2b:01:02:03:04:05'
    bit(4) | B'0101'
    varbit | B'' | B'001'
    point | '(1.5,-0.30000000000000004)'
    line | '{1,2,3}'
    lseg | '((0,0),(1,1))'
    box | '((0,0),(1,1))'
    path | '[(0,0),(1,1)]'
    polygon | '((0,0),(1,1),(1,0))'
    circle | '<(0,0),2>'
    tsvector | 'a:1 fat:2A'
    tsquery | 'fat & !rat'
    jsonpath | '$.a[*] ? (@ > 2)'
    int4range | '[1,5)' | 'empty'
    int8range | '(,5]'
    numrange | '[1.50,2)'
    daterange | '[2030-01-01,infinity)'
    tsrange | '[2025-03-30 02:30,)'
    tstzrange | '[2025-10-26 00:30Z,2025-10-26 01:30:00.000001Z]'
    int4multirange | '{[1,2),[5,6)}'
    pg_lsn | '16/B374D848'
    pg_snapshot | '10:20:10,14'
    xid8 | '7'
    regclass | 'pg_class'\
    """
        .lines()
        .map(line -> line.split(" \\| ", -1))
        .forEach(parts -> types.put(parts[0], oneOf(Arrays.copyOfRange(parts, 1, parts.length))));
    for (String type : List.copyOf(types.keySet())) {
      Arbitrary<String> element =
          types.get(type).map(literal -> "(" + literal + ")::" + type).injectNull(0.2);
      types.put(
          type + "[]",
          element.list().ofMaxSize(3).map(elements -> "ARRAY" + elements + "::" + type + "[]"));
    }
    types.put("int[][]", oneOf("'{{1,2},{3,NULL}}'", "'[2:3]={5,6}'", "'{{{7}}}'"));
    return types;
  }

  static Map<String, Arbitrary<String>> mysql(int digits, boolean mariaDb) {
    Map<String, Arbitrary<String>> types = new LinkedHashMap<>();
    new TreeMap<>(Map.of("TINYINT", 8, "SMALLINT", 16, "MEDIUMINT", 24, "INT", 32, "BIGINT", 64))
        .forEach(
            (type, bits) -> {
              types.put(type, signed(bits));
              types.put(type + " UNSIGNED", unsigned(bits));
            });
    types.put("INT ZEROFILL", unsigned(16));
    types.put("BOOLEAN", signed(8));
    List.of(1, 12, 64).forEach(bits -> types.put("BIT(" + bits + ")", unsigned(bits)));
    types.put("DECIMAL(65,30)", decimal(30, 10));
    types.put(
        "FLOAT",
        Arbitraries.integers()
            .map(Float::intBitsToFloat)
            .filter(number -> Math.abs(number) < 3e38)
            .map(String::valueOf));
    types.put(
        "DOUBLE",
        anyDouble()
            .map(number -> number.toString().contains("E") ? number.toString() : number + "e0"));
    Stream.of(
            "CHAR(12)",
            "VARCHAR(12)",
            "VARCHAR(12) CHARACTER SET utf16",
            "TINYTEXT",
            "TEXT",
            "MEDIUMTEXT",
            "LONGTEXT")
        .forEach(type -> types.put(type, text()));
    Stream.of("BINARY(9)", "VARBINARY(9)", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB")
        .forEach(type -> types.put(type, hex(9).map(hex -> "X'" + hex + "'")));
    types.put("ENUM('2','1','a,b','x\\y')", oneOf("'1'", "'2'", "'a,b'", "'x\\y'"));
    types.put("SET('ice','7')", oneOf("''", "'ice,7'", "2"));
    types.put("DATE", or(quoted(moment(0).map(moment -> moment.substring(0, 10))), "'2031-00-07'"));
    types.put(
        "DATETIME(6)",
        or(quoted(moment(digits)), "'2031-05-00 00:00:00'", "'2025-03-30 02:30:00'"));
    types.put(
        "TIMESTAMP(6) NULL", quoted(moment(digits).map(moment -> "2024" + moment.substring(4))));
    types.put("TIME(6)", or(quoted(moment(6).map(moment -> moment.substring(11))), "'-838:59:59'"));
    types.put("YEAR", or(Arbitraries.integers().between(1901, 2155).map(String::valueOf), "0"));
    types.put("JSON", json());
    List<String> shapes =
        List.of(
            "POINT(" + POINT + ")",
            "LINESTRING(0 0, " + POINT + ")",
            "POLYGON(" + RING + ")",
            "MULTIPOINT(1 2, " + POINT + ")",
            "MULTILINESTRING(" + RING + ")",
            "MULTIPOLYGON((" + RING + "))",
            "GEOMETRYCOLLECTION(POINT(1 2), POLYGON(" + RING + "))");
    BiFunction<String, Integer, String> shape = "ST_GeomFromText('%s', %d)"::formatted;
    shapes.forEach(
        text ->
            types.put(
                text.substring(0, text.indexOf('(')),
                Arbitraries.of(0, 4326).map(srid -> shape.apply(text, srid))));
    types.put("GEOMETRY", Arbitraries.of(shapes).map(text -> shape.apply(text, 3857)));
    if (mariaDb) {
      types.put("UUID", oneOf("'f81d4fae-7dec-41d0-a765-00a0c91e6bf6'"));
      types.put("INET4", oneOf("'10.0.0.1'"));
      types.put("INET6", oneOf("'::ffff:10.0.0.1'", "'2001:db8::1'"));
    }
    return types;
  }

  static Map<String, Arbitrary<String>> sqlite(int digits, boolean withBinaryType) {
    Map<String, Arbitrary<String>> types = new LinkedHashMap<>();
    Arbitrary<String> blob = hex(9).map(hex -> "X'" + hex + "'");
    Arbitrary<String> real = anyDouble().map(String::valueOf);
    types.put("INTEGER", signed(64));
    types.put("REAL", or(real, "9e999", "-9e999"));
    types.put("NUMERIC(12,2)", decimal(12, 2));
    types.put("BOOLEAN", oneOf("0", "1"));
    types.put("TEXT", text());
    types.put("BLOB", blob);
    types.put("DATE", quoted(moment(0).map(moment -> moment.substring(0, 10))));
    types.put("DATETIME", quoted(moment(digits)));
    types.put("JSON TEXT", json());
    types.put("", Arbitraries.oneOf(signed(64), real, text(), withBinaryType ? blob : text()));
    return types;
  }

  private static Arbitrary<String> oneOf(String... literals) {
    return Arbitraries.of(literals);
  }

  private static Arbitrary<String> or(Arbitrary<String> usual, String... rare) {
    return Arbitraries.oneOf(usual, usual, oneOf(rare));
  }

  private static Arbitrary<String> quoted(Arbitrary<?> values) {
    return values.map(value -> "'" + value.toString().replace("'", "''") + "'");
  }

  private static Arbitrary<String> signed(int bits) {
    BigInteger half = BigInteger.TWO.pow(bits - 1);
    return Arbitraries.bigIntegers()
        .between(half.negate(), half.subtract(BigInteger.ONE))
        .map(String::valueOf);
  }

  private static Arbitrary<String> unsigned(int bits) {
    return Arbitraries.bigIntegers()
        .between(BigInteger.ZERO, BigInteger.TWO.pow(bits).subtract(BigInteger.ONE))
        .map(String::valueOf);
  }

  private static Arbitrary<String> decimal(int precision, int scale) {
    BigInteger most = BigInteger.TEN.pow(precision).subtract(BigInteger.ONE);
    return Arbitraries.bigIntegers()
        .between(most.negate(), most)
        .map(digits -> new BigDecimal(digits, scale).toPlainString());
  }

  static Arbitrary<Double> anyDouble() {
    return Arbitraries.randomValue(random -> Double.longBitsToDouble(random.nextLong()))
        .filter(Double::isFinite);
  }

  static Arbitrary<String> words() {
    return Arbitraries.of(
            "a", " ", "'", "\"", "\\", ",", "{", "}", "$", ".", "?", "\n", "\t", "é", "茶", "🍵",
            "NULL", "0")
        .list()
        .ofMaxSize(3)
        .map(parts -> String.join("", parts));
  }

  private static Arbitrary<String> text() {
    return quoted(words());
  }

  private static Arbitrary<String> hex(int bytes) {
    return Arbitraries.bytes().array(byte[].class).ofMaxSize(bytes).map(HexFormat.of()::formatHex);
  }

  private static Arbitrary<String> moment(int digits) {
    long step = (long) Math.pow(10, 6 - digits);
    return Arbitraries.randomValue(
            random ->
                LocalDateTime.of(1, 1, 1, 0, 0)
                    .plus(
                        random.nextLong(315_000_000_000_000_000L) / step * step, ChronoUnit.MICROS))
        .map(moment -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(moment).replace('T', ' '));
  }

  /** Its fractions are short, since stores spell long ones in their own ways. */
  private static Arbitrary<String> json() {
    Arbitrary<Value> leaf =
        Arbitraries.oneOf(
            words().map(Value.Text::new),
            Arbitraries.longs().map(Value.Int::new),
            Arbitraries.of(new Value.Real(-2.5), new Value.Real(4.0), new Value.Bool(true), NULL));
    Arbitrary<Value> tree =
        Arbitraries.recursive(
            () -> leaf,
            inner ->
                Arbitraries.oneOf(
                    inner.list().ofMaxSize(3).map(Value.Array::new),
                    Arbitraries.maps(words(), inner)
                        .ofMaxSize(3)
                        .map(fields -> new Value.Struct(new TreeMap<>(fields)))),
            0,
            3);
    return quoted(tree.filter(value -> value != NULL).map(Json::compact));
  }
}
