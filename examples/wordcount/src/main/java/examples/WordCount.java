package examples;

import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Counts words on the cluster and prints the result here, which needs an attached run. */
public final class WordCount {
  private WordCount() {}

  /** Takes an optional text file on this machine. */
  public static void main(String[] args) throws Exception {
    List<String> lines =
        args.length > 0
            ? Files.readAllLines(Paths.get(args[0]))
            : Collections.singletonList("one fish two fish");
    FlatMapFunction<String, Tuple2<String, Long>> split =
        (line, out) -> {
          for (String word : line.toLowerCase(Locale.ROOT).split("\\P{L}+")) {
            if (!word.isEmpty()) {
              out.collect(Tuple2.of(word, 1L));
            }
          }
        };
    Map<String, Long> counts = new TreeMap<>();
    StreamExecutionEnvironment.getExecutionEnvironment()
        .fromCollection(lines)
        .flatMap(split, Types.TUPLE(Types.STRING, Types.LONG))
        .keyBy(pair -> pair.f0, Types.STRING)
        .sum(1)
        .executeAndCollect("wordcount")
        .forEachRemaining(pair -> counts.put(pair.f0, pair.f1));
    counts.forEach((word, count) -> System.out.println(word + " " + count));
  }
}
