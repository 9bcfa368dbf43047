package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What {@code init} embeds, pairs and leaves out. */
final class InitChoicesTest extends SqliteAndFolderScenario {
  private CliProjectFixture.Result init(int exit, String other, String... options) {
    return project.expect(
        exit,
        Stream.concat(
                Stream.of("init", "sqlite:" + project.home.resolve("shop.db"), other),
                Stream.of(options))
            .toArray(String[]::new));
  }

  private InitOutputInspector propose(String statements, String... options) {
    project.sql(statements);
    init(0, "folder:" + project.home.resolve("docs"), options);
    return new InitOutputInspector(project.read("twinbase.yaml"));
  }

  @Test
  void onlyRowsThatShowASignOfOwnershipAreEmbedded() {
    InitOutputInspector file =
        propose(
            """
            CREATE TABLE users (id INTEGER PRIMARY KEY);
            CREATE TABLE user_profile (user_id INTEGER PRIMARY KEY REFERENCES users, bio TEXT);
            CREATE TABLE user_orders (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users ON DELETE CASCADE);
            CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users ON DELETE CASCADE);
            CREATE TABLE comments (id INTEGER PRIMARY KEY, body TEXT, post_id INT NOT NULL REFERENCES posts ON DELETE CASCADE,
              user_id INT NOT NULL REFERENCES users ON DELETE CASCADE);
            CREATE TABLE votes (comment_id INT REFERENCES comments, n INT, PRIMARY KEY (comment_id, n));
            CREATE TABLE post_audits (id INTEGER PRIMARY KEY, post_id INT NOT NULL REFERENCES posts ON DELETE RESTRICT);
            CREATE TABLE post_images (id INTEGER PRIMARY KEY, post_id INT NOT NULL REFERENCES posts);
            CREATE TABLE banners (id INTEGER PRIMARY KEY, image_id INT NOT NULL REFERENCES post_images)
            """,
            "--nest");

    assertThat(file.outline())
        .containsExactly(
            "banners",
            "post_audits",
            "post_images",
            "posts(comments: comments(votes: votes))",
            "user_orders",
            "users(profile: user_profile)");
    assertThat(file.commentOn("post_audits")).contains("RESTRICT");
    assertThat(file.commentOn("post_images")).contains("rows of banners point at it");
    assertThat(file.commentOn("comments")).contains("ON DELETE CASCADE");
    project.sync();
  }

  @Test
  void aTableThatLinksRowsOfOneTableShowsNoSecretOfTheirs() {
    propose(
        """
        CREATE TABLE users (id INTEGER PRIMARY KEY, password TEXT);
        CREATE TABLE follows (a INT NOT NULL REFERENCES users, b INT NOT NULL REFERENCES users);
        INSERT INTO users VALUES (1, 'one'), (2, 'two'); INSERT INTO follows VALUES (1, 2)
        """,
        "--nest");

    project.sync();
    assertDocument("users/1", "{'_id':1,'follows':[{'id':2}]}");
  }

  @Test
  void aRequiredTokenGetsNoConstantAndOtherColumnsAreNotTakenForSecrets() {
    InitOutputInspector file =
        propose(
            """
            CREATE TABLE clients (id INTEGER PRIMARY KEY, api_token TEXT NOT NULL, is_secret BOOLEAN,
              password_changed_at TEXT, token_count INT);
            CREATE TABLE sessions (id INTEGER PRIMARY KEY, title TEXT, room TEXT)
            """);

    assertThat(file.outline()).containsExactly("clients", "sessions");
    assertThat(file.at("clients", "exclude")).isEqualTo("[api_token]");
    assertThat(file.at("clients", "on_insert")).isNull();
    assertThat(file.commentOn("exclude")).contains("no constant is safe");
  }

