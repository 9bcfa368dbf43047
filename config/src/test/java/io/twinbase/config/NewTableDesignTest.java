package io.twinbase.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.Table;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tables that a first start creates, from documents or as the mirror of another table. */
final class NewTableDesignTest {
  private static final String USERS = "between: [docs.users, shop.users], ";

  @TempDir static Path folder;

  private static String design(String settings, String document) {
    return new MappingFixture(folder, "")
        .designTables(USERS + settings, document).stream()
            .map(table -> table.name() + table.columnNames())
            .collect(joining(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          naming: snake_case                       | {'_id':1,'firstName':'Ann','userID':4}     | users[_id, first_name, userID]
          exclude: [password]                      | {'_id':1,'name':'a','password':'p'}        | users[_id, name]
          exclude: [profile.ssn], others: true, fields: {profile.city: city} | {'_id':1,'profile':{'ssn':1,'city':'c'}} | users[_id, city]
          embed: {cards: {table: cards, exclude: [cvv]}} | {'_id':1,'cards':[{'id':1,'cvv':7}]} | users[_id] cards[users_id, id]
          embed: {lines: {table: lines}}           | {'_id':1,'lines':[{'x':1},{'x':1}]}        | users[_id] lines[_key, users_id, x]
          """)
  void documentsGiveTheColumns(String settings, String document, String tables) {
    assertThat(design(settings, document)).isEqualTo(tables);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          naming: snake_case     | {'_id':1,'firstName':'Ann','first_name':'A'} | fields: {first_name: COLUMN}
          exclude: [profile.ssn] | {'_id':1,'profile':{'ssn':1,'city':'c'}}     | replicated whole
          """)
  void documentsThatNoTableFitsAreRefused(String settings, String document, String message) {
    assertThatThrownBy(() -> design(settings, document))
        .isInstanceOf(Problem.class)
        .hasMessageContaining(message);
  }

  @Test
  void namingStylesTheColumnsOfAMirror() {
    BoundMapping bound =
        new MappingFixture(folder, "t (userId INT PRIMARY KEY, createdBy TEXT)")
            .bind("between: [shop.t, ods.t], naming: snake_case");

    Table mirror = bound.tables(Side.SECOND).get(0);
    assertThat(mirror.columnNames()).containsExactly("user_id", "created_by");
    assertThat(mirror.key()).containsExactly("user_id");
    assertThat(bound.mapping().root().field("createdBy"))
        .map(ColumnBinding::field)
        .hasValue("created_by");
  }
}
