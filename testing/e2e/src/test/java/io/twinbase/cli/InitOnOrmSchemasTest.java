package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.io.InputStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;

/** {@code init} on the schemas that Django, Rails and Prisma create, and a sync with its file. */
final class InitOnOrmSchemasTest extends DatabaseServerScenario {
  private static final String USER = "ObjectId('65a000000000000000000001')";
  private static final String ORDER = "ObjectId('65a000000000000000000002')";

  private void create(String schema) throws IOException {
    open(SharedTestServers.POSTGRES);
    try (InputStream script = getClass().getResourceAsStream("orm/" + schema + ".sql")) {
      pair.sql(new String(requireNonNull(script).readAllBytes(), UTF_8));
    }
  }

  private InitOutputInspector init(String... options) {
    project.expect(
        0,
        Stream.concat(
                Stream.of("init", pair.server.url(pair.name), pair.mongo.url(pair.name)),
                Stream.of(options))
            .toArray(String[]::new));
    return new InitOutputInspector(project.read("twinbase.yaml").replace(pair.name + ".", "shop."));
  }

  @Test
  void django() throws IOException {
    create("django");
    pair.sql(
        """
        INSERT INTO auth_user VALUES (DEFAULT, 'pbkdf2_sha256$1$salt$hash', NULL, false, 'dana', '', '', '', false, true, now());
        INSERT INTO shop_order (number, status, delivery_note, customer_id) VALUES ('D1', 'new', '', 1);
        INSERT INTO shop_tag (name) VALUES ('rush');
        INSERT INTO shop_order_watchers (order_id, user_id) VALUES (1, 1)
        """);

    InitOutputInspector file = init("--nest");

    assertThat(file.outline())
        .containsExactly(
            "auth_group",
            "auth_user(groups: auth_group via auth_user_groups)",
            "shop_order(labels: shop_tag via shop_order_labels, watchers: auth_user via"
                + " shop_order_watchers, items: shop_orderitem)",
            "shop_review",
            "shop_tag");
    assertThat(file.leftOut())
        .containsExactlyInAnyOrder(
            "shop.auth_group_permissions",
            "shop.auth_permission",
            "shop.auth_user_user_permissions",
            "shop.django_admin_log",
            "shop.django_content_type",
            "shop.django_migrations",
            "shop.django_session");
    assertThat(file.at("auth_user", "on_insert")).isEqualTo("{password=!}");
    assertThat(file.commentOn("shop_order")).contains("nothing shows that auth_user owns");
    assertThat(file.commentOn("items")).contains("shop_order own those of shop_orderitem");

    project.sync();
    assertThat(pair.documents("auth_user") + " " + pair.documents("shop_order"))
        .contains("dana")
        .doesNotContain("pbkdf2");
    pair.update("shop_order", 1, "{$push: {labels: {id: 1}}, $set: {watchers: []}}");
    project.sync();
    assertThat(pair.query("SELECT order_id, tag_id FROM shop_order_labels")).isEqualTo("1,1");
    assertThat(pair.query("SELECT count(*) FROM shop_order_watchers")).isEqualTo("0");
  }

  @Test
  void railsWithMongoose() throws IOException {
    create("rails");
    pair.insert("users", "{_id: " + USER + ", email_address: 'm@example.com', __v: 0}");
    pair.insert(
        "orders",
        "{_id: %s, user_id: %s, status: 'new', items: [], __v: 0}".formatted(ORDER, USER));
    pair.sql(
        """
        INSERT INTO products (title) VALUES ('tea'); INSERT INTO categories (name) VALUES ('drinks'), ('food');
        INSERT INTO categories_products VALUES (1, 1)
        """);

    InitOutputInspector file = init("--nest");

    assertThat(file.outline())
        .containsExactly(
            "admins",
            "categories",
            "orders(items: line_items)",
            "products(categories: categories via categories_products)",
            "users");
    assertThat(file.leftOut())
        .containsExactly("shop.ar_internal_metadata", "shop.schema_migrations", "shop.sessions");
    assertThat(file.at("orders", "version")).isEqualTo("shop.lock_version");
    assertThat(file.at("users", "exclude")).isEqualTo("[password_digest, reset_password_token]");
    assertThat(file.at("admins", "exclude")).isEqualTo("[encrypted_password]");
    assertThat(file.at("admins", "on_insert")).isNull();

    giveReplicaIdentity(file, "categories_products");
    assertThat(pair.query("SELECT password_digest FROM users")).matches("\\$2a\\$12\\$\\.{53}");
    ObjectId food =
        requireNonNull(pair.collection("categories").find(new Document("name", "food")).first())
            .getObjectId("_id");
    pair.collection("products")
        .updateOne(
            new Document(),
            new Document("$push", new Document("categories", new Document("id", food))));
    project.sync();
    assertThat(pair.query("SELECT * FROM categories_products ORDER BY 1")).isEqualTo("1,1; 2,1");
  }

