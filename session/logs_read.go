package session

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"flinkctl/internal/advice"
	"flinkctl/internal/logs"
	"flinkctl/internal/poll"
)

// MaxTail is the most lines that a tail holds in memory.
const MaxTail = 1_000_000

// LogQuery selects lines from a session's logs.
type LogQuery struct {
	Container string // JobManagerLogs, TaskManagerLogs, AllLogs or the end of an id
	File      string // a name, or an extension such as "log"
	Tail      int    // negative for all lines
	Filter    *regexp.Regexp
	Follow    bool
	Clip      int // unless 0, only so many bytes of each line
}

// LogLine is a line of a log, as it is in the file, or a mark that there is nothing more for now.
type LogLine struct {
	Container, File string
	Text            []byte // valid only during the call
	CaughtUp        bool
}

const (
	followInterval = 500 * time.Millisecond
	// relistEvery is how many of those pass between looks for new containers.
	relistEvery = 6
)

// logReading is the state of one query.
type logReading struct {
	LogQuery
	emit    func(LogLine) error
	readers []*logs.Reader
}

// ReadLogs hands on the selected lines, container by container, and with Follow new ones until the session ends.
func (m *Manager) ReadLogs(ctx context.Context, s Session, query LogQuery, emit func(LogLine) error) error {
	all, err := m.LogFiles(ctx, s, query.Container)
	if err != nil && len(all) == 0 {
		return err
	}
	files := Named(all, query.File)
	if len(files) == 0 {
		return advice.Errorf("%s has no log file %q", s, query.File).Next("\"flinkctl logs --list %s\" shows those that there are.", s.ID)
	}
	r := &logReading{LogQuery: query, emit: emit}
	r.Follow = r.Follow && s.Live()
	for len(files) > 0 {
		count := 1
		for count < len(files) && files[count].Container == files[0].Container {
			count++
		}
		if err := r.begin(ctx, files[:count]); err != nil {
			return err
		}
		files = files[count:]
	}
	for round := 1; r.Follow; round++ {
		if err := errors.Join(emit(LogLine{CaughtUp: true}), poll.Sleep(ctx, followInterval)); err != nil {
			return err
		}
		if round%relistEvery == 0 {
			if now, err := m.Get(ctx, s.ID); err == nil {
				s, r.Follow = now, now.Live()
			}
			latest, _ := m.LogFiles(ctx, s, query.Container)
			r.adopt(Named(latest, query.File))
		}
		for _, reader := range r.readers {
			// A node that is briefly away, or has just moved its logs, does not end the following.
			var emitErr error
			_ = reader.Read(ctx, !r.Follow, func(line []byte) error { emitErr = r.hand(reader.File, line); return emitErr })
			if emitErr != nil {
				return emitErr
			}
		}
	}
	return err
}

func (r *logReading) hand(file logs.File, line []byte) error {
	return r.emit(LogLine{Container: file.Container, File: file.Name, Text: line})
}

// begin reads what one container's log has so far. Its parts come oldest first.
func (r *logReading) begin(ctx context.Context, parts []logs.File) error {
	readers := make([]*logs.Reader, len(parts))
	for i, part := range parts {
		readers[i] = &logs.Reader{File: part, Filter: r.Filter, Clip: r.Clip}
	}
	current := readers[len(readers)-1]
	r.readers = append(r.readers, current)
	if r.Tail < 0 {
		for _, reader := range readers {
			if err := reader.Read(ctx, !r.Follow || reader != current, func(line []byte) error { return r.hand(reader.File, line) }); err != nil {
				return err
			}
		}
		return nil
	}
	var lines []string
	for _, reader := range slices.Backward(readers) {
		earlier, err := reader.Tail(ctx, r.Tail-len(lines), !r.Follow || reader != current)
		if err != nil {
			return err
		}
		if lines = append(earlier, lines...); len(lines) == r.Tail {
			break
		}
	}
	for _, line := range lines {
		if err := r.hand(current.File, []byte(line)); err != nil {
			return err
		}
	}
	return nil
}

// adopt starts on new containers' files, and takes up known ones wherever they are now.
func (r *logReading) adopt(files []logs.File) {
	for _, file := range files {
		i := slices.IndexFunc(r.readers, func(known *logs.Reader) bool {
			return known.File.Container == file.Container && known.File.Name == file.Name
		})
		if whole, _ := unrolled(file.Name); i < 0 && whole == file.Name && file.ViaFlink == r.readers[0].File.ViaFlink {
			r.readers = append(r.readers, &logs.Reader{File: file, Filter: r.Filter, Clip: r.Clip})
		} else if i >= 0 && file.Final {
			r.readers[i].File = file
		}
	}
}

// LogMentions reports whether the log of a session's JobManager holds the given text.
func (m *Manager) LogMentions(ctx context.Context, s Session, text string) (found bool, err error) {
	err = m.ReadLogs(ctx, s, LogQuery{Container: JobManagerLogs, File: "log", Tail: -1}, func(line LogLine) error {
		found = found || bytes.Contains(line.Text, []byte(text))
		return nil
	})
	return found, err
}
