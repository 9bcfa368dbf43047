package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Journals, from one SQLite file into another. */
final class JournalTest extends SqliteAndFolderScenario {
  private static final String STORES =
      "{shop: 'sqlite:shop.db', docs: 'folder:docs', ods: 'sqlite:ods.db'}";
  private static final String ACCOUNTS =
      "CREATE TABLE account (id INTEGER PRIMARY KEY, iban TEXT UNIQUE, balance INT, pin TEXT);"
          + " INSERT INTO account VALUES (1, 'a', 100, 'x'), (2, 'b', 5, 'y');";
  private static final String MAPPING =
      "account: {from: shop.account, to: ods.account, exclude: [pin], journal: ods.history}";

  private void start(String statements, String mappings) {
    project.sql(statements);
    project.configure(STORES, mappings);
    project.sync();
  }

  private String ods(String select) {
    return CliProjectFixture.query(() -> project.sqlite("ods.db"), select);
  }

  private String after(int seq) {
    return ods("SELECT _seq, _op, id, balance FROM history WHERE _seq > " + seq);
  }

  @Test
  void itCollapsesNothingAndHasOnlyWhatIsMapped() {
    start(ACCOUNTS, MAPPING);
    project.sql(
        "UPDATE account SET balance = 0 WHERE id = 1; UPDATE account SET balance = 100 WHERE id ="
            + " 1; UPDATE account SET pin = 'z'; UPDATE account SET id = 3 WHERE id = 2; INSERT OR"
            + " REPLACE INTO account VALUES (4, 'a', 7, ''); INSERT OR IGNORE INTO account VALUES"
            + " (5, 'a', 8, ''); DELETE FROM account WHERE id = 3");
    project.sync();
    assertThat(after(0))
        .isEqualTo(
            "1,copy,1,100; 2,copy,2,5; 3,update,1,0; 4,update,1,100; 5,delete,2,null; 6,insert,3,5;"
                + " 7,delete,1,null; 8,insert,4,7; 9,delete,3,null");
    assertThat(ods("SELECT group_concat(name, ' ') FROM pragma_table_info('history')"))
        .isEqualTo("_seq _op _at id iban balance _source _position _detail _origin _transaction");
    assertThat(ods("SELECT DISTINCT _source, _position IS NULL, _at > '2020' FROM history"))
        .isEqualTo("shop.account,1,1; shop.account,0,1");
    assertThat(project.expect(0, "status").out())
        .contains("Journal ods.history has reached _seq 9.");
    project.expect(0, "uninstall");
    assertRows("SELECT name FROM sqlite_schema WHERE name LIKE '%twinbase%'", "");
  }

  @Test
  void aTableWithoutOriginGainsItAndEachChangeNamesItsStore() {
    start(ACCOUNTS, "account: {between: [shop.account, ods.account], journal: ods.history}");
    project.sql("ods.db", "ALTER TABLE history DROP COLUMN _origin");
    project.sql("UPDATE account SET balance = 1 WHERE id = 1");
    project.sql("ods.db", "UPDATE account SET balance = 2 WHERE id = 2");
    project.sync();
    project.sql("ods.db", "DELETE FROM account WHERE id = 1");
    project.sync();
    assertThat(ods("SELECT _op, id, _origin FROM history"))
        .isEqualTo("copy,1,null; copy,2,null; update,1,shop; update,2,ods; delete,1,ods");
  }

  @Test
  void aGapIsWrittenDownAndFollowedByWhatDiffers() {
    start(ACCOUNTS + "INSERT INTO account VALUES (3, 'c', 1, '')", MAPPING);
    project.sql(
        "UPDATE account SET balance = 9 WHERE id = 1; DELETE FROM account WHERE id = 2; INSERT INTO"
            + " account VALUES (4, 'd', 4, ''); DELETE FROM _twinbase_test_changes");
    project.sync();
    assertThat(after(3)).isEqualTo("4,gap,null,null; 5,copy,1,9; 6,delete,2,null; 7,copy,4,4");
    assertThat(ods("SELECT _detail FROM history WHERE _seq = 4")).contains("change log table");
  }

  @Test
  void itsNumbersGoOnAfterALossOfItsRowsItsTableOrTheLedger() throws IOException {
    start(ACCOUNTS, MAPPING);
    project.sql("ods.db", "DELETE FROM history");
    project.sql("DELETE FROM account WHERE id = 2");
    project.sync();
    assertThat(after(0)).isEqualTo("3,delete,2,null");
    project.sql("ods.db", "DROP TABLE history");
    project.sync();
    Files.move(project.home.resolve(".twinbase"), project.home.resolve("lost"));
    project.sync();
    assertThat(after(0)).isEqualTo("4,gap,null,null; 5,copy,1,100; 6,gap,null,null; 7,copy,1,100");
  }

  @Test
  void aRestoredLedgerOrStoreWritesNoChangeTwice() throws IOException {
    start(ACCOUNTS, MAPPING);
    for (String file : List.of(".twinbase/test.db", "ods.db")) {
      Path backup = Files.copy(project.home.resolve(file), project.home.resolve("backup"));
      project.sql("UPDATE account SET balance = balance + 1 WHERE id = 1");
      project.sync();
      Files.move(backup, project.home.resolve(file), StandardCopyOption.REPLACE_EXISTING);
      project.expect(1, "sync");
      project.expect(0, "resume", "--prefer", "shop");
    }
    assertThat(after(2))
        .isEqualTo(
            "3,update,1,101; 4,gap,null,null; 5,copy,1,101; 6,copy,2,5; 8,gap,null,null;"
                + " 9,copy,1,102; 10,copy,2,5");
  }

