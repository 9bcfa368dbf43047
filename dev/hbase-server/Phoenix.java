import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Scanner;
import java.util.StringJoiner;

/** Runs each line of its input in Phoenix, and answers with one line: rows between semicolons. */
final class Phoenix {
  public static void main(String[] url) throws Exception {
    try (Connection connection = DriverManager.getConnection(url[0]);
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(true);
      for (Scanner in = new Scanner(System.in, "UTF-8"); in.hasNextLine(); ) {
        StringJoiner rows = new StringJoiner("; ");
        ResultSet result = statement.execute(in.nextLine()) ? statement.getResultSet() : null;
        while (result != null && result.next()) {
          StringJoiner row = new StringJoiner(",");
          for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
            row.add(result.getString(i));
          }
          rows.add(row.toString());
        }
        System.out.println(rows);
      }
    }
    System.exit(0);
  }
}
