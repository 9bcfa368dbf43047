package io.twinbase.hbase;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.replication.ReplicationPeerConfig;
import org.apache.hadoop.hbase.replication.ReplicationPeerDescription;

/**
 * Manages the replication peer through which the region servers fill one sync's {@link
 * HbaseChangeLog}.
 */
record HbaseReplicationPeer(
    HbaseConnection connection, HbaseTableAdmin tableAdmin, HbaseChangeLog log, String family) {
  private static final String ENDPOINT = "io.twinbase.hbase.endpoint.ChangeEndpoint";

  /** A peer's id cannot have a hyphen. */
  String id() {
    return "twinbase_"
        + connection.namespace
        + "_"
        + log.writer().replace("_", "__").replace("-", "_0");
  }

  Optional<ReplicationPeerDescription> find() {
    return connection.ask(admin -> admin.listReplicationPeers(Pattern.compile(id()))).stream()
        .findFirst();
  }

  /** Whether a table's changes reach the log. */
  Predicate<String> followed() {
    Map<TableName, List<String>> listed =
        find().map(peer -> peer.getPeerConfig().getTableCFsMap()).orElse(Map.of());
    return table ->
        List.of(family).equals(listed.get(connection.name(table)))
            && tableAdmin.isReplicated(table);
  }

  /**
   * Makes the peer replicate exactly these tables. Returns the reason if the cluster refuses the
   * peer.
   *
   * @param trusted the tables for which a saved position assumes that no change went unlogged
   */
  Optional<String> install(List<String> watched, Set<String> trusted) {
    tableAdmin.createOwnTable();
    Optional<ReplicationPeerDescription> present = find();
    // The new history begins first, so that a crash cannot hide a period without capture.
    if (present.isEmpty()
        || log.after(0).history().isEmpty()
        || !watched.stream().filter(trusted::contains).allMatch(followed())) {
      log.beginHistory();
    }
    Map<TableName, List<String>> wanted =
        watched.stream().collect(Collectors.toMap(connection::name, table -> List.of(family)));
    ReplicationPeerConfig settings =
        ReplicationPeerConfig.newBuilder()
            .setReplicationEndpointImpl(ENDPOINT)
            .setReplicateAllUserTables(false)
            .setTableCFsMap(wanted)
            .putConfiguration(
                "twinbase.table", connection.name(HbaseTableAdmin.OWN).getNameAsString())
            .putConfiguration("twinbase.row", log.rowName())
            .build();
    Optional<String> refusal = present.isEmpty() ? add(settings) : Optional.empty();
    if (refusal.isEmpty()) {
      if (present
          .filter(peer -> !wanted.equals(peer.getPeerConfig().getTableCFsMap()))
          .isPresent()) {
        connection.administer(admin -> admin.updateReplicationPeerConfig(id(), settings));
      }
      watched.forEach(tableAdmin::enableReplication);
    }
    return refusal;
  }

  private Optional<String> add(ReplicationPeerConfig settings) {
    return connection.ask(
        admin -> {
          try {
            admin.addReplicationPeer(id(), settings);
            return Optional.empty();
          } catch (DoNotRetryIOException e) {
            if (String.valueOf(e.getMessage()).contains(ENDPOINT)) {
              return Optional.of("its servers do not have twinbase-hbase-endpoint.jar");
            }
            throw e;
          }
        });
  }

  boolean hasLog() {
    return !log.after(0).history().isEmpty();
  }

  /** Removes the peer and its log, and returns a description of each thing that it removed. */
  List<String> remove() {
    // Listing peers needs an administrator's rights, and without a log there is no peer.
    boolean exists = hasLog() && find().isPresent();
    if (exists) {
      connection.administer(admin -> admin.removeReplicationPeer(id()));
    }
    log.remove();
    return exists ? List.of("replication peer " + id()) : List.of();
  }
}
