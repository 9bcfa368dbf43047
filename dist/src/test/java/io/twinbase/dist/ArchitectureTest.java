package io.twinbase.dist;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

final class ArchitectureTest {
  private static final String KERNEL = "io.twinbase.kernel..";
  private static final String[] FEATURES = {
    "io.twinbase.journal..",
    "io.twinbase.offline..",
    "io.twinbase.cluster..",
    "io.twinbase.migration.."
  };

  /** The features' tables in the ledger, and the capabilities of stores that only features use. */
  private static final String FEATURE_TYPES =
      "io\\.twinbase\\.(ledger|spi)\\.(Journal|SwitchedMapping|PartitionBarriers|DirtyKeyMessage|CentralSyncServerStore|GatewayCapableDocumentStore|AfterImageCapableStore).*";

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/testkit/"))
          .importPackages("io.twinbase");

  @Test
  void modulesUseOnlyThoseBelowThem() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("core")
        .definedBy("io.twinbase.core..")
        .layer("spi")
        .definedBy("io.twinbase.spi..")
        .layer("jdbc")
        .definedBy("io.twinbase.jdbc..")
        .layer("connectors")
        .definedBy(
            "io.twinbase.sqlite..",
            "io.twinbase.mysql..",
            "io.twinbase.postgres..",
            "io.twinbase.mongodb..",
            "io.twinbase.folder..",
            "io.twinbase.gtm..",
            "io.twinbase.hbase..",
            "io.twinbase.sqlserver..",
            "io.twinbase.oracle..",
            "io.twinbase.couchbase..",
            "io.twinbase.topics..",
            "io.twinbase.https..")
        .layer("config")
        .definedBy("io.twinbase.config..")
        .layer("ledger")
        .definedBy("io.twinbase.ledger..")
        .layer("records")
        .definedBy("io.twinbase.records..")
        .layer("kernel")
        .definedBy(KERNEL)
        .layer("features")
        .definedBy(FEATURES)
        .layer("engine")
        .definedBy("io.twinbase.engine..", "io.twinbase.api..")
        .layer("server")
        .definedBy("io.twinbase.server..", "io.twinbase.hub..")
        .layer("cli")
        .definedBy("io.twinbase.cli..")
        .layer("connect")
        .definedBy("io.twinbase.connect..")
        .layer("driver")
        .definedBy("io.twinbase.driver..")
        .layer("gateway")
        .definedBy("io.twinbase.gateway..")
        .ensureAllClassesAreContainedInArchitecture()
        .whereLayer("core")
        .mayNotAccessAnyLayer()
        .whereLayer("spi")
        .mayOnlyAccessLayers("core")
        .whereLayer("jdbc")
        .mayOnlyAccessLayers("core", "spi")
        .whereLayer("connectors")
        .mayOnlyAccessLayers("core", "spi", "jdbc")
        .whereLayer("config")
        .mayOnlyAccessLayers("core")
        .whereLayer("ledger")
        .mayOnlyAccessLayers("core", "spi")
        .whereLayer("records")
        .mayOnlyAccessLayers("core", "spi", "ledger")
        .whereLayer("kernel")
        .mayOnlyAccessLayers("core", "spi", "config", "ledger", "records")
        .whereLayer("features")
        .mayOnlyAccessLayers("core", "spi", "config", "ledger", "records", "kernel")
        .whereLayer("engine")
        .mayOnlyAccessLayers(belowTheEngineAnd())
        .whereLayer("server")
        .mayOnlyAccessLayers(belowTheEngineAnd("engine"))
        .whereLayer("cli")
        .mayOnlyAccessLayers(belowTheEngineAnd("engine", "server"))
        .whereLayer("connect")
        .mayOnlyAccessLayers(belowTheEngineAnd("engine"))
        .whereLayer("driver")
        .mayNotAccessAnyLayer()
        .whereLayer("gateway")
        .mayOnlyAccessLayers(belowTheEngineAnd("jdbc", "engine", "server", "driver"))
        .check(PRODUCT);
  }

  private static String[] belowTheEngineAnd(String... others) {
    return Stream.concat(
            Stream.of("core", "spi", "config", "ledger", "records", "kernel", "features"),
            Stream.of(others))
        .toArray(String[]::new);
  }

  @Test
  void theKernelKnowsNoFeature() {
    noClasses()
        .that()
        .resideInAPackage(KERNEL)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(FEATURES)
        .orShould()
        .dependOnClassesThat()
        .haveNameMatching(FEATURE_TYPES)
        .check(PRODUCT);
  }

  @Test
  void featuresDoNotUseEachOther() {
    slices()
        .matching("io.twinbase.(journal|offline|cluster|migration)..")
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
  }

  @Test
  void theCoreHasNoInputOutputOrClock() {
    noClasses()
        .that()
        .resideInAPackage("io.twinbase.core..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.io..", "java.nio.file..", "java.net..", "java.sql..", "java.util.concurrent..")
        .orShould()
        .callMethod(Instant.class, "now")
        .check(PRODUCT);
  }

  @Test
  void onlyTheLedgerSpeaksSqlInTheEngine() {
    noClasses()
        .that()
        .resideInAnyPackage("io.twinbase.engine..", "io.twinbase.records..", KERNEL)
        .or()
        .resideInAnyPackage(FEATURES)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.sql..", "org.sqlite..")
        .check(PRODUCT);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("io.twinbase.(**)").should().beFreeOfCycles().check(PRODUCT);
  }
}
