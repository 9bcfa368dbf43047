/**
 * The {@code twinbase} command, with one class for each subcommand. The package also holds the
 * demo, and the code with which {@code init} proposes a configuration. Read {@link
 * io.twinbase.cli.Main} first, and then {@code Subcommand}.
 */
package io.twinbase.cli;
