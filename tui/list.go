package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"

	"flinkctl/internal/text"
)

// attribute is a column of a list: how it reads and, unless order is nil, how it sorts.
type attribute[T any] struct {
	column
	cell  func(T) cell
	order func(a, b T) int
}

func by[T any, K cmp.Ordered](key func(T) K) func(a, b T) int {
	return func(a, b T) int { return cmp.Compare(key(a), key(b)) }
}

// wording is an attribute that sorts by what it says.
func wording[T any](c column, as func(string) cell, value func(T) string) attribute[T] {
	return attribute[T]{c, func(item T) cell { return as(value(item)) }, by(value)}
}

// list is a table that can be sorted and filtered. Its selection is an id, so that rows coming and
// going never move it to another.
type list[T any] struct {
	listState
	attributes []attribute[T]
	id, name   func(T) string
	// matches reports whether a word of the filter, in lower case, is in anything but the name.
	matches func(item T, word string) bool
	natural func(a, b T) int // nil keeps the order in which they come

	items, rows []T // all in order, and those that pass the filter
}

type listState struct {
	table
	cursor   string
	filter   string
	sortedBy string // a column's title, or "" for the natural order
	reversed bool
}

// lister is a list of anything.
type lister interface {
	state() *listState
	selectRow(int)
	setFilter(string)
	sortBy(title string, reversed bool)
	sortable() []string
}

func (l *list[T]) state() *listState { return &l.listState }

func (l *list[T]) current() (item T, ok bool) {
	if l.count == 0 {
		return item, false
	}
	return l.rows[l.selected], true
}

func (l *list[T]) onScreen() []T { return l.rows[min(l.top, l.count):min(l.top+l.shown, l.count)] }

func (l *list[T]) selectRow(i int) {
	if l.selected, l.cursor = max(min(i, l.count-1), 0), ""; l.count > 0 {
		l.cursor = l.id(l.rows[l.selected])
	}
}

func (l *list[T]) selectID(id string) {
	l.selectRow(slices.IndexFunc(l.rows, func(item T) bool { return l.id(item) == id }))
}

func (l *list[T]) sortable() (titles []string) {
	for _, a := range l.attributes {
		if a.order != nil {
			titles = append(titles, a.title)
		}
	}
	return titles
}

func (l *list[T]) sortBy(title string, reversed bool) {
	l.sortedBy, l.reversed = title, reversed
	l.fill(l.items)
}

func (l *list[T]) fill(items []T) {
	l.columns, l.sorted = l.columns[:0], nil
	order := func(T, T) int { return 0 }
	for i, a := range l.attributes {
		if l.columns = append(l.columns, a.column); a.order != nil && a.title == l.sortedBy {
			order, l.sorted = a.order, map[int]string{i: text.Either(l.reversed, "↓", "↑")}
			l.columns[i].spare = 0
		}
	}
	if l.items = items; l.natural != nil {
		slices.SortFunc(items, func(a, b T) int {
			if l.reversed {
				a, b = b, a
			}
			if result := order(a, b); result != 0 {
				return result
			}
			return l.natural(a, b)
		})
	}
	l.row = func(i int) []cell {
		cells := make([]cell, len(l.attributes))
		for j, a := range l.attributes {
			cells[j] = a.cell(l.rows[i])
		}
		return cells
	}
	l.setFilter(l.filter)
}

func (l *list[T]) setFilter(filter string) {
	l.filter, l.rows = filter, l.items
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		if word != "!" {
			l.rows = l.sift(l.rows, word)
		}
	}
	l.count = len(l.rows)
	l.selectID(l.cursor)
}

// sift keeps the rows that have the word, and after them those whose name has its letters in order.
// A word that starts with ! keeps those that do not have it.
func (l *list[T]) sift(rows []T, word string) []T {
	word, negated := strings.CutPrefix(word, "!")
	var having, others []T
	var names []string
	for _, item := range rows {
		if name := l.name(item); mentions(word, name) || l.matches(item, word) {
			having = append(having, item)
		} else {
			others, names = append(others, item), append(names, strings.ReplaceAll(name, "\x00", "")) // the matcher ends a name there
		}
	}
	if negated {
		return others
	}
	for _, match := range fuzzy.FindNoSort(word, names) {
		having = append(having, others[match.Index])
	}
	return having
}

// mentions reports whether any of the texts has a word, which is in lower case.
func mentions(word string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(s string) bool {
		for i := 0; i+len(word) <= len(s); i++ {
			if strings.EqualFold(s[i:i+len(word)], word) {
				return true
			}
		}
		return false
	})
}

// isID is mentions for an id, in which any short word would be found by chance.
func isID(word, id string) bool { return len(word) >= 4 && strings.Contains(id, word) }
