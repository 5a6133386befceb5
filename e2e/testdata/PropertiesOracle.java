import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.util.Properties;

/** Copies a properties file through Java's own reader and writer. */
public final class PropertiesOracle {
  public static void main(String[] args) throws Exception {
    Properties properties = new Properties();
    properties.load(new FileInputStream(args[0]));
    properties.store(new FileOutputStream(args[1]), "copied");
  }
}
