package io.twinbase.gtm;

import java.util.regex.Pattern;

/**
 * Classifies GT.M errors by their {@code $ZSTATUS}, which holds an error number, a location in the
 * code, and named messages.
 */
final class GtmErrorClassifier {
  private static final Pattern INVALID_DATA_ERRORS =
      named("REC2BIG|GVSUBOFLOW|KEY2BIG|NULSUBSC|MAXSTRLEN|TRANS2BIG|BADCHAR|NUMOFLOW");
  private static final Pattern EXPRESSION_ERRORS =
      named(
          "ZLINKFILE|LABELMISSING|FMLLSTMISSING|ACTLSTTOOLONG|QUITARGREQD|EXPR|INVFCN|INVSVN|RPARENMISSING|INDEXTRACHARS|SPOREOL|COMMA|COLON|VAREXPECTED");

  private GtmErrorClassifier() {}

  private static Pattern named(String names) {
    return Pattern.compile("%\\w+-E-(" + names + "),");
  }

  /**
   * Returns the messages without the location, because the location names a routine that exists in
   * only one process.
   */
  static String messageOf(String status) {
    return status
        .replaceFirst("(?s)^\\d+,.*?,(?=%\\w+-[A-Z]-)", "")
        .replaceAll("\\s+", " ")
        .strip();
  }

  /** Returns the routine or trigger in which the error happened. */
  static String routine(String status) {
    return status.split(",", 3)[1].replaceAll(".*\\^|#$", "");
  }

  /**
   * Returns whether the error was caused by the particular key or value, such as one that is too
   * long.
   */
  static boolean isInvalidData(String status) {
    return INVALID_DATA_ERRORS.matcher(status).find();
  }

  /**
   * Returns whether the error lies in an expression's code, so that the expression fails for every
   * row.
   */
  static boolean isExpressionError(String status) {
    return EXPRESSION_ERRORS.matcher(status).find();
  }

  /**
   * Returns whether the application's own code rejected an update. In the agent's process, only the
   * application's triggers run such code.
   */
  static boolean isApplicationTriggerError(String status, String ourRoutine) {
    return status.matches("(?s)\\d+,[^,]*\\^[^,]*,.*") && !routine(status).equals(ourRoutine);
  }
}
