package io.twinbase.config;

import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;

/**
 * Decides which keys of a YAML map may be part of a secret, and so must not appear in an error.
 * YAML reads {@code {password: ab,cd}} as two keys, the second of them {@code cd}. It reads {@code
 * {password:abcd}}, which lacks a space, as one key.
 */
final class YamlErrorSecretDetector {
  private static final Pattern SECTION_OF_SECRETS = Pattern.compile("stores|tokens|client");
  private static final Pattern KEY_OF_SECRET =
      Pattern.compile("(?is)(url|password|pwd|tokens?|mask_key)\\b.*|.*://.*");
  private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}\\p{N}_.-]+");

  private final boolean holdsSecrets;
  private final boolean isInBraces;

  /** Inspects one map. {@code name} is the key whose value the map is. */
  YamlErrorSecretDetector(String name, MappingNode map) {
    holdsSecrets =
        SECTION_OF_SECRETS.matcher(name).matches()
            || map.getValue().stream().anyMatch(YamlErrorSecretDetector::isSecret);
    isInBraces = map.getFlowStyle() == FlowStyle.FLOW;
  }

  boolean mayBeSecret(Node key) {
    return holdsSecrets && (isInBraces || !PLAIN_NAME.matcher(textOf(key)).matches());
  }

  private static boolean isSecret(NodeTuple entry) {
    return entry.getValueNode() instanceof ScalarNode value
        && (KEY_OF_SECRET.matcher(textOf(entry.getKeyNode())).matches()
            || value.getValue().contains("://"));
  }

  private static String textOf(Node node) {
    return node instanceof ScalarNode scalar ? scalar.getValue() : "";
  }
}
