// Package plot draws charts and graphs out of a terminal's characters.
package plot

import (
	"math"
	"slices"
	"strings"
)

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// Columns draws as many of the last values as fit, from zero up to the largest, which it also
// returns. Each of the lines is exactly width cells.
func Columns(values []float64, width, height int) (lines []string, top float64) {
	pitch := min(max(width/max(len(values), 1), 1), 4)
	values = values[max(0, len(values)-width/pitch):]
	top = slices.Max(append([]float64{0}, values...))
	for row := height - 1; row >= 0; row-- {
		var line strings.Builder
		for _, value := range values {
			level := 1 // so that even nothing leaves a mark
			if top > 0 {
				level = max(int(math.Round(value/top*float64(8*height))), 1)
			}
			line.WriteString(strings.Repeat(string(eighths[min(max(level-8*row, 0), 8)]), max(pitch-1, 1)))
			line.WriteString(strings.Repeat(" ", min(pitch-1, 1)))
		}
		lines = append(lines, line.String()+strings.Repeat(" ", width-pitch*len(values)))
	}
	return lines, top
}

// Spark draws values in one line, a cell each. It leaves air above, so that rows stay apart.
func Spark(values []float64) string {
	top := slices.Max(append([]float64{math.SmallestNonzeroFloat64}, values...))
	spark := make([]rune, len(values))
	for i, value := range values {
		spark[i] = eighths[1+int(math.Round(max(value, 0)/top*5))]
	}
	return string(spark)
}

// Gauge draws a fraction as its filled and its empty part. Any use that rounds to 1% shows.
func Gauge(fraction float64, width int) (filled, empty string) {
	cells := min(max(int(math.Ceil((fraction-0.005)*float64(width))), 0), width)
	return strings.Repeat("■", cells), strings.Repeat("·", width-cells)
}
