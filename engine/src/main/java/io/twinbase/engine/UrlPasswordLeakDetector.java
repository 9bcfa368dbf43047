package io.twinbase.engine;

import io.twinbase.spi.StoreUrl;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Recognises a mistyped URL whose password, or a part of it, was not taken out of the address.
 * Drivers and servers quote a wrong port, database or option in their errors, so such a URL has to
 * be refused before it reaches a connector.
 */
final class UrlPasswordLeakDetector {
  private static final Pattern LOGIN = Pattern.compile("/*[^\\s:/@]+:\\S*@");
  private static final Pattern WORD_AS_PORT = Pattern.compile("[^:/?\\[(]+:(?!\\d*([/?,;:=]|$))");
  private static final Pattern PASSWORD_OPTION = Pattern.compile("(?i)[;&]\\s*(password|pwd)\\s*=");
  private static final Pattern HOST_AS_OPTION = Pattern.compile("[?&][^=&]*@");
  private static final Pattern CUT_PASSWORD_OPTION =
      Pattern.compile("(?i)[?&]\\w*password=[^&]*&[^=&]+(&|$)");

  private UrlPasswordLeakDetector() {}

  /**
   * What is wrong with the URL that was parsed from {@code text}, in words that quote none of it.
   */
  static Optional<String> find(String text, StoreUrl url) {
    if (!url.isServer()) {
      return Optional.of("the URL has a login, but not two slashes after its scheme.")
          .filter(unused -> LOGIN.matcher(url.address()).lookingAt());
    } else if (WORD_AS_PORT.matcher(url.address()).lookingAt()) {
      return Optional.of("the URL's port is not a number, or the URL ends within its password.");
    } else if (PASSWORD_OPTION.matcher(url.location()).find()) {
      return Optional.of("the URL has a password option, but no '?' before its options.");
    } else if (HOST_AS_OPTION.matcher(url.address()).find()
        || CUT_PASSWORD_OPTION.matcher(text).find()) {
      return Optional.of("the URL's password seems to have a '?' or an '&' that is not escaped.");
    }
    return Optional.empty();
  }
}
