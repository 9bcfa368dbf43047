package io.twinbase.config.legacy;

import java.util.LinkedHashSet;
import java.util.Set;

/** Collects the errors that prevent an import, and notes on what was translated differently. */
final class LegacyImportFindings {
  final Set<String> faults = new LinkedHashSet<>();
  final Set<String> notes = new LinkedHashSet<>();
}
