package io.twinbase.core.mapping;

/** The rule that settles a conflict between concurrent edits. */
public enum ConflictRule {
  /** The later edit wins. */
  LATEST,
  /** Each side keeps its own version until the user chooses one. */
  MANUAL,
  FIRST_WINS,
  SECOND_WINS,
  /** The amounts by which both sides changed the value are added up. */
  SUM,
  MAX,
  MIN;

  public static ConflictRule favouring(Side side) {
    return side == Side.FIRST ? FIRST_WINS : SECOND_WINS;
  }

  public boolean favoursOneSide() {
    return this == FIRST_WINS || this == SECOND_WINS;
  }

  public boolean comparesValues() {
    return this == MAX || this == MIN;
  }
}