  @Test
  void aLinkTableWithoutAKeyIsMappedWithoutNestToo() throws IOException {
    create("rails");
    pair.sql("INSERT INTO categories_products VALUES (1, 2)");

    giveReplicaIdentity(init(), "categories_products");

    assertThat(pair.documents("categories_products").toString()).contains("product_id");
    pair.insert("categories_products", "{_id: {category_id: 3, product_id: 4}}");
    project.sync();
    assertThat(pair.query("SELECT * FROM categories_products ORDER BY 1")).isEqualTo("1,2; 3,4");
  }

  @Test
  void prisma() throws IOException {
    create("prisma");
    pair.sql(
        """
        INSERT INTO "User" VALUES (1, 'p@example.com', 'hash'); INSERT INTO "Post" VALUES (1, 1);
        INSERT INTO "Tag" VALUES (1, 'news'), (2, 'tech'); INSERT INTO "_PostToTag" VALUES (1, 1)
        """);
    pair.insert("posts", "{_id: 2, authorId: 1, tags: ['tech']}");

    InitOutputInspector file = init("--nest");

    assertThat(file.outline())
        .containsExactly(
            "Order(items: OrderItem)",
            "OrderRefund",
            "Post(tags: Tag via _PostToTag)",
            "Tag",
            "User");
    assertThat(file.leftOut()).containsExactly("shop.Session", "shop._prisma_migrations");
    assertThat(file.commentOn("OrderRefund")).contains("ON DELETE RESTRICT");
    assertThat(file.at("User", "exclude")).isEqualTo("[passwordHash]");

    giveReplicaIdentity(file, "\"_PostToTag\"");
    assertThat(pair.document("posts", 1).getList("tags", String.class)).containsExactly("news");
    assertThat(pair.query("SELECT * FROM \"_PostToTag\" ORDER BY 1")).isEqualTo("1,1; 2,2");
  }

  /** Runs the statement that the file asks for, and syncs. */
  private void giveReplicaIdentity(InitOutputInspector file, String table) {
    String statement = "ALTER TABLE " + table + " REPLICA IDENTITY FULL";
    assertThat(file.text()).contains("Fix this before the first sync", statement);
    pair.sql(statement);
    project.sync();
  }

  @Test
  void aMongooseCollectionGetsATableWithoutItsSecretsOrItsVersion() {
    open(SharedTestServers.POSTGRES);
    pair.insert("users", "{_id: " + USER + ", firstName: 'Mona', passwordHash: 'x', __v: 3}");
    pair.insert(
        "sessions", "{_id: 'abc', session: '{}', expires: ISODate('2030-01-01T00:00:00Z')}");

    assertThat(init("--naming", "snake_case").leftOut()).containsExactly("docs.sessions");

    project.sync();
    assertThat(
            pair.query(
                "SELECT column_name FROM information_schema.columns WHERE table_name = 'users'"
                    + " ORDER BY ordinal_position"))
        .isEqualTo("_id; first_name");
    assertThat(project.read("twinbase.yaml")).contains("id: objectid");
  }

  @Test
  void anEmptyCollectionGetsObjectIdsAndANewOneGetsAHint() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        "CREATE TABLE orders (id SERIAL PRIMARY KEY); CREATE TABLE notes (id SERIAL PRIMARY KEY)");
    pair.insert("orders", "{_id: 1}");
    pair.delete("orders", 1);

    InitOutputInspector file = init();

    assertThat(file.at("orders", "id")).isEqualTo("objectid");
    assertThat(file.at("notes", "id")).isNull();
    assertThat(file.commentOn("mappings")).contains("Mongoose", "'id: objectid'");
  }
}
