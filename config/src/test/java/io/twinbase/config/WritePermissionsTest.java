package io.twinbase.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which edits of a document reach the tables, and which are reverted and logged. */
final class WritePermissionsTest {
  private static final String TABLES =
      """
      lang (id SERIAL PRIMARY KEY, code TEXT);
      person (id SERIAL PRIMARY KEY, login TEXT, rank INT, lang_id INT REFERENCES lang);
      card (id SERIAL PRIMARY KEY, person_id INT REFERENCES person, label TEXT);
      """;
  private static final String LIMITED =
      "fields: {login: {insert_only: true}, rank: {read_only: true}}";

  @TempDir static Path folder;

  private static SyncedRecordFixture record(String mapping) {
    return new SyncedRecordFixture(new MappingFixture(folder, TABLES).mapping(mapping));
  }

  private static SyncedRecordFixture twoWay(String settings) {
    return record("between: [shop.person, docs.p], " + settings);
  }

  private static SyncedRecordFixture embedding(String embed, String document) {
    return twoWay("fields: {}, embed: {e: {" + embed + "}}").saveRowsOf(document);
  }

  @Test
  void editsOfInsertOnlyAndReadOnlyFieldsAreRevertedAndTheirColumnsStillReplicate() {
    SyncedRecordFixture record = twoWay(LIMITED).saveRow("{'login':'ann','rank':1}");

    record.saveDocument("{'login':'eve','rank':9}");
    assertThat(record.document()).isEqualTo("{'login':'ann','rank':1}");
    assertThat(record.rows()).isEqualTo("person{'login':'ann','rank':1}");
    assertThat(record.conflicts())
        .containsExactlyInAnyOrder("READ_ONLY login='eve'", "READ_ONLY rank=9");

    assertThat(record.saveRow("{'login':'anne','rank':2}").document())
        .isEqualTo("{'login':'anne','rank':2}");
  }

  @Test
  void aNewDocumentSetsAnInsertOnlyFieldAndNoReadOnlyField() {
    assertThat(twoWay(LIMITED).saveDocument("{'login':'bob','rank':99}").rows())
        .isEqualTo("person{'login':'bob'}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          table: card, allow: [insert, delete] | {'e':[{'id':1,'label':'a'}]} | 'a'                  | 'b'                  | READ_ONLY e[1].label='b'
          table: card, allow: [insert, update] | {'e':[{'id':1,'label':'a'}]} | {'id':1,'label':'a'} | ``                   | READ_ONLY e[1]=false
          table: card, allow: [update, delete] | {'e':[]}                     | []                   | [{'id':5}]           | READ_ONLY e[5]=true
          table: lang                          | {'e':{'id':1,'code':'en'}}   | 'en'                 | 'fr'                 | READ_ONLY e.code='fr'
          table: lang, value: code             | {'e':'en'}                   | 'en'                 | 'fr'                 | READ_ONLY e='fr'
          """)
  void anEditThatAnEmbedDoesNotAllowIsRevertedAndLogged(
      String embed, String document, String before, String after, String conflict) {
    SyncedRecordFixture record = embedding(embed, document);
    String rows = record.rows();

    record.editDocument(before, after);
    assertThat(record.rows()).isEqualTo(rows);
    assertThat(record.document()).isEqualTo(document);
    assertThat(record.conflicts()).containsExactly(conflict);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          table: card, allow: [update] | {'e':[{'id':1,'label':'a'}]} | {'e':[{'id':1,'label':'b'}]} | person card[1]{'label':'b'}
          table: card, allow: [delete] | {'e':[{'id':1,'label':'a'}]} | {'e':[]}                     | person
          table: card, allow: [insert] | {'e':[]}                     | {'e':[{'id':5,'label':'n'}]} | person card[5]{'label':'n'}
          table: lang, allow: [update] | {'e':{'id':1,'code':'en'}}   | {'e':{'id':1,'code':'EN'}}   | person lang{'id':1,'code':'EN'}
          """)
  void anEditThatAnEmbedAllowsReachesItsRows(
      String embed, String before, String after, String rows) {
    SyncedRecordFixture record = embedding(embed, before).saveDocument(after);
    assertThat(record.rows()).isEqualTo(rows);
    assertThat(record.conflicts()).isEmpty();
  }

  @Test
  void aDocumentThatMayNotBeDeletedIsWrittenAgain() {
    SyncedRecordFixture record =
        twoWay("allow: [update], fields: {login: login}").saveRow("{'login':'bob'}");
    assertThat(record.deleteDocument().document()).isEqualTo("{'login':'bob'}");
    assertThat(record.rows()).isEqualTo("person{'login':'bob'}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [insert, update]         | {'login':'bob'}
          [insert, update, delete] | none
          """)
  void aOneWayTargetKeepsWhatMayNotBeDeleted(String allowed, String document) {
    SyncedRecordFixture record =
        record("from: shop.person, to: docs.p, fields: {login: login}, allow: " + allowed);
    assertThat(record.saveRow("{'login':'bob'}").deleteRows().document()).isEqualTo(document);
  }
}
