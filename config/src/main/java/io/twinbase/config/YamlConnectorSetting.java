package io.twinbase.config;

import io.twinbase.core.ConnectorConfigNode;
import io.twinbase.core.Problem;
import io.twinbase.core.RunSchedule;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Presents a {@link YamlNode} to a connector as a {@link ConnectorConfigNode}. */
record YamlConnectorSetting(YamlNode yaml) implements ConnectorConfigNode {
  @Override
  public String name() {
    return yaml.key().text();
  }

  @Override
  public boolean isMap() {
    return yaml.isMap();
  }

  @Override
  public String text() {
    return yaml.token().text();
  }

  @Override
  public boolean flag() {
    return yaml.flag();
  }

  @Override
  public RunSchedule timing() {
    return CronSchedule.of(yaml.token());
  }

  @Override
  public List<ConnectorConfigNode> items() {
    return yaml.items().stream().<ConnectorConfigNode>map(YamlConnectorSetting::new).toList();
  }

  @Override
  public List<ConnectorConfigNode> entries() {
    return yaml.entries().values().stream()
        .<ConnectorConfigNode>map(YamlConnectorSetting::new)
        .toList();
  }

  @Override
  public Optional<ConnectorConfigNode> find(String key) {
    return yaml.find(key).map(YamlConnectorSetting::new);
  }

  @Override
  public ConnectorConfigNode require(String key, String fix) {
    return new YamlConnectorSetting(yaml.require(key, fix));
  }

  @Override
  public ConnectorConfigNode allowing(String what, List<String> keys) {
    return new YamlConnectorSetting(yaml.allowing(what, keys));
  }

  @Override
  public Problem problem(String reason, String fix) {
    return yaml.key().problem(reason, fix);
  }

  @Override
  public Problem unknown(String word, String what, Collection<String> known) {
    return yaml.key().withText(word).unknown(what, known);
  }

  @Override
  public Duration duration() {
    return yaml.duration();
  }
}
