package io.twinbase.cli;

import io.twinbase.kernel.metrics.ProgressListener;
import java.io.PrintWriter;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Shows the progress of a copy, with its rate and the time left. It redraws a bar on a terminal,
 * and otherwise logs lines.
 */
final class CopyProgressBar implements ProgressListener, AutoCloseable {
  private static final int WIDTH = 100;

  private final PrintWriter err;
  private @Nullable ProgressBar bar;
  private String lastLine = "";

  CopyProgressBar(PrintWriter err) {
    this.err = err;
  }

  @Override
  @SuppressWarnings(
      "SystemConsoleNull") // On Java 22 to 24 the check is wrong, and a log gets the bar.
  public void copied(long done, long total) {
    if (bar == null) {
      ProgressBarBuilder builder =
          new ProgressBarBuilder()
              .setTaskName("Copying")
              .setInitialMax(total)
              .setUnit(" records", 1)
              .showSpeed()
              .setStyle(ProgressBarStyle.ASCII);
      if (System.console() == null
          || LogbackConfigurator.format == LogbackConfigurator.Format.JSON) {
        builder
            .setUpdateIntervalMillis(2000)
            .setConsumer(new DelegatingProgressBarConsumer(this::log, WIDTH));
      }
      bar = builder.build();
    }
    bar.maxHint(total).stepTo(done);
    if (done == total) {
      close();
    }
  }

  private synchronized void log(String line) {
    if (line.equals(lastLine)) {
      return;
    } else if (LogbackConfigurator.format == LogbackConfigurator.Format.JSON) {
      LoggerFactory.getLogger(CopyProgressBar.class).info(line.replaceFirst("\\[.*] ", "").strip());
    } else {
      err.println(line);
    }
    lastLine = line;
  }

  @Override
  public void paused() {
    close();
  }

  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      bar = null;
    }
  }
}
