import java.util.Scanner;
import org.apache.flink.runtime.util.bash.BashJavaUtils;

/** Runs Flink's own BashJavaUtils for each "COMMAND DIRECTORY" line of stdin, in one JVM. */
public final class MemoryOracle {
  public static void main(String[] args) {
    for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
      System.out.println("CASE");
      try {
        BashJavaUtils.main(new String[] {in.next(), "--configDir", in.next()});
      } catch (Exception e) {
        System.out.println("RESULT:refused");
      }
    }
  }
}
