package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** {@code type: json}, for JSON that a column holds as text. */
final class JsonTextTest extends SqliteAndFolderScenario {
  private static final String MAPPING =
      "t: {between: [shop.t, docs.t], others: true, fields: {attrs: {type: json}}}";
  private static final String TABLE =
      """
      CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, attrs TEXT);
      INSERT INTO t VALUES (1, 0, '{"a": [1, 2.5]}');
      """;

  @Test
  void valuesCrossBothWaysAndUneditedTextKeepsItsSpacing() {
    begin(TABLE, MAPPING);
    assertDocument("t/1", "{'_id':1,'n':0,'attrs':{'a':[1,2.5]}}");

    project.save("t/1", "{'_id':1,'n':1,'attrs':{'a':[1,2.5]}}");
    project.save("t/2", "{'_id':2,'n':0,'attrs':{'b':true}}");
    project.save("t/3", "{'_id':3,'n':0,'attrs':'7'}");
    project.sync();
    assertRows(
        "SELECT n, attrs FROM t ORDER BY id", "1,{\"a\": [1, 2.5]}; 0,{\"b\":true}; 0,\"7\"");

    project.sql("UPDATE t SET attrs = '[ null ]' WHERE id = 2");
    project.sync();
    assertDocument("t/2", "{'_id':2,'n':0,'attrs':[null]}");
    project.expect(0, "verify");
  }

  @Test
  void aFieldIsAStringUntilTheCastIsAdded() {
    begin(TABLE, "t: {between: [shop.t, docs.t]}");
    assertThat(project.document("t/1")).doesNotContain("'attrs':{");

    configure(MAPPING);
    project.sync();
    assertDocument("t/1", "{'_id':1,'n':0,'attrs':{'a':[1,2.5]}}");
    assertRows("SELECT attrs FROM t", "{\"a\": [1, 2.5]}");
  }
}
