package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.foreignKey;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.table;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import io.twinbase.testkit.memory.MemoryServerContents.Address;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A bank whose total never changes. Its money lies in two flat tables, and in the pockets that are
 * nested in wallets. Applications on both sides move money, open and close accounts, and hand
 * pockets to other wallets.
 *
 * <p>Both sides change the balances of the permanent accounts, which merge as sums. All else is
 * changed by one side only, so that no conflict can rightly split a transaction.
 */
final class BankWorkload {
  static final String CONFIGURATION =
      """
      name: simulation
      stores: {sql: "memory:", docs: "memory:"}
      mappings:
        checking: {between: [sql.checking, docs.checking], merge: {balance: sum}}
        savings: {between: [sql.savings, docs.savings], merge: {balance: sum}}
        wallets: {between: [sql.wallets, docs.wallets], embed: {pockets: {table: pockets}}}
      """;
  static final long TOTAL = 2000;

  private static final List<String> ACCOUNTS = List.of("checking", "savings");
  private static final int PERMANENT_ACCOUNTS = 10;
  private static final int WALLETS = 3;

  private final SimulatedEnvironment environment;
  private final PerSide<List<Address>> ownAccounts = PerSide.from(side -> new ArrayList<>());
  private int lastId = 100;

  BankWorkload(SimulatedEnvironment environment) {
    this.environment = environment;
    MemoryServer sql = environment.servers.first();
    ACCOUNTS.forEach(name -> sql.define(table(name, List.of(), integer("id"), integer("balance"))));
    sql.define(table("wallets", List.of(), integer("id")));
    sql.define(
        table(
            "pockets",
            List.of(foreignKey("pockets", "wallet_id", "wallets")),
            integer("id"),
            integer("wallet_id"),
            integer("balance")));
    sql.change(
        tables -> {
          for (int id = 1; id <= PERMANENT_ACCOUNTS; id++) {
            for (String name : ACCOUNTS) {
              tables
                  .of(name)
                  .put(Key.of(id), account(Side.FIRST, id, TOTAL / 2 / PERMANENT_ACCOUNTS));
            }
          }
          for (int id = 1; id <= WALLETS; id++) {
            tables.of("wallets").put(Key.of(id), Row.of(List.of("id"), Key.of(id)));
          }
        });
    sql.publish();
  }

  private static Row account(Side side, int id, long balance) {
    return Row.of(List.of(side == Side.FIRST ? "id" : "_id"), Key.of(id))
        .with("balance", new Value.Int(balance));
  }

  /** Adds up all money, whether the contents are tables or collections. */
  static long total(MemoryServerContents contents) {
    Stream<Value> nested =
        contents.of("wallets").values().stream()
            .flatMap(
                wallet ->
                    wallet.get("pockets") instanceof Value.Array pockets
                        ? pockets.elements().stream()
                        : Stream.empty())
            .map(pocket -> ((Value.Struct) pocket).find("balance"));
    Stream<Value> flat =
        Stream.of("checking", "savings", "pockets")
            .flatMap(name -> contents.of(name).values().stream())
            .map(row -> row.get("balance"));
    return Stream.concat(nested, flat).mapToLong(balance -> ((Value.Int) balance).value()).sum();
  }

  /** Runs one transaction on one side. */
  void transact(Side side) {
    environment.servers.get(side).change(contents -> transact(side, contents));
  }

  private void transact(Side side, MemoryServerContents contents) {
    long amount = 1L + environment.random.nextInt(50);
    List<Address> own = ownAccounts.get(side);
    switch (environment.random.nextInt(side == Side.FIRST ? 10 : 6)) {
      case 0 -> {
        Address opened = new Address(pick(ACCOUNTS), Key.of(++lastId));
        contents.of(opened.dataset()).put(opened.key(), account(side, lastId, amount));
        own.add(opened);
        add(contents, permanentAccount(), -amount);
      }
      case 1 -> {
        if (!own.isEmpty()) {
          close(contents, own.remove(environment.random.nextInt(own.size())));
        }
      }
      case 6 -> {
        contents
            .of("pockets")
            .put(Key.of(++lastId), account(side, lastId, amount).with("wallet_id", anyWallet()));
        add(contents, permanentAccount(), -amount);
      }
      case 7 -> anyPocket(contents).ifPresent(pocket -> close(contents, pocket));
      case 8 ->
          anyPocket(contents)
              .ifPresent(
                  pocket ->
                      contents
                          .of("pockets")
                          .put(pocket.key(), contents.at(pocket).with("wallet_id", anyWallet())));
      case 9 -> anyPocket(contents).ifPresent(pocket -> transfer(contents, pocket, amount));
      default ->
          transfer(
              contents,
              own.isEmpty() || environment.chance(0.7) ? permanentAccount() : pick(own),
              amount);
    }
  }

  private void transfer(MemoryServerContents contents, Address from, long amount) {
    add(contents, from, -amount);
    add(contents, permanentAccount(), amount);
  }

  private void close(MemoryServerContents contents, Address account) {
    add(
        contents,
        permanentAccount(),
        balanceOf(contents.of(account.dataset()).remove(account.key())));
  }

  private static void add(MemoryServerContents contents, Address account, long amount) {
    Row row = contents.at(account);
    contents
        .of(account.dataset())
        .put(account.key(), row.with("balance", new Value.Int(balanceOf(row) + amount)));
  }

  private static long balanceOf(Row account) {
    return ((Value.Int) account.get("balance")).value();
  }

  private Address permanentAccount() {
    return new Address(pick(ACCOUNTS), Key.of(1 + environment.random.nextInt(PERMANENT_ACCOUNTS)));
  }

  private Value anyWallet() {
    return new Value.Int(1 + environment.random.nextInt(WALLETS));
  }

  private Optional<Address> anyPocket(MemoryServerContents contents) {
    List<Key> keys = List.copyOf(contents.of("pockets").keySet());
    return keys.isEmpty() ? Optional.empty() : Optional.of(new Address("pockets", pick(keys)));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(environment.random.nextInt(choices.size()));
  }
}
