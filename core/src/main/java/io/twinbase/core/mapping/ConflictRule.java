package io.twinbase.core.mapping;

/** How edits that meet are settled. */
public enum ConflictRule {
  /** The later edit wins. */
  LATEST,
  /** Each side keeps its own until a person decides. */
  MANUAL,
  FIRST_WINS,
  SECOND_WINS,
  /** Changes add up. */
  SUM,
  MAX,
  MIN;

  public static ConflictRule favouring(Side side) {
    return side == Side.FIRST ? FIRST_WINS : SECOND_WINS;
  }

  public boolean favoursAStore() {
    return this == FIRST_WINS || this == SECOND_WINS;
  }

  public boolean comparesValues() {
    return this == MAX || this == MIN;
  }
}
