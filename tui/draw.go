package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"flinkctl/internal/text"
	"flinkctl/tui/theme"
)

// fit cuts or pads styled text to exactly width cells.
func fit(s string, width int) string {
	if width <= 0 {
		return ""
	}
	s = ansi.Truncate(s, width, "…")
	return s + strings.Repeat(" ", width-ansi.StringWidth(s))
}

func wrap(s string, width int) []string { return strings.Split(ansi.Wrap(s, max(width, 1), ""), "\n") }

// paragraph wraps foreign text, and styles it line by line.
func paragraph(style lipgloss.Style, s string, width int) []string {
	lines := wrap(strings.ReplaceAll(text.Block(s), "\t", "  "), width)
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

// box frames lines in exactly width by height cells.
func box(title string, border lipgloss.Style, width, height int, lines []string) string {
	inner := max(width-2, 0)
	title = ansi.Truncate(" "+title+" ", inner, "… ")
	rows := []string{border.Render("╭") + title + border.Render(strings.Repeat("─", max(0, inner-ansi.StringWidth(title)))+"╮")}
	side := border.Render("│")
	for i := range max(height-2, 0) {
		line := ""
		if i < len(lines) {
			line = lines[i]
		}
		rows = append(rows, side+fit(line, inner)+side)
	}
	return strings.Join(append(rows, border.Render("╰"+strings.Repeat("─", inner)+"╯")), "\n")
}

func indented(lines []string) []string {
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i] = " " + lines[i]
	}
	return lines
}

// dialogWidth is the room for text inside a dialog.
func (m *model) dialogWidth() int { return max(min(m.width-8, 68+(m.width-80)/4), 10) }

func (m *model) dialog(title string, style lipgloss.Style, lines []string) string {
	return box(style.Bold(true).Render(text.Line(title)), style, m.dialogWidth()+4, min(len(lines)+2, m.height-2), indented(indented(lines)))
}

// centre draws front over the middle of back, which recedes.
func centre(back, front string, width int) string {
	rows, patch := strings.Split(ansi.Strip(back), "\n"), strings.Split(front, "\n")
	patchWidth := lipgloss.Width(front)
	left, top := max(0, (width-patchWidth)/2), max(0, (len(rows)-len(patch))/2)
	right := width - left - patchWidth
	for i, row := range rows {
		if i < top || i >= top+len(patch) {
			rows[i] = theme.Dim.Render(row)
			continue
		}
		before, after := ansi.Truncate(row, left-1, ""), ansi.TruncateLeft(row, width-right+2, "")
		if left < 10 { // too narrow to show more than scraps
			before, after = "", ""
		}
		gap := strings.Repeat(" ", max(0, right-ansi.StringWidth(after)))
		rows[i] = theme.Dim.Render(fit(before, left)) + patch[i-top] + gap + theme.Dim.Render(after)
	}
	return strings.Join(rows, "\n")
}

// column is a table's column. The one with no width takes the room that is left; those with a
// need are left out of a narrower table.
type column struct {
	title       string
	width, need int
}

type cell struct {
	text  string
	style lipgloss.Style
}

func plain(s string) cell { return cell{s, theme.Plain} }
func dim(s string) cell   { return cell{s, theme.Dim} }

// table is rows with one of them selected.
type table struct {
	columns  []column
	count    int
	row      func(int) []cell // called for the rows on screen only
	selected int              // -1 for none
	focused  bool
}

// step moves the selection if the key is one that does.
func (t *table) step(key string) {
	by := map[string]int{"j": 1, "down": 1, "k": -1, "up": -1, "pgdown": 10, "pgup": -10, "g": -t.count, "G": t.count}[key]
	t.selected = max(min(t.selected+by, t.count-1), 0)
}

func (t *table) lines(width, height int) []string {
	rest := width - 2
	for _, c := range t.columns {
		if c.need <= width && c.width > 0 {
			rest -= c.width + 1
		}
	}
	render := func(cells []cell, mark string, highlighted bool) string {
		line := mark
		for i, c := range t.columns {
			if c.need > width {
				continue
			}
			content := fit(text.Line(cells[i].text), cmp.Or(c.width, rest))
			if !highlighted {
				content = cells[i].style.Render(content)
			}
			line += content + " "
		}
		if highlighted {
			return theme.Selected.Render(fit(line, width))
		}
		return line
	}
	header := make([]cell, len(t.columns))
	for i, c := range t.columns {
		header[i] = dim(c.title)
	}
	lines := []string{render(header, " ", false)}
	room := max(height-1, 1)
	first := min(max(t.selected-room/2, 0), max(t.count-room, 0))
	for i := first; i < min(first+room, t.count); i++ {
		lines = append(lines, render(t.row(i), text.Either(i == t.selected, "▸", " "), i == t.selected && t.focused))
	}
	return lines
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
