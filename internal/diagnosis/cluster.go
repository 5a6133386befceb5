package diagnosis

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
	"flinkctl/internal/yarn"
)

// clusterRules are tried in order. One that does not apply returns the zero Finding.
var clusterRules = []func(Cluster) Finding{forgotten, waiting, silent, stagingGone, restarted, running, endedOnPurpose, died}

const (
	yarnSays = "YARN: "
	logSays  = "JobManager log: "
)

func forgotten(c Cluster) Finding {
	if c.State != "UNKNOWN" || len(c.Errors) > 0 {
		return Finding{}
	}
	return finding(Unknown, "The cause is not known: nothing remembers "+c.ID+", which ended long ago or belongs to another cluster.", "Check HADOOP_CONF_DIR. \"flinkctl logs "+c.ID+"\" may still find its logs.")
}

var (
	stamp    = regexp.MustCompile(`\[\w{3} \w{3} \d[^]]*\] ?|\[\d{4}-\d\d-\d\d [\d:.]+\]`)
	epilogue = regexp.MustCompile(`(?s)\s*(For more detailed output|Dump of the process-tree|Error file: prelaunch).*`)
	amLimit  = regexp.MustCompile(`(?i)(Queue's|User's) AM resource limit exceeded|maximum AM resource|exceeds? the queue's maxAMShare`)
	amSize   = regexp.MustCompile(`AM Resource Request = <memory:(\d+)`)
)

// Gist cuts YARN's diagnostics down to one line, in YARN's own words.
func Gist(diagnostics string) string {
	return strings.Join(flinkrest.Causes(stamp.ReplaceAllString(epilogue.ReplaceAllString(diagnostics, ""), "")), " ")
}

func (c Cluster) room() (yarn.Room, bool) {
	i := slices.IndexFunc(c.Rooms, func(r yarn.Room) bool { return r.Is(c.Queue) && r.Limit > 0 })
	if i < 0 {
		return yarn.Room{}, false
	}
	return c.Rooms[i], true
}

func (c Cluster) holders() string { return "Also in the queue: " + strings.Join(c.Neighbours, ", ") }

// elsewhere offers the queues that have room for so many megabytes.
func (c Cluster) elsewhere(needed int64) string {
	var roomy []string
	for _, r := range c.Rooms {
		if !r.Is(c.Queue) && r.State != "STOPPED" && r.Limit-r.Used >= needed {
			roomy = append(roomy, r.Path)
		}
	}
	if len(roomy) == 0 {
		return ""
	}
	return " There is room in " + strings.Join(roomy[:min(5, len(roomy))], ", ") + "."
}

func waiting(c Cluster) Finding {
	if !c.Live || c.State == "RUNNING" {
		return Finding{}
	}
	said := yarnSays + Gist(c.Diagnostics)
	room, known := c.room()
	needed := max(c.MasterMB, 1)
	if match := amSize.FindStringSubmatch(c.Diagnostics); match != nil {
		_, _ = fmt.Sscan(match[1], &needed)
	}
	unplaced := strings.Contains(c.Diagnostics, "waiting for resources to be assigned")
	switch {
	case c.Rejoining:
		return finding(Starting, "Nothing is wrong so far: another ResourceManager has taken over, and the JobManager has yet to report to it. Its jobs go on meanwhile.",
			"Ask again in a minute. If the JobManager has died, YARN notices within ten.", said)
	case c.NoNodes || strings.Contains(c.Diagnostics, "cluster resource is empty"):
		return finding("no-nodes", "It waits because YARN has no running NodeManager.", "Ask an administrator to start one.", said)
	case amLimit.MatchString(c.Diagnostics):
		return finding("am-share", "It waits because the share of "+c.Queue+" for application masters is used up.",
			"Stop another application there, use a smaller -jm, or have the queue's maximum-am-resource-percent raised."+c.elsewhere(needed), said, c.holders())
	case unplaced && known && room.Used+needed > room.Limit:
		return finding("queue-full", "It waits because the queue "+c.Queue+" is full.", "Stop another application there, or use another queue."+c.elsewhere(needed),
			fmt.Sprintf("%d of its %d MB are in use, which leaves no room for this JobManager.", room.Used, room.Limit), c.holders(), said)
	case c.EarlierAttempt != "":
		return restarted(c)
	case !c.OnYARN || c.Diagnostics == "" || strings.Contains(c.Diagnostics, "AM container is launched") || strings.Contains(c.Diagnostics, "assigned a container"):
		return finding(Starting, "Nothing is wrong so far: its JobManager is starting.", "Ask again in a few seconds.", said)
	}
	return finding(Unknown, "It waits for YARN to place its JobManager, and the cause is not known. A few seconds of that are normal.",
		"If it lasts, look at the free memory of the nodes with \"flinkctl session start -q\", and at the queue's user limit.", said, c.holders())
}

func silent(c Cluster) Finding {
	if !c.Live || c.Silence == nil {
		return Finding{}
	}
	return finding("silent", "It counts as running, but its JobManager does not answer; the cause of that is not known.",
		"Check that this machine can reach that address, and read \"flinkctl logs "+c.ID+"\" for long pauses.", c.Silence.Error())
}

func stagingGone(c Cluster) Finding {
	if !c.Live || c.MissingStaging == "" {
		return Finding{}
	}
	f := recognise(source{"", "File does not exist: " + c.MissingStaging + "/"})
	f.Cause, f.Evidence = "Its staging directory has been deleted, so no TaskManager can start on a node that has not run one yet.", []string{c.MissingStaging + " does not exist."}
	return f
}

