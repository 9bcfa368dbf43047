/**
 * The gateway, a SQL proxy in front of MySQL or MariaDB that can serve switched tables from a
 * document store. {@code SqlGateway} assembles the parts, so read it first. A request passes from
 * the {@code protocol} package to {@code session}, and then to {@code sql} or {@code switched}.
 */
package io.twinbase.gateway;
