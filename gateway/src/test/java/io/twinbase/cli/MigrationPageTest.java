package io.twinbase.cli;

import io.twinbase.testkit.Servers;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class MigrationPageTest {
  @Test
  void migratesSwitchesAndGoesBack(@TempDir Path home) throws Exception {
    try (Site site =
            new Site(
                home,
                Servers.MARIADB,
                "CREATE TABLE item (id INT PRIMARY KEY); INSERT INTO item VALUES (1)",
                "'" + Servers.MONGODB.url("*") + "'",
                Site.mappings("item"));
        Room room = new Room(site.project);
        Tab tab = new Tab(room.url)) {
      room.token = Site.TOKEN;
      tab.visit("migration", "Sign in");
      tab.page.getByLabel("Token").fill(Site.TOKEN);
      tab.button("Sign in").click();
      tab.sees("unmigrated");
      tab.button("Migrate item").click();
      tab.button("Verify item").click();
      tab.sees("Found equal");
      tab.button("Switch item").click();
      tab.confirm();
      tab.sees("served by docs");
      tab.inspect("migration");
      room.await("/api/gateway", "/tables/0/switched", "true");
      room.post("/api/switch", "{'mappings': ['item'], 'back': true}");
      tab.sees("served by shop");
    }
  }
}