func restarted(c Cluster) Finding {
	if !c.Live || c.Attempt < 2 || c.HighlyAvailable {
		return Finding{}
	}
	earlier := died(Cluster{Diagnostics: c.EarlierAttempt, OnYARN: true})
	return finding("restarted", fmt.Sprintf("Its JobManager died and YARN is on attempt %d; without high availability, the jobs that ran before are lost.", c.Attempt),
		"Bring them back with \"flinkctl run --restore-latest JOB\". Flink's high availability would do that by itself.",
		earlier.Cause, yarnSays+Gist(c.EarlierAttempt))
}

func running(c Cluster) Finding {
	if !c.Live {
		return Finding{}
	}
	evidence := []string{"Its JobManager answers, and has " + text.Count(c.TaskManagers, "TaskManager") + "."}
	if c.Attempt > 1 {
		evidence = append(evidence, fmt.Sprintf("This is attempt %d. The one before: %s", c.Attempt, Gist(c.EarlierAttempt)))
	}
	return finding(Healthy, "It is healthy.", "", evidence...)
}

var killedBy = regexp.MustCompile(`(?i)killed by user|Kill (application|job)|withdrawn by flinkctl|stopped with flinkctl`)

func endedOnPurpose(c Cluster) Finding {
	said := text.When(c.OnYARN, yarnSays) + Gist(c.Diagnostics)
	switch {
	case c.State == "FINISHED":
		return finding("stopped", "It ended in good order: it was stopped, or its program finished.", "", said)
	case c.State == "KILLED" && killedBy.MatchString(c.Diagnostics):
		return finding("killed", "Someone killed it.", "\"flinkctl run --restore-latest JOB\" brings a job back from its newest snapshot.", said)
	case c.State == "KILLED" && c.Diagnostics == "":
		return finding("cancelled", "It ended because its job was cancelled.", "")
	}
	return Finding{}
}

var (
	exitCode  = regexp.MustCompile(`exitCode: (-?\d+)`)
	bySignal  = regexp.MustCompile(`Killed by external signal|exitCode: 137|signal: killed`)
	mainThrew = regexp.MustCompile(`The main method caused an error`)
	// Such entries are the noise of going down, not its reason.
	aftermath = regexp.MustCompile(`Deleting yarn application files|Exception on heartbeat|Unable to load native-hadoop|deprecated configuration key|RECEIVED SIGNAL|is terminated\. Diagnostics`)
	// What every JVM says on stderr.
	chatter = regexp.MustCompile(`(?m)^(SLF4J|WARNING|Picked up|NOTE:|log4j:).*\n?`)
)

// fatal picks the log entries that tell of a daemon's death, newest first.
func fatal(entries []string) []string {
	picked := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		head, _, _ := strings.Cut(entry, "\n")
		return aftermath.MatchString(head) || strings.Contains(head, "Handler ") ||
			!strings.Contains(head, " ERROR ") && !strings.Contains(head, " FATAL ") && !strings.Contains(head, "Application failed") && !strings.Contains(head, "Application FAILED")
	})
	slices.Reverse(picked)
	return picked[:min(3, len(picked))]
}

// innermost is the root cause in a log entry, or its message if it has no stack trace.
func innermost(entry string) string {
	head, trace, _ := strings.Cut(entry, "\n")
	if _, message, ok := strings.Cut(head, " - "); ok && strings.TrimSpace(trace) == "" {
		return message
	}
	return flinkrest.Cause(cmp.Or(strings.TrimSpace(trace), head))
}

func lastLines(s string, count int) string {
	causes := flinkrest.Causes(chatter.ReplaceAllString(s, ""))
	return strings.Join(causes[max(0, len(causes)-count):], " ")
}

func died(c Cluster) Finding {
	entries := fatal(c.Errors)
	sources := []source{{text.When(c.OnYARN, yarnSays), c.Diagnostics}, {"stderr: ", c.Stderr}}
	for _, entry := range entries {
		sources = append(sources, source{logSays, entry})
	}
	if f := recognise(sources...); f.Kind != "" {
		return f
	}
	for _, entry := range entries {
		if mainThrew.MatchString(entry) && !strings.Contains(entry, "JobExecutionException") {
			return finding("main-threw", "Its main() threw "+innermost(entry)+".", "Correct the program or its arguments. \"flinkctl logs "+c.ID+"\" has the stack trace.", logSays+mainThrew.String())
		}
	}
	if match := bySignal.FindString(c.Diagnostics); match != "" {
		return finding("signal", "Its JobManager was killed from outside with SIGKILL, by a person or by the kernel for want of memory.", "The system log of its node says which.", match)
	}
	return Finding{}
}

func unknownEnd(c Cluster) Finding {
	f := finding(Unknown, "The cause is not known. These are its last errors.", "\"flinkctl logs "+c.ID+"\" has the whole log.")
	for _, entry := range fatal(c.Errors) {
		f.Evidence = append(f.Evidence, logSays+innermost(entry))
	}
	f.Evidence = append(slices.Compact(f.Evidence), "stderr: "+lastLines(c.Stderr, 1))
	if code := exitCode.FindStringSubmatch(c.Diagnostics); code != nil {
		f.Evidence = append(f.Evidence, "Its JobManager exited with code "+code[1]+".")
	} else {
		f.Evidence = append(f.Evidence, text.When(c.OnYARN, yarnSays)+lastLines(Gist(c.Diagnostics), 1))
	}
	return f
}
