package plot

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func numbered(node, width int) []string {
	lines := slices.Repeat([]string{strings.Repeat("·", width)}, BoxHeight)
	lines[1] = fmt.Sprintf("%-*s", width, fmt.Sprintf("[%d]", node))
	return lines
}

func unstyled(parts ...string) string { return strings.Join(parts, "") }

func TestLanesShowAJoinAndAFork(t *testing.T) {
	got := Graph{nil, nil, {0, 1}, {2}, {0}}.Lanes()
	if wanted := []string{"○", "│ ○", "├─●", "│ ■", "■"}; !slices.Equal(got, wanted) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestADiagramHasEveryNodeAndStaysInItsRoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := make(Graph, rapid.IntRange(1, 9).Draw(t, "nodes"))
		for node := 1; node < len(graph); node++ {
			graph[node] = rapid.SliceOfNDistinct(rapid.IntRange(0, node-1), 0, min(node, 3), rapid.ID).Draw(t, "inputs")
		}
		width, height := rapid.IntRange(40, 250).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height")
		lines := graph.Diagram(width, height, numbered, unstyled)
		picture := strings.Join(lines, "\n")
		for node := range graph {
			if lines != nil && !strings.Contains(picture, fmt.Sprintf(map[bool]string{true: "▶[%d]", false: "[%d]"}[len(graph[node]) > 0], node)) {
				t.Fatalf("node %d is not in\n%s", node, picture)
			}
		}
		if len(graph.Lanes()) != len(graph) || len(lines) > height || slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > width }) {
			t.Fatalf("too large:\n%s", picture)
		}
	})
}

func TestColumnsFillTheirRoomExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 100).Draw(t, "width"), rapid.IntRange(1, 10).Draw(t, "height")
		lines, _ := Columns(rapid.SliceOf(rapid.Float64Range(0, 1e12)).Draw(t, "values"), width, height)
		if len(lines) != height || slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) != width }) {
			t.Fatalf("got\n%s", strings.Join(lines, "\n"))
		}
	})
}
