package io.twinbase.engine.simulation;

/** Some tables with their mappings, the applications that edit them, and the checks at the end. */
interface Workload {
  /** Its entries under {@code mappings} in the configuration, one to a line. */
  String mappings();

  /** Runs one transaction of an application. */
  void edit();

  /**
   * Does what a person would about a record that a store rightly refuses, if the record is one of
   * this workload's.
   */
  default void fix(LedgerContents.Parked parked) {}

  /** Checks the stores once the sync is at rest and nothing needs attention. */
  void check(LedgerContents ledger);
}
