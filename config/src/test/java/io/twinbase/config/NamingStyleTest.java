package io.twinbase.config;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class NamingStyleTest {
  @ParameterizedTest
  @CsvSource({
    "first_name, firstName, first_name",
    "firstName, firstName, first_name",
    "FirstName, firstName, first_name",
    "FIRST_NAME, firstName, first_name",
    "userID, userID, user_id",
    "URLPath, urlPath, url_path",
    "address_2, address2, address_2",
    "größe_öl, größeÖl, größe_öl",
    "a_$b, a$b, a_$b",
    "class_, class_, class_",
    "_id, _id, _id",
    "__v, __v, __v"
  })
  void aNameIsPutIntoEachStyle(String name, String camel, String snake) {
    assertThat(NamingStyle.CAMEL_CASE.apply(name)).isEqualTo(camel);
    assertThat(NamingStyle.SNAKE_CASE.apply(name)).isEqualTo(snake);
  }

  @ParameterizedTest
  @CsvSource({
    "CAMEL_CASE, false, nickName, nick_name",
    "CAMEL_CASE, false, userID, userID",
    "CAMEL_CASE, false, nick_name, ",
    "SNAKE_CASE, false, nick_name, nickName",
    "SNAKE_CASE, true, nickName, nick_name",
    "SNAKE_CASE, true, userID, userID",
    "SNAKE_CASE, true, nick_name, ",
    "CAMEL_CASE, true, nick_name, nickName"
  })
  void aNewColumnLeadsBackToItsField(
      NamingStyle style, boolean documentsFirst, String field, String column) {
    assertThat(new FieldNaming(style, documentsFirst).columnOf(field).orElse(null))
        .isEqualTo(column);
  }
}
