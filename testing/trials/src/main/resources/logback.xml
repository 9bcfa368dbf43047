<!-- A story tells what it does, and the clients that it uses keep quiet. -->
<configuration>
  <root level="OFF"/>
</configuration>
