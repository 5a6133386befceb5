package probe;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A job that hashes and shuffles a given count of numbers through a given count of stages, and ends. */
public final class Load {
  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    DataStream<Long> numbers = env.fromSequence(1, Long.parseLong(args[0]));
    for (int stage = 0; stage < Integer.parseInt(args[1]); stage++) {
      numbers = numbers.map(n -> (long) Long.toHexString(n * 0x9E3779B97F4A7C15L).hashCode()).keyBy(n -> n & 1023).reduce((a, b) -> a ^ b);
    }
    numbers.filter(n -> false).print();
    env.execute("load");
  }
}
