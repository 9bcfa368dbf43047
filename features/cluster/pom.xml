<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.twinbase</groupId>
    <artifactId>twinbase</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../..</relativePath>
  </parent>
  <artifactId>twinbase-cluster</artifactId>
  <description>Divides the records among partitions, and relays the change feeds to them</description>

  <dependencies>
    <dependency>
      <groupId>io.twinbase</groupId>
      <artifactId>twinbase-kernel</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