  @Test
  void anEmbedHasItsOwnAndEditsFromTheOtherSideAreInIt() {
    start(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, gone BOOLEAN DEFAULT 0); CREATE TABLE line"
            + " (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, qty INT); INSERT INTO"
            + " orders VALUES (1, 0); INSERT INTO line VALUES (7, 1, 2)",
        "orders: {between: [shop.orders, docs.orders], soft_delete: gone, journal: ods.orders,"
            + " embed: {lines: {table: line, journal: ods.lines}}}");
    project.edit("orders/1", "'qty':2", "'qty':3");
    project.sync();
    project.sql("UPDATE orders SET gone = 1; UPDATE orders SET gone = 0");
    project.sync();
    assertThat(ods("SELECT _op, id, order_id, qty FROM lines"))
        .isEqualTo("copy,7,1,2; update,7,1,3");
    assertThat(ods("SELECT _op, id FROM orders")).isEqualTo("copy,1; delete,1; insert,1");
  }

  @Test
  void severalSourcesShareATableWhichGainsTheirColumns() {
    start(
        "CREATE TABLE a (id INTEGER PRIMARY KEY, day DATE); CREATE TABLE b (id INTEGER PRIMARY KEY,"
            + " n INT); INSERT INTO a VALUES (1, 'soon'); INSERT INTO b VALUES (1, 2)",
        "a: {between: [shop.a, docs.a], journal: ods.history}\n"
            + "b: {between: [shop.b, docs.b], journal: ods.history}");
    assertThat(ods("SELECT _source, _op, day, n, _detail FROM history ORDER BY 1"))
        .isEqualTo("shop.a,copy,null,null,{\"day\":\"soon\"}; shop.b,copy,null,2,null");
    for (String table : List.of("a", "b")) {
      project.sql("ods.db", "DELETE FROM history");
      project.sql("DELETE FROM " + table);
      project.sync();
    }
    assertThat(ods("SELECT _seq FROM history")).as("old rows may be deleted").isEqualTo("4");
  }

  @Test
  void aValueThatTheTableRefusesIsSetAsideAndATableThatTakesNoRowPauses() {
    project.sql(
        "ods.db",
        "CREATE TABLE history (_seq INTEGER PRIMARY KEY, balance INT CHECK (balance < 50)); CREATE"
            + " TABLE stop (n); CREATE TRIGGER t BEFORE INSERT ON history WHEN EXISTS (SELECT 1"
            + " FROM stop) BEGIN SELECT RAISE(ABORT, 'closed'); END");
    start(ACCOUNTS, MAPPING);
    assertThat(ods("SELECT iban, balance, _detail FROM history"))
        .isEqualTo("a,null,{\"balance\":\"100\"}; b,5,null");
    project.sql("ods.db", "INSERT INTO stop VALUES (1)");
    project.sql("UPDATE account SET balance = 6 WHERE id = 2");
    assertThat(project.expect(1, "sync").out())
        .contains("The journal table ods.history rejects inserts: a trigger rejected the write");
    project.sql("ods.db", "DELETE FROM stop");
    project.expect(0, "resume");
    assertThat(after(2)).isEqualTo("3,update,2,6");
  }

  @Test
  void aWildcardGivesEachTableOne() {
    start(ACCOUNTS, "all: {from: shop.*, to: ods.*, journal: ods.*_history}");
    assertThat(ods("SELECT count(*) FROM account_history")).isEqualTo("2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          between: [shop.account, docs.a], journal: docs.history                 | holds documents
          between: [docs.a, shop.account], journal: ods.history                  | has no change feed
          between: [shop.account, docs.a], journal: ods.history, where: id > 1   | cannot be combined with 'where'
          between: [shop.account, docs.a], journal: shop.account                 | cannot be a journal
          between: [shop.account, docs.a], journal: history                      | does not name both a store and a table
          from: shop.account, to: ods.a, journal: ods.h, fields: {_op: iban}     | two columns
          from: shop.account, to: ods.a, journal: ods.a                          | because a mapping replicates it
          """)
  void whatCannotBeExactIsRefused(String mapping, String words) {
    project.sql(ACCOUNTS);
    project.configure(STORES, "m: {" + mapping + "}");
    assertThat(project.expect(2, "check").out()).contains(words);
  }

  @Test
  void aRenamedColumnKeepsItsPlace() {
    start(ACCOUNTS, "account: {from: shop.account, to: docs.account, journal: ods.history}");
    project.sql("UPDATE account SET balance = 99 WHERE id = 1");
    project.sql("ALTER TABLE account RENAME balance TO funds");
    project.configure(
        STORES,
        "account: {from: shop.account, to: docs.account, journal: ods.history, others: true,"
            + " fields: {balance: funds}}");
    project.sync();
    project.sql("UPDATE account SET funds = 7 WHERE id = 1");
    project.sync();
    assertThat(ods("SELECT id, balance FROM history WHERE id = 1")).isEqualTo("1,100; 1,99; 1,7");
    assertThat(ods("SELECT name FROM pragma_table_info('history')")).doesNotContain("funds");
  }

  @Test
  void theLedgerDescribesASoftDeleteAsEarlierReleasesDid() {
    start(
        "CREATE TABLE account (id INTEGER PRIMARY KEY, gone BOOLEAN)",
        "account: {from: shop.account, to: ods.account, soft_delete: gone, journal: ods.history}");
    assertThat(
            CliProjectFixture.query(
                () -> project.sqlite(".twinbase/test.db"), "SELECT form FROM journals"))
        .endsWith(
            "trueSelection[match={}, softDelete=SoftDelete[column=Column[name=gone, type=Truth[],"
                + " declared=BOOLEAN, nullable=true, generated=false, automatic=false],"
                + " deleted=Bool[value=true], live=Bool[value=false]], where=null]");
  }
}
