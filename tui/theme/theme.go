// Package theme holds the TUI's styles. They use only the terminal's own 16 colours, and so suit
// light and dark backgrounds alike.
package theme

import "github.com/charmbracelet/lipgloss"

// Bubble Tea's init asks the terminal for its background, which would cost every command a round
// trip, or five seconds on a terminal that does not reply. This package is initialised before it,
// since Go takes packages in the order of their paths, and settles the question.
func init() { lipgloss.SetHasDarkBackground(true) }

func coloured(code string) lipgloss.Style {
	return lipgloss.NewStyle().Foreground(lipgloss.Color(code))
}

var (
	Plain    = lipgloss.NewStyle()
	Strong   = Plain.Bold(true)
	Dim      = Plain.Faint(true)
	Selected = Plain.Reverse(true)
	Accent   = coloured("6")
	Key      = Accent.Bold(true)
	Brand    = Key.Reverse(true)
	Good     = coloured("2")
	Busy     = coloured("3")
	Bad      = coloured("1")
)

// State returns the style and the mark for the state of a session, job or task.
func State(state string) (lipgloss.Style, string) {
	switch state {
	case "RUNNING":
		return Good, "●"
	case "FAILED", "FAILING", "KILLED", "RESTARTING", "SILENT":
		return Bad, "✗"
	case "FINISHED", "CANCELED", "UNKNOWN":
		return Dim, "○"
	}
	return Busy, "◌"
}
