package io.twinbase.kernel.transaction;

import java.util.Optional;
import java.util.stream.Stream;

/** Why a flow that can keep its source transactions whole is applying them in parts for now. */
public enum PartialApplyReason {
  BACKLOG("more changes are waiting than one transaction can hold"),
  NO_SNAPSHOT(
      "the source's change feed is too far behind, or no snapshot of the source can be read"),
  SCAN("a mapping between these stores is being copied or scanned"),
  REFRESH("the records that embed a changed read-only row are being refreshed"),
  REFUSAL("a write was refused or found a lock, and the records at fault are being searched for"),
  PAUSE("a mapping between these stores is paused"),
  SCHEDULE("a mapping between these stores is waiting for its schedule");

  private final String text;

  PartialApplyReason(String text) {
    this.text = text;
  }

  static Optional<PartialApplyReason> withText(String text) {
    return Stream.of(values()).filter(reason -> reason.text.equals(text)).findFirst();
  }

  /** Returns the reason in words that complete "because". */
  public String text() {
    return text;
  }
}
