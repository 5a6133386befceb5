package plot

import (
	"cmp"
	"slices"
	"strings"
)

// Graph lists, for each node, the nodes that feed it. Those come before it.
type Graph [][]int

// joint is the directions in which lines leave a cell.
type joint uint8

const (
	up joint = 1 << iota
	down
	left
	right
)

var joints = []rune(" │││─╯╮┤─╰╭├─┴┬┼")

// Lanes draws a graph of any size with one line for each node, flowing downwards: ○ is a source, ■ a sink.
func (g Graph) Lanes() []string {
	last := make([]int, len(g)) // each node's last reader, or 0
	for node, inputs := range g {
		for _, input := range inputs {
			last[input] = node
		}
	}
	const free = -1
	var lanes []int // whose output runs in each
	lines := make([]string, len(g))
	for node, inputs := range g {
		ends := func(owner int) bool { return owner != free && last[owner] == node }
		own := slices.IndexFunc(lanes, ends)
		if own < 0 {
			own = slices.Index(lanes, free)
		}
		if own < 0 {
			own, lanes = len(lanes), append(lanes, free)
		}
		from, to := own, own
		for lane, owner := range lanes {
			if slices.Contains(inputs, owner) {
				from, to = min(from, lane), max(to, lane)
			}
		}
		var line []rune
		for lane, owner := range lanes {
			across := when(lane > from && lane <= to, left) | when(lane >= from && lane < to, right)
			cell := joints[across]
			if slices.Contains(inputs, owner) {
				cell = joints[across|up|when(!ends(owner), down)]
			} else if owner != free {
				cell = '│'
			}
			if line = append(line, cell, joints[across&right]); ends(owner) {
				lanes[lane] = free
			}
		}
		if line[2*own] = '■'; last[node] > 0 {
			line[2*own], lanes[own] = '●', node
		}
		if len(inputs) == 0 {
			line[2*own] = '○'
		}
		lines[node] = strings.TrimRight(string(line), " ")
	}
	return lines
}

func when(condition bool, j joint) joint {
	if condition {
		return j
	}
	return 0
}

// BoxHeight is how many lines a node has in a Diagram. Edges meet it on the second.
const BoxHeight = 4

// slot is a node's place in a layer or, with no node, that of an edge which passes through.
type slot struct {
	node, carries int // node is -1 for an edge
	feeders       []*slot
	row           int // where its edges meet it
}

// layers puts each node one layer after its latest input, and then places them top down.
func (g Graph) layers() (layers [][]*slot, height int) {
	depth := make([]int, len(g))
	carrier := map[[2]int]*slot{} // by layer and node
	add := func(layer int, s *slot) {
		if layer == len(layers) {
			layers = append(layers, nil)
		}
		layers[layer], carrier[[2]int{layer, s.carries}] = append(layers[layer], s), s
	}
	for node, inputs := range g {
		s := &slot{node: node, carries: node}
		for _, input := range inputs {
			depth[node] = max(depth[node], depth[input]+1)
		}
		for _, input := range inputs {
			for layer := depth[input] + 1; layer < depth[node]; layer++ {
				if carrier[[2]int{layer, input}] == nil {
					add(layer, &slot{node: -1, carries: input, feeders: []*slot{carrier[[2]int{layer - 1, input}]}})
				}
			}
			s.feeders = append(s.feeders, carrier[[2]int{depth[node] - 1, input}])
		}
		add(depth[node], s)
	}
	for _, layer := range layers {
		slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.pull(), b.pull()) })
		next := 0
		for _, s := range layer {
			if s.row = max(next+1, int(s.pull()/BoxHeight)*BoxHeight+1); s.node < 0 {
				s.row = max(next, int(s.pull()))
			}
			if next = s.row + BoxHeight - 1; s.node < 0 {
				next = s.row + 1
			}
		}
		height = max(height, next)
	}
	return layers, height
}

// pull is the row from which its edges come, on average.
func (s *slot) pull() (row float64) {
	for _, feeder := range s.feeders {
		row += float64(feeder.row) / float64(len(s.feeders))
	}
	return row
}

// wires draws the edges between two layers. Each feeder has a vertical channel of its own. It
// returns nil if two edges would share a stretch, and so show a connection that is not there.
func wires(feeders, readers []*slot, height int) []string {
	width := len(feeders) + 4
	cells := make([][]joint, height)
	for row := range cells {
		cells[row] = make([]joint, width)
	}
	across := func(row, from, to int) {
		for x := from; x <= to; x++ {
			cells[row][x] |= when(x > from, left) | when(x < to, right)
		}
	}
	stops := make([][]int, len(feeders)) // the rows at which each channel is joined
	for i, feeder := range feeders {
		for _, reader := range readers {
			if slices.Contains(reader.feeders, feeder) {
				stops[i] = append(stops[i], feeder.row, reader.row)
				across(feeder.row, 0, i+1)
				across(reader.row, i+1, width-1)
			}
		}
	}
	for i, feeder := range feeders {
		leavesItsRow := slices.ContainsFunc(stops[i], func(row int) bool { return row != feeder.row })
		if leavesItsRow && slices.ContainsFunc(stops[:i], func(rows []int) bool { return slices.Contains(rows, feeder.row) }) {
			return nil
		}
		if !leavesItsRow {
			continue
		}
		top, bottom := slices.Min(stops[i]), slices.Max(stops[i])
		for row := top; row <= bottom; row++ {
			if !slices.Contains(stops[i], row) {
				cells[row][i+1] = 0 // a crossing
			}
			cells[row][i+1] |= when(row > top, up) | when(row < bottom, down)
		}
	}
	lines := make([]string, height)
	for row := range lines {
		line := make([]rune, width)
		for x, cell := range cells[row] {
			line[x] = joints[cell]
		}
		if slices.ContainsFunc(readers, func(s *slot) bool { return s.row == row && s.node >= 0 }) {
			line[width-1] = '▶'
		}
		lines[row] = string(line)
	}
	return lines
}

// The widths of a node in a Diagram.
const narrowest, widest = 20, 40

// Diagram draws the graph from left to right, or returns nil if that cannot be done well in the
// given room. box draws a node in BoxHeight lines of a given width, and wire styles the edges.
func (g Graph) Diagram(width, maxHeight int, box func(node, width int) []string, wire func(...string) string) []string {
	layers, height := g.layers()
	if len(g) == 0 || height > maxHeight {
		return nil
	}
	gaps := make([][]string, len(layers))
	for i := 1; i < len(layers); i++ {
		feeders := slices.Clone(layers[i-1])
		if gaps[i] = wires(feeders, layers[i], height); gaps[i] == nil {
			slices.Reverse(feeders)
			if gaps[i] = wires(feeders, layers[i], height); gaps[i] == nil {
				return nil
			}
		}
		width -= len([]rune(gaps[i][0]))
	}
	if width = min(width/len(layers), widest); width < narrowest {
		return nil
	}
	lines := make([]string, height)
	for i, layer := range layers {
		column := slices.Repeat([]string{strings.Repeat(" ", width)}, height)
		for _, s := range layer {
			if s.node < 0 {
				column[s.row] = wire(strings.Repeat("─", width))
			} else {
				copy(column[s.row-1:], box(s.node, width))
			}
		}
		for row := range lines {
			if i > 0 {
				lines[row] += wire(gaps[i][row])
			}
			lines[row] += column[row]
		}
	}
	return lines
}
