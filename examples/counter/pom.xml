<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>flinkctl</groupId>
    <artifactId>examples</artifactId>
    <version>1</version>
  </parent>
  <artifactId>counter</artifactId>
  <properties>
    <job.class>examples.Counter</job.class>
  </properties>
</project>
