package io.twinbase.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.value.ValueMismatchException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which rows a document stands for, for each kind of embed. */
final class EmbedShapesTest {
  private static final String TABLES =
      """
      lang (id SERIAL PRIMARY KEY, code TEXT);
      list (id SERIAL PRIMARY KEY, lang_id INT REFERENCES lang);
      cover (id INT PRIMARY KEY REFERENCES list, file_name TEXT);
      step (id SERIAL PRIMARY KEY, list_id INT REFERENCES list, pos INT, step_text TEXT);
      note (step_id INT REFERENCES step, n INT, body TEXT, PRIMARY KEY (step_id, n));
      tag (list_id INT REFERENCES list, tag TEXT);
      setting (id SERIAL PRIMARY KEY, list_id INT REFERENCES list, name TEXT, value TEXT NOT NULL);
      card (id SERIAL PRIMARY KEY, list_id INT REFERENCES list, label TEXT, active INT);
      track (id SERIAL PRIMARY KEY, title TEXT UNIQUE);
      liked (list_id INT REFERENCES list, track_id INT REFERENCES track, stars INT, PRIMARY KEY (list_id, track_id));
      queued (list_id INT REFERENCES list, pos INT, track_id INT NOT NULL REFERENCES track, PRIMARY KEY (list_id, pos));
      """;

  @TempDir static Path folder;

  private static Mapping embedding(String embed) {
    return new MappingFixture(folder, TABLES)
        .mapping("between: [shop.list, docs.list], fields: {}, embed: {" + embed + "}");
  }

  /** A column named like {@code e[]} holds the order of the embed's rows, by their keys. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          e: {table: card}                                            | {'e':[{'id':1,'label':'visa','active':1}]}     | list card[1]{'label':'visa','active':1}
          e: {table: card}                                            | {'e':[]}                                       | list
          a.b: {table: card, fields: {x.y: label}}                    | {'a':{'b':[{'id':1,'x':{'y':'visa'}}]}}        | list card[1]{'label':'visa'}
          e: {table: card, soft_delete: {column: active, deleted: false}} | {'e':[{'id':1,'label':'visa'}]}            | list card[1]{'label':'visa'}
          e: {table: step, fields: {}, embed: {notes: {table: note}}} | {'e':[{'id':7,'notes':[{'n':1,'body':'b'}]}]}  | list step[7] note[1]{'body':'b'}
          e: {table: step, fields: {}, order: pos}                    | {'e':[{'id':8},{'id':7}]}                      | list{'e[]':[[8],[7]]} step[7] step[8]
          e: {table: cover}                                           | {'e':{'file_name':'a.png'}}                    | list cover{'file_name':'a.png'}
          e: {table: cover}                                           | {'e':null}                                     | list
          e: {table: cover, flatten: true}                            | {'file_name':'a.png'}                          | list cover{'file_name':'a.png'}
          e: {table: setting, flatten: true, match: {name: unit}, fields: {unit: value}} | {'unit':'km'}               | list setting{'value':'km'}
          e: {table: tag, value: tag}                                 | {'e':['x','y']}                                | list tag[x] tag[y]
          e: {table: lang}                                            | {'e':{'id':1,'code':'en'}}                     | list lang{'id':1,'code':'en'}
          e: {table: lang, value: code}                               | {'e':'en'}                                     | list lang{'code':'en'}
          e: {table: track, through: {table: liked, fields: {stars: stars}}} | {'e':[{'id':1,'stars':5,'title':'One'}]} | list liked[1]{'stars':5} track{'title':'One'}
          e: {table: track, through: liked, value: title}             | {'e':['One']}                                  | list liked[One,1] track
          e: {table: track, through: queued, value: id, order: pos}   | {'e':[2,1,2]}                                  | list{'e[]':[[2,1],[1,1],[2,2]]} queued[1,1] track queued[2,1] track queued[2,2] track
          """)
  void aDocumentAndItsRowsGiveEachOther(String embed, String document, String rows) {
    SyncedRecordFixture record = new SyncedRecordFixture(embedding(embed)).saveRowsOf(document);
    assertThat(record.rows()).isEqualTo(rows);
    assertThat(record.document()).isEqualTo(document);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          e: {table: card}            | {'e':[{'id':1},{'id':1}]} | e[1] appears twice; give each element its own id
          e: {table: tag, value: tag} | {'e':['x','x']}           | e[x] appears twice; remove one
          """)
  void aDocumentThatNoRowsCanHoldIsRejected(String embed, String document, String reason) {
    assertThatThrownBy(() -> new SyncedRecordFixture(embedding(embed)).saveDocument(document))
        .isInstanceOf(ValueMismatchException.class)
        .hasMessageContaining(reason);
  }
}
