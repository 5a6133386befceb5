package daemon

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/text"
)

const (
	mib       = int64(1) << 20
	unbounded = int64(1) << 62
)

// Memory is how a daemon's process size divides up, in bytes, exactly as Flink would compute it.
type Memory struct {
	Process   int64 `json:"process"`
	Heap      int64 `json:"heap"`
	Direct    int64 `json:"direct"`
	Metaspace int64 `json:"metaspace"`
	Overhead  int64 `json:"overhead"`
	Managed   int64 `json:"managed,omitempty"`

	flink       int64            // all but metaspace and overhead
	parts       map[string]int64 // the settings that the daemon must be told, by key suffix
	limitDirect bool
}

// Role is one of Flink's two daemons.
type Role string

const (
	JobManager  Role = "jobmanager"
	TaskManager Role = "taskmanager"
)

func (r Role) String() string {
	return map[Role]string{JobManager: "JobManager", TaskManager: "TaskManager"}[r]
}

func (r Role) key(suffix string) string { return string(r) + ".memory." + suffix }

// Memory resolves the role's memory model. An error says which size would work.
func (r Role) Memory(c flinkconf.Config) (Memory, error) {
	memory, err := r.resolve(c)
	if err == nil || advice.Of(err) != "" {
		return memory, err
	}
	flag := map[Role]string{JobManager: "-jm", TaskManager: "-tm"}[r]
	cause := advice.Errorf("the %s's memory does not add up: %w", r, err)
	trial := flinkconf.Merge(c)
	for size := int64(1); size < 1<<18; size += 1 + size/4096 {
		trial.Set(r.key("process.size"), fmt.Sprint(size, "m"), flag)
		if _, err := r.resolve(trial); err == nil {
			return memory, cause.Next("The smallest size that works with these settings is %s %dm.", flag, size)
		}
	}
	return memory, cause.Next("Set only %s, and let Flink derive the other %s* sizes.", r.key("process.size"), r.key(""))
}

// model reads one role's settings and keeps the first contradiction among them.
type model struct {
	role Role
	*flinkconf.Reader
}

func (m model) has(suffix string) bool { return m.Has(m.role.key(suffix)) }

func (m model) size(suffix string, fallback int64) int64 { return m.Size(m.role.key(suffix), fallback) }

func (m model) require(ok bool, format string, sizes ...int64) {
	if !ok && m.Err == nil {
		args := make([]any, len(sizes))
		for i, size := range sizes {
			args[i] = text.Bytes(size)
		}
		m.Err = fmt.Errorf(format, args...)
	}
}

func (r Role) resolve(c flinkconf.Config) (Memory, error) {
	m := model{r, c.Reader()}
	divide, partsGiven := m.divideJobManager, m.has("heap.size")
	if r == TaskManager {
		divide, partsGiven = m.divideTaskManager, m.has("task.heap.size") && m.has("managed.size")
	}
	metaspace, process := m.size("jvm-metaspace.size", 256*mib), m.size("process.size", 0)
	overhead := m.share("jvm-overhead", 192*mib, 1024*mib)

	var memory Memory
	switch {
	case m.has("flink.size"):
		memory = divide(m.size("flink.size", 0), true)
	case partsGiven:
		memory = divide(0, false)
	case m.has("process.size"):
		jvm := metaspace + overhead.of(process)
		m.require(jvm <= process, "metaspace and JVM overhead need %s, and the whole process has %s", jvm, process)
		memory = divide(process-jvm, true)
	default:
		return memory, errors.New(r.key("process.size") + " is not set")
	}
	if m.has("process.size") {
		memory.Overhead = process - metaspace - memory.flink
		m.require(overhead.allows(memory.Overhead), "a process of %s with %s for Flink and %s of metaspace leaves a JVM overhead outside %s to %s",
			process, memory.flink, metaspace, overhead.min, overhead.max)
	} else {
		memory.Overhead = overhead.onTopOf(memory.flink + metaspace)
	}
	memory.Metaspace, memory.Process = metaspace, memory.flink+metaspace+memory.Overhead
	memory.parts["jvm-metaspace.size"], memory.parts["jvm-overhead.min"], memory.parts["jvm-overhead.max"] = metaspace, memory.Overhead, memory.Overhead
	return memory, m.Err
}

