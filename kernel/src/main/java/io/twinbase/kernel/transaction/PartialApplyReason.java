package io.twinbase.kernel.transaction;

/** Why a flow that can keep its source transactions whole is applying them in parts for now. */
public enum PartialApplyReason {
  BACKLOG("more changes are waiting than one transaction can hold"),
  NO_SNAPSHOT(
      "the source's change feed is too far behind, or no snapshot of the source can be read"),
  SCAN("a mapping between these stores is being copied or scanned"),
  REFRESH("the records that embed a changed read-only row are being refreshed"),
  PAUSE("a mapping between these stores is paused");

  private final String text;

  PartialApplyReason(String text) {
    this.text = text;
  }

  /** Returns the reason in words that complete "because". */
  public String text() {
    return text;
  }
}
