package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.Test;

/** A reason that may not quote a value still says what is wrong. */
final class RedactedParkingReasonTest extends DatabaseServerScenario {
  @Test
  void aValueInThePlaceOfAnObjectIsNamedByItsKind() {
    open(SharedTestServers.POSTGRES);
    pair.sql("CREATE TABLE t (id INT PRIMARY KEY, phone TEXT)");
    pair.configure(
        "t: {from: docs.t, to: shop.t, fields: {contact.phone: {column: phone, mask: redact}}}");
    pair.insert("t", "{_id: 1, contact: 'SECRET'}");

    assertThat(project.expect(0, "check").out()).doesNotContain("SECRET");
    project.expect(1, "sync");
    assertThat(project.expect(1, "parked").out())
        .contains("contact: a string is not an object")
        .doesNotContain("SECRET");
  }

  @Test
  void aWithheldMessageLeavesTheMeaningOfItsState() {
    open(SharedTestServers.POSTGRES);
    pair.sql("CREATE TABLE t (id INT PRIMARY KEY, address INET, pin TEXT)");
    pair.configure("t: {between: [shop.t, docs.t], exclude: [pin]}");
    pair.insert("t", "{_id: 1, address: 'nowhere'}");

    project.expect(1, "sync");
    assertThat(project.expect(1, "parked").out())
        .contains("SQLSTATE 22P02: a value is not valid for its type");
  }
}
