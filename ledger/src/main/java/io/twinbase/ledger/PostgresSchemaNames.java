package io.twinbase.ledger;

/** The quoted names of a sync's schemas in PostgreSQL. A sync's name has no dot and no quote. */
record PostgresSchemaNames(String sync) {
  /** The schema that holds a whole ledger, or the shared tables of a split ledger. */
  String main() {
    return named("");
  }

  String partition(int index) {
    return named("." + index);
  }

  /** The schema of the views through which all partitions read as one ledger. */
  String union() {
    return named(".all");
  }

  private String named(String suffix) {
    return "\"_twinbase_" + sync + suffix + "\"";
  }
}