  @Test
  void aCollectionIsPairedOnlyWhereThereIsNoDoubt() {
    project.save("orders/1", "{'n':1}");
    project.save("people/1", "{'n':1}");

    InitOutputInspector file =
        propose(
            """
            CREATE TABLE django_migrations (id INTEGER PRIMARY KEY);
            CREATE TABLE shop_order (id INTEGER PRIMARY KEY, n INT);
            CREATE TABLE cafe_order (id INTEGER PRIMARY KEY, n INT);
            CREATE TABLE shop_person (id INTEGER PRIMARY KEY, n INT)
            """);

    assertThat(file.outline()).containsExactly("cafe_order", "shop_order", "shop_person", "orders");
    assertThat(file.at("shop_order", "between")).endsWith("docs.shop_order]");
    assertThat(file.at("shop_person", "between")).endsWith("docs.people]");
    assertThat(file.commentOn("orders")).contains("Not paired with cafe_order or shop_order");
  }

  @Test
  void namingStylesFieldsAndEmbeds() {
    propose(
        """
        CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_by TEXT);
        CREATE TABLE line_items (id INTEGER PRIMARY KEY, order_id INT NOT NULL REFERENCES orders, unit_price INT);
        INSERT INTO orders VALUES (1, 'Ann'); INSERT INTO line_items VALUES (5, 1, 3)
        """,
        "--nest",
        "--naming",
        "camelCase");

    project.sync();
    assertDocument("orders/1", "{'_id':1,'placedBy':'Ann','lineItems':[{'id':5,'unitPrice':3}]}");
  }

  @Test
  void anUnknownStyleIsRefused() {
    assertThat(init(2, "folder:docs", "--naming", "kebab").err())
        .contains("'kebab' is not a style", "camelCase");
  }

  @Test
  void aSecretReachesAnotherTableOnlyIfThatHasItsColumn() {
    String staff = "CREATE TABLE staff (id INTEGER PRIMARY KEY, password TEXT)";
    project.sql(staff + "; CREATE TABLE users (id INTEGER PRIMARY KEY, password TEXT)");
    project.sql("copy.db", staff);

    init(0, "sqlite:" + project.home.resolve("copy.db"));

    InitOutputInspector file = new InitOutputInspector(project.read("twinbase.yaml"));
    assertThat(file.at("staff", "exclude")).isNull();
    assertThat(file.at("users", "exclude")).isEqualTo("[password]");
    project.sync();
  }

  @Test
  void theTableOfAManyToManyFieldIsNoRivalOfItsModel() {
    project.save("categories/1", "{'name':'tea'}");

    InitOutputInspector file =
        propose(
            """
            CREATE TABLE django_migrations (id INTEGER PRIMARY KEY);
            CREATE TABLE shop_product (id INTEGER PRIMARY KEY);
            CREATE TABLE shop_category (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE shop_product_categories (id INTEGER PRIMARY KEY,
              product_id INT NOT NULL REFERENCES shop_product, category_id INT NOT NULL REFERENCES shop_category)
            """);

    assertThat(file.at("shop_category", "between")).endsWith("docs.categories]");
    assertThat(file.text()).doesNotContain("objectid");
  }

  @Test
  void textThatIsCheckedToBeJsonIsCastUnlessTheDocumentsHaveStrings() {
    project.save("t/2", "{'_id':2,'attrs':{},'raw':'{}'}");

    InitOutputInspector file =
        propose(
            """
            CREATE TABLE t (id INTEGER PRIMARY KEY, kind TEXT,
              "attrs" text NOT NULL CHECK ((JSON_VALID("attrs") OR "attrs" IS NULL)),
              raw TEXT CHECK (json_valid(raw)), body TEXT CHECK ((json_valid(body)) OR kind = 'plain'));
            INSERT INTO t VALUES (1, 'plain', '{"a": 1}', NULL, 'x')
            """);

    assertThat(file.at("t", "fields")).isEqualTo("{attrs={type=json}}");
    assertThat(file.commentOn("attrs")).contains("JSON as text");
    project.sync();
    assertDocument("t/1", "{'_id':1,'kind':'plain','attrs':{'a':1},'raw':null,'body':'x'}");
  }
}
