package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.deque.html.axecore.playwright.AxeBuilder;
import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import io.twinbase.testkit.SharedTestServers;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A tab of the Chromium that {@code TWINBASE_CHROMIUM} names. It fails the test if a page has an
 * error, or asks another host.
 */
final class BrowserTab implements AutoCloseable {
  private static final List<String> QUIET =
      List.of("--disable-gpu", "--disable-quic", "--disable-sync");

  final Page page;
  private final Playwright playwright;
  private final URI home;
  private final List<String> faults = new ArrayList<>();

  BrowserTab(URI home) {
    Path chromium = Path.of(SharedTestServers.require("TWINBASE_CHROMIUM"));
    this.home = home;
    playwright = Playwright.create();
    page =
        playwright
            .chromium()
            .launch(new BrowserType.LaunchOptions().setExecutablePath(chromium).setArgs(QUIET))
            .newContext(new Browser.NewContextOptions().setViewportSize(1280, 800))
            .newPage();
    page.setDefaultTimeout((double) CliProjectFixture.PATIENCE.toMillis());
    PlaywrightAssertions.setDefaultAssertionTimeout((double) CliProjectFixture.PATIENCE.toMillis());
    page.onPageError(faults::add);
    page.onConsoleMessage(
        message -> {
          if (message.text().contains("Content Security Policy")) {
            faults.add(message.text());
          }
        });
    page.onRequest(
        request -> {
          if (!request.url().replaceFirst("^blob:", "").startsWith(home.toString())) {
            faults.add(request.url());
          }
        });
  }

  /** Opens a page, and waits for some words on it. */
  void visit(String route, String words) {
    page.navigate(home + "#/" + route);
    sees(words);
  }

  void sees(String words) {
    PlaywrightAssertions.assertThat(page.locator("main")).containsText(words);
  }

  Locator button(String name) {
    return page.getByRole(
        AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  void confirm() {
    page.locator("dialog .primary").click();
  }

  /** Reaches a button with the Tab key alone, and presses Enter. */
  void pressByKeyboard(String name) {
    button(name).waitFor();
    for (int presses = 0; button(name).and(page.locator(":focus")).count() == 0; presses++) {
      assertThat(presses).as("presses of Tab").isLessThan(50);
      page.keyboard().press("Tab");
    }
    page.keyboard().press("Enter");
  }

  /**
   * Checks the page in light on a desk and in dark on a phone, and leaves pictures in {@code
   * target/screenshots}.
   */
  void inspect(String name) {
    inspect(name + "-phone", ColorScheme.DARK, 360);
    inspect(name, ColorScheme.LIGHT, 1280);
  }

  private void inspect(String name, ColorScheme scheme, int width) {
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
    page.setViewportSize(width, 800);
    page.screenshot(
        new Page.ScreenshotOptions()
            .setFullPage(true)
            .setPath(Path.of("target/screenshots", name + ".png")));
    assertThat(page.evaluate("document.documentElement.scrollWidth"))
        .as("width of " + name)
        .isEqualTo(width);
    assertThat(new AxeBuilder(page).analyze().getViolations())
        .extracting(rule -> rule.getHelp() + ": " + rule.getNodes().get(0).getHtml())
        .as(name)
        .isEmpty();
  }

  @Override
  public void close() {
    playwright.close();
    assertThat(faults).isEmpty();
  }
}