func (m model) divideJobManager(flink int64, flinkKnown bool) Memory {
	heap, offHeap := m.size("heap.size", 0), m.size("off-heap.size", 128*mib)
	switch {
	case !flinkKnown:
	case !m.has("heap.size"):
		heap = flink - offHeap
		m.require(heap > 0, "off-heap memory takes %s of the %s left for Flink, so there is no heap", offHeap, flink)
	case m.has("off-heap.size"):
		m.require(heap+offHeap == flink, "%s of heap and %s off-heap are not the %s set for Flink", heap, offHeap, flink)
	default:
		offHeap = flink - heap
		m.require(offHeap >= 0, "a heap of %s exceeds the %s set for Flink", heap, flink)
	}
	return Memory{
		Heap: heap, Direct: offHeap, flink: heap + offHeap,
		parts:       map[string]int64{"heap.size": heap, "off-heap.size": offHeap},
		limitDirect: m.Bool(m.role.key("enable-jvm-direct-memory-limit"), false),
	}
}

func (m model) divideTaskManager(flink int64, flinkKnown bool) Memory {
	frameworkHeap, frameworkOffHeap := m.size("framework.heap.size", 128*mib), m.size("framework.off-heap.size", 128*mib)
	taskHeap, taskOffHeap := m.size("task.heap.size", 0), m.size("task.off-heap.size", 0)
	managed := m.size("managed.size", 0)
	if !m.has("managed.size") {
		managed = multiply(flink, m.Fraction(m.role.key("managed.fraction"), 0.4))
	}
	fixed := frameworkHeap + frameworkOffHeap + taskOffHeap + managed
	share := m.networkShare()

	var network int64
	switch {
	case !flinkKnown:
		network = share.onTopOf(fixed + taskHeap)
	case m.has("task.heap.size"):
		network = flink - fixed - taskHeap
		m.require(share.allows(network), "the other parts take %s of the %s for Flink, which leaves network memory outside its range (at least %s)",
			fixed+taskHeap, flink, share.min)
	default:
		network = share.of(flink)
		taskHeap = flink - fixed - network
		m.require(taskHeap >= 0, "the framework (%s), managed memory (%s), the network (%s) and task off-heap (%s) exceed the %s left for Flink",
			frameworkHeap+frameworkOffHeap, managed, network, taskOffHeap, flink)
	}
	return Memory{
		Heap: frameworkHeap + taskHeap, Direct: frameworkOffHeap + taskOffHeap + network, Managed: managed,
		flink: fixed + taskHeap + network, limitDirect: true,
		parts: map[string]int64{
			"framework.heap.size": frameworkHeap, "framework.off-heap.size": frameworkOffHeap, "task.heap.size": taskHeap,
			"task.off-heap.size": taskOffHeap, "managed.size": managed, "network.min": network, "network.max": network,
		},
	}
}

func (m model) networkShare() share {
	const legacyBuffers = "taskmanager.network.numberOfBuffers"
	if m.Has(legacyBuffers) && !m.has("network.min") && !m.has("network.max") && !m.has("network.fraction") {
		size := int64(m.Int(legacyBuffers, 0)) * m.size("segment-size", 32<<10)
		return share{min: size, max: size}
	}
	return m.share("network", 64*mib, unbounded)
}

// share is a part of memory that is a fraction of a whole, within bounds.
type share struct {
	fraction float64
	min, max int64
}

func (m model) share(part string, low, high int64) share {
	s := share{m.Fraction(m.role.key(part+".fraction"), 0.1), m.size(part+".min", low), m.size(part+".max", high)}
	m.require(s.min <= s.max, m.role.key(part)+".min (%s) is above its max (%s)", s.min, s.max)
	return s
}

func (s share) of(whole int64) int64 { return min(max(multiply(whole, s.fraction), s.min), s.max) }

func (s share) onTopOf(rest int64) int64 {
	return share{s.fraction / (1 - s.fraction), s.min, s.max}.of(rest)
}

func (s share) allows(size int64) bool { return s.min <= size && size <= s.max }

// multiply is exact in decimal and then truncates, as Java's BigDecimal does for Flink.
func multiply(size int64, factor float64) int64 {
	decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(factor, 'g', -1, 64))
	product := new(big.Int).Mul(big.NewInt(size), decimal.Num())
	return product.Quo(product, decimal.Denom()).Int64()
}

// MapRetiredHeapKeys gives jobmanager.heap.size and its kin the meaning that Flink 1.x gives them,
// which differs between YARN and a standalone cluster. Flink 2 ignores them.
func MapRetiredHeapKeys(c flinkconf.Config, v flinkconf.Version, onYARN bool) {
	if v.AtLeast(2, 0) {
		return
	}
	for role, suffix := range map[Role]string{JobManager: "heap.size", TaskManager: "flink.size"} {
		if onYARN {
			suffix = "process.size"
		}
		if old, ok := c[string(role)+".heap.size"]; ok {
			c.SetDefault(role.key(suffix), old.Value, old.Origin)
		}
		if old, ok := c[string(role)+".heap.mb"]; ok {
			c.SetDefault(role.key(suffix), old.Value+"m", old.Origin)
		}
	}
}
