package shop;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A job with something to look at: two sources, a fork, event time and growing state. It takes a name. */
public final class Shop {
  private static final long LAG_MILLIS = 4000;

  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    DataStream<Long> orders = events(env, "orders", 2);
    DataStream<Long> matched =
        orders.union(events(env, "payments", 5)).keyBy(id -> id % 100_000, Types.LONG).reduce(Shop::match).name("match");
    matched.rebalance().filter(id -> id < 0).name("to lake");
    orders.rebalance().filter(id -> id < 0).name("audit");
    env.execute(args[0]);
  }

  private static DataStream<Long> events(StreamExecutionEnvironment env, String name, int pause) {
    WatermarkStrategy<Long> late =
        WatermarkStrategy.<Long>forBoundedOutOfOrderness(Duration.ofMillis(LAG_MILLIS))
            .withTimestampAssigner((id, unset) -> System.currentTimeMillis());
    return env.fromSequence(1, Long.MAX_VALUE)
        .name(name)
        .map(
            id -> {
              Thread.sleep(1 + ThreadLocalRandom.current().nextInt(pause));
              return id;
            },
            Types.LONG)
        .name("parse")
        .assignTimestampsAndWatermarks(late)
        .name("stamp");
  }

  private static Long match(Long first, Long second) {
    return Math.max(first, second);
  }
}
