package io.twinbase.config.legacy;

import java.util.LinkedHashSet;
import java.util.Set;

/** What an import has to say: why it cannot be made, and what it has made differently. */
final class LegacyImportFindings {
  final Set<String> faults = new LinkedHashSet<>();
  final Set<String> notes = new LinkedHashSet<>();
}
