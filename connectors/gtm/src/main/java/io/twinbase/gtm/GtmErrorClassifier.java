package io.twinbase.gtm;

import java.util.regex.Pattern;

/** Reads GT.M's {@code $ZSTATUS}: a number, a place in the code, and messages with their names. */
final class GtmErrorClassifier {
  private static final Pattern OF_A_VALUE =
      named("REC2BIG|GVSUBOFLOW|KEY2BIG|NULSUBSC|MAXSTRLEN|TRANS2BIG|BADCHAR|NUMOFLOW");
  private static final Pattern OF_THE_CODE =
      named(
          "ZLINKFILE|LABELMISSING|FMLLSTMISSING|ACTLSTTOOLONG|QUITARGREQD|EXPR|INVFCN|INVSVN|RPARENMISSING|INDEXTRACHARS|SPOREOL|COMMA|COLON|VAREXPECTED");

  private GtmErrorClassifier() {}

  private static Pattern named(String names) {
    return Pattern.compile("%\\w+-E-(" + names + "),");
  }

  /** Without the place, which names a routine of one process. */
  static String messageOf(String status) {
    return status
        .replaceFirst("(?s)^\\d+,.*?,(?=%\\w+-[A-Z]-)", "")
        .replaceAll("\\s+", " ")
        .strip();
  }

  /** The routine or trigger in which it happened. */
  static String routine(String status) {
    return status.split(",", 3)[1].replaceAll(".*\\^|#$", "");
  }

  /** Whether another key or value would have done. */
  static boolean isInvalidData(String status) {
    return OF_A_VALUE.matcher(status).find();
  }

  /** Whether an expression fails for every row. */
  static boolean isExpressionError(String status) {
    return OF_THE_CODE.matcher(status).find();
  }

  /**
   * Whether the application's own code, which only its triggers run here, has refused an update.
   */
  static boolean isApplicationTriggerError(String status, String ourRoutine) {
    return status.matches("(?s)\\d+,[^,]*\\^[^,]*,.*") && !routine(status).equals(ourRoutine);
  }
}
