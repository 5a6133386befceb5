package examples;

import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Counts ticks for ever and prints the totals. They are state, so they survive an upgrade. */
public final class Counter {
  private static final long PAUSE_MILLIS = 50;

  private Counter() {}

  /** Takes an optional name for the job. */
  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    MapFunction<Long, Tuple2<String, Long>> tick =
        number -> {
          Thread.sleep(PAUSE_MILLIS);
          return Tuple2.of(number % 2 == 0 ? "even" : "odd", 1L);
        };
    env.fromSequence(1, Long.MAX_VALUE)
        .name("numbers")
        .uid("numbers")
        .map(tick, Types.TUPLE(Types.STRING, Types.LONG))
        .name("tick")
        .keyBy(pair -> pair.f0, Types.STRING)
        .sum(1)
        .name("count")
        .uid("count")
        .print()
        .name("print");
    env.execute(args.length > 0 ? args[0] : "counter");
  }
}
