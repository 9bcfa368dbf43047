<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.twinbase</groupId>
    <artifactId>twinbase</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>twinbase-engine</artifactId>
  <description>Assembles the kernel and the features, and offers the requests, the reports and the Java API</description>

  <dependencies>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-journal</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-offline</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-cluster</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-migration</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-ledger</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.bytebuddy</groupId>
      <artifactId>byte-buddy</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
